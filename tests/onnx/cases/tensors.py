"""Operators that compute with, make, move and index elements."""

from math import prod

from tests.onnx.building import Computed, Data, np, onnx
from tests.onnx.cases.draw import case, rigid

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
    shapes = [d.broadcastable(shape), d.broadcastable(shape)]
    if d.kind == "PRelu":
        shapes.sort(key=len, reverse=True)
    return d.node(*[Data(each, dtype) for each in shapes], **attributes)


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
    return d.node(rigid(*shape), d.numbers([d.between(-1, 6) for _ in axes or shape]), axes=axes)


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
