// Lesson 7. Dominated constraints
//
// Each + of a + b + c + a brings a check, and the user has added one. A check that always runs after
// others is dominated by them, and may have nothing left to catch. Question: which of these four can go?

func.func @sum(%a: tensor<?xindex>, %b: tensor<?xindex>, %c: tensor<?xindex>) -> tensor<?xindex> {
  %w1 = shape.cstr_broadcastable %a, %b : tensor<?xindex>, tensor<?xindex>
  %ab = shape.broadcast %a, %b : tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
  %w2 = shape.cstr_broadcastable %ab, %c : tensor<?xindex>, tensor<?xindex>
  %abc = shape.broadcast %ab, %c : tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
  %w3 = shape.cstr_broadcastable %abc, %a : tensor<?xindex>, tensor<?xindex>
  %w4 = shape.cstr_eq %b, %c : tensor<?xindex>, tensor<?xindex>
  return %abc : tensor<?xindex>
}

// The arguments are shapes, of any rank. No two checks have the same operands, so looking for
// duplicates finds nothing.
//
//     $ shapecheck dedupe 07_dominated_checks.mlir -o fewer.mlir
//     07_dominated_checks.mlir:7:3: kept shape.cstr_broadcastable: it is the first to catch the input; none was found that it alone catches
//       input: a = [3], b = [2], c = [1]
//     07_dominated_checks.mlir:9:3: kept shape.cstr_broadcastable: it is the first to catch the input, but later checks catch whatever it does
//       input: a = [3], b = [1], c = [2]
//     07_dominated_checks.mlir:11:3: removed shape.cstr_broadcastable: it follows from the checks on lines 7 and 9
//     07_dominated_checks.mlir:12:3: kept shape.cstr_eq: only this check catches the input
//       input: a = [1], b = [2], c = [1]
//     1 of 4 checks can go from @sum in 07_dominated_checks.mlir
//     domain: extents from 0, element counts below 2^63, any rank, any integer contents
//
// A removed check comes with the lines that justify it, and a kept one with an input that it catches.
// Line 9 stays although line 12 catches all that it does: a check can lean only on those that ran before it.
// For a second opinion, compare the two programs:
//
//     $ shapecheck equiv 07_dominated_checks.mlir fewer.mlir
//     proved: @sum keeps its shape behaviour
//     domain: extents from 0, element counts below 2^63, any rank, any integer contents; tensor data is not compared
//
// Exercise: move the `cstr_eq` to the top. Predict how many checks can go now, then look.
