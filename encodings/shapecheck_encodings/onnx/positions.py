"""Positions that a model counts from its attention mask, as RoBERTa and OPT do.

They are data, but where no token is padding they follow from sizes, and then overrun the position table
just as a Range would. Such a tensor carries that second value along.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapecheck.interpreter import Context, Tensor
from shapecheck_encodings.onnx.elements import Pattern, follows_from_sizes, generated

KEEP_POSITIONS = frozenset(
    f"onnx.{name}"
    for name in ["Add", "Sub", "Mul", "Cast", "Slice", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Expand"]
)


def full_mask(op: Context, mask: Tensor) -> Tensor:
    ones = generated(op, mask.shape, mask.element, [], lambda op, index: 1)
    return ones._replace(pattern=ones.pattern or Pattern())


def counted(result: Tensor, unpadded: Tensor) -> Tensor:
    element = result.element
    unpadded = unpadded._replace(element=element, pattern=unpadded.pattern or Pattern())
    return result._replace(pattern=Pattern(holds_data=True, unpadded=unpadded))


def carried_through(
    op: Context, inputs: Sequence[Tensor | None], result: Tensor, apply: Callable[..., Sequence[Tensor]]
) -> Tensor:
    """The result with its value without padding, if an input has one. A factor that is data is the mask."""
    if result.element.kind != "int" or not any(
        each and each.pattern and each.pattern.unpadded for each in inputs
    ):
        return result
    unpadded: list[Tensor | None] = []
    for each in inputs:
        if each and each.pattern and each.pattern.unpadded:
            each = each.pattern.unpadded
        elif each and not follows_from_sizes(each):
            if op.name != "onnx.Mul":
                return result
            each = full_mask(op, each)
        unpadded.append(each)
    return counted(result, apply(unpadded)[0])
