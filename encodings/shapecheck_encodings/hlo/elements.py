"""What the elementwise ops compute on one element of an integer or Boolean tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shapecheck.interpreter import Context
from shapecheck.program import Type
from shapecheck.terms import (
    Bool,
    Int,
    absolute,
    and_,
    ge,
    iff,
    ite,
    lt,
    maximum,
    minimum,
    not_,
    or_,
    symbols_of,
    wrap,
)
from shapecheck_encodings.hlo.division import sign, truncated
from shapecheck_encodings.rules import integers
from shapecheck_encodings.rules.integers import as_unsigned, from_bits


def _shifted(op: Context, type: Type, amount: Int, result: Callable[[int], Int]) -> Int:
    """`result(2**amount)`. Any amount outside the width shifts every bit out."""
    inside = op.simplify(and_(ge(amount, 0), lt(amount, type.bits)))
    shifted = ite(inside, integers.by_power_of_two(amount, type, result), result(1 << type.bits))
    return from_bits(op, shifted, type)


def _shift_right(op: Context, type: Type, value: Int, amount: Int) -> Int:
    return _shifted(op, type, amount, lambda scale: value // scale)


ON_INTEGERS: dict[str, Callable[..., Int]] = {
    "abs": lambda op, type, a: op.fit(op.simplify(absolute(a)), type),
    "negate": lambda op, type, a: op.fit(-a, type),
    "sign": lambda op, type, a: sign(op, a),
    "not": lambda op, type, a: sum(type.limits) - a,
    "popcnt": lambda op, type, a: integers.count_bits(op, a, type, lambda digits: digits.count("1")),
    "count_leading_zeros": lambda op, type, a: integers.count_bits(op, a, type, integers.leading_zeros),
    "add": lambda op, type, a, b: op.fit(a + b, type),
    "subtract": lambda op, type, a, b: op.fit(a - b, type),
    "multiply": lambda op, type, a, b: op.fit(a * b, type),
    "mulhi": lambda op, type, a, b: a * b // (1 << type.bits),
    "divide": lambda op, type, a, b: op.fit(truncated(op, a, b)[0], type),
    "remainder": lambda op, type, a, b: truncated(op, a, b)[1],
    "power": lambda op, type, a, b: integers.power(op, a, b, type),
    "maximum": lambda op, type, a, b: op.simplify(maximum(a, b)),
    "minimum": lambda op, type, a, b: op.simplify(minimum(a, b)),
    "and": lambda op, type, a, b: integers.bit_and(op, a, b, type),
    "or": lambda op, type, a, b: integers.bit_or(op, a, b, type),
    "xor": lambda op, type, a, b: integers.bit_xor(op, a, b, type),
    "shift_left": lambda op, type, a, b: _shifted(op, type, b, lambda scale: a * scale),
    "shift_right_logical": lambda op, type, a, b: _shift_right(op, type, as_unsigned(op, a, type), b),
    "shift_right_arithmetic": lambda op, type, a, b: _shift_right(
        op, type, wrap(a, type.bits) if type.unsigned else a, b
    ),
    "clamp": lambda op, type, low, a, high: op.simplify(minimum(maximum(a, low), high)),
}

ON_TRUTHS: dict[str, Callable[..., Bool]] = {
    "not": not_,
    "xor": lambda a, b: not_(iff(a, b)),
    "clamp": lambda low, a, high: and_(or_(a, low), high),
    **dict.fromkeys(("and", "multiply", "minimum"), and_),
    **dict.fromkeys(("or", "add", "maximum"), or_),
}

_MIXING = ("and", "or", "xor", "shift_left", "shift_right_logical", "shift_right_arithmetic")


def _is_hashing(mnemonic: str, entries: Sequence[Int]) -> bool:
    """Whether unsigned arithmetic is part of a hash, whose terms give no size and would swamp the solver."""
    origins = {unknown.origin for unknown in symbols_of(tuple(entries))}
    if mnemonic not in _MIXING:
        return "estimate" in origins
    return bool(origins - {"input"}) or not any(isinstance(entry, int) for entry in entries)


def computation(op: Context, mnemonic: str, type: Type) -> Callable[..., Any] | None:
    """The function that an op applies to elements of this type, if we follow it."""
    if type.is_bool:
        return ON_TRUTHS.get(mnemonic)
    if type.kind != "int" or mnemonic not in ON_INTEGERS:
        return None

    def compute(*entries: Int) -> Int:
        if type.unsigned and _is_hashing(mnemonic, entries):
            return op.estimate(type)
        return ON_INTEGERS[mnemonic](op, type, *entries)

    return compute
