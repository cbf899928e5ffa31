// The weights have 8 rows, so this check always fails.
func.func @rows(%weights: tensor<8x16xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %rows = tensor.dim %weights, %c0 : tensor<8x16xf32>
  %is_square = arith.cmpi eq, %rows, %c16 : index
  %witness = shape.cstr_require %is_square, "the weights must be square"
  return %rows : index
}
