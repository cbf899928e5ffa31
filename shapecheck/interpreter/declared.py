"""Hold a value against its declared type. One compatibility rule serves every op."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapecheck.interpreter.values import LONGEST_SHAPE, Tensor
from shapecheck.program import INDEX, Type
from shapecheck.terms import Int, Unranked, eq, is_bool, le, rank, with_rank

if TYPE_CHECKING:
    from shapecheck.interpreter.context import Context

_MISFIT = "shape {} does not fit the declared type {}"


def conform(op: Context, value: Tensor, declared: Type) -> Tensor:
    """Require that the value fits the type, and return it with what the type adds."""
    kind = declared.kind
    if kind == "tuple":
        op.expect(len(value.members) == len(declared.members), f"does not give a {declared}")
        members = zip(value.members, declared.members)
        return value._replace(members=tuple(conform(op, *pair) for pair in members))
    if kind in ("shape", "size"):
        op.expect(rank(value.shape) == (kind == "shape"), f"does not give a {declared}")
        value = value if value.element is INDEX else value._replace(element=INDEX)
        return op.with_contents(value)
    if kind == "value_shape":
        return value
    if kind == "tensor":
        if declared.dims is not None:
            value = _with_declared_dims(op, value, declared, declared.dims)
    elif kind != "undeclared":
        op.expect(value.shape == (), f"gives a tensor where it declares {declared}")
    if kind != "undeclared" and value.element is not (element := declared.scalar):
        follows = element.kind in ("int", "witness") or element.kind == value.element.kind
        if isinstance(value.contents, tuple) and value.contents and not isinstance(value.contents[0], int):
            # A malformed op may pass conditions on as integers, or integers as conditions.
            follows &= is_bool(value.contents[0]) == element.is_bool
        contents, span = (value.contents, value.span) if follows else (None, None)
        value = Tensor(value.shape, contents, span, element, value.valid, value.why_invalid)
    # A scalar gets its symbol at once, so that all its uses agree.
    return op.with_contents(value) if value.contents is None and value.shape == () else value


def _with_declared_dims(op: Context, value: Tensor, declared: Type, dims: tuple[int | None, ...]) -> Tensor:
    shape = value.shape
    if not isinstance(shape, tuple) or len(shape) != len(dims):
        op.require(eq(rank(shape), len(dims)), f"{_MISFIT}: its rank is {{}}", shape, declared, rank(shape))
        shape = with_rank(shape, len(dims))
    refined: list[Int] = []
    for axis, (size, dim) in enumerate(zip(shape, dims)):
        if dim is not None and size != dim:
            op.require(eq(size, dim), f"{_MISFIT}: axis {{}} is {{}}", shape, declared, axis, size)
            size = dim
        refined.append(size)
    for axis, (size, bound) in enumerate(zip(refined, declared.bounds or ())):
        if bound is not None:
            op.require(le(size, bound), "axis {} is {}, above its declared bound of {}", axis, size, bound)
    shape = tuple(refined)
    if shape == value.shape:
        return value
    contents = value.contents
    if isinstance(contents, Unranked) and isinstance(shape[0], int):
        contents = with_rank(contents, shape[0]) if shape[0] <= LONGEST_SHAPE else None
    return value._replace(shape=shape, contents=contents)
