"""`smt`: what `verify` has to prove, as SMT-LIB 2 for any solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple, Unpack

from shapecheck.analyses import findings
from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.givens import CONTRACT, WITH_CHECKS, refuse_contradictions
from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.analyses.options import CommonOptions, Texts, is_overflow_error, parse_options, texts
from shapecheck.errors import Place
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.trace import Event, EventKind, Trace
from shapecheck.prover import Prover, script
from shapecheck.prover.facts import in_order, nearest_first
from shapecheck.terms import Bool, conjuncts, symbols_of

_WIDEST_SOURCE = 200
_CHECKS: frozenset[EventKind] = frozenset({"check", "erasable"})
_GOALS: frozenset[EventKind] = _CHECKS | frozenset[EventKind]({"obligation", "claim"})
_NOUNS = {
    "obligation": "obligation",
    "check": "check",
    "erasable": "check",
    "claim": "claim",
    "contract": "shape assertion",
    "assumption": "assumption",
    "definition": "known result",
    "limit": "absence of overflow",
}


class Query(NamedTuple):
    kind: str
    """`obligation`, `check` or `claim`."""
    op: str
    place: Place
    wraps: bool
    """Whether integers wrap as the machine's do. Otherwise the query supposes that nothing has overflowed."""
    script: str
    """Standalone, and `unsat` exactly when the goal is proved."""


class FunctionQueries(NamedTuple):
    file: str
    function: str
    queries: tuple[Query, ...]
    domain: str
    notes: tuple[str, ...]
    """What has no query, and why."""


class Export(NamedTuple):
    results: tuple[FunctionQueries, ...]
    """One for each entry point."""

    @property
    def queries(self) -> list[Query]:
        return [query for result in self.results for query in result.queries]


@rarely_collecting
def smt(
    source: ProgramSource,
    *,
    prove: Texts = (),
    assume_checks: bool = False,
    overflow: Literal["limit", "error"] = "limit",
    **common: Unpack[CommonOptions],
) -> Export:
    """A query for each obligation, check and claim of a program. The options are those of `verify`."""
    overflow_fails = is_overflow_error(overflow)
    options = parse_options(common)
    entries = entry_points(load(source, options.split_input_file), options, texts(prove))
    return Export(tuple(_export(entry, assume_checks, overflow_fails) for entry in entries))


def _export(entry: EntryPoint, assume_checks: bool, overflow_fails: bool) -> FunctionQueries:
    trace = entry.interpret()
    refuse_contradictions(entry, trace, WITH_CHECKS if assume_checks else CONTRACT)
    goals = _GOALS - _CHECKS if assume_checks else _GOALS
    queries = list(_queries(entry, trace, goals, wraps=False))
    # As in `verify`, an overflow is a failure where it trips a check.
    after_overflow = goals if overflow_fails else goals & _CHECKS
    if after_overflow and any(event.kind == "limit" for event in trace.events):
        wrapping = entry.interpret(Machine(entry.program, entry.function, entry.mode(exact=True)))
        queries += _queries(entry, wrapping, after_overflow, wraps=True)
    notes = ["an obligation that folds to true, or repeats an earlier one, needs no query"]
    for event in trace.events:
        if event.kind in goals and event.holds is True:
            notes.append(f"{_described(entry, event)} folds to true, and needs no query")
        elif event.kind == "gap":
            place = findings.where(entry.program.place(event.op))
            notes.append(f"no query covers what happens {place}: {event.complaint()}")
    domain = str(entry.inputs.domain) + (", checks assumed to pass" if assume_checks else "")
    return FunctionQueries(entry.file, entry.name, tuple(queries), domain, tuple(dict.fromkeys(notes)))


def _queries(entry: EntryPoint, trace: Trace, goals: Container[EventKind], wraps: bool) -> Iterator[Query]:
    facts = _Facts()
    prover = Prover()
    for event in trace.events:
        holds = event.holds
        if holds is True or event.kind == "gap":
            continue
        if event.kind in goals:
            bearing = [(fact, _described(entry, origin)) for fact, origin in facts.bearing_on(holds)]
            title = _title(entry, trace, event, wraps)
            found = findings.finding(entry, event, "unknown", "")
            yield Query(_NOUNS[event.kind], found.op, found.place, wraps, script(bearing, holds, title))
        is_fact = event.kind != "claim" and (event.kind != "erasable" or "erasable" in goals)
        # What plainly follows from the facts would only lengthen later queries.
        if is_fact and not (wraps and event.kind == "limit") and not prover.obviously(holds):
            prover.assume(holds)
            facts.add(holds, event)


class _Facts:
    def __init__(self) -> None:
        self._parts: list[tuple[Bool, Event]] = []
        self._touching: dict[object, list[int]] = defaultdict(list)

    def add(self, fact: Bool, event: Event) -> None:
        for part in conjuncts(fact):
            for unknown in symbols_of(part):
                self._touching[unknown].append(len(self._parts))
            self._parts.append((part, event))

    def bearing_on(self, goal: Bool) -> list[tuple[Bool, Event]]:
        """Those that shared symbols connect to the goal, or all where only a contradiction helps."""
        if goal is False or any(part is False for part, _ in self._parts[-1:]):
            return self._parts
        connected = nearest_first(
            symbols_of(goal), self._touching.__getitem__, lambda index: symbols_of(self._parts[index][0])
        )
        return [self._parts[index] for index in sorted(connected)]


def _described(entry: EntryPoint, event: Event) -> str:
    if event.label:
        return f"the {_NOUNS[event.kind]} '{event.label}'"
    return f"the {_NOUNS[event.kind]} of {event.op.name} {findings.where(entry.program.place(event.op))}"


def _title(entry: EntryPoint, trace: Trace, event: Event, wraps: bool) -> str:
    lines = [f"@{entry.name} in {entry.file}: {_described(entry, event)}"]
    place = entry.program.place(event.op)
    if place.text.strip() and not event.label:
        lines.append(f"    {place.text.strip()[:_WIDEST_SOURCE]}")
    lines += [
        f"It is called {findings.where(call)}." for call in findings.finding(entry, event, "", "").calls
    ]
    if wraps:
        lines.append("Integers wrap here, as they do on the machine.")
    for unknown in in_order(symbols_of(event.holds)):
        if op := trace.sources.get(unknown):
            origin = f"{op.name} {findings.where(entry.program.place(op))}"
            lines.append(
                f"{unknown.name} is no input but comes from {origin}, so sat may be no real failure."
            )
    return "\n".join(lines)
