// Copies a vector in tiles of 8. The last tile may be shorter.
func.func @copy(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %copy = scf.for %i = %c0 to %n step %c8 iter_args(%so_far = %empty) -> tensor<?xf32> {
    %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %x[%i] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    %next = tensor.insert_slice %tile into %so_far[%i] [%size] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %copy : tensor<?xf32>
}
