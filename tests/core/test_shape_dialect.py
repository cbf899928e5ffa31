import pytest

from tests.core.bodies import failing_input, is_proved, program, verified
from tests.running import run

TWO_SHAPES = "%a: $S, %b: $S"


@pytest.mark.parametrize(
    ("type", "fits"), [("tensor<3xindex>", True), ("$E", True), ("$S", True), ("tensor<2xindex>", False)]
)
def test_const_shape_must_fit_its_type(type, fits):
    verdict = verified("", f"%s = shape.const_shape [4, 5, 6] : {type}").verdict
    assert verdict == ("proved" if fits else "refuted")


def test_every_declared_result_type_is_a_claim():
    given = failing_input(verified("%x: $U", "%s = shape.shape_of %x : $U -> tensor<2xindex>"))
    assert len(given["x"]) != 2


@pytest.mark.parametrize(
    ("op", "result", "values", "expected"),
    [
        ("shape.broadcast %a, %b : $S, $S -> $S", "$S", ([0, 1], [3]), [0, 3]),
        ("shape.broadcast %a, %b : $S, $S -> $S", "$S", ([0], [1]), [0]),
        ("shape.broadcast %a, %b : $S, $S -> $S", "$S", ([0], [2]), None),
        ("shape.concat %a, %b : $S, $S -> $S", "$S", ([2], [3, 4]), [2, 3, 4]),
        ("shape.max %a, %b : $S, $S -> $S", "$S", ([2, 5], [3, 4]), [3, 5]),
        ("shape.min %a, %b : $S, $S -> $S", "$S", ([2, 5], [3, 4]), [2, 4]),
        ("shape.max %a, %b : $S, $S -> $S", "$S", ([2, 5], [3]), None),
        ("shape.meet %a, %b : $S, $S -> $S", "$S", ([2, 5], [2, 5]), [2, 5]),
        ("shape.meet %a, %b : $S, $S -> $S", "$S", ([2, 5], [2, 1]), None),
        ("shape.any %a, %b : $S, $S -> $S", "$S", ([2], [3]), None),
        ("shape.num_elements %a : $S -> $Z", "$Z", ([], []), [1]),
        ("shape.num_elements %a : $S -> $Z", "$Z", ([2**32, 2**32], []), [0]),
        ("shape.get_extent %a, %c1 : $S, index -> $Z", "$Z", ([7, 9], []), [9]),
        ("shape.get_extent %a, %c2 : $S, index -> $Z", "$Z", ([7, 9], []), None),
        ("shape.shape_eq %a, %b : $S, $S", "i1", ([1, 2], [2]), [False]),
        ('"shape.take_back"(%a, %c2) : ($S, index) -> $S', "$S", ([4, 5, 6], []), [5, 6]),
        ('"shape.drop_back"(%a, %c3) : ($S, index) -> $S', "$S", ([4, 5, 6], []), []),
        ('"shape.drop_back"(%a, %c4) : ($S, index) -> $S', "$S", ([4, 5, 6], []), None),
        ("shape.from_extents %c2, %c3 : index, index", "$S", ([], []), [2, 3]),
    ],
)
def test_results_on_plain_integers(op, result, values, expected):
    outcome = run(program(TWO_SHAPES, f"%r = {op}", result), values=dict(zip("ab", values)))
    assert (None if outcome.failure else list(outcome.results[0].ints)) == expected


@pytest.mark.parametrize(("a", "b", "expected"), [(-7, 2, -4), (-1, 2, -1), (1, -2, -1), (1, 0, None)])
def test_div_is_floor_division(a, b, expected):
    text = program("%a: index, %b: index", "%r = shape.div %a, %b : index, index -> index", "index")
    outcome = run(text, values={"a": a, "b": b})
    assert (None if outcome.failure else outcome.results[0].item) == expected


def test_an_unused_error_shape_is_no_failure():
    assert is_proved(verified(TWO_SHAPES, "%e = shape.broadcast %a, %b : $S, $S -> $S"))


@pytest.mark.parametrize(
    "use",
    [
        "%t = shape.to_extent_tensor %e : $S -> $E",
        "%n = shape.rank %e : $S -> $Z\n%i = shape.size_to_index %n : $Z",
        "%w = shape.cstr_eq %e, %e : $S, $S",
        "%c = shape.concat %e, %a : $S, $S -> $S\n%w = shape.cstr_broadcastable %c, %c : $S, $S",
    ],
)
def test_an_error_fails_where_it_is_converted_or_checked(use):
    verification = verified(TWO_SHAPES, f"%e = shape.broadcast %a, %b : $S, $S -> $S\n{use}")
    assert sorted(failing_input(verification).values()) == [[2], [3]]
    assert "the error comes from shape.broadcast on line 8" in verification.findings[0].message


def test_an_error_may_not_be_returned():
    given = failing_input(verified(TWO_SHAPES, "%r = shape.meet %a, %b : $S, $S -> $S", "$S"))
    assert given["a"] != given["b"]


def test_an_error_equals_an_error():
    body = """%e = shape.broadcast %a, %b : $S, $S -> $S
    %g = shape.broadcast %b, %a : $S, $S -> $S
    %same = shape.shape_eq %e, %g : $S, $S
    cf.assert %same, "commutes" """
    assert is_proved(verified(TWO_SHAPES, body))


def test_index_to_size_needs_a_size():
    assert failing_input(verified("%i: index", "%s = shape.index_to_size %i")) == {"i": -1}


def test_an_argument_used_as_a_shape_is_valid():
    body = "%n = shape.num_elements %s : tensor<2xindex> -> index\n%t = tensor.empty(%n) : $V"
    assert is_proved(verified("%s: tensor<2xindex>", body))
    body = "%n = tensor.extract %s[%c0] : tensor<2xindex>\n%t = tensor.empty(%n) : $V"
    assert failing_input(verified("%s: tensor<2xindex>", body))["s"] == [-1, 0]


def test_value_as_shape_reads_contents():
    body = "%t = arith.constant dense<[3, 4]> : tensor<2xi32>\n%r = shape.value_as_shape %t : tensor<2xi32> -> $S"
    assert is_proved(verified("", body, "$S", prove="r == [3, 4]"))


def test_with_shape_needs_that_shape():
    body = "%v = shape.with_shape %x, %s : $V, $S\n%t = shape.value_of %v : $V"
    assert is_proved(verified("%x: $V, %s: $S", body, assume="s == x.shape"))
    given = failing_input(verified("%x: $V, %s: $S", body))
    assert given["x"] != given["s"]


def test_witnesses():
    assuming = "shape.assuming %w {\n}"
    assert is_proved(verified("%w: !shape.witness", assuming))
    assert is_proved(verified("", "%w = shape.const_witness false"))
    assert failing_input(verified("", f"%w = shape.const_witness false\n{assuming}")) == {}


REDUCE = """%r = shape.reduce(%s, %c0) : {} -> index {{
  ^bb0(%i: index, %extent: index, %most: index):
    %next = arith.maxsi %most, %extent : index
    shape.yield %next : index
}}"""


def test_reduce_at_a_known_and_at_any_rank():
    known = "tensor<3xindex>"
    assert is_proved(verified(f"%s: {known}", REDUCE.format(known), "index", prove="r == max(s)"))
    assert is_proved(verified("%s: $E", REDUCE.format("$E"), "index", prove="r >= 0"))
    assert failing_input(verified("%s: $E", REDUCE.format("$E"), "index", prove="r <= 1")) == {"s": [2]}


BATCH_MATMUL = """%two = arith.constant -2 : index
%ab, %am = "shape.split_at"(%a, %two) : ($S, index) -> ($S, $S)
%bb, %bm = "shape.split_at"(%b, %two) : ($S, index) -> ($S, $S)
%w = shape.cstr_broadcastable %ab, %bb : $S, $S
%batch = shape.broadcast %ab, %bb : $S, $S -> $S
%m = shape.get_extent %am, %c0 : $S, index -> $Z
%n = shape.get_extent %bm, %c1 : $S, index -> $Z
%matrix = shape.from_extents %m, %n : $Z, $Z
%r = shape.concat %batch, %matrix : $S, $S -> $S"""


def test_batch_matmul_at_any_rank():
    claims = ["len(r) == max(len(a), len(b))", "r[-2:] == [a[-2], b[-1]]", "broadcastable(r[:-2], a[:-2])"]
    assert is_proved(verified(TWO_SHAPES, BATCH_MATMUL, "$S", assume_checks=True, prove=claims))
    given = failing_input(verified(TWO_SHAPES, BATCH_MATMUL, "$S", assume_checks=True, prove="len(r) < 20"))
    assert max(len(given["a"]), len(given["b"])) == 20
