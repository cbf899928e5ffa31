"""Steps that the reader adds, to say more about a value that already exists."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, encoding
from shapecheck.program import Type
from shapecheck_encodings.onnx.elements import Unpadded, as_data
from shapecheck_encodings.onnx.positions import filled, with_unpadded


def _restate(op: Context, value: Tensor) -> None:
    op.machine.frame.values[op.source.operands[0]] = value


@encoding("onnx.mask", "any ->")
def mask(op: Context, x: Tensor) -> None:
    """Marks an input that holds `filler` everywhere when no token is padding."""
    filler = op.integer("filler", 1)
    _restate(op, with_unpadded(as_data(op, x), Unpadded(lambda done: filled(op, x, filler))))


@encoding("onnx.annotation", "any, any* ->")
def annotation(op: Context, x: Tensor, *inputs: Tensor) -> None:
    """Gives the result of a trusted operator the type that the model declares for it."""
    if op.attribute("of", str, "") not in op.machine.mode.trusted or isinstance(x.shape, tuple):
        return
    declared = op.machine.unknowns.value(op.source, op.attribute("type", Type), "opaque")
    named = {axis: inputs[place].dims[source] for axis, place, source in op.attribute("named", tuple)}
    if named:
        declared = declared._replace(shape=tuple(named.get(*pair) for pair in enumerate(declared.dims)))
    _restate(op, declared)
