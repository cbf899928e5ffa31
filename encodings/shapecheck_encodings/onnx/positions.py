"""Positions that a model mixes with data: counted from its attention mask, or joined with tokens.

Where no token is padding, those from a mask follow from sizes, and then overrun the position table just as a
Range would. Such a tensor carries a way to compute that second value, which only a use as indices calls.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapecheck.interpreter import Context, Tensor
from shapecheck_encodings.onnx.elements import (
    Pattern,
    Unpadded,
    as_computed,
    follows_from_sizes,
    generated,
    unpadded_of,
)


def _names(text: str) -> frozenset[str]:
    return frozenset(f"onnx.{name}" for name in text.split())


_MOVE = _names("Cast Concat Expand Flatten Gather Identity Reshape Slice Squeeze Tile Transpose Unsqueeze")
_COUNT = _names("CumSum ReduceSum")
_MIX = _names("Add Sub Mul Div Mod Min Max Where")
KEEP_POSITIONS = (
    _MOVE
    | _COUNT
    | _MIX
    | _names("Abs And Clip Equal Greater GreaterOrEqual Less LessOrEqual Neg Not Or Pad Relu")
)


def filled(op: Context, like: Tensor, number: int) -> Tensor:
    type = like.element
    element = bool(number) if type.is_bool else float(number) if type.kind == "float" else number
    return as_computed(op, generated(op, like.shape, type, [], lambda op, index: element))


def with_unpadded(tensor: Tensor, unpadded: Unpadded) -> Tensor:
    return tensor._replace(pattern=(tensor.pattern or Pattern(holds_data=True))._replace(unpadded=unpadded))


def carried_through(
    op: Context, inputs: Sequence[Tensor | None], result: Tensor, apply: Callable[..., Sequence[Tensor]]
) -> Tensor:
    """The result with a way to compute it without padding, if each input that is data has one."""
    given = [each for each in inputs if each]
    ways = [unpadded_of(each) for each in given if not follows_from_sizes(each)]
    known = [way for way in ways if way]
    is_join = op.name == "onnx.Concat" and result.element.kind == "int" and not result.element.is_bool
    is_partial = len(known) < len(ways) or any(way.is_partial for way in known)
    if is_partial and not is_join and not (op.name in _MOVE and len(ways) == 1 and unpadded_of(given[0])):
        return result
    is_mixed = any(
        follows_from_sizes(each) and (is_join or (op.name in _MIX and each.shape != ())) for each in given
    )
    holds_positions = op.name in _COUNT or is_mixed or any(way.holds_positions for way in known)
    if (is_partial and not holds_positions) or (result.pattern and not result.pattern.holds_data):
        return result

    def compute(done: dict[Unpadded, Tensor]) -> Tensor:
        def replaced(each: Tensor) -> Tensor:
            way = unpadded_of(each)
            return each if follows_from_sizes(each) else way.value(done) if way else filled(op, each, 0)

        value = apply([each and replaced(each) for each in inputs])[0]
        return as_computed(op, value._replace(element=result.element))

    return with_unpadded(result, Unpadded(compute, holds_positions, is_partial))
