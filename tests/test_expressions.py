"""Expressions mean what they mean in Python, and anything else is refused with its place."""

from contextlib import suppress
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapecheck import terms
from shapecheck.errors import InputError
from shapecheck.readers.expressions import Expression, NamedTensor
from shapecheck.readers.expressions.limits import DEEPEST_EXPRESSION

MEANINGS = {"m": terms.symbol("m"), "n": terms.symbol("n"), "s": terms.shape_symbol("s")}


def combined(templates, *parts):
    return st.builds(lambda template, *texts: template.format(*texts), st.sampled_from(templates), *parts)


OPERATORS = ["+", "-", "*", "//", "%", "and", "or", "<", "<=", "==", "!=", "< n <=", "if m > 0 else"]
UNARY = ["(-{})", "(not {})", "abs({})", "({})**2", "s[{}]", "len(s[{}:])", "prod(s[:{}])", "({} in s)"]
UNARY += [
    "all(6 // d > {} for d in s)",
    "any(s[i] == 2 for i in range({} % 5))",
    "[d - {} for d in reversed(s)][0]",
    "prod((s + [2]) * ({} % 3))",
]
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
        claim, holds = f"{text} == {eval(text, {'prod': prod, 'm': m, 'n': n, 's': s})}", True
    except (ZeroDivisionError, IndexError):
        claim, holds = f"({text}) * 0 == 0", False
    try:
        condition = Expression(claim).requirements(MEANINGS.__getitem__).condition
    except InputError as error:
        assert "no other loop" in str(error) or (not holds and "is outside" in str(error))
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
        ("n" + " // 2**64" * 17 + " > 0", "at most 1024 bits"),
        ("(n**64)**2 > 0", "at most 64 unknown factors"),
        ("n" + " + n" * 1000 + " > 0", "at most 1,000 operations"),
        ("all(n > i for i in range(2000))", "at most 1024 entries"),
        ("n" + "".join(f" % {k}" for k in range(490, 2, -1)), "at most 50,000 parts"),
        ("all(all(i < j for i in s) for j in s)", "no other loop"),
        ("1if n else 2", "1if is not an integer"),
        ("lambda > 0", "Python keyword"),
        ("max(s) > 0", "max needs a known rank"),
        ("-" * 300 + "n > 0", "nest"),
        ("n + " * 10_000 + "n", "at most 20,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Expression(text).requirements(MEANINGS.__getitem__)


TOKENS = "n m s 1 0 ( ) [ ] , : + - * // % ** == < not and if else in min len broadcast split_at .size # all for range"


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


def test_names_are_taken_as_they_are_written():
    micro, mu, ideograph = "\u00b5", "\u03bc", "\u4e00_"
    assert Expression(f"{micro} + {mu} + %0 + {ideograph} + __").names == (micro, mu, "0", ideograph, "__")


def test_a_loop_binds_its_name_only_inside():
    assert Expression("all(d > n for d in s)").names == ("n", "s")
    assert Expression("all(d > 0 for d in d)").names == ("d",)


@pytest.mark.parametrize("link", ["max({}, m)", "(1 if n else {})", "(m and {})", "s[{}]", "(n < {})"])
def test_the_deepest_expression_fits_the_default_stack(link):
    text = "n"
    for _ in range(DEEPEST_EXPRESSION - 1):
        text = link.format(text)
    assert terms.is_bool(Expression(text).requirements(MEANINGS.__getitem__).condition)


def test_a_long_sum_is_within_the_limits():
    text = " + ".join(f"a{index}" for index in range(600)) + " >= 0"
    assert Expression(text).requirements(lambda name: terms.symbol(name, 0)).condition is True
