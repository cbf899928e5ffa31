"""Lists whose entries are written in the op or given by its operands."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor
from shapecheck.program import DYNAMIC
from shapecheck.terms import Int


def filled_in(op: Context, static: Sequence[int | None], operands: Sequence[Tensor]) -> tuple[Int, ...]:
    """The list with the next operand in each open place."""
    wanted = sum(entry in (None, DYNAMIC) for entry in static)
    op.expect(len(operands) == wanted, f"has {len(operands)} operands for {wanted} dynamic entries")
    op.expect(all(v.element.kind == "int" and v.shape == () for v in operands), "needs an index for each")
    dynamic = iter(operands)
    return tuple(next(dynamic).item if entry is None or entry == DYNAMIC else entry for entry in static)
