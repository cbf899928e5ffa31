func.func @embed(%image: tensor<?x?xf32>) -> tensor<?x256xf32> {
  %rows = "image.patches"(%image) {size = 16} : (tensor<?x?xf32>) -> tensor<?x256xf32>
  return %rows : tensor<?x256xf32>
}
