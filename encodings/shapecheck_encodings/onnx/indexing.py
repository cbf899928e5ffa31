"""Operators that read or write at positions: slice, gather and scatter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.terms import (
    Bool,
    Int,
    and_,
    ceil_div,
    eq,
    floor_mod,
    ge,
    gt,
    implies,
    ite,
    le,
    lt,
    ne,
    product,
    symbols_of,
)
from shapecheck_encodings.onnx.elements import (
    Index,
    entry,
    follows_from_sizes,
    generated,
    is_readable,
    origin_of,
    rearranged,
)
from shapecheck_encodings.onnx.indices import Survey, extremes, is_filled, require_indices, without_padding
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    axes_of,
    axis_of,
    decided,
    fixed,
    greatest,
    integers,
    least,
    ranked,
    replaced,
    shaped,
)
from shapecheck_encodings.rules.gather import along_axis

_TO_THE_END = (2**31 - 1, 2**63 - 1)
_BEYOND_ANY_AXIS = 2**62


@operator("Slice")
def slice_of(
    op: Context,
    data: Tensor,
    starts: Tensor | None = None,
    ends: Tensor | None = None,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    """As Python slices: negative bounds count from the back, and bounds outside the axis are clamped."""
    dims = ranked(op, data, "the input", 1, None)
    for each in (starts, ends, axes, steps):
        if each:
            ranked(op, each, "a list of slice bounds", 1)
    firsts, lasts = integers(op, starts, "starts"), integers(op, ends, "ends")
    if firsts is None or lasts is None:
        raise op.malformed("needs starts and ends")
    sliced = axes_of(op, integers(op, axes, "axes") or range(len(firsts)), dims)
    strides = integers(op, steps, "steps") or (1,) * len(firsts)
    are_paired = len(firsts) == len(lasts) == len(sliced) == len(strides)
    op.require(are_paired, "the starts {}, ends {}, axes and steps differ in length", firsts, lasts)
    shape, walks = list(dims), dict[int, tuple[Int, Int]]()
    for axis, start, end, step in zip(sliced, firsts, lasts, strides):
        op.require(ne(step, 0), "the slice has a step of 0 on axis {}", axis)
        first, shape[axis] = _slice_axis(op, dims[axis], start, end, step)
        walks[axis] = first, step

    def origin(index: Index) -> list[Int]:
        return [
            walks[axis][0] + at * walks[axis][1] if axis in walks else at for axis, at in enumerate(index)
        ]

    return rearranged(op, data, tuple(shape), origin)


def _slice_axis(op: Context, size: Int, start: Int, end: Int, step: Int) -> tuple[Int, Int]:
    """The first position and the number of positions."""
    forwards = decided(op, gt(step, 0))
    if not isinstance(forwards, bool):
        raise Unsupported("the direction of a step is not known")
    start = _from_front(op, start, size)
    stop = (size if forwards else -1) if end in _TO_THE_END else _from_front(op, end, size)
    if forwards:
        first = greatest(op, start, 0)
        length = ceil_div(least(op, stop, size) - first, step)
    else:
        first = least(op, greatest(op, start, 0), size - 1)
        length = ceil_div(first - greatest(op, stop, -1), -step)
    return first, length if length == size else op.simplify(greatest(op, length, 0))


def _from_front(op: Context, position: Int, size: Int) -> Int:
    if isinstance(position, int) and abs(position) >= _BEYOND_ANY_AXIS:
        return size if position > 0 else -1
    is_negative = decided(op, lt(position, 0))
    return position if is_negative is False else ite(is_negative, position + size, position)


@operator("Gather")
def gather(op: Context, data: Tensor, indices: Tensor) -> Tensor:
    """The indices' shape replaces one axis. Indices computed from sizes lie within that axis."""
    dims = data.dims
    axis = axis_of(op, op.integer("axis", 0), dims)
    require_indices(op, indices, dims, axis)
    shape, end = along_axis(op.require, dims, indices.dims, axis), axis + len(indices.dims)

    def formula(op: Context, index: Index) -> Any:
        at = entry(op, indices, index[axis:end])
        if at is None:
            return None
        return entry(op, data, (*index[:axis], _from_front(op, at, dims[axis]), *index[end:]))

    return generated(op, shape, data.element, [data, indices], formula)


def _require_elements(op: Context, data: Tensor, indices: Tensor) -> int:
    """Indices that pick single elements along an axis, which is returned."""
    dims, picks = data.dims, indices.dims
    axis = axis_of(op, op.integer("axis", 0), dims)
    op.require(len(dims) == len(picks), "the data {} and the indices {} differ in rank", dims, picks)
    for other, (size, used) in enumerate(zip(dims, picks)):
        if other != axis:
            complaint = "the indices {} reach past the data {} on axis {}: {} against {}"
            op.require(le(used, size), complaint, picks, dims, other, used, size)
    require_indices(op, indices, dims, axis)
    return axis


@operator("GatherElements")
def gather_elements(op: Context, data: Tensor, indices: Tensor) -> Tensor:
    """The indices' shape, which on the other axes is no larger than the data's."""
    axis = _require_elements(op, data, indices)

    def formula(op: Context, index: Index) -> Any:
        at = entry(op, indices, index)
        return (
            None
            if at is None
            else entry(op, data, replaced(index, axis, _from_front(op, at, data.dims[axis])))
        )

    return generated(op, indices.shape, data.element, [data, indices], formula)


@operator("ScatterElements Scatter")
def scatter_elements(op: Context, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The data's shape. The updates have the indices' shape, which on the other axes fits in the data's."""
    shaped(op, updates, "the updates", *indices.dims)
    _require_elements(op, data, indices)
    return Tensor(data.shape)


def _addressed(
    op: Context, data: Tensor, indices: Tensor, batch: int = 0, skips_empty: bool = False
) -> tuple[Int, ...]:
    """The shape of the slices that rows of indices address, one row after the other."""
    dims, rows = (
        ranked(op, data, "the data", batch + 1, None),
        ranked(op, indices, "the indices", batch + 1, None),
    )
    depth = fixed(op, rows[-1], "the length of an index")
    op.require(batch + depth <= len(dims), "indices of length {} are too long for {}", depth, dims)
    is_checked = not skips_empty or is_filled(dims[batch + depth :])
    if depth > 1 and not (indices.pattern and indices.pattern.are_columns):
        indices = without_padding(indices)[0]
    for place in range(depth):
        column = indices if depth == 1 else _column(op, indices, place)
        require_indices(op, column, dims, batch + place, is_checked)
    return (*rows[:-1], *dims[batch + depth :])


def _column(op: Context, indices: Tensor, place: int) -> Tensor:
    """One index of each row, with a last axis of 1."""
    if indices.pattern and indices.pattern.are_columns:
        return indices.pattern.parts[place]  # type: ignore[no-any-return]
    column = rearranged(op, indices, (*indices.dims[:-1], 1), lambda index: (*index[:-1], place))
    return column._replace(pattern=column.pattern or origin_of(indices))


@operator("GatherND com.microsoft.GatherND")
def gather_nd(op: Context, data: Tensor, indices: Tensor) -> Tensor:
    """Each row of the indices picks a slice, after `batch_dims` axes that both inputs share."""
    batch = op.integer("batch_dims", 0)
    op.expect(batch >= 0, "has a negative batch_dims")
    shape = _addressed(op, data, indices, batch, skips_empty=True)
    # The kernel deals the rows out evenly, whatever the indices' own batch axes are.
    rows, batches = product(indices.dims[:-1]), product(data.dims[:batch])
    if data.dims[:batch] != indices.dims[:batch]:
        complaint = "cannot share the {} rows of the indices {} among the {} batches of {}"
        op.require(eq(floor_mod(rows, batches), 0), complaint, rows, indices.dims, batches, data.dims)
    return Tensor(shape)


@operator("ScatterND")
def scatter_nd(op: Context, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The data's shape. The updates hold one slice for each row of the indices."""
    shaped(op, updates, "the updates", *_addressed(op, data, indices))
    sources = [data, indices, updates]
    if op.attribute("reduction", str, "none") != "none" or data.element.kind != "int":
        return Tensor(data.shape)
    find_row = _row_finder(op, indices) if all(map(is_readable, sources)) else None
    if find_row is None:
        return Tensor(data.shape)
    depth = fixed(op, indices.dims[-1], "the length of an index")

    def formula(op: Context, index: Index) -> Any:
        is_written, row = find_row(index[:depth])
        old = None if is_written is True else entry(op, data, index)
        new = old if is_written is False else entry(op, updates, (*row, *index[depth:]))
        old = new if is_written is True else old
        return None if old is None or new is None else ite(is_written, new, old)

    return generated(op, data.shape, data.element, sources, formula)


def _row_finder(op: Context, indices: Tensor) -> Callable[[Index], tuple[Bool, Index]] | None:
    """For indices that fill a box, as in `x[1:, 0] = y`: whether a place is among them, and in which row."""
    rows, corner, moving = indices.dims[:-1], list[Int](), dict[int, int]()
    for place in range(fixed(op, indices.dims[-1], "the length of an index")):
        column = Survey.of(op, _column(op, indices, place))
        if column is None or column.is_estimated or sum(column.uses) > 1:
            return None
        start = column.any
        if any(column.uses):
            axis = column.uses.index(True)
            start -= column.position[axis]
            if axis in moving or column.position[axis] in symbols_of(start):
                return None
            moving[axis] = place
        if not op.known(ge(start, 0)) or not all(op.known(limit.condition) for limit in column.limits):
            return None
        corner.append(start)
    if any(axis not in moving and size != 1 for axis, size in enumerate(rows)):
        return None
    lengths = {place: rows[axis] for axis, place in moving.items()}

    def find(at: Index) -> tuple[Bool, Index]:
        steps = [step - start for step, start in zip(at, corner)]
        is_inside = and_(*[and_(ge(step, 0), lt(step, lengths.get(p, 1))) for p, step in enumerate(steps)])
        return is_inside, tuple(steps[moving[axis]] if axis in moving else 0 for axis in range(len(rows)))

    return find


@operator("TensorScatter")
def tensor_scatter(op: Context, cache: Tensor, update: Tensor, starts: Tensor | None = None) -> Tensor:
    """The cache's shape. The update differs from it only in being no longer on the sequence axis."""
    dims = ranked(op, cache, "the cache", 2, None)
    axis = axis_of(op, op.integer("axis", -2), dims)
    op.require(axis > 0, "the sequence axis of {} cannot be its batch axis", dims)
    length = ranked(op, update, "the update", len(dims))[axis]
    shaped(op, update, "the update", *replaced(dims, axis, length))
    shaped(op, starts, "the write indices", dims[0])
    is_linear, offsets = op.attribute("mode", str, "linear") == "linear", list[Int]()
    if starts and follows_from_sizes(starts):
        offsets = _bounding(op, starts)
    for offset in (0, *offsets):
        fits = and_(ge(offset, 0), le((offset if is_linear else 0) + length, dims[axis]))
        op.require(fits, "{} entries from {} on do not fit axis {} of {}", length, offset, axis, dims)
    return Tensor(dims)


def _bounding(op: Context, tensor: Tensor) -> list[Int]:
    found = extremes(op, tensor)
    if found is None:
        op.machine.gap(op.source, f"an input of {op.name} is computed from sizes in a way not followed")
    return found or []


def require_lengths(op: Context, lengths: Tensor | None, batch: Int, longest: Int) -> None:
    """One length for each sequence of a batch. Those computed from sizes are at most `longest`."""
    shaped(op, lengths, "the sequence lengths", batch)
    if lengths and follows_from_sizes(lengths) and lengths.element.kind == "int" and batch != 0:
        for length in _bounding(op, lengths):
            fits = implies(gt(batch, 0), and_(ge(length, 0), le(length, longest)))
            op.require(fits, "a sequence length of {} does not fit in {} steps", length, longest)


@operator("ReverseSequence")
def reverse_sequence(op: Context, x: Tensor, lengths: Tensor) -> Tensor:
    """The input's shape, with one length for each entry of the batch axis."""
    dims, batch, time = (
        ranked(op, x, "the input", 2, None),
        op.integer("batch_axis", 1),
        op.integer("time_axis", 0),
    )
    op.expect({batch, time} == {0, 1}, "needs 0 and 1 as its batch and time axes")
    require_lengths(op, lengths, dims[batch], dims[time])
    return Tensor(dims)
