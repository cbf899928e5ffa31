"""A function's lines, or a graph's nodes, each with the values that it defines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from shapecheck.analyses.values.results import Line, ValueShape
from shapecheck.program import Function, Op, Program, Value, walk


def definitions(function: Function) -> Iterator[tuple[Op, list[Value]]]:
    """Each op, from the function's own on, with its named results and the arguments of its blocks."""
    assert function.body is not None
    for op in (function.op, *walk(function.body)):
        arguments = [value for region in op.regions for block in region.blocks for value in block.arguments]
        yield op, [value for value in (*op.results, *arguments) if value.name]


def lines_of(
    program: Program, function: Function, values: Mapping[Value, ValueShape], every_line: bool
) -> Iterator[Line]:
    if program.format == "onnx":
        return _nodes(function, values, every_line)
    source, on_line = program.source, defaultdict(list)
    for _, defined in definitions(function):
        for value in defined:
            if value in values:
                on_line[values[value].line].append(values[value])
    start, end = function.op.start, source.text.find("\n", function.op.end)
    text = source.text[source.text.rfind("\n", 0, start) + 1 : end if end >= 0 else None]
    return (
        Line(number, line.rstrip("\r").removeprefix("\ufeff"), tuple(on_line.get(number, ())))
        for number, line in enumerate(text.split("\n"), source.line(start))
        if every_line or number in on_line
    )


def _nodes(function: Function, values: Mapping[Value, ValueShape], is_whole_graph: bool) -> Iterator[Line]:
    for op, defined in definitions(function):
        if is_whole_graph and op.name == "onnx.Constant":
            continue
        if shown := tuple(values[value] for value in defined if value in values):
            is_header = op is function.op
            results = "" if is_header else ", ".join(value.name for value in op.results) + " = "
            name = function.name if is_header else op.name.removeprefix("onnx.")
            operands = ", ".join(value.name for value in (defined if is_header else op.operands))
            yield Line(None, f"{results}{name}({operands})", shown)
