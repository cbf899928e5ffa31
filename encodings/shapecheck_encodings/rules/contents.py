"""Follow the contents of small tensors through ops that move elements around."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.values import LONGEST_SHAPE, small_count
from shapecheck.program import INDEX, Dense
from shapecheck.terms import Int, Shape, Unranked, concat, eq, extent, is_bool, ite

Index = Sequence[Int]
Contents = tuple[Any, ...] | None


def constant(value: Dense) -> Tensor:
    """A large constant is never decoded, unless it is one repeated element."""
    type = value.type
    shape = tuple(dim or 0 for dim in type.dims or ())
    count = small_count(shape)
    if type.scalar == INDEX and len(shape) == 1 and shape[0] <= LONGEST_SHAPE and not value.splat:
        count = shape[0]
    elements = value.elements() if type.scalar.kind == "int" and (value.splat or count is not None) else None
    if elements and value.splat:
        return filled(shape, elements[0])._replace(element=type.scalar)
    return Tensor(shape, elements, element=type.scalar)


def filled(shape: Shape, entry: Any) -> Tensor:
    """A tensor whose elements are all the same integer or truth value."""
    count = small_count(shape)
    if count is not None:
        return Tensor(shape, (entry,) * count)
    return Tensor(shape, span=None if is_bool(entry) else (entry, entry))


def position(shape: Sequence[Int], index: Index) -> Int:
    """An index's place in row-major order."""
    flat: Int = 0
    for size, step in zip(shape, index):
        flat = flat * size + step
    return flat


def element(tensor: Tensor, index: Index) -> Any:
    """The element at an index that is in bounds, or None if it is not followed."""
    contents = tensor.contents
    if isinstance(contents, Unranked):
        return extent(contents, index[0])
    if not contents:
        span = tensor.span
        return span[0] if span and span[0] == span[1] else None
    flat = position(tensor.dims, index)
    if isinstance(flat, int):
        # Out of bounds only on a path that has already failed.
        return contents[flat % len(contents)]
    if tensor.element.kind == "float":
        return None
    found = contents[-1]
    for place in reversed(range(len(contents) - 1)):
        found = ite(eq(flat, place), contents[place], found)
    return found


def tabulated(shape: Shape, entry: Callable[[tuple[int, ...]], Any]) -> Contents:
    """`entry` at each index of a small shape, or None if the shape is not small or an entry is None."""
    count = small_count(shape)
    if not count:
        return None if count is None else ()
    sizes: Any = shape
    entries = tuple(map(entry, product(*map(range, sizes))))
    return None if any(found is None for found in entries) else entries


def moved(source: Tensor, shape: Shape, origin: Callable[[tuple[int, ...]], Index]) -> Contents:
    """The contents of a tensor whose element at each index is the source's at `origin(index)`."""
    if source.contents is None and source.span is None:
        return None
    return tabulated(shape, lambda index: element(source, origin(index)))


def reshaped(source: Tensor, shape: Shape) -> Tensor:
    contents = source.contents
    is_kept = shape == source.shape or (isinstance(contents, tuple) and len(contents) == small_count(shape))
    return Tensor(shape, contents if is_kept else None, source.span, source.element)


def sliced(source: Tensor, shape: Sequence[Int], starts: Index, strides: Index) -> Tensor:
    contents = moved(source, tuple(shape), lambda at: [s + i * d for s, i, d in zip(starts, at, strides)])
    return Tensor(tuple(shape), contents, element=source.element)


def stretched(source: Tensor, shape: Shape, axes: Sequence[int] | None = None) -> Tensor:
    """The source broadcast to a shape, its dimensions going to `axes`, by default the last ones."""
    contents = None
    if source.shape == shape and (axes is None or list(axes) == sorted(axes)):
        return source
    if isinstance(shape, tuple) and isinstance(source.shape, tuple):
        dims = source.shape
        places = range(len(shape) - len(dims), len(shape)) if axes is None else axes
        contents = moved(source, shape, lambda at: [ite(eq(d, 1), 0, at[p]) for d, p in zip(dims, places)])
    span = source.span
    if contents is None and isinstance(source.contents, tuple) and len(source.contents) == 1:
        span = filled(shape, source.contents[0]).span if source.element.kind == "int" else None
    return Tensor(shape, contents, span, source.element)


def joined(op: Context, parts: Sequence[Tensor], shape: tuple[Int, ...], axis: int) -> Tensor:
    """The concatenation of the parts. One part that is data does not hide the others."""
    kind = parts[0].element
    if small_count(shape) is None and len(shape) == 1 and all(part.contents is not None for part in parts):
        is_long = isinstance(shape[0], int) and shape[0] > LONGEST_SHAPE
        if kind.kind == "int" and not kind.is_bool and not is_long:
            return Tensor(shape, reduce(concat, [part.extents for part in parts]), element=kind)
    if small_count(shape) is None or all(part.contents is None for part in parts):
        return Tensor(shape, element=kind)
    parts = [op.with_contents(part) for part in parts]
    if axis == 0 and all(isinstance(part.contents, tuple) for part in parts):
        return Tensor(shape, tuple(entry for part in parts for entry in part.ints), element=kind)

    def entry(index: tuple[int, ...]) -> Any:
        offset = index[axis]
        for part in parts:
            size = part.dims[axis]
            if not isinstance(size, int):
                break
            if offset < size:
                return element(part, (*index[:axis], offset, *index[axis + 1 :]))
            offset -= size
        return None

    return Tensor(shape, tabulated(shape, entry), element=kind)


def mapped(compute: Callable[..., Any], operands: Sequence[Tensor]) -> Contents:
    """`compute` on the elements of tensors of one shape."""
    columns = [operand.contents for operand in operands if isinstance(operand.contents, tuple)]
    return tuple(map(compute, *columns)) if len(columns) == len(operands) else None
