"""Dot products and einsum."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, encoding
from shapecheck.terms import eq
from shapecheck_encodings.hlo.reading import Fields, distinct_axes, fields_of, hlo, require_shape
from shapecheck_encodings.rules import contraction
from shapecheck_encodings.rules.contraction import Pairs
from shapecheck_encodings.rules.gather import without


def _pairs(op: Context, fields: Fields, left: Tensor, right: Tensor) -> tuple[Pairs, Pairs]:
    contracted = fields.pairs("lhs_contracting_dimensions", "rhs_contracting_dimensions")
    batch = fields.pairs("lhs_batching_dimensions", "rhs_batching_dimensions")
    for side, operand in enumerate((left, right)):
        axes = [pair[side] for pair in batch + contracted]
        distinct_axes(op, "its batching and contracting dimensions", axes, len(operand.dims))
    return contracted, batch


@hlo("dot_general", "tensor, tensor -> tensor")
def dot_general(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """Paired axes agree; the result has the batch axes, then the free ones of the left and of the right."""
    contracted, batch = _pairs(op, fields_of(op, "dot_dimension_numbers"), left, right)
    return Tensor(contraction.dot(op.require, left.dims, right.dims, contracted, batch))


@hlo("dot", "tensor, tensor -> tensor")
def dot(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """Vectors or matrices, where the last axis of the left matches the first of the right."""
    op.expect({len(left.dims), len(right.dims)} <= {1, 2}, "needs operands of rank 1 or 2")
    return Tensor(contraction.dot(op.require, left.dims, right.dims, [(len(left.dims) - 1, 0)]))


@hlo("einsum", "tensor, tensor -> tensor")
@hlo("unary_einsum", "tensor -> tensor")
def einsum(op: Context, *operands: Tensor) -> Tensor:
    """Each letter of the equation stands for one extent."""
    equation = contraction.parse_einsum(op.attribute("einsum_config", str), len(operands))
    if equation is None:
        raise op.malformed("has an einsum_config that is no equation for its operands")
    return Tensor(
        contraction.einsum(op.require, equation, [each.dims for each in operands], broadcasts=False)
    )


@encoding(["chlo.ragged_dot", "mhlo.ragged_dot"], "tensor, tensor, integers -> tensor")
def ragged_dot(op: Context, left: Tensor, right: Tensor, group_sizes: Tensor) -> Tensor:
    """`dot_general` with one axis of the left cut into groups, whose sizes an operand lists."""
    fields = fields_of(op, "ragged_dot_dimension_numbers")
    contracted, batch = _pairs(op, fields.nested("dot_dimension_numbers"), left, right)
    ragged = distinct_axes(
        op, "lhs_ragged_dimensions", fields.integers("lhs_ragged_dimensions"), len(left.dims)
    )
    op.expect(len(ragged) == 1 and group_sizes.dims, "needs one ragged axis and a list of group sizes")
    batched, summed = [a for a, _ in batch], [a for a, _ in contracted]
    free = [axis for axis in range(len(left.dims)) if axis not in batched + summed]
    grouped, groups = fields.integers("rhs_group_dimensions"), group_sizes.dims[-1]
    taken = [b for _, b in (*batch, *contracted)]
    distinct_axes(op, "the right operand's dimension numbers", [*taken, *grouped], len(right.dims))
    op.expect(len(grouped) == (ragged[0] in free), "needs a group axis exactly when the ragged axis is free")

    if len(group_sizes.dims) > 1:
        order = batched + (summed if ragged[0] in summed else free)
        outer = [left.dims[axis] for axis in order[: order.index(ragged[0])]]
        require_shape(op, group_sizes, (*outer, groups), "group_sizes")
    for axis in grouped:
        op.require(
            eq(right.dims[axis], groups), "axis {} of {} must hold {} groups", axis, right.dims, groups
        )
    shape = contraction.dot(op.require, left.dims, right.dims, contracted, batch)
    leading = (groups,) if ragged[0] in summed else ()
    return Tensor((*leading, *shape[: len(batched + free)], *without(right.dims, [*taken, *grouped])))
