"""Attention and rotary position embeddings."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, floor_div, le
from shapecheck_encodings.onnx.indices import is_filled, require_indices
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import ranked, shaped
from shapecheck_encodings.rules.broadcasting import broadcast_into
from shapecheck_encodings.rules.window import splits_evenly


def by_heads(op: Context, tensor: Tensor, what: str, heads_attribute: str) -> tuple[Int, ...]:
    """Batch, heads, length and head size, also where the heads lie side by side in the last axis."""
    dims = ranked(op, tensor, what, 3, 4)
    if len(dims) == 4:
        return dims
    heads = op.integer(heads_attribute)
    op.expect(heads > 0, f"needs a positive {heads_attribute}")
    return dims[0], heads, dims[1], splits_evenly(op.require, dims[2], heads, f"the last axis of {what}")


@operator("Attention")
def attention(
    op: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    lengths: Tensor | None = None,
) -> list[Tensor]:
    """Keys and values agree in length and heads, follow their past ones, and the mask covers them all."""
    ranked(op, key, "the key", len(query.dims))
    ranked(op, value, "the value", len(query.dims))
    batch, heads, length, size = by_heads(op, query, "the query", "q_num_heads")
    keys, values = (
        by_heads(op, key, "the key", "kv_num_heads"),
        by_heads(op, value, "the value", "kv_num_heads"),
    )
    groups, total, value_size = keys[1], keys[2], values[3]
    shaped(op, Tensor(keys), "the key, split into heads,", batch, groups, total, size)
    shaped(op, Tensor(values), "the value, split into heads,", batch, groups, total, value_size)
    is_usable = is_filled((heads, length, size, groups, value_size))
    op.require(is_usable, "the query {} or the heads of the value {} are empty", query.shape, value.shape)
    splits_evenly(op.require, heads, groups, "the query's heads")
    op.expect(bool(past_key) == bool(past_value), "needs both a past key and a past value, or neither")
    if past_key:
        past = ranked(op, past_key, "the past key", 4)[2]
        shaped(op, past_key, "the past key", batch, groups, past, size)
        shaped(op, past_value, "the past value", batch, groups, past, value_size)
        total += past
    shaped(op, lengths, "the key lengths", batch)
    if mask:
        dims = ranked(op, mask, "the mask", 2, 4)
        shaped(op, mask, "the mask", *dims[:-2], length, total)
        broadcast_into(op.require, dims[:-2], (batch, heads))
    output = (
        (batch, heads, length, value_size) if len(query.dims) == 4 else (batch, length, heads * value_size)
    )
    shapes = (
        output,
        (batch, groups, total, size),
        (batch, groups, total, value_size),
        (batch, heads, length, total),
    )
    return [Tensor(shape) for shape in shapes]


@operator("RotaryEmbedding")
def rotary_embedding(
    op: Context, x: Tensor, cos: Tensor, sin: Tensor, positions: Tensor | None = None
) -> Tensor:
    """The input's shape, with cached angles for each token, or a table of them that the positions index."""
    batch, _, length, size = by_heads(op, x, "the input", "num_heads")
    rotated = op.integer("rotary_embedding_dim", 0) or size
    op.require(le(rotated, size), "cannot rotate {} entries of a head of {}", rotated, size)
    rows = ranked(op, cos, "the cosines", 2)[:1] if positions else (batch, length)
    for name, table in (("the cosines", cos), ("the sines", sin)):
        shaped(op, table, name, *rows, floor_div(rotated, 2))
    if positions:
        shaped(op, positions, "the positions", batch, length)
        op.require(le(length, rows[0]), "{} tokens are more than the {} cached angles", length, rows[0])
        require_indices(op, positions, cos.dims, 0)
    return Tensor(x.shape)
