"""Operators that combine the elements along axes."""

from __future__ import annotations

from functools import reduce
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.values import small_count
from shapecheck.terms import Int, gt, implies, symbols_of
from shapecheck_encodings.onnx.elements import Index, entry, follows_from_sizes, generated, is_readable
from shapecheck_encodings.onnx.elementwise import combiner
from shapecheck_encodings.onnx.indices import Survey, extremes, is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import INT64, axis_of, integers, ranked, replaced, shaped, single
from shapecheck_encodings.onnx.positions import counted, full_mask
from shapecheck_encodings.rules.gather import without

_COMBINED_BY = {"ReduceSum": "Add", "ReduceProd": "Mul", "ReduceMin": "Min", "ReduceMax": "Max"}


def _reduced(op: Context, dims: Index, axes: set[int]) -> Index:
    if op.integer("keepdims", 1):
        return tuple(1 if axis in axes else size for axis, size in enumerate(dims))
    return without(dims, axes)


@operator(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare"
)
def reduction(op: Context, data: Tensor, axes: Tensor | None = None) -> Tensor:
    """The given axes, by default all, become 1 or are dropped."""
    dims, given = data.dims, integers(op, axes, "axes")
    if not given and op.integer("noop_with_empty_axes", 0):
        return data if op.mnemonic in _COMBINED_BY else Tensor(dims)
    shape = _reduced(op, dims, {axis_of(op, axis, dims) for axis in given or range(len(dims))})
    if small_count(shape) != 1 or not is_readable(data):
        return Tensor(shape)
    found = _combined(op, data, _COMBINED_BY.get(op.mnemonic, ""))
    return Tensor(shape, None if found is None else (found,))


def _combined(op: Context, data: Tensor, name: str) -> Any:
    """All the elements of a tensor of integers, combined into one."""
    type, entries = data.element, data.contents
    combine = combiner(name, type) if type.kind == "int" else None
    if combine is None:
        return None
    if entries is None and name in ("Min", "Max") and op.known(is_filled(data.dims)):
        entries = tuple(extremes(op, data) or ()) or None
    if not isinstance(entries, tuple) or not entries:
        return {"Add": 0, "Mul": 1}.get(name) if entries == () else None
    return reduce(lambda left, right: combine(op, left, right, type), entries)


@operator("ArgMax ArgMin")
def arg_extreme(op: Context, data: Tensor) -> Tensor:
    """One axis, which is not empty, becomes 1 or is dropped."""
    dims = data.dims
    axis = axis_of(op, op.integer("axis", 0), dims)
    shape = _reduced(op, dims, {axis})
    op.require(implies(is_filled(shape), gt(dims[axis], 0)), "axis {} of {} is empty", axis, dims)
    return Tensor(shape, element=INT64)


@operator("CumSum CumProd")
def cumulative(op: Context, x: Tensor, axis: Tensor) -> Tensor:
    """The input's shape, which has the given axis."""
    dims, type = x.dims, x.element
    along = axis_of(op, single(op, axis, "the axis"), dims)
    if op.mnemonic != "CumSum" or type.kind != "int" or type.is_bool:
        return Tensor(dims)
    if follows_from_sizes(x):
        return _running_sum(op, x, along)
    result = Tensor(dims, element=type)
    is_mask = len(dims) == 2 and along == 1
    return counted(result, _running_sum(op, full_mask(op, x), along)) if is_mask else result


def _running_sum(op: Context, x: Tensor, along: int) -> Tensor:
    dims, type = x.dims, x.element
    excluded, backwards = op.integer("exclusive", 0), op.integer("reverse", 0)

    def formula(op: Context, index: Index) -> Int | None:
        # Positions are often counted as the running sum of ones.
        count = (dims[along] - index[along] if backwards else index[along] + 1) - bool(excluded)
        if isinstance(count, int) and x.contents is not None:
            places = [-1 - step if backwards else step for step in range(count)]
            entries = [entry(op, x, replaced(index, along, place % dims[along])) for place in places]
            return op.fit(sum(entries), type)
        survey = Survey.of(op, x)
        if survey is None or survey.is_estimated or survey.position[along] in symbols_of(survey.any):
            return None
        return op.fit(entry(op, x, index) * count, type)

    return generated(op, dims, type, [x], formula)


@operator("LogCumSumExp")
def log_cumulative(op: Context, x: Tensor) -> Tensor:
    """The input's shape, which has the given axis."""
    axis_of(op, op.integer("axis", -1), x.dims)
    return Tensor(x.shape)


@operator("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(op: Context, scores: Tensor, labels: Tensor, weights: Tensor | None = None) -> list[Tensor]:
    """One label for each row of class scores. The loss is a scalar, or else one for each label."""
    dims = ranked(op, scores, "the scores", 2, None)
    shaped(op, labels, "the labels", *replaced(dims, 1))
    shaped(op, weights, "the weights", dims[1])
    return [
        Tensor(replaced(dims, 1) if op.attribute("reduction", str, "mean") == "none" else ()),
        Tensor(dims),
    ]
