"""Machine integer arithmetic on single elements.

A signless or signed integer is held at its signed value, an unsigned one at its unsigned value.
"""

from __future__ import annotations

from collections.abc import Callable

from shapecheck.interpreter import Context, Tensor
from shapecheck.program import INDEX, Type
from shapecheck.terms import (
    Bool,
    Extents,
    Int,
    Unranked,
    and_,
    ceil_div,
    element_count,
    eq,
    every_position,
    extent_from_back,
    floor_div,
    floor_mod,
    ge,
    gt,
    implies,
    ite,
    le,
    lt,
    minimum,
    ne,
    or_,
    rank,
    symbols_of,
    total,
    trunc_div,
    trunc_rem,
    wrap,
)

COMPARISONS: dict[str, Callable[[Int, Int], Bool]] = {
    "eq": eq,
    "ne": ne,
    "lt": lt,
    "le": le,
    "gt": gt,
    "ge": ge,
}


def as_unsigned(op: Context, value: Int, type: Type) -> Int:
    return value if op.known(ge(value, 0)) else ite(lt(value, 0), value + (1 << type.bits), value)


def from_bits(op: Context, value: Int, type: Type) -> Int:
    """The value of this type that has the same low bits. This is no overflow: nothing is computed."""
    low, high = type.limits
    return value if op.known(and_(ge(value, low), le(value, high))) else wrap(value, type.bits, type.unsigned)


def is_followed_at_any_length(vector: Tensor) -> bool:
    """Extent tensors and what is computed from sizes are. A long vector of the caller's integers is data."""
    if not isinstance(vector.contents, Unranked):
        return False
    sources = [unknown for unknown in symbols_of(vector.contents) if isinstance(unknown, Extents)]
    return all(s.extent or (s.origin == "input" and vector.element == INDEX) for s in sources)


def require_divisor(op: Context, divisor: Tensor) -> None:
    """No element that we follow is zero."""
    if isinstance(divisor.contents, tuple):
        for entry in divisor.contents:
            op.require(ne(ite(entry, 1, 0) if divisor.element.is_bool else entry, 0), "division by zero")
    elif is_followed_at_any_length(divisor):
        entries = divisor.extents
        op.require(
            every_position(rank(entries), lambda at: ne(extent_from_back(entries, at), 0)), "division by zero"
        )
    elif divisor.span:
        smallest, largest = divisor.span
        is_empty = eq(element_count(divisor.shape), 0)
        op.require(or_(is_empty, and_(ne(smallest, 0), ne(largest, 0))), "division by zero")


def truncated_quotient(op: Context, dividend: Int, divisor: Int) -> Int:
    plain = op.known(and_(ge(dividend, 0), ge(divisor, 0)))
    return floor_div(dividend, divisor) if plain else trunc_div(dividend, divisor)


def truncated_remainder(op: Context, dividend: Int, divisor: Int) -> Int:
    plain = op.known(and_(ge(dividend, 0), ge(divisor, 0)))
    return floor_mod(dividend, divisor) if plain else trunc_rem(dividend, divisor)


def floor_quotient(op: Context, dividend: Int, divisor: Int) -> Int:
    return floor_div(dividend, divisor)


def ceiling_quotient(op: Context, dividend: Int, divisor: Int) -> Int:
    return ceil_div(dividend, divisor)


def bit_and(op: Context, left: Int, right: Int, type: Type) -> Int:
    if isinstance(left, int):
        left, right = right, left
    if isinstance(right, int):
        return left & right if isinstance(left, int) else _masked(left, right)
    if left == right:
        return left
    result, (low, high) = op.estimate(type), type.limits
    for operand in (left, right):
        op.define(implies(ge(operand, 0), and_(ge(result, 0), le(result, operand))))
    both_negative = and_(lt(left, 0), lt(right, 0))
    op.define(implies(both_negative, and_(le(result, minimum(left, right)), gt(result, left + right))))
    op.define(and_(ge(left + right - result, low), le(left + right - result, high)))
    op.define(and_(ge(left + right - 2 * result, low), le(left + right - 2 * result, high)))
    return result


def bit_or(op: Context, left: Int, right: Int, type: Type) -> Int:
    return left + right - bit_and(op, left, right, type)


def bit_xor(op: Context, left: Int, right: Int, type: Type) -> Int:
    return left + right - 2 * bit_and(op, left, right, type)


def _masked(value: Int, mask: int) -> Int:
    """`value & mask`, as one term for each run of ones in the mask."""
    if mask < 0:
        return value - _masked(value, ~mask)
    runs = []
    while mask:
        lowest = mask & -mask
        above = (mask + lowest) & -(mask + lowest)
        runs.append(value % above - value % lowest)
        mask -= above - lowest
    return total(runs)


def by_power_of_two(amount: Int, type: Type, result: Callable[[int], Int]) -> Int:
    """`result(2**amount)`, for an amount below the type's width."""
    if isinstance(amount, int):
        return result(1 << min(max(amount, 0), type.bits - 1))
    chosen = result(1 << type.bits - 1)
    for shift in reversed(range(type.bits - 1)):
        chosen = ite(eq(amount, shift), result(1 << shift), chosen)
    return chosen


def count_bits(op: Context, value: Int, type: Type, count: Callable[[str], int]) -> Int:
    """`count` of the value's binary digits."""
    if isinstance(value, int):
        return from_bits(op, count(format(value % (1 << type.bits), f"0{type.bits}b")), type)
    result = op.estimate(type)
    if type.bits > 2:
        op.define(and_(ge(result, 0), le(result, type.bits)))
    return result


def leading_zeros(digits: str) -> int:
    return len(digits) - len(digits.lstrip("0"))


def power(op: Context, base: Int, exponent: Int, type: Type) -> Int:
    """A negative exponent truncates towards zero."""
    if not isinstance(exponent, int):
        return op.estimate(type)
    if exponent < 0:
        return ite(eq(base, 1), 1, ite(eq(base, -1), -1 if exponent % 2 else 1, 0))
    result: Int = 1
    for digit in format(exponent, "b"):
        result = op.fit(result * result, type)
        if digit == "1":
            result = op.fit(result * base, type)
    return result
