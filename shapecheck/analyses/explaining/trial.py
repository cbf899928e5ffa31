"""Run an encoding on one sample, and put what it states into formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from shapecheck.analyses.explaining.notation import Use
from shapecheck.analyses.explaining.staging import Stage, completed, staged
from shapecheck.errors import InputError
from shapecheck.interpreter.context import Context
from shapecheck.interpreter.declared import conform
from shapecheck.interpreter.machine import Machine, Mode, PathEnds
from shapecheck.interpreter.registry import Encoding
from shapecheck.interpreter.values import Tensor, Unsupported
from shapecheck.program import UNDECLARED, Attribute, Type
from shapecheck.requirements import Requirement
from shapecheck.terms import implies, show, symbols_of, walk

Violation = Literal["undefined", "runtime error", "abort", "error value", "poison", "limit"]

_LONGEST_FORMULA = 400
_MEANINGS = {
    "data": "depends on tensor data",
    "opaque": "is not followed",
    "loop": "depends on the iteration",
    "estimate": "has no formula, and is computed only on plain integers",
}


class Need(NamedTuple):
    formula: str
    complaint: str
    """What a report says where the formula is false."""
    violation: Violation


class Sample(NamedTuple):
    """What an encoding states for one use of its op."""

    use: Use
    requires: tuple[Need, ...]
    gives: tuple[str, ...]
    """One for each result, where the requirements are met."""
    where: tuple[str, ...]
    """What is known of the symbols that the op brings in."""
    unset: tuple[str, ...]
    """Optional attributes that the encoding reads, and the sample leaves out."""


class MissingAttribute(InputError):
    def __init__(self, message: str, name: str, kind: object) -> None:
        super().__init__(message)
        self.name = name
        self.kind = kind


class _Watcher(Context):
    """Also keeps what an ordinary walk folds into a value, or has no use for."""

    __slots__ = ("spoilers", "unset")

    def __init__(self, machine: Machine, stage: Stage) -> None:
        super().__init__(machine, stage.op)
        self.spoilers: list[tuple[Requirement, Violation]] = []
        self.unset: set[str] = set()

    def attribute(self, name: str, kind: Any = object, *default: Any, **named: Any) -> Attribute:
        if name in self.source.attributes:
            return super().attribute(name, kind, *default, **named)
        self.unset.add(name)
        try:
            return super().attribute(name, kind, *default, **named)
        except InputError as problem:
            raise MissingAttribute(problem.message, name, kind) from None

    def spoil(self, value: Tensor, noun: str, unless: Sequence[Requirement], *sources: Tensor) -> Tensor:
        self.spoilers += [(part, "poison" if noun == "poison" else "error value") for part in unless]
        return super().spoil(value, noun, unless, *sources)


def tried(encoding: Encoding, written: Use) -> Sample:
    """Raises InputError where the use is malformed, is not followed, or fails at every size."""
    use = completed(encoding, written)
    stage = staged(encoding.name, use)
    function = stage.program.functions[0]
    machine = Machine(stage.program, function, Mode())
    machine.frame.values.update(zip(function.arguments, stage.operands))
    op = _Watcher(machine, stage)
    kinds = encoding.signature.operands.spread(len(stage.operands)) or ()
    operands = [
        op.operand_with_contents(at) if {"contents", "shape"} & set(allowed) else operand
        for at, (operand, allowed) in enumerate(zip(stage.operands, kinds))
    ]
    try:
        returned = encoding.rule(op, *operands)
        given = [returned] if isinstance(returned, Tensor) else list(returned or ())
        types = [*op.result_types, *[UNDECLARED] * len(given)]
        results = [
            (conform(op, value, t) if t.kind == "tensor" else value, t) for value, t in zip(given, types)
        ]
    except Unsupported as reason:
        raise InputError(f"{op.name} is not followed on this sample: {reason}") from None
    except PathEnds:
        raise InputError(f"{op.name} always fails on this sample: {machine.events[-1].complaint()}") from None
    for event in machine.events:
        if event.kind == "gap":
            raise InputError(f"this sample is not followed: {event.complaint()}")
    return _Wording(op).sample(use, results)


class _Wording:
    def __init__(self, op: _Watcher) -> None:
        self._op = op
        self._names: dict[Any, str] = {}

    def sample(self, use: Use, results: Sequence[tuple[Tensor, Type]]) -> Sample:
        op = self._op
        failure: Violation = "runtime error" if op.machine.program.format == "onnx" else "undefined"
        violations: dict[str, Violation] = {"obligation": failure, "limit": "limit"}
        stated, definitions = list(op.spoilers), []
        for event in op.machine.events:
            if event.kind == "definition":
                definitions.append(event.holds)
                continue
            for part in event.requirements:
                guarded = part._replace(condition=implies(event.scope.guard, part.condition))
                stated.append((guarded, violations.get(event.kind, "abort")))
        needs = {p.condition: self._need(p, violation) for p, violation in stated if p.condition is not True}
        for part, _ in op.spoilers:
            op.machine.prover.assume(part.condition)
        gives = tuple(self._value(*result) for result in results)
        where = [f"{name} {_MEANINGS[unknown.origin]}" for unknown, name in self._names.items()]
        for definition in definitions:
            fresh = [unknown for unknown in symbols_of(definition) if unknown.origin != "input"]
            if fresh and all(unknown in self._names and unknown.origin == "data" for unknown in fresh):
                where.append(self._formula(definition))
        return Sample(use, tuple(needs.values()), gives, tuple(where), tuple(sorted(op.unset)))

    def _need(self, part: Requirement, violation: Violation) -> Need:
        return Need(self._formula(part.condition), part.sentence(names=self._names), violation)

    def _formula(self, term: Any) -> str:
        if isinstance(term, tuple):
            return f"[{', '.join(map(self._formula, term))}]"
        part: Any
        for part in walk((term,)):
            if part in self._op.machine.unknowns.sources:
                self._names.setdefault(part, f"{part.origin}_{len(self._names) + 1}")
        return show(term, self._names, _LONGEST_FORMULA)

    def _simplified(self, term: Any) -> str:
        simplify = self._op.simplify
        return self._formula(tuple(map(simplify, term)) if isinstance(term, tuple) else simplify(term))

    def _value(self, value: Tensor, type: Type) -> str:
        if value.members or value.element.text == "sequence":
            return f"({', '.join(self._value(member, UNDECLARED) for member in value.members)})"
        contents = ""
        if value.contents is not None and value.element.kind != "float":
            contents = self._simplified(value.contents if value.shape else value.item)
        if type.kind not in ("tensor", "undeclared", "value_shape"):
            return contents or f"any {type}"
        return f"shape {self._formula(value.shape)}" + (contents and f", holding {contents}")
