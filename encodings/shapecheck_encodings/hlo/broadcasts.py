"""Explicit broadcasts."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.terms import Shape, eq
from shapecheck_encodings.hlo.reading import axes_of, distinct_axes, hlo, shape_in
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.broadcasting import broadcast_into, valid_extents


def _placement(op: Context, operand: Tensor, rank: int) -> tuple[int, ...]:
    axes = axes_of(op, "broadcast_dimensions", rank)
    op.expect(len(axes) == len(operand.dims), "needs one entry in broadcast_dimensions for each operand axis")
    return axes


def _broadcast(op: Context, operand: Tensor, shape: Shape) -> Tensor:
    if not isinstance(shape, tuple):
        raise Unsupported("its result has unknown rank")
    axes = _placement(op, operand, len(shape))
    broadcast_into(op.require, operand.dims, shape, axes)
    return contents.stretched(operand, shape, axes)


@hlo("broadcast", "tensor -> tensor")
def broadcast(op: Context, operand: Tensor) -> Tensor:
    """New leading axes."""
    sizes = op.integers("broadcast_sizes")
    valid_extents(op.require, sizes)
    return contents.stretched(operand, (*sizes, *operand.dims))


@hlo("broadcast_in_dim", "tensor -> ranked")
def broadcast_in_dim(op: Context, operand: Tensor) -> Tensor:
    """Each operand extent is 1 or that of its axis of the declared shape, where a `?` takes the operand's."""
    declared = op.result_type.dims or ()
    given = dict(zip(_placement(op, operand, len(declared)), operand.dims))
    if any(dim is None and axis not in given for axis, dim in enumerate(declared)):
        raise Unsupported(f"nothing gives the sizes of {op.result_type}")
    return _broadcast(
        op, operand, tuple(given[axis] if dim is None else dim for axis, dim in enumerate(declared))
    )


@hlo("dynamic_broadcast_in_dim", "tensor, contents -> tensor")
def dynamic_broadcast_in_dim(op: Context, operand: Tensor, shape: Tensor) -> Tensor:
    """Each operand extent is 1 or that of its axis of the given shape, and any hint on which it is holds."""
    result = _broadcast(op, operand, shape_in(op, shape, op.result_type))
    expanding = op.integers("known_expanding_dimensions", ())
    kept = op.integers("known_nonexpanding_dimensions", ())
    for axis in distinct_axes(op, "its known dimensions", expanding + kept, len(operand.dims)):
        wanted = result.dims[op.integers("broadcast_dimensions")[axis]] if axis in kept else 1
        complaint = "axis {} of {} is marked as {}, so it must be {}"
        hint = "not expanding" if axis in kept else "expanding"
        op.require(eq(operand.dims[axis], wanted), complaint, axis, operand.dims, hint, wanted)
    return result
