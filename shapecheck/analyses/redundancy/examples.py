"""For each kept check, an input that it alone catches, or else one that it is the first to catch."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from shapecheck.analyses.redundancy.facts import with_support
from shapecheck.analyses.redundancy.inputs import InputWriter
from shapecheck.analyses.redundancy.outline import Outline
from shapecheck.analyses.redundancy.pair_examples import each_without_itself, pair_examples
from shapecheck.analyses.redundancy.survey import Root
from shapecheck.analyses.redundancy.walk import Walk
from shapecheck.analyses.replay import concrete_inputs
from shapecheck.analyses.results import Counterexample
from shapecheck.interpreter.trace import Event
from shapecheck.program import Op
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Extents, Model, Symbol, and_, default_value, implies, le, symbols_of

ALONE = "only this check catches the input"
_SHADOWED = "it is the first to catch the input, but later checks catch whatever it does"
_FIRST = "it is the first to catch the input; none was found that it alone catches"
_ON_DATA = "it catches the input, on which other checks depend on data or on undefined results"
_NOT_DOMINATED = (
    "it cannot fail, but only thanks to checks in a branch or loop, which justify nothing outside"
)
_NOT_FOUND = "it is not proved redundant, but no input was found that it catches"

_MOST_REPLAYED_STEPS = 60_000
_STEPS_FOR_AN_INDUCTION = 2000
_MOST_PROBES = 40
_MODEST = 1 << 16


class Example(NamedTuple):
    reason: str
    counterexample: Counterexample | None = None
    differences: Counterexample | None = None
    base: Counterexample | None = None


class Examples:
    """Those among the inputs of one entry point."""

    def __init__(self, outline: Outline, root: Root, removed: Container[Op], wanted: Container[Op]) -> None:
        self._outline = outline
        self._root = root
        self._removed = removed
        self._events = [
            event for event in root.walk.events if event.kind != "check" or event.op not in removed
        ]
        self._needed = {v.op: None for v in root.walk.visits if v.because is None and v.op in wanted}
        self._replayed_steps = 0
        self._base: dict[Any, Any] = {}
        self._relevant: set[Any] = set()
        self._is_plain = False
        supports = [visit.support for visit in root.walk.visits if visit.op not in removed]
        self._guards = {fact.op for fact in with_support(chain.from_iterable(supports))}
        """The checks past whose failure another one tests an arbitrary value."""

    def found(self) -> dict[Op, Example]:
        if not self._needed:
            return {}
        models = self._from_graph()
        if models is None:
            models = dict(self._from_prover())
            models |= {op: self._probed(op) for op, (reason, _) in models.items() if reason == _NOT_FOUND}
        writer = InputWriter(self._root.entry, self._base, self._relevant, len(models))
        examples = {}
        for op, (reason, changes) in models.items():
            try:
                if changes is None:
                    examples[op] = Example(reason)
                elif writer.is_brief:
                    examples[op] = Example(reason, writer.changed(changes), None, writer.base)
                else:
                    examples[op] = Example(reason, writer.whole(changes), writer.changed(changes))
            except OverflowError:
                examples[op] = Example("the input that was found for it has too high a rank to write down")
        return examples

    def _from_graph(self) -> dict[Op, tuple[str, Model | None]] | None:
        walk = self._root.walk
        if any(event.label or event.kind not in ("check", "assumption") for event in self._events):
            return None
        found = pair_examples(
            walk.judge.knowledge.graph, [v for v in walk.visits if v.op not in self._removed]
        )
        if found is None:
            return None
        self._base, self._relevant = found.base, set(found.base)
        models: dict[Op, tuple[str, Model | None]] = dict.fromkeys(self._needed, (_NOT_FOUND, None))
        for op in self._needed:
            if op in found.alone:
                models[op] = ALONE, found.alone[op]
            elif op in found.first:
                models[op] = _FIRST if op in self._guards else _SHADOWED, found.first[op]
        return models

    # The general search

    def _from_prover(self) -> Iterator[tuple[Op, tuple[str, Model | None]]]:
        groups = _independent(self._events)
        self._relevant = {unknown for event in self._events for unknown in symbols_of(event.holds)}
        self._is_plain = all(unknown.origin == "input" for unknown in self._relevant)
        for group in groups:
            prover = self._prover([event for event in group if event.kind != "obligation"])
            passing = prover.counterexample(False)
            if passing is None:
                self._base, groups = {}, [self._events]
                break
            self._base.update(passing)
        for group in groups:
            yield from self._search(group)

    def _prover(self, events: Sequence[Event]) -> Prover:
        prover = Prover(self._root.entry.options.budget)
        for event in events:
            prover.assume(event.holds)
        return prover

    def _search(self, group: list[Event]) -> Iterator[tuple[Op, tuple[str, Model | None]]]:
        checks: dict[Op, list[Event]] = {}
        for event in group:
            if event.kind == "check":
                checks.setdefault(event.op, []).append(event)
        if not any(op in self._needed for op in checks):
            return
        givens = [event for event in group if event.kind in ("assumption", "definition")]
        preconditions = [event for event in group if event.kind == "obligation"]
        holds = {op: and_(*[event.holds for event in events]) for op, events in checks.items()}
        unknowns = {unknown for condition in (e.holds for e in group) for unknown in symbols_of(condition)}
        base = {unknown: self._base[unknown] for unknown in unknowns if unknown in self._base}
        is_plain = all(unknown.origin == "input" for unknown in unknowns)
        found: dict[Op, tuple[str, Model | None]] = {}

        def attempt(prover: Prover, op: Op, claim: Bool, reason: str) -> None:
            # An input on which the ops before the check are defined is the better one.
            defined = and_(*[event.holds for event in preconditions if event.op.start < op.start])
            for goal in dict.fromkeys([implies(defined, claim), claim]):
                if (model := _modest_counterexample(prover, goal)) is not None:
                    changes = {
                        u: _value(model, u) for u in (*model, *base) if _value(model, u) != _value(base, u)
                    }
                    if confirmed := self._confirmed(op, changes, reason, is_plain):
                        found[op] = confirmed, changes
                        return

        prover, shadowed = self._prover(givens), set()
        for op in each_without_itself(list(holds), partial(_assuming, prover, holds)):
            if op in self._needed:
                attempt(prover, op, holds[op], ALONE)
                if op not in found and op not in self._guards and prover.proves(holds[op]):
                    shadowed.add(op)
        # What is known after a while loop is about its last iteration, so it cannot be given in advance.
        prover, may_fail = self._prover([event for event in givens if event.kind == "assumption"]), set()
        for event in (event for event in group if event.kind in ("check", "definition")):
            if event.kind == "check" and event.op in self._needed and event.op not in found:
                attempt(prover, event.op, event.holds, _SHADOWED if event.op in shadowed else _FIRST)
                if not prover.proves(event.holds):
                    may_fail.add(event.op)
            prover.assume(event.holds)
        for op in checks:
            if op in self._needed:
                yield (
                    op,
                    found.get(op) or (self._doubt(holds[op]) if op in may_fail else _NOT_DOMINATED, None),
                )

    def _probed(self, op: Op) -> tuple[str, Model | None]:
        """Try small inputs, since the solver's may rest on a state that a loop never reaches."""
        from shapecheck.analyses.probing import probe

        reasons = []

        def is_caught(model: Model) -> bool:
            if reason := self._confirmed(op, model, _FIRST, False):
                reasons.append(reason)
            return bool(reason)

        may_help = not self._is_plain and self._replayed_steps <= _MOST_REPLAYED_STEPS
        model = probe(self._root.entry, is_caught, _MOST_PROBES) if may_help else None
        if model is None:
            return _NOT_FOUND, None
        return reasons[-1], {u: value for u, value in model.items() if value != _value(self._base, u)}

    def _doubt(self, condition: Bool) -> str:
        sources = self._root.walk.unknowns.sources
        for origin, noun in (("opaque", "the result of"), ("data", "tensor data in")):
            if ops := [sources[unknown] for unknown in symbols_of(condition) if unknown.origin == origin]:
                op = min(ops, key=lambda op: op.start)
                line = self._outline.program.source.line(op.start)
                return f"it depends on {noun} {op.name} on line {line}, of which nothing more is known"
        return _NOT_FOUND

    def _confirmed(self, op: Op, changes: Model, reason: str, is_plain: bool) -> str | None:
        """What a run on plain integers shows, if the check fails in it and no earlier one does.

        The prover has evaluated the conditions on those integers, which is as good where they are `plain`
        functions of the inputs.
        """
        entry = self._root.entry
        if self._is_plain and (reason != ALONE or op not in self._guards):
            return reason
        if self._replayed_steps > _MOST_REPLAYED_STEPS:
            return _ON_DATA if is_plain else None
        try:
            inputs = concrete_inputs(entry, {**self._base, **changes}, self._relevant)
        except OverflowError:
            return None
        walk = Walk(self._outline, entry.function, entry.mode(exact=True)._replace(replay=True))
        entry.interpret(walk, inputs)
        self._replayed_steps += walk.steps + len(inputs.arguments)
        # A loop too long to run is summarised, which takes few steps and many proofs.
        self._replayed_steps += _STEPS_FOR_AN_INDUCTION * sum(
            scope.counter is not None for scope in {e.scope for e in walk.events}
        )
        events = [e for e in walk.events if e.kind in ("check", "assumption") and e.op not in self._removed]
        events = [event for event in events if event.holds is not True]
        first = next((event for event in events if event.holds is False), None)
        if first is None or first.op is not op or any(event.kind == "assumption" for event in events):
            return None
        others = [event.holds for event in events if event.op is not op]
        if any(holds is False for holds in others):
            return _FIRST if reason == ALONE else reason
        return _ON_DATA if others else ALONE if walk.is_complete else _FIRST


def _modest_counterexample(prover: Prover, claim: Bool) -> Model | None:
    """An empty tensor shows what a check is for better than one so large that its size overflows."""
    model = prover.counterexample(claim)
    huge = [u for u, size in (model or {}).items() if isinstance(u, Symbol) and u.extent and size > _MODEST]
    if not huge:
        return model
    modest = prover.counterexample(implies(and_(*[le(extent, _MODEST) for extent in huge]), claim))
    return model if modest is None else modest


def _value(model: Model, unknown: Symbol | Extents) -> Any:
    return model.get(unknown, default_value(unknown) if isinstance(unknown, Symbol) else {})


@contextmanager
def _assuming(prover: Prover, holds: dict[Op, Bool], checks: Sequence[Op]) -> Iterator[None]:
    with prover.scope():
        for check in checks:
            prover.assume(holds[check])
        yield


def _independent(events: list[Event]) -> list[list[Event]]:
    """The events in groups that share no symbol and no check, each in its order."""
    leaders: dict[object, object] = {}

    def leader(member: object) -> object:
        while (above := leaders.setdefault(member, member)) is not member:
            leaders[member] = member = leaders[above]
        return member

    keys = [event.op if event.kind == "check" else object() for event in events]
    for event, key in zip(events, keys):
        for unknown in symbols_of(event.holds):
            leaders[leader(key)] = leader(unknown)
    groups: dict[object, list[Event]] = {}
    for event, key in zip(events, keys):
        groups.setdefault(leader(key), []).append(event)
    return list(groups.values())
