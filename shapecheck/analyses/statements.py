"""The user's assumptions and claims, tied to the values that they name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from shapecheck.errors import InputError, Place, suggestion
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.machine import Machine, PathEnds
from shapecheck.interpreter.trace import Scope
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Block, Op, Value
from shapecheck.prover import Prover
from shapecheck.readers.expressions import Expression, NamedTensor
from shapecheck.readers.jax_names import dimension_variables
from shapecheck.requirements import Requirements
from shapecheck.terms import and_, implies, not_

if TYPE_CHECKING:
    from shapecheck.analyses.entry_points import EntryPoint

StatementKind = Literal["assumption", "claim"]


class Definition(NamedTuple):
    value: Value
    block: Block
    ready: Op
    """The first op that runs once the value is there."""


class Names:
    """What each name means in one function."""

    def __init__(self, entry: EntryPoint) -> None:
        function, inputs = entry.function, entry.inputs
        assert function.body is not None
        self._function = function
        self._top = function.body.blocks[0]
        self.dimensions = inputs.names

    @cached_property
    def values(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = defaultdict(list)
        pending = list(self._function.body.blocks) if self._function.body else []
        while pending:
            block = pending.pop()
            groups = [block.arguments, *(op.results for op in block.ops)]
            for values, ready in zip(groups, block.ops):
                for value in values:
                    found[value.name].append(Definition(value, block, ready))
                pending += [inner for region in ready.regions for inner in region.blocks]
        last = self._top.ops[-1]
        for position, returned in enumerate(last.operands):
            for name in (f"result{position}", *(["result"] if len(last.operands) == 1 else [])):
                found.setdefault(name, [known for known in found[returned.name] if known.value is returned])
        for name, variable in dimension_variables(self._function).items():
            found.setdefault(name, [known for known in found[variable.name] if known.value is variable])
        return dict(found)

    def __contains__(self, name: str) -> bool:
        return name in self.dimensions or name in self.values

    def definition(self, name: str, expression: Expression) -> Definition:
        definitions = self.values[name]
        outermost = [definition for definition in definitions if definition.block is self._top]
        if len(outermost or definitions) > 1:
            raise expression.error(f"{len(definitions)} regions each define {name}; rename the one you mean")
        return (outermost or definitions)[0]


class Statement:
    def __init__(self, kind: StatementKind, expression: Expression, names: Names) -> None:
        self.kind = kind
        self.expression = expression
        self.definitions = {
            name: names.definition(name, expression)
            for name in expression.names
            if name not in names.dimensions
        }

    def watch(self, machine: Machine, inputs: Inputs) -> Watch:
        return Watch(self, machine, inputs)


class Watch:
    """Places one statement in one walk.

    An assumption is stated at the start if it can be, and else as soon as its values exist. A claim is
    stated at the end, when the most is known, or at the end of each iteration if it names a value inside
    a loop. Either holds wherever all its values are computed.
    """

    def __init__(self, statement: Statement, machine: Machine, inputs: Inputs) -> None:
        self._statement = statement
        self._machine = machine
        self._inputs = inputs
        self._entry = machine.frame
        self._seen: dict[str, tuple[Tensor, Scope]] = {}
        self._is_stated = False
        definitions = statement.definitions
        for name, definition in definitions.items():
            machine.before.setdefault(definition.ready, []).append(partial(self._capture, name))
        is_claim = statement.kind == "claim"
        for op in {(d.block.ops[-1] if is_claim else d.ready): None for d in definitions.values()}:
            machine.before.setdefault(op, []).append(self._on_the_way)

    def start(self) -> None:
        if self._statement.kind == "assumption":
            wanted = {name: definition.value for name, definition in self._statement.definitions.items()}
            known = _from_inputs_alone(self._machine, self._inputs, list(wanted.values()))
            if known is not None:
                self._seen = {name: (known[value], self._machine.scope) for name, value in wanted.items()}
                self._state()

    def finish(self) -> None:
        statement = self._statement
        if self._is_stated or len(self._seen) < len(statement.definitions):
            return
        if not self._are_current():
            raise statement.expression.error("these values never exist together, since one is inside a loop")
        self._state()

    def _capture(self, name: str) -> None:
        value = self._statement.definitions[name].value
        known = self._entry.values[value]
        if value.type.kind == "tensor":
            known = self._machine.with_contents(self._entry.function.op, value)
        self._seen[name] = known, self._machine.scope

    def _on_the_way(self) -> None:
        if len(self._seen) == len(self._statement.definitions) and self._are_current():
            in_loop = any(scope.iteration for _, scope in self._seen.values())
            if in_loop or (self._statement.kind == "assumption" and not self._is_stated):
                self._state()

    def _are_current(self) -> bool:
        here = self._machine.scope
        return all(not scope.iteration or scope.iteration.encloses(here) for _, scope in self._seen.values())

    def _state(self) -> None:
        self._is_stated = True
        machine, statement, needs = self._machine, self._statement, Requirements()
        for name, (value, _) in self._seen.items():
            needs(value.valid, "{} is an error or poison", name)
        needs += statement.expression.requirements(self._meaning, machine.mode.replay)
        reached = and_(
            *[scope.guard for _, scope in self._seen.values() if not scope.encloses(machine.scope)]
        )
        has_rivals = len({scope.guard for _, scope in self._seen.values()} - {True}) > 1
        if has_rivals and not machine.mode.replay and Prover().proves(not_(reached)):
            raise statement.expression.error(
                "these values never exist together, since they are in different branches"
            )
        parts = [need._replace(condition=implies(reached, need.condition)) for need in needs]
        machine.record(statement.kind, self._entry.function.op, parts, statement.expression.text)

    def _meaning(self, name: str) -> Any:
        if name not in self._seen:
            return self._inputs.names[name]
        value, kind = self._seen[name][0], self._statement.definitions[name].value.type.kind
        if kind in ("int", "size", "witness"):
            return value.item
        if kind == "shape":
            return value.extents
        if kind in ("other", "tuple"):
            raise self._statement.expression.error(f"{name} has no shape that is followed")
        is_integer = value.element.kind == "int" and value.contents is not None
        if is_integer and value.shape == ():
            return NamedTensor((), value.item)
        is_vector = isinstance(value.shape, tuple) and len(value.shape) == 1 and not value.element.is_bool
        return NamedTensor(value.shape, value.contents if is_integer and is_vector else None)


def _from_inputs_alone(machine: Machine, inputs: Inputs, wanted: list[Value]) -> dict[Value, Tensor] | None:
    """The values, if ops that cannot fail compute them from the arguments, wherever those ops stand."""
    function = machine.frame.function
    assert function.body is not None
    scratch = Machine(machine.program, function, machine.mode)
    values, needed, ops = scratch.frame.values, set(wanted), []
    values.update(zip(function.arguments, inputs.arguments))
    for op in reversed(function.body.blocks[0].ops if needed - values.keys() else []):
        if not needed.isdisjoint(op.results) and not op.regions:
            needed = needed.difference(op.results).union(op.operands)
            ops.append(op)
    if not needed <= values.keys():
        return None
    with suppress(PathEnds):
        scratch.run_block(Block([], ops[::-1]), has_terminator=False)
    lacks_contents = any(
        v.type.scalar.kind == "int" and values.get(v, Tensor(())).contents is None for v in wanted
    )
    return None if scratch.events or scratch.unknowns.sources or lacks_contents else values


def attach(entries: Sequence[EntryPoint], assumptions: Sequence[str], claims: Sequence[str]) -> None:
    """Give each statement to the entry points that define all its names."""
    scopes = [Names(entry) for entry in entries]
    kinds: list[tuple[StatementKind, Sequence[str]]] = [("assumption", assumptions), ("claim", claims)]
    for kind, written in kinds:
        for expression in map(Expression, dict.fromkeys(written)):
            able = [
                pair for pair in zip(entries, scopes) if all(name in pair[1] for name in expression.names)
            ]
            if not able:
                raise _undefined(expression, scopes, Place(entries[0].file))
            for entry, names in able:
                entry.statements.append(Statement(kind, expression, names))


def _undefined(expression: Expression, scopes: Sequence[Names], place: Place) -> InputError:
    known = [name for names in scopes for name in (*names.dimensions, *names.values)]
    for name in expression.names:
        if name not in known:
            return InputError(
                f"in '{expression.text}': {name} is not defined{suggestion(name, known)}", place
            )
    return InputError(f"in '{expression.text}': no one function defines all of these names", place)
