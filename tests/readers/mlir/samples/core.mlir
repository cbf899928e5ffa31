// Every custom form of the core dialects that is more than a list of operands and one type.
#tile = affine_map<(d0, d1)[s0] -> (d0 * 4 + -d1 floordiv 2, s0 - (d0 mod 3) ceildiv 2)>
#seven = 7 : i32
!row = tensor<?xf32>

func.func private @declared(i32 {my.note = "50% of %x"}, !row) -> (i1 {my.flag})

func.func @shapes(%t: tensor<*xf32>, %s: !shape.shape, %e: tensor<?xindex>, %i: index, %c: i1) {
  %0 = shape.shape_of %t : tensor<*xf32> -> tensor<?xindex>
  %1 = shape.const_shape [2, 3] : tensor<2xindex>
  %2 = shape.const_shape [] : !shape.shape
  %3 = shape.const_size 4
  %4 = shape.const_witness true
  %5 = shape.broadcast %0, %1, %e {error = "no"} : tensor<?xindex>, tensor<2xindex>, tensor<?xindex> -> tensor<?xindex>
  %6 = shape.any %s, %2 : !shape.shape, !shape.shape -> !shape.shape
  %7 = shape.concat %s, %2 : !shape.shape, !shape.shape -> !shape.shape
  %8 = shape.meet %s, %2, error = "differ" : !shape.shape, !shape.shape -> !shape.shape
  %9 = shape.add %3, %i : !shape.size, index -> !shape.size
  %10 = shape.dim %t, %i : tensor<*xf32>, index -> index
  %11 = shape.get_extent %e, %i : tensor<?xindex>, index -> index
  %12 = shape.rank %s : !shape.shape -> !shape.size
  %13 = shape.from_extents %i, %3 : index, !shape.size
  %14 = shape.from_extent_tensor %e : tensor<?xindex>
  %15 = shape.to_extent_tensor %s : !shape.shape -> tensor<?xindex>
  %16 = shape.index_to_size %i
  %17 = shape.size_to_index %3 : !shape.size
  %18 = shape.with_shape %t, %s : tensor<*xf32>, !shape.shape
  %19 = shape.value_of %18 : tensor<*xf32>
  %20 = shape.value_as_shape %e : tensor<?xindex> -> !shape.shape
  %21 = shape.shape_eq %0, %e : tensor<?xindex>, tensor<?xindex>
  %22 = shape.cstr_eq %0, %e : tensor<?xindex>, tensor<?xindex>
  %23 = shape.cstr_require %c, "caf\C3\A9 \"quoted\" // not a comment"
  %24 = shape.assuming_all %22, %23
  %25:2 = shape.assuming %24 -> (index, i1) {
    shape.assuming_yield %i, %c : index, i1
  }
  shape.assuming %24 {
  }
  %head, %tail = "shape.split_at"(%s, %25#0) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %26 = shape.reduce(%tail, %3) : !shape.shape -> !shape.size {
  ^bb0(%axis: index, %extent: !shape.size, %product: !shape.size):
    %next = shape.mul %product, %extent : !shape.size, !shape.size -> !shape.size
    shape.yield %next : !shape.size
  }
  return
}

shape.function_library @library {
  func @same(%x: !shape.value_shape) -> !shape.shape {
    %0 = shape_of %x : !shape.value_shape -> !shape.shape
    return %0 : !shape.shape
  }
} mapping {my.op = @same}

func.func @tensors(%m: tensor<?x8xf32>, %r: !row, %i: index, %x: f32, %at: tensor<3x1xindex>) {
  %0 = tensor.dim %m, %i : tensor<?x8xf32>
  %1 = tensor.empty(%i) : !row
  %2 = tensor.extract %m[%i, %0] : tensor<?x8xf32>
  %3 = tensor.insert %x into %r[%i] : !row
  %4 = tensor.from_elements %i, %0 : tensor<2xindex>
  %5 = tensor.splat %x[%i] : !row
  %6 = tensor.reshape %r(%4) : (!row, tensor<2xindex>) -> tensor<?x?xf32>
  %7 = tensor.concat dim(0) %r, %1 : (!row, !row) -> !row
  %8 = tensor.extract_slice %m[%i, 1] [%0, 1] [-1, 1] : tensor<?x8xf32> to !row
  %9 = tensor.insert_slice %r into %m[0, %i] [%0, 1] [1, 1] : !row into tensor<?x8xf32>
  %10 = tensor.collapse_shape %m [[0, 1]] : tensor<?x8xf32> into !row
  %11 = tensor.expand_shape %r [[0, 1]] output_shape [%i, 8] : !row into tensor<?x8xf32>
  %12 = tensor.pad %r nofold low[%i] high[2] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : !row to !row
  %13 = tensor.generate %i {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : !row
  %14 = tensor.gather %r[%at] gather_dims([0]) unique : (!row, tensor<3x1xindex>) -> tensor<3x1xf32>
  %15 = tensor.scatter %14 into %r[%at] scatter_dims([0]) unique
      : (tensor<3x1xf32>, !row, tensor<3x1xindex>) -> !row
  %16 = tensor.bitcast %r : !row to tensor<?xi32>
  %17 = tensor.rank %r : !row
  %18 = scf.forall (%j, %k) in (%i, 4) shared_outs(%out = %m) -> (tensor<?x8xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %r into %out[0, %k] [%i, 1] [1, 1] : !row into tensor<?x8xf32>
    }
  }
  scf.forall (%j) = (1) to (%i) step (2) {
  }
  return
}

func.func @scalars(%a: i32, %x: f32, %i: index, %v: vector<4xi32>, %c: i1) {
  %0 = arith.constant #seven
  %1 = arith.constant 255 : i8
  %2 = arith.constant 0.1 : f32
  %3 = arith.constant 0.3 : bf16
  %4 = arith.constant 0xFF800000 : f32
  %5 = arith.constant dense<"0x0100FFFF0300"> : tensor<3xi16>
  %6 = arith.constant dense<[[true, false], [false, true]]> : tensor<2x2xi1>
  %7 = arith.addi %a, %0 overflow<nsw, nuw> : i32
  %8 = arith.divsi %a, %0 exact : i32
  %9 = arith.mulf %x, %2 fastmath<nnan,ninf> : f32
  %10 = arith.truncf %x downward : f32 to f16
  %11 = arith.cmpi uge, %v, %v : vector<4xi32>
  %12 = arith.cmpf une, %x, %x : f32
  %13 = arith.select %11, %v, %v : vector<4xi1>, vector<4xi32>
  %14 = arith.select %c, %v, %v : vector<4xi32>
  %sum, %carry = arith.addui_extended %a, %a : i32, i1
  %15:2 = arith.mulsi_extended %a, %a : i32
  %16 = math.fpowi %x, %15#1 : f32, i32
  %17 = math.isnan %x : f32
  %18 = math.clampf %x to [%2, %2] : f32
  %19:2 = math.sincos %x : f32
  %20 = math.fma %x, %x, %19 : f32
  %21 = index.constant -3
  %22 = index.bool.constant false
  %23 = index.cmp sle(%i, %21)
  %24 = index.castu %i : index to i32
  %25 = index.sizeof
  %26 = affine.min #tile(%i, %21)[%25]
  %27 = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%i]
  %28 = ub.poison : i32
  %29:2 = builtin.unrealized_conversion_cast %a : i32 to i16, i16
  return
}

func.func @control(%c: i1, %n: index, %a: i32, %r: !row) -> i32 attributes {my.sizes = dense<[[1, 2]]> : tensor<1x2xi64>} {
  %0 = scf.for %i = %n to %n step %n iter_args(%carried = %a) -> (i32) {
    scf.yield %carried : i32
  } {my.unroll = 2}
  scf.for unsigned %i = %a to %a step %a : i32 {
  }
  scf.if %c {
    cf.assert %c, "holds"
  }
  %1 = scf.if %c -> i32 { scf.yield %a : i32 } else { scf.yield %0 : i32 }
  %2 = scf.while (%x = %a) : (i32) -> index {
    scf.condition(%c) %n : index
  } do {
  ^bb0(%y: index):
    scf.yield %a : i32
  } attributes {my.flag}
  %3 = scf.execute_region -> i32 no_inline {
    scf.yield %a : i32
  }
  %4:2 = scf.index_switch %n -> i32, i1
  case 5 { scf.yield %0, %c : i32, i1 }
  case -1 { scf.yield %1, %c : i32, i1 }
  default { scf.yield %a, %c : i32, i1 }
  %5 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%a) -> i32 {
    scf.reduce(%a : i32) {
    ^bb0(%left: i32, %right: i32):
      scf.reduce.return %left : i32
    }
  }
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  %6 = call @declared(%a, %r) : (i32, !row) -> i1
  %f = constant @declared : (i32, !row) -> i1
  %7 = call_indirect %f(%a, %r) : (i32, !row) -> i1
  cf.br ^define
^use(%x: i32):
  %8 = arith.addi %x, %later : i32
  cf.switch %8 : i32, [default: ^done(%8 : i32), 4: ^define, 5: ^done(%a : i32)]
^define:
  %later = arith.constant 1 : i32
  cf.cond_br %c weights([1, 9]), ^use(%a : i32), ^done(%later : i32)
^done(%result: i32):
  return %result : i32
}
