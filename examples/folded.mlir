// What the compiler of lesson 9 makes of @bias.
func.func @bias(%x: tensor<?xf32>) -> tensor<1xindex> {
  %four = shape.const_shape [4] : tensor<1xindex>
  return %four : tensor<1xindex>
}
