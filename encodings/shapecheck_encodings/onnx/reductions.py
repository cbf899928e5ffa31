"""Operators that combine the elements along axes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.values import small_count
from shapecheck.program import Type
from shapecheck.terms import Int, gt, implies, le, product, symbols_of
from shapecheck_encodings.onnx import floats
from shapecheck_encodings.onnx.elements import (
    Index,
    entry,
    follows_from_sizes,
    generated,
    is_readable,
    trues_of,
)
from shapecheck_encodings.onnx.elementwise import combiner
from shapecheck_encodings.onnx.indices import Survey, extremes, is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import INT64, axis_of, integers, ranked, replaced, shaped, single
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.gather import interleaved, without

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
    reduced = sorted({axis_of(op, axis, dims) for axis in given or range(len(dims))})
    shape, type, name = _reduced(op, dims, set(reduced)), data.element, _COMBINED_BY.get(op.mnemonic, "")
    if (
        name == "Add"
        and type.bits == 64
        and small_count(shape) == 1
        and (trues := trues_of(data)) is not None
    ):
        op.define(le(trues, product(dims)))
        return Tensor(shape, (trues,))
    combine = combiner(name, type)
    if combine is None or not is_readable(data):
        return Tensor(shape)
    along, keeps = tuple(dims[axis] for axis in reduced), op.integer("keepdims", 1)

    def formula(op: Context, index: Index) -> Any:
        def source(steps: Sequence[Int]) -> Index:
            return interleaved(without(index, set(reduced)) if keeps else index, steps, reduced)

        entries = contents.tabulated(along, lambda steps: entry(op, data, source(steps)))
        if entries is None and name == "Add":
            return _repeated_sum(op, data, source([0] * len(along)), reduced, product(along))
        if entries is None and name != "Mul" and small_count(shape) == 1 and op.known(is_filled(dims)):
            entries = tuple(extremes(op, data) or ()) or None if type.kind == "int" else None
        if not entries:
            return {"Add": 0, "Mul": 1}.get(name) if entries == () and type.kind == "int" else None
        # The order in which the kernel adds or multiplies more floats is not known.
        if type.kind == "float" and name in ("Add", "Mul") and len(entries) > 2:
            return None
        return reduce(lambda a, b: None if a is None else combine(op, a, b, type), entries)

    return generated(op, shape, type, [data], formula)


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
    is_followed = op.mnemonic == "CumSum" and follows_from_sizes(x) and _adds_up(type)
    return _running_sum(op, x, along) if is_followed else Tensor(dims)


def _adds_up(type: Type) -> bool:
    return type.kind in ("int", "float") and not type.is_bool


def _repeated_sum(op: Context, x: Tensor, index: Index, axes: Iterable[int], count: Int) -> Any:
    """The sum of `count` elements along axes, if the elements are the same all along them."""
    survey, type = Survey.of(op, x), x.element
    if survey is None or survey.is_estimated:
        return None
    if type.kind == "float":
        return floats.from_integer(count, type) if floats.actual(survey.any) == 1 else None  # type: ignore[arg-type]
    if any(survey.position[axis] in symbols_of(survey.any) for axis in axes):
        return None
    return op.fit(entry(op, x, index) * count, type)


def _running_sum(op: Context, x: Tensor, along: int) -> Tensor:
    dims, type = x.dims, x.element
    excluded, backwards = op.integer("exclusive", 0), op.integer("reverse", 0)

    def formula(op: Context, index: Index) -> Any:
        # Positions are often counted as the running sum of ones.
        count = (dims[along] - index[along] if backwards else index[along] + 1) - bool(excluded)
        if isinstance(count, int) and x.contents is not None and type.kind == "int":
            places = [-1 - step if backwards else step for step in range(count)]
            entries = [entry(op, x, replaced(index, along, place % dims[along])) for place in places]
            return op.fit(sum(entries), type)
        return _repeated_sum(op, x, index, [along], count)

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
