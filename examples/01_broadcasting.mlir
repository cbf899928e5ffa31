// Lesson 1. Broadcasting is neither max nor transitive
//
// Two sizes broadcast if they are equal or one of them is 1. This function checks a against b, and b
// against c. Question: may it then broadcast a with c?

func.func @ends(%a: tensor<?xf32>, %b: tensor<?xf32>, %c: tensor<?xf32>) -> tensor<1xindex> {
  %sa = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
  %sb = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
  %sc = shape.shape_of %c : tensor<?xf32> -> tensor<1xindex>
  %ab = shape.cstr_broadcastable %sa, %sb : tensor<1xindex>, tensor<1xindex>
  %bc = shape.cstr_broadcastable %sb, %sc : tensor<1xindex>, tensor<1xindex>
  %ac = shape.broadcast %sa, %sc : tensor<1xindex>, tensor<1xindex> -> tensor<1xindex>
  return %ac : tensor<1xindex>
}

// Make a guess, then ask. `--assume-checks` means: suppose that both checks pass.
//
//     $ shapecheck verify 01_broadcasting.mlir --assume-checks
//     01_broadcasting.mlir:12:3: error: cannot broadcast [2] with [3]: axis -1 is 2 against 3
//        12 |   %ac = shape.broadcast %sa, %sc : tensor<1xindex>, tensor<1xindex> -> tensor<1xindex>
//           |   ^
//       input: a: [2], b: [1], c: [3]
//       where: 2 is a.shape[0], through %sa on line 7
//              3 is c.shape[0], through %sc on line 9
//
//     refuted: @ends in 01_broadcasting.mlir can fail
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type, checks assumed to pass
//
// A size of 1 gets along with everybody, so it vouches for nobody.
//
// Here is a second thing that everyone knows: the result has the larger of the two sizes.
//
//     $ shapecheck prove 'broadcast([m], [n]) == [max(m, n)]' --assume 'broadcastable([m], [n])'
//     refuted: broadcast([m], [n]) == [max(m, n)] is false: the left side is [0] and the right side is [1]
//       input: m = 1, n = 0
//     domain: integers from 0
//
// The 1 gives way even to 0. Compilers that compute the result with max get empty tensors wrong.
//
// Exercise: add one `--assume` about b that makes @ends safe. Is `b.shape[0] != 1` enough, even
// though b may then be empty?
