// Lesson 2. Witnesses and assuming
//
// A `cstr_` op checks something at run time and returns a witness: a token that says "this passed".
// Code inside `shape.assuming` runs only with that token in hand.
// Question: this add has a witness, so is it safe?

func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sa = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
  %sb = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
  %ok = shape.cstr_broadcastable %sa, %sb : tensor<1xindex>, tensor<1xindex>
  %sum = shape.assuming %ok -> tensor<?xf32> {
    %r = stablehlo.add %a, %b : tensor<?xf32>
    shape.assuming_yield %r : tensor<?xf32>
  }
  return %sum : tensor<?xf32>
}

// There are two ways to fail, and plain `verify` reports both.
//
//     $ shapecheck verify 02_witnesses.mlir
//     02_witnesses.mlir:10:3: error: cannot broadcast [2] with [3]: axis -1 is 2 against 3
//        10 |   %ok = shape.cstr_broadcastable %sa, %sb : tensor<1xindex>, tensor<1xindex>
//           |   ^
//       input: a: [2], b: [3]
//       where: 2 is a.shape[0], through %sa on line 8
//              3 is b.shape[0], through %sb on line 9
//
//     02_witnesses.mlir:12:5: error: shapes [1] and [2] must be equal: axis 0 is 1 against 2
//        12 |     %r = stablehlo.add %a, %b : tensor<?xf32>
//           |     ^
//       input: a: [1], b: [2]
//       where: 1 is a.shape[0]
//              2 is b.shape[0]
//
//     refuted: @add in 02_witnesses.mlir can fail
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// The first is the check doing its job: the caller gets a clean error. The second is a bug. The input
// passes the check, and then `stablehlo.add`, which never broadcasts, gets two different sizes.
// A witness is worth only what its check tested.
//
// Exercise: change the check so that `verify --assume-checks` proves the function.
