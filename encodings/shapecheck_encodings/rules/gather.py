"""Slices picked out of a tensor by a tensor of indices."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from shapecheck.requirements import Require
from shapecheck.terms import Int, eq


def without(shape: Sequence[Int], axes: Collection[int]) -> tuple[Int, ...]:
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def interleaved(batch: Sequence[Int], window: Sequence[Int], window_axes: Collection[int]) -> tuple[Int, ...]:
    """The window's extents on `window_axes`, and the batch's on the others."""
    batches, windows = iter(batch), iter(window)
    return tuple(
        next(windows if axis in window_axes else batches) for axis in range(len(batch) + len(window))
    )


def same_batch(
    require: Require, data: Sequence[Int], indices: Sequence[Int], axes: Sequence[tuple[int, int]]
) -> None:
    """Each pair of an axis of the data and an axis of the indices has one extent."""
    complaint = "batch axis {} of the data {} must match axis {} of the indices {}: {} against {}"
    for data_axis, index_axis in axes:
        left, right = data[data_axis], indices[index_axis]
        require(eq(left, right), complaint, data_axis, data, index_axis, indices, left, right)


def along_axis(
    require: Require, data: Sequence[Int], indices: Sequence[Int], axis: int, batch_axes: int = 0
) -> tuple[Int, ...]:
    """NumPy's `take`: the indices' shape replaces one axis. Both share their first `batch_axes` axes."""
    same_batch(require, data, indices, [(shared, shared) for shared in range(batch_axes)])
    return (*data[:axis], *indices[batch_axes:], *data[axis + 1 :])
