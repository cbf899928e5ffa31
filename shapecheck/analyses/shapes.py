"""`shapes`: the shape and the shape contents of each value, in the inputs' symbols."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Unpack

from shapecheck.analyses.dimension_names import input_shapes, input_values
from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.findings import where
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.givens import CONTRACT, refuse_contradictions
from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.analyses.options import CommonOptions, Texts, parse_options, texts
from shapecheck.analyses.values.dependencies import Dependencies
from shapecheck.analyses.values.listing import definitions, lines_of
from shapecheck.analyses.values.observing import (
    Observation,
    Observer,
    Sighting,
    named_sizes,
    observe,
    simplified_by_name,
)
from shapecheck.analyses.values.results import (
    EqualDimensions,
    FunctionShapes,
    Shapes,
    ValueShape,
    no_such_value,
    split_name,
)
from shapecheck.analyses.values.wording import Wording
from shapecheck.interpreter.inputs import named
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Function, Op, Value
from shapecheck.prover import Prover
from shapecheck.terms import Int, eq

_MOST_COMPARED = 40
"""Past this many distinct sizes, dimensions are grouped by their simplified form alone."""


@rarely_collecting
def shapes(source: ProgramSource, *, value: Texts = (), **common: Unpack[CommonOptions]) -> Shapes:
    """Give each value's shape, and the contents of small integer tensors, as Python expressions.

    Each holds on every run that computes the value. With `value`, as in "y" or "@callee:y", only what those
    values depend on is interpreted.
    """
    options = parse_options(common)
    entries = entry_points(load(source, options.split_input_file), options)
    if not (names := texts(value)):
        return Shapes(tuple(_Describer(entry).result() for entry in entries))
    graphs = [Dependencies(entry.program, entry.function) for entry in entries]
    found = [[_values_named(name, graph) for name in names] for graph in graphs]
    for name, matches in zip(names, zip(*found)):
        if not any(matches):
            raise no_such_value(name, [known.name for graph in graphs for known in graph.homes])
    results = []
    for entry, graph, each in zip(entries, graphs, found):
        if wanted := [match for matches in each for match in matches]:
            assumed = [place for statement in entry.statements for place in statement.definitions.values()]
            ops = [*graph.assertions(wanted), *(place.ready for place in assumed)]
            only = graph.needed([*wanted, *(place.value for place in assumed)], ops)
            results.append(_Describer(entry, only, {match: graph.homes[match] for match in wanted}).result())
    return Shapes(tuple(results))


def _values_named(name: str, graph: Dependencies) -> list[Value]:
    """Those in the entry point if it has any, or else those in the functions that it calls."""
    function, bare = split_name(name)
    entry = graph.functions[0]
    found = [
        value
        for value, home in graph.homes.items()
        if value.name and bare in (value.name, value.name.partition("#")[0]) and function in (None, home.name)
    ]
    own = [value for value in found if graph.homes[value] is entry]
    if not own and function in (None, entry.name) and entry.body:
        returned = entry.body.blocks[0].ops[-1].operands
        own = [value for position, value in enumerate(returned) if bare in ("result", f"result{position}")]
    return own or found


class _Describer:
    def __init__(
        self, entry: EntryPoint, only: set[Op] | None = None, wanted: dict[Value, Function] | None = None
    ) -> None:
        self._entry = entry
        self._wanted = wanted
        self._observation = observation = _observed(entry, only)
        refuse_contradictions(entry, observation.trace, CONTRACT)
        self._wording = Wording(entry, observation.trace)
        self._seen: dict[Value, list[tuple[Sighting, Tensor]]] = defaultdict(list)
        for sighting in observation.sightings:
            for value, tensor in zip(sighting.values, sighting.tensors):
                self._seen[value].append((sighting, tensor))

    def result(self) -> FunctionShapes:
        entry, observation, wording, wanted = self._entry, self._observation, self._wording, self._wanted
        homes = wanted.values() if wanted else (frame.function for frame in observation.trace.frames)
        functions = sorted(dict.fromkeys(homes), key=lambda function: function.op.start)
        values = {value: known for function in functions for value, known in self._values_in(function)}
        lines = [line for each in functions for line in lines_of(entry.program, each, values, not wanted)]
        prover = observation.prover_at(len(observation.trace.events))
        failure = self._failure(prover)
        outputs = None
        if observation.results is not None and not wanted and not failure:
            outputs = [wording.written(result.shape) for result in observation.results]
        has_limits = any(event.kind == "limit" for event in observation.trace.events)
        return FunctionShapes(
            entry.file,
            entry.name,
            input_shapes(entry, wording.names),
            input_values(entry, wording.names),
            outputs,
            tuple(values.values()),
            tuple(lines),
            () if failure else tuple(self._equal_dimensions(prover)),
            wording.legend,
            str(entry.inputs.domain) + (", as long as no size overflows" if has_limits else ""),
            tuple(dict.fromkeys(e.complaint() for e in observation.trace.events if e.kind == "gap")),
            failure,
        )

    def _values_in(self, function: Function) -> Iterator[tuple[Value, ValueShape]]:
        source = self._entry.program.source
        for op, defined in definitions(function):
            for value in defined:
                if value in (self._wanted or self._seen):
                    seen = self._seen.get(value, [])
                    cases = tuple(map(self._wording.case, dict.fromkeys(tensor for _, tensor in seen)))
                    line = source.line(value.start) if op.node is None else None
                    place = function.name, value.type.kind, line, op.node
                    yield value, ValueShape(value.name, *place, cases, self._observation, seen)

    def _failure(self, prover: Prover) -> str | None:
        if not self._observation.never_returns and not prover.obviously(False):
            return None
        for event in self._observation.trace.events:
            if event.is_violated and event.kind in Machine.stops:
                place = where(self._entry.program.place(event.op))
                return f"{event.op.name} {place} always fails: {event.complaint()}"
        return "no input meets all of its requirements"

    def _equal_dimensions(self, prover: Prover) -> Iterator[EqualDimensions]:
        classes: dict[Int, list[str]] = {}
        names = named_sizes(self._entry)
        for name, tensor in self._compared():
            for axis, size in enumerate(tensor.shape if isinstance(tensor.shape, tuple) else ()):
                if not isinstance(size, int):
                    size = simplified_by_name(prover, size, names)
                    if size not in classes and len(classes) < _MOST_COMPARED:
                        size = next((other for other in classes if prover.proves(eq(size, other))), size)
                    classes.setdefault(size, []).append(f"{name}.shape[{axis}]")
        for size, members in classes.items():
            if len(members) > 1:
                yield EqualDimensions(str(self._wording.expression(size)), tuple(members))

    def _compared(self) -> Iterable[tuple[str, Tensor]]:
        entry = self._entry
        yield from named(entry.function, entry.inputs.arguments)
        if self._wanted is None:
            results = self._observation.results or []
            yield from zip(_result_names(entry, len(results)), results)
        for value in self._wanted or ():
            seen = self._seen.get(value, [])
            if len(seen) == 1 and not seen[0][0].scope.iteration and value not in entry.function.arguments:
                yield value.name, seen[0][1]


def _observed(entry: EntryPoint, only: set[Op] | None) -> Observation:
    """On ideal integers, unless an overflow is certain."""
    observation = observe(Observer(entry, only=only))
    if any(event.kind == "limit" and event.condition is False for event in observation.trace.events):
        return observe(Observer(entry, exact=True, only=only))
    return observation


def _result_names(entry: EntryPoint, count: int) -> Sequence[str]:
    if entry.program.format == "onnx" and entry.function.body:
        return [value.name for value in entry.function.body.blocks[0].ops[-1].operands]
    return ["result"] if count == 1 else [f"result{position}" for position in range(count)]
