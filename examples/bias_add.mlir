// Adds a bias to each row, behind a check that the two shapes broadcast.
func.func @bias_add(%x: tensor<?x?xf32>, %bias: tensor<?xf32>) -> tensor<?x?xf32> {
  %x_shape = shape.shape_of %x : tensor<?x?xf32> -> tensor<2xindex>
  %bias_shape = shape.shape_of %bias : tensor<?xf32> -> tensor<1xindex>
  %ok = shape.cstr_broadcastable %x_shape, %bias_shape : tensor<2xindex>, tensor<1xindex>
  %sum = shape.assuming %ok -> (tensor<?x?xf32>) {
    %shape = shape.broadcast %x_shape, %bias_shape : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    %rows = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [0, 1] : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    %biases = stablehlo.dynamic_broadcast_in_dim %bias, %shape, dims = [1] : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    %added = stablehlo.add %rows, %biases : tensor<?x?xf32>
    shape.assuming_yield %added : tensor<?x?xf32>
  }
  return %sum : tensor<?x?xf32>
}
