"""Declared types."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal[
    "tensor",  # also a vector of fixed size
    "int",  # also index and i1
    "float",
    "shape",
    "size",
    "witness",
    "value_shape",
    "tuple",
    "other",  # has no shape that we follow: memref, token, complex, a dialect's own
    "undeclared",  # the format leaves it to inference
]


class Type(NamedTuple):
    kind: Kind
    text: str
    """The canonical spelling, aliases expanded."""
    dims: tuple[int | None, ...] | None = ()
    """None for an unranked tensor; an entry is None for `?`."""
    element: Type | None = None
    bits: int = 0
    unsigned: bool = False
    bounds: tuple[int | None, ...] | None = None
    """The inclusive upper bound of each dimension, where the type has any."""
    members: tuple[Type, ...] = ()

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    @property
    def scalar(self) -> Type:
        """The element type of a tensor, else the type itself."""
        return self.element or self

    @property
    def is_bool(self) -> bool:
        return self.kind == "witness" or (self.kind == "int" and self.bits == 1)

    @property
    def limits(self) -> tuple[int, int]:
        """The smallest and largest value of an integer type."""
        if self.unsigned:
            return 0, (1 << self.bits) - 1
        return -(1 << self.bits - 1), (1 << self.bits - 1) - 1


def integer_type(bits: int, unsigned: bool = False) -> Type:
    return Type("int", f"{'ui' if unsigned else 'i'}{bits}", bits=bits, unsigned=unsigned)


def tensor_type(dims: tuple[int | None, ...] | None, element: Type) -> Type:
    extents = "*x" if dims is None else "".join("?x" if dim is None else f"{dim}x" for dim in dims)
    return Type("tensor", f"tensor<{extents}{element}>", dims, element)


INDEX = Type("int", "index", bits=64)
BOOL = integer_type(1)
UNDECLARED = Type("undeclared", "undeclared", None)
