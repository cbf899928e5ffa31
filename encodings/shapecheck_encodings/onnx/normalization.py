"""Operators that rescale their input and keep its shape."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import element_count
from shapecheck_encodings.onnx.indices import is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import FLOAT, axis_of, opset, ranked, shaped
from shapecheck_encodings.rules.broadcasting import broadcast_into
from shapecheck_encodings.rules.window import splits_evenly


@operator("Softmax LogSoftmax Hardmax LpNormalization")
def along_axis(op: Context, x: Tensor) -> Tensor:
    """The input's shape, which has the given axis."""
    axis_of(op, op.integer("axis", 1 if opset(op) < 13 and op.mnemonic != "LpNormalization" else -1), x.dims)
    return Tensor(x.shape)


@operator("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def layer_normalization(op: Context, x: Tensor, scale: Tensor, bias: Tensor | None = None) -> list[Tensor]:
    """The input's shape, to which the scale and bias broadcast, and statistics of the axes from `axis` on."""
    dims = x.dims
    axis = axis_of(op, op.integer("axis", -1), dims)
    op.require(is_filled(dims[axis:]), "cannot normalize {} from axis {} on, where it is empty", dims, axis)
    for each in (scale, bias):
        if each:
            broadcast_into(op.require, each.dims, dims)
    statistic = Tensor((*dims[:axis], *[1] * len(dims[axis:])), element=FLOAT)
    return [Tensor(dims), statistic, statistic]


@operator("BatchNormalization")
def batch_normalization(
    op: Context, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
) -> list[Tensor]:
    """The input's shape, with one scale, bias, mean and variance for each channel."""
    dims = ranked(op, x, "the input", 1, None)
    channels = (dims[1:2] if op.integer("spatial", 1) else dims[1:]) or (1,)
    for name, each in (("scale", scale), ("bias", bias), ("mean", mean), ("variance", variance)):
        shaped(op, each, f"the {name}", *channels)
    return [Tensor(dims), *[Tensor(channels, element=mean.element)] * 4]


@operator("InstanceNormalization")
def instance_normalization(op: Context, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """The input's shape, with one scale and bias for each channel."""
    dims = ranked(op, x, "the input", 3, None)
    shaped(op, scale, "the scale", dims[1])
    shaped(op, bias, "the bias", dims[1])
    return Tensor(dims)


@operator("GroupNormalization")
def group_normalization(op: Context, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """The channels split into equal groups, and each channel has a scale and a bias."""
    dims, groups = ranked(op, x, "the input", 2, None), op.integer("num_groups")
    op.expect(groups > 0, "needs a positive num_groups")
    op.require(is_filled(dims), "cannot normalize the empty tensor {}", dims)
    splits_evenly(op.require, dims[1], groups, "the channels")
    for each in (scale, bias):
        broadcast_into(op.require, (element_count(each.shape),), (groups if opset(op) < 21 else dims[1],))
    return Tensor(dims)


@operator("LRN")
def local_response(op: Context, x: Tensor) -> Tensor:
    """The shape of a batch of images."""
    return Tensor(ranked(op, x, "the input", 4))


@operator("MeanVarianceNormalization")
def mean_variance(op: Context, x: Tensor) -> Tensor:
    """The input's shape, which has at least one of the given axes."""
    axes, rank = op.integers("axes", (0, 2, 3)), len(x.dims)
    op.require(any(-rank <= axis < rank for axis in axes), "shape {} has none of the axes {}", x.dims, axes)
    return Tensor(x.shape)
