"""A walk's events by what they mean for the outcome, with each summarised loop as one item."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from shapecheck.analyses.equivalence.recurrences import Recurrence
from shapecheck.analyses.equivalence.walks import AT_USE, ENDLESS, TOO_LARGE, Walk, has_no_trip_count
from shapecheck.interpreter.trace import Event, Scope
from shapecheck.terms import (
    Bool,
    Int,
    Symbol,
    and_,
    as_nonnegative,
    eq,
    ge,
    implies,
    le,
    substitute,
    symbols_of,
)

Role = Literal[
    "given",  # a definition or an assumption
    "need",  # the run is undefined where this is false
    "check",  # the run aborts where this is false
    "gap",  # anything may happen here
    "endless",  # a loop that may never end
]


class Step(NamedTuple):
    role: Role
    holds: Bool
    event: Event


class Loop:
    """Steps that stand for every iteration: they fail if they fail for any value of the indices."""

    __slots__ = ("depth", "indices", "items", "range", "recurrence", "scope")

    def __init__(self, scope: Scope, depth: int, indices: Sequence[Symbol], range: Bool) -> None:
        self.scope = scope
        self.depth = depth
        self.indices = indices
        """Empty where it is not known which iterations run."""
        self.range = range
        self.recurrence: Recurrence | None = None
        self.items: list[Step | Loop] = []

    def runs(self, indices: Sequence[Int]) -> Bool:
        """Whether the loop has the iteration of these indices, which are not negative."""
        fit = [le(index, own.high) for own, index in zip(self.indices, indices) if own.high is not None]
        return and_(self.scope.guard, *fit, substitute(self.range, dict(zip(self.indices, indices))))

    def is_at(self, other: Loop) -> Bool:
        """That this loop's symbols are those of the iteration that the other's are."""
        mine, theirs = list(self.indices), list(other.indices)
        if self.recurrence and other.recurrence and self.recurrence.key == other.recurrence.key:
            mine += self.recurrence.carried
            theirs += other.recurrence.carried
        return and_(*map(eq, mine, theirs))

    def at_its_ends(self) -> Iterator[Bool]:
        """What a loop that passed says of its first and last iterations, where a check is often strongest."""
        if len(self.indices) != 1:
            return
        index, left = self.indices[0], as_nonnegative(self.range)
        ends = [0] if left is None or index in symbols_of(left + index) else [0, left + index]
        for step in (
            item for item in self.items if isinstance(item, Step) and item.role in ("need", "check")
        ):
            if all(u is index or u.origin == "input" for u in symbols_of(step.holds)):
                for end in ends:
                    yield implies(and_(ge(end, 0), self.runs([end])), substitute(step.holds, {index: end}))


Item = Step | Loop


def flattened(items: Iterable[Item]) -> Iterator[Step]:
    for item in items:
        if isinstance(item, Loop):
            yield from flattened(item.items)
        else:
            yield item


def role_of(walk: Walk, event: Event, lazy: bool) -> Role | None:
    """None for an event that decides nothing. A `lazy` erasable check runs only when its witness is used."""
    match event.kind:
        case "obligation":
            return "check" if walk.program.format == "onnx" and event.label != TOO_LARGE else "need"
        case "check" | "contract":
            return "check"
        case "erasable":
            return "check" if lazy == (event.label == AT_USE) else None
        case "gap":
            return "endless" if event.label == ENDLESS else "gap"
        case "assumption" | "definition":
            return "given"
    return None


def readings(walk: Walk) -> list[bool]:
    """The values of `lazy` that make a difference to this walk."""
    return [False, True] if any(event.kind == "erasable" for event in walk.events) else [False]


def items_of(walk: Walk, lazy: bool) -> tuple[list[Item], list[int]]:
    """The items outside all loops, and how many of them begin before each event."""
    top: list[Item] = []
    counts: list[int] = []
    loops: dict[Scope, Loop | None] = {}

    def loop_around(scope: Scope | None, first: Event) -> Loop | None:
        scope = scope and scope.iteration
        if scope is None:
            return None
        if scope not in loops:
            outer = loop_around(scope.parent, first)
            loop = _summarised(walk, scope, first, outer.depth + 1 if outer else 0)
            if loop:
                loop.recurrence = walk.recurrences.get(scope)
                (outer.items if outer else top).append(loop)
            loops[scope] = loop or outer
        return loops[scope]

    for event in walk.events:
        counts.append(len(top))
        if role := role_of(walk, event, lazy):
            loop = loop_around(event.scope, event)
            (loop.items if loop else top).append(Step(role, event.holds, event))
    return top, [*counts, len(top)]


def _summarised(walk: Walk, scope: Scope, first: Event, depth: int) -> Loop | None:
    """None for one iteration of a loop that was run. A summary's first event bounds its indices."""
    bound = (
        first.condition if (first.kind, first.op, first.scope) == ("definition", scope.op, scope) else True
    )
    if has_no_trip_count(scope):
        return Loop(scope, depth, (), True)
    sources = walk.trace.sources
    own = [u for u in symbols_of(bound) if isinstance(u, Symbol) and sources.get(u) is scope.op]
    # Symbols are numbered as they are made: an iteration's indices first, axis by axis.
    own.sort(key=lambda unknown: int(unknown.name.rpartition("_")[2]))
    if isinstance(scope.counter, Symbol):
        return Loop(scope, depth, [scope.counter], bound if own[-1:] == [scope.counter] else True)
    if indices := [unknown for unknown in own if unknown.origin == "loop"]:
        return Loop(scope, depth, indices, bound)
    return None if scope.condition is True else Loop(scope, depth, (), True)
