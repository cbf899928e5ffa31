"""Rules that rearrange elements: reshape, concatenate and pad."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.requirements import Require
from shapecheck.terms import Int, Shape, element_count, eq, ge, maximum, total
from shapecheck_encodings.rules.broadcasting import valid_extents


def reshape(require: Require, source: Shape, target: Shape) -> Shape:
    valid_extents(require, target)
    before, after = element_count(source), element_count(target)
    complaint = "cannot reshape {} to {}: the element counts are {} and {}"
    require(eq(before, after), complaint, source, target, before, after)
    return target


def concatenate(require: Require, shapes: Sequence[tuple[Int, ...]], axis: int) -> tuple[Int, ...]:
    """All other axes agree, with no broadcasting."""
    first, clash = shapes[0], "cannot concatenate {} and {} on axis {}"
    for shape in shapes[1:]:
        require(len(shape) == len(first), clash + ": their ranks differ", first, shape, axis)
        for other, (left, right) in enumerate(zip(first, shape)):
            if other != axis and left != right:
                complaint = clash + ": axis {} is {} against {}"
                require(eq(left, right), complaint, first, shape, axis, other, left, right)
    return (*first[:axis], total([shape[axis] for shape in shapes]), *first[axis + 1 :])


def pad(
    require: Require,
    shape: Sequence[Int],
    low: Sequence[Int],
    high: Sequence[Int],
    interior: Sequence[Int] | None = None,
) -> tuple[Int, ...]:
    """Negative edges crop. Interior padding goes between elements."""
    padded = []
    for axis, size in enumerate(shape):
        between = interior[axis] if interior else 0
        require(ge(between, 0), "the interior padding of axis {} is {}, which is negative", axis, between)
        result = low[axis] + size + maximum(size - 1, 0) * between + high[axis]
        complaint = "padding axis {} of {} by {} and {} leaves {} elements"
        require(ge(result, 0), complaint, axis, shape, low[axis], high[axis], result)
        padded.append(result)
    return tuple(padded)
