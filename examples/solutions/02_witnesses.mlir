func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sa = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
  %sb = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
  %ok = shape.cstr_eq %sa, %sb : tensor<1xindex>, tensor<1xindex>
  %sum = shape.assuming %ok -> tensor<?xf32> {
    %r = stablehlo.add %a, %b : tensor<?xf32>
    shape.assuming_yield %r : tensor<?xf32>
  }
  return %sum : tensor<?xf32>
}
