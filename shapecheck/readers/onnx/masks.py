"""Find the inputs that say which tokens are padding, and what they hold when none is."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shapecheck.program import Dense, Function, Op, Value

_KEEP_ELEMENTS = frozenset(
    f"onnx.{name}"
    for name in [
        "Cast",
        "Expand",
        "Flatten",
        "Identity",
        "Reshape",
        "Slice",
        "Squeeze",
        "Transpose",
        "Unsqueeze",
    ]
)
_COMPUTE: dict[tuple[str, int], Callable[..., Any]] = {
    ("onnx.Not", 1): lambda a: not a,
    ("onnx.Sub", 2): lambda a, b: a - b,
    ("onnx.Equal", 2): lambda a, b: a == b,
    ("onnx.Less", 2): lambda a, b: a < b,
    ("onnx.Greater", 2): lambda a, b: a > b,
}


def filler_of(argument: Value, main: Function, functions: Mapping[str, Function], counts: bool) -> int | None:
    """The number that fills a mask, or tokens that are compared with padding. None for any other input.

    If the model `counts` anything with CumSum, that is the number which makes it count every token.
    """
    type, is_mask = argument.type, "mask" in argument.name.lower()
    if type.kind != "tensor" or not type.dims or not (is_mask or type.scalar.kind == "int"):
        return None
    for filler in (1, 0, 2) if counts else ():
        if _Filling(functions).counts_ones(main, {argument: filler}):
            return filler
    return 1 if is_mask else None


class _Filling:
    """Follows the tensors of one repeated number that come from an input."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._functions = dict(functions)
        self._constants: dict[Value, Any] = {}

    def counts_ones(self, function: Function, filled: dict[Value, Any]) -> bool:
        return function.body is not None and self._reaches_sum(function.body.blocks[0].ops, filled)

    def _reaches_sum(self, ops: Sequence[Op], filled: dict[Value, Any]) -> bool:
        for op in ops:
            if op.name == "onnx.Constant":
                self._constants.update(dict.fromkeys(op.results, _single_number(op)))
            elif any(self._reaches_sum(region.blocks[0].ops, filled) for region in op.regions) or (
                not filled.keys().isdisjoint(op.operands) and self._is_sum_of_ones(op, filled)
            ):
                return True
        return False

    def _is_sum_of_ones(self, op: Op, filled: dict[Value, Any]) -> bool:
        numbers = [filled.get(operand, self._constants.get(operand)) for operand in op.operands]
        if op.name == "func.call":
            return self._call(op, numbers, filled)
        if op.name in _KEEP_ELEMENTS and op.operands[0] in filled:
            filled.update(dict.fromkeys(op.results, numbers[0]))
        elif (compute := _COMPUTE.get((op.name, len(numbers)))) and None not in numbers:
            filled.update(dict.fromkeys(op.results, compute(*numbers)))
        return op.name == "onnx.CumSum" and filled.get(op.operands[0]) == 1

    def _call(self, op: Op, numbers: Sequence[Any], filled: dict[Value, Any]) -> bool:
        # A function is left out while it is followed, since it may call itself.
        callee = self._functions.pop(op.attributes["callee"].path[0], None)
        if callee is None or callee.body is None:
            return False
        inner = {
            argument: number for argument, number in zip(callee.arguments, numbers) if number is not None
        }
        is_found = self.counts_ones(callee, inner)
        returned = zip(op.results, callee.body.blocks[0].ops[-1].operands)
        filled.update({result: inner[value] for result, value in returned if value in inner})
        self._functions[callee.name] = callee
        return is_found


def _single_number(constant: Op) -> Any:
    value = constant.attributes.get("value", constant.attributes.get("value_int"))
    if isinstance(value, Dense):
        return next(iter(value.elements() or ()), None) if value.type.dims in ((), (1,)) else None
    return value if isinstance(value, int) else None
