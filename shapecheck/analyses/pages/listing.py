"""The rows of an entry point and of the functions that it calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.pages.sections import Key, Row, Status
from shapecheck.analyses.values.listing import definitions
from shapecheck.analyses.values.observing import Observation, Observer, Sighting, observe
from shapecheck.analyses.values.results import ValueShape
from shapecheck.analyses.values.wording import Wording
from shapecheck.errors import Place
from shapecheck.interpreter.machine import MOST_STEPS
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Function, Op, SymbolRef, Value, walk

_MOST_STEPS_SHOWN = 300_000


def observed(entry: EntryPoint, replays: bool = False) -> Observation:
    observer = Observer(entry, exact=replays)
    observer.mode = observer.mode._replace(replay=replays)
    # Every step is kept, so a call tree that `verify` only summarises is cut short.
    observer.steps = MOST_STEPS - _MOST_STEPS_SHOWN
    return observe(observer)


def named_functions(entry: EntryPoint, op: Op, caller: Function) -> Iterator[Function]:
    """Those with a body that an op's attributes refer to."""
    for value in op.attributes.values():
        for symbol in value if type(value) is tuple else (value,):
            if (
                isinstance(symbol, SymbolRef)
                and (found := entry.program.resolve(symbol, caller))
                and found.body
            ):
                yield found


class Listing:
    def __init__(self, entry: EntryPoint) -> None:
        self._program = entry.program
        self._functions = functions = [entry.function]
        for function in functions:
            assert function.body is not None
            callees = (
                callee for op in walk(function.body) for callee in named_functions(entry, op, function)
            )
            functions += [callee for callee in dict.fromkeys(callees) if callee not in functions]
        self.makers: dict[Value, Op] = {}
        """The op of each result, and of each argument of a block."""
        self._nodes: dict[Op, Key] = {}
        for function in functions:
            for op, values in definitions(function):
                self.makers.update(dict.fromkeys(values, op))
                if op.node is not None and not _is_no_node(op):
                    self._nodes[op] = len(self._nodes) + 1
        self._labels: dict[str | None, list[Op]] = defaultdict(list)
        for op in self._nodes:
            self._labels[op.node].append(op)

    def key(self, op: Op) -> Key:
        return self._program.source.line(op.start) if op.node is None else self._nodes.get(op, 0)

    def keys_at(self, place: Place, name: str | None = None) -> list[Key]:
        """One, unless nodes share their name and their operator."""
        if place.node is None:
            return [place.line or 0]
        return [self._nodes[op] for op in self._labels[place.node] if name in (None, op.name)]

    def key_of_value(self, value: Value) -> Key:
        is_text = self._program.format == "mlir"
        return self._program.source.line(value.start) if is_text else self.key(self.makers[value])

    def values(
        self,
        observation: Observation,
        wording: Wording,
        sightings: Iterable[Sighting],
        only_last: bool = False,
    ) -> dict[Key, list[ValueShape]]:
        is_cut_short = observation.is_cut_short
        seen: dict[Value, dict[Tensor, Sighting]] = defaultdict(dict)
        for sighting in sightings:
            if is_cut_short and sighting.scope.iteration:
                continue  # The pass over that loop may rest on an invariant that does not hold.
            for value, tensor in zip(sighting.values, sighting.tensors):
                if only_last:
                    seen[value].clear()
                seen[value].setdefault(tensor, sighting)
        found = defaultdict(list)
        for value, tensors in seen.items():
            if value in self.makers:
                function = next(iter(tensors.values())).frame.function.name
                cases, key = tuple(map(wording.case, tensors)), self.key_of_value(value)
                found[key].append(
                    ValueShape(value.name, function, value.type.kind, key, None, cases, observation, ())
                )
        return found

    def rows(
        self, values: Mapping[Key, list[ValueShape]], statuses: Iterable[tuple[Key, Status]] = ()
    ) -> list[Row]:
        order, worst = get_args(Status), dict[Key, Status]()
        for key, status in statuses:
            worst[key] = min(status, worst.get(key, status), key=order.index)
        plain = self._lines() if self._program.format == "mlir" else self._node_rows()
        return [row._replace(status=worst.get(row.key), values=values.get(row.key, ())) for row in plain]

    def _lines(self) -> list[Row]:
        source, rows = self._program.source, dict[Key, Row]()
        for function in sorted(self._functions, key=lambda function: function.op.start):
            start = source.text.rfind("\n", 0, function.op.start) + 1
            end = source.text.find("\n", function.op.end)
            for row in text_rows(source.text[start : end if end >= 0 else None], source.line(start)):
                rows[row.key] = row
        return list(rows.values())

    def _node_rows(self) -> Iterator[Row]:
        headers = {function.op: function for function in self._functions}
        depths: dict[Op, int] = {}
        for op, key in self._nodes.items():
            depth = depths.get(op, 0)
            for region in op.regions:
                depths.update((inner, depth + 1) for block in region.blocks for inner in block.ops)
            if op in headers:
                name, operands = headers[op].name, headers[op].arguments
            else:
                callee = op.attributes.get("callee")
                name = callee.path[0] if callee else op.name.partition(".")[2]
                operands = list(op.operands)
            results = ", ".join(value.name for value in op.results)
            text = f"{results and results + ' = '}{name}({', '.join(value.name for value in operands)})"
            yield Row(key, "  " * depth + text, op.node)


def _is_no_node(op: Op) -> bool:
    """An initializer, or a step that the reader adds."""
    is_ours = op.name in ("onnx.omitted", "onnx.mask", "onnx.annotation")
    return is_ours or (op.name == "onnx.Constant" and op.node == op.results[0].name)


def text_rows(text: str, first: int = 1) -> list[Row]:
    lines = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
    return [Row(number, line.rstrip("\r")) for number, line in enumerate(lines, first)]
