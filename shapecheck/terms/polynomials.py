"""Sums and products in normal form.

A "sum" has monomials as `args`, and their coefficients and then its constant as `data`. A monomial is an
atom, or a "product" of atoms with repeats. Both are ordered by key.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import gcd

from shapecheck.terms import intervals
from shapecheck.terms.nodes import (
    Int,
    Interval,
    IntTerm,
    Symbol,
    Term,
    bounds,
    by_key,
    create,
    find,
    symbols_of,
)

Coefficients = dict[IntTerm, int]

# Past these sizes a product keeps its operands whole, since expanding could take exponential space.
_MOST_MONOMIALS = 128
_HIGHEST_DEGREE = 24
_MOST_QUOTIENTS_RELAXED = 6


def linear_parts(x: Int) -> tuple[Coefficients, int]:
    """The coefficient of each monomial of `x`, in a new dictionary, and its constant."""
    if isinstance(x, int):
        return {}, x
    if x.kind == "sum":
        return dict(zip(x.args, x.data)), x.data[-1]
    return {x: 1}, 0


def factors_of(monomial: IntTerm) -> tuple[IntTerm, ...]:
    return monomial.args if monomial.kind == "product" else (monomial,)


def accumulate(coefficients: Coefficients, x: Int, scale: int) -> int:
    """Add the monomials of `scale * x` to `coefficients`, and return its constant."""
    if isinstance(x, int):
        return scale * x
    if x.kind != "sum":
        coefficients[x] = coefficients.get(x, 0) + scale
        return 0
    for monomial, coefficient in zip(x.args, x.data):
        coefficients[monomial] = coefficients.get(monomial, 0) + scale * coefficient
    return scale * x.data[-1]


def from_parts(coefficients: Coefficients, constant: int) -> Int:
    """The inverse of `linear_parts`."""
    monomials = [monomial for monomial, coefficient in coefficients.items() if coefficient]
    if len(monomials) > 1:
        monomials.sort(key=by_key)
    elif not monomials:
        return constant
    elif not constant and coefficients[monomials[0]] == 1:
        return monomials[0]
    return _sum(tuple(monomials), (*map(coefficients.__getitem__, monomials), constant))


def _sum(monomials: tuple[IntTerm, ...], data: tuple[int, ...]) -> Int:
    found: IntTerm | None = find("sum", monomials, data)
    if found is not None:
        return found
    interval = linear_bounds(zip(monomials, data), data[-1], data[-1])
    if len(monomials) > 1:
        for monomial in monomials:
            if monomial.height and any(factor.kind == "div" for factor in factors_of(monomial)):
                coefficients = dict(zip(monomials, data))
                interval = intervals.meet(interval, _remainder_bounds(coefficients, data[-1]))
                interval = intervals.meet(interval, _relaxed_bounds(coefficients, data[-1]))
                break
    term = IntTerm()
    term.low, term.high = interval
    if term.low is not None and term.low == term.high:
        return term.low
    return create(term, "sum", monomials, data)


def linear_bounds(parts: Iterable[tuple[IntTerm, int]], low: int | None, high: int | None) -> Interval:
    for monomial, coefficient in parts:
        if coefficient > 0:
            least, most = monomial.low, monomial.high
        elif coefficient:
            most, least = monomial.low, monomial.high
        else:
            continue
        low = None if low is None or least is None else low + coefficient * least
        high = None if high is None or most is None else high + coefficient * most
    return low, high


def is_constant_quotient(term: IntTerm) -> bool:
    return term.kind == "div" and isinstance(term.args[1], int)


def is_nonlinear(term: Term) -> bool:
    return term.kind == "product" or (term.kind == "div" and not isinstance(term.args[1], int))


def _relaxed_bounds(coefficients: Coefficients, constant: int) -> Interval:
    """Bounds from writing `n // d` as `(n - remainder) / d`, which lets `n` cancel, as in `n % d`."""
    best: Interval = (None, None)
    low = high = constant
    scale = 1
    for _ in range(_MOST_QUOTIENTS_RELAXED):
        quotients = [term for term, weight in coefficients.items() if weight and is_constant_quotient(term)]
        if not quotients:
            break
        outermost = max(quotients, key=lambda term: term.height)
        dividend, divisor = outermost.args
        weight = coefficients.pop(outermost)
        coefficients = {term: coefficient * divisor for term, coefficient in coefficients.items()}
        shift, slack = accumulate(coefficients, dividend, weight), -weight * (divisor - 1)
        low, high = low * divisor + shift + min(slack, 0), high * divisor + shift + max(slack, 0)
        scale *= divisor
        least, most = linear_bounds(coefficients.items(), low, high)
        rounded = None if least is None else -(-least // scale), None if most is None else most // scale
        best = intervals.meet(best, rounded)
    return best


def _remainder_bounds(coefficients: Coefficients, constant: int) -> Interval:
    """Bounds on a sum that holds `n % d` or its negation, for a positive `d` that is not constant."""
    for monomial in coefficients:
        for factor in monomial.args if monomial.kind == "product" else ():
            if factor.kind != "div" or isinstance(factor.args[1], int):
                continue
            dividend, divisor = factor.args
            parts, offset = linear_parts(divisor)
            multiple = {monomial_of((*factors_of(part), factor)): weight for part, weight in parts.items()}
            multiple[factor] = offset
            if (divisor.low or 0) <= 0 or not multiple.get(monomial):
                continue
            scale = -coefficients[monomial] // multiple[monomial]
            rest = dict(coefficients)
            shift = constant + accumulate(rest, dividend, -scale)
            for part, weight in multiple.items():
                rest[part] = rest.get(part, 0) + scale * weight
            low, high = intervals.times((scale, scale), (0, divisor.high and divisor.high - 1))
            low, high = None if low is None else low + shift, None if high is None else high + shift
            return linear_bounds(rest.items(), low, high)
    return None, None


def add(a: Int, b: Int, scale: int = 1) -> Int:
    """`a + scale * b`."""
    if isinstance(b, int):
        if isinstance(a, int):
            return a + scale * b
        if not b:
            return a
        if a.kind != "sum":
            return _sum((a,), (1, scale * b))
    coefficients, constant = linear_parts(a)
    constant += accumulate(coefficients, b, scale)
    return from_parts(coefficients, constant)


def total(xs: Iterable[Int]) -> Int:
    coefficients: Coefficients = {}
    constant = 0
    for x in xs:
        constant += x if isinstance(x, int) else accumulate(coefficients, x, 1)
    return from_parts(coefficients, constant)


def monomial_of(factors: Sequence[IntTerm]) -> IntTerm:
    """The product of one or more atoms."""
    if len(factors) == 1:
        return factors[0]
    args = tuple(sorted(factors, key=by_key))
    found: IntTerm | None = find("product", args)
    if found is not None:
        return found
    interval: Interval = (1, 1)
    for factor in dict.fromkeys(args):
        power, repeats = bounds(factor), args.count(factor)
        for _ in range(repeats - 1):
            power = intervals.times(power, bounds(factor))
        interval = intervals.times(interval, power if repeats % 2 else intervals.meet(power, (0, None)))
    term = IntTerm()
    term.low, term.high = interval
    return create(term, "product", args)


def _monomial_product(a: IntTerm, b: IntTerm) -> IntTerm:
    factors = factors_of(a) + factors_of(b)
    return monomial_of(factors if len(factors) <= _HIGHEST_DEGREE else (a, b))


def multiply(a: Int, b: Int) -> Int:
    if isinstance(a, int):
        return b if a == 1 else add(0, b, a)
    if isinstance(b, int):
        return a if b == 1 else add(0, a, b)
    if a.kind != "sum" and b.kind != "sum":
        return _monomial_product(a, b)
    (left, left_constant), (right, right_constant) = linear_parts(a), linear_parts(b)
    if len(left) * len(right) > _MOST_MONOMIALS:
        return monomial_of((a, b))
    result = {monomial: coefficient * right_constant for monomial, coefficient in left.items()}
    constant = accumulate(result, b, left_constant)
    for first, first_coefficient in left.items():
        for second, second_coefficient in right.items():
            monomial = _monomial_product(first, second)
            result[monomial] = result.get(monomial, 0) + first_coefficient * second_coefficient
    return from_parts(result, constant)


def product(xs: Iterable[Int]) -> Int:
    constant = 1
    result: Int = 1
    for x in xs:
        if isinstance(x, int):
            constant *= x
        else:
            result = multiply(result, x)
    return multiply(constant, result)


def without_factors(monomial: IntTerm, factors: Iterable[IntTerm]) -> Int | None:
    """The monomial divided by the factors, or None if it lacks one."""
    left = list(factors_of(monomial))
    for factor in factors:
        if factor not in left:
            return None
        left.remove(factor)
    return product(left)


def common_factors(monomials: Iterable[IntTerm]) -> list[IntTerm]:
    """The atoms, with repeats, that divide each of one or more monomials."""
    first, *others = monomials
    common = list(factors_of(first))
    for monomial in others:
        available, shared = list(factors_of(monomial)), []
        for factor in common:
            if factor in available:
                available.remove(factor)
                shared.append(factor)
        common = shared
        if not common:
            break
    return common


def split_multiple(x: Int, factors: Sequence[IntTerm], scale: int = 1) -> tuple[Int, Int]:
    """`(q, r)` with `x == scale * product(factors) * q + r`, where `r` has what does not divide."""
    coefficients, constant = linear_parts(x)
    quotient: Coefficients = {}
    offset = 0
    for monomial, coefficient in list(coefficients.items()):
        if coefficient % scale == 0 and (left := without_factors(monomial, factors)) is not None:
            offset += accumulate(quotient, left, coefficients.pop(monomial) // scale)
    return from_parts(quotient, offset), from_parts(coefficients, constant)


def content(x: Int) -> int:
    """The largest integer that divides every coefficient of `x` and its constant."""
    return abs(x) if isinstance(x, int) else gcd(*x.data) if x.kind == "sum" else 1


def linear_in(x: Int, unknown: Symbol) -> tuple[int, Int] | None:
    """`(coefficient, rest)` with `x == coefficient * unknown + rest`, if `rest` can be free of it."""
    coefficients, constant = linear_parts(x)
    coefficient = coefficients.pop(unknown, 0)
    if any(unknown in symbols_of(monomial) for monomial in coefficients):
        return None
    return coefficient, from_parts(coefficients, constant)
