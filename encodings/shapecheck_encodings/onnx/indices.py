"""Check the indices that a model computes from sizes and constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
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
    ne,
    substitute,
    symbol,
    symbols_of,
)
from shapecheck_encodings.onnx.elements import (
    Reading,
    entry,
    follows_from_sizes,
    holds_positions,
    unpadded_of,
)
from shapecheck_encodings.onnx.operands import doubt_unless


def is_filled(dims: Sequence[Int]) -> Bool:
    return and_(*[gt(size, 0) for size in dims])


def doubt_if_empty(op: Context, dims: Sequence[Int]) -> None:
    """For a kernel that does not check for empty inputs, and on some of them aborts the process."""
    doubt_unless(op, is_filled(dims), f"{op.name} may get an empty input, on which ONNX Runtime can abort")


def require_indices(op: Context, indices: Tensor, dims: Sequence[Int], axis: int, when: Bool = True) -> None:
    """Each index lies within an axis, counting from the back if negative. The caller's data are taken to."""
    op.expect(indices.element.kind in ("int", "undeclared") and not indices.element.is_bool, "needs indices")
    size = dims[axis]

    def is_within(index: Int) -> Bool:
        return and_(ge(index, -size), lt(index, size))

    for part, is_used, case in _sources(indices, when):
        if follows_from_sizes(part):
            complaint = "index {} is outside axis {} of {}, which has {} entries" + case
            require_each(op, part, is_used, is_within, complaint, axis, dims, size)
        else:
            complaint = "axis {} of {} is empty, so no index lies within it"
            op.require(implies(is_used, gt(size, 0)), complaint, axis, dims)


def require_divisors(op: Context, divisors: Tensor) -> None:
    """No element that is computed from sizes is zero."""
    if divisors.element.kind == "int" and not divisors.element.is_bool and follows_from_sizes(divisors):
        is_used = is_filled(divisors.dims)
        require_each(op, divisors, is_used, lambda each: ne(each, 0), "division by {}", is_interval=False)


def without_padding(tensor: Tensor) -> tuple[Tensor, str]:
    """The positions that a tensor of data holds where no token is padding, and words for that case."""
    way = unpadded_of(tensor)
    if way is None or not way.holds_positions:
        return tensor, ""
    return way.value({}), "" if way.is_partial else ", if no token is padding"


def _sources(indices: Tensor, when: Bool, case: str = "") -> Iterator[tuple[Tensor, Bool, str]]:
    """Tensors that together hold the indices, each with the condition under which it is used."""
    when = and_(when, is_filled(indices.dims))
    if when is False:
        return
    parts = indices.pattern.parts if indices.pattern else ()
    if not parts and holds_positions(indices):
        unpadded, case = without_padding(indices)
        parts = (unpadded,)
    for part in parts:
        yield from _sources(part, when, case)
    if not parts:
        yield indices, when, case


def require_each(
    op: Context,
    tensor: Tensor,
    when: Bool,
    test: Callable[[Int], Bool],
    complaint: str,
    *details: object,
    is_interval: bool = True,
) -> None:
    """Every element passes a test. If the numbers that pass form an interval, the extremes decide."""

    def require(*elements: Int) -> Tensor:
        for element in dict.fromkeys(elements):
            op.require(implies(when, test(element)), complaint, element, *details)
        return Tensor(())

    if tensor.contents is not None or (tensor.span and is_interval):
        require(*tensor.span or tensor.ints)
    elif (survey := Survey.of(op, tensor)) is None:
        op.machine.gap(op.source, f"an input of {op.name} is computed from sizes in a way not followed")
    elif survey.is_estimated and (entries := _every_entry(op, tensor)) is not None:
        require(*entries)
    else:
        require(*survey.corners(op, when))
        if not (is_interval and survey.peaks_at_corners) and not op.known(test(survey.any)):
            op.tabulate(
                [size if is_used else 1 for size, is_used in zip(tensor.dims, survey.uses)],
                lambda index: require(substitute(survey.any, dict(zip(survey.position, index)))),
            )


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
