"""Indices and slices that must lie within a shape."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.requirements import Require
from shapecheck.terms import Bool, Int, and_, ceil_div, eq, ge, gt, implies, le, lt


def within(index: Int, size: Int) -> Bool:
    return and_(ge(index, 0), lt(index, size))


def index_into(require: Require, shape: Sequence[Int], indices: Sequence[Int]) -> None:
    for axis, (index, size) in enumerate(zip(indices, shape)):
        require(within(index, size), "index {} is outside axis {} of {}", index, axis, shape)


def slice_by_size(
    require: Require,
    shape: Sequence[Int],
    offsets: Sequence[Int],
    sizes: Sequence[Int],
    strides: Sequence[Int],
) -> tuple[Int, ...]:
    """The first and last element exist. An empty slice may start at the very end."""
    for axis, (dim, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides)):
        require(ge(size, 0), "the slice has size {} on axis {}, which is negative", size, axis)
        starts_inside = and_(ge(offset, 0), le(offset, dim), implies(eq(offset, dim), eq(size, 0)))
        require(starts_inside, "the slice starts at {}, outside axis {} of {}", offset, axis, shape)
        last = offset + (size - 1) * stride
        complaint = "a slice of {} elements from offset {} reaches index {}, outside axis {} of {}"
        require(implies(gt(size, 0), within(last, dim)), complaint, size, offset, last, axis, shape)
    return tuple(sizes)


def slice_by_limit(
    require: Require,
    shape: Sequence[Int],
    starts: Sequence[Int],
    limits: Sequence[Int],
    strides: Sequence[Int],
) -> tuple[Int, ...]:
    """0 <= start <= limit <= extent, with a positive stride. Nothing is clamped."""
    sizes = []
    for axis, (dim, start, limit, stride) in enumerate(zip(shape, starts, limits, strides)):
        require(gt(stride, 0), "the stride on axis {} is {}, but must be positive", axis, stride)
        inside = and_(ge(start, 0), le(start, limit), le(limit, dim))
        require(inside, "the slice {}:{} does not lie within axis {} of {}", start, limit, axis, shape)
        sizes.append(ceil_div(limit - start, stride))
    return tuple(sizes)
