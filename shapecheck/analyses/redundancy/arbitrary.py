"""Results that no precondition vouches for: anything of their declared types."""

from __future__ import annotations

from collections.abc import Iterable

from shapecheck.interpreter.context import Context
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.unknowns import Origin, Unknowns
from shapecheck.interpreter.values import Tensor, either
from shapecheck.program import INDEX, Op, Type
from shapecheck.terms import Bool, and_, bounds, every_position, extent_from_back, ge, ite, rank

_LARGEST = INDEX.limits[1]


class Arbitrary(Unknowns):
    """Its extents may be negative, as those of `tensor.empty` of a negative size are."""

    carried_extents = INDEX.limits

    def __init__(self) -> None:
        super().__init__()
        self.trusted: Op | None = None
        """The op, if any, that was given only tensors that could exist, and so gives only such."""
        self._outcomes: dict[tuple[object, ...], Bool] = {}

    def value(self, op: Op, type: Type, origin: Origin) -> Tensor:
        low, high = INDEX.limits
        if op is self.trusted or type.kind != "tensor" or (type.dims is not None and None not in type.dims):
            return super().value(op, type, origin)
        if type.dims is None:
            return Tensor(self.sequence(op, None, low, high, origin), element=type.scalar)
        shape = tuple(
            self.integer(op, low, high if bound is None else bound, origin) if dim is None else dim
            for dim, bound in zip(type.dims, type.bounds or (None,) * len(type.dims))
        )
        return Tensor(shape, element=type.scalar)

    def unless(self, precondition: Bool, op: Op, type: Type, result: Tensor) -> Tensor:
        other = self.value(op, type, "opaque")
        if result.contents is not None:
            other = self.with_contents(op, other, "opaque")
        return either(precondition, result, other)

    def passing(self, op: Op, operands: list[Tensor], condition: Bool | None, precondition: Bool) -> Bool:
        """A check of poison, or one that is not followed, may pass or fail, but does the same each time."""
        if condition is not None and precondition is True:
            return condition
        key: tuple[object, ...] = (precondition, condition)
        is_determined = precondition is not False
        if condition is None:
            key = (op.name, *operands)
            is_determined = all(
                operand.contents is not None and operand.valid is True for operand in operands
            )
        if not is_determined or key not in self._outcomes:
            self._outcomes[key] = self.truth(op, "opaque")
        return self._outcomes[key] if condition is None else ite(precondition, condition, self._outcomes[key])


def with_wrapped_extents(machine: Machine, op: Op, tensor: Tensor) -> Tensor:
    """The length of a concatenation, say, overflows like any other sum."""
    shape = tensor.shape
    for size in shape if isinstance(shape, tuple) else ():
        if (largest := bounds(size)[1]) is None or largest > _LARGEST:
            return tensor._replace(shape=tuple(Context(machine, op).fit(each, INDEX) for each in tensor.dims))
    return tensor


def could_exist(tensors: Iterable[Tensor]) -> Bool:
    """Whether no extent is negative."""

    def is_valid(tensor: Tensor) -> Bool:
        shape = tensor.shape
        own = every_position(rank(shape), lambda position: ge(extent_from_back(shape, position), 0))
        return and_(own, could_exist(tensor.members))

    return and_(*map(is_valid, tensors))
