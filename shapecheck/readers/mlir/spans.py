"""Where names stand in an op's text, for rewrites that edit it. An ordinary read runs none of this."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shapecheck.program import Op, Value
from shapecheck.readers.mlir.cursor import STRING, VALUE

_NAME_OR_SKIPPED = re.compile(rf"{VALUE.pattern}|{STRING}|//.*|(=)", re.ASCII)


class NameSpan(NamedTuple):
    """`text[start:end]` is `%` and `name`, with any `#1`."""

    name: str
    start: int
    end: int


def name_spans(text: str, op: Op) -> Iterator[NameSpan]:
    """Each `%name` after the op's results, outside its strings, comments and regions, in the text's order."""
    start = body_start(text, op)
    holes = sorted((region.start, region.end) for region in op.regions if region.start < region.end)
    for hole_start, hole_end in [*holes, (op.end, op.end)]:
        for found in _NAME_OR_SKIPPED.finditer(text, start, hole_start):
            if found[1]:
                yield NameSpan(found[1], found.start(), found.end())
        start = hole_end


def operand_spans(text: str, op: Op) -> list[tuple[Value, int, int]]:
    """Each use of an operand in the op's own text, with its start and end, in the text's order.

    Names that the header introduces, such as a loop's variable, are left out.
    """
    operands = {value.name.removesuffix("#0"): value for value in op.operands}
    return [
        (operands[name], span.start, span.end)
        for span in name_spans(text, op)
        if (name := span.name.removesuffix("#0")) in operands
    ]


def body_start(text: str, op: Op) -> int:
    """The offset after the `=` that follows the op's results, or the op's start if it names none."""
    if op.start < op.end and text[op.start] == "%":
        for found in _NAME_OR_SKIPPED.finditer(text, op.start, op.end):
            if found[2]:
                return found.end()
    return op.start
