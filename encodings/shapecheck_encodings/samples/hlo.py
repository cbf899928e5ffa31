"""Samples for StableHLO, MHLO and CHLO."""

from shapecheck_encodings.samples import Table

_SCALARS = "^bb0(%p: tensor<f32>, %q: tensor<f32>):"
_SUM = f"{{ {_SCALARS} %r = stablehlo.add %p, %q : tensor<f32>  stablehlo.return %r : tensor<f32> }}"
_ORDER = (
    f"{{ {_SCALARS} %r = stablehlo.compare GE, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>  "
    "stablehlo.return %r : tensor<i1> }"
)
_ONE, _TWO = (
    f"{{ %r = stablehlo.constant dense<{n}> : tensor<i32>  stablehlo.return %r : tensor<i32> }}"
    for n in (1, 2)
)
_PASS_ON = "{ ^bb0(%p: tensor<?xf32>): stablehlo.return %p : tensor<?xf32> }"
_TOKEN = "!stablehlo.token"
_PAIRS = "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>"
_LAYOUT = (
    "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, window_strides = array<i64: 2>"
)
_ROWS = (
    "dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], "
    "start_index_map = [0], index_vector_dim = 1>"
)
_WINDOW = "window_dimensions = array<i64: 3>, window_strides = array<i64: 2>"
_EQUAL = "{comparison_direction = #stablehlo<comparison_direction EQ>} -> tensor<*xi1>"
_FEATURES = "{feature_index = 1}"

_SHARED: Table = {
    "constant": "{value = dense<[2, 3]> : tensor<2xi32>} -> tensor<2xi32>",
    "ragged_dot": "[m, k], [g, j, n], [groups]i32 {ragged_dot_dimension_numbers = #chlo.ragged_dot<"
    "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], "
    "rhs_group_dimensions = [0]>}",
    "scan": "input: [n], carry: [] {dimension = 0, operandSegmentSizes = array<i32: 1, 1>} "
    f"-> tensor<?xf32>, tensor<f32> do {{ {_SCALARS} stablehlo.return %p, %q : tensor<f32>, tensor<f32> }}",
    "top_k topk": "[m, n] {k = 3}",
}

_HLO: Table = _SHARED | {
    "after_all create_token": f"-> {_TOKEN}",
    "outfeed send": f"[*], token: {_TOKEN} -> {_TOKEN}",
    "infeed recv": f"{_TOKEN} -> tensor<4xf32>, {_TOKEN}",
    "add_dependency": f"[*], {_TOKEN}",
    "all_gather": f"[m, n] {{all_gather_dim = 0, {_PAIRS}}}",
    "all_reduce collective_reduce": f"[*] do {_SUM}",
    "all_to_all": "[m, n] {split_dimension = 0, concat_dimension = 1, split_count = 2}",
    "reduce_scatter": f"[m, n] {{scatter_dimension = 0, {_PAIRS}}} do {_SUM}",
    "async_start": f"[n] -> !stablehlo.future<tensor<?xf32>> do {_PASS_ON}",
    "async_done": "([n])",
    "batch_norm_inference": f"[n, c], scale: [s], offset: [o], mean: [m], variance: [v] {_FEATURES}",
    "batch_norm_training": f"[n, c], scale: [s], offset: [o] {_FEATURES}",
    "batch_norm_grad": f"[n, c], scale: [s], mean: [m], variance: [v], gradient: [p, q] {_FEATURES}",
    "bitcast reshape": "[m, n] -> tensor<3x4xf32>",
    "bitcast_convert": ("[n] -> tensor<*xi8>", "[m, n] -> tensor<*xf64>"),
    "broadcast": "[n] {broadcast_sizes = array<i64: 2, 3>}",
    "broadcast_in_dim": "[n] {broadcast_dimensions = array<i64: 1>} -> tensor<2x3xf32>",
    "dynamic_broadcast_in_dim": "[n], i64=[p, q] {broadcast_dimensions = array<i64: 1>}",
    "case": f"[]i32=i do {_ONE}, {_TWO}",
    "if": f"[]i1=p do {_ONE}, {_TWO}",
    "while": "x: [n] do { ^bb0(%y: tensor<?xf32>): %go = stablehlo.constant dense<false> : tensor<i1>  "
    f"stablehlo.return %go : tensor<i1> }}, {_PASS_ON}",
    "cholesky": "[b, m, n]",
    "clamp": "[], [m, n], [p, q]",
    "compare": f"[*], [*] {_EQUAL}",
    "composite": "[*] {decomposition = @identity}",
    "compute_reshape_shape": "index, i64=[p, -1] -> tensor<2xi64>",
    "cstr_reshapable": "index, i64=[p, -1]",
    "concatenate": "[m, n], [p, q] {dimension = 0}",
    "convert": ("[*] -> tensor<*xf16>", "[]i32=k -> tensor<i8>"),
    "convolution": f"[n, w, c], [k, ci, co] {{{_LAYOUT}}}",
    "dynamic_conv": f"[n, w, c], [3, ci, co], [1, 2]i32=[low, high] {{{_LAYOUT}}}",
    "custom_call": (
        'holds: []i1=p {call_target_name = "shape_assertion", error_message = "why"} ->',
        '[m, n], k: []i32=k {call_target_name = "stablehlo.dynamic_top_k"} -> _, _',
    ),
    "divide remainder": ("[*], [*]", "[]i32=a, []i32=b -> tensor<i32>"),
    "dot": "[m, k], [j, n]",
    "dot_general": "[b, m, k], [c, j, n] {dot_dimension_numbers = #stablehlo.dot<"
    "lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], "
    "rhs_contracting_dimensions = [1]>}",
    "einsum": '[m, k], [j, n] {einsum_config = "ab,bc->ac"}',
    "unary_einsum": '[m, n] {einsum_config = "aa->a"}',
    "gather": f"[rows, d], [n, k]i32 {{{_ROWS}, slice_sizes = array<i64: 1, 8>}}",
    "dynamic_gather": f"[rows, d], [n, k]i32, i64=[p, q] {{{_ROWS}}}",
    "scatter": "input: [rows, d], indices: [n, k]i32, updates: [m, e] {scatter_dimension_numbers = "
    "#stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], "
    f"scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}} do {_SUM}",
    "torch_index_select": "[b, m, n], [c, k]i32 {dim = 1, batch_dims = 1}",
    "iota": "{iota_dimension = 0} -> tensor<4xi32>",
    "dynamic_iota": "i64=[m, n] {iota_dimension = 0}",
    "pad": "[n], [] {edge_padding_low = array<i64: -3>, edge_padding_high = array<i64: 1>, "
    "interior_padding = array<i64: 0>}",
    "dynamic_pad": "[n], [], lows: i32=[low], highs: i32=[high], interiors: i32=[interior]",
    "dynamic_reshape": "[m, n], i64=[p, q]",
    "slice": "[n] {start_indices = array<i64: 1>, limit_indices = array<i64: 8>, strides = array<i64: 2>}",
    "real_dynamic_slice": "[n], starts: i32=[start], limits: i32=[limit], strides: i32=[stride]",
    "dynamic_slice": "[n], start: []i32=i {slice_sizes = array<i64: 4>}",
    "dynamic_update_slice": "[n], [m], start: []i32=i",
    "fft": "[b, n] {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 8>}",
    "fusion": f"[n] do {_PASS_ON}",
    "get_dimension_size": "[m, n] {dimension = 1} -> tensor<i32>",
    "set_dimension_size": "[8, n], []i32=k {dimension = 0}",
    "get_tuple_element": "([m], [n]) {index = 1}",
    "map": f"[*], [*] do {_SUM}",
    "reduce": f"input: [m, n], initial: [] {{dimensions = array<i64: 1>}} do {_SUM}",
    "reduce_window": f"input: [n], initial: [] {{{_WINDOW}}} do {_SUM}",
    "select_and_scatter": f"[n], [m], [] {{{_WINDOW}}} do {_ORDER}, {_SUM}",
    "reverse": "[m, n] {dimensions = array<i64: 0>}",
    "rng": "[], [], i64=[m, n]",
    "rng_bit_generator": "[n]ui64 {rng_algorithm = #stablehlo<rng_algorithm PHILOX>} -> _, tensor<4xui32>",
    "select": "[m, n]i1, [p, q], [r, s]",
    "sort": f"[m, n] do {_ORDER}",
    "transpose": "[b, m, n] {permutation = array<i64: 2, 0, 1>}",
    "triangular_solve": "[m, n], [p, q] {left_side = true}",
}

_CHLO: Table = _SHARED | {
    "broadcast_compare": f"[*], [*] {_EQUAL}",
    "broadcast_select": "predicate: [*]i1, yes: [*], no: [*]",
    "constant_like": "[*] {value = 1.0 : f32}",
}

TABLES = {"stablehlo": _HLO, "mhlo": _HLO, "chlo": _CHLO}
