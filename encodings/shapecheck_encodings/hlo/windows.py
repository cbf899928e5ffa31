"""Convolutions and windowed reductions. A window larger than its input is legal: the result is empty."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, and_, gt
from shapecheck_encodings.hlo.division import halves_joined
from shapecheck_encodings.hlo.reading import (
    Dims,
    Fields,
    distinct_axes,
    entries_of,
    fields_of,
    hlo,
    per_axis,
    require_shape,
    rows_of,
)
from shapecheck_encodings.hlo.reductions import reduced_together
from shapecheck_encodings.hlo.regions import apply_region, has_elements
from shapecheck_encodings.rules.window import dilated, feature_groups, splits_evenly, window_count


class Window(NamedTuple):
    """One entry for each axis that the window moves along, and two in `padding`."""

    sizes: Sequence[Int]
    strides: Sequence[Int]
    base_dilations: Sequence[Int]
    dilations: Sequence[Int]
    padding: Sequence[Int]


def _require_positive(op: Context, noun: str, entries: Sequence[Int]) -> None:
    for entry in entries:
        op.require(gt(entry, 0), "the {} {} must be positive", noun, entries)


def pooled(op: Context, dims: Sequence[Int], window: Window) -> Dims:
    """How many places the window takes along each axis."""
    _require_positive(op, "window sizes", window.sizes)
    _require_positive(op, "strides", window.strides)
    _require_positive(op, "dilations", window.base_dilations)
    _require_positive(op, "dilations", window.dilations)
    counts = []
    for axis, dim in enumerate(dims):
        low, high = window.padding[2 * axis : 2 * axis + 2]
        padded = halves_joined(low + op.simplify(dilated(dim, window.base_dilations[axis])) + high)
        reach = op.simplify(dilated(window.sizes[axis], window.dilations[axis]))
        counts.append(op.simplify(window_count(padded, reach, window.strides[axis])))
    return tuple(counts)


def _padding(op: Context, count: int) -> list[int]:
    rows = rows_of(op, "padding") or ((0, 0),) * count
    op.expect(len(rows) == count and all(len(row) == 2 for row in rows), f"needs {count} pairs in padding")
    return [amount for row in rows for amount in row]


def _layout(op: Context, fields: Fields, operand: str, roles: tuple[str, str], rank: int) -> tuple[int, ...]:
    """The axes with the two roles, then the spatial ones."""
    named = [fields.integer(f"{operand}_{role}_dimension") for role in roles]
    axes = (*named, *fields.integers(f"{operand}_spatial_dimensions"))
    op.expect(len(axes) == rank, f"has a layout of {len(axes)} axes for its {operand} of rank {rank}")
    return distinct_axes(op, f"the {operand} layout", axes, rank)


def _convolved(op: Context, image: Tensor, kernel: Tensor, padding: Sequence[Int]) -> Tensor:
    fields, rank = fields_of(op, "dimension_numbers"), len(image.dims)
    op.require(
        len(kernel.dims) == rank, "the input {} and the kernel {} differ in rank", image.dims, kernel.dims
    )
    batch, features, *spatial = (
        image.dims[a] for a in _layout(op, fields, "input", ("batch", "feature"), rank)
    )
    kernel_axes = _layout(op, fields, "kernel", ("input_feature", "output_feature"), rank)
    inputs, outputs, *sizes = (kernel.dims[axis] for axis in kernel_axes)
    groups, batch_groups = op.integer("feature_group_count", 1), op.integer("batch_group_count", 1)
    op.expect(min(groups, batch_groups) == 1, "needs positive group counts, at most one of them above 1")

    feature_groups(op.require, features, inputs, outputs, groups)
    splits_evenly(op.require, outputs, batch_groups, "the kernel's output features")
    batch = splits_evenly(op.require, batch, batch_groups, "the batch")
    names = ("window_strides", "lhs_dilation", "rhs_dilation")
    strides, base, dilations = lists = [op.integers(name, ()) or (1,) * (rank - 2) for name in names]
    for name, entries in zip(names, lists):
        # MLIR reads a `dynamic_conv` with this fault, and fails on it only once the padding is known.
        op.require(len(entries) == rank - 2, "{} is {}, for {} spatial axes", name, entries, rank - 2)
    extents = (batch, outputs, *pooled(op, spatial, Window(sizes, strides, base, dilations, padding)))
    order = _layout(op, fields, "output", ("batch", "feature"), rank)
    return Tensor(tuple(extents[order.index(axis)] for axis in range(rank)))


def _spatial_rank(op: Context, image: Tensor) -> int:
    op.expect(len(image.dims) >= 2, "needs an input with a batch axis and a feature axis")
    return len(image.dims) - 2


@hlo("convolution", "tensor, tensor -> tensor")
def convolution(op: Context, image: Tensor, kernel: Tensor) -> Tensor:
    """The features match the kernel's, the groups divide evenly, and each spatial axis counts its windows."""
    return _convolved(op, image, kernel, _padding(op, _spatial_rank(op, image)))


@hlo("dynamic_conv", "tensor, tensor, contents -> tensor")
def dynamic_conv(op: Context, image: Tensor, kernel: Tensor, padding: Tensor) -> Tensor:
    """`convolution` with padding that an operand gives."""
    count = _spatial_rank(op, image)
    is_flat = op.name.startswith("mhlo") and len(padding.dims) == 1
    return _convolved(
        op, image, kernel, entries_of(op, padding, (2 * count,) if is_flat else (count, 2), "padding")
    )


def _written_window(op: Context, rank: int) -> Window:
    names = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    sizes, strides, base, dilations = (per_axis(op, name, rank, 1) for name in names)
    return Window(sizes, strides, base, dilations, _padding(op, rank))


@hlo("reduce_window", "tensor, tensor, tensor* -> tensor*", regions=1)
def reduce_window(op: Context, *operands: Tensor) -> list[Tensor]:
    """The inputs have one shape, and each axis of the results counts its windows."""
    dims, count = reduced_together(op, operands), len(operands) // 2
    per_axis(op, "window_dimensions", len(dims))
    result = Tensor(pooled(op, dims, _written_window(op, len(dims))))
    apply_region(op, 0, 2 * count, count, lambda: has_elements(result))
    return [result] * count


@hlo("select_and_scatter", "tensor, tensor, tensor -> tensor", regions=2)
def select_and_scatter(op: Context, operand: Tensor, source: Tensor, initial: Tensor) -> Tensor:
    """The source has one element for each window over the operand."""
    require_shape(op, initial, (), "the initial value")
    require_shape(op, source, pooled(op, operand.dims, _written_window(op, len(operand.dims))), "the source")
    for region in (0, 1):
        apply_region(op, region, 2, 1, lambda: and_(has_elements(source), op.unknown_truth()))
    return Tensor(operand.dims)
