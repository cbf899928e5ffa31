"""A walk that keeps every value, simplified under the facts that hold where it is computed."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import partial
from typing import Any, NamedTuple

from shapecheck.analyses.dimension_names import has_name, input_sizes
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.trace import Event, EventKind, Frame, Scope, Trace
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Block, Op, Value
from shapecheck.prover import Prover
from shapecheck.requirements import Requirement
from shapecheck.terms import Symbol, conjuncts, substitute, symbols_of, walk


class Sighting(NamedTuple):
    """An op has given its results, or a block has its arguments. Each call and iteration is seen apart."""

    owner: Op | Block
    values: Sequence[Value]
    tensors: Sequence[Tensor]
    scope: Scope
    frame: Frame
    position: int = 0
    """How many of the trace's events come before."""
    number: int = 0
    """How many sightings come before."""


class Observation(NamedTuple):
    trace: Trace
    sightings: list[Sighting]
    results: list[Tensor] | None
    """Simplified under all that holds at the end. None if the function never returns."""
    budget: int

    @property
    def is_cut_short(self) -> bool:
        """Whether the walk gave up, so that some calls and iterations were never seen."""
        return self.trace.is_cut_short

    @property
    def never_returns(self) -> bool:
        return self.results is None and not self.is_cut_short

    def prover_at(self, position: int) -> Prover:
        prover = Prover(self.budget)
        assume_facts(prover, self.trace.events[:position])
        return prover


def assume_facts(prover: Prover, events: Sequence[Event]) -> None:
    for event in events:
        if event.kind in Machine.facts:
            prover.assume(event.holds)


def named_sizes(entry: EntryPoint) -> list[Symbol]:
    return list(filter(has_name, input_sizes(entry)))


def simplified_by_name(prover: Prover, term: Any, named: Sequence[Symbol]) -> Any:
    """Of two dimensions that are equal by now, the one with a name is used."""
    term = prover.simplify(term)
    if unnamed := symbols_of(term).difference(named):
        twins = ((prover.simplify(size), size) for size in reversed(named))
        return substitute(term, {twin: size for twin, size in twins if twin in unnamed})
    return term


def observe(observer: Observer) -> Observation:
    entry = observer.entry
    trace = entry.interpret(observer)
    events: list[Event] = []
    sightings: list[Sighting] = []
    for event in trace.events:
        if (marked := observer.marks.get(id(event))) is None:
            events.append(event)
        else:
            sightings.append(marked[1]._replace(position=len(events), number=len(sightings)))
    results = None if trace.results is None else list(map(observer.simplified, trace.results))
    return Observation(trace._replace(events=events), sightings, results, entry.options.budget)


class Observer(Machine):
    """With `only`, other ops are skipped, and their results count as any value of their type."""

    def __init__(self, entry: EntryPoint, *, exact: bool = False, only: Container[Op] | None = None) -> None:
        super().__init__(entry.program, entry.function, entry.mode(exact=exact))
        self.entry = entry
        self.marks: dict[int, tuple[Event, Sighting]] = {}
        """Each sighting leaves a mark among the events, which a discarded pass over a loop takes with it."""
        self._only = only
        self._named = named_sizes(entry)
        self._blocks: dict[Block, Block] = {}
        self._simpler: dict[Any, Any] = {}
        self._simpler_in = self.scope
        self._knows_only_broadcasts = True

    def record(self, kind: EventKind, op: Op, parts: Sequence[Requirement], label: str = "") -> None:
        count = len(self.events)
        super().record(kind, op, parts, label)
        if kind in self.facts and len(self.events) > count:
            self._simpler = {}
            learned = conjuncts(self.events[-1].condition)
            if any(not isinstance(fact, bool) and fact.kind != "compatible" for fact in learned):
                self._knows_only_broadcasts = False

    def run_block(self, block: Block, has_terminator: bool = True) -> list[Tensor]:
        if block not in self._blocks:
            ops = [op for op in block.ops[:-1] if self._only is None or op in self._only] + block.ops[-1:]
            self._blocks[block] = Block(block.arguments, ops, block.label)
            owners: list[Op | Block] = [block, *ops]
            for owner, following in zip(owners, ops):
                self.before.setdefault(following, []).append(partial(self._see, owner))
        return super().run_block(self._blocks[block], has_terminator)

    def _see(self, owner: Op | Block) -> None:
        if self.scope.guard is not True and self.prover.obviously(False):
            return
        values = owner.results if isinstance(owner, Op) else owner.arguments
        tensors = [self.simplified(self.frame.values[value]) for value in values]
        mark = Event("definition", True, (), self.scope.op, self.scope, self.frame)
        self.marks[id(mark)] = mark, Sighting(owner, values, tensors, self.scope, self.frame)
        self.events.append(mark)

    def simplified(self, value: Tensor) -> Tensor:
        if self._simpler_in is not self.scope:
            self._simpler, self._simpler_in = {}, self.scope
        follows = value.contents is not None and value.element.kind == "int"
        return Tensor(
            self._term(value.shape),
            self._term(value.contents) if follows else None,
            element=value.element,
            valid=self._term(value.valid),
            members=tuple(map(self.simplified, value.members)),
        )

    def _term(self, term: Any) -> Any:
        if isinstance(term, int):
            return term
        if isinstance(term, tuple):
            return tuple(map(self._term, term))
        if self._knows_only_broadcasts and self.scope.guard is True and _is_broadcast_of_symbols(term):
            return term  # That sizes broadcast does not tell which of them is 1.
        if term not in self._simpler:
            self._simpler[term] = simplified_by_name(self.prover, term, self._named)
        return self._simpler[term]


def _is_broadcast_of_symbols(term: Any) -> bool:
    return all(part.kind in ("stretched", "symbol") for part in walk((term,)))
