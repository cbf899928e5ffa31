import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapecheck import terms as t
from shapecheck.terms import nodes

h, w = t.symbol("h", 0), t.symbol("w", 0)
b, c, n = t.symbol("b", 1), t.symbol("c", 1), t.symbol("n")
s, u = t.shape_symbol("s"), t.shape_symbol("u")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((h + w) * (h - w), h * h - w * w),
        (b * c * h * w % (b * c), 0),
        (((h - 1) // 2 + 1 - 1) // 2 + 1, (h + 3) // 4),
        (h // b // c, h // (b * c)),
        (h % 128 // 32, h // 32 % 4),
        (t.ceil_div(h, b), (h + b - 1) // b),
        (t.trunc_div(h, 3), h // 3),
        (t.maximum(h, 0), h),
        (t.ite(t.lt(n, 0), 0, n), t.maximum(n, 0)),
        (t.ite(t.eq(h, 1), w, h), t.stretched(h, w)),
        (t.eq(t.ite(t.lt(h, w), 1, 0), 1), t.lt(h, w)),
        (t.ge((h + 1) // 2, 3), t.ge(h, 5)),
        (t.not_(t.not_(t.eq(h, 0))), t.le(h, 0)),
        (t.wrap(t.wrap(n, 32) + 1, 8), t.wrap(n + 1, 8)),
        (t.wrap(h % 100, 8), h % 100),
        (t.concat(t.drop_back(s, 2), t.take_back(s, 2)), s),
        (t.element_count(t.concat(s, (h,))), h * t.element_count(s)),
        (t.every_position(h, lambda p: t.ge(p, w)), t.every_position(h, lambda q: t.le(w, q))),
    ],
)
def test_equal_expressions_are_one_term(left, right):
    assert left == right


@pytest.mark.parametrize(
    "text",
    [
        "(h + 1) // 2",
        "(h - 1) // 2",
        "h % 16 == 0",
        "h % 16 != 0",
        "h // 32 % 4",
        "-h % 32",
        "h % b",
        "(b + h - 1) // b",
        "512*b*c",
        "16*(h // 16)",
        "5 - h",
        "h <= 32",
        "h < w",
        "min(h, 512)",
    ],
)
def test_a_term_prints_as_it_is_usually_written(text):
    functions = {"min": t.minimum, "h": h, "w": w, "b": b, "c": c}
    for operator, function in {" == ": t.eq, " != ": t.ne, " <= ": t.le, " < ": t.lt}.items():
        if operator in text:
            term = function(*[eval(side, functions) for side in text.split(operator)])
            break
    else:
        term = eval(text, functions)
    assert t.show(term) == text


def test_shapes_print_with_given_names():
    assert t.show((b, 3), {b: "batch"}) == "[batch, 3]"
    assert t.show(t.concat(t.broadcast(s, u), (h,))) == "concat(broadcast(s, u), [h])"


def test_a_term_has_no_truth_value():
    with pytest.raises(TypeError):
        bool(t.eq(h, w))


def test_taking_terms_apart():
    assert t.linear_in(3 * h + w * w - 1, h) == (3, w * w - 1)
    assert t.linear_in(h * w, h) is None
    assert t.as_nonnegative(t.le(h, 32)) == 32 - h
    assert t.as_nonnegative(t.eq(h, w)) is None
    assert t.unwrapped(t.wrap(n, 8) + 1) == n + 1
    assert t.resolve(t.stretched(h, t.maximum(w, b)), {h: 1, w: 2, b: 5}) is b


def test_deep_chains_need_no_recursion():
    x, shape, condition, value = h, s, t.ge(w, 1), 5
    for step in range(1500):
        x = t.ite(t.eq(x % 3, 0), x + 1, t.maximum(x - 2, h // 2))
        value = value + 1 if value % 3 == 0 else max(value - 2, 2)
        shape = t.broadcast(shape, t.shape_symbol(f"s{step}"))
        condition = (t.and_ if step % 2 else t.or_)(condition, t.ne(w, step + 2))
    assert t.evaluate(x, {h: 5}) == t.substitute(x, {h: 5}) == value
    assert len(t.show(x, limit=80)) <= 80 and "..." in t.show(x)
    assert t.evaluate(t.extent_from_back(shape, 0), {}) == 1
    assert t.evaluate(t.not_(condition), {w: 1}) is False


def test_repeated_products_stay_small():
    x, wrapped = h + w + 1, n
    for _ in range(40):
        x = x * x + 1
    for _ in range(3000):
        wrapped = t.wrap(wrapped * 1000003 + 1, 32)
    assert len(t.walk([x])) < 5000
    assert max(wrapped.args[0].data).bit_length() < 1100
    with pytest.raises(OverflowError):
        t.evaluate(x, {h: 1})


def test_unused_terms_leave_the_table():
    x = h
    for step in range(2000):
        x = t.stretched(x, w + step)
    before = len(nodes._table.entries)
    del x
    gc.collect()
    nodes._table.sweep()
    assert len(nodes._table.entries) < before - 3000


def test_threads_share_terms():
    def build(_):
        return [t.symbol("shared", 0) * step + h // step for step in range(2, 1500)]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(build, range(4))
    assert others == [first] * 3


def test_the_order_of_operands_does_not_depend_on_the_order_of_writing():
    """Read as numbers, these two names have one hash."""
    a, b = t.symbol("arg8.shape[0]"), t.symbol("arg0.shape[1]")
    assert a * b is b * a


def test_a_guard_is_printed_before_what_python_would_raise_on():
    assert t.show(t.or_(t.eq(w, 0), t.eq(h % w, 0))) == "w == 0 or h % w == 0"
    assert t.show(t.not_(t.same_shape(t.shape_symbol("a"), (3,)))) == "len(a) != 1 or a[-1] != 3"
