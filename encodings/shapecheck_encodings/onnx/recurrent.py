"""Recurrent layers."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import eq, gt
from shapecheck_encodings.onnx.indexing import require_lengths
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import ranked, shaped

_GATES = {"RNN": 1, "GRU": 3}


@operator("LSTM GRU RNN")
def recurrent(
    op: Context,
    x: Tensor,
    weights: Tensor,
    recurrence: Tensor,
    bias: Tensor | None = None,
    lengths: Tensor | None = None,
    hidden: Tensor | None = None,
    cell: Tensor | None = None,
    peepholes: Tensor | None = None,
) -> list[Tensor]:
    """The features match the weights, and the initial states and lengths match the batch."""
    steps, batch, features = ranked(op, x, "the input", 3)
    is_batch_first = op.integer("layout", 0)
    if is_batch_first:
        steps, batch = batch, steps
    if op.mnemonic != "RNN":
        op.require(gt(batch, 0), "the input {} has an empty batch", x.dims)
    if op.mnemonic == "GRU":
        op.require(gt(steps, 0), "the input {} has no steps", x.dims)
    size = op.integer("hidden_size", 0) or ranked(op, recurrence, "the recurrence weights", 3)[2]
    ways = 2 if op.attribute("direction", str, "forward") == "bidirectional" else 1
    rows = _GATES.get(op.mnemonic, 4) * size
    state = (batch, ways, size) if is_batch_first else (ways, batch, size)
    expected = ranked(op, weights, "the weights", 3)[2]
    op.require(
        eq(features, expected), "the input has {} features, but the weights take {}", features, expected
    )
    shaped(op, weights, "the weights", ways, rows, expected)
    shaped(op, recurrence, "the recurrence weights", ways, rows, size)
    shaped(op, bias, "the bias", ways, 2 * rows)
    require_lengths(op, lengths, batch, steps)
    shaped(op, hidden, "the initial hidden state", *state)
    shaped(op, cell, "the initial cell state", *state)
    shaped(op, peepholes, "the peepholes", ways, 3 * size)
    every_step = (batch, steps, ways, size) if is_batch_first else (steps, *state)
    return [Tensor(every_step), Tensor(state), Tensor(state)]
