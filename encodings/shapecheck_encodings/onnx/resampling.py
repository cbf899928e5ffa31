"""Operators that sample an image at other positions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.values import LONGEST_SHAPE
from shapecheck.terms import Bool, Int, IntTerm, and_, element_count, eq, gt, implies, or_, show, symbol
from shapecheck_encodings.onnx import floats
from shapecheck_encodings.onnx.elements import Index, entry
from shapecheck_encodings.onnx.indices import is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    FLOAT,
    INT64,
    axes_of,
    fixed,
    listed,
    opset,
    ranked,
    shaped,
    some_extent,
)
from shapecheck_encodings.rules.broadcasting import valid_extents


@operator("Resize Upsample")
def resize(
    op: Context,
    x: Tensor,
    region: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
) -> Tensor:
    """Each axis takes its given size, or its extent times its scale, computed in float32 and rounded down."""
    if opset(op) < 11:
        scales = region
    dims = ranked(op, x, "the input", 1, None)
    axes = axes_of(op, op.integers("axes", ()) or range(len(dims)), dims)
    old = [dims[axis] for axis in axes]
    factors = op.attribute("scales", tuple, None) or _factors(op, scales)
    wanted = listed(op, sizes) if sizes else ()
    op.require(bool(factors) != bool(wanted), "it needs either scales or sizes")
    op.require(
        len(factors or wanted) == len(axes), "it needs one scale or size for each of {} axes", len(axes)
    )
    new = [_scaled(op, size, factor) for size, factor in zip(old, factors)] or _fitted(op, old, wanted)
    chosen = dict(zip(axes, new))
    shape = tuple(chosen.get(axis, size) for axis, size in enumerate(dims))
    valid_extents(op.require, shape)
    if wanted:
        _require_positive_scales(op, old, wanted)
    stays = [eq(before, after) for before, after in zip(dims, shape)]
    for axis, factor in zip(axes, factors):
        # A scale that is data is the caller's to get right.
        stays[axis] = factor is None or floats.is_one(factor, FLOAT)
    _require_interpolation(op, dims, shape, stays)
    return Tensor(shape)


def _require_positive_scales(op: Context, old: Sequence[Int], wanted: Sequence[Int]) -> None:
    """Under `not_smaller` only the largest scale is used."""
    for size, new in zip(old, wanted):
        op.require(implies(eq(size, 0), eq(new, 0)), "cannot resize an empty axis to {}", new)
    positive = [or_(eq(size, 0), gt(new, 0)) for size, new in zip(old, wanted)]
    uses_largest = op.attribute("keep_aspect_ratio_policy", str, "stretch") == "not_smaller"
    complaint = "cannot resize extents {} to {}: the scale is not positive"
    op.require(or_(*positive) if uses_largest else and_(*positive), complaint, tuple(old), tuple(wanted))


def _require_interpolation(op: Context, dims: Index, shape: Index, stays: Sequence[Bool]) -> None:
    """The linear and cubic kernels leave the batch and the channels alone."""
    mode, rank = op.attribute("mode", str, "nearest"), len(dims)
    if mode == "nearest" or rank == 2 or (rank == 3 and mode != "cubic"):
        return
    holds: Bool = False
    if rank == 4:
        holds = and_(stays[0], or_(stays[1], stays[3]))
    elif rank == 5 and mode != "cubic":
        holds = and_(stays[0], stays[1])
    complaint = "cannot resize {} to {} in {} mode, which changes only the spatial axes of an image"
    op.require(holds, complaint, dims, shape, mode)


def _factors(op: Context, scales: Tensor | None) -> Sequence[Any]:
    if not scales:
        return ()
    op.expect(scales.element.kind in ("float", "undeclared"), "needs floats as scales")
    count = fixed(op, element_count(scales.shape), "the number of scales")
    if count:
        ranked(op, scales, "the scales", 1)
    return [entry(op, scales, (place,)) for place in range(min(count, LONGEST_SHAPE))]


def _scaled(op: Context, size: Int, factor: floats.Float | None) -> Int:
    if factor is None:
        return op.unknown_integer(0, INT64.limits[1])
    if (value := floats.actual(factor)) is not None:
        op.require(value > 0, "the scale {} is not positive", value)
    elif isinstance(factor, floats.Real):
        op.require(gt(factor.top, 0), "a scale is not positive")
    if op.exact and isinstance(factor, float) and isinstance(size, IntTerm):
        return _rounded_product(op, size, factor)
    return _product(op, size, factor)


def _product(op: Context, size: Int, factor: floats.Float) -> Int:
    product = floats.multiply(op, floats.from_integer(size, FLOAT), factor, FLOAT)
    found = None if product is None else floats.to_integer(op, product, FLOAT)
    return some_extent(op) if found is None else found


def _rounded_product(op: Context, size: IntTerm, factor: float) -> Int:
    """A symbol named after the computation, so that two models that scale alike are seen to agree."""
    result = symbol(
        f"int(float32({show(size, limit=60)}) * {factor}) #{size.key:x}", 0, 2**63 - 1, origin="estimate"
    )
    op.machine.unknowns.sources.setdefault(result, op.source)
    op.define(eq(result, _product(op, size, factor)))
    return result


def _fitted(op: Context, old: Sequence[Int], wanted: Sequence[Int]) -> Sequence[Int]:
    """The sizes, or the nearest that keep the proportions."""
    policy = op.attribute("keep_aspect_ratio_policy", str, "stretch")
    if policy == "stretch":
        return wanted
    numbers: Any = [*old, *wanted]
    if not all(isinstance(size, int) for size in numbers):
        return [some_extent(op) for _ in old]
    ratios = [
        floats.rounded(new / size, FLOAT) if size else 1.0 for size, new in zip(numbers, numbers[len(old) :])
    ]
    scale = min(ratios) if policy == "not_larger" else max(ratios)
    return [int(floats.rounded(scale * size, FLOAT) + 0.5) for size in numbers[: len(old)]]


@operator("GridSample com.microsoft.GridSample")
def grid_sample(op: Context, x: Tensor, grid: Tensor) -> Tensor:
    """The input's channels at each point of a grid, which has one coordinate for each spatial axis."""
    dims = ranked(op, x, "the input", 4, 5)
    points = ranked(op, grid, "the grid", len(dims))[1:-1]
    shaped(op, grid, "the grid", dims[0], *points, len(points))
    shape = (*dims[:2], *points)
    op.require(implies(is_filled(shape), is_filled(dims[2:])), "cannot sample the empty image {}", dims)
    return Tensor(shape)


@operator("AffineGrid")
def affine_grid(op: Context, theta: Tensor, size: Tensor) -> Tensor:
    """A grid of points for an image of the given size, from one affine matrix for each image."""
    dims = listed(op, size)
    op.require(len(dims) in (4, 5), "the size {} is not that of a 2-D or 3-D image", dims)
    count = len(dims) - 2
    shaped(op, theta, "theta", dims[0], count, count + 1)
    op.require(and_(*[gt(size, 0) for size in dims[2:]]), "the image of size {} has no points", dims)
    return Tensor(valid_extents(op.require, (dims[0], *dims[2:], count)))


@operator("RoiAlign")
def roi_align(op: Context, x: Tensor, regions: Tensor, images: Tensor) -> Tensor:
    """A patch of a fixed size for each region, each of which names its image."""
    channels, (count,) = ranked(op, x, "the input", 4)[1], ranked(op, images, "the batch indices", 1)
    shaped(op, regions, "the regions", count, 4)
    patch = op.integer("output_height", 1), op.integer("output_width", 1)
    return Tensor(valid_extents(op.require, (count, channels, *patch)))


@operator("MaxRoiPool")
def max_roi_pool(op: Context, x: Tensor, regions: Tensor) -> Tensor:
    """A patch of a fixed size for each region."""
    channels, count = ranked(op, x, "the input", 4)[1], ranked(op, regions, "the regions", 2)[0]
    shaped(op, regions, "the regions", count, 5)
    return Tensor(valid_extents(op.require, (count, channels, *op.integers("pooled_shape"))))
