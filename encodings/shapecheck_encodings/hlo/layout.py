"""Ops that rearrange a tensor, or read or set its sizes."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding, scalar
from shapecheck.terms import Int, element_count, extent, ge, le, lt, or_, rank
from shapecheck_encodings.hlo.reading import (
    axes_of,
    axis_of,
    entries_of,
    hlo,
    per_axis,
    require_shape,
    shape_in,
    static_shape,
    tidy,
)
from shapecheck_encodings.rules import contents, layout

_PADDINGS = ("edge_padding_low", "edge_padding_high", "interior_padding")


@hlo("reshape", "tensor -> ranked")
def reshape(op: Context, operand: Tensor) -> Tensor:
    """The declared shape has as many elements as the operand, which gives the size of one bounded `?`."""
    declared = op.result_type.dims or ()
    if declared.count(None) == 1 and 0 not in declared:
        left = element_count(operand.shape) // prod(dim or 1 for dim in declared)
        shape = tuple(left if dim is None else dim for dim in declared)
    else:
        shape = static_shape(op.result_type)
    return contents.reshaped(operand, layout.reshape(op.require, operand.shape, shape))


@hlo("dynamic_reshape", "tensor, contents -> tensor")
def dynamic_reshape(op: Context, operand: Tensor, shape: Tensor) -> Tensor:
    """The given shape has as many elements as the operand, and there is no -1 wildcard."""
    target = shape_in(op, shape, op.result_type)
    return contents.reshaped(operand, layout.reshape(op.require, operand.shape, target))


@encoding("mhlo.bitcast", "tensor -> tensor")
def bitcast(op: Context, operand: Tensor) -> Tensor:
    """The same elements under the declared shape and another layout."""
    if operand.element != op.result_type.scalar:
        raise Unsupported("it changes the element type")
    return Tensor(layout.reshape(op.require, operand.shape, static_shape(op.result_type)))


@hlo("transpose", "tensor -> tensor")
def transpose(op: Context, operand: Tensor) -> Tensor:
    """Axis i of the result is axis `permutation[i]` of the operand."""
    dims = operand.dims
    order = axes_of(op, "permutation", len(dims))
    op.expect(len(order) == len(dims), f"needs a permutation of {len(dims)} axes")
    shape = tuple(dims[axis] for axis in order)
    moved = contents.moved(operand, shape, lambda at: [at[order.index(axis)] for axis in range(len(dims))])
    return Tensor(shape, moved, operand.span)


@hlo("reverse", "tensor -> tensor")
def reverse(op: Context, operand: Tensor) -> Tensor:
    """The same shape, with the elements backwards along some axes."""
    dims = operand.dims
    axes = axes_of(op, "dimensions", len(dims))

    def origin(index: Sequence[int]) -> list[Int]:
        return [dims[axis] - 1 - at if axis in axes else at for axis, at in enumerate(index)]

    return Tensor(dims, contents.moved(operand, dims, origin), operand.span)


@hlo("concatenate", "tensor, tensor* -> tensor")
def concatenate(op: Context, *parts: Tensor) -> Tensor:
    """The extents on one axis add up, and all others agree."""
    axis = axis_of(op, "dimension", len(parts[0].dims))
    shape = layout.concatenate(op.require, [part.dims for part in parts], axis)
    return contents.joined(op, parts, shape, axis)


def _padded(op: Context, operand: Tensor, filler: Tensor, amounts: Sequence[Sequence[Int]]) -> Tensor:
    require_shape(op, filler, (), "the padding value")
    dims, (low, high, interior) = operand.dims, amounts
    shape = tidy(op, layout.pad(op.require, dims, low, high, interior))
    known = [
        (a, b + 1, n) for a, b, n in zip(low, interior, dims) if all(isinstance(x, int) for x in (a, b, n))
    ]
    if operand.contents is None or filler.contents is None or len(known) < len(dims):
        return Tensor(shape)

    def entry(index: Sequence[int]) -> Any:
        source = []
        for at, (start, step, size) in zip(index, known):
            if (at - start) % step != 0 or lt(at, start) or ge((at - start) // step, size):
                return filler.item
            source.append((at - start) // step)
        return contents.element(operand, source)

    return Tensor(shape, contents.tabulated(shape, entry))


@hlo("pad", "tensor, tensor -> tensor")
def pad(op: Context, operand: Tensor, filler: Tensor) -> Tensor:
    """Each axis grows at its edges and between its elements; a negative edge crops, but not below 0."""
    return _padded(op, operand, filler, [per_axis(op, name, len(operand.dims)) for name in _PADDINGS])


@hlo("dynamic_pad", "tensor, tensor, contents, contents, contents -> tensor")
def dynamic_pad(op: Context, operand: Tensor, filler: Tensor, *amounts: Tensor) -> Tensor:
    """`pad` by amounts that operands give."""
    lists = [entries_of(op, given, (len(operand.dims),), name) for given, name in zip(amounts, _PADDINGS)]
    return _padded(op, operand, filler, lists)


@hlo("get_dimension_size", "tensor -> contents")
def get_dimension_size(op: Context, operand: Tensor) -> Tensor:
    """One extent, as an i32."""
    shape = operand.shape
    axis = axis_of(op, "dimension", len(shape)) if isinstance(shape, tuple) else op.integer("dimension")
    op.require(axis >= 0 and lt(axis, rank(shape)), "shape {} has no axis {}", shape, axis)
    op.expect(not op.result_type.scalar.is_bool, "must give an i32")
    return scalar(op.fit(extent(shape, axis), op.result_type.scalar))


@hlo("set_dimension_size", "ranked, contents -> tensor")
def set_dimension_size(op: Context, operand: Tensor, size: Tensor) -> Tensor:
    """One extent is replaced by a size from 0 to the static extent or bound that the operand declares."""
    dims, type = operand.dims, op.operand_types[0]
    axis = axis_of(op, "dimension", len(dims))
    (new,) = entries_of(op, size, (), "the size")
    op.require(ge(new, 0), "cannot set axis {} of {} to {}, which is negative", axis, dims, new)
    room = next(
        (given[axis] for given in (type.dims, type.bounds) if given and given[axis] is not None), None
    )
    if room is not None:
        op.require(le(new, room), "cannot set axis {} of {} to {}: it has room for {}", axis, dims, new, room)
    elif not op.known(shrinks := le(new, dims[axis])):
        # Nothing says how much room an axis without a bound has.
        op.require(or_(shrinks, op.unknown_truth()), "axis {} of {} may have no room for {}", axis, dims, new)
    return Tensor((*dims[:axis], new, *dims[axis + 1 :]))
