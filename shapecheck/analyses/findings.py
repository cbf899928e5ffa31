"""Put a failure or a doubt into words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.results import Finding
from shapecheck.errors import Place
from shapecheck.interpreter.trace import Event, Frame, Trace
from shapecheck.interpreter.values import Tensor
from shapecheck.requirements import Requirement, describe
from shapecheck.terms import IntTerm, Model, Symbol, Unranked, evaluate, resolve, show, symbols_of

_LONGEST_FORMULA = 160

_DOUBTS = {
    "opaque": "it depends on the result of {}, which is not followed",
    "data": "it depends on tensor data, by way of {}",
    "estimate": "it depends on the result of {}, which is only estimated on symbols",
    "loop": "what is known of the iterations of {} is not enough, and no failing input was found",
}


def finding(entry: EntryPoint, event: Event, verdict: Any, message: str) -> Finding:
    name = "--prove" if event.kind == "claim" else event.op.name
    return Finding(
        verdict, name, entry.program.place(event.op), message, calls=tuple(_calls(entry, event.frame))
    )


def _calls(entry: EntryPoint, frame: Frame | None) -> Iterator[Place]:
    while frame and frame.call:
        yield entry.program.place(frame.call)
        frame = frame.caller


def where(place: Place) -> str:
    return f"at node {place.node}" if place.node is not None else f"on line {place.line}"


def risk(event: Event) -> str:
    """What could not be ruled out, with each fresh symbol named after a value that holds it."""
    if event.label or not event.requirements:
        return f"cannot prove {event.label or 'the check'}"
    names: dict[Any, str] = {}
    for operand in event.op.operands:
        value = event.frame.values.get(operand) or Tensor(())
        for field, entries in ((".shape", value.shape), ("", value.contents)):
            for position, entry in enumerate(entries if isinstance(entries, tuple) else ()):
                if isinstance(entry, Symbol) and entry.origin != "input":
                    names.setdefault(entry, operand.name + field + (f"[{position}]" if value.shape else ""))
    return f"cannot rule out a failure ({event.requirements[-1].sentence(names=names)})"


def doubt(entry: EntryPoint, trace: Trace, event: Event) -> str:
    """Why a solver's model of a failure is no counterexample."""
    unknowns = symbols_of(event.holds)
    for origin, reason in _DOUBTS.items():
        sources = [
            op for unknown, op in trace.sources.items() if unknown in unknowns and _origin(unknown) == origin
        ]
        if sources:
            return reason.format(f"{sources[0].name} {where(entry.program.place(sources[0]))}")
    return "the input that the solver found does not certainly fail when replayed"


def _origin(unknown: Any) -> str:
    return str(unknown.origin)


def origins(entry: EntryPoint, event: Event, model: Model, message: str) -> tuple[str, ...]:
    """Where the numbers of a replay's message come from, by the symbolic event that the model breaks."""
    broken = next((part for part in event.requirements if not evaluate(part.condition, model)), None)
    if broken is None or not message.startswith(broken.sentence(model)):
        return ()
    names: dict[Any, str] = {
        unknown: "iteration" for unknown in symbols_of(event.condition) if unknown.origin == "loop"
    }
    if len(names) > 1 or any(
        unknown.origin in ("data", "opaque") for unknown in symbols_of(broken.condition)
    ):
        return ()
    lines = []
    for detail in _worth_explaining(broken):
        taken = resolve(detail, model)
        formula = show(taken if symbols_of(taken) else detail, names, _LONGEST_FORMULA)
        lines.append(f"{describe(detail, model)} is {formula}{_carrier(entry, event, detail)}")
    if not lines and not isinstance(broken.condition, bool) and not event.label:
        lines.append(f"it needs {show(broken.condition, names, _LONGEST_FORMULA)}")
    lines += [f"iteration is {evaluate(unknown, model)}, counting from 0" for unknown in names]
    return tuple(dict.fromkeys(lines))


def _worth_explaining(requirement: Requirement) -> list[Any]:
    numbers = [detail for detail in requirement.details if isinstance(detail, IntTerm)]
    shapes = [
        tuple(detail) if isinstance(detail, list) else detail
        for detail in requirement.details
        if isinstance(detail, Unranked)
        or (type(detail) in (tuple, list) and _has_more_terms(detail, numbers))
    ]
    return numbers if len(numbers) > 1 else numbers + shapes


def _has_more_terms(shape: Any, explained: list[IntTerm]) -> bool:
    return any(isinstance(dim, IntTerm) and dim not in explained for dim in shape)


def _carrier(entry: EntryPoint, event: Event, detail: Any) -> str:
    """The operand that brings a number or shape to the op."""
    for operand in event.op.operands:
        value = event.frame.values.get(operand)
        for part in (value.contents, value.shape) if value else ():
            if part == detail or (isinstance(part, tuple) and detail in part):
                if operand in entry.function.arguments:
                    return ""
                if entry.program.format == "onnx":
                    return f", through {operand.name}"
                return f", through %{operand.name} on line {entry.program.source.line(operand.start)}"
    return ""
