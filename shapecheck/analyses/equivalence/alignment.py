"""The proof that one walk refines another, as a series of small claims.

A run ends at its first false step. Two passes cover every run in which BEFORE is defined:

1. Where BEFORE returns, all its steps hold. Under those, each step of AFTER is proved, and then the results.
2. Where BEFORE aborts, AFTER neither returns nor is undefined. This pass follows AFTER, and moves through
   BEFORE as far as its checks are implied, so that either all steps behind both hold or BEFORE is undefined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from shapecheck.analyses.equivalence.numbering import Numbering, OpNumbers
from shapecheck.analyses.equivalence.steps import Item, Loop, Step, flattened, items_of
from shapecheck.analyses.equivalence.walks import Sighting, Walk
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Op
from shapecheck.prover import Prover
from shapecheck.terms import Bool, and_, iff, implies, is_bool, not_, or_, same_shape, symbol

Settles = Callable[[Step], bool]
Demand = Callable[[Prover, Bool, Walk, Step], None]
"""Is told of each claim that must hold under the prover's facts, with the step that it comes from."""

_FAILURES = frozenset({"need", "check", "gap", "endless"})
_UNDEFINED = frozenset({"need", "gap", "endless"})
_ABORTS = frozenset({"check", "gap"})


class _Span(NamedTuple):
    """The items of an op that is not followed in full, and that the other walk may run too."""

    op: Op
    numbers: OpNumbers
    guard: Bool
    start: int
    end: int


class Side:
    """One walk under one reading of its erasable checks."""

    def __init__(self, walk: Walk, lazy: bool, numbering: Numbering | None) -> None:
        self.walk = walk
        self.items, counts = items_of(walk, lazy)
        self.spans_over: dict[int, list[_Span]] = defaultdict(list)
        self.spans_like: dict[int, list[_Span]] = defaultdict(list)
        self.sightings_at: dict[int, list[tuple[Hashable, Sighting]]] = defaultdict(list)
        if numbering is None:
            return
        for op, frame, guard, start, end in reversed(walk.unfollowed):
            numbers = numbering.op(op, frame)
            if numbers and not any(event.kind == "erasable" for event in walk.events[start:end]):
                span = _Span(op, numbers, guard, counts[start], counts[end])
                self.spans_like[numbers.result].append(span)
                for position in range(span.start, span.end):
                    self.spans_over[position].append(span)
        for sighting in walk.sightings:
            if (number := sighting.key or numbering.value(sighting.value, sighting.frame)) is not None:
                self.sightings_at[counts[sighting.position]].append((number, sighting))


class _Cursor:
    """A place among a side's items, or among those of one of its loops. All before it is assumed."""

    def __init__(self, side: Side, items: Sequence[Item], obliged: frozenset[str], loops: list[Loop]) -> None:
        self.side = side
        self.items = items
        self.obliged = obliged
        """The roles of the steps that need a proof."""
        self.loops = loops
        """Those that have passed in every iteration."""
        self.position = 0
        self.seen: dict[Hashable, list[Sighting]] = defaultdict(list)

    @property
    def item(self) -> Item | None:
        return self.items[self.position] if self.position < len(self.items) else None

    @property
    def spans(self) -> Sequence[_Span]:
        return self.side.spans_over.get(self.position, ()) if self.items is self.side.items else ()

    def into(self, loop: Loop) -> _Cursor:
        return _Cursor(self.side, loop.items, self.obliged, list(self.loops))

    def is_obliged(self, item: Item) -> bool:
        return any(step.role in self.obliged for step in flattened([item]))


def where_both_return(before: Side, after: Side, prover: Prover, demand: Demand) -> None:
    """Demand that AFTER returns wherever BEFORE does. This leaves the prover knowing that both do."""
    alignment = _Alignment(prover, before, frozenset(), after, _FAILURES)
    alignment.take(alignment.before, alignment.after, len(before.items))
    alignment.demand_rest(alignment.after, alignment.before, demand)


def where_before_aborts(before: Side, after: Side, prover: Prover, demand: Demand) -> None:
    """Demand that AFTER aborts wherever BEFORE does."""
    if not any(step.role in _ABORTS for step in flattened(before.items)):
        return
    alignment = _Alignment(prover, before, _ABORTS, after, _UNDEFINED)

    def defined(step: Step) -> bool:
        if not prover.proves(step.holds):
            rest = before.items[alignment.before.position :]
            demand(prover, or_(step.holds, not_(_aborts(rest))), after.walk, step)
        return True

    alignment.follow(alignment.after, alignment.before, defined)
    alignment.demand_rest(alignment.before, alignment.after, demand)


def _aborts(items: Sequence[Item]) -> Bool:
    """True wherever the first false step may be a check."""
    aborts: Bool = False
    steps = [step for step in flattened(items) if step.role != "endless"]
    for can_abort, run in groupby(reversed(steps), lambda step: step.role in _ABORTS):
        holds = and_(*[step.holds for step in run])
        aborts = or_(not_(holds), aborts) if can_abort else and_(holds, aborts)
    return aborts


class _Alignment:
    def __init__(
        self, prover: Prover, before: Side, of_before: frozenset[str], after: Side, of_after: frozenset[str]
    ) -> None:
        self._prover = prover
        self.before = _Cursor(before, before.items, of_before, [])
        self.after = _Cursor(after, after.items, of_after, [])
        self._link(self.before, self.after)
        self._link(self.after, self.before)

    def _is_obvious(self, step: Step) -> bool:
        return self._prover.obviously(step.holds)

    def _is_proved(self, step: Step) -> bool:
        return self._prover.proves(step.holds)

    # Moving on

    def take(self, cursor: _Cursor, other: _Cursor, end: int) -> None:
        """Assume the items up to `end`."""
        while cursor.position < end:
            self._assume(cursor, cursor.items[cursor.position])
            cursor.position += 1
            if cursor.items is cursor.side.items:
                self._link(cursor, other)

    def _assume(self, cursor: _Cursor, item: Item) -> None:
        if isinstance(item, Loop):
            for inner in item.items:
                self._assume(cursor, inner)
            if item.indices and any(step.role != "given" for step in flattened(item.items)):
                cursor.loops.append(item)
                self._prover.assume(and_(*item.at_its_ends()))
        elif item.role not in ("gap", "endless"):
            self._prover.assume(item.holds)

    def _link(self, cursor: _Cursor, other: _Cursor) -> None:
        """Equate the new symbols of values that both sides have now computed in the same way."""
        for number, mine in cursor.side.sightings_at.get(cursor.position, ()):
            cursor.seen[number].append(mine)
            for theirs in other.seen.get(number, ()):
                self._prover.assume(implies(and_(mine.guard, theirs.guard), _agree(mine.known, theirs.known)))

    def _advance(self, cursor: _Cursor, other: _Cursor, settles: Settles) -> bool:
        """Move on for as long as the steps are settled. True at the end."""
        while (item := cursor.item) is not None:
            if not (cursor.is_obliged(item) and self._take_twin(cursor, other)):
                if not self._holds(cursor, other, item, settles):
                    return False
                self.take(cursor, other, cursor.position + 1)
        return True

    def demand_rest(self, cursor: _Cursor, other: _Cursor, demand: Demand) -> None:
        def demanded(step: Step) -> bool:
            demand(self._prover, step.holds, cursor.side.walk, step)
            return True

        self._advance(cursor, other, demanded)

    def follow(self, after: _Cursor, before: _Cursor, last_resort: Settles) -> bool:
        """Move through AFTER, and through BEFORE only when a step needs what that requires."""
        while (item := after.item) is not None:
            position = after.position
            for settles in (self._is_obvious, self._is_proved) if after.is_obliged(item) else ():
                self._advance(before, after, settles)
                if after.position > position or self._take_twin(after, before):
                    break
                if self._holds(after, before, item, settles):
                    break
            else:
                if after.is_obliged(item) and not (
                    self._take_together(after, before) or self._holds(after, before, item, last_resort)
                ):
                    return False
            self.take(after, before, position + 1)
        return True

    def _holds(self, cursor: _Cursor, other: _Cursor, item: Item, settles: Settles) -> bool:
        if not cursor.is_obliged(item):
            return True
        if isinstance(item, Step):
            return settles(item)
        ends = self._is_known_to_end(cursor, other, item)

        def settles_inside(step: Step) -> bool:
            return (ends and step.role == "endless" and step.event.scope is item.scope) or settles(step)

        with self._at_any_iteration(item, other.loops):
            return self._advance(cursor.into(item), other, settles_inside)

    # The same op on the same data

    def _take_twin(self, cursor: _Cursor, other: _Cursor) -> bool:
        """Pass the op at the cursor if the other side has passed it, or is at it too and so fails alike."""
        proves = self._prover.proves
        for span in cursor.spans:
            for twin in other.side.spans_like.get(span.numbers.result, ()):
                if twin.numbers == span.numbers and other.position >= twin.start:
                    relation = implies if other.position >= twin.end else iff
                    if proves(relation(span.guard, twin.guard)):
                        self.take(other, cursor, twin.end)
                        self.take(cursor, other, span.end)
                        return True
        return False

    def _is_known_to_end(self, cursor: _Cursor, other: _Cursor, loop: Loop) -> bool:
        return any(
            other.position >= twin.end and self._prover.proves(implies(span.guard, twin.guard))
            for span in cursor.spans
            if span.op is loop.scope.op
            for twin in other.side.spans_like.get(span.numbers.result, ())
        )

    # Loops

    @contextmanager
    def _at_any_iteration(self, loop: Loop, passed: Sequence[Loop]) -> Iterator[None]:
        """A loop that has passed did so in every iteration, and thus in the one that is looked at."""
        with self._prover.scope():
            for earlier in passed:
                if (earlier.depth, len(earlier.indices)) == (loop.depth, len(loop.indices)):
                    self._prover.assume(implies(earlier.runs(loop.indices), earlier.is_at(loop)))
            yield

    def _take_together(self, after: _Cursor, before: _Cursor) -> bool:
        """Pass two loops with the same iterations, by induction: BEFORE keeps up with AFTER in each."""
        mine, theirs = after.item, before.item
        if not (isinstance(mine, Loop) and isinstance(theirs, Loop) and mine.indices):
            return False
        anywhere = [symbol(f"index {axis}", 0, origin="loop") for axis in range(len(mine.indices))]
        if len(theirs.indices) != len(anywhere):
            return False
        if not self._prover.proves(iff(mine.runs(anywhere), theirs.runs(anywhere))):
            return False
        with self._at_any_iteration(mine, [theirs, *before.loops, *after.loops]):
            leader, follower = after.into(mine), before.into(theirs)
            if not self.follow(leader, follower, lambda _: False):
                return False
            if not self._advance(follower, leader, self._is_proved):
                return False
        self.take(before, after, before.position + 1)
        return True


def same_contents(left: Tensor, right: Tensor) -> Bool:
    """Both have contents."""
    a, b = left.extents, right.extents
    if not any(isinstance(side, tuple) and any(map(is_bool, side)) for side in (a, b)):
        return same_shape(a, b)
    if not (isinstance(a, tuple) and isinstance(b, tuple) and all(map(is_bool, a + b))):
        return False
    return len(a) == len(b) and and_(*map(iff, a, b))  # type: ignore[arg-type]


def _agree(left: Tensor, right: Tensor) -> Bool:
    """All that is known of one value from two sides."""
    parts = [same_shape(left.shape, right.shape), *map(_agree, left.members, right.members)]
    if left.contents is not None and right.contents is not None and left.element.kind != "float":
        parts.append(same_contents(left, right))
    return and_(iff(left.valid, right.valid), implies(left.valid, and_(*parts)))
