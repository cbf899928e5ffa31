"""Number the ops and values of two programs, so that equal numbers mean the same op on the same data."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from shapecheck.analyses.equivalence.walks import Walk
from shapecheck.interpreter.registry import find
from shapecheck.interpreter.trace import Frame
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Dense, Function, Op, Region, SymbolRef, Type, Value
from shapecheck.terms import symbols_of

_MOST_OPS = 500_000
# Ops that have an encoding, yet may give other data each time.
_IMPURE = ("rng", "Random", "Bernoulli", "Multinomial", "Dropout", "custom_call", "feed", ".recv", ".send")
_PASS_ON = ("tensor.cast", "onnx.Identity")


class OpNumbers(NamedTuple):
    result: int
    """Equal for ops that end alike and give the same, unless one of them fails."""
    outcome: int
    """Equal for ops that also fail alike."""


class _Call:
    """The numbers within one function, for given arguments."""

    def __init__(self, function: Function, known: Mapping[Value, Tensor]) -> None:
        self.function = function
        self.known = known
        self.values: dict[Value, int] = {}
        self.ops: dict[Op, OpNumbers] = {}
        self.calls: dict[Op, _Call] = {}
        self.body = _Body((), 0, 0)


class _Body(NamedTuple):
    yields: tuple[int, ...]
    outcome: int
    history: int
    """Stands for all that ops with effects have done by its end."""


class _TooLarge(Exception):
    pass


class Numbering:
    """One program's numbers. Programs that are compared share the `table`.

    What cannot be read, such as a weight or a global, is equal only in programs of the same `origin`.
    """

    def __init__(self, walk: Walk, arguments: Sequence[int], table: dict[Hashable, int], origin: int) -> None:
        self._program = walk.program
        self._table = table
        self._origin = origin
        self._count = 0
        self._running: list[Function] = []
        self._calls: dict[object, _Call] = {}
        self._attributes: dict[object, int] = {}
        self._top: _Call | None = _Call(walk.entry.function, walk.frames[0].values)
        try:
            self._fill(self._top, [self._number("argument", n) for n in arguments], self._number("start"), 0)
        except (_TooLarge, RecursionError):
            self._top = None

    @property
    def whole(self) -> int | None:
        """The number of the entry point's whole body."""
        return self._top.body.outcome if self._top else None

    def op(self, op: Op, frame: Frame) -> OpNumbers | None:
        call = self._call_of(frame)
        return call.ops.get(op) if call else None

    def value(self, value: Value, frame: Frame) -> int | None:
        call = self._call_of(frame)
        return call.values.get(value) if call else None

    def _call_of(self, frame: Frame) -> _Call | None:
        if frame.caller is None or frame.call is None:
            return self._top
        caller = self._call_of(frame.caller)
        return caller.calls.get(frame.call) if caller else None

    def _number(self, *parts: Hashable) -> int:
        return self._table.setdefault(parts, len(self._table))

    def _unreadable(self) -> int:
        self._count += 1
        return self._number("unreadable", self._origin, self._count)

    def _fill(self, call: _Call, arguments: Sequence[int], history: int, depth: int) -> None:
        function = call.function
        assert function.body is not None
        self._running.append(function)
        call.values.update(zip(function.arguments, arguments))
        body = self._region(call, function.body, history, depth)
        self._running.pop()
        types = (*[argument.type for argument in function.arguments], *function.result_types)
        call.body = body._replace(outcome=self._number("function", body.outcome, types))

    def _region(self, call: _Call, region: Region, history: int, depth: int) -> _Body:
        """`depth` counts the enclosing regions that bind values, which tells their arguments apart."""
        depth += len(region.blocks) > 1
        places = {block.label: place for place, block in enumerate(region.blocks)}
        outcomes: list[Hashable] = []
        operands: tuple[int, ...] = ()
        for place, block in enumerate(region.blocks):
            for position, argument in enumerate(block.arguments):
                bound = self._number("bound", depth, place, position, argument.type)
                outcomes.append(call.values.setdefault(argument, bound))
            self._count += len(block.ops)
            if self._count > _MOST_OPS:
                raise _TooLarge
            for op in block.ops:
                operands = tuple(
                    call.values[v] if v in call.values else self._unreadable() for v in op.operands
                )
                if op is block.ops[-1] and not op.results and not op.regions and find(op.name) is None:
                    targets = tuple(places.get(label) for label in op.successors)
                    outcomes.append((op.name, self._attributes_of(call, op), operands, targets))
                    if not op.name.endswith(("return", "yield", "condition")):
                        history = self._number("effect", history, *outcomes)
                else:
                    history = self._op(call, op, operands, history, depth)
                    outcomes.append(call.ops[op].outcome)
                    # A terminator that is an op of its own may pass on anything in the block.
                    operands = (self._number("block", *outcomes),) if op is block.ops[-1] else ()
        outcome = self._number("region", *outcomes)
        if len(region.blocks) > 1:
            operands = tuple(self._number("exit", outcome, n) for n in range(len(call.function.result_types)))
        return _Body(operands, outcome, history)

    def _op(self, call: _Call, op: Op, operands: tuple[int, ...], history: int, depth: int) -> int:
        """Number the op and its results, and return the history after it."""
        symbol = op.attributes.get("callee") if op.name == "func.call" else None
        callee = self._program.resolve(symbol, call.function) if isinstance(symbol, SymbolRef) else None
        types = tuple(result.type for result in op.results)
        passed: Sequence[int] = ()
        if callee and callee.body and callee not in self._running:
            call.calls[op] = self._called(callee, operands, history, depth)
            passed, outcome, history = call.calls[op].body
            result = outcome = self._number("call", outcome, types)
        else:
            inner = depth + any(block.arguments for region in op.regions for block in region.blocks)
            bodies = [self._region(call, region, history, inner) for region in op.regions]
            head = (op.name, self._attributes_of(call, op), operands, types, tuple(op.successors))
            result = self._number(head, *[body.yields for body in bodies])
            outcome = self._number(result, *[body.outcome for body in bodies])
            if op.name == "shape.assuming":
                passed, _, history = bodies[0]
            elif self._has_effects(op) or any(body.history != history for body in bodies):
                result = outcome = history = self._number("effect", history, outcome)
            elif op.name in _PASS_ON:
                passed = operands
        call.ops[op] = OpNumbers(result, outcome)
        for position, value in enumerate(op.results):
            # In a loop, the walk's record of a value is that of the last pass alone.
            known = call.known.get(value) if depth == 0 or not (operands or op.regions) else None
            if known and _is_formula(known):
                call.values[value] = self._number("formula", value.type.kind, known[:2], known.element)
            else:
                is_passed = len(passed) == len(op.results)
                call.values[value] = (
                    passed[position] if is_passed else self._number(result, "gives", position)
                )
        return history

    @staticmethod
    def _has_effects(op: Op) -> bool:
        return find(op.name) is None or any(word in op.name for word in _IMPURE) or _names_a_symbol(op)

    def _called(self, callee: Function, arguments: Sequence[int], history: int, depth: int) -> _Call:
        key = (callee, *arguments, history, depth, *self._running)
        if key not in self._calls:
            self._calls[key] = _Call(callee, {})
            self._fill(self._calls[key], arguments, history, depth)
        return self._calls[key]

    def _attributes_of(self, call: _Call, op: Op) -> int:
        if _names_a_symbol(op):
            return self._number(self._attribute(call, op.attributes))
        if id(op.attributes) not in self._attributes:
            self._attributes[id(op.attributes)] = self._number(self._attribute(call, op.attributes))
        return self._attributes[id(op.attributes)]

    def _attribute(self, call: _Call, value: Any) -> Hashable:
        if isinstance(value, SymbolRef):
            return self._symbol(call, value)
        if isinstance(value, Type):
            return "type", value
        if isinstance(value, Dense):
            elements = value.elements()
            return "dense", value.type, self._unreadable() if elements is None else repr(elements)
        if isinstance(value, Mapping):
            return "fields", *[(name, self._attribute(call, value[name])) for name in sorted(value)]
        if isinstance(value, tuple):
            return type(value).__name__, *[self._attribute(call, entry) for entry in value]
        # As numbers, 0.0 would equal -0.0.
        return repr(value) if isinstance(value, int | float | str | bytes | None) else self._unreadable()

    def _symbol(self, call: _Call, symbol: SymbolRef) -> Hashable:
        function = self._program.resolve(symbol, call.function)
        if function is None:
            return self._unreadable()
        if function in self._running:
            # That function may differ further on, where nothing is numbered yet.
            return self._unreadable()
        if function.body is None:
            return "declaration", symbol.path
        arguments = [self._number("parameter", position) for position in range(len(function.arguments))]
        return "function", self._called(function, arguments, self._number("any history"), 1).body.outcome


def _names_a_symbol(op: Op) -> bool:
    entries = (e for value in op.attributes.values() for e in (value if type(value) is tuple else (value,)))
    return any(isinstance(entry, SymbolRef) for entry in entries)


def _is_formula(known: Tensor) -> bool:
    """Whether these are integers that the inputs' symbols spell out in full."""
    if known.contents is None or known.valid is not True or known.element.kind not in ("int", "witness"):
        return False
    return all(unknown.origin == "input" for unknown in symbols_of(known.contents) | symbols_of(known.shape))
