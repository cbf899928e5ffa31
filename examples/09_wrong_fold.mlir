// Lesson 9. Catching a wrong compiler fold
//
// A fold replaces an op with something simpler. A compiler writer reasons: "this broadcasts a shape
// of rank 1 with [4]. Whatever passes the check is 1 or 4, so the result is always [4]. And a constant
// needs no check." Question: is folded.mlir, which only returns [4], the same program?

func.func @bias(%x: tensor<?xf32>) -> tensor<1xindex> {
  %sx = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
  %four = shape.const_shape [4] : tensor<1xindex>
  %ok = shape.cstr_broadcastable %sx, %four : tensor<1xindex>, tensor<1xindex>
  %s = shape.broadcast %sx, %four : tensor<1xindex>, tensor<1xindex> -> tensor<1xindex>
  return %s : tensor<1xindex>
}

// The first half of the argument is sound:
//
//     $ shapecheck verify 09_wrong_fold.mlir --assume-checks --prove 'result == [4]'
//     proved: result == [4]
//     proved: @bias in 09_wrong_fold.mlir cannot fail on shapes
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type, checks assumed to pass
//
// And the folded program passes every test with valid inputs. But:
//
//     $ shapecheck equiv 09_wrong_fold.mlir folded.mlir
//     09_wrong_fold.mlir:10:3: error: it aborts before, but returns after
//        10 |   %ok = shape.cstr_broadcastable %sx, %four : tensor<1xindex>, tensor<1xindex>
//           |   ^
//       input: x: [2]
//
//       before                                        | after
//       aborts in shape.cstr_broadcastable on line 10 | returns
//       cannot broadcast [2] with [4]: axis -1 is 2   | result 0: [4]
//         against 4                                   |
//
//     refuted: @bias behaves differently
//     domain: extents from 0, element counts below 2^63, any rank, any integer contents; tensor data is not compared
//
// The fold used the check to justify the constant, and then the constant to drop the check.
//
// Exercise: write the fold properly, with no `shape.broadcast` left, and prove it with `equiv`.
