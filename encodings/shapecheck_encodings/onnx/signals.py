"""Fourier transforms and their windows."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, and_, eq, floor_div, gt, implies, le, or_
from shapecheck_encodings.onnx.indices import is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    FLOAT,
    axis_of,
    element_attribute,
    opset,
    ranked,
    replaced,
    shaped,
    single,
)
from shapecheck_encodings.rules.broadcasting import valid_extents


def _require_components(op: Context, dims: tuple[Int, ...]) -> None:
    complaint = "the last axis of {} must be 1 for a real signal or 2 for a complex one"
    op.require(or_(eq(dims[-1], 1), eq(dims[-1], 2)), complaint, dims)


@operator("DFT")
def dft(op: Context, x: Tensor, length: Tensor | None = None, axis: Tensor | None = None) -> Tensor:
    """One complex number for each frequency, or for the lower half of them if `onesided`."""
    dims = ranked(op, x, "the signal", 2, None)
    _require_components(op, dims)
    given = single(op, axis, "the axis") if axis else op.integer("axis", 1 if opset(op) < 20 else -2)
    along = axis_of(op, given, dims)
    op.require(along < len(dims) - 1, "the last axis of {} holds no signal", dims)
    is_half = op.integer("onesided", 0)
    gives_real = is_half and op.integer("inverse", 0)
    if gives_real:
        op.require(eq(dims[-1], 2), "an inverse one-sided transform needs a complex signal, not {}", dims)
    size = 2 * (dims[along] - 1) if gives_real else dims[along]
    if length:
        size = single(op, length, "the length")
        op.require(gt(size, 0), "the transform has length {}, but it must be positive", size)
    size = floor_div(size, 2) + 1 if is_half and not gives_real else size
    shape = (*replaced(dims, along, size)[:-1], 1 if gives_real else 2)
    op.require(implies(is_filled(shape), gt(dims[along], 0)), "axis {} of {} holds no samples", along, dims)
    return Tensor(valid_extents(op.require, shape))


@operator("STFT")
def stft(
    op: Context, signal: Tensor, step: Tensor, window: Tensor | None = None, length: Tensor | None = None
) -> Tensor:
    """A spectrum for each frame, of which at least one fits in the signal."""
    dims = ranked(op, signal, "the signal", 2, 3)
    if len(dims) == 3:
        _require_components(op, dims)
    samples, hop = dims[1], single(op, step, "the frame step")
    size = (
        single(op, length, "the frame length")
        if length
        else ranked(op, window, "the window", 1)[0]
        if window
        else samples
    )
    shaped(op, window, "the window", size)
    op.require(and_(gt(hop, 0), gt(size, 0)), "the frame step {} and length {} must be positive", hop, size)
    op.require(le(size, samples), "the signal has {} samples, fewer than one frame of {}", samples, size)
    bins = floor_div(size, 2) + 1 if op.integer("onesided", 1) else size
    return Tensor((dims[0], floor_div(samples - size, hop) + 1, bins, 2))


@operator("HannWindow HammingWindow BlackmanWindow")
def window_of(op: Context, size: Tensor) -> Tensor:
    """A vector of the given size."""
    shape = valid_extents(op.require, (single(op, size, "the size"),))
    op.require(shape != (0,) or not _is_stored(op), "a stored size of 0 stops the model from loading")
    return Tensor(shape, element=element_attribute(op, "output_datatype", FLOAT))


def _is_stored(op: Context) -> bool:
    body = op.machine.frame.function.body
    ops = body.blocks[0].ops if body else ()
    return any(each.name == "onnx.Constant" and op.source.operands[0] in each.results for each in ops)


@operator("MelWeightMatrix")
def mel_weights(op: Context, bins: Tensor, length: Tensor, rate: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """One row for each frequency of a one-sided transform, and one column for each mel bin."""
    shape = floor_div(single(op, length, "the length"), 2) + 1, single(op, bins, "the number of bins")
    return Tensor(valid_extents(op.require, shape), element=element_attribute(op, "output_datatype", FLOAT))
