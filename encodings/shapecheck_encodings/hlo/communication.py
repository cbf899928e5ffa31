"""Ops between processes and with the host. Every process is taken to run on the same shapes."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.program import DialectAttribute
from shapecheck.terms import Int, and_
from shapecheck_encodings.hlo.reading import Dims, axis_of, fields_of, hlo, require_shape, rows_of
from shapecheck_encodings.hlo.regions import apply_region, has_elements
from shapecheck_encodings.rules.window import splits_evenly


def _resized(dims: Dims, axis: int, size: Int) -> Dims:
    return (*dims[:axis], size, *dims[axis + 1 :])


def _split(op: Context, dims: Dims, axis: int, parts: int) -> Dims:
    return _resized(dims, axis, splits_evenly(op.require, dims[axis], parts, f"axis {axis}"))


def _group_size(op: Context, part: Int | None, whole: Int | None) -> int:
    """How many processes work together. Where the groups do not tell, a pair of static extents may."""
    is_listed = not isinstance(op.attribute("replica_groups", default=()), DialectAttribute)
    groups = rows_of(op, "replica_groups") if is_listed else ()
    channel = (
        fields_of(op, "channel_handle").integer("handle") if "channel_handle" in op.source.attributes else 0
    )
    spans_partitions = channel > 0 and not op.attribute("use_global_device_ids", default=False)
    listed = len(groups[0]) if groups else 0
    if listed and not spans_partitions:
        return listed
    if isinstance(part, int) and isinstance(whole, int) and 0 < part <= whole:
        splits_evenly(op.require, whole // part, listed or 1, "the processes of a group")
        return whole // part
    raise Unsupported("the number of processes in a group is not known")


def _declared(op: Context, result: int, axis: int) -> int | None:
    op.expect(result < len(op.result_types), "needs one result for each operand")
    dims = op.result_types[result].dims
    return dims[axis] if dims and axis < len(dims) else None


def _combine(op: Context, operands: Sequence[Tensor]) -> None:
    apply_region(op, 0, 2, 1, lambda: and_(has_elements(operands[0]), op.unknown_truth()))


@hlo("all_gather", "tensor, tensor* -> tensor*")
def all_gather(op: Context, *operands: Tensor) -> list[Tensor]:
    """One axis grows by the number of processes in a group."""
    results = []
    for number, operand in enumerate(operands):
        axis = axis_of(op, "all_gather_dim", len(operand.dims))
        size = operand.dims[axis]
        results.append(
            Tensor(_resized(operand.dims, axis, size * _group_size(op, size, _declared(op, number, axis))))
        )
    return results


@hlo("reduce_scatter", "tensor -> tensor", regions=1)
def reduce_scatter(op: Context, operand: Tensor) -> Tensor:
    """One axis is split evenly among the processes of a group."""
    axis = axis_of(op, "scatter_dimension", len(operand.dims))
    _combine(op, [operand])
    return Tensor(_split(op, operand.dims, axis, _group_size(op, _declared(op, 0, axis), operand.dims[axis])))


@hlo("all_to_all", "tensor, tensor* -> tensor*")
def all_to_all(op: Context, *operands: Tensor) -> list[Tensor]:
    """One axis is split evenly into `split_count` parts, and another grows by that factor."""
    if op.name.startswith("mhlo") and "split_count" not in op.source.attributes:
        return [Tensor(operand.shape) for operand in operands]
    parts, results = op.integer("split_count"), []
    op.expect(parts > 0, "needs a positive split_count")
    for operand in operands:
        split, joined = (
            axis_of(op, name, len(operand.dims)) for name in ("split_dimension", "concat_dimension")
        )
        dims = _split(op, operand.dims, split, parts)
        results.append(Tensor(_resized(dims, joined, dims[joined] * parts)))
    return results


@hlo("collective_permute collective_broadcast", "tensor, tensor* -> tensor*")
def exchange(op: Context, *operands: Tensor) -> list[Tensor]:
    """Each result has its operand's shape; a last operand may instead list a root for each of the others."""
    if op.attribute("has_dynamic_root", default=False):
        require_shape(op, operands[-1], (len(operands) - 1,), "the list of roots")
        operands = operands[:-1]
    return [Tensor(operand.shape) for operand in operands]


@hlo("all_reduce collective_reduce", "tensor, tensor* -> tensor*", regions=1)
def all_reduce(op: Context, *operands: Tensor) -> list[Tensor]:
    """Each result has its operand's shape."""
    _combine(op, operands)
    return exchange(op, *operands)


@hlo("cross-replica-sum", "tensor -> tensor")
def cross_replica_sum(op: Context, operand: Tensor) -> Tensor:
    """The result has the operand's shape."""
    return Tensor(operand.shape)


@hlo("replica_id partition_id", "-> tensor")
def process_number(op: Context) -> Tensor:
    """A scalar that differs from process to process."""
    return Tensor(())


@hlo("infeed recv", "any -> any, any*")
def receive(op: Context, token: Tensor) -> list[Tensor]:
    """Any values of the declared types."""
    return [op.unknown_value(type) for type in op.result_types]


@hlo("after_all create_token outfeed send", "any* -> any")
@encoding("mhlo.trace", "tensor ->")
def ordering(op: Context, *operands: Tensor) -> list[Tensor]:
    """Takes any shapes, and gives at most a token."""
    return [Tensor(())] * len(op.result_types)
