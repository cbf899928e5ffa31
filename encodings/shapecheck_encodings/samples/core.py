"""Samples for MLIR's own dialects."""

from shapecheck_encodings.samples import Table

_OPERAND = "array<i64: ?>"
_SLICE = f"static_offsets = {_OPERAND}, static_sizes = {_OPERAND}, static_strides = {_OPERAND}"
_INSERTED = (
    "[m], [n], offset: index, size: index, stride: index "
    f"{{{_SLICE}, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1>}}"
)
_YIELD_ONE = "do { ^bb0(%i: index): %one = arith.constant 1.0 : f32  tensor.yield %one : f32 }"
_BOTH_KINDS = ("a: shape, b: shape", "a: index=[m, n], b: index=[k] -> tensor<?xindex>")

_SHAPE: Table = {
    "const_shape": "{shape = dense<[2, 3]> : tensor<2xindex>}",
    "const_size": "{value = 3 : index}",
    "const_witness": "{passing = true}",
    "broadcast": _BOTH_KINDS,
    "cstr_broadcastable is_broadcastable": ("a: shape, b: shape", "a: index=[m, n], b: index=[k]"),
    "cstr_require": 'i1 {msg = "why"}',
    "min max": ("size, size -> size", "index=[m, n], index=[p, q]"),
    "meet": ("shape, shape", "size, size -> size"),
    "split_at": "shape, index",
    "value_as_shape": "i64=[m, n]",
    "with_shape": "[*], shape -> !shape.value_shape",
    "assuming": "witness -> do { shape.assuming_yield }",
    "reduce": "index=[m, n], initial: index -> index do { ^bb0(%i: index, %extent: index, %sum: index): "
    "%next = arith.addi %sum, %extent : index  shape.yield %next : index }",
}

_TENSOR: Table = {
    "cast": "[m, n] -> tensor<?x4xf32>",
    "collapse_shape": "[b, m, n] {reassociation = [[0], [1, 2]]} -> tensor<?x?xf32>",
    "expand_shape": "[n], rows: index {reassociation = [[0, 1]], "
    "static_output_shape = array<i64: ?, 4>} -> tensor<?x4xf32>",
    "concat": "[m, n], [p, q] {dim = 0}",
    "empty": "n: index -> tensor<?x4xf32>",
    "splat": "f32, n: index -> tensor<?x4xf32>",
    "extract": "[m, n], i: index, j: index -> f32",
    "insert": "f32, [m, n], i: index, j: index",
    "from_elements": "index, index -> tensor<2xindex>",
    "generate": f"n: index -> tensor<?xf32> {_YIELD_ONE}",
    "extract_slice": "[n], offset: index, size: index, stride: index "
    f"{{{_SLICE}, operandSegmentSizes = array<i32: 1, 1, 1, 1>}} -> tensor<?xf32>",
    "insert_slice parallel_insert_slice": _INSERTED,
    "pad": f"[n], low: index, high: index {{static_low = {_OPERAND}, static_high = {_OPERAND}, "
    f"operandSegmentSizes = array<i32: 1, 1, 1>}} {_YIELD_ONE}",
    "reshape": "[m, n], index=[p, q]",
}

_ARITH: Table = {
    "addi subi muli": ("a: i32, b: i32", "a: i8, b: i8 {overflowFlags = #arith.overflow<nsw>} -> i8"),
    "addui_extended subui_extended": "a: i32, b: i32 -> i32, i1",
    "bitcast": "[*] -> tensor<*xi32>",
    "cmpi": "a: i32, b: i32 {predicate = 2} -> i1",
    "constant": "{value = 3 : index} -> index",
    "extsi extui": "i8 -> i32",
    "shli shrsi shrui": "a: i4, amount: i4",
    "trunci": "i32 -> i8",
    "index_cast index_castui": "index -> i32",
    "select": "i1, index, index -> index",
}

_SCF: Table = {
    "execute_region": "-> index do { %one = index.constant 1  scf.yield %one : index }",
    "for": "index, index, step: index, initial: [n] -> tensor<?xf32> "
    "do { ^bb0(%i: index, %carried: tensor<?xf32>): scf.yield %carried : tensor<?xf32> }",
    "forall": "step: index, output: [n] {staticLowerBound = array<i64: 0>, staticUpperBound = array<i64: 8>, "
    f"staticStep = {_OPERAND}, operandSegmentSizes = array<i32: 0, 0, 1, 1>}} "
    "do { ^bb0(%i: index, %shared: tensor<?xf32>): scf.forall.in_parallel {} }",
    "forall.in_parallel": "do {}",
    "if": "i1 -> index do { %one = index.constant 1  scf.yield %one : index }, "
    "{ %two = index.constant 2  scf.yield %two : index }",
    "index_switch": "index {cases = array<i64: 5>} -> index do { scf.yield %selector : index }, "
    "{ %one = index.constant 1  scf.yield %one : index }",
    "while": "start: index -> index do { ^bb0(%i: index): %ten = index.constant 10  "
    "%more = index.cmp slt(%i, %ten)  scf.condition(%more) %i : index }, "
    "{ ^bb0(%j: index): %one = index.constant 1  %next = index.add %j, %one  scf.yield %next : index }",
}

TABLES: dict[str, Table] = {
    "affine": {
        "apply": "i: index, n: index {map = affine_map<(d0)[s0] -> (d0 floordiv s0)>}",
        "min max": "i: index, n: index {map = affine_map<(d0)[s0] -> (d0, s0)>}",
    },
    "arith": _ARITH,
    "cf": {"assert": 'i1 {msg = "why"}'},
    "func": {"call": "[*] {callee = @identity}"},
    "index": {
        "bool.constant": "{value = true}",
        "shl shrs shru": "a: index, amount: index=3",
        "casts castu": "index -> i8",
        "cmp": "a: index, b: index {pred = #index<cmp_predicate slt>}",
        "constant": "{value = 3 : index}",
    },
    "scf": _SCF,
    "shape": _SHAPE,
    "tensor": _TENSOR,
}
