"""The loop that `shape.num_elements` lowers to, whose result induction cannot express."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from shapecheck.interpreter.values import Tensor
from shapecheck.program import INDEX, Op, Value
from shapecheck.terms import Int, Unranked, element_count, rank
from shapecheck_encodings.signless import may_poison


def product_of_extents(loop: Op, operands: Sequence[Tensor], values: Mapping[Value, Tensor]) -> Int | None:
    """The result before it wraps, if the op is a loop that only multiplies all of a shape's extents."""
    if loop.name != "scf.for" or [result.type for result in loop.results] != [INDEX]:
        return None
    block = loop.regions[0].blocks[0]
    if [op.name for op in block.ops] != ["tensor.extract", "arith.muli", "scf.yield"]:
        return None
    (read, multiply, last), (position, carried) = block.ops, block.arguments
    shape = values.get(read.operands[0]) if list(read.operands[1:]) == [position] else None
    if shape is None or not isinstance(shape.contents, Unranked) or may_poison(multiply):
        return None
    if set(multiply.operands) != {carried, *read.results} or list(last.operands) != list(multiply.results):
        return None
    if any(value.valid is not True or value.contents is None for value in (shape, *operands)):
        return None
    lower, upper, step, initial = (operand.item for operand in operands)
    covers_all = (lower, upper, step) == (0, rank(shape.contents), 1)
    return initial * element_count(shape.contents) if covers_all else None
