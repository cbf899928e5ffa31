func.func @bias(%x: tensor<?xf32>) -> tensor<1xindex> {
  %sx = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
  %four = shape.const_shape [4] : tensor<1xindex>
  %ok = shape.cstr_broadcastable %sx, %four : tensor<1xindex>, tensor<1xindex>
  return %four : tensor<1xindex>
}
