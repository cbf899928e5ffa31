"""What an op gives where its precondition is violated: anything of its declared types."""

from __future__ import annotations

from shapecheck.interpreter.unknowns import Unknowns
from shapecheck.interpreter.values import Tensor, either
from shapecheck.program import INDEX, Op, Type
from shapecheck.terms import Bool


def arbitrary(unknowns: Unknowns, op: Op, type: Type) -> Tensor:
    """Its extents may even be negative, as those of `tensor.empty` of a negative size are."""
    low, high = INDEX.limits
    if type.kind != "tensor" or (type.dims is not None and None not in type.dims):
        return unknowns.value(op, type, "opaque")
    if type.dims is None:
        return Tensor(unknowns.sequence(op, None, low, high, "opaque"), element=type.scalar)
    shape = tuple(
        unknowns.integer(op, low, high if bound is None else bound, "opaque") if dim is None else dim
        for dim, bound in zip(type.dims, type.bounds or (None,) * len(type.dims))
    )
    return Tensor(shape, element=type.scalar)


def arbitrary_unless(precondition: Bool, unknowns: Unknowns, op: Op, type: Type, result: Tensor) -> Tensor:
    if result.contents is None:
        return either(precondition, result, arbitrary(unknowns, op, type))
    other = unknowns.with_contents(op, unknowns.value(op, type, "opaque"), "opaque")
    return either(precondition, result, other)
