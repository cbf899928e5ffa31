"""Edits that carry out a plan."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.analyses.refining.casts import Casts
from shapecheck.analyses.refining.constants import Constants
from shapecheck.analyses.refining.plan import Plan
from shapecheck.analyses.refining.twins import Twin, array, shape_operands, twin_of
from shapecheck.analyses.rewrites import blocks_of
from shapecheck.program import DYNAMIC, Op, Source, Type
from shapecheck.rewriting.edits import Edits, FreshNames
from shapecheck.rewriting.layouts import Layout, Layouts, Span
from shapecheck.rewriting.types import signature, with_dims

_SIZE_LISTS = ("static_sizes", "static_output_shape")
_SEGMENTS = ("operandSegmentSizes", "operand_segment_sizes")


class Writer:
    def __init__(self, source: Source) -> None:
        self.edits = Edits(source)
        self.static_ops = self.casts = self.types = 0
        self._text = source.text
        self._names = FreshNames(source.text)
        self._layouts = Layouts(source)

    def write(self, ops: Sequence[Op], constants: Constants, plan: Plan) -> None:
        """`ops` are all those of one program."""
        casts = Casts(ops, self.edits, self._names)
        headers = {function.op: function for function in plan.returns}
        self.types += sum(new.text != value.type.text for value, new in plan.types.items())
        for op in ops:
            if function := headers.get(op):
                old = [*(argument.type for argument in function.arguments), *function.result_types]
                new = [*map(plan.type, function.arguments), *plan.returns[function]]
                if old != new:
                    layout = self._layouts.of(op)
                    # The custom form gives a parameter's type once, with its name.
                    parameters = (
                        layout.operand_types if layout.is_generic else [None] * len(function.arguments)
                    )
                    self._retype([*parameters, *layout.result_types], old, new)
            elif op in plan.needs:
                self._op(op, constants, plan, casts)
            else:
                names = {
                    v: casts.name_as(v, plan.type(v), v.type, op) for v in op.operands if v in plan.types
                }
                self.edits.rename_uses(
                    op, {value: name for value, name in names.items() if name != value.name}
                )
            for argument in (value for block in blocks_of(op) for value in block.arguments):
                if (type := plan.type(argument)) != argument.type:
                    self._retype([self._layouts.argument_type(argument)], [argument.type], [type])
        self.casts += casts.count

    def _op(self, op: Op, constants: Constants, plan: Plan, casts: Casts) -> None:
        inputs = [need or plan.type(value) for value, need in zip(op.operands, plan.needs[op])]
        results = list(map(plan.type, op.results))
        uses = [f"%{casts.name_as(v, plan.type(v), type, op)}" for v, type in zip(op.operands, inputs)]
        known = [constants.contents(value) for value in shape_operands(op)]
        if known and (twin := twin_of(op, known, plan.type, self._names)):
            self._twin(op, twin, uses[: twin.operands], inputs[: twin.operands], results)
            return
        old, new = [value.type for value in (*op.operands, *op.results)], [*inputs, *results]
        if old == new and all(use[1:] == value.name for use, value in zip(uses, op.operands)):
            return
        layout = self._layouts.of(op)
        for span, use, value in zip(layout.uses, uses, op.operands):
            if use[1:] != value.name:
                self.edits.replace(*span, use)
        spans = [*layout.operand_types, *layout.result_types]
        if sizes := plan.sizes.get(op):
            self._fix_sizes(op, layout, sizes, uses)
            inputs = [type for position, type in enumerate(inputs) if position not in sizes]
        written = [span for span in spans if span]
        if sizes and layout.signature:
            self.edits.rewrite(*layout.signature, signature(inputs, results))
        elif _is_too_short(op, layout, spans, new):
            full = (
                f"{inputs[0]} -> {results[0]}" if op.name.startswith("chlo.") else signature(inputs, results)
            )
            self.edits.rewrite(min(written)[0], max(written)[1], full)
        else:
            self._retype(spans, old, new)

    def _retype(self, spans: Sequence[Span | None], old: Sequence[Type], new: Sequence[Type]) -> None:
        for span, type in {span: now for span, was, now in zip(spans, old, new) if was != now}.items():
            if span:
                self.edits.replace(*span, type.text)

    def _fix_sizes(self, op: Op, layout: Layout, sizes: dict[int, int], uses: list[str]) -> None:
        key = next((key for key in _SIZE_LISTS if key in op.attributes), None)
        if key and not layout.is_generic:
            for position, size in sizes.items():
                self.edits.replace(*layout.uses[position], str(size))
            return
        first = int(op.name == "tensor.splat" and not layout.is_generic)
        kept = [use for position, use in enumerate(uses) if position >= first and position not in sizes]
        start, end = layout.uses[first][0], layout.uses[-1][1]
        if first and not kept and self._text[start - 1] + self._text[end] == "[]":
            start, end = start - 1, end + 1
        self.edits.rewrite(start, end, ", ".join(kept))
        if key:
            self._fix_size_list(op, layout, key, sizes)

    def _fix_size_list(self, op: Op, layout: Layout, key: str, sizes: dict[int, int]) -> None:
        """In the generic form, a list holds the static sizes and marks the places of the others."""
        entries = {name: span for each in layout.dictionaries for name, span in each.entries.items()}
        segments = list(op.attributes.get(_SEGMENTS[0], ()))
        positions = iter(range(sum(segments[:-2]) if segments else 1, len(op.operands)))
        listed = [
            sizes.get(next(positions), size) if size == DYNAMIC else size for size in op.attributes[key]
        ]
        self.edits.rewrite(*entries[key], f"{key} = {array('i64', listed)}")
        for name in entries.keys() & _SEGMENTS:
            segments[-2] -= len(sizes)
            self.edits.rewrite(*entries[name], f"{name} = {array('i32', segments)}")

    def _twin(self, op: Op, twin: Twin, uses: list[str], inputs: list[Type], results: list[Type]) -> None:
        layout = self._layouts.of(op)
        kept = [
            _with_entry(self._text[start:end], twin.configured if key.endswith("backend_config") else "")
            for dictionary in layout.dictionaries
            for key, (start, end) in dictionary.entries.items()
            if twin.keeps(key)
        ]
        if twin.unpacks:
            uses[-1:], inputs[-1:] = self._unpack(op, uses[-1], inputs[-1])
        types = signature(inputs, results)
        if twin.custom is None or layout.is_generic:
            line_break = self.edits.newline + (self.edits.indentation(op.start) or "")
            head = f'"{twin.name}"({", ".join(uses)}) {twin.region}'.rstrip().replace("\n", line_break)
            kept += [f"{key} = {value}" for key, value in twin.attributes.items()]
        else:
            head = f"{twin.name} {', '.join(uses)}{twin.custom}"
            types = types if inputs else results[0].text
        attributes = f" {{{', '.join(kept)}}}" if kept else ""
        self.edits.rewrite(layout.name[0], layout.end, f"{head}{attributes} : {types}")
        self.static_ops += 1

    def _unpack(self, op: Op, vector: str, type: Type) -> tuple[list[str], list[Type]]:
        single, scalar, scalars = with_dims(type, (1,)), with_dims(type, ()), []
        for index in range((type.dims or (0,))[0] or 0):
            part, start = self._names.new("part"), self._names.new("start")
            lines = [
                f"%{part} = stablehlo.slice {vector} [{index}:{index + 1}] : {signature([type], [single])}",
                f"%{start} = stablehlo.reshape %{part} : {signature([single], [scalar])}",
            ]
            self.edits.insert_before(op, lines)
            scalars.append(f"%{start}")
        return scalars, [scalar] * len(scalars)


def _with_entry(attribute: str, entry: str) -> str:
    return attribute.replace("{", f"{{{entry}, ", 1) if entry else attribute


def _is_too_short(op: Op, layout: Layout, spans: Sequence[Span | None], types: Sequence[Type]) -> bool:
    """Whether one type in an HLO op's text stands for several that are no longer alike."""
    if layout.signature or not op.name.partition(".")[0].endswith("hlo"):
        return False
    if op.name.endswith(".complex"):
        return len({type.dims for type in types}) > 1
    written = [(span, type.text) for span, type in zip(spans, types) if span]
    return len(set(written)) > len(dict(written))
