"""Sizes that pass through floats.

A float that comes from sizes is followed as the fraction that it would be without rounding. When it turns
into an integer again, the range in which rounding cannot change that integer becomes a limit. A constant is
a plain `float`, and on plain integers the machine's own result is computed alongside.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from shapecheck.interpreter import Context
from shapecheck.program import Type
from shapecheck.terms import (
    Bool,
    Int,
    absolute,
    and_,
    ceil_div,
    eq,
    floor_div,
    ge,
    gt,
    ite,
    le,
    maximum,
    trunc_div,
)
from shapecheck_encodings.onnx.elements import Reading

_FORMATS = {16: ("e", 11), 32: ("f", 24), 64: ("d", 53)}
_SIMPLEST_DENOMINATOR = 4096
_ROUNDED = "{} is too large to be exact as a {}-bit float"


class Real(NamedTuple):
    top: Int
    bottom: Int
    """Positive."""
    weight: Int
    """What `top` would be if nothing had cancelled, which bounds the error."""
    actual: float | None
    needs: tuple[tuple[Int, int], ...] = ()
    """Numbers that must be exact as floats of so many bits, for the other fields to hold."""
    roundings: int = 0
    falls: bool = False
    """Whether the float may be below the fraction even where a float could hold that exactly."""
    rises: bool = False


class Bounded(NamedTuple):
    """A float of which we know only when it lies between 0 and `most`."""

    is_bounded: Bool
    most: float
    needs: tuple[tuple[Int, int], ...]


Float: TypeAlias = float | Real | Bounded


def rounded(number: float, type: Type) -> float:
    letter = "<" + _FORMATS[type.bits][0]
    try:
        return float(struct.unpack(letter, struct.pack(letter, number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def actual(number: Float | None) -> float | None:
    return number.actual if isinstance(number, Real) else number if isinstance(number, float) else None


def from_integer(number: Int, type: Type) -> Real:
    value = rounded(float(number), type) if isinstance(number, int) else None
    return Real(number, 1, absolute(number), value, ((absolute(number), type.bits),))


def converted(number: Float, source: Type, target: Type) -> Float | None:
    if isinstance(number, float):
        return rounded(number, target)
    if source.bits == target.bits:
        return number
    if isinstance(number, Real) and not number.roundings:
        value = None if number.actual is None else rounded(number.actual, target)
        return number._replace(actual=value, needs=(*number.needs, (number.weight, target.bits)))
    return None if (value := actual(number)) is None else rounded(value, target)


def _as_real(number: Float, type: Type) -> Real | None:
    """A constant stands for the simple fraction that rounds to it, if there is one."""
    if not isinstance(number, float):
        return number if isinstance(number, Real) else None
    if not math.isfinite(number):
        return None
    ideal = Fraction(number).limit_denominator(_SIMPLEST_DENOMINATOR)
    exact = Real(ideal.numerator, ideal.denominator, abs(ideal.numerator), number)
    if ideal == number:
        return exact
    is_simple = ideal.numerator * ideal.denominator < 1 << _FORMATS[type.bits][1] - 4
    return exact._replace(roundings=1) if is_simple and rounded(float(ideal), type) == number else None


def _is_power_of_two(number: Int) -> bool:
    return isinstance(number, int) and number > 0 and number & number - 1 == 0


def _only_scales(number: Real) -> bool:
    """Whether multiplying by it changes nothing but the exponent."""
    return not number.roundings and _is_power_of_two(number.top) and _is_power_of_two(number.bottom)


def _joined(left: Real, right: Real, top: Int, bottom: Int, weight: Int) -> Real:
    """A result of which nothing is known yet but that it is rounded once more."""
    needs, roundings = left.needs + right.needs, left.roundings + right.roundings + 1
    return Real(top, bottom, weight, None, needs, roundings, True, True)


def _exact(number: Real, type: Type) -> Real:
    needs = (*number.needs, (number.weight, type.bits))
    return number._replace(needs=needs, roundings=0, falls=False, rises=False)


def _as_close_as(number: Real, model: Real) -> Real:
    return number._replace(falls=model.falls, rises=model.rises)


def _sum(op: Context, left: Real, right: Real, type: Type) -> Real:
    weight = left.weight * right.bottom + right.weight * left.bottom
    top = left.top * right.bottom + right.top * left.bottom
    result = _joined(left, right, top, left.bottom * right.bottom, weight)
    if left.roundings and right.roundings:
        return result
    inexact = left if left.roundings else right
    return _as_close_as(result, inexact) if inexact.roundings else _exact(result, type)


def _product(op: Context, left: Real, right: Real, type: Type) -> Real:
    result = _joined(
        left, right, left.top * right.top, left.bottom * right.bottom, left.weight * right.weight
    )
    for factor, other in ((right, left), (left, right)):
        if _only_scales(factor):
            return _as_close_as(result, other)._replace(roundings=other.roundings)
    if not left.roundings and not right.roundings:
        return _exact(result, type)
    for factor, other in ((right, left), (left, right)):
        if factor.actual and not factor.needs and not other.roundings and op.known(ge(result.top, 0)):
            # A constant's error that is below a quarter of the last place is rounded away again.
            error = Fraction(factor.actual) * factor.bottom / factor.top - 1  # type: ignore[operator]
            harmless = Fraction(1, 2 << _FORMATS[type.bits][1])
            return result._replace(falls=error < -harmless, rises=error > harmless)
    return result


def _quotient(op: Context, left: Real, right: Real, type: Type) -> Real | None:
    if right.weight != right.top or not op.known(gt(right.top, 0)):
        return None
    result = _joined(
        left, right, left.top * right.bottom, left.bottom * right.top, left.weight * right.bottom
    )
    if _only_scales(right):
        return _as_close_as(result, left)._replace(roundings=left.roundings)
    return result if left.roundings or right.roundings else _as_close_as(result, left)


def _arithmetic(
    plain: Callable[[float, float], float], ideal: Callable[[Context, Real, Real, Type], Real | None]
) -> Callable[[Context, Float, Float, Type], Float | None]:
    def compute(op: Context, left: Float, right: Float, type: Type) -> Float | None:
        a, b = actual(left), actual(right)
        if ideal is _quotient and b == 0:
            return None
        value = None if a is None or b is None else rounded(plain(a, b), type)
        if isinstance(left, float) and isinstance(right, float):
            return value
        if isinstance(right, Bounded) and ideal is not _quotient:
            left, right, b = right, left, a
        if isinstance(left, Bounded) and b is not None and 0 <= b < math.inf:
            most = plain(left.most, b) + 1
            return left._replace(most=most) if most < 2**31 else None
        x, y = _as_real(left, type), _as_real(right, type)
        result = x and y and ideal(op, x, y, type)
        return result._replace(actual=value) if result else value

    return compute


add = _arithmetic(lambda a, b: a + b, _sum)
multiply = _arithmetic(lambda a, b: a * b, _product)
divide = _arithmetic(lambda a, b: a / b, _quotient)


def negated(number: Float) -> Float | None:
    if isinstance(number, Real):
        value = None if number.actual is None else -number.actual
        return number._replace(top=-number.top, actual=value, falls=number.rises, rises=number.falls)
    return -number if isinstance(number, float) else None


def is_one(number: Float, type: Type) -> Bool:
    real = _as_real(number, type)
    return actual(number) == 1 if real is None or real.actual is not None else eq(real.top, real.bottom)


def logarithm(number: Float, type: Type) -> Bounded | None:
    real = _as_real(number, type)
    if real is None or real.falls or real.roundings > 1:
        return None
    return Bounded(ge(real.top, real.bottom), 710, real.needs)


def root(number: Float, type: Type) -> Float | None:
    if (value := actual(number)) is not None:
        return rounded(math.sqrt(value), type) if value >= 0 else None
    if not isinstance(number, Real) or number.roundings:
        return None
    return Bounded(and_(ge(number.top, 0), le(number.top, 2**58)), 2**29, ())


def magnitude(number: Float, type: Type) -> Float | None:
    opposite = negated(number)
    return None if opposite is None else extreme(maximum, number, opposite, type)


def _within_limits(op: Context, needs: tuple[tuple[Int, int], ...]) -> Bool:
    parts = [(le(size, 1 << _FORMATS[bits][1]), size, bits) for size, bits in dict.fromkeys(needs)]
    for holds, size, bits in parts:
        op.limit(holds, _ROUNDED, size, bits)
    return and_(*[holds for holds, _, _ in parts])


def _all_needs(number: Real, type: Type) -> tuple[tuple[Int, int], ...]:
    """Under these, the float is less than 1/bottom away from the fraction."""
    return (*number.needs, (number.weight * number.roundings * 2, type.bits))


def _nearest_even(top: Int, bottom: Int) -> Int:
    up = floor_div(2 * top + bottom, 2 * bottom)
    return up - ite(eq((2 * top + bottom) % (2 * bottom), 0), up % 2, 0)


_ROUNDINGS: dict[str, tuple[Callable[[float], int], Callable[[Int, Int], Int]]] = {
    "Floor": (math.floor, floor_div),
    "Ceil": (math.ceil, ceil_div),
    "Cast": (math.trunc, trunc_div),
    "Round": (round, _nearest_even),
}


def to_integer(op: Context, number: Float, type: Type, rounding: str = "Cast") -> Int | None:
    """The integer that a float gives under Floor, Ceil, Round or Cast."""
    plain, ideal = _ROUNDINGS[rounding]
    if isinstance(number, Bounded):
        _within_limits(op, number.needs)
        bounded = op.machine.unknowns.integer(op.source, 0, math.ceil(number.most), "estimate")
        return ite(number.is_bounded, bounded, _estimate(op))
    value = actual(number)
    if isinstance(number, float) or value is not None:
        if isinstance(number, Real) and op.exact:
            _within_limits(op, _all_needs(number, type))
        return plain(value) if value is not None and abs(value) < 2.0**63 else None
    top, bottom, falls, rises = number.top, number.bottom, number.falls, number.rises
    if rounding == "Cast" and op.known(ge(top, 0)):
        rounding, ideal = "Floor", floor_div
    result = ideal(top, bottom)
    falls, rises = falls and rounding != "Ceil", rises and rounding != "Floor"
    if falls or rises:
        slip = op.machine.unknowns.integer(op.source, -falls, int(rises), "estimate")
        result += ite(eq((2 * top if rounding == "Round" else top) % bottom, 0), slip, 0)
    holds = _within_limits(op, _all_needs(number, type))
    return ite(holds, result, _estimate(op)) if op.exact and not op.known(holds) else result


def _estimate(op: Context) -> Int:
    return op.machine.unknowns.integer(op.source, -(2**63), 2**63 - 1, "estimate")


def whole(op: Context, number: Float, type: Type, rounding: str) -> Float | None:
    """Floor, Ceil or Round. The limit waits until the result becomes an integer, which it may never do."""
    if isinstance(number, Bounded):
        return number._replace(most=number.most + 1)
    result = to_integer(Reading(op), number, type, rounding)
    if result is None or isinstance(number, float):
        return None if result is None else float(result)  # type: ignore[arg-type]
    return from_integer(result, type)._replace(needs=_all_needs(number, type))


def compared(
    op: Context, test: Callable[[Int, Int], Bool], left: Float, right: Float, type: Type
) -> Bool | None:
    a, b = actual(left), actual(right)
    if a is not None and b is not None:
        return None if math.isnan(a) or math.isnan(b) else test((a > b) - (a < b), 0)
    x, y = _as_real(left, type), _as_real(right, type)
    if not x or not y or x.roundings or y.roundings:
        return None
    holds, ideal = _within_limits(op, x.needs + y.needs), test(x.top * y.bottom, y.top * x.bottom)
    return ite(holds, ideal, eq(_estimate(op), 0)) if op.exact and not op.known(holds) else ideal


def extreme(pick: Callable[[Int, Int], Int], left: Float, right: Float, type: Type) -> Float | None:
    """The smaller or the larger of two floats, as `pick` chooses among integers."""
    a, b = actual(left), actual(right)
    if a is not None and b is not None:
        return None if math.isnan(a + b) else left if pick((a > b) - (a < b), 0) else right
    x, y = _as_real(left, type), _as_real(right, type)
    if not x or not y or x.roundings or y.roundings:
        return None
    top = pick(x.top * y.bottom, y.top * x.bottom)
    return Real(top, x.bottom * y.bottom, absolute(top), None, x.needs + y.needs)
