"""Reductions, normalization, products and their quantized forms."""

from tests.onnx.building import Data, np
from tests.onnx.cases.draw import SCALED, case, rigid

# Reductions and normalization


@case("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum")
@case("ReduceSumSquare")
def reduction(d):
    shape, keeps = d.shape(), d.between(0, 1)
    axes = d.axes(len(shape))
    if d.chance(30):
        return d.node(Data(shape), axes=axes, keepdims=keeps, opset=11)
    return d.node(Data(shape), d.maybe(axes), keepdims=keeps, noop_with_empty_axes=d.between(0, 1))


@case("ArgMax ArgMin Softmax LogSoftmax Hardmax LpNormalization")
def along_axis(d):
    shape = d.shape(1)
    keeps = d.between(0, 1) if d.kind.startswith("Arg") else None
    return d.node(Data(shape), axis=d.maybe(d.axis(len(shape))), keepdims=keeps, opset=d.pick(12, 23))


@case("CumSum CumProd")
def cumulative(d):
    shape = d.shape(1)
    return d.node(Data(shape), d.axis(len(shape)), opset=26, empty=False)


@case("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d):
    batch, classes, *rest = d.shape(2, 3)
    labels = rigid(batch, *rest, dtype="int64")
    return d.node(
        rigid(batch, classes, *rest), labels, d.maybe(rigid(classes)), reduction=d.pick("none", "sum")
    )


@case("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def layer_normalization(d):
    shape = d.shape(1, 3)
    axis, is_full = d.between(-len(shape), len(shape) - 1), d.kind == "LayerNormalization"
    scale, bias = (Data(d.pick(shape[axis:], d.broadcastable(shape))) for _ in range(2))
    return d.node(
        Data(shape), scale, d.maybe(bias) if is_full else None, axis=axis, outputs=3 if is_full else 1
    )


@case("BatchNormalization InstanceNormalization")
def channel_normalization(d):
    shape = d.shape(2)
    return d.node(Data(shape), *[Data([shape[1]])] * (4 if d.kind == "BatchNormalization" else 2))


@case("GroupNormalization")
def group_normalization(d):
    return d.node(Data([d.size(), 6, *d.shape(1, 2)]), Data([6]), Data([6]), num_groups=d.between(1, 3))


@case("LRN MeanVarianceNormalization")
def image_normalization(d):
    return d.node(Data(d.shape(4, 4)), size=3 if d.kind == "LRN" else None)


# Products


def factors(d, dtypes=("float32", "float32")):
    batch, inner = d.shape(0, 2), d.size()
    left = d.pick([*d.broadcastable(batch), d.size(), inner], [inner], [d.size(), inner])
    right = d.pick([*d.broadcastable(batch), inner, d.size()], [inner], [inner, d.size()])
    return Data(left, dtypes[0]), Data(right, dtypes[1])


@case("MatMul")
def matmul(d):
    return d.node(*factors(d))


@case("FusedMatMul TransposeMatMul", "com.microsoft.")
def fused_matmul(d):
    return d.node(*factors(d), transA=int(d.chance(20)), transB=int(d.chance(20)))


@case("Gemm com.microsoft.FusedGemm com.microsoft.QGemm")
def gemm(d):
    (rows, inner, columns), flips = d.shape(3, 3), {"transA": d.between(0, 1), "transB": d.between(0, 1)}
    a, b = [rows, inner][:: 1 - 2 * flips["transA"]], [inner, columns][:: 1 - 2 * flips["transB"]]
    bias = d.broadcastable([rows, columns])
    if d.kind.endswith("QGemm"):
        return d.node(Data(a, "uint8"), *SCALED, Data(b, "uint8"), *SCALED, Data(bias, "int32"), **flips)
    activation = "Relu" if "Fused" in d.kind else None
    return d.node(Data(a), Data(b), d.maybe(Data(bias)), activation=activation, **flips)


@case("Einsum")
def einsum(d):
    equation = d.pick(
        "ij,jk->ik", "bij,bjk", "...ij,...jk->...ik", "ii->i", "i,j->ij", "ij->", "bhi,hi,b->bh"
    )
    sizes, batch = {letter: d.size() for letter in "bhijk"}, d.shape(0, 2)
    terms = equation.partition("->")[0].split(",")
    shapes = [batch * ("." in term) + [sizes[letter] for letter in term.strip(".")] for term in terms]
    return d.node(*map(Data, shapes), equation=equation, empty=len(shapes) == 1)


# Quantization


@case("QuantizeLinear DequantizeLinear com.microsoft.QuantizeLinear com.microsoft.DequantizeLinear")
def quantize(d):
    shape = d.shape(1, 3)
    axis, block = d.between(-len(shape), len(shape) - 1), None if "." in d.kind else d.pick(None, None, 2)
    scale = list(shape) if block else d.pick([], [shape[axis]])
    if block:
        scale[axis] = -(-shape[axis] // block)
    x = Data(shape, "uint8" if "Dequantize" in d.kind else "float32")
    return d.node(x, Data(scale), Data(scale, "uint8"), axis=axis, block_size=block)


@case("DynamicQuantizeLinear")
def dynamic_quantize(d):
    return d.node(Data(d.shape()), outputs=3)


@case("MatMulInteger QLinearMatMul com.microsoft.MatMulIntegerToFloat com.microsoft.DynamicQuantizeMatMul")
def quantized_matmul(d):
    a, b = factors(d, ("float32" if "Dynamic" in d.kind else "uint8", "uint8"))
    inputs = {
        "MatMulInteger": [a, b, SCALED[1], SCALED[1]],
        "QLinearMatMul": [a, *SCALED, b, *SCALED, *SCALED],
        "com.microsoft.MatMulIntegerToFloat": [a, b, 1.0, 1.0],
        "com.microsoft.DynamicQuantizeMatMul": [a, b, *SCALED],
    }
    return d.node(*inputs[d.kind])


@case("MatMulNBits", "com.microsoft.")
def packed_matmul(d):
    weights, scales = np.zeros((3, 1, 8), "uint8"), np.ones((3, 1), "float32")
    return d.node(Data([*d.shape(0, 2), 16]), weights, scales, K=16, N=3, bits=4, block_size=16)


@case("QLinearAdd QLinearMul", "com.microsoft.")
def quantized_binary(d):
    shape = d.shape()
    a, b = (Data(d.broadcastable(shape), "uint8") for _ in range(2))
    return d.node(a, *SCALED, b, *SCALED, *SCALED)


@case("QLinearSigmoid QLinearLeakyRelu QLinearSoftmax QLinearGlobalAveragePool", "com.microsoft.")
def quantized_unary(d):
    node = d.node(Data(d.shape(3), "uint8"), *SCALED, *SCALED)
    return node._replace(attributes={"opset": 13} if "Softmax" in d.kind else {})


@case("QLinearConcat", "com.microsoft.")
def quantized_concat(d):
    part = Data(d.shape(2), "uint8")
    return d.node(*SCALED, part, *SCALED, part, *SCALED, axis=d.pick(0, -1))


# ONNX Runtime's fused layers


@case("FastGelu BiasGelu", "com.microsoft.")
def biased_gelu(d):
    shape = d.shape(1, 3)
    return d.node(Data(shape), Data(shape[-1:]))


@case("SkipLayerNormalization SkipSimplifiedLayerNormalization", "com.microsoft.")
def skip_normalization(d):
    shape = d.shape(2, 3)
    return d.node(
        Data(shape), Data(d.pick(shape, shape[-2:])), Data(shape[-1:]), d.maybe(Data(shape[-1:])), empty=False
    )


@case("EmbedLayerNormalization", "com.microsoft.")
def embed_normalization(d):
    ids, size = Data(d.shape(2, 2), "int32"), d.size()
    tables = [np.ones((rows, size), "float32") for rows in (3, 4, 2)]
    scale = np.ones(size, "float32")
    return d.node(
        ids, ids, *tables, scale, scale, d.maybe(ids), d.maybe(rigid(*ids.shape, dtype="int32")), outputs=2
    )


@case("Attention", "com.microsoft.")
def packed_attention(d):
    batch, length, features = d.shape(3, 3)
    mask = d.maybe(Data(d.pick([batch], [batch, length], [batch, length, length]), "int32"))
    return d.node(Data([batch, length, features]), rigid(features, 12), rigid(12), mask, num_heads=2)
