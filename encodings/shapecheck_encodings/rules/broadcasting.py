"""Shapes that must agree: exactly, or up to broadcasting."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck import terms
from shapecheck.requirements import Require
from shapecheck.terms import Bool, Int, IntTerm, Shape, compatible, eq, ge, or_

_CLASH = "cannot broadcast {} with {}"
_DIFFER = "shapes {} and {} must be equal"


def broadcast(require: Require, shapes: Sequence[Shape]) -> Shape:
    """NumPy's rule: align at the right; on each axis the extents are equal or 1."""
    result = shapes[0] if shapes else ()
    for shape in shapes[1:]:
        if isinstance(result, tuple) and isinstance(shape, tuple):
            for axis in range(-1, -1 - min(len(result), len(shape)), -1):
                left, right = result[axis], shape[axis]
                complaint = _CLASH + ": axis {} is {} against {}"
                require(compatible(left, right), complaint, result, shape, axis, left, right)
        else:
            require(terms.broadcastable(result, shape), _CLASH, result, shape)
        result = terms.broadcast(result, shape)
    return result


def broadcast_into(
    require: Require, source: Sequence[Int], target: Sequence[Int], axes: Sequence[int] | None = None
) -> None:
    """One way only: each source extent is 1 or that of its target axis, by default aligned at the right."""
    clash = "cannot broadcast {} to {}"
    if axes is None:
        require(len(source) <= len(target), clash + ", which has fewer dimensions", source, target)
        axes = range(len(target) - len(source), len(target))
    for size, axis in zip(source, axes):
        fits = _stretches_to(size, target[axis])
        require(fits, clash + ": axis {} is {} against {}", source, target, axis, size, target[axis])


def _stretches_to(size: Int, target: Int) -> Bool:
    if size == target:
        return True
    if isinstance(target, IntTerm) and target.kind == "stretched" and size in target.args:
        # The same condition, in the very words of the check that usually guards it.
        return size == target.args[0] or compatible(*target.args)
    return or_(eq(size, 1), eq(size, target))


def same_shape(require: Require, shapes: Sequence[Shape]) -> Shape:
    """All are equal. Gives the most precise of each extent."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape == result:
            continue
        if not isinstance(result, tuple) or not isinstance(shape, tuple):
            require(terms.same_shape(result, shape), _DIFFER, result, shape)
            result = shape if isinstance(shape, tuple) else result
            continue
        require(len(result) == len(shape), _DIFFER + ", but differ in rank", result, shape)
        for axis, (left, right) in enumerate(zip(result, shape)):
            require(eq(left, right), _DIFFER + ": axis {} is {} against {}", result, shape, axis, left, right)
        result = tuple(right if isinstance(right, int) else left for left, right in zip(result, shape))
    return result


def valid_extents(require: Require, shape: Shape) -> Shape:
    """No extent is negative."""
    if isinstance(shape, tuple):
        for axis, size in enumerate(shape):
            require(ge(size, 0), "{} is not a shape: axis {} is {}", shape, axis, size)
    else:
        holds = terms.every_position(terms.rank(shape), lambda at: ge(terms.extent_from_back(shape, at), 0))
        require(holds, "{} is not a shape: it has a negative extent", shape)
    return shape
