"""`requires`: exactly which inputs does this program accept?"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple, Unpack

from shapecheck.analyses import findings
from shapecheck.analyses.conditions.causes import Cause, causes_of, plain_cause
from shapecheck.analyses.conditions.needs import DEMANDS, Doubt, Need, needs_of, without_parameters
from shapecheck.analyses.conditions.phrasing import Phraser
from shapecheck.analyses.conditions.shortening import shortened
from shapecheck.analyses.conditions.ties import Ties, ties_of
from shapecheck.analyses.dimension_names import Listing, Names, dimension_names, input_shapes, input_values
from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.givens import refuse_contradictions
from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.analyses.options import CommonOptions, parse_options
from shapecheck.analyses.results import Finding, FunctionResult
from shapecheck.analyses.verifier import Verifier
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.trace import Event, Scope, Trace
from shapecheck.terms import Bool, Symbol, and_, conjuncts, eq, show, substitute

LONGEST_PART = 20_000
"""In characters. A longer part is left out, and the condition is then not exact."""

_LONGEST_WITH_OVERFLOW = 400
_SHARE_FOR_LIMITS = 100


class Part(NamedTuple):
    text: str
    condition: Bool
    causes: tuple[Cause, ...]
    is_tie: bool = False
    """Whether `inputs` states it, by giving two dimensions one name, so that `requires` does not."""


class InputCondition(NamedTuple):
    """What one entry point requires. No input outside it runs; if it is `exact`, all inside it do."""

    file: str
    function: str
    inputs: Listing
    """The shape of each tensor argument, in the symbols of the condition."""
    values: Listing
    """The symbols for what integer arguments hold."""
    requires: str
    """The condition as a Python expression."""
    parts: tuple[Part, ...]
    findings: tuple[Finding, ...]
    """What may still fail when the condition holds."""
    limits: tuple[Finding, ...]
    """Failures within the condition that need an overflow or a rounded float."""
    domain: str
    notes: tuple[str, ...]
    entry: EntryPoint
    names: Names
    """What each symbol of `condition` is called."""

    @property
    def exact(self) -> bool:
        return not self.findings

    @property
    def condition(self) -> Bool:
        """The condition as a term over the entry point's input symbols."""
        return and_(*[part.condition for part in self.parts])


class InputConditions(NamedTuple):
    results: tuple[InputCondition, ...]
    """One for each entry point."""

    @property
    def exact(self) -> bool:
        return all(result.exact for result in self.results)


@rarely_collecting
def requires(source: ProgramSource, **common: Unpack[CommonOptions]) -> InputConditions:
    """The condition on a program's inputs under which it does not fail, and the op behind each part of it."""
    options = parse_options(common)
    entries = entry_points(load(source, options.split_input_file), options)
    return InputConditions(tuple(map(input_condition, entries)))


def input_condition(entry: EntryPoint) -> InputCondition:
    trace = entry.interpret()
    refuse_contradictions(entry, _before_any_demand(trace), frozenset({"assumption"}))
    ideal = _condition_of(entry, trace)
    if not ideal.exact or ideal.condition is False or all(event.kind != "limit" for event in trace.events):
        return ideal
    verified = _with_overflow(entry, trace, ideal.condition)
    if verified.verdict == "proved":
        return ideal._replace(limits=verified.limits)
    # An overflow that trips a check is a failure and no limit, so the condition must speak of it.
    if len(ideal.requires) <= _LONGEST_WITH_OVERFLOW:
        wrapping = entry.interpret(Machine(entry.program, entry.function, entry.mode(exact=True)))
        real = _condition_of(entry, wrapping)
        if real.exact and len(real.requires) <= _LONGEST_WITH_OVERFLOW:
            return real._replace(notes=(f"if nothing overflowed, the condition would be {ideal.requires}",))
    return ideal._replace(findings=verified.findings, limits=verified.limits)


def _before_any_demand(trace: Trace) -> Trace:
    """A later assumption may be false only because the program has already failed."""
    ends = (i for i, event in enumerate(trace.events) if event.kind in DEMANDS - {"assumption"})
    return trace._replace(events=trace.events[: next(ends, None)])


def _condition_of(entry: EntryPoint, trace: Trace) -> InputCondition:
    ties = ties_of(entry, trace)
    names, budget = ties.renamed(dimension_names(entry)), entry.options.budget
    needs, doubts = needs_of(trace, budget)
    shapes, values = input_shapes(entry, names), input_values(entry, names)
    listed = {dim for dims in (*shapes.values(), *values.values()) for dim in dims if isinstance(dims, list)}
    named = (size for size in entry.inputs.names.values() if isinstance(size, Symbol))
    needs = without_parameters(needs, [size for size in named if names[size] not in listed])
    clauses, phraser = shortened(_with_ties(needs, ties), list(names), budget), Phraser(names)
    if any(clause.condition is False for clause in clauses):
        doubts = []
    for clause in [c for c in clauses if len(show(c.condition, names, LONGEST_PART)) >= LONGEST_PART]:
        clauses.remove(clause)
        doubts.append(Doubt(clause.sources[0].event, f"it takes over {LONGEST_PART:,} characters to state"))
    clauses.sort(key=lambda clause: phraser.reading_order(clause.condition))
    parts = tuple(
        Part(phraser.phrase(clause.condition), clause.condition, causes)
        for clause, causes in zip(clauses, causes_of(entry, clauses, needs, names))
    )
    found = {(doubt.event.op, doubt.event.label): _finding(entry, trace, doubt, names) for doubt in doubts}
    return InputCondition(
        entry.file,
        entry.name,
        shapes,
        values,
        phraser.conjunction([part.condition for part in parts]),
        (*parts, *_tie_parts(entry, ties, names)),
        tuple(found.values()),
        (),
        str(entry.inputs.domain),
        (),
        entry,
        names,
    )


def _with_ties(needs: list[Need], ties: Ties) -> list[Need]:
    return [
        need._replace(condition=part)
        for need in needs
        for part in conjuncts(substitute(need.condition, ties.twins))
        if part is not True
    ]


def _tie_parts(entry: EntryPoint, ties: Ties, names: Names) -> Iterator[Part]:
    for size, twin in ties.twins.items():
        cause = plain_cause(entry, ties.events[size])
        yield Part(f"{size.name} == {names[twin]}", eq(size, twin), (cause,), is_tie=True)


def _finding(entry: EntryPoint, trace: Trace, doubt: Doubt, names: Names) -> Finding:
    event = doubt.event
    if event.kind == "gap":
        return findings.finding(entry, event, "unknown", event.complaint())
    goal = event.label or show(event.condition, names, 160)
    reason = doubt.reason or findings.doubt(entry, trace, event)
    return findings.finding(entry, event, "unknown", f"the condition leaves out {goal}: {reason}")


def _with_overflow(entry: EntryPoint, trace: Trace, condition: Bool) -> FunctionResult:
    """What `verify` says under the condition, which is known to make each demand hold on ideal integers."""
    narrowed = copy(entry)
    narrowed.inputs = entry.inputs._replace(facts=[*entry.inputs.facts, condition])
    if all(event.kind not in ("check", "erasable") for event in trace.events):
        # Only the wording of a limit is at stake.
        narrowed.options = entry.options._replace(budget=max(entry.options.budget // _SHARE_FOR_LIMITS, 1))
    events: list[Event] = [
        trace.events[0]._replace(kind="definition", condition=condition, scope=_root(trace))
    ]
    for event in trace.events:
        if event.kind in DEMANDS:
            events.append(event._replace(kind="definition"))
        if event.kind != "gap":
            events.append(event)
    return Verifier(narrowed).result(trace._replace(events=events))


def _root(trace: Trace) -> Scope:
    scope = trace.events[0].scope
    while scope.parent:
        scope = scope.parent
    return scope
