"""Expressions mean what they mean in Python, and anything else is refused with its place."""

from contextlib import suppress
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapecheck import terms
from shapecheck.errors import InputError
from shapecheck.readers.expressions import Expression, NamedTensor

MEANINGS = {"m": terms.symbol("m"), "n": terms.symbol("n"), "s": terms.shape_symbol("s")}


def combined(templates, *parts):
    return st.builds(lambda template, *texts: template.format(*texts), st.sampled_from(templates), *parts)


OPERATORS = ["+", "-", "*", "//", "%", "and", "or", "<", "<=", "==", "!=", "< n <=", "if m > 0 else"]
UNARY = ["(-{})", "(not {})", "abs({})", "({})**2", "s[{}]", "len(s[{}:])", "prod(s[:{}])", "({} in s)"]
integers = st.recursive(
    st.sampled_from(["m", "n", "0", "1", "3", "-2", "len(s)", "prod(s[1:-1])", "s[::-1][0]"]),
    lambda inner: (
        combined(
            [f"({{}} {operator} {{}})" for operator in OPERATORS] + ["min({}, {})", "max({}, {})"],
            inner,
            inner,
        )
        | combined(UNARY, inner)
    ),
    max_leaves=6,
)
small = st.integers(-4, 4)


@given(integers, small, small, st.lists(st.integers(0, 3), max_size=4))
def test_an_expression_means_what_it_does_in_python(text, m, n, s):
    shape = MEANINGS["s"]
    model = {MEANINGS["m"]: m, MEANINGS["n"]: n, shape.rank: len(s), shape.args[1]: dict(enumerate(s[::-1]))}
    try:
        claim, holds = f"{text} == {eval(text, {'prod': prod}, {'m': m, 'n': n, 's': s})}", True
    except (ZeroDivisionError, IndexError):
        claim, holds = f"({text}) * 0 == 0", False
    try:
        condition = Expression(claim).requirements(MEANINGS.__getitem__).condition
    except InputError as error:
        assert not holds and "is outside" in str(error)
    else:
        assert terms.evaluate(condition, model) is holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not an expression"),
        ("n = 3", "write == to compare"),
        ("n / 2 > 0", "write // for integer division"),
        ("n > 1.5", "1.5 is not an integer"),
        ("n > None", "only integers, shapes and conditions"),
        ("__import__('os')", "cannot hold '"),
        ("mx(n, m) > 0", "there is no function mx.*max"),
        ("s > 3", "an integer is needed"),
        ("n[0] == 1", "a shape is needed"),
        ("s == n", "compares a shape with an integer"),
        ("n ** m > 0", "an exponent must be a number"),
        ("[1, 2][2] == 1", "index 2 is outside"),
        ("(2**64)**64 > n", "at most 1024 bits"),
        ("-" * 300 + "n > 0", "nest"),
        ("n + " * 10_000 + "n", "at most 20,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Expression(text).requirements(MEANINGS.__getitem__)


TOKENS = "n m s 1 0 ( ) [ ] , : + - * // % ** == < not and if else in min len broadcast split_at .size #"


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=9).map(" ".join) | st.text(max_size=12))
def test_any_text_gives_a_condition_or_a_message(text):
    with suppress(InputError):
        assert terms.is_bool(Expression(text).requirements(lambda name: MEANINGS.get(name, 1)).condition)


def test_values_of_a_program_go_by_their_own_names():
    expression = Expression('%0.shape[1] % 2 == r#1 and\r\n%"a.b".ndim == x.size')
    tensor = NamedTensor((2, 3), None)
    meanings = {"0": tensor, "r#1": 1, "a.b": NamedTensor((1,) * 6, None), "x": tensor}
    assert expression.names == tuple(meanings)
    assert expression.requirements(meanings.__getitem__).condition is True
