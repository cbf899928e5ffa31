"""Attribute values.

Plain Python stands for the plain ones: a number or string without its type, True for a unit attribute,
a tuple for `[...]` and `array<...>`, a dict for `{...}`. The rest have classes here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from shapecheck.program.types import Type

Attribute: TypeAlias = Any

DYNAMIC = -(2**63)
"""Marks an entry of a static list, such as `static_sizes`, that an operand supplies."""


class SymbolRef(NamedTuple):
    """`@f`, or `@module::@f`."""

    path: tuple[str, ...]


class DialectAttribute(NamedTuple):
    """`#stablehlo.gather<offset_dims = [0]>` is ("stablehlo.gather", {"offset_dims": (0,)}).

    The body is a dict for `key = value` fields, a tuple for a list, and else a string: an enum's case
    (`#stablehlo<comparison_direction GE>` is ("stablehlo.comparison_direction", "GE")) or unparsed text.
    """

    name: str
    body: Any


AffineExpr: TypeAlias = "int | tuple[str, int] | tuple[str, AffineExpr, AffineExpr]"
"""A constant, ("operand", position) with dimensions before symbols, or (operator, left, right) for
`+`, `-`, `*`, `floordiv`, `ceildiv` and `mod`."""


class AffineMap(NamedTuple):
    dimensions: int
    symbols: int
    results: tuple[AffineExpr, ...]


class Dense:
    """A constant tensor. Its elements are decoded only when asked for, since most are weights."""

    __slots__ = ("_decode", "splat", "type")

    def __init__(self, type: Type, splat: bool, decode: Callable[[], tuple[Any, ...] | None]) -> None:
        self.type = type
        self.splat = splat
        self._decode = decode

    def elements(self) -> tuple[Any, ...] | None:
        """Row-major elements, a single one for a splat, or None where the file does not hold them.

        Integers lie within their type's limits, and i1 elements are bools.
        """
        return self._decode()
