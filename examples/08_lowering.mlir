// Lesson 8. The lowering stages
//
// No processor has a witness register. Question: what is left of a constraint when the program runs?

func.func @guard(%a: tensor<?xindex>, %b: tensor<?xindex>) {
  %ok = shape.cstr_eq %a, %b : tensor<?xindex>, tensor<?xindex>
  return
}

// First, the question (are they equal?) parts from the consequence (stop if not). Lowering keeps
// comments, so grep drops this lesson's text.
//
//     $ grep -v ^// 08_lowering.mlir | shapecheck lower - --to require
//
//     func.func @guard(%a: tensor<?xindex>, %b: tensor<?xindex>) {
//       %equal = shape.shape_eq %a, %b : tensor<?xindex>, tensor<?xindex>
//       %ok = shape.cstr_require %equal, "required equal shapes"
//       return
//     }
//
//     <stdin>: lowered 1 shape.cstr_eq
//
// Next, `--to loops` turns the question into a loop over the extents. Last, the consequence becomes a
// plain assertion:
//
//     $ grep -v ^// 08_lowering.mlir | shapecheck lower - --to assert
//
//     func.func @guard(%a: tensor<?xindex>, %b: tensor<?xindex>) {
//       %c0 = arith.constant 0 : index
//       %rank = tensor.dim %a, %c0 : tensor<?xindex>
//       %rank_1 = tensor.dim %b, %c0 : tensor<?xindex>
//       %same_rank = arith.cmpi eq, %rank, %rank_1 : index
//       %axes = arith.minui %rank, %rank_1 : index
//       %c1 = arith.constant 1 : index
//       %equal = scf.for %axis = %c0 to %axes step %c1 iter_args(%so_far = %same_rank) -> (i1) {
//         %extent = tensor.extract %a[%axis] : tensor<?xindex>
//         %extent_1 = tensor.extract %b[%axis] : tensor<?xindex>
//         %same = arith.cmpi eq, %extent, %extent_1 : index
//         %holds = arith.andi %so_far, %same : i1
//         scf.yield %holds : i1
//       }
//       cf.assert %equal, "required equal shapes"
//       return
//     }
//
//     <stdin>: lowered 1 shape.cstr_eq, 1 shape.cstr_require, 1 shape.shape_eq
//
// One line became all that, which is why compilers remove checks (lesson 7) before they lower them.
//
// Exercise: that loop is long enough to hide a bug. Use `equiv` to prove that, on two shapes of rank 4,
// it stops on exactly the same inputs as the original line.
