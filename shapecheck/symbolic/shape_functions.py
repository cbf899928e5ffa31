"""The encodings' shape rules, on Python values. On integers, each gives a tuple or raises `ShapeError`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from shapecheck import terms
from shapecheck.requirements import Require, Requirements
from shapecheck.symbolic.nodes import Rule, ShapeError, SymbolicError, called
from shapecheck.symbolic.values import (
    ConditionLike,
    DimLike,
    Shape,
    ShapeLike,
    apply,
    as_dim,
    as_shape,
    is_sequence,
    total,
)
from shapecheck.terms import Int, and_, eq, ge, gt, ite, le, ne
from shapecheck_encodings.rules import broadcasting, contraction, layout, slicing, window

Dims = tuple[Int, ...]


def _on_shapes(name: str, rule: Rule, *shapes: object) -> Any:
    return apply(rule, called(name, len(shapes)), *map(as_shape, shapes))


def _shape_from(name: str, rule: Rule, *operands: Any) -> Shape:
    # On plain operands this is a tuple, which has all of a `Shape`'s operators.
    shape: Shape = apply(rule, called(name, len(operands)), *operands)
    return shape


def _on_tensors(rule: Rule, count: int | None = None) -> Rule:
    """The first operands, or all, are the shapes of tensors, which have no negative extents."""

    def checked(require: Require, *operands: Any) -> Any:
        for shape in operands[:count]:
            if isinstance(shape, tuple) or shape.low is None or shape.low < 0:
                broadcasting.valid_extents(require, shape)
        return rule(require, *operands)

    return checked


def _ranked(name: str, shape: ShapeLike) -> tuple[int, ...] | Shape:
    known = as_shape(shape)
    if isinstance(known, Shape) and not isinstance(known.term, tuple):
        raise SymbolicError(f"{name} needs a shape of known rank, not '{known}'; write a tuple of dims")
    return known


def _per_axis(name: str, value: Any, count: int) -> tuple[int, ...] | Shape:
    entries = _ranked(name, value if is_sequence(value) else [value] * count)
    if len(entries) != count:
        raise ShapeError(f"{name} has {len(entries)} entries for {count} axes")
    return entries


def rank(shape: ShapeLike) -> DimLike:
    """`len`, also for a shape of any rank."""
    length: DimLike = _on_shapes("len", total(terms.rank), shape)
    return length


def prod(shape: ShapeLike) -> DimLike:
    """The number of elements."""
    count: DimLike = _on_shapes("prod", total(terms.element_count), shape)
    return count


def same_shape(left: ShapeLike, right: ShapeLike) -> ConditionLike:
    """`==`, also for two tuples of symbolic dimensions."""
    return as_shape(left) == as_shape(right)


def broadcastable(*shapes: ShapeLike) -> ConditionLike:
    def rule(_: Require, *operands: terms.Shape) -> terms.Bool:
        valid = Requirements()
        fits = _on_tensors(total(terms.broadcastable))(valid, *operands)
        return and_(valid.condition, fits)

    holds: ConditionLike = _on_shapes("broadcastable", rule, *shapes)
    return holds


def broadcast(*shapes: ShapeLike) -> Shape:
    """NumPy's broadcasting."""
    return _shape_from(
        "broadcast", _on_tensors(lambda need, *s: broadcasting.broadcast(need, s)), *map(as_shape, shapes)
    )


def concat(*shapes: ShapeLike) -> Shape:
    """The extents of one shape after those of another."""
    return _shape_from("concat", lambda _, *s: reduce(terms.concat, s), *map(as_shape, shapes or [()]))


def _last(part: Callable[[terms.Shape, Int], terms.Shape]) -> Rule:
    def rule(require: Require, shape: terms.Shape, count: Int) -> terms.Shape:
        require(and_(ge(count, 0), le(count, terms.rank(shape))), "{} has no {} last extents", shape, count)
        return part(shape, count)

    return rule


def take_back(shape: ShapeLike, count: DimLike) -> Shape:
    """The last extents, of which there must be that many."""
    return _shape_from("take_back", _last(terms.take_back), as_shape(shape), as_dim(count))


def drop_back(shape: ShapeLike, count: DimLike) -> Shape:
    """All but the last extents, of which there must be that many."""
    return _shape_from("drop_back", _last(terms.drop_back), as_shape(shape), as_dim(count))


def concatenate(shapes: Sequence[ShapeLike], axis: int = 0) -> Shape:
    """The shape of tensors joined along an axis."""
    parts = [_ranked("concatenate", shape) for shape in shapes]
    if not parts or not -len(parts[0]) <= axis < len(parts[0]):
        raise ShapeError(f"there is no axis {axis} to concatenate on")
    rule = _on_tensors(lambda need, *s: layout.concatenate(need, s, int(axis) % len(s[0])))
    return _shape_from("concatenate", rule, *parts)


def sliced(
    shape: ShapeLike,
    starts: DimLike | ShapeLike,
    limits: DimLike | ShapeLike,
    strides: DimLike | ShapeLike = 1,
) -> Shape:
    """The shape of `x[start:limit:stride, ...]`. The slice must lie within the tensor: nothing is clamped."""
    whole = _ranked("sliced", shape)
    lists = [
        _per_axis(*pair, len(whole))
        for pair in zip(("starts", "limits", "strides"), (starts, limits, strides))
    ]
    return _shape_from("sliced", _on_tensors(slicing.slice_by_limit, 1), whole, *lists)


def reshape(shape: ShapeLike, target: ShapeLike) -> Shape:
    """The element count stays. One -1 in the target takes what the other extents leave."""
    return _shape_from("reshape", _on_tensors(_reshape, 1), as_shape(shape), as_shape(target))


def _reshape(require: Require, source: terms.Shape, target: terms.Shape) -> terms.Shape:
    pieces = _pieces(target)
    extents = [size for piece in pieces if isinstance(piece, tuple) for size in piece]
    open_count = terms.total([ite(eq(size, -1), 1, 0) for size in extents])
    require(le(open_count, 1), "cannot reshape {} to {}: only one extent can be -1", source, target)

    def filled(extent: Int) -> terms.Shape:
        parts = (tuple(ite(eq(s, -1), extent, s) for s in p) if isinstance(p, tuple) else p for p in pieces)
        return reduce(terms.concat, parts)

    rest, complaint = terms.element_count(filled(1)), "cannot reshape {} to {}: any size would do for -1"
    require(terms.or_(eq(open_count, 0), ne(rest, 0)), complaint, source, target)
    return layout.reshape(require, source, filled(terms.floor_div(terms.element_count(source), rest)))


def _pieces(shape: terms.Shape) -> list[terms.Shape]:
    """Those that were joined, so that only one of known rank can hold a -1."""
    if isinstance(shape, tuple):
        return [shape]
    if shape.kind == "literal":
        return [shape.args]
    if shape.low is not None and shape.low >= 0:
        return [shape]
    if shape.kind != "concat":
        raise SymbolicError("reshape cannot find a -1 in this target; join it on last, as in s[:-2] + (-1,)")
    return [piece for operand in shape.args for piece in _pieces(operand)]


def matmul(left: ShapeLike, right: ShapeLike) -> Shape:
    """NumPy's `matmul`, at any rank."""
    return _shape_from("matmul", _on_tensors(_matmul), as_shape(left), as_shape(right))


def _matmul(require: Require, left: terms.Shape, right: terms.Shape) -> terms.Shape:
    if isinstance(left, tuple) and isinstance(right, tuple):
        return contraction.matmul(require, left, right)
    require(and_(*[gt(terms.rank(s), 0) for s in (left, right)]), "a scalar is no matrix")
    columns = ite(eq(terms.rank(right), 1), 0, 1)
    inner = [terms.extent_from_back(left, 0)], [terms.extent_from_back(right, columns)]
    contraction.dot(require, *inner, [(0, 0)])
    batch = broadcasting.broadcast(require, [terms.drop_back(s, 2) for s in (left, right)])
    rows = terms.drop_back(terms.take_back(left, 2), 1)
    return terms.concat(terms.concat(batch, rows), terms.take_back(right, columns))


def pad(
    shape: ShapeLike, low: DimLike | ShapeLike, high: DimLike | ShapeLike, interior: DimLike | ShapeLike = 0
) -> Shape:
    """Negative edges crop. Interior padding goes between elements."""
    whole = _ranked("pad", shape)
    lists = [_per_axis(*pair, len(whole)) for pair in zip(("low", "high", "interior"), (low, high, interior))]
    return _shape_from("pad", _on_tensors(layout.pad, 1), whole, *lists)


def conv(
    shape: ShapeLike,
    kernel: ShapeLike,
    stride: DimLike | ShapeLike = 1,
    padding: DimLike | ShapeLike = 0,
    dilation: DimLike | ShapeLike = 1,
    groups: DimLike = 1,
) -> Shape:
    """`(batch, features, *sizes)` by `(outputs, features // groups, *window)`, padded on both sides.

    The window must fit into the padded input.
    """
    data, weights = _ranked("conv", shape), _ranked("conv", kernel)
    if not len(data) == len(weights) >= 2:
        raise ShapeError(f"cannot convolve {data} with {weights}: they need one rank, of at least 2")
    named = zip(("stride", "padding", "dilation"), (stride, padding, dilation))
    lists = [_per_axis(*pair, len(data) - 2) for pair in named]
    return _shape_from("conv", _on_tensors(_conv, 2), data, weights, *lists, as_dim(groups))


def _conv(
    require: Require, data: Dims, kernel: Dims, strides: Dims, edges: Dims, dilations: Dims, groups: Int
) -> Dims:
    window.feature_groups(require, data[1], kernel[1], kernel[0], groups)
    padded, counts = layout.pad(require, data[2:], edges, edges), []
    for axis, (size, taps, stride, dilation) in enumerate(zip(padded, kernel[2:], strides, dilations), 2):
        complaint = "the window {}, stride {} and dilation {} of axis {} must be positive"
        require(and_(gt(taps, 0), gt(stride, 0), gt(dilation, 0)), complaint, taps, stride, dilation, axis)
        reach = window.dilated(taps, dilation)
        require(le(reach, size), "a window of {} does not fit the {} elements of axis {}", reach, size, axis)
        counts.append(window.window_count(size, reach, stride))
    return (data[0], kernel[0], *counts)
