"""Fresh symbols for what a walk does not follow."""

from __future__ import annotations

from typing import Literal

from shapecheck.interpreter.values import Tensor, small_count, vector
from shapecheck.program import INDEX, Op, Type
from shapecheck.terms import Bool, Int, Shape, Symbol, build_shape, eq, extents_symbol, rank, symbol, unranked

Origin = Literal[
    "data",  # depends on the elements of a tensor
    "opaque",  # comes from an op that is not followed
    "loop",  # belongs to an arbitrary iteration
    "estimate",  # stands for arithmetic that terms cannot express
]

_LARGEST = INDEX.limits[1]


class Unknowns:
    carried_extents = (0, _LARGEST)
    """The range of an extent that a loop changes."""

    def __init__(self) -> None:
        self.sources: dict[object, Op] = {}

    def integer(self, op: Op, low: int | None, high: int | None, origin: Origin) -> Symbol:
        fresh = symbol(self._name(origin), low, high, origin=origin)
        self.sources[fresh] = op
        return fresh

    def truth(self, op: Op, origin: Origin) -> Bool:
        return eq(self.integer(op, 0, 1, origin), 1)

    def sequence(self, op: Op, length: Int | None, low: int, high: int, origin: Origin) -> Shape:
        if length is None:
            length = self.integer(op, 0, _LARGEST, origin)
        entries = extents_symbol(self._name(origin), low, high, extent=False, origin=origin)
        self.sources[entries] = op
        return unranked(length, entries)

    def value(self, op: Op, type: Type, origin: Origin) -> Tensor:
        """Any value of a type."""
        if type.kind == "tuple":
            return Tensor((), members=tuple(self.value(op, member, origin) for member in type.members))
        if type.kind == "shape":
            extents = self.sequence(op, None, *INDEX.limits, origin)
            return vector(extents, INDEX)._replace(valid=self.truth(op, origin))
        if type.kind == "size":
            size = self.integer(op, *INDEX.limits, origin)
            return Tensor((), (size,), element=INDEX, valid=self.truth(op, origin))
        if type.dims is None or type.kind == "value_shape":
            return Tensor(self.sequence(op, None, 0, _LARGEST, origin), element=type.scalar)
        dims = type.dims if type.kind == "tensor" else ()
        shape = tuple(
            self.integer(op, 0, _LARGEST if bound is None else bound, origin) if dim is None else dim
            for dim, bound in zip(dims, type.bounds or (None,) * len(dims))
        )
        value = Tensor(shape, element=type.scalar)
        return value if shape else self.with_contents(op, value, origin)

    def with_contents(self, op: Op, value: Tensor, origin: Origin) -> Tensor:
        """The value with symbols for its elements, where it is a vector or a small tensor of integers."""
        element, count = value.element, small_count(value.shape)
        if value.contents is not None or element.kind not in ("int", "witness"):
            return value
        if value.span and value.span[0] == value.span[1] and rank(value.shape) == 1:
            entry = value.span[0]
            return (
                value
                if count is None and isinstance(value.dims[0], int)
                else vector(build_shape(value.dims[0], lambda _: entry), element)
            )
        if count is not None:
            if element.is_bool:
                return value._replace(contents=tuple(self.truth(op, origin) for _ in range(count)))
            low, high = element.limits
            return value._replace(contents=tuple(self.integer(op, low, high, origin) for _ in range(count)))
        if isinstance(value.shape, tuple) and len(value.shape) == 1 and not element.is_bool:
            length = value.shape[0]
            if not isinstance(length, int):
                return value._replace(contents=self.sequence(op, length, *element.limits, origin))
        return value

    def _name(self, origin: Origin) -> str:
        return f"{origin}_{len(self.sources)}"
