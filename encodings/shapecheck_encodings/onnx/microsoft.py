"""Operators of the `com.microsoft` domain, which ONNX Runtime's optimizer and quantizer write."""

from __future__ import annotations

from collections.abc import Callable

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.terms import Int, eq, ite, le, or_, same_shape
from shapecheck_encodings.onnx.elementwise import broadcast_of
from shapecheck_encodings.onnx.indices import is_filled, require_indices
from shapecheck_encodings.onnx.layout import concatenated
from shapecheck_encodings.onnx.linear import general_product, transposed
from shapecheck_encodings.onnx.nodes import Rule, operator
from shapecheck_encodings.onnx.operands import FLOAT, INT32, axis_of, ranked, shaped
from shapecheck_encodings.onnx.quantization import quantized_product, require_singles
from shapecheck_encodings.onnx.recurrent import recurrent
from shapecheck_encodings.onnx.windows import convolved, globally_pooled, pooled
from shapecheck_encodings.rules import contraction
from shapecheck_encodings.rules.window import splits_evenly


def _operator(names: str) -> Callable[[Rule], Rule]:
    return operator(" ".join(f"com.microsoft.{name}" for name in names.split()))


@_operator("Gelu QuickGelu FastGelu BiasGelu")
def gelu(op: Context, x: Tensor, bias: Tensor | None = None) -> Tensor:
    """The input's shape, with one bias for each entry of the last axis."""
    if bias:
        shaped(op, bias, "the bias", ranked(op, x, "the input", 1, None)[-1])
    return Tensor(x.shape)


@_operator("FusedMatMul TransposeMatMul")
def fused_matmul(op: Context, a: Tensor, b: Tensor) -> Tensor:
    """As MatMul, with the matrices of either input transposed first."""
    if op.integer("transBatchA", 0) or op.integer("transBatchB", 0):
        raise Unsupported("it transposes batch axes")
    left, right = (
        transposed(dims) if op.integer(name, 0) else dims
        for dims, name in ((a.dims, "transA"), (b.dims, "transB"))
    )
    return Tensor(contraction.matmul(op.require, left, right))


@_operator("FusedConv")
def fused_conv(
    op: Context, x: Tensor, weights: Tensor, bias: Tensor | None = None, addend: Tensor | None = None
) -> Tensor:
    """As Conv, plus a tensor of the result's shape."""
    shape = convolved(op, x, weights, bias)
    shaped(op, addend, "the addend", *shape)
    return Tensor(shape)


@_operator("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_normalization(
    op: Context,
    x: Tensor,
    skip: Tensor,
    scale: Tensor,
    shift: Tensor | None = None,
    bias: Tensor | None = None,
) -> list[Tensor]:
    """The input's shape, which the skipped value shares but for the batch."""
    dims = ranked(op, x, "the input", 2, 3)
    batch = ranked(op, skip, "the skipped value", 2, len(dims))[:-2]
    shaped(op, skip, "the skipped value", *batch, *dims[-2:])
    op.require(is_filled(batch), "the skipped value {} is empty", skip.dims)
    for each in (scale, shift, bias):
        shaped(op, each, "a scale or bias", dims[-1])
    statistic = Tensor((*dims[:-1], 1), element=FLOAT)
    return [Tensor(dims), statistic, statistic, Tensor(dims)]


@_operator("EmbedLayerNormalization")
def embed_normalization(
    op: Context,
    tokens: Tensor,
    segments: Tensor | None = None,
    words: Tensor | None = None,
    places: Tensor | None = None,
    kinds: Tensor | None = None,
    scale: Tensor | None = None,
    shift: Tensor | None = None,
    mask: Tensor | None = None,
    positions: Tensor | None = None,
) -> list[Tensor]:
    """An embedding for each token. Without given positions, the position table is as long as the sequence."""
    if not words or not places:
        raise op.malformed("needs word and position embeddings")
    batch, length = ranked(op, tokens, "the tokens", 2)
    size = ranked(op, words, "the word embeddings", 2)[1]
    for name, each in (("the segments", segments), ("the mask", mask)):
        shaped(op, each, name, batch, length)
    for table in filter(None, (places, kinds)):
        shaped(op, table, "an embedding table", ranked(op, table, "an embedding table", 2)[0], size)
    for each in (scale, shift):
        shaped(op, each, "a scale or bias", size)
    if positions:
        rows = ranked(op, positions, "the positions", 2)[0]
        shaped(op, positions, "the positions", ite(eq(rows, 1), 1, batch), length)
        require_indices(op, positions, places.dims, 0)
    else:
        rows = places.dims[0]
        op.require(le(length, rows), "{} tokens are more than the {} position embeddings", length, rows)
    embedded = Tensor((batch, length, size), element=words.element)
    return [embedded, Tensor((batch,), element=INT32), embedded]


@_operator("Attention")
def packed_attention(
    op: Context,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    *more: Tensor | None,
) -> list[Tensor]:
    """Self-attention from one matrix of query, key and value weights, with a mask for each sequence."""
    if (
        more
        or len(op.source.results) > 1
        or ("qkv_hidden_sizes" in op.source.attributes and not _is_even(op))
    ):
        raise Unsupported("it has a past, an attention bias or heads of different sizes")
    batch, length, features = ranked(op, x, "the input", 3)
    columns = ranked(op, weights, "the weights", 2)[1]
    shaped(op, weights, "the weights", features, columns)
    shaped(op, bias, "the bias", columns)
    op.expect(op.integer("num_heads") > 0, "needs a positive num_heads")
    size = splits_evenly(op.require, columns, 3, "the weights' columns")
    splits_evenly(op.require, size, op.integer("num_heads"), "the hidden size")
    if mask and len(ranked(op, mask, "the mask", 1, 3)) == 1:
        counts = batch, 2 * batch, 3 * batch + 2
        holds = or_(*[eq(mask.dims[0], count) for count in counts])
        op.require(holds, "a mask of shape {} does not suit a batch of {}", mask.dims, batch)
    elif mask:
        full = same_shape(mask.shape, (batch, *[length] * (len(mask.dims) - 1)))
        holds = or_(full, same_shape(mask.shape, (batch, 1)), same_shape(mask.shape, (1, 1)))
        op.require(holds, "a mask of shape {} does not suit the input {}", mask.dims, x.dims)
    return [Tensor((batch, length, size))]


def _is_even(op: Context) -> bool:
    return len(set(op.integers("qkv_hidden_sizes"))) <= 1


@_operator("MatMulNBits")
def packed_matmul(op: Context, a: Tensor, weights: Tensor, scales: Tensor, *more: Tensor | None) -> Tensor:
    """As MatMul by a packed matrix of K rows and N columns."""
    return Tensor(contraction.matmul(op.require, a.dims, (op.integer("K"), op.integer("N"))))


@_operator("DynamicQuantizeMatMul")
def dynamic_matmul(
    op: Context, a: Tensor, b: Tensor, scale: Tensor, zero: Tensor | None = None, bias: Tensor | None = None
) -> Tensor:
    """As MatMul by quantized weights, plus one bias for each column."""
    return _biased(op, quantized_product(op, a, b, scale, zero), bias)


@_operator("MatMulIntegerToFloat")
def matmul_to_float(
    op: Context,
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    a_zero: Tensor | None = None,
    b_zero: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """As MatMul on quantized inputs, plus one bias for each column."""
    require_singles(op, a_scale, a_zero)
    return _biased(op, quantized_product(op, a, b, b_scale, b_zero), bias)._replace(element=a_scale.element)


def _biased(op: Context, shape: tuple[Int, ...], bias: Tensor | None) -> Tensor:
    shaped(op, bias, "the bias", *shape[-1:])
    return Tensor(shape)


@_operator("DynamicQuantizeLSTM")
def dynamic_lstm(
    op: Context, x: Tensor, weights: Tensor, recurrence: Tensor, *more: Tensor | None
) -> list[Tensor]:
    """As LSTM, on quantized weights whose last two axes are swapped."""
    swapped = []
    for each in (weights, recurrence):
        ways, inputs, rows = ranked(op, each, "the weights", 3)
        swapped.append(Tensor((ways, rows, inputs)))
    return recurrent(op, x, swapped[0], swapped[1], *more[:5])


@_operator("QGemm")
def quantized_gemm(
    op: Context,
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    c: Tensor | None = None,
    scale: Tensor | None = None,
    zero: Tensor | None = None,
) -> Tensor:
    """As Gemm, on quantized inputs."""
    return Tensor(general_product(op, a, b, c), element=zero.element if zero else FLOAT)


@_operator("QLinearAdd QLinearMul")
def quantized_binary(op: Context, a: Tensor, a_scale: Tensor, *more: Tensor | None) -> Tensor:
    """The two quantized inputs broadcast."""
    if len(more) < 2 or not more[1]:
        raise op.malformed("needs a second input")
    return Tensor(broadcast_of(op, [a.shape, more[1].shape]))


@_operator("QLinearSigmoid QLinearLeakyRelu QLinearSoftmax")
def quantized_unary(op: Context, x: Tensor, *parameters: Tensor | None) -> Tensor:
    """The input's shape."""
    require_singles(op, *parameters)
    return Tensor(x.shape)


@_operator("QLinearAveragePool QLinearGlobalAveragePool")
def quantized_pool(op: Context, x: Tensor, *parameters: Tensor | None) -> Tensor:
    """As the pooling of floats."""
    if op.integer("channels_last", 0):
        raise Unsupported("it has its channels last")
    return Tensor(globally_pooled(op, x) if "Global" in op.name else pooled(op, x))


@_operator("QLinearConcat")
def quantized_concat(op: Context, scale: Tensor, zero: Tensor, first: Tensor, *more: Tensor) -> Tensor:
    """As Concat, where each input is followed by its scale and zero point."""
    shapes = [each.dims for each in (first, *more)[::3]]
    shape = concatenated(op, shapes, axis_of(op, op.integer("axis"), first.dims))
    return Tensor(shape, element=zero.element)
