func.func @of_a_scalar() -> tensor<0xindex> {
  %s = shape.const_shape [] : tensor<0xindex>
  return %s : tensor<0xindex>
}
func.func @of_an_empty_vector() -> tensor<1xindex> {
  %s = shape.const_shape [0] : tensor<1xindex>
  return %s : tensor<1xindex>
}
