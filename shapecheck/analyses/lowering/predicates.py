"""Passes that make or expand `is_broadcastable` and `shape_eq`, and share those that are equal."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Sequence

from shapecheck.analyses.lowering.loops import LoopWriter
from shapecheck.analyses.lowering.passes import Pass
from shapecheck.program import Op, Program, Region, Source, Value
from shapecheck.rewriting.edits import quoted

BROADCASTABLE, EQUAL = "shape.is_broadcastable", "shape.shape_eq"
_CHECKS = {
    "shape.cstr_broadcastable": (BROADCASTABLE, "required broadcastable shapes"),
    "shape.cstr_eq": (EQUAL, "required equal shapes"),
}
# The regions of any other op may be isolated from the values around them.
_OPEN = ("scf.", "shape.assuming", "shape.reduce", "tensor.")
# These give an error only if an operand is one.
_TOTAL = ("const_shape", "const_size", "from_extent_tensor", "from_extents", "shape_of", "concat")


class _Sharing(Pass):
    """Visits each op with the predicates that dominate it at hand."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.available: ChainMap[Hashable, str] = ChainMap()
        self._identities: dict[Value, Hashable] = {}
        self._free_of_errors: set[Value] = set()

    def run(self, program: Program, ops: list[Op]) -> None:
        for op in program.ops:
            self.available = ChainMap()
            self._visit(op)

    def lower(self, op: Op) -> None:
        raise NotImplementedError

    def key(self, predicate: str, shapes: Sequence[Value]) -> Hashable:
        """Neither predicate depends on the order of its operands, or on repeats."""
        return predicate, frozenset(self._identities.get(shape, shape) for shape in shapes)

    def may_be_error(self, value: Value) -> bool:
        return value.type.kind in ("shape", "size", "value_shape") and value not in self._free_of_errors

    def replace(self, op: Op, lines: Sequence[str]) -> None:
        """The op keeps its result's name, its attributes and its location."""
        layout = self.layouts.of(op)
        attributes = "".join(f" {self.text[slice(*each.span)]}" for each in layout.dictionaries)
        line_break = self.edits.newline + (self.edits.indentation(op.start) or "")
        self.edits.rewrite(layout.name[0], layout.end, line_break.join(lines) + attributes)
        self.lowered[op.name] += 1

    def _visit(self, op: Op) -> None:
        if op.name.removeprefix("shape.") in _TOTAL and not any(map(self.may_be_error, op.operands)):
            self._free_of_errors.update(op.results)
        if op.name == "shape.shape_of":
            self._identities[op.results[0]] = op.name, op.operands[0]
        elif op.name == "shape.const_shape":
            self._identities[op.results[0]] = op.name, op.attributes.get("shape")
        if op.name in (BROADCASTABLE, EQUAL) and op.results[0].name:
            key = self.key(op.name, op.operands)
            if key in self.available:
                self.renamed[op.results[0]] = self.available[key]
                self.edits.delete(op)
                return
            self.available[key] = op.results[0].name
        self.lower(op)
        for region in op.regions:
            self._visit_region(region, op.name.startswith(_OPEN))

    def _visit_region(self, region: Region, is_open: bool) -> None:
        outer = self.available
        entry = outer.new_child() if is_open else ChainMap()
        for position, block in enumerate(region.blocks):
            self.available = entry.new_child() if position else entry
            for op in block.ops:
                self._visit(op)
        self.available = outer


class ToRequire(_Sharing):
    def lower(self, op: Op) -> None:
        if op.name not in _CHECKS:
            return
        predicate, message = _CHECKS[op.name]
        condition = self._predicate(op, predicate)
        if predicate == EQUAL and op.operands and all(map(self.may_be_error, op.operands)):
            # An error equals an error, but passes no check. Equal shapes broadcast unless they are errors.
            both = f"arith.andi %{condition}, %{self._predicate(op, BROADCASTABLE)} : i1"
            condition = self._defined(op, self.key(op.name, op.operands), "equal_and_valid", both)
        self.replace(op, [f"shape.cstr_require %{condition}, {quoted(message)}"])

    def _predicate(self, check: Op, predicate: str) -> str:
        shapes = list(check.operands) * (2 if len(check.operands) == 1 else 1)
        types = ", ".join(shape.type.text for shape in shapes)
        text = (
            f"{predicate} {', '.join(map(self.use, shapes))} : {types}" if shapes else "arith.constant true"
        )
        hint = "equal" if predicate == EQUAL else "broadcastable"
        return self._defined(check, self.key(predicate, shapes), hint, text)

    def _defined(self, before: Op, key: Hashable, hint: str, text: str) -> str:
        if key not in self.available:
            self.available[key] = self.names.new(hint)
            self.edits.insert_before(before, [f"%{self.available[key]} = {text}"])
        return self.available[key]


class ToLoops(_Sharing):
    def lower(self, op: Op) -> None:
        if op.name not in (BROADCASTABLE, EQUAL):
            return
        if any(map(self.may_be_error, op.operands)):
            self.kept[
                f"{op.name} on a !shape.shape that may be an error, which has no extents to loop over"
            ] += 1
            return
        writer = LoopWriter(self.names, self.available)
        extents = [writer.extents(self.use(shape), shape.type) for shape in dict.fromkeys(op.operands)]
        loop = writer.equal(extents) if op.name == EQUAL else writer.broadcastable(extents)
        self.edits.insert_before(op, writer.preamble)
        self.replace(op, loop)
