// Lesson 4. Slice bounds
//
// This takes every second element of x, which is x[::2] in NumPy. A slice is written
// [offset] [size] [stride]. Question: the size n/2 + 1 is right for n = 5 and n = 7. Is it always?

func.func @every_second(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %half = arith.divui %n, %c2 : index
  %size = arith.addi %half, %c1 : index
  %y = tensor.extract_slice %x[0] [%size] [2] : tensor<?xf32> to tensor<?xf32>
  return %y : tensor<?xf32>
}

//     $ shapecheck verify 04_slice_bounds.mlir
//     04_slice_bounds.mlir:13:3: error: a slice of 2 elements from offset 0 reaches index 2, outside axis 0 of [2]
//        13 |   %y = tensor.extract_slice %x[0] [%size] [2] : tensor<?xf32> to tensor<?xf32>
//           |   ^
//       input: x: [2]
//       where: 2 is x.shape[0] // 2 + 1, through %size on line 12
//              2 is 2*(x.shape[0] // 2)
//
//     refuted: @every_second in 04_slice_bounds.mlir can fail
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// The last element that a slice reads is offset + (size - 1)*stride, and it must exist. One counterexample
// tells you that there is a bug. `requires` tells you how big it is:
//
//     $ shapecheck requires 04_slice_bounds.mlir
//     @every_second in 04_slice_bounds.mlir requires
//
//       x_0 % 2 == 1
//
//       where: x has shape [x_0]
//
//     x_0 % 2 == 1
//       for tensor.extract_slice on line 13
//         with x_0 = 2: a slice of 2 elements from offset 0 reaches index 2, outside axis 0 of [2]
//
//     exact: these inputs run, and every other one fails
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// Exercise: find the right size as a formula in n. Use `shapecheck prove` to show that it stays in bounds,
// and that one more element would not.
