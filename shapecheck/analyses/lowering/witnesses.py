"""The pass that turns `cstr_require` into `cf.assert`, and inlines `assuming` regions."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal

from shapecheck.analyses.lowering.passes import Pass, with_nested
from shapecheck.analyses.rewrites import blocks_of
from shapecheck.program import Op, Program, Source, Value
from shapecheck.readers.mlir.cursor import NAME, SPACE, VALUE
from shapecheck.readers.mlir.spans import body_start

_State = Literal["true", "false", "open"]
"""An open witness may stand for a check that is not lowered, so the code that relies on it stays guarded."""

_REQUIRE, _ALL, _CONSTANT = "shape.cstr_require", "shape.assuming_all", "shape.const_witness"
_PASSING_ON = ("scf.", "shape.assuming", "shape.reduce", "arith.select")
_label = re.compile(rf"(?:{SPACE}\^{NAME}{SPACE}(?:\({SPACE}\){SPACE})?:)?").match
_LINE_START = re.compile(r"\n([ \t]+)")


class ToAssert(Pass):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._dedents: Counter[tuple[int, int]] = Counter()
        """By the span of a line's indentation."""

    def run(self, program: Program, ops: list[Op]) -> None:
        states = _witness_states(program, ops)
        inlined = {op for op in ops if op.name == "shape.assuming" and states[op.operands[0]] != "open"}
        needed = _needed_witnesses(ops, inlined)
        for op in ops:
            if op in inlined:
                self._inline(op, states[op.operands[0]])
            elif op.name == "shape.assuming":
                self.kept[
                    "shape.assuming on a witness that may be false, and is checked by no cf.assert"
                ] += 1
            elif op.name == _REQUIRE:
                self._assert(op, op.results[0] in needed)
            elif op.name in (_ALL, _CONSTANT) and op.results[0] not in needed:
                self.edits.delete(op)
        owners = [function.op for function in program.functions]
        within = {op for owner in owners for op in with_nested(owner)}
        for scope in (*(list(with_nested(owner)) for owner in owners), [o for o in ops if o not in within]):
            self._rename_clashes(scope, inlined)
        # An op ends before any that can use its results, so this follows chains of regions.
        for op in sorted(inlined, key=lambda op: op.end):
            for result, yielded in zip(op.results, blocks_of(op)[0].ops[-1].operands):
                self.renamed[result] = self.renamed.get(yielded, yielded.name)
        for (start, end), amount in self._dedents.items():
            self.edits.replace(start, min(start + amount, end), "")
        self._dedents.clear()

    def _assert(self, op: Op, keeps_witness: bool) -> None:
        layout, name = self.layouts.of(op), "cf.assert"
        if layout.signature:
            name = '"cf.assert"'
            self.edits.rewrite(*layout.signature, "(i1) -> ()")
        if keeps_witness:
            self.edits.replace(*layout.name, f"shape.const_witness true{self._line_break(op)}{name}")
        else:
            self.edits.rewrite(op.start, layout.name[1], name)
        self.lowered[op.name] += 1

    def _inline(self, op: Op, state: _State) -> None:
        region = op.regions[0]
        ops, opening = region.blocks[0].ops, _label(self.text, region.start + 1)
        assert opening is not None
        if state == "false":
            name = self.names.new("false")
            check = f'cf.assert %{name}, "the witness is false"'
            failure = f"%{name} = arith.constant false{self._line_break(op)}{check}"
            self.edits.rewrite(op.start, opening.end(), failure)
        else:
            self.edits.delete_span(op.start, opening.end())
        self.edits.delete(ops[-1])
        self.edits.delete_span(region.end - 1, op.end)
        outer, inner = self.edits.indentation(op.start), self.edits.indentation(ops[0].start)
        if outer is not None and inner is not None and len(inner) > len(outer):
            for line in _LINE_START.finditer(self.text, region.start, ops[-1].start):
                self._dedents[line.span(1)] += len(inner) - len(outer)
        self.lowered[op.name] += 1

    def _line_break(self, op: Op) -> str:
        indentation = self.edits.indentation(op.start) or ""
        return (
            self.edits.newline + indentation[self._dedents.get((op.start - len(indentation), op.start), 0) :]
        )

    def _rename_clashes(self, scope: list[Op], inlined: set[Op]) -> None:
        """A name that leaves its region must not meet a later definition of the same name."""
        last: dict[str, int] = {}
        for op in scope:
            arguments = [value for block in blocks_of(op) for value in block.arguments]
            for value in arguments if op in inlined else (*op.results, *arguments):
                name = value.name.partition("#")[0]
                last[name] = max(last.get(name, 0), value.start)
        exposed = [op for outer in scope if outer in inlined for op in blocks_of(outer)[0].ops]
        for op in exposed:
            if op in inlined or not op.results:
                continue
            fresh = {}
            for written in VALUE.finditer(self.text, op.start, body_start(self.text, op)):
                if last.get(written[1], 0) > op.start:
                    fresh[written[1]] = self.names.new(written[1])
                    self.edits.replace(*written.span(1), fresh[written[1]])
            for result in op.results:
                group, hash_sign, number = result.name.partition("#")
                if group in fresh:
                    self.renamed[result] = fresh[group] + hash_sign + number


def _witness_states(program: Program, ops: list[Op]) -> dict[Value, _State]:
    """A witness that comes through an argument, a branch or a call is true if every witness made is."""
    declared = [function for function in program.functions if not function.body]
    comes_from_outside = any(type.kind == "witness" for each in declared for type in each.result_types)
    states: dict[Value, _State] = {}
    for op in ops:
        for witness in (result for result in op.results if result.type.kind == "witness"):
            if op.name in (_REQUIRE, _CONSTANT):
                states[witness] = "true" if op.attributes.get("passing", True) else "false"
            elif op.name != "func.call" and not op.name.startswith(_PASSING_ON):
                states[witness] = "open"
    doubtful = {witness for witness, state in states.items() if state != "true"}
    for op in ops:
        if op.name == _ALL and doubtful.intersection(op.operands):
            doubtful.add(op.results[0])
    escapes = any(doubtful.intersection(op.operands) for op in ops if op.name not in (_ALL, "shape.assuming"))
    passed_on: _State = "open" if escapes or comes_from_outside else "true"
    for op in ops:
        if op.name in (_ALL, "shape.assuming"):
            parts = {states.setdefault(operand, passed_on) for operand in op.operands}
            if op.name == _ALL:
                states[op.results[0]] = "open" if "open" in parts else "false" if "false" in parts else "true"
    return states


def _needed_witnesses(ops: list[Op], inlined: set[Op]) -> set[Value]:
    """The values that some op still uses once the regions are inlined."""
    conjunctions = {op.results[0]: op for op in ops if op.name == _ALL}
    pending = [value for op in ops if op not in inlined and op.name != _ALL for value in op.operands]
    needed: set[Value] = set()
    while pending:
        if (value := pending.pop()) not in needed:
            needed.add(value)
            pending += conjunctions[value].operands if value in conjunctions else ()
    return needed
