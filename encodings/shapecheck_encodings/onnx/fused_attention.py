"""The attention operators of the `com.microsoft` domain, which its exporters write for language models."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.terms import (
    Bool,
    Int,
    and_,
    element_count,
    eq,
    floor_div,
    floor_mod,
    ge,
    gt,
    le,
    or_,
    same_shape,
)
from shapecheck_encodings.onnx.attention import by_heads
from shapecheck_encodings.onnx.elements import follows_from_sizes
from shapecheck_encodings.onnx.indices import doubt_if_empty, require_each, require_indices, without_padding
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import greatest, ranked, shaped, single
from shapecheck_encodings.rules.window import splits_evenly

_OUTSIDE = "position {} is outside the {} cached angles"


def _past_length(op: Context, key: Tensor | None, value: Tensor | None, *dims: Int) -> Int:
    """The length of a cache, given its batch, its heads and the sizes of a key's and a value's head."""
    op.require(bool(key) == bool(value), "it needs both a past key and a past value, or neither")
    past = ranked(op, key, "the past key", 4)[2] if key else 0
    shaped(op, key, "the past key", *dims[:2], past, dims[2])
    shaped(op, value, "the past value", *dims[:2], past, dims[3])
    return past


@operator("com.microsoft.MultiHeadAttention")
def multi_head_attention(
    op: Context,
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    added: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    *more: Tensor | None,
) -> list[Tensor]:
    """Keys and values agree in length and follow their past ones. A mask and added scores cover them all."""
    if not key or not value or any(more):
        raise Unsupported("its inputs are packed, or it shares a buffer with its past")
    ranked(op, query, "the query", 3)
    ranked(op, value, "the value", len(key.dims))
    if len(key.dims) == 4 and (bias or past_key):
        raise Unsupported("its keys are split into heads, but it has a bias or a past")
    batch, heads, length, size = by_heads(op, query, "the query", "num_heads")
    keys, values = by_heads(op, key, "the key", "num_heads"), by_heads(op, value, "the value", "num_heads")
    new, value_size = keys[2], size if len(key.dims) == 4 else values[3]
    doubt_if_empty(op, (*query.dims, *key.dims, *value.dims))
    shaped(op, Tensor(keys), "the key, split into heads,", batch, heads, new, size)
    shaped(op, Tensor(values), "the value, split into heads,", batch, heads, new, value_size)
    shaped(op, bias, "the bias", heads * (2 * size + value_size))
    total = new + _past_length(op, past_key, past_value, batch, heads, size, size)
    if mask:
        shapes = (batch,), (3 * batch + 2,), (batch, total), (batch, length, total)
        holds = or_(*[same_shape(mask.shape, shape) for shape in shapes])
        op.require(
            holds, "a mask of shape {} does not suit {} sequences of {} keys", mask.shape, batch, total
        )
    _require_scores(op, added, batch, heads)
    if added:
        shaped(op, added, "the added scores", *added.dims[:2], length, total)
    results = (
        (batch, length, heads * value_size),
        (batch, heads, total, size),
        (batch, heads, total, value_size),
    )
    return [Tensor(shape) for shape in (*results, (batch, heads, length, total))]


def _require_scores(op: Context, added: Tensor | None, batch: Int, heads: Int) -> None:
    if added:
        dims = ranked(op, added, "the added scores", 4)
        holds = and_(*[or_(eq(size, 1), eq(size, full)) for size, full in zip(dims, (batch, heads))])
        op.require(holds, "the added scores {} do not suit a batch of {} with {} heads", dims, batch, heads)


@operator("com.microsoft.GroupQueryAttention")
def group_query_attention(
    op: Context,
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    last_positions: Tensor | None = None,
    total_length: Tensor | None = None,
    cos: Tensor | None = None,
    sin: Tensor | None = None,
    *more: Tensor | None,
) -> list[Tensor]:
    """Several new tokens follow a past only in a batch of one. The cache grows to the total length."""
    if not last_positions or not total_length:
        raise op.malformed("needs the sequence lengths and their total")
    if any(more) or len(op.source.results) > 3:
        raise Unsupported("it has position ids, added scores or a quantized cache, or it returns its scores")
    heads, groups = op.integer("num_heads"), op.integer("kv_num_heads")
    op.expect(heads > 0 < groups and heads % groups == 0, "needs num_heads to be a multiple of kv_num_heads")
    batch, length, features = ranked(op, query, "the query", 3)
    doubt_if_empty(op, query.dims)
    op.require(bool(key) == bool(value), "it needs both a key and a value, or neither")
    size = splits_evenly(op.require, features, heads if key else heads + 2 * groups, "the query's last axis")
    splits_evenly(op.require, size, 16 if cos else 8, "the size of a head")
    if key and ranked(op, key, "the key", 3)[1] != length:
        doubt_if_empty(op, key.dims)
    shaped(op, key, "the key", batch, length, groups * size)
    shaped(op, value, "the value", batch, length, groups * size)
    past = _past_length(op, past_key, past_value, batch, groups, size, size)
    count = element_count(last_positions.shape)
    op.require(eq(count, batch), "{} sequence lengths do not suit a batch of {}", count, batch)
    total = single(op, total_length, "the total length")
    op.require(gt(total, 0), "the total length is {}, but must be positive", total)
    complaint = "{} new tokens of {} in all need a batch of 1, not {}"
    op.require(or_(eq(length, 1), eq(length, total), eq(batch, 1)), complaint, length, total, batch)
    complaint = "a total length of {} is neither the {} past and {} new tokens, nor within the past"
    op.require(or_(eq(total, past + length), le(total, past)), complaint, total, past, length)
    present = greatest(op, total, past)
    _require_room(op, last_positions, length, total, past, present)
    if cos:
        rows, half = ranked(op, cos, "the cosines", 2)
        shaped(op, sin, "the sines", rows, half)
        op.require(le(total, rows), "{} tokens are more than the {} cached angles", total, rows)
        fits = and_(le(2 * half, size), eq(floor_mod(half, 8), 0))
        op.require(fits, "cannot rotate {} entries of a head of {}", 2 * half, size)
    cache = Tensor((batch, groups, present, size))
    return [Tensor((batch, length, heads * size)), cache, cache]


def _require_room(
    op: Context, last_positions: Tensor, length: Int, total: Int, past: Int, present: Int
) -> None:
    """Each sequence ends within the cache, and what it holds before the new tokens is in the past."""
    ends, case = without_padding(last_positions)
    if not follows_from_sizes(ends):
        return

    def fits(end: Int) -> Bool:
        continues = and_(ge(end + 1, length), le(end + 1 - length, past))
        return and_(ge(end, 0), le(end + 1, present), or_(eq(length, total), continues))

    complaint = "a sequence cannot end at position {} with {} new tokens after a past of {}" + case
    require_each(op, ends, True, fits, complaint, length, past)


@operator("com.microsoft.RotaryEmbedding")
def rotary_embedding(op: Context, x: Tensor, positions: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """The input's shape. A table of angles has a row for each token's position, or from one position on."""
    dims, (rows, half) = ranked(op, x, "the input", 3, 4), ranked(op, cos, "the cosines", 2)
    shaped(op, sin, "the sines", rows, half)
    doubt_if_empty(op, (*dims, rows, half))
    batch, length, features = dims[0], dims[-2], dims[-1]
    heads, rotated = op.integer("num_heads", 0), op.integer("rotary_embedding_dim", 0)
    op.expect(heads > 0 or not rotated, "needs num_heads beside rotary_embedding_dim")
    if rotated:
        size = dims[3] if len(dims) == 4 else splits_evenly(op.require, features, heads, "the features")
        fits = and_(le(rotated, size), or_(eq(half, rotated // 2), eq(half, floor_div(size, 2))))
        op.require(fits, "cannot rotate {} entries of a head of {} by {} angles", rotated, size, half)
    elif len(dims) == 4:
        op.require(eq(floor_div(dims[3], 2), half), "{} angles do not suit a head of {}", half, dims[3])
    else:
        splits_evenly(op.require, features, 2 * half, "the features")
    op.require(le(length, rows), "{} tokens are more than the {} cached angles", length, rows)
    is_offset = len(positions.dims) < 2
    shaped(op, positions, "the positions", *[1] * len(positions.dims) if is_offset else (batch, length))
    starts, case = without_padding(positions)
    if follows_from_sizes(starts):
        room = rows - (length if is_offset else 1)
        require_each(op, starts, True, lambda at: and_(ge(at, 0), le(at, room)), _OUTSIDE + case, rows)
    else:
        require_indices(op, positions, cos.dims, 0)
    return Tensor(x.shape)
