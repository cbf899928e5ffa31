"""Floor division in normal form, and the remainder and ceiling through it.

Dividing by 0 gives 0 and leaves the dividend as the remainder. A constant divisor of a "div" is at least 2.
"""

from __future__ import annotations

from math import gcd

from shapecheck.terms import intervals, polynomials
from shapecheck.terms.nodes import Int, IntTerm, bounds, int_node

_MOST_DIVISION_STEPS = 64


def floor_div(a: Int, b: Int) -> Int:
    if isinstance(b, int):
        if isinstance(a, int):
            return a // b if b else 0
        if b > 1:
            return _by_constant(a, b)
        return a if b == 1 else 0 if b == 0 else floor_div(-a, -b)
    if b.high is not None and b.high < 0:
        return floor_div(-a, -b)
    if b.low is not None and b.low > 0:
        return _by_positive(a, b)
    return _quotient(a, b)


def floor_mod(a: Int, b: Int) -> Int:
    if isinstance(a, int) and isinstance(b, int):
        return a % b if b else a
    return a - b * floor_div(a, b)


def ceil_div(a: Int, b: Int) -> Int:
    return -floor_div(-a, b)


def _quotient(a: Int, b: Int) -> Int:
    return int_node("div", (a, b), intervals.quotient(bounds(a), bounds(b)))


def _by_constant(a: IntTerm, divisor: int) -> Int:
    if a.low is not None and a.high is not None and a.low // divisor == a.high // divisor:
        return a.low // divisor
    coefficients, constant = polynomials.linear_parts(a)
    whole = {term: weight // divisor for term, weight in coefficients.items() if weight % divisor == 0}
    rest = {term: weight for term, weight in coefficients.items() if weight % divisor}
    outside = polynomials.from_parts(whole, constant // divisor)
    if not rest:
        return outside
    constant %= divisor
    common = gcd(divisor, *rest.values())
    if common > 1:
        rest = {term: weight // common for term, weight in rest.items()}
        constant, divisor = constant // common, divisor // common
    if max(rest.values()) < 0:
        flipped = polynomials.from_parts({term: -weight for term, weight in rest.items()}, -constant)
        return outside - floor_div(flipped + (divisor - 1), divisor)
    return outside + _merged(polynomials.from_parts(rest, constant), divisor)


def _merged(a: Int, divisor: Int) -> Int:
    """`a // divisor` for a positive divisor, as one division if `a` is a quotient plus something."""
    coefficients, constant = polynomials.linear_parts(a)
    quotients = [term for term in coefficients if term.kind == "div"]
    if len(quotients) == 1 and abs(coefficients[quotients[0]]) == 1:
        inner, inner_divisor = quotients[0].args
        # Merging only what has no quotient inside keeps the recursion shallow.
        nested = any(term.kind == "div" for term in polynomials.linear_parts(inner)[0])
        if (bounds(inner_divisor)[0] or 0) > 0 and not nested:
            if coefficients.pop(quotients[0]) < 0:
                inner = inner_divisor - 1 - inner
            others = polynomials.from_parts(coefficients, constant)
            return floor_div(inner + inner_divisor * others, inner_divisor * divisor)
    return _quotient(a, divisor)


def _by_positive(a: Int, divisor: IntTerm) -> Int:
    low, high = intervals.quotient(bounds(a), bounds(divisor))
    if low is not None and low == high:
        return low
    whole, rest = divide(a, divisor)
    if isinstance(rest, int):
        return whole + _quotient(rest, divisor)
    (above, above_constant), (below, below_constant) = map(polynomials.linear_parts, (rest, divisor))
    factors = [] if above_constant or below_constant else polynomials.common_factors([*above, *below])
    factors = [factor for factor in factors if intervals.is_nonnegative(bounds(factor))]
    if factors:
        reduced, smaller = (polynomials.split_multiple(x, factors)[0] for x in (rest, divisor))
        return whole + floor_div(reduced, smaller)
    common = gcd(polynomials.content(divisor), *above.values())
    if common > 1:
        return whole + floor_div(floor_div(rest, common), floor_div(divisor, common))
    if max(above.values()) < 0:
        return whole - 1 - _merged(-rest - 1, divisor)
    return whole + _merged(rest, divisor)


def divide(a: Int, divisor: IntTerm) -> tuple[Int, Int]:
    """`(q, r)` with `a == q * divisor + r`. By a sum of several parts, `q` is 0 unless that shortens `a`."""
    parts, constant = polynomials.linear_parts(divisor)
    leading = max(parts, key=lambda term: (len(term.args) * (term.kind == "product"), _factor_keys(term)))
    factors = polynomials.factors_of(leading)
    if len(parts) == 1 and not constant:
        return polynomials.split_multiple(a, factors, parts[leading])
    whole: Int = 0
    rest = a
    for _ in range(_MOST_DIVISION_STEPS):
        step = polynomials.split_multiple(rest, factors, parts[leading])[0]
        if step == 0:
            break
        whole, rest = whole + step, rest - step * divisor
    return (whole, rest) if _length(rest) < _length(a) else (0, a)


def _factor_keys(monomial: IntTerm) -> list[int]:
    return [factor.key for factor in polynomials.factors_of(monomial)]


def _length(x: Int) -> int:
    return len(polynomials.linear_parts(x)[0])
