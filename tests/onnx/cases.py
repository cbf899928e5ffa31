"""For each operator, a way to draw a node that is valid or nearly so."""

from math import prod

from tests.onnx.building import Computed, Data, Node, np, onnx

CASES = {}


class Draw:
    def __init__(self, random, kind):
        self.kind = kind
        self.pick = lambda *options: random.choice(options)
        self.between = random.randint
        self.sample = random.sample

    def chance(self, percent):
        return self.between(0, 99) >= 100 - percent

    def size(self):
        return self.pick(2, 1, 3, 4, 5, 6)

    def shape(self, least=0, most=4):
        return [self.size() for _ in range(self.between(least, most))]

    def axis(self, rank):
        return self.between(-rank, rank - 1) if rank and not self.chance(5) else rank

    def axes(self, rank, least=0):
        return [
            axis - rank * self.between(0, 1)
            for axis in self.sample(range(rank), self.between(min(least, rank), rank))
        ]

    def maybe(self, value):
        return self.pick(value, None)

    def numbers(self, numbers):
        """As a constant, or computed from sizes."""
        is_small = np.size(numbers) in range(1, 6) and all(-9 <= number < 20 for number in np.ravel(numbers))
        return Computed(numbers) if is_small and self.chance(50) else numbers

    def near(self, numbers):
        return [number + self.pick(-1, 1) * self.chance(10) for number in numbers]

    def broadcastable(self, shape):
        return [self.pick(size, size, 1) for size in shape[self.between(0, len(shape)) :]]

    def node(self, *inputs, outputs=1, opset=23, empty=True, **attributes):
        """The node, in which now and then an extent or a rank is off. `empty` allows extents of 0."""
        inputs = list(inputs)
        while inputs and inputs[-1] is None:
            inputs.pop()
        loose = [at for at, given in enumerate(inputs) if isinstance(given, Data) and not given.is_rigid]
        if loose and self.chance(45):
            at = self.pick(*loose)
            shape = list(inputs[at].shape)
            if shape and not self.chance(15):
                axis = self.between(0, len(shape) - 1)
                shape[axis] = max(self.pick(1, shape[axis] + 1, shape[axis] - 1, 0), int(not empty))
            else:
                shape = self.pick(shape[1:], [1, *shape])
            inputs[at] = inputs[at]._replace(shape=shape)
        return Node(self.kind, inputs, outputs, opset, attributes)


def case(names, domain=""):
    def register(draw):
        CASES.update(dict.fromkeys((domain + name for name in names.split()), draw))
        return draw

    return register


def rigid(*shape, dtype="float32"):
    return Data(shape, dtype, True)


# Element by element


@case("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish")
@case("Identity IsInf IsNaN LeakyRelu Log Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh")
@case("Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Size NonZero Not BitwiseNot")
@case("com.microsoft.Gelu com.microsoft.QuickGelu")
def unary(d):
    return d.node(Data(d.shape(), {"Not": "bool", "BitwiseNot": "int32"}.get(d.kind, "float32")), opset=24)


@case("RandomNormalLike RandomUniformLike Bernoulli EyeLike")
def like(d):
    return d.node(Data(d.shape(1, 3)), opset=21)


@case("RandomNormal RandomUniform")
def random_shape(d):
    return d.node(shape=d.shape(1), opset=21)


@case("Multinomial")
def multinomial(d):
    return d.node(Data(d.shape(2, 2)), sample_size=d.size(), opset=21)


@case("Add Sub Mul Div Pow PRelu Equal Less LessOrEqual Greater GreaterOrEqual Mod BitShift CastLike")
@case("And Or Xor BitwiseAnd BitwiseOr BitwiseXor StringConcat")
def binary(d):
    types = {"And": "bool", "Or": "bool", "Xor": "bool", "BitShift": "uint8", "StringConcat": "object"}
    dtype, shape = "int32" if d.kind.startswith("Bitwise") else types.get(d.kind, "float32"), d.shape()
    attributes = {"Mod": {"fmod": 1}, "BitShift": {"direction": "LEFT"}}.get(d.kind, {})
    return d.node(Data(d.broadcastable(shape), dtype), Data(d.broadcastable(shape), dtype), **attributes)


@case("Min Max Sum Mean Where")
def variadic(d):
    shape, count = d.shape(), 3 if d.kind == "Where" else d.between(1, 3)
    types = ["bool" if d.kind == "Where" else "float32", "float32", "float32"]
    return d.node(*[Data(d.broadcastable(shape), dtype) for dtype in types[:count]])


@case("Cast BitCast")
def cast(d):
    return d.node(Data(d.shape()), to=onnx.TensorProto.INT32, opset=26)


@case("RegexFullMatch")
def regex(d):
    return d.node(Data(d.shape(), "object"), pattern="a")


@case("Clip")
def clip(d):
    return d.node(Data(d.shape()), d.maybe(Data([])), d.maybe(Data([])))


@case("Dropout")
def dropout(d):
    return d.node(Data(d.shape()), d.maybe(0.5), outputs=d.between(1, 2))


# Generators


@case("Constant")
def constant(d):
    value = onnx.numpy_helper.from_array(np.zeros(d.shape()))
    return d.node(**d.pick({"value": value}, {"value_ints": d.shape(1)}, {"value_float": 1.0}))


@case("Shape")
def shape_of(d):
    return d.node(Data(d.shape()), start=d.maybe(d.between(-5, 5)), end=d.maybe(d.between(-5, 5)))


@case("ConstantOfShape")
def constant_of_shape(d):
    value = d.maybe(onnx.numpy_helper.from_array(np.array([3])))
    return d.node(d.numbers([d.between(-1, 4) for _ in d.shape()]), value=value)


@case("Range")
def range_of(d):
    bounds = d.between(-5, 5), d.between(-5, 9), d.between(-3, 3)
    return d.node(*[bound * 0.3 for bound in bounds] if d.chance(30) else map(d.numbers, bounds))


@case("OneHot")
def one_hot(d):
    shape = d.shape(1, 3)
    return d.node(Data(shape, "int64"), d.numbers(d.between(0, 4)), Data([2]), axis=d.axis(len(shape) + 1))


# Layout


@case("Reshape")
def reshape(d):
    shape = [d.pick(1, 2, 3, 4, 2, 0) for _ in d.shape(0, 3)]
    cut, allows = d.between(0, len(shape)), d.pick(0, 0, 1)
    target = d.pick(shape[::-1], [*shape[:cut], prod(shape[cut:])], [prod(shape[:cut]), 1, *shape[cut:]])
    target = [d.pick(size, size, size, 0, -1) for size in d.near(target)]
    return d.node(Data(shape), Computed(target) if allows and target else d.numbers(target), allowzero=allows)


@case("Flatten")
def flatten(d):
    return d.node(Data(d.shape()), axis=d.between(-4, 4))


@case("Squeeze Unsqueeze")
def squeeze(d):
    shape = [d.pick(1, size) for size in d.shape()]
    axes = d.axes(len(shape) + (d.kind == "Unsqueeze"), 1)
    axes += axes[:1] * d.chance(10)
    if axes and d.chance(30):
        return d.node(Data(shape), axes=axes, opset=11)
    return d.node(Data(shape), axes if d.kind == "Unsqueeze" else d.maybe(axes))


@case("Transpose")
def transpose(d):
    shape = d.shape()
    return d.node(rigid(*shape), perm=d.maybe(d.sample(range(len(shape)), len(shape))))


@case("Expand")
def expand(d):
    shape = d.shape()
    return d.node(Data(d.broadcastable(shape)), d.numbers(d.near(d.broadcastable(shape))))


@case("Tile")
def tile(d):
    shape = d.shape(1, 3)
    return d.node(Data(shape), d.numbers([d.between(-1, 3) for _ in shape]))


@case("Concat")
def concat(d):
    shape = d.shape(1)
    axis = d.between(0, len(shape) - 1)
    parts = [Data([*shape[:axis], d.between(0, 3), *shape[axis + 1 :]]) for _ in range(d.between(1, 3))]
    return d.node(*parts, axis=axis - d.pick(0, len(shape)))


@case("Split")
def split(d):
    shape, count = d.shape(1), d.between(1, 4)
    axis, sizes = d.between(0, len(shape) - 1), [d.between(0, 3) for _ in range(count)]
    if d.chance(50):
        return d.node(Data(shape), axis=axis, outputs=count, **d.pick({"num_outputs": count}, {"opset": 13}))
    shape[axis] = sum(sizes)
    return d.node(Data(shape), d.numbers(d.near(sizes)), axis=axis, outputs=count)


@case("Pad")
def pad(d):
    shape = d.shape(1, 3)
    axes = d.maybe(d.axes(len(shape), 1))
    pads = [d.pick(0, 1, d.between(-3, 5)) for _ in (axes or shape) * 2]
    return d.node(
        Data(shape), d.numbers(pads), None, axes, mode=d.pick("constant", "reflect", "edge", "wrap")
    )


@case("CenterCropPad")
def center_crop_pad(d):
    shape = d.shape(1, 3)
    axes = d.maybe(d.axes(len(shape), 1))
    return d.node(rigid(*shape), d.numbers([d.size() for _ in axes or shape]), axes=axes)


@case("DepthToSpace SpaceToDepth")
def blocks(d):
    return d.node(Data([d.size(), d.pick(4, 8, 9), d.pick(2, 6), d.pick(4, 6)]), blocksize=d.between(1, 3))


@case("Trilu com.microsoft.Trilu Det")
def matrices(d):
    return d.node(Data([*d.shape(0, 2), *[d.size()] * 2]))


@case("com.microsoft.Inverse")
def inverse(d):
    return d.node(rigid(*d.shape(0, 2), *[d.size()] * 2))


# Indexing


@case("Slice")
def slice_of(d):
    shape = d.shape(1, 3)
    axes = d.axes(len(shape), 1)
    far = 2**63 - 1, 1 - 2**63, 2**31 - 1
    starts, ends = ([d.pick(*far) if d.chance(15) else d.between(-8, 8) for _ in axes] for _ in range(2))
    steps = d.maybe([d.pick(1, 2, 3, -1, -2, 0) for _ in axes])
    return d.node(Data(shape), d.numbers(starts), d.numbers(ends), d.maybe(axes), steps)


def indices(d, shape, size):
    """As the caller's data, or as a constant that may be out of range."""
    picks = [d.between(-size, size - 1 + d.chance(10)) for _ in range(prod(shape))]
    return d.pick(Data(shape, "int64"), np.array(picks, "int64").reshape(shape))


@case("Gather")
def gather(d):
    shape = d.shape(1, 3)
    axis = d.between(-len(shape), len(shape) - 1)
    return d.node(
        Data(shape), d.pick(indices(d, d.shape(0, 3), shape[axis]), Computed(d.between(-5, 5))), axis=axis
    )


@case("GatherElements ScatterElements Scatter")
def elements(d):
    shape = d.shape(1, 3)
    axis, picks = d.between(-len(shape), len(shape) - 1), [d.between(1, size) for size in shape]
    updates = None if d.kind == "GatherElements" else Data(picks)
    opset = 10 if d.kind == "Scatter" else 23
    return d.node(Data(shape), indices(d, picks, shape[axis]), updates, axis=axis, opset=opset)


@case("GatherND ScatterND com.microsoft.GatherND")
def rows(d):
    shape = d.shape(1, 3)
    batch = d.between(0, len(shape) - 1) * (d.kind == "GatherND")
    depth, lead = d.between(1, len(shape) - batch), [*shape[:batch], *d.shape(0, 2)]
    picks = indices(d, [*lead, depth], min(shape[batch : batch + depth]))
    picks = np.zeros(picks.shape, "int64") if isinstance(picks, Data) else picks
    updates = Data([*lead, *shape[depth:]]) if d.kind == "ScatterND" else None
    return d.node(Data(shape), picks, updates, batch_dims=batch or None)


@case("TensorScatter")
def tensor_scatter(d):
    batch, heads, size = d.shape(3, 3)
    starts = d.maybe(np.array([d.between(0, 3) for _ in range(batch)]))
    cache, update = Data([batch, heads, 5, size]), Data([batch, heads, d.size(), size])
    return d.node(cache, update, starts, mode=d.pick("linear", "circular"), opset=24)


@case("ReverseSequence")
def reverse_sequence(d):
    shape = d.shape(2, 3)
    return d.node(Data(shape), d.pick(Data([shape[1]], "int64"), [d.between(0, 4)] * shape[1]))


@case("Compress")
def compress(d):
    shape = d.shape(1, 3)
    truths = np.array([d.chance(50) for _ in range(d.size())])
    return d.node(Data(shape), d.pick(truths, Data([d.size()], "bool")), axis=d.maybe(d.axis(len(shape))))


@case("TopK")
def top_k(d):
    shape = d.shape(1, 3)
    return d.node(Data(shape), d.numbers([d.between(-1, 4)]), axis=d.axis(len(shape)), outputs=2)


@case("Unique")
def unique(d):
    shape = d.shape(1, 3)
    return d.node(Data(shape), axis=d.maybe(d.axis(len(shape))), outputs=4, empty=False)


@case("NonMaxSuppression")
def suppression(d):
    batch, classes, count = d.shape(3, 3)
    return d.node(Data([batch, count, 4]), Data([batch, classes, count]), d.maybe([d.between(0, 3)]))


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
    return d.node(*map(Data, shapes), equation=equation)


# Quantization

SCALED = 1.0, np.uint8(0)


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


# Windows


def sliding(d, kernel):
    """The attributes of a window."""
    padding = d.pick(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    return {
        "strides": d.maybe([d.between(1, 3) for _ in kernel]),
        "dilations": d.maybe([d.between(1, 2) for _ in kernel]),
        "pads": None if padding else d.maybe([d.between(0, size - 1) for size in kernel * 2]),
        "auto_pad": padding,
    }


@case("Conv ConvInteger QLinearConv ConvTranspose com.microsoft.FusedConv")
def conv(d):
    kernel, groups, (inputs, outputs) = (
        [d.between(1, 4) for _ in d.shape(1, 2)],
        d.between(1, 2),
        d.shape(2, 2),
    )
    dtype, attributes = "uint8" if d.kind in ("ConvInteger", "QLinearConv") else "float32", sliding(d, kernel)
    x = Data([d.size(), inputs * groups, *[d.size() for _ in kernel]], dtype)
    weights, bias = rigid(outputs * groups, inputs, *kernel, dtype=dtype), d.maybe(rigid(outputs * groups))
    if d.kind == "ConvTranspose":
        weights = rigid(inputs * groups, outputs, *kernel)
        attributes["output_padding"] = d.maybe([d.between(0, s - 1) for s in attributes["strides"] or []])
        attributes["output_shape"] = [d.between(1, 12) for _ in kernel] * d.chance(20)
    given = {"ConvInteger": [x, weights], "QLinearConv": [x, *SCALED, weights, *SCALED, *SCALED]}
    attributes |= {"empty": d.kind != "ConvTranspose"}
    attributes["activation"] = "Relu" if "Fused" in d.kind else None
    return d.node(
        *given.get(d.kind, [x, weights, bias]), group=groups, kernel_shape=d.maybe(kernel), **attributes
    )


@case("DeformConv")
def deform_conv(d):
    batch, channels, height, width = d.shape(4, 4)
    x, offsets = Data([batch, channels, height + 1, width + 1]), Data([batch, 8, height, width])
    return d.node(x, rigid(3, channels, 2, 2), offsets, None, d.maybe(Data([batch, 4, height, width])))


@case("MaxPool AveragePool LpPool com.microsoft.QLinearAveragePool")
def pool(d):
    kernel = [d.between(1, 5) for _ in d.shape(1, 2)]
    shape, attributes = [*d.shape(2, 2), *[d.size() for _ in kernel]], sliding(d, kernel)
    attributes |= {"kernel_shape": kernel, "ceil_mode": d.between(0, 1)}
    if "QLinear" in d.kind:
        return d.node(Data(shape, "uint8"), *SCALED, *SCALED, **attributes | {"dilations": None})
    opset = d.pick(23, 17)
    if opset == 17 and d.kind != "MaxPool":
        attributes |= {
            "dilations": None,
            "ceil_mode": attributes["ceil_mode"] if d.kind != "LpPool" else None,
        }
    return d.node(Data(shape), outputs=d.between(1, 1 + (d.kind == "MaxPool")), opset=opset, **attributes)


@case("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(d):
    return d.node(Data(d.shape(3)), opset=21)


@case("MaxUnpool")
def max_unpool(d):
    shape = d.shape(4, 4)
    wanted = d.maybe([*shape[:2], *d.near([2 * size for size in shape[2:]])])
    return d.node(Data(shape), Data(shape, "int64"), wanted, kernel_shape=[2, 2], strides=[2, 2])


@case("Col2Im")
def col2im(d):
    height, width = d.shape(2, 2)
    return d.node(Data([d.size(), 8, height * width]), d.numbers([height + 1, width + 1]), [2, 2])


# Resampling


@case("Resize Upsample")
def resize(d):
    shape = [*d.shape(2, 2), d.between(1, 100), d.size()]
    scales = [d.pick(2, 0.5, 1.5, 0.7, 1.3, 1 / 3, 0.9, 1.1, 3.14159) for _ in range(2)]
    mode = d.pick("nearest", "linear", "cubic")
    if d.kind == "Upsample":
        return d.node(Data(shape), np.float32([1, 1, *[scale + 1 for scale in scales]]), opset=9)
    if d.chance(60):
        return d.node(Data(shape), None, np.float32([d.pick(1, 1, 1, 2), 1, *scales]), mode=mode)
    policy = d.pick(None, None, "not_larger", "not_smaller")
    sizes = d.numbers([d.between(bool(policy), 9), d.size()])
    return d.node(
        Data(shape),
        None,
        None,
        sizes,
        axes=d.pick([2, 3], [0, 3]),
        keep_aspect_ratio_policy=policy,
        mode=mode,
    )


@case("GridSample com.microsoft.GridSample")
def grid_sample(d):
    shape = d.shape(4, 4)
    return d.node(Data(shape), Data([shape[0], *d.shape(2, 2), 2]))


@case("AffineGrid")
def affine_grid(d):
    size = d.shape(4, 5)
    return d.node(Data([size[0], len(size) - 2, len(size) - 1]), d.numbers(size))


@case("RoiAlign MaxRoiPool")
def regions(d):
    x, count = Data(d.shape(4, 4)), d.size()
    if d.kind == "MaxRoiPool":
        return d.node(x, Data([count, 5]), pooled_shape=[2, 3], opset=21, empty=False)
    return d.node(x, Data([count, 4]), Data([count], "int64"), output_height=2, opset=21, empty=False)


# Sequences of steps


@case("LSTM GRU RNN")
def recurrent(d):
    (steps, batch, features, size), ways = d.shape(4, 4), d.between(1, 2)
    rows, is_lstm = {"LSTM": 4, "GRU": 3, "RNN": 1}[d.kind] * size, d.kind == "LSTM"
    weights = Data([ways, rows, features]), Data([ways, rows, size]), d.maybe(Data([ways, 2 * rows]))
    lengths = d.pick(None, Data([batch], "int32"), np.int32([d.size()] * batch))
    states = [d.maybe(Data([ways, batch, size])) for _ in range(1 + is_lstm)]
    attributes = {
        "empty": d.kind != "GRU",
        "hidden_size": size,
        "direction": ["forward", "bidirectional"][ways - 1],
    }
    return d.node(
        Data([steps, batch, features]), *weights, lengths, *states, outputs=2 + is_lstm, **attributes
    )


@case("com.microsoft.DynamicQuantizeLSTM")
def dynamic_lstm(d):
    steps, batch, features, size = d.shape(4, 4)
    weights = [np.zeros((1, inputs, 4 * size), "uint8") for inputs in (features, size)]
    optional, scaled = (
        [None, None, d.maybe(Data([1, batch, size])), None, None],
        [np.float32([1]), np.uint8([0])],
    )
    return d.node(
        Data([steps, batch, features]),
        *weights,
        *optional,
        *scaled * 2,
        hidden_size=size,
        outputs=3,
        empty=False,
    )


@case("DFT")
def dft(d):
    x = Data([*d.shape(2, 3), d.between(1, 2)])
    flags = {"onesided": d.between(0, 1), "inverse": d.between(0, 1)}
    return d.node(x, d.maybe(d.numbers(d.between(0, 8))), d.pick(None, 1, -2), **flags)


@case("STFT")
def stft(d):
    size, signal = d.size(), Data([d.size(), d.between(1, 12), 1])
    frame = d.pick([rigid(size), None], [None, d.numbers(size)], [rigid(size), size])
    return d.node(signal, d.numbers(d.between(1, 3)), *frame, onesided=d.between(0, 1), empty=False)


@case("HannWindow HammingWindow BlackmanWindow")
def window(d):
    return d.node(Computed(d.between(-1, 8)))


@case("MelWeightMatrix")
def mel_weights(d):
    return d.node(d.numbers(d.size()), d.numbers(d.between(8, 16)), 8000, 0.0, 3000.0)


@case("Attention")
def attention(d):
    batch, groups, length, keys, size, value_size, past = d.shape(7, 7)
    heads, is_flat, has_past = groups * d.between(1, 2), d.chance(50), d.chance(50)
    shapes = [batch, heads, length, size], [batch, groups, keys, size], [batch, groups, keys, value_size]
    inputs = [Data([b, n, h * s] if is_flat else [b, h, n, s]) for b, h, n, s in shapes]
    mask = d.maybe(Data([*d.broadcastable([batch, heads]), length, keys + past * has_past]))
    pasts = [Data([batch, groups, past, size]), Data([batch, groups, past, value_size])] * has_past
    counts = {"q_num_heads": heads, "kv_num_heads": groups} if is_flat else {}
    return d.node(*inputs, mask, *pasts, outputs=3 if has_past else 1, opset=d.pick(23, 24), **counts)


@case("RotaryEmbedding")
def rotary(d):
    batch, heads, length, half = d.shape(4, 4)
    x = Data(d.pick([batch, heads, length, 2 * half], [batch, length, heads * 2 * half]))
    positions = d.maybe(np.tile(np.arange(length) + d.between(0, 1), (batch, 1)))
    table = Data([batch, length, half] if positions is None else [5, half])
    return d.node(x, table, table, positions, num_heads=heads)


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
