"""The value that a literal or a bit pattern has in its type."""

from __future__ import annotations

import math
import struct

from shapecheck.program import Type

_FORMATS = {"f16": "<e", "f32": "<f", "f64": "<d"}


def typed_number(literal: int | float, type: Type) -> int | float | None:
    """An integer literal of a float type is its bits. None for a float format that is not decoded.

    Raises ValueError if the type cannot hold the literal.
    """
    if type.kind == "float":
        if isinstance(literal, float):
            return _rounded(literal, type)
        if literal >> type.bits:
            raise ValueError(f"the bit pattern does not fit {type}")
        return from_bits(literal, type)
    if type.kind != "int" or isinstance(literal, float):
        raise ValueError(f"{literal} is not a value of {type}")
    lowest, highest = type.limits
    # A signless integer may be written as signed or as unsigned.
    signless = type.text[0] == "i" and type.text != "index"
    if not lowest <= literal <= (2 * highest + 1 if signless else highest):
        raise ValueError(f"the integer does not fit {type}")
    return from_bits(literal, type)


def from_bits(bits: int, type: Type) -> int | float | None:
    if type.is_bool:
        return bool(bits & 1)
    if type.kind == "int":
        lowest = type.limits[0]
        return (bits - lowest) % (1 << type.bits) + lowest
    if type.text == "bf16":
        return float(struct.unpack("<f", (bits << 16).to_bytes(4, "little"))[0])
    if type.text in _FORMATS:
        return float(struct.unpack(_FORMATS[type.text], bits.to_bytes(type.bits // 8, "little"))[0])
    return None


def _rounded(value: float, type: Type) -> float | None:
    format = _FORMATS.get("f32" if type.text == "bf16" else type.text)
    if format is None:
        return None
    try:
        if type.text == "bf16" and math.isfinite(value):
            exponent = max(math.frexp(value)[1], -125) - 8
            value = math.copysign(math.ldexp(round(math.ldexp(value, -exponent)), exponent), value)
        return float(struct.unpack(format, struct.pack(format, value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)
