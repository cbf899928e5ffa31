"""Fourier transforms, matrix factorisations and batch normalisation."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import eq
from shapecheck_encodings.hlo.reading import Dims, axis_of, case_of, hlo, require_shape
from shapecheck_encodings.rules.broadcasting import same_shape, valid_extents


@hlo("fft", "tensor -> tensor")
def fft(op: Context, operand: Tensor) -> Tensor:
    """A real side ends in `fft_length`, and its complex side has n // 2 + 1 in place of the last n."""
    kind = case_of(op, "fft_type", ("FFT", "IFFT", "RFFT", "IRFFT"))
    dims, lengths = operand.dims, op.integers("fft_length")
    op.expect(1 <= len(lengths) <= min(3, len(dims)), "needs 1 to 3 lengths, and an axis for each")
    if kind in ("FFT", "IFFT"):
        return Tensor(dims)
    valid_extents(op.require, lengths)
    real = (*dims[: -len(lengths)], *lengths)
    halved = (*real[:-1], lengths[-1] and lengths[-1] // 2 + 1)
    require_shape(op, operand, real if kind == "RFFT" else halved, f"the operand of this {kind}")
    return Tensor(halved if kind == "RFFT" else real)


def _square(op: Context, matrices: Tensor) -> Dims:
    dims = matrices.dims
    op.require(len(dims) >= 2 and eq(dims[-2], dims[-1]), "shape {} does not end in a square matrix", dims)
    return dims


@hlo("cholesky", "tensor -> tensor")
def cholesky(op: Context, matrices: Tensor) -> Tensor:
    """The last two axes are equal."""
    return Tensor(_square(op, matrices))


@hlo("triangular_solve", "tensor, tensor -> tensor")
def triangular_solve(op: Context, a: Tensor, b: Tensor) -> Tensor:
    """Square matrices that match the rows of `b`, or its columns from the right, in equal batches."""
    *batch, order, _ = _square(op, a)
    op.require(len(b.dims) == len(a.dims), "shapes {} and {} differ in rank", a.dims, b.dims)
    matrix = (order, b.dims[-1]) if op.integer("left_side") else (b.dims[-2], order)
    require_shape(op, b, (*batch, *matrix), "the right-hand side")
    return Tensor(b.dims)


def _per_feature(op: Context, operand: Tensor, statistics: Sequence[Tensor]) -> Tensor:
    features = (operand.dims[axis_of(op, "feature_index", len(operand.dims))],)
    for statistic in statistics:
        require_shape(op, statistic, features, "a value per feature")
    return Tensor(features)


@hlo("batch_norm_inference", "tensor, tensor, tensor, tensor, tensor -> tensor")
def batch_norm_inference(op: Context, operand: Tensor, *statistics: Tensor) -> Tensor:
    """Scale, offset, mean and variance have one element for each feature."""
    _per_feature(op, operand, statistics)
    return Tensor(operand.shape)


@hlo("batch_norm_training", "tensor, tensor, tensor -> tensor, tensor, tensor")
def batch_norm_training(op: Context, operand: Tensor, *statistics: Tensor) -> list[Tensor]:
    """Scale and offset have one element for each feature, as do the mean and variance that it gives."""
    features = _per_feature(op, operand, statistics)
    return [Tensor(operand.shape), features, features]


@hlo("batch_norm_grad", "tensor, tensor, tensor, tensor, tensor -> tensor, tensor, tensor")
def batch_norm_grad(op: Context, operand: Tensor, *others: Tensor) -> list[Tensor]:
    """The gradient has the operand's shape; scale, mean and variance have one element a feature."""
    features = _per_feature(op, operand, others[:3])
    return [Tensor(same_shape(op.require, [operand.shape, others[3].shape])), features, features]
