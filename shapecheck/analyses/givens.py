"""What a trace takes as given, and whether any input satisfies it."""

from __future__ import annotations

from itertools import takewhile

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.errors import InputError
from shapecheck.interpreter.trace import Event, EventKind, Trace
from shapecheck.prover import Prover

CONTRACT: frozenset[EventKind] = frozenset({"assumption", "definition", "contract"})
"""What `verify` takes as given."""

WITH_CHECKS: frozenset[EventKind] = CONTRACT | frozenset[EventKind]({"check"})


def is_waived(kind: EventKind, given: frozenset[EventKind]) -> bool:
    """An erasable check that is assumed to pass is no goal, and a fact only for the users of its witness."""
    return kind == "erasable" and "check" in given


def refuse_contradictions(entry: EntryPoint, trace: Trace, given: frozenset[EventKind]) -> None:
    """Everything would be proved under contradictory assumptions, so those are an error that names them."""
    events = [event for event in trace.events if event.kind in given]
    if all(event.kind == "definition" for event in events):
        return
    prover = Prover(entry.options.budget)
    for position, event in enumerate(events):
        prover.assume(event.holds, position)
    if prover.consistent() is not False:
        return
    core = [events[position] for position in sorted(prover.needed(False))]
    culprits = [event for event in core if event.kind != "definition"]
    if culprits and not _can_fail_before(entry, trace, given, core[-1]):
        listed = " and ".join(_describe(entry, event) for event in culprits)
        place = next((entry.program.place(e.op) for e in culprits if e.kind != "assumption"), None)
        message = f"no input to @{entry.name} satisfies {listed} ({entry.inputs.domain})"
        raise InputError(message, place or entry.program.place(entry.function.op))


def _can_fail_before(entry: EntryPoint, trace: Trace, given: frozenset[EventKind], last: Event) -> bool:
    """A condition is worded for the runs that get that far, so the others may well satisfy it."""
    prover = Prover(entry.options.budget)
    for event in takewhile(lambda event: event is not last, trace.events):
        if event.kind in given:
            prover.assume(event.holds)
        elif event.kind in ("obligation", "check") and not prover.proves(event.holds):
            return True
    return False


def _describe(entry: EntryPoint, event: Event) -> str:
    if event.kind == "assumption":
        return f"the assumption '{event.label}'" if event.label else "the bound on element counts"
    noun = "shape assertion" if event.kind == "contract" else "assumed check"
    return f"the {noun} on line {entry.program.place(event.op).line}"
