"""The ops that must be interpreted to know some values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from shapecheck.program import Function, Op, Program, SymbolRef, Value, walk

_ASSERTIONS = ("cf.assert", "shape.cstr_require")


def functions_named(program: Program, op: Op, caller: Function) -> Iterator[Function]:
    """The functions that an op's attributes refer to."""
    pending = list(op.attributes.values())
    while pending:
        attribute = pending.pop()
        if isinstance(attribute, SymbolRef):
            if function := program.resolve(attribute, caller):
                yield function
        elif isinstance(attribute, tuple | dict):
            pending += attribute.values() if isinstance(attribute, dict) else attribute


class Dependencies:
    """Who defines, encloses and calls what, among the functions that an entry point can reach."""

    def __init__(self, program: Program, entry: Function) -> None:
        self.functions = [entry]
        self.homes: dict[Value, Function] = {}
        self._owners: dict[Value, tuple[Op, int]] = {}
        self._parents: dict[Op, Op] = {}
        self._callees: dict[Op, list[Function]] = defaultdict(list)
        self._calls: dict[Op, list[Op]] = defaultdict(list, {entry.op: []})
        for function in self.functions:
            self._index(program, function)
        self._headers = {function.op for function in self.functions}

    def _index(self, program: Program, function: Function) -> None:
        assert function.body is not None
        for op in (function.op, *walk(function.body)):
            blocks = [block for region in op.regions for block in region.blocks]
            self._parents.update((inner, op) for block in blocks for inner in block.ops)
            for values in (op.results, *(block.arguments for block in blocks)):
                for position, value in enumerate(values):
                    self._owners[value], self.homes[value] = (op, position), function
            for callee in functions_named(program, op, function):
                if callee.body:
                    if callee.op not in self._calls:
                        self.functions.append(callee)
                    self._calls[callee.op].append(op)
                    self._callees[op].append(callee)

    def assertions(self, values: Iterable[Value]) -> list[Op]:
        """The contract, and the plain assertions that may come before these values."""
        ends = {self.functions[0].op: self.functions[0].op.end}
        ends |= {self.homes[value].op: value.start for value in sorted(values, key=lambda v: v.start)}
        return [
            op
            for op in self._parents
            if op.attributes.get("call_target_name") == "shape_assertion"
            or (op.name in _ASSERTIONS and any(home.start < op.start < end for home, end in ends.items()))
        ]

    def needed(self, values: Iterable[Value], ops: Iterable[Op]) -> set[Op]:
        pending: list[Value | Op] = [*values, *ops]
        seen: set[Value | Op] = set()
        while pending:
            if (item := pending.pop()) not in seen:
                seen.add(item)
                pending += self._for_op(item) if isinstance(item, Op) else self._for_value(item)
        return {item for item in seen if isinstance(item, Op)}

    def _for_op(self, op: Op) -> Iterator[Value | Op]:
        if op in self._headers:
            yield from self._calls[op]
            return
        yield self._parents[op]
        if op.name != "func.call":
            yield from op.operands
            for owner in (op, *(callee.op for callee in self._callees.get(op, ()))):
                yield from (value for exit in _exits(owner) for value in exit.operands)

    def _for_value(self, value: Value) -> Iterator[Value | Op]:
        """A call is followed argument by argument and result by result."""
        if value not in self._owners:
            return
        op, position = self._owners[value]
        yield op
        users = self._calls[op] if op in self._headers else []
        if op.name == "func.call":
            users = [exit for callee in self._callees.get(op, ()) for exit in _exits(callee.op)]
        for user in users:
            yield from user.operands[position : position + 1]


def _exits(op: Op) -> list[Op]:
    return [block.ops[-1] for region in op.regions for block in region.blocks if block.ops]
