"""Replay a counterexample, and keep the values on its way."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from copy import copy
from typing import Any

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.pages.listing import Listing, observed
from shapecheck.analyses.pages.sections import Key, Run
from shapecheck.analyses.results import Counterexample
from shapecheck.analyses.values.wording import Wording
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.trace import Event, Frame
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Value


def run_of(entry: EntryPoint, listing: Listing, example: Counterexample, failing: Collection[Key]) -> Run:
    """The run ends at the first failure on one of the `failing` rows, or at its own end without any."""
    concrete = copy(entry)
    concrete.inputs = _inputs(entry, example)
    observation = observed(concrete, replays=True)
    events = observation.trace.events
    suspects = [at for at, e in enumerate(events) if e.kind != "limit" and listing.key(e.op) in failing]
    # In a loop that is too long to run, no event is plainly false.
    end = next((at for at in suspects if events[at].is_violated), suspects[-1] if suspects else len(events))
    sightings = [sighting for sighting in observation.sightings if sighting.position <= end]
    values = listing.values(observation, Wording(entry, observation.trace), sightings, only_last=True)
    return Run(values, frozenset(_path(listing, events[end]) if end < len(events) else ()))


def _inputs(entry: EntryPoint, example: Counterexample) -> Inputs:
    def concrete(name: str, value: Tensor) -> Tensor:
        if value.members:
            members = (concrete(f"{name}[{at}]", member) for at, member in enumerate(value.members))
            return value._replace(members=tuple(members))
        if value.element.kind == "witness":
            return value
        given = example.values.get(name)
        contents = None if given is None else tuple(_flat(given))
        shape = example.shapes.get(name, [len(given)] if isinstance(given, list) else [])
        return value._replace(shape=tuple(shape), contents=contents)

    pairs = zip(entry.function.arguments, entry.inputs.arguments)
    names: Any = dict(example.dimensions)
    return entry.inputs._replace(arguments=[concrete(a.name, v) for a, v in pairs], names=names, facts=[])


def _flat(entries: Any) -> Iterator[Any]:
    if isinstance(entries, list):
        for entry in entries:
            yield from _flat(entry)
    else:
        yield entries


def _path(listing: Listing, failure: Event) -> Iterator[Key]:
    """The rows that the failing op's operands come from, and the calls that lead to it."""
    pending: list[Value] = list(failure.op.operands)
    passed: dict[Value, Value] = {}
    frame: Frame | None = failure.frame
    while frame and frame.call:
        yield listing.key(frame.call)
        passed.update(zip(frame.function.arguments, frame.call.operands))
        frame = frame.caller
    seen = set()
    while pending:
        value = pending.pop()
        if value in seen or value not in listing.makers:
            continue
        seen.add(value)
        yield listing.key_of_value(value)
        maker = listing.makers[value]
        pending += [passed[value]] if value in passed else maker.operands
        if value in maker.results:
            ends = (block.ops[-1] for region in maker.regions for block in region.blocks if block.ops)
            pending += [operand for end in ends for operand in end.operands]
