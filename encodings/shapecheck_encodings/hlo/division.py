"""Integer division, which truncates, and the floor division that JAX builds from it.

JAX corrects a quotient or remainder with `sign`, `compare` and `select`. Taken literally that is a pile of
conditionals, so a `select` that makes exactly this correction gives a plain `//` or `%`.
"""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from shapecheck.interpreter import Context
from shapecheck.terms import Bool, Int, and_, floor_div, floor_mod, gt, ite, linear_parts, lt, ne, trunc_div

# For each walk, the dividends and divisors that each result came from. These are hints, checked before use.
_origins: WeakKeyDictionary[object, dict[Int, dict[tuple[Int, Int], None]]] = WeakKeyDictionary()


def sign(op: Context, value: Int) -> Int:
    return op.simplify(ite(gt(value, 0), 1, ite(lt(value, 0), -1, 0)))


def truncated(op: Context, dividend: Int, divisor: Int) -> tuple[Int, Int]:
    """The quotient, rounded towards 0, and the remainder."""
    quotient = op.simplify(trunc_div(dividend, divisor))
    results = quotient, dividend - divisor * quotient
    for result in results:
        if not isinstance(result, int):
            _origins.setdefault(op.machine, {}).setdefault(result, {})[dividend, divisor] = None
    return results


def halves_joined(size: Int) -> Int:
    """The sum without one of `n // 2` and `(n + 1) // 2`, which add up to n, where that is shorter.

    Padding that is split between two edges leaves such a pair.
    """
    candidates = [size]
    for half, weight in linear_parts(size)[0].items():
        if half.kind == "div" and half.args[1] == 2:
            dividend = half.args[0]
            candidates.append(size - weight * half + weight * (dividend - floor_div(dividend + 1, 2)))
    return min(candidates, key=lambda candidate: len(linear_parts(candidate)[0]))


def choice(op: Context, condition: Bool, yes: Any, no: Any) -> Any:
    """`yes if condition else no`."""
    if not isinstance(condition, bool):
        for dividend, divisor in list(_origins.get(op.machine, {}).get(no, ())):
            floored = _as_floored(op, op.simplify(condition), yes, no, dividend, divisor)
            if floored is not None:
                return op.simplify(floored)
    return op.simplify(ite(condition, yes, no))


def _as_floored(op: Context, condition: Bool, yes: Int, no: Int, dividend: Int, divisor: Int) -> Int | None:
    quotient, remainder = truncated(op, dividend, divisor)

    def corrects(signs_differ: Bool) -> bool:
        expected = and_(op.simplify(signs_differ), op.simplify(ne(remainder, 0)))
        return condition is op.simplify(expected) and op.known(ne(divisor, 0))

    if (yes, no) == (quotient - 1, quotient) and corrects(ne(sign(op, dividend), sign(op, divisor))):
        return floor_div(dividend, divisor)
    if (yes, no) == (remainder + divisor, remainder):
        negative = [ite(op.simplify(lt(value, 0)), 1, 0) for value in (remainder, divisor)]
        return floor_mod(dividend, divisor) if corrects(ne(*negative)) else None
    return None
