"""Affine maps applied to indices: https://mlir.llvm.org/docs/Dialects/Affine/"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shapecheck.interpreter import Context, Tensor, encoding, scalar
from shapecheck.program import INDEX, AffineMap
from shapecheck.terms import Int, ceil_div, floor_div, floor_mod, gt, maximum, minimum

_ARITHMETIC: dict[str, Callable[[Int, Int], Int]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
}
_DIVISIONS = {"floordiv": floor_div, "ceildiv": ceil_div, "mod": floor_mod}


@encoding("affine.apply", "int* -> int")
def apply(op: Context, *operands: Tensor) -> Tensor:
    """The map's one result."""
    results = _results(op, operands)
    op.expect(len(results) == 1, "needs a map with one result")
    return scalar(results[0])


@encoding(["affine.min", "affine.max"], "int* -> int")
def extremum(op: Context, *operands: Tensor) -> Tensor:
    """The smallest or largest of the map's results."""
    results = _results(op, operands)
    op.expect(results, "needs a map with a result")
    return scalar(minimum(*results) if op.mnemonic == "min" else maximum(*results))


def _results(op: Context, operands: Sequence[Tensor]) -> list[Int]:
    mapping: AffineMap = op.attribute("map", AffineMap)
    wanted = mapping.dimensions + mapping.symbols
    op.expect(len(operands) == wanted, f"has {len(operands)} operands for a map that takes {wanted}")

    def value(expression: Any) -> Int:
        if isinstance(expression, int):
            return expression
        if expression[0] == "operand":
            return operands[int(expression[1])].item
        operator, left, right = expression[0], value(expression[1]), value(expression[2])
        if operator in _ARITHMETIC:
            return op.fit(_ARITHMETIC[operator](left, right), INDEX)
        op.require(gt(right, 0), "the divisor of {} is {}, but must be positive", operator, right)
        return _DIVISIONS[operator](left, right)

    return [value(result) for result in mapping.results]
