"""Convolutions and pooling."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, and_, ceil_div, eq, floor_div, ge, gt, ite, lt, or_, product
from shapecheck_encodings.onnx.indices import is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    FLOAT,
    INT64,
    decided,
    greatest,
    least,
    listed,
    opset,
    ranked,
    shaped,
)
from shapecheck_encodings.rules.broadcasting import valid_extents
from shapecheck_encodings.rules.integers import truncated_quotient
from shapecheck_encodings.rules.window import dilated, feature_groups, splits_evenly

_PADDINGS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "")
_TOO_SMALL = "axis {} of {} is {} with its padding, less than the window of {}"


class Axis(NamedTuple):
    """One spatial axis, and how a window moves along it."""

    number: int
    size: Int
    kernel: Int
    span: Int
    """The extent of the dilated kernel."""
    stride: int
    before: int
    after: int
    is_same: bool
    """Whether the padding is whatever gives one window for each stride."""

    @property
    def padded(self) -> Int:
        return self.size + self.before + self.after


def _axes(op: Context, sizes: Sequence[Int], kernel: Sequence[Int]) -> Iterator[Axis]:
    count, padding = len(kernel), op.attribute("auto_pad", str, "NOTSET")
    op.require(len(sizes) == count, "a kernel of {} cannot slide over the extents {}", kernel, sizes)
    strides, dilations = (op.integers(name, ()) or (1,) * count for name in ("strides", "dilations"))
    pads = op.integers("pads", ()) if padding in ("NOTSET", "") else ()
    pads = pads or (0,) * 2 * count
    op.expect(padding in _PADDINGS, "has an unknown auto_pad")
    op.expect(
        len(strides) == len(dilations) == count and len(pads) == 2 * count, "has lists of the wrong length"
    )
    op.expect(min((*strides, *dilations), default=1) > 0, "needs positive strides and dilations")
    for at, (size, taps) in enumerate(zip(sizes, kernel)):
        op.require(gt(taps, 0), "the kernel {} is empty", kernel)
        span, is_same = dilated(taps, dilations[at]), padding.startswith("SAME")
        yield Axis(at + 2, size, taps, span, strides[at], pads[at], pads[at + count], is_same)


def _kernel(op: Context, x: Tensor, weights: Tensor) -> tuple[tuple[Int, ...], tuple[Int, ...]]:
    """The extents of the input and of the weights."""
    dims = ranked(op, x, "the input", 3, None)
    kernel = ranked(op, weights, "the weights", len(dims))
    shaped(op, weights, "the weights", *kernel[:2], *op.integers("kernel_shape", ()) or kernel[2:])
    return dims, kernel


def _positions(op: Context, axis: Axis, dims: Sequence[Int]) -> Int:
    if axis.is_same:
        op.require(max(op.integers("dilations", ()), default=1) == 1, "a dilated kernel cannot pad to SAME")
        op.require(gt(axis.size, 0), "axis {} of {} is empty", axis.number, dims)
        return ceil_div(axis.size, axis.stride)
    op.require(ge(axis.padded, axis.span), _TOO_SMALL, axis.number, dims, axis.padded, axis.span)
    return floor_div(axis.padded - axis.span, axis.stride) + 1


def convolved(op: Context, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> tuple[Int, ...]:
    dims, kernel = _kernel(op, x, weights)
    feature_groups(op.require, dims[1], kernel[1], kernel[0], op.integer("group", 1))
    shaped(op, bias, "the bias", kernel[0])
    return (dims[0], kernel[0], *[_positions(op, axis, dims) for axis in _axes(op, dims[2:], kernel[2:])])


@operator("Conv")
def conv(op: Context, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """The channels match the weights, and the kernel fits at least once in each padded axis."""
    return Tensor(convolved(op, x, weights, bias))


@operator("DeformConv")
def deform_conv(
    op: Context,
    x: Tensor,
    weights: Tensor,
    offsets: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """As Conv, with offsets and a mask for each tap of the kernel at each output position."""
    shape, groups = convolved(op, x, weights, bias), op.integer("offset_group", 1)
    op.expect(groups > 0, "needs a positive offset_group")
    splits_evenly(op.require, x.dims[1], groups, "the channels")
    taps = groups * product(weights.dims[2:])
    shaped(op, offsets, "the offsets", shape[0], taps * len(shape[2:]), *shape[2:])
    shaped(op, mask, "the mask", shape[0], taps, *shape[2:])
    return Tensor(shape)


@operator("ConvTranspose")
def conv_transpose(op: Context, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """Each axis grows by its stride and the kernel, less its padding, and must keep at least one element."""
    (dims, kernel), groups = _kernel(op, x, weights), op.integer("group", 1)
    feature_groups(op.require, dims[1], kernel[0], 1, 1)
    op.expect(groups > 0, "needs a positive group")
    splits_evenly(op.require, dims[1], groups, "the channels")
    shaped(op, bias, "the bias", kernel[1] * groups)
    count = len(dims) - 2
    extra, wanted = (
        op.integers("output_padding", ()) or (0,) * count,
        op.integers("output_shape", ())[-count:],
    )
    op.expect(len(extra) == count and len(wanted) in (0, count), "has lists of the wrong length")
    sizes = []
    for at, axis in enumerate(_axes(op, dims[2:], kernel[2:])):
        full = (axis.size - 1) * axis.stride + axis.span + extra[at]
        size = least(op, axis.size * axis.stride, full) if axis.is_same else full - axis.before - axis.after
        if wanted:
            size = wanted[at]
            complaint = "axis {} of {} cannot grow to {}"
            op.require(lt(size, full - extra[at] + axis.stride), complaint, axis.number, dims, size)
        op.require(gt(size, 0), "axis {} of {} would have {} elements", axis.number, dims, size)
        sizes.append(size)
    return Tensor((dims[0], kernel[1] * groups, *sizes))


def _pool_input(op: Context, x: Tensor) -> tuple[Int, ...]:
    dims = ranked(op, x, "the input", 3, None)
    op.require(or_(eq(dims[0], 0), is_filled(dims[1:])), "cannot pool {}: only the batch may be empty", dims)
    return dims


def pooled(op: Context, x: Tensor) -> tuple[Int, ...]:
    dims, sizes = _pool_input(op, x), []
    for axis in _axes(op, dims[2:], op.integers("kernel_shape")):
        before: Int = axis.before
        padded = axis.padded
        if axis.is_same:
            padded = (ceil_div(axis.size, axis.stride) - 1) * axis.stride + axis.kernel
            before = truncated_quotient(
                op, padded - axis.size + (op.attribute("auto_pad") == "SAME_LOWER"), 2
            )
            if _refuses_cropping(op, x):
                complaint = "SAME padding of axis {} of {} would be {}, which is negative"
                op.require(ge(padded, axis.size), complaint, axis.number, dims, padded - axis.size)
        if op.integer("ceil_mode", 0):
            size = ceil_div(padded - axis.span, axis.stride) + 1
            # The last window must start before the padding at the end.
            size -= ite(decided(op, ge((size - 1) * axis.stride, axis.size + before)), 1, 0)
        else:
            size = _window_count(op, padded - axis.span, axis.stride)
        op.require(ge(size, 0), _TOO_SMALL, axis.number, dims, padded, axis.span)
        sizes.append(size)
    return (*dims[:2], *sizes)


def _refuses_cropping(op: Context, x: Tensor) -> bool:
    """Whether the node gets the fast kernel for floats, the only one that checks its padding."""
    is_plain = len(op.source.results) == 1 and max(op.integers("dilations", ()), default=1) == 1
    is_older_average = op.mnemonic == "AveragePool" and opset(op) < 19
    return x.element == FLOAT and is_plain and (op.mnemonic == "MaxPool" or is_older_average)


def _window_count(op: Context, slack: Int, stride: int) -> Int:
    """The kernel divides towards zero, so a window that sticks out by less than a stride still counts."""
    if op.known(gt(slack, -stride)):
        return greatest(op, floor_div(slack, stride) + 1, 1)
    return truncated_quotient(op, slack, stride) + 1


@operator("MaxPool AveragePool LpPool")
def pool(op: Context, x: Tensor) -> list[Tensor]:
    """One element for each window. An axis that is a little too short still gives one, and then none."""
    shape = pooled(op, x)
    return [Tensor(shape), Tensor(shape, element=INT64)]


@operator("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(op: Context, x: Tensor) -> Tensor:
    """Each spatial axis becomes 1."""
    return Tensor(globally_pooled(op, x))


def globally_pooled(op: Context, x: Tensor) -> tuple[Int, ...]:
    dims = ranked(op, x, "the input", 3, None) if "QLinear" in op.name else _pool_input(op, x)
    op.require(or_(eq(dims[0], 0), is_filled(dims[2:])), "cannot pool {}, which is empty", dims)
    return (*dims[:2], *[1] * len(dims[2:]))


@operator("MaxUnpool")
def max_unpool(op: Context, x: Tensor, indices: Tensor, shape: Tensor | None = None) -> Tensor:
    """The shape that the pooled input came from, or a given one that holds at least as much."""
    dims = ranked(op, x, "the input", 3, None)
    shaped(op, indices, "the indices", *dims)
    axes = _axes(op, dims[2:], op.integers("kernel_shape"))
    result = (
        *dims[:2],
        *[(axis.size - 1) * axis.stride + axis.span - axis.before - axis.after for axis in axes],
    )
    op.require(is_filled(result[2:]), "unpooling {} would give {}", dims, result)
    if not shape:
        return Tensor(result)
    given = listed(op, shape)
    holds = and_(len(given) == len(dims), ge(product(given), product(result)))
    op.require(holds, "unpooling {} gives {}, which does not fit in {}", dims, result, given)
    keeps = and_(*map(eq, given[:2], dims))
    op.require(keeps, "unpooling {} to {} would change the batch or the channels", dims, given)
    return Tensor(valid_extents(op.require, given))


@operator("Col2Im")
def col2im(op: Context, x: Tensor, image: Tensor, block: Tensor) -> Tensor:
    """Columns go back into an image: one column for each position of the block."""
    (batch, rows, columns), sizes, kernel = (
        ranked(op, x, "the input", 3),
        listed(op, image),
        listed(op, block),
    )
    count = product([_positions(op, axis, (batch, rows, *sizes)) for axis in _axes(op, sizes, kernel)])
    op.require(eq(columns, count), "{} columns are not the {} blocks of an image {}", columns, count, sizes)
    shape = (batch, splits_evenly(op.require, rows, product(kernel), "the rows"), *sizes)
    op.require(is_filled(shape[1:]), "the image {} is empty", shape)
    return Tensor(shape)
