"""Ops that StableHLO's refinement cannot judge, and behaviour on symbols."""

import pytest

from shapecheck import InputError, verify
from tests.hlo.writing import Data, Known, Use, array, dense, reducer
from tests.running import run


def findings(text, **options):
    return [finding for result in verify(text, **options).results for finding in result.findings]


def outcome(use):
    ran = run(use.function(), use.shapes)
    assert not ran.gaps
    return None if ran.failure else ran.shapes


def opened(rank):
    return [([None] * rank, "f32")]


def ragged(numbers):
    return {"ragged_dot_dimension_numbers": f"#chlo.ragged_dot<{numbers}>"}


def kernel(target, operands, results, configuration="{}"):
    attributes = {"call_target_name": f'"{target}"', "mhlo.backend_config": configuration}
    return Use(
        "custom_call", [Data(shape) for shape in operands], [(shape, "f32") for shape in results], attributes
    )


FREE = ragged(
    "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]"
)
SUMMED = ragged(
    "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]"
)
EINSUM = {"einsum_config": '"bij,bjk->bki"'}
HALVES = {"scatter_dimension": 0, "replica_groups": dense([[0, 1]], (1, 2))}
FIRST_AXIS = {"broadcast_dimensions": array([0])}
THREE_FRY = {"rng_algorithm": "#stablehlo<rng_algorithm THREE_FRY>"}
EXPANDING = FIRST_AXIS | {"known_expanding_dimensions": array([0])}
KEPT = FIRST_AXIS | {"known_nonexpanding_dimensions": array([0])}


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (Use("einsum", [Data((2, 3, 4)), Data((2, 4, 5))], opened(3), EINSUM), [[2, 5, 3]]),
        (Use("einsum", [Data((1, 3, 4)), Data((2, 4, 5))], opened(3), EINSUM), None),
        (Use("unary_einsum", [Data((3, 3))], opened(1), {"einsum_config": '"ii->i"'}), [[3]]),
        (Use("broadcast", [Data((3,))], opened(3), {"broadcast_sizes": array([1, 2])}), [[1, 2, 3]]),
        (
            Use(
                "torch_index_select",
                [Data((2, 3, 4)), Data((2, 5), "i32")],
                opened(3),
                {"dim": 1, "batch_dims": 1},
            ),
            [[2, 5, 4]],
        ),
        (
            Use(
                "torch_index_select",
                [Data((2, 3, 4)), Data((3, 5), "i32")],
                opened(3),
                {"dim": 1, "batch_dims": 1},
            ),
            None,
        ),
        (
            Use("chlo.ragged_dot", [Data((9, 5)), Data((3, 5, 7)), Data((3,), "i32")], opened(2), FREE),
            [[9, 7]],
        ),
        (Use("chlo.ragged_dot", [Data((9, 5)), Data((3, 5, 7)), Data((4,), "i32")], opened(2), FREE), None),
        (
            Use("chlo.ragged_dot", [Data((9, 5)), Data((5, 7)), Data((3,), "i32")], opened(3), SUMMED),
            [[3, 9, 7]],
        ),
        (Use("chlo.broadcast_add", [Data((2, 3)), Data((2,))], opened(2), FIRST_AXIS), [[2, 3]]),
        (Use("chlo.broadcast_add", [Data((2, 3)), Data((3,))], opened(2), FIRST_AXIS), None),
        (Use("reduce_scatter", [Data((3,))], opened(1), HALVES, [reducer()]), None),
        (Use("map", [Data((2,)), Data((3,))], opened(1), {"dimensions": array([0])}, [reducer()]), None),
        (Use("rng", [Data(()), Data(()), Known.list([2, 3])], opened(2)), [[2, 3]]),
        (Use("rng", [Data(()), Data(()), Known.list([2, -3])], opened(2)), None),
        (Use("rng_bit_generator", [Data((3,), "ui64")], [((3,), "ui64"), ((4,), "ui32")], THREE_FRY), None),
        (Use("dynamic_broadcast_in_dim", [Data((1,)), Known.list([4])], opened(1), EXPANDING), [[4]]),
        (Use("dynamic_broadcast_in_dim", [Data((4,)), Known.list([4])], opened(1), EXPANDING), None),
        (Use("dynamic_broadcast_in_dim", [Data((1,)), Known.list([4])], opened(1), KEPT), None),
        (Use("dynamic_reshape", [Data((6,)), Known.list([2, -1])], opened(2)), None),
        (kernel("lapack_spotrf_ffi", [(2, 3, 3)], [(2, 3, 3), (2,)]), [[2, 3, 3], [2]]),
        (kernel("lapack_spotrf_ffi", [(2, 3, 4)], [(2, 3, 4), (2,)]), None),
        (kernel("cusolver_geqrf_ffi", [(5, 3)], [(5, 3), (5,)]), None),
        (kernel("lapack_sorgqr_ffi", [(3, 5), (3,)], [(3, 5)]), None),
        (kernel("lapack_strsm_ffi", [(3, 3), (5, 3)], [(5, 3)], "{side = 82 : ui8}"), [[5, 3]]),
        (kernel("lapack_strsm_ffi", [(3, 3), (5, 3)], [(5, 3)], "{side = 76 : ui8}"), None),
    ],
)
def test_shapes_or_failure(use, expected):
    assert outcome(use) == expected


BOUNDED = "tensor<?xf32, #stablehlo.bounds<8>>"


def resizing(operand):
    return f"""func.func @f(%x: {operand}, %n: tensor<i32>) -> tensor<?xf32> {{
      %r = stablehlo.set_dimension_size %x, %n, dim = 0 : ({operand}, tensor<i32>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }}"""


@pytest.mark.parametrize("operand", ["tensor<8xf32>", BOUNDED])
def test_a_size_can_be_set_up_to_the_bound(operand):
    assert (
        verify(resizing(operand), assume=["0 <= n <= 8"], prove=["result.shape[0] == n"]).verdict == "proved"
    )
    (finding,) = findings(resizing(operand), assume=["n >= 0"])
    assert finding.counterexample.values == {"n": 9}


def test_growing_an_axis_without_a_bound_is_unknown():
    assert verify(resizing("tensor<?xf32>"), assume=["0 <= n <= x.shape[0]"]).verdict == "proved"
    assert verify(resizing("tensor<?xf32>"), assume=["n >= 0"]).verdict == "unknown"


def test_a_bounded_axis_goes_through_static_ops():
    wide = "tensor<2x?xf32, #stablehlo.bounds<?, 8>>"
    text = f"""func.func @f(%x: {BOUNDED}) -> tensor<?xf32, #stablehlo.bounds<15>> {{
      %b = stablehlo.broadcast_in_dim %x, dims = [1] : ({BOUNDED}) -> {wide}
      %r = stablehlo.reshape %b : ({wide}) -> tensor<?xf32, #stablehlo.bounds<15>>
      return %r : tensor<?xf32, #stablehlo.bounds<15>>
    }}"""
    (finding,) = findings(text)
    assert finding.counterexample.shapes == {"x": [8]}


RESHAPABLE = """func.func @f(%n: index, %s: tensor<2xi32>) {
  %w = mhlo.cstr_reshapable %n, %s : index, tensor<2xi32>
  return
}"""
COMPUTED = """func.func @f(%n: index, %s: tensor<2xi32>) -> tensor<2xi32> {
  %r = mhlo.compute_reshape_shape %n, %s : index, tensor<2xi32> -> tensor<2xi32>
  return %r : tensor<2xi32>
}"""


@pytest.mark.parametrize(
    ("count", "target", "passes", "computed"),
    [
        (6, [2, 3], True, (2, 3)),
        (6, [2, -1], True, (2, 3)),
        (0, [0, 3], True, (0, 3)),
        (6, [0, -1], True, None),
        (6, [2, 2], False, None),
        (6, [4, -1], False, None),
        (1, [-1, -1], False, None),
        (6, [-2, -3], False, None),
    ],
)
def test_a_reshape_with_a_wildcard(count, target, passes, computed):
    values = {"n": count, "s": target}
    assert (run(RESHAPABLE, values=values).failure is None) == passes
    ran = run(COMPUTED, values=values)
    assert (None if ran.failure else ran.results[0].contents) == computed


def test_an_unknown_custom_call_is_unknown_until_it_is_trusted():
    attributes = {"call_target_name": '"mine"', "indices_of_shape_operands": dense([1], (1,))}
    text = Use("custom_call", [Data((2,)), Known.list([5])], opened(1), attributes).function()
    assert [finding.message for finding in findings(text)] == ["the custom call @mine has no encoding"]
    for name in ("@mine", "stablehlo.custom_call"):
        assert verify(text, trust_ops=[name], prove=["result.shape[0] == 5"]).verdict == "proved"


def test_a_reducer_is_checked_where_it_runs():
    region = """{ ^bb0(%l: tensor<f32>, %m: tensor<f32>):
      %three = stablehlo.reshape %a0 : (tensor<?xf32>) -> tensor<3xf32>
      stablehlo.return %l : tensor<f32> }"""
    text = Use(
        "reduce", [Data((None,)), Data(())], opened(0), {"dimensions": array([0])}, [region]
    ).function()
    assert verify(text).verdict == "refuted"
    assert verify(text, assume=["a0.shape[0] == 0 or a0.shape[0] == 3"]).verdict == "proved"


@pytest.mark.parametrize(("offset", "verdict"), [(1, "proved"), (0, "refuted"), (-3, "refuted")])
def test_dividing_by_an_iota(offset, verdict):
    text = f"""func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {{
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xi32>) -> tensor<i32>
      %s = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %i = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      %c = stablehlo.constant dense<{offset}> : tensor<i32>
      %d = chlo.broadcast_add %i, %c : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
      %r = stablehlo.divide %x, %d : tensor<?xi32>
      return %r : tensor<?xi32>
    }}"""
    assert verify(text, assume=["x.shape[0] >= 6"]).verdict == verdict


def test_a_loop_that_grows_a_tensor():
    text = """func.func @f(%x: tensor<?xf32>, %n: tensor<i32>) -> tensor<?xf32> {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %more = stablehlo.constant dense<0.0> : tensor<2xf32>
      %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<?xf32> cond {
        %go = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %j = stablehlo.add %i, %one : tensor<i32>
        %z = stablehlo.concatenate %y, %more, dim = 0 : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
        stablehlo.return %j, %z : tensor<i32>, tensor<?xf32>
      }
      return %r#1 : tensor<?xf32>
    }"""
    assert verify(text, prove=["result.shape[0] == x.shape[0] + 2 * max(n, 0)"]).verdict == "proved"


def test_shapes_pass_through_tuples_composites_futures_and_scans():
    text = """func.func @f(%x: tensor<?x?xf32>, %c: tensor<?xf32>) -> tensor<?x?xf32> {
      %t = stablehlo.tuple %c, %x : tuple<tensor<?xf32>, tensor<?x?xf32>>
      %m = stablehlo.get_tuple_element %t[1] : (tuple<tensor<?xf32>, tensor<?x?xf32>>) -> tensor<?x?xf32>
      %y = stablehlo.composite "my.flip" %m {decomposition = @flip} : (tensor<?x?xf32>) -> tensor<?x?xf32>
      %f = "stablehlo.async_start"(%y) ({ ^bb0(%a: tensor<?x?xf32>):
        %p = "stablehlo.collective_permute"(%a) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<?x?xf32>) -> tensor<?x?xf32>
        stablehlo.return %p : tensor<?x?xf32>
      }) : (tensor<?x?xf32>) -> !stablehlo.future<tensor<?x?xf32>>
      %d = "stablehlo.async_done"(%f) : (!stablehlo.future<tensor<?x?xf32>>) -> tensor<?x?xf32>
      %r:2 = "chlo.scan"(%d, %c) ({ ^bb0(%row: tensor<?xf32>, %sum: tensor<?xf32>):
        %next = stablehlo.add %row, %sum : tensor<?xf32>
        stablehlo.return %next, %next : tensor<?xf32>, tensor<?xf32>
      }) {dimension = 0, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>} : (tensor<?x?xf32>, tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>)
      return %r#0 : tensor<?x?xf32>
    }
    func.func private @flip(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
      %r = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
      return %r : tensor<?x?xf32>
    }"""
    assert verify(text).verdict == "refuted"
    assert (
        verify(text, inputs=["x: a, b", "c: a"], min_dim=1, prove=["result.shape == [b, a]"]).verdict
        == "proved"
    )


def test_a_malformed_attribute_is_bad_input():
    text = Use("transpose", [Data((2, 3))], opened(2), {"permutation": array([1, 1])}).function()
    with pytest.raises(InputError, match=r"2:3: stablehlo.transpose needs distinct axes .* not \[1, 1\]"):
        verify(text)


def test_a_kernel_may_not_be_empty():
    layout = {"dimension_numbers": "#stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>"}
    groups = {"feature_group_count": 1, "batch_group_count": 1}
    use = Use("convolution", [Data((1, 1, 4)), Data((1, 1, 0))], opened(3), layout | groups)
    assert outcome(use) is None
    (finding,) = findings(use.function(dynamic=True), inputs=["a0: 1, 1, n", "a1: 1, 1, k"])
    assert finding.counterexample.dimensions["k"] == 0
