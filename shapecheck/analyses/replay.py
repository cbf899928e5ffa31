"""Run a function on the plain integers of a model, to see whether it really fails."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.givens import is_waived
from shapecheck.analyses.results import Counterexample
from shapecheck.interpreter.inputs import Inputs, named
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.trace import Event, EventKind, Trace
from shapecheck.interpreter.values import LONGEST_SHAPE, Tensor
from shapecheck.program import Op
from shapecheck.prover import Prover
from shapecheck.terms import Model, Symbol, Term, Unranked, evaluate, not_, symbols_of


def concrete_inputs(entry: EntryPoint, model: Model, relevant: Container[object] | None = None) -> Inputs:
    """The inputs that a model gives. Contents with no `relevant` symbol stay unknown data.

    Raises OverflowError where a rank is too large to write down.
    """
    inputs, done = entry.inputs, dict[Term, Any]()

    def concrete(value: Tensor, is_shape: bool) -> Tensor:
        shape, contents = evaluate(value.shape, model, done), value.contents
        if contents is not None and shape and not is_shape:
            is_long = isinstance(contents, Unranked) and shape[0] > LONGEST_SHAPE
            if is_long or (relevant is not None and not any(s in relevant for s in _own_symbols(contents))):
                contents = None
        members = tuple(concrete(member, False) for member in value.members)
        known = None if contents is None else evaluate(contents, model, done)
        return value._replace(shape=shape, contents=known, members=members)

    arguments = [
        concrete(value, argument in inputs.shapes or argument.type.kind == "shape")
        for argument, value in zip(entry.function.arguments, inputs.arguments)
    ]
    names: dict[str, Any] = {name: evaluate(size, model, done) for name, size in inputs.names.items()}
    return inputs._replace(arguments=arguments, names=names, facts=[evaluate(f, model) for f in inputs.facts])


def _own_symbols(contents: Any) -> list[object]:
    """Those of the elements, leaving out that of the length."""
    return [s for s in symbols_of(contents) if not (isinstance(contents, Unranked) and isinstance(s, Symbol))]


def as_counterexample(entry: EntryPoint, inputs: Inputs) -> Counterexample:
    kinds = {argument.name: argument.type.kind for argument in entry.function.arguments}
    shapes: dict[str, Any] = {}
    values: dict[str, Any] = {}
    for name, value in named(entry.function, inputs.arguments):
        kind = kinds.get(name, "tensor")
        if kind in ("tensor", "value_shape"):
            shapes[name] = list(value.dims)
        if value.contents is not None and kind != "witness":
            values[name] = _nested(list(value.ints), value.dims)
    names: Any = inputs.names
    return Counterexample(shapes, values, dict(names))


def _nested(entries: list[Any], dims: Any) -> Any:
    if len(dims) < 2:
        return entries if dims else entries[0]
    step = len(entries) // max(dims[0], 1)
    return [_nested(entries[row * step : (row + 1) * step], dims[1:]) for row in range(dims[0])]


def replay(
    entry: EntryPoint,
    inputs: Inputs,
    *,
    exact: bool = True,
    patient: bool = True,
    iterations: Mapping[Op, int] = {},
) -> Trace:
    mode = entry.mode(exact=exact)._replace(
        replay=True, patient=patient, summarise=True, iterations=iterations
    )
    return entry.interpret(Machine(entry.program, entry.function, mode), inputs)


class Failure(NamedTuple):
    event: Event
    overflow: Event | None
    """The first overflow or rounding on the way there."""


def first_failure(trace: Trace, given: frozenset[EventKind], suspect: Event | None = None) -> Failure | None:
    """Where a replay certainly fails, provided that it certainly satisfies what is `given` until then.

    An event that still depends on tensor data counts only if it is the suspect and fails for all data.
    A claim counts only if it is the suspect.
    """
    overflow, broken_claim, prover = None, None, Prover()
    for event in trace.events:
        holds = event.holds
        if holds is True or event.kind == "gap" or is_waived(event.kind, given):
            continue
        is_suspect = suspect is not None and event.op is suspect.op and event.label == suspect.label
        if event.kind == "limit":
            overflow = overflow or event
        elif event.kind == "definition":
            prover.assume(holds)
        elif event.kind in given:
            if holds is False or not prover.proves(holds):
                return None
        elif prover.proves(not_(holds)) if is_suspect else (holds is False and event.kind != "claim"):
            # Definitions contradict each other after a loop that never ends.
            if not prover.consistent():
                return None
            if event.kind != "claim":
                return broken_claim or Failure(event, overflow)
            # The run goes on, and must satisfy what is given later too.
            broken_claim = broken_claim or Failure(event, overflow)
    return broken_claim
