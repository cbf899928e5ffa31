"""Operators that pick elements by their values, so that a size may depend on data."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.program import BOOL
from shapecheck.terms import (
    Int,
    and_,
    bounds,
    element_count,
    extent,
    ge,
    ite,
    le,
    maximum,
    minimum,
    product,
    total,
)
from shapecheck_encodings.onnx.elements import (
    Index,
    Pattern,
    as_computed,
    follows_from_sizes,
    generated,
    is_readable,
    trues_of,
)
from shapecheck_encodings.onnx.elementwise import cast_to
from shapecheck_encodings.onnx.indices import Survey
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import INT64, axis_of, ranked, replaced, shaped, single, some_extent


def some_count(op: Context, most: Int, least: Int = 0) -> Int:
    """A count that depends on data."""
    if most == least:
        return most
    count = op.unknown_integer(bounds(least)[0], bounds(most)[1])
    op.define(and_(ge(count, least), le(count, most)))
    return count


def _true_count(op: Context, tensor: Tensor, most: Int) -> Int:
    """How many of the first `most` elements are not zero."""
    trues = trues_of(tensor)
    if trues is not None and most == element_count(tensor.shape):
        op.define(le(trues, most))
        return trues
    if follows_from_sizes(tensor) and is_readable(tensor):
        truths = cast_to(op, tensor, BOOL)
        if isinstance(truths.contents, tuple):
            return total(
                [ite(and_(truth, ge(most, at + 1)), 1, 0) for at, truth in enumerate(truths.contents)]
            )
        # TensorFlow and older PyTorch exports count up to n as the nonzero positions of n ones.
        survey = Survey.of(op, truths)
        if survey and isinstance(survey.any, bool) and not survey.limits:
            return most if survey.any else 0
    return some_count(op, most)


@operator("NonZero")
def non_zero(op: Context, x: Tensor) -> Tensor:
    """One row for each axis, and one column for each element that is not zero."""
    dims, elements = x.dims or (1,), element_count(x.shape)
    count = _true_count(op, x, elements)

    def formula(op: Context, index: Index) -> Int:
        if len(dims) == 1 and count == elements:
            return index[1]
        return minimum(some_extent(op), extent(dims, index[0]) - 1)

    return Tensor(
        (len(dims), count), element=INT64, pattern=Pattern(formula) if follows_from_sizes(x) else None
    )


@operator("Compress")
def compress(op: Context, x: Tensor, condition: Tensor) -> Tensor:
    """The slices along `axis`, or else the elements, at which the condition is true."""
    dims = ranked(op, x, "the input", 1, None)
    dims = dims if "axis" in op.source.attributes else (product(dims),)
    axis = axis_of(op, op.integer("axis", 0), dims)
    most = minimum(dims[axis], element_count(condition.shape))
    return Tensor(replaced(dims, axis, _true_count(op, condition, most)))


@operator("TopK")
def top_k(op: Context, x: Tensor, k: Tensor | None = None) -> list[Tensor]:
    """Values and indices with k entries on `axis`, which has at least that many."""
    dims = x.dims
    axis = axis_of(op, op.integer("axis", -1), dims)
    shaped(op, k, "k", 1)
    count = single(op, k, "k") if k else op.integer("k")
    fits = and_(ge(count, 0), le(count, dims[axis]))
    op.require(fits, "cannot take the top {} of axis {} of {}, which is {}", count, axis, dims, dims[axis])
    shape = replaced(dims, axis, count)
    if count != dims[axis] or follows_from_sizes(x):
        return [Tensor(shape), Tensor(shape, element=INT64)]
    # A full sort gives every position, whatever the data are.
    every = as_computed(op, generated(op, (count,), INT64, [], lambda op, index: index[0]))
    return [Tensor(shape), Tensor(shape, element=INT64, pattern=Pattern(parts=(every,), holds_data=True))]


@operator("Unique")
def unique(op: Context, x: Tensor) -> list[Tensor]:
    """The distinct slices along `axis`, or else elements, with their first places, inverse and counts."""
    dims = x.dims if "axis" in op.source.attributes else (element_count(x.shape),)
    axis = axis_of(op, op.integer("axis", 0), dims)
    count = some_count(op, dims[axis], minimum(dims[axis], 1))
    each = Tensor((count,), element=INT64)
    return [Tensor(replaced(dims, axis, count)), each, Tensor((dims[axis],), element=INT64), each]


@operator("NonMaxSuppression")
def non_max_suppression(
    op: Context,
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    overlap: Tensor | None = None,
    threshold: Tensor | None = None,
) -> Tensor:
    """One row of three indices for each box kept, with at most so many for each image and class."""
    batch, classes, count = ranked(op, scores, "the scores", 3)
    shaped(op, boxes, "the boxes", batch, count, 4)
    each = maximum(minimum(count, single(op, most, "the most boxes")), 0) if most else 0
    return Tensor((some_count(op, batch * classes * each), 3), element=INT64)
