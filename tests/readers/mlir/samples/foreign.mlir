// Custom forms of dialects that have no table.
#same = affine_map<(d0) -> (d0)>
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
#later = affine_set<(d0) : (d0 - 2 >= 0)>

llvm.func @native(%x: i32) -> i32 {
  llvm.br ^next(%x : i32)
^next(%y: i32):
  llvm.return %y : i32
}

func.func @f(%t: tensor<?xf32>, %n: index, %x: f32) -> tensor<?xf32> {
  %buffer = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  memref.store %x, %buffer[%n] : memref<?xf32> %loaded = memref.load %buffer[%n] : memref<?xf32>
  %filled = linalg.fill ins(%loaded : f32) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  %mapped = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%filled : tensor<?xf32>)
      outs(%t : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %i = linalg.index 0 : index
    linalg.yield %in : f32
  } -> tensor<?xf32>
  %zero = tensor.empty() : tensor<f32>
  %total = linalg.reduce ins(%t : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0]
    (%item: f32, %sum: f32) {
      %next = arith.addf %item, %sum : f32
      linalg.yield %next : f32
    }
  %last = affine.for %i = max #same(%n) to %n step 2 iter_args(%carried = %x) -> (f32) {
    %chosen = affine.if #later(%i) -> f32 {
      affine.yield %carried : f32
    } else {
      affine.yield %x : f32
    }
    affine.yield %chosen : f32
  }
  %wide = vector.broadcast %last : f32 to vector<[4]xf32>
  vector.print str "%not a value, \" } nor a brace"
  memref.dealloc %buffer : memref<?xf32>
  "some.generic"() : () -> ()
  gpu.barrier
  %root = llvm.call_intrinsic "llvm.sqrt.f32"(%x) : (f32) -> f32
  acc.parallel wait({devnum: %n : index}) {
    acc.yield
  }
  return %mapped : tensor<?xf32>
}
