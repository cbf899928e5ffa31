"""Ops that combine or order the elements along axes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.program import Type
from shapecheck.terms import Int, Shape, and_, ge, gt, le
from shapecheck_encodings.hlo.elements import computation
from shapecheck_encodings.hlo.reading import Dims, axes_of, hlo
from shapecheck_encodings.hlo.regions import apply_region, has_elements
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.broadcasting import same_shape
from shapecheck_encodings.rules.gather import interleaved, without

# The initial value may be mixed in any number of times, so it must change nothing after the first.
_NEUTRAL = {"add": 0, "multiply": 1, "xor": 0}
_IDEMPOTENT = ("maximum", "minimum", "and", "or")


def common_dims(op: Context, tensors: Sequence[Tensor]) -> Dims:
    return Tensor(same_shape(op.require, [tensor.shape for tensor in tensors])).dims


def reduced_together(op: Context, operands: Sequence[Tensor]) -> Dims:
    """The one shape of the inputs, which are followed by a scalar initial value each."""
    op.expect(operands and len(operands) % 2 == 0, "needs an initial value for each input")
    if any(initial.shape != () for initial in operands[len(operands) // 2 :]):
        raise Unsupported("the spec gives no meaning to an initial value that is not a scalar")
    return common_dims(op, operands[: len(operands) // 2])


def _folded(op: Context, operand: Tensor, initial: Tensor, axes: Sequence[int]) -> tuple[Any, ...] | None:
    """The result's contents, where the reducer is one op whose order does not matter."""
    block, type = op.source.regions[0].blocks[0], operand.element
    if not isinstance(operand.contents, tuple) or initial.contents is None or len(block.ops) != 2:
        return None
    step, done = block.ops
    dialect, _, mnemonic = step.name.partition(".")
    is_plain = set(step.operands) == set(block.arguments) and list(done.operands) == list(step.results)
    is_exact = mnemonic in _IDEMPOTENT or _NEUTRAL.get(mnemonic) == initial.item
    combine = computation(op, mnemonic, type)
    if not (is_plain and is_exact and combine) or dialect not in ("stablehlo", "mhlo"):
        return None
    if not op.result_type.scalar == type == initial.element:
        return None
    inner = tuple(operand.dims[axis] for axis in sorted(axes))

    def entry(outer: Sequence[int]) -> Any:
        parts = contents.tabulated(inner, lambda at: contents.element(operand, interleaved(outer, at, axes)))
        return None if parts is None else reduce(combine, parts, initial.item)

    return contents.tabulated(without(operand.dims, axes), entry)


@hlo("reduce", "tensor, tensor, tensor* -> tensor*", regions=1)
def reduce_(op: Context, *operands: Tensor) -> list[Tensor]:
    """The inputs have one shape, which the results keep without the reduced axes."""
    dims, count = reduced_together(op, operands), len(operands) // 2
    axes = axes_of(op, "dimensions", len(dims))
    apply_region(op, 0, 2 * count, count, lambda: has_elements(operands[0]))
    is_single = count == len(op.result_types) == 1
    return [
        Tensor(without(dims, axes), _folded(op, operands[0], operands[1], axes) if is_single else None)
    ] * count


@hlo("map", "tensor, tensor* -> tensor", regions=1)
def map_(op: Context, *inputs: Tensor) -> Tensor:
    """The inputs have the result's shape."""
    result = Tensor(same_shape(op.require, [operand.shape for operand in inputs]))
    apply_region(op, 0, len(inputs), 1, lambda: has_elements(result))
    return result


@hlo("sort", "tensor, tensor* -> tensor*", regions=1)
def sort(op: Context, *inputs: Tensor) -> list[Tensor]:
    """The inputs have one shape, which the results keep."""
    dims, axis = common_dims(op, inputs), op.integer("dimension", -1)
    op.expect(-len(dims) <= axis < len(dims), f"has dimension = {axis}, which is no axis at rank {len(dims)}")
    apply_region(op, 0, 2 * len(inputs), 1, lambda: and_(has_elements(inputs[0]), gt(dims[axis], 1)))
    return [Tensor(dims)] * len(inputs)


def top(op: Context, dims: Dims, count: Int, axis: int = -1) -> Tensor:
    """The shape that is left of taking `count` elements along an axis."""
    op.expect(-len(dims) <= axis < len(dims), f"has no axis {axis} to take elements from")
    axis %= len(dims)
    fits = and_(ge(count, 0), le(count, dims[axis]))
    op.require(fits, "cannot take the top {} from axis {} of {}", count, axis, dims)
    return Tensor((*dims[:axis], count, *dims[axis + 1 :]))


@encoding(["chlo.top_k", "mhlo.topk"], "tensor -> tensor, tensor")
def top_k(op: Context, operand: Tensor) -> list[Tensor]:
    """Values and indices of k elements of the last axis, which has at least that many."""
    return [top(op, operand.dims, op.integer("k"))] * 2


@encoding(["chlo.scan", "mhlo.scan"], "tensor* -> tensor*", regions=1)
def scan(op: Context, *operands: Tensor) -> list[Tensor]:
    """The body runs on each slice along one axis and keeps its carries' shapes; its outputs are stacked."""
    (inputs, carries), axis = op.segments(operands, 2), op.integer("dimension")
    op.expect(all(0 <= axis < len(each.dims) for each in inputs), f"has an input without axis {axis}")
    outputs = op.result_types[: len(op.result_types) - len(carries)]
    lengths: list[Shape] = [(each.dims[axis],) for each in inputs]
    lengths += [(op.integer("scan_dim_size"),)] if "scan_dim_size" in op.source.attributes else []
    if not lengths:
        raise Unsupported("nothing gives the number of steps")
    (length,) = Tensor(same_shape(op.require, lengths)).dims
    kept = [Tensor(carry.shape) for carry in carries]

    def step() -> list[Tensor]:
        given = op.run(0, [*[Tensor(without(each.dims, [axis])) for each in inputs], *kept])
        op.expect(
            len(given) == len(outputs) + len(kept), "needs its body to return one value for each result"
        )
        for before, after in zip(kept, given[len(outputs) :]):
            same_shape(op.require, [before.shape, after.shape])
        return [Tensor((*each.dims[:axis], length, *each.dims[axis:])) for each in given[: len(outputs)]]

    runs = op.simplify(gt(length, 0))
    return [*op.branch(runs, step, lambda: [_empty_along(op, type, axis) for type in outputs]), *kept]


def _empty_along(op: Context, type: Type, axis: int) -> Tensor:
    dims = op.unknown_value(type).dims
    return Tensor((*dims[:axis], 0, *dims[axis + 1 :]))
