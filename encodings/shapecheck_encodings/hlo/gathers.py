"""Gathers and scatters. Their indices are clamped or skipped, so only shapes can be wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, and_, eq, le
from shapecheck_encodings.hlo.reading import Dims, Fields, distinct_axes, entries_of, fields_of, hlo, per_axis
from shapecheck_encodings.hlo.reductions import common_dims
from shapecheck_encodings.hlo.regions import apply_region, has_elements
from shapecheck_encodings.hlo.slices import clamped, require_fit
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.gather import along_axis, interleaved, same_batch, without

_GATHER = (
    "offset_dims",
    "collapsed_slice_dims",
    "start_index_map",
    "operand_batching_dims",
    "start_indices_batching_dims",
)
_SCATTER = (
    "update_window_dims",
    "inserted_window_dims",
    "scatter_dims_to_operand_dims",
    "input_batching_dims",
    "scatter_indices_batching_dims",
)


class _Indexing:
    """The dimension numbers of a gather or a scatter, held against its data and indices."""

    def __init__(self, op: Context, fields: Fields, names: Sequence[str], data: Dims, indices: Dims) -> None:
        windows, dropped, indexed, data_batch, index_batch = names
        self.vector = vector = fields.integer("index_vector_dim")
        op.expect(
            0 <= vector <= len(indices), f"has index_vector_dim = {vector} for indices of rank {len(indices)}"
        )
        self.paired = fields.pairs(data_batch, index_batch)
        batched = fields.integers(data_batch)
        # The data's axes that a window leaves out, and those that an index vector gives a start on.
        self.dropped = distinct_axes(
            op, f"{dropped} and {data_batch}", fields.integers(dropped) + batched, len(data)
        )
        self.indexed = fields.integers(indexed)
        distinct_axes(op, f"{indexed} and {data_batch}", self.indexed + batched, len(data))
        shared = distinct_axes(op, index_batch, fields.integers(index_batch), len(indices))
        op.expect(vector not in shared, f"has index_vector_dim among its {index_batch}")
        self.batch = without(indices, [vector])
        self.rank = len(self.batch) + len(data) - len(self.dropped)
        self.windows = distinct_axes(op, windows, fields.integers(windows), self.rank)
        accounted = len(self.windows) + len(self.dropped) == len(data) and list(self.windows) == sorted(
            self.windows
        )
        op.expect(accounted, f"needs in {windows} one rising entry for each axis that a window keeps")

        length = indices[vector] if vector < len(indices) else 1
        complaint = "the indices {} hold vectors of {} entries, but {} axes are indexed"
        op.require(eq(length, len(self.indexed)), complaint, indices, length, len(self.indexed))
        same_batch(op.require, data, indices, self.paired)


def _gathered(op: Context, operand: Tensor, indices: Tensor, sizes: Dims) -> Tensor:
    dims = operand.dims
    numbers = _Indexing(op, fields_of(op, "dimension_numbers"), _GATHER, dims, indices.dims)
    require_fit(op, sizes, dims, "a slice")
    for axis in numbers.dropped:
        op.require(
            le(sizes[axis], 1), "axis {} is collapsed, but the slice has size {} on it", axis, sizes[axis]
        )
    shape = interleaved(numbers.batch, without(sizes, numbers.dropped), numbers.windows)
    is_constant = isinstance(indices.contents, tuple) and all(isinstance(at, int) for at in indices.contents)
    if not operand.contents or not is_constant or any(sizes[axis] != 1 for axis in numbers.dropped):
        return Tensor(shape)

    def entry(index: Sequence[int]) -> Any:
        batch, vector = without(index, numbers.windows), numbers.vector
        starts: list[Int] = [0] * len(dims)
        for place, axis in enumerate(numbers.indexed):
            at = (*batch[:vector], place, *batch[vector:])[: len(indices.dims)]
            starts[axis] = contents.element(indices, at)
        for axis, index_axis in numbers.paired:
            starts[axis] = batch[index_axis - (index_axis > vector)]
        offsets = interleaved(
            [index[a] for a in numbers.windows], [0] * len(numbers.dropped), numbers.dropped
        )
        return contents.element(operand, [a + b for a, b in zip(clamped(starts, sizes, dims), offsets)])

    return Tensor(shape, contents.tabulated(shape, entry))


@hlo("gather", "tensor, integers -> tensor")
def gather(op: Context, operand: Tensor, indices: Tensor) -> Tensor:
    """One slice for each index vector, no larger than the operand and at most 1 long on collapsed axes."""
    return _gathered(op, operand, indices, per_axis(op, "slice_sizes", len(operand.dims)))


@hlo("dynamic_gather", "tensor, integers, contents -> tensor")
def dynamic_gather(op: Context, operand: Tensor, indices: Tensor, sizes: Tensor) -> Tensor:
    """`gather` with slice sizes that an operand gives."""
    return _gathered(op, operand, indices, entries_of(op, sizes, (len(operand.dims),), "slice_sizes"))


@hlo("scatter", "tensor, tensor, tensor, tensor* -> tensor*", regions=1)
def scatter(op: Context, *operands: Tensor) -> list[Tensor]:
    """The updates hold one window, no larger than the inputs, for each index vector."""
    op.expect(len(operands) % 2, "needs as many updates as inputs")
    count = len(operands) // 2
    inputs, indices, updates = operands[:count], operands[count], operands[count + 1 :]
    dims, given = common_dims(op, inputs), common_dims(op, updates)
    numbers = _Indexing(op, fields_of(op, "scatter_dimension_numbers"), _SCATTER, dims, indices.dims)
    op.require(len(given) == numbers.rank, "the updates {} must have rank {}", given, numbers.rank)
    complaint = "the updates {} hold {} windows, but the indices {} ask for {}"
    batch = without(given, numbers.windows)
    op.require(and_(*map(eq, batch, numbers.batch)), complaint, given, batch, indices.dims, numbers.batch)
    require_fit(op, [given[axis] for axis in numbers.windows], without(dims, numbers.dropped), "a window")
    apply_region(op, 0, 2 * count, count, lambda: and_(has_elements(updates[0]), op.unknown_truth()))
    return [Tensor(dims)] * count


@hlo("torch_index_select", "tensor, integers -> tensor")
def torch_index_select(op: Context, operand: Tensor, indices: Tensor) -> Tensor:
    """The indices' shape replaces one axis, after leading batch axes that both operands share."""
    axis, batch = op.integer("dim"), op.integer("batch_dims")
    axis, batch = axis + len(operand.dims) * (axis < 0), batch + len(indices.dims) * (batch < 0)
    op.expect(
        0 <= batch <= axis < len(operand.dims) and batch <= len(indices.dims), "has no such dim or batch_dims"
    )
    return Tensor(along_axis(op.require, operand.dims, indices.dims, axis, batch))
