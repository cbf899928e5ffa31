import pytest

import shapecheck
from shapecheck import InputError
from tests.core.bodies import failing_input, is_proved, program, verified

ADD = "%r = arith.addf %x, %y : $M"
PAIR = "%x: $M, %y: $M"


def test_input_names_and_fixes_dimensions():
    assert is_proved(verified(PAIR, ADD, "$M", inputs=["x: n, 4", "y: [n, 4]"], prove="result.size == 4 * n"))
    verification = verified(PAIR, ADD, inputs={"x": ["n", 4], "y": ["m", 4]}, assume="n > 5")
    assert verification.counterexample.dimensions == {"n": 6, "m": 1}


def test_input_takes_formulas_and_gives_a_rank():
    assert is_proved(
        verified("%x: $U", "", inputs="x: 16*h, ?", prove="x.shape[0] % 16 == 0 and x.ndim == 2")
    )


def test_symbolic_shape_ties_dimensions():
    tied = "{rt.symbolic_shape = dense<[-2, %d]> : tensor<2xi64>}"
    assert is_proved(verified(f"%x: $M {tied % -3}, %y: $M {tied % -3}", ADD))
    assert failing_input(verified(f"%x: $M {tied % -1}, %y: $M {tied % -1}", ADD))


def test_min_dim():
    body = "%e = tensor.extract %x[%c0] : $V"
    assert failing_input(verified("%x: $V", body)) == {"x": [0]}
    assert is_proved(verified("%x: $V", body, min_dim=1))


def test_counterexamples_are_small_and_not_empty():
    assert sorted(size for shape in failing_input(verified(PAIR, ADD)).values() for size in shape) == [
        1,
        1,
        1,
        2,
    ]


def test_claims_are_judged_after_the_checks():
    body = """%a = shape.shape_of %x : $M -> $E
    %b = shape.shape_of %y : $M -> $E
    %w = shape.cstr_eq %a, %b : $E, $E
    %r = shape.assuming %w -> $M {
      %0 = arith.addf %x, %y : $M
      shape.assuming_yield %0 : $M
    }"""
    claims = ["x.shape == y.shape", "%0.shape == result.shape", "a[0] == y.shape[0]"]
    assert is_proved(verified(PAIR, body, "$M", assume_checks=True, prove=claims))
    verification = verified(PAIR, body, "$M", assume_checks=True, prove="r.shape[0] == r.shape[1]")
    assert [finding.op for finding in verification.findings] == ["--prove"]
    assert verification.counterexample.shapes["x"] == verification.counterexample.shapes["y"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"assume": ["x.size > 4", "y.size > 1", "x.size < 3"]},
            "'x.size > 4' and the assumption 'x.size < 3'",
        ),
        ({"assume": "x.shape[0] < 0"}, "no input to @f satisfies"),
        ({"assume": "xx.size > 1"}, "xx is not defined; did you mean 'x'?"),
        ({"prove": "x.shape[2] == 1"}, "index 2 is outside a shape of rank 2"),
        ({"prove": "x == y"}, "did you mean its .shape?"),
        ({"inputs": "z: 1, 2"}, "no argument"),
        ({"inputs": "x: 1"}, "has 2 dimensions by its type"),
        ({"inputs": "x: y, 1"}, "name of an argument"),
        ({"inputs": "x: -1, 1"}, "where a size, a name or ? is needed"),
        ({"entry": "g"}, "there is no function @g"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError) as raised:
        verified(PAIR, ADD, **options)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ('%n = "tensor.dim"(%x) : ($V) -> index', "tensor.dim needs 2 operands, but has 1"),
        ('%n = "shape.rank"(%x) : ($V) -> index', "needs a shape or an extent tensor as operand 1"),
        ('%n = "tensor.empty"() : () -> $V', "has 0 operands for 1 dynamic entries"),
        ("call @missing() : () -> ()", "@missing"),
    ],
)
def test_an_op_with_the_wrong_operands_has_its_place(op, message):
    with pytest.raises(InputError) as raised:
        verified("%x: $V", op)
    assert message in str(raised.value)
    assert (raised.value.place.line, raised.value.place.column) == (8, 1)


def test_entry_points_are_the_public_functions():
    text = program(PAIR, ADD, others="func.func @g() {\nreturn\n}\nfunc.func private @h() {\nreturn\n}")
    assert [(r.function, r.verdict) for r in shapecheck.verify(text).results] == [
        ("f", "refuted"),
        ("g", "proved"),
    ]
    assert [result.function for result in shapecheck.verify(text, entry="@h").results] == ["h"]


def test_an_assumption_that_only_failing_runs_satisfy_is_no_contradiction():
    body = "%r = tensor.cast %x : $V to tensor<4xf32>\n%n = tensor.dim %r, %c0 : tensor<4xf32>"
    assert failing_input(verified("%x: $V", body, assume="n == 1")) == {"x": [1]}
