// Lesson 5. Proving two dimensions equal
//
// A compiler may reuse x's buffer for the result only if the two have the same size. This function
// cuts x in half and swaps the halves. Question: is the result as long as x?

func.func @swap(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %len = tensor.dim %x, %c0 : tensor<?xf32>
  %half = arith.divui %len, %c2 : index
  %front = tensor.extract_slice %x[0] [%half] [1] : tensor<?xf32> to tensor<?xf32>
  %back = tensor.extract_slice %x[%half] [%half] [1] : tensor<?xf32> to tensor<?xf32>
  %y = tensor.concat dim(0) %back, %front : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// The types say `?` and `?`. `shapes` says more, once x's size has a name:
//
//     $ shapecheck shapes 05_equal_dimensions.mlir --input 'x: n' --value y
//        13 |   %y = tensor.concat dim(0) %back, %front : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
//           |     %y: [2*(n // 2)]
//
//     05_equal_dimensions.mlir: @swap
//       inputs: x: [n]
//       domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// Formulas that look different can still be equal, so put the question to the prover.
//
//     $ shapecheck verify 05_equal_dimensions.mlir --input 'x: n' --prove 'y.shape[0] == n'
//     05_equal_dimensions.mlir:6:1: error: y.shape[0] == n is false: the left side is 0 and the right side is 1
//       input: x: [1] (n = 1)
//       where: 0 is 2*(n // 2)
//              1 is n
//
//     refuted: @swap in 05_equal_dimensions.mlir breaks a claim
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// Nothing crashes: an odd x just loses its last element, which is worse.
//
// Exercise: without touching the program, change `--input` so that the claim is proved.
