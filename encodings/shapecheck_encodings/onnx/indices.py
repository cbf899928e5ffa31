"""Check the indices that a model computes from sizes and constants."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.values import LONGEST_SHAPE
from shapecheck.requirements import Requirement
from shapecheck.terms import (
    Bool,
    Int,
    IntTerm,
    Symbol,
    Term,
    and_,
    bounds,
    ge,
    gt,
    implies,
    linear_in,
    lt,
    substitute,
    symbol,
    symbols_of,
)
from shapecheck_encodings.onnx.elements import Reading, entry, follows_from_sizes


def is_filled(dims: Sequence[Int]) -> Bool:
    return and_(*[gt(size, 0) for size in dims])


def require_indices(
    op: Context, indices: Tensor, dims: Sequence[Int], axis: int, when: Bool = True, case: str = ""
) -> None:
    """Each index lies within an axis, counting from the back if negative. The caller's data are taken to."""
    op.expect(indices.element.kind in ("int", "undeclared") and not indices.element.is_bool, "needs indices")
    size, pattern = dims[axis], indices.pattern
    when = and_(when, is_filled(indices.dims))

    def require(index: Int) -> None:
        holds = implies(when, and_(ge(index, -size), lt(index, size)))
        op.require(
            holds, "index {} is outside axis {} of {}, which has {} entries" + case, index, axis, dims, size
        )

    if when is False:
        return
    if pattern and pattern.unpadded and isinstance(size, int):
        require_indices(op, pattern.unpadded, dims, axis, when, ", if no token is padding")
    elif pattern is None or pattern.unpadded:
        op.require(
            implies(when, gt(size, 0)), "axis {} of {} is empty, so no index lies within it", axis, dims
        )
    elif pattern.parts:
        for part in pattern.parts:
            require_indices(op, part, dims, axis, when, case)
    elif indices.span or indices.contents is not None:
        for index in dict.fromkeys(indices.span or indices.ints):
            require(index)
    elif (survey := Survey.of(op, indices)) is None:
        op.machine.gap(op.source, f"the indices of {op.name} are computed from sizes in a way not followed")
    elif survey.is_estimated and (entries := _every_entry(op, indices)) is not None:
        for index in entries:
            require(index)
    else:
        for index in survey.corners(op, when):
            require(index)
        if not survey.peaks_at_corners and not op.known(and_(ge(survey.any, -size), lt(survey.any, size))):

            def at(index: Sequence[Int]) -> Tensor:
                require(substitute(survey.any, dict(zip(survey.position, index))))
                return Tensor(())

            op.tabulate([size if is_used else 1 for size, is_used in zip(indices.dims, survey.uses)], at)


def _every_entry(op: Context, tensor: Tensor) -> list[Int] | None:
    """The distinct elements of a part of a constant table, if there are few enough to look at."""
    sizes = [size for size in tensor.dims if isinstance(size, int)]
    if len(sizes) < len(tensor.dims) or prod(sizes) > LONGEST_SHAPE:
        return None
    found: dict[Int, None] = {}
    for index in product(*map(range, sizes)):
        if not isinstance(element := entry(op, tensor, index), int):
            return None
        found[element] = None
    return list(found)


def extremes(op: Context, tensor: Tensor) -> list[Int] | None:
    """Some elements of a tensor that is not empty, among which are its smallest and its largest."""
    if tensor.span or tensor.contents is not None:
        return list(tensor.span or tensor.ints)
    survey = Survey.of(op, tensor) if follows_from_sizes(tensor) else None
    return survey.corners(op, True) if survey and survey.peaks_at_corners else None


class Survey(NamedTuple):
    """A tensor's element at a position that stands for any."""

    dims: tuple[Int, ...]
    position: list[Symbol]
    any: Int
    limits: list[Requirement]
    is_estimated: bool

    @staticmethod
    def of(op: Context, tensor: Tensor) -> Survey | None:
        dims, reading, sources = tensor.dims, Reading(op), op.machine.unknowns.sources
        position = [
            symbol(f"position {axis}", 0, None if (most := bounds(size)[1]) is None else max(most - 1, 1))
            for axis, size in enumerate(dims)
        ]
        older = len(sources)
        found = entry(reading, tensor, tuple(0 if size == 1 else at for at, size in zip(position, dims)))
        return None if found is None else Survey(dims, position, found, reading.limits, len(sources) > older)

    @property
    def uses(self) -> list[bool]:
        return [step in symbols_of(self.any) for step in self.position]

    @property
    def peaks_at_corners(self) -> bool:
        return not self.is_estimated and all(_is_monotone(self.any, step) for step in self.position)

    def corners(self, op: Context, when: Bool) -> list[Int]:
        """The elements at the first and last position of each axis, which must not have overflowed."""
        used = symbols_of(self.any).union(*[symbols_of(limit.condition) for limit in self.limits])
        ends = [(size - 1, 0) if step in used else (0,) for step, size in zip(self.position, self.dims)]
        found: dict[Int, None] = {}
        for corner in product(*ends):
            place = dict(zip(self.position, corner))
            for holds, complaint, details in self.limits:
                filled_in = [substitute(d, place) if isinstance(d, IntTerm) else d for d in details]
                op.limit(implies(when, substitute(holds, place)), complaint, *filled_in)
            found[substitute(self.any, place)] = None
        return list(found)


def _is_monotone(term: Int, step: Symbol) -> bool:
    """Whether the term only rises or only falls with `step`, whatever the other symbols are."""
    if isinstance(term, int) or step not in symbols_of(term) or linear_in(term, step):
        return True
    moving = [part for part in term.args if isinstance(part, Term) and step in symbols_of(part)]
    if term.kind == "ite":
        return term.args[0] not in moving and all(_is_monotone(arm, step) for arm in term.args[1:])
    passes_through = term.kind in ("sum", "product", "min", "max") or (
        term.kind == "div" and term.args[1] not in moving
    )
    return passes_through and len(moving) == 1 and _is_monotone(moving[0], step)  # type: ignore[arg-type]
