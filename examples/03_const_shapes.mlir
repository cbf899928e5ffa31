// Lesson 3. Which types can hold a constant shape?
//
// A shape is often stored in a tensor of its own, with one element for each axis. So the shape [2, 3, 4]
// is a tensor of shape [3]. Question: which of these four are right?

func.func @exact() -> tensor<3xindex> {
  %s = shape.const_shape [2, 3, 4] : tensor<3xindex>
  return %s : tensor<3xindex>
}
func.func @vague() -> tensor<?xindex> {
  %s = shape.const_shape [2, 3, 4] : tensor<?xindex>
  return %s : tensor<?xindex>
}
func.func @opaque() -> !shape.shape {
  %s = shape.const_shape [2, 3, 4] : !shape.shape
  return %s : !shape.shape
}
func.func @short() -> tensor<2xindex> {
  %s = shape.const_shape [2, 3, 4] : tensor<2xindex>
  return %s : tensor<2xindex>
}

//     $ shapecheck verify 03_const_shapes.mlir
//     proved: @exact in 03_const_shapes.mlir cannot fail on shapes
//     proved: @vague in 03_const_shapes.mlir cannot fail on shapes
//     proved: @opaque in 03_const_shapes.mlir cannot fail on shapes
//     03_const_shapes.mlir:19:3: error: shape [3] does not fit the declared type tensor<2xindex>: axis 0 is 3
//        19 |   %s = shape.const_shape [2, 3, 4] : tensor<2xindex>
//           |   ^
//       input: none needed
//
//     refuted: @short in 03_const_shapes.mlir can fail
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//     3 proved, 1 refuted
//
// A type may say less than the truth, but never something else.
//
// Exercise: what is the exact type of the shape of a scalar, `shape.const_shape []`? And of `[0]`?
// Write both functions and verify them.
