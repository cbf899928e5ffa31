"""Operators on quantized tensors."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.program import integer_type
from shapecheck.terms import Int, and_, ceil_div, element_count, eq, not_, or_, same_shape
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    FLOAT,
    INT32,
    axis_of,
    element_attribute,
    replaced,
    require_single,
    shaped,
)
from shapecheck_encodings.onnx.windows import convolved
from shapecheck_encodings.rules.contraction import matmul

BYTE = integer_type(8, unsigned=True)


def _require_scales(op: Context, x: Tensor, scale: Tensor, zero: Tensor | None) -> None:
    """One scale and zero point in all, for each entry of an axis, or for each block along it."""
    block = op.integer("block_size", 0)
    op.expect(block >= 0, "has a negative block_size")
    if scale.shape in ((), (1,)) and not block:
        require_one_or_each(op, zero, 1)
        return
    axis = axis_of(op, op.integer("axis", 1), x.dims)
    is_single = eq(element_count(scale.shape), 1) if len(scale.dims) < 2 else False
    if block:
        op.require(not_(is_single), "one scale cannot be for blocks of {}", block)
        shaped(op, scale, "the scale", *replaced(x.dims, axis, ceil_div(x.dims[axis], block)))
    else:
        require_one_or_each(op, scale, x.dims[axis])
    if zero:
        agree = or_(same_shape(zero.shape, scale.shape), and_(is_single, zero.shape == ()))
        op.require(agree, "the zero point {} and the scale {} differ in shape", zero.shape, scale.shape)


def require_one_or_each(op: Context, parameter: Tensor | None, count: Int) -> None:
    if parameter and parameter.dims:
        dims = parameter.dims
        fits = and_(len(dims) == 1, or_(eq(dims[0], 1), eq(dims[0], count)))
        op.require(fits, "a scale or zero point of shape {} has neither 1 nor {} entries", dims, count)


@operator("QuantizeLinear com.microsoft.QuantizeLinear")
def quantize(op: Context, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    """The input's shape, with one scale in all, for each entry of an axis, or for each block."""
    _require_scales(op, x, scale, zero)
    return Tensor(x.shape, element=zero.element if zero else element_attribute(op, "output_dtype", BYTE))


@operator("DequantizeLinear com.microsoft.DequantizeLinear")
def dequantize(op: Context, x: Tensor, scale: Tensor, zero: Tensor | None = None) -> Tensor:
    """The input's shape, with one scale in all, for each entry of an axis, or for each block."""
    _require_scales(op, x, scale, zero)
    return Tensor(x.shape, element=element_attribute(op, "output_dtype", scale.element))


@operator("DynamicQuantizeLinear")
def dynamic_quantize(op: Context, x: Tensor) -> list[Tensor]:
    """The input's shape in bytes, with one scale and one zero point."""
    return [Tensor(x.shape, element=BYTE), Tensor((), element=FLOAT), Tensor((), element=BYTE)]


def quantized_product(op: Context, a: Tensor, b: Tensor, *of_columns: Tensor | None) -> tuple[Int, ...]:
    """`of_columns` are scales and zero points, each for all of b or for its columns."""
    shape = matmul(op.require, a.dims, b.dims)
    for each in of_columns:
        if each and len(each.dims) > 1:
            shaped(op, each, "a scale or zero point", *b.dims[:-2], 1, b.dims[-1])
        else:
            require_one_or_each(op, each, b.dims[-1] if len(b.dims) > 1 else 1)
    return shape


def require_singles(op: Context, *parameters: Tensor | None) -> None:
    for each in parameters:
        require_single(op, each, "a scale or zero point")


@operator("MatMulInteger")
def matmul_integer(
    op: Context, a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    """As MatMul, giving 32-bit integers."""
    require_singles(op, a_zero)
    return Tensor(quantized_product(op, a, b, b_zero), element=INT32)


@operator("QLinearMatMul")
def linear_matmul(
    op: Context,
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
) -> Tensor:
    """As MatMul, on quantized inputs."""
    require_singles(op, a_scale, a_zero, scale, zero)
    return Tensor(quantized_product(op, a, b, b_scale, b_zero), element=zero.element)


@operator("ConvInteger")
def conv_integer(
    op: Context, x: Tensor, weights: Tensor, x_zero: Tensor | None = None, weights_zero: Tensor | None = None
) -> Tensor:
    """As Conv, giving 32-bit integers."""
    shape = convolved(op, x, weights)
    require_singles(op, x_zero)
    require_one_or_each(op, weights_zero, shape[1])
    return Tensor(shape, element=INT32)


@operator("QLinearConv")
def linear_conv(
    op: Context,
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    weights: Tensor,
    weights_scale: Tensor,
    weights_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    bias: Tensor | None = None,
) -> Tensor:
    """As Conv, on quantized inputs."""
    shape = convolved(op, x, weights, bias)
    require_singles(op, x_scale, x_zero, scale, zero)
    for each in (weights_scale, weights_zero):
        require_one_or_each(op, each, shape[1])
    return Tensor(shape, element=zero.element)
