"""Terms that pick among values: conditionals, extremes, one axis of a broadcast, truncation, wrapping."""

from collections.abc import Iterable
from typing import Any, overload

from shapecheck.terms import intervals, polynomials
from shapecheck.terms.division import ceil_div, floor_div
from shapecheck.terms.logic import choose, eq, ge, iff, not_, or_
from shapecheck.terms.nodes import Bool, BoolTerm, Int, IntTerm, bool_node, bounds, by_key, int_node, is_bool

_MOST_COMPARED = 8
_LONGEST_COEFFICIENT = 1024  # In bits. A chain of wrapping products would lengthen it without end.


@overload
def ite(condition: Bool, then: Bool, otherwise: Bool) -> Bool: ...  # type: ignore[overload-overlap]
@overload
def ite(condition: Bool, then: Int, otherwise: Int) -> Int: ...
def ite(condition: Bool, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise`."""
    if isinstance(condition, bool):
        return then if condition else otherwise
    if is_bool(then) and is_bool(otherwise):
        return choose(condition, then, otherwise)
    if condition.kind == "not" or (condition.kind == "nonneg" and _is_second_polarity(condition)):
        opposite = not_(condition)
        if isinstance(opposite, bool):
            return otherwise if opposite else then
        condition, then, otherwise = opposite, otherwise, then
    if isinstance(then, IntTerm) and then.kind == "ite" and then.args[0] is condition:
        then = then.args[1]
    if isinstance(otherwise, IntTerm) and otherwise.kind == "ite" and otherwise.args[0] is condition:
        otherwise = otherwise.args[2]
    if then == otherwise:
        return then
    if condition.kind in ("nonneg", "zero") and not (isinstance(then, int) and isinstance(otherwise, int)):
        p, gap = condition.args[0], then - otherwise
        if condition.kind == "zero":
            if gap in (p, -p):
                return otherwise
            if otherwise in (1 + p, 1 - p):
                return stretched(otherwise, then)
        elif gap in (p, p + 1):
            return maximum(then, otherwise)
        elif -gap in (p, p + 1):
            return minimum(then, otherwise)
    return int_node("ite", (condition, then, otherwise), intervals.hull((bounds(then), bounds(otherwise))))


def _is_second_polarity(inequality: BoolTerm) -> bool:
    """Whether a conditional is kept under the negation of this inequality instead."""
    p = inequality.args[0]
    return bool(p.low == -1 or (p.kind == "sum" and p.data[0] < 0))


def minimum(*xs: Int) -> Int:
    return _extreme("min", xs)


def maximum(*xs: Int) -> Int:
    return _extreme("max", xs)


def _extreme(kind: str, xs: Iterable[Int]) -> Int:
    """A "min" or "max" has its terms ordered by key, and then at most one constant."""
    pick = min if kind == "min" else max
    constant: int | None = None
    terms: dict[IntTerm, None] = {}
    for x in xs:
        flattens = not isinstance(x, int) and x.kind == kind and len(x.args) < _MOST_COMPARED
        for operand in x.args if flattens else (x,):  # type: ignore[union-attr]
            if isinstance(operand, int):
                constant = operand if constant is None else pick(constant, operand)
            else:
                terms[operand] = None
    kept: list[Int] = [*sorted(terms, key=by_key), *([] if constant is None else [constant])]
    if 1 < len(kept) <= _MOST_COMPARED:
        for x in list(kept):
            rivals = (other for other in kept if other is not x)
            if any(_at_most(other, x) if kind == "min" else _at_most(x, other) for other in rivals):
                kept.remove(x)
    if len(kept) == 1:
        return kept[0]
    lows, highs = zip(*map(bounds, kept))
    loose, tight = (lows, highs) if kind == "min" else (highs, lows)
    outer = None if None in loose else pick(loose)
    inner = pick((bound for bound in tight if bound is not None), default=None)
    return int_node(kind, tuple(kept), (outer, inner) if kind == "min" else (inner, outer))


def _at_most(a: Int, b: Int) -> bool:
    if isinstance(a, IntTerm) and a.kind == "min" and b in a.args:
        return True
    if isinstance(b, IntTerm) and b.kind == "max" and a in b.args:
        return True
    return intervals.is_nonnegative(bounds(b - a))


def absolute(x: Int) -> Int:
    if isinstance(x, int):
        return abs(x)
    return maximum(x, -x, 0)


def trunc_div(a: Int, b: Int) -> Int:
    """Division that rounds towards 0."""
    if isinstance(a, int) and isinstance(b, int):
        return floor_div(a, b) if (a >= 0) == (b >= 0) else ceil_div(a, b)
    if not isinstance(a, int) and a.high is not None and a.high <= 0 and isinstance(b, int):
        return -trunc_div(-a, b)
    rounds_down = iff(ge(a, 0), ge(b, 0))
    down = floor_div(a, b)
    if rounds_down is True:
        return down
    if isinstance(b, int):
        return ite(rounds_down, down, ceil_div(a, b))
    # Relating two quotients by a symbol is nonlinear, so this form has only one.
    return ite(or_(rounds_down, eq(a, b * down), eq(b, 0)), down, down + 1)


def trunc_rem(a: Int, b: Int) -> Int:
    """The remainder that has the sign of the dividend."""
    return a - b * trunc_div(a, b)


def wrap(x: Int, bits: int, unsigned: bool = False) -> Int:
    """`x` as a two's complement integer of this width."""
    least = 0 if unsigned else -(1 << bits >> 1)
    most = least + (1 << bits) - 1
    if isinstance(x, int):
        return (x - least) % (1 << bits) + least
    if x.low is not None and x.high is not None and least <= x.low and x.high <= most:
        return x
    coefficients, constant = polynomials.linear_parts(x)

    def is_dropped(factor: IntTerm) -> bool:
        return factor.kind == "wrap" and factor.data[0] >= bits

    if any(is_dropped(factor) for term in coefficients for factor in polynomials.factors_of(term)):
        x = constant + polynomials.total(
            weight
            * polynomials.product(f.args[0] if is_dropped(f) else f for f in polynomials.factors_of(term))
            for term, weight in coefficients.items()
        )
    if (
        not isinstance(x, int)
        and x.kind == "sum"
        and max(map(abs, x.data)).bit_length() > _LONGEST_COEFFICIENT
    ):
        coefficients, constant = polynomials.linear_parts(x)
        x = polynomials.from_parts(
            {term: c % (1 << bits) for term, c in coefficients.items()}, constant % (1 << bits)
        )
    low, high = bounds(x)
    if low is not None and high is not None and (low - least) >> bits == (high - least) >> bits:
        return x - ((low - least) >> bits << bits)
    return int_node("wrap", (x,), (least, most), (bits, int(unsigned)))


def compatible(a: Int, b: Int) -> Bool:
    """Whether two extents broadcast: they are equal, or one is 1."""
    if a == b or a == 1 or b == 1:
        return True
    if isinstance(a, int) or isinstance(b, int) or not (_may_be_one(a) and _may_be_one(b)):
        return or_(eq(a, b), eq(a, 1), eq(b, 1))
    return bool_node("compatible", (a, b) if a.key <= b.key else (b, a))


def stretched(a: Int, b: Int) -> Int:
    """The extent that two extents broadcast to: `b if a == 1 else a`."""
    if a == 1:
        return b
    if isinstance(a, int) or a is b or b == 1 or not _may_be_one(a):
        return a
    if a.kind == "stretched" and b in a.args:
        return a
    if isinstance(b, IntTerm) and b.kind == "stretched" and b.args[0] is a:
        return b
    low, high = b_interval = bounds(b)
    if a.low != low or a.high != high:
        low, high = intervals.hull(((2 if a.low == 1 else a.low, a.high), b_interval))
    return int_node("stretched", (a, b), (low, high))


def _may_be_one(x: IntTerm) -> bool:
    if x.kind == "sum":
        return eq(x, 1) is not False
    return (x.low is None or x.low <= 1) and (x.high is None or x.high >= 1)
