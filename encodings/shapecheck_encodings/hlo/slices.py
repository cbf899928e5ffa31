"""Slices and updates of slices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, and_, ge, ite, le, maximum, minimum
from shapecheck_encodings.hlo.reading import entries_of, hlo, per_axis, tidy
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.slicing import slice_by_limit, within

_RANGES = ("start_indices", "limit_indices", "strides")


def _sliced(op: Context, operand: Tensor, ranges: Sequence[Sequence[Int]]) -> Tensor:
    starts, limits, strides = ranges
    shape = tidy(op, slice_by_limit(op.require, operand.dims, starts, limits, strides))
    return contents.sliced(operand, shape, starts, strides)


@hlo("slice", "tensor -> tensor")
def slice_(op: Context, operand: Tensor) -> Tensor:
    """On each axis 0 <= start <= limit <= extent, and the stride is positive."""
    return _sliced(op, operand, [per_axis(op, name, len(operand.dims)) for name in _RANGES])


@hlo("real_dynamic_slice", "tensor, contents, contents, contents -> tensor")
def real_dynamic_slice(op: Context, operand: Tensor, *ranges: Tensor) -> Tensor:
    """`slice` with starts, limits and strides that operands give, none of which is clamped."""
    count = (len(operand.dims),)
    return _sliced(op, operand, [entries_of(op, given, count, name) for given, name in zip(ranges, _RANGES)])


def require_fit(op: Context, sizes: Sequence[Int], dims: Sequence[Int], noun: str) -> None:
    op.require(len(sizes) == len(dims), "{} of shape {} differs in rank from {}", noun, sizes, dims)
    complaint = "{} of shape {} does not fit in {}: axis {} is {} against {}"
    for axis, (size, dim) in enumerate(zip(sizes, dims)):
        op.require(and_(ge(size, 0), le(size, dim)), complaint, noun, sizes, dims, axis, size, dim)


def clamped(starts: Sequence[Int], sizes: Sequence[Int], dims: Sequence[Int]) -> list[Int]:
    """The starts, moved so that the slice lies within the tensor."""
    return [minimum(maximum(start, 0), dim - size) for start, size, dim in zip(starts, sizes, dims)]


def _starts(op: Context, operand: Tensor, starts: Sequence[Tensor]) -> list[Int]:
    op.expect(
        len(starts) == len(operand.dims), f"has {len(starts)} start indices for rank {len(operand.dims)}"
    )
    return [entries_of(op, start, (), "a start index")[0] for start in starts]


@hlo("dynamic_slice", "tensor, integers* -> tensor")
def dynamic_slice(op: Context, operand: Tensor, *indices: Tensor) -> Tensor:
    """The slice is no larger than the operand; its start is clamped, so any start will do."""
    dims, starts = operand.dims, _starts(op, operand, indices)
    sizes = per_axis(op, "slice_sizes", len(dims))
    require_fit(op, sizes, dims, "a slice")
    if operand.contents is None and operand.span is None:
        return Tensor(sizes)
    return contents.sliced(operand, sizes, clamped(starts, sizes, dims), [1] * len(dims))


@hlo("dynamic_update_slice", "tensor, tensor, integers* -> tensor")
def dynamic_update_slice(op: Context, operand: Tensor, update: Tensor, *indices: Tensor) -> Tensor:
    """The update is no larger than the operand; its start is clamped, so any start will do."""
    dims, sizes, starts = operand.dims, update.dims, _starts(op, operand, indices)
    require_fit(op, sizes, dims, "an update")
    if not isinstance(operand.contents, tuple) or not isinstance(update.contents, tuple):
        return Tensor(dims)
    starts = clamped(starts, sizes, dims)

    def entry(index: Sequence[int]) -> Any:
        inner = [at - start for at, start in zip(index, starts)]
        is_new, old = and_(*map(within, inner, sizes)), contents.element(operand, index)
        return (
            old
            if is_new is False or not update.contents
            else ite(is_new, contents.element(update, inner), old)
        )

    return Tensor(dims, contents.tabulated(dims, entry))
