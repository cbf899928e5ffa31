"""Follow the elements of tensors that are computed from sizes and constants.

A small tensor lists its contents. A larger one, such as a Range, has a `Pattern` that computes the element at
an index on demand. A tensor without a pattern holds the caller's data.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.values import small_count
from shapecheck.program import Type
from shapecheck.requirements import Requirement, Requirements
from shapecheck.terms import Bool, Int, Shape, and_, bounds, eq, ge, ite, le, symbols_of
from shapecheck_encodings.rules import contents

Index = tuple[Int, ...]
Formula = Callable[[Context, Index], Any]
"""Gives the element at an index that is in bounds, or None if it is not followed."""


class Unpadded(NamedTuple):
    """How to compute what a tensor of data holds where no token is padding."""

    compute: Callable[[dict[Unpadded, Tensor]], Tensor]
    holds_positions: bool = False
    """Whether sizes have a part in it. Otherwise it is just the caller's data."""
    is_partial: bool = False
    """Whether zeros stand in for other data, so that it may be moved around but not computed with."""

    def value(self, done: dict[Unpadded, Tensor]) -> Tensor:
        if self not in done:
            done[self] = self.compute(done)
        return done[self]


class Pattern(NamedTuple):
    formula: Formula | None = None
    parts: tuple[Tensor, ...] = ()
    """Tensors that together hold the same elements, unless this one is empty."""
    are_columns: bool = False
    """Whether each part is one position of the last axis."""
    holds_data: bool = False
    """Whether some of the elements depend on the caller's data."""
    trues: Int | None = None
    """For data that are all 0 or 1, how many are 1, so that all their uses agree on that."""
    unpadded: Unpadded | None = None


UNFOLLOWED = Pattern()


def follows_from_sizes(tensor: Tensor) -> bool:
    return tensor.pattern is not None and not tensor.pattern.holds_data


def as_computed(op: Context, tensor: Tensor) -> Tensor:
    """The tensor as one that follows from sizes. Without a formula, a replay may still compute it."""
    if tensor.pattern is None or (tensor.contents is None and tensor.shape == ()):
        pattern = tensor.pattern or UNFOLLOWED
        return op.machine.unknowns.with_contents(op.source, tensor, "estimate")._replace(pattern=pattern)
    return tensor


def trues_of(tensor: Tensor) -> Int | None:
    return tensor.pattern.trues if tensor.pattern else None


def with_trues(tensor: Tensor, trues: Int | None) -> Tensor:
    if trues is None:
        return tensor
    return tensor._replace(pattern=(tensor.pattern or Pattern(holds_data=True))._replace(trues=trues))


def as_data(op: Context, tensor: Tensor) -> Tensor:
    """A mask made from data gets a symbol for its count."""
    is_mask = tensor.element.is_bool and tensor.shape != () and not follows_from_sizes(tensor)
    is_new = is_mask and trues_of(tensor) is None
    return with_trues(tensor, op.unknown_integer(0, 2**63 - 1)) if is_new else tensor


def origin_of(*tensors: Tensor) -> Pattern | None:
    """The pattern of a tensor that has elements of these, without what held of their places."""
    return UNFOLLOWED if any(map(_has_computed, tensors)) else None


def _has_computed(tensor: Tensor) -> bool:
    pattern = tensor.pattern
    if not pattern or not pattern.holds_data:
        return bool(pattern)
    return holds_positions(tensor) or any(map(_has_computed, pattern.parts))


def unpadded_of(tensor: Tensor) -> Unpadded | None:
    return tensor.pattern.unpadded if tensor.pattern else None


def holds_positions(tensor: Tensor) -> bool:
    """Whether the tensor is data, but has a value without padding in which sizes have a part."""
    way = unpadded_of(tensor)
    return way is not None and way.holds_positions


def is_readable(tensor: Tensor) -> bool:
    return isinstance(tensor.contents, tuple) or bool(tensor.pattern and tensor.pattern.formula)


class Reading(Context):
    """Evaluates formulas without leaving events, since their index may stand for any position."""

    __slots__ = ("limits", "seen")

    def __init__(self, op: Context) -> None:
        super().__init__(op.machine, op.source)
        self.limits = Requirements()
        self.seen: dict[tuple[Formula, Index], Any] = {}

    def limit(self, holds: Bool, complaint: str, *details: Any) -> None:
        self.limits(holds, complaint, *details)

    def fit(self, value: Int, type: Type) -> Int:
        (low, high), (smallest, largest) = bounds(value), type.limits
        is_vague = any(unknown.origin == "estimate" for unknown in symbols_of(value))
        if is_vague and (low is None or high is None or low < smallest or high > largest):
            return ite(and_(ge(value, smallest), le(value, largest)), value, self.estimate(type))
        return super().fit(value, type)

    def anything(self, type: Type) -> Any:
        """An element that is not followed. Clipping it still gives bounds."""
        if type.kind != "int":
            return None
        return eq(self.estimate(type), 0) if type.is_bool else self.estimate(type)

    def define(self, condition: Bool) -> None:
        """What holds at one position is not kept."""


def record_limits(op: Context, limits: Sequence[Requirement]) -> None:
    for holds, complaint, details in limits:
        op.limit(holds, complaint, *details)


def entry(op: Context, tensor: Tensor, index: Index) -> Any:
    """The element at an index that is in bounds, or None if it is not followed."""
    if tensor.contents is not None:
        return contents.element(tensor, index)
    formula = tensor.pattern and tensor.pattern.formula
    if not formula:
        return None
    reading = op if isinstance(op, Reading) else Reading(op)
    if (formula, index) not in reading.seen:
        reading.seen[formula, index] = formula(reading, index)
    if reading is not op:
        record_limits(op, reading.limits)
    return reading.seen[formula, index]


def generated(
    op: Context, shape: Shape, element: Type, sources: Sequence[Tensor], formula: Formula, keeps: bool = False
) -> Tensor:
    """A tensor with a formula over its sources. It `keeps` the elements if it has just those of the first."""
    is_followed = isinstance(shape, tuple) and all(map(is_readable, sources))
    if is_followed and (entries := contents.tabulated(shape, lambda index: formula(op, index))) is not None:
        return Tensor(shape, entries, element=element)
    parts = tuple(sources[:1]) if keeps and sources[0].pattern else ()
    if all(map(follows_from_sizes, sources)) and (is_followed or (parts and element.kind == "int")):
        return Tensor(shape, element=element, pattern=Pattern(formula if is_followed else None, parts))
    if parts and parts[0].pattern.holds_data:
        return Tensor(shape, element=element, pattern=Pattern(parts=parts, holds_data=True))
    return Tensor(shape, element=element)


def rearranged(
    op: Context, source: Tensor, shape: Shape, origin: Callable[[Index], Sequence[Int]], keeps: bool = False
) -> Tensor:
    """The tensor whose element at each index is the source's at `origin(index)`."""
    if source.pattern is None and source.contents is None:
        return Tensor(shape, element=source.element)

    def formula(op: Context, index: Index) -> Any:
        return entry(op, source, tuple(origin(index)))

    return generated(op, shape, source.element, [source], formula, keeps)


def reshaped(op: Context, source: Tensor, shape: tuple[Int, ...]) -> Tensor:
    """The same elements in the same order."""
    if shape == source.shape:
        return source
    if isinstance(source.contents, tuple) and len(source.contents) == small_count(shape):
        return Tensor(shape, source.contents, element=source.element, pattern=origin_of(source))

    def origin(index: Index) -> list[Int]:
        dims = source.dims
        if [size for size in dims if size != 1] == [size for size in shape if size != 1]:
            steps = (step for step, size in zip(index, shape) if size != 1)
            return [0 if size == 1 else next(steps) for size in dims]
        flat, found = contents.position(shape, index), []
        for size in dims[:0:-1]:
            found.append(flat % size if size != 0 else 0)
            flat = flat // size if size != 0 else 0
        return [flat, *found[::-1]][: len(dims)]

    return with_trues(rearranged(op, source, shape, origin, keeps=True), trues_of(source))


def unbroadcast(index: Index, shape: Sequence[Int], dims: Sequence[Int]) -> Index:
    """The index into a tensor of extents `dims` that an index into its broadcast to `shape` reads."""
    skipped = len(shape) - len(dims)
    return tuple(
        step if size == full != 1 else ite(eq(size, 1), 0, step)
        for step, full, size in zip(index[skipped:], shape[skipped:], dims)
    )


def mapped(
    op: Context, shape: Shape, element: Type, sources: Sequence[Tensor], compute: Callable[..., Any]
) -> Tensor:
    """`compute(op, *elements)` at each position of the broadcast sources."""
    is_followed = all(map(is_readable, sources))
    is_bounded = element.kind == "int" and all(map(follows_from_sizes, sources))
    if not isinstance(shape, tuple) or not (is_followed or is_bounded):
        return Tensor(shape, element=element)

    def formula(op: Context, index: Index) -> Any:
        vague = op.anything if isinstance(op, Reading) else lambda type: None
        entries = []
        for source in sources:
            found = entry(op, source, unbroadcast(index, shape, source.dims))
            entries.append(vague(source.element) if found is None else found)
        found = None if None in entries else compute(op, *entries)
        return vague(element) if found is None else found

    if not is_followed:
        return Tensor(shape, element=element, pattern=Pattern(formula))
    return generated(op, shape, element, sources, formula)
