"""Operators that make a tensor from attributes, sizes or chance."""

from __future__ import annotations

from math import prod
from typing import Any

from shapecheck.interpreter import MOST_ELEMENTS, Context, Tensor, scalar, vector
from shapecheck.program import Dense, Type
from shapecheck.terms import Int, ceil_div, element_count, gt, ne
from shapecheck_encodings.onnx import floats
from shapecheck_encodings.onnx.elements import (
    UNFOLLOWED,
    Index,
    Pattern,
    entry,
    follows_from_sizes,
    generated,
)
from shapecheck_encodings.onnx.elementwise import cast_to, shared_element
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    FLOAT,
    INT32,
    INT64,
    axis_of,
    element_attribute,
    greatest,
    listed,
    ranked,
    require_single,
    shaped,
    single,
)
from shapecheck_encodings.rules.broadcasting import valid_extents
from shapecheck_encodings.rules.contents import position

_DOUBLE = Type("float", "f64", bits=64)
_LITERALS = {"int": (INT64, int), "float": (FLOAT, float), "string": (Type("other", "string"), object)}


@operator("Constant")
def constant(op: Context) -> Tensor:
    """The tensor, number or list in its attribute."""
    attributes = op.source.attributes
    if "value" in attributes or "sparse_value" in attributes:
        return _from_dense(op.attribute("value" if "value" in attributes else "sparse_value", Dense))
    for name, (element, kind) in _LITERALS.items():
        value = attributes.get(f"value_{name}", attributes.get(f"value_{name}s"))
        if value is not None:
            entries = value if isinstance(value, tuple) else (value,)
            op.expect(all(isinstance(each, kind) for each in entries), "has a value of the wrong type")
            return _from_entries((len(entries),) * (value is entries), element, entries)
    raise op.malformed("has no value")


def _from_dense(value: Dense) -> Tensor:
    return _from_entries(value.type.dims, value.type.scalar, value.elements())


def _from_entries(shape: Any, element: Type, entries: tuple[Any, ...] | None) -> Tensor:
    if entries is None or element.kind == "other":
        return Tensor(shape, element=element, pattern=UNFOLLOWED)
    if len(entries) <= MOST_ELEMENTS:
        return Tensor(shape, entries, element=element, pattern=UNFOLLOWED)
    if element.kind != "int":
        return Tensor(shape, element=element, pattern=UNFOLLOWED)
    first, step, span = entries[0], entries[1] - entries[0], (min(entries), max(entries))

    def formula(op: Context, index: Index) -> Int:
        flat = position(shape, index)
        if isinstance(flat, int):
            return int(entries[flat % len(entries)])
        if span[0] == span[1] or (step and entries == tuple(range(first, first + step * prod(shape), step))):
            return first + step * flat  # type: ignore[no-any-return]
        return op.machine.unknowns.integer(op.source, *span, "estimate")

    return Tensor(shape, span=span, element=element, pattern=Pattern(formula))


@operator("Shape")
def shape_of(op: Context, x: Tensor) -> Tensor:
    """The extents, or those from `start` to `end`."""
    shape = x.shape
    if "start" in op.source.attributes or "end" in op.source.attributes:
        shape = x.dims[op.integer("start", 0) : op.integer("end", len(x.dims))]
    return vector(shape, INT64)._replace(pattern=UNFOLLOWED)


@operator("Size")
def size_of(op: Context, x: Tensor) -> Tensor:
    """The number of elements."""
    return scalar(element_count(x.shape), INT64)._replace(pattern=UNFOLLOWED)


@operator("ConstantOfShape")
def constant_of_shape(op: Context, shape: Tensor) -> Tensor:
    """One value repeated, to a shape with no negative extent."""
    given = op.attribute("value", Dense, None)
    value = _from_dense(given) if given else Tensor((), (0.0,), element=FLOAT, pattern=UNFOLLOWED)
    op.expect(element_count(value.shape) == 1, "needs a value of one element")
    ranked(op, shape, "the shape", 1)
    dims = valid_extents(op.require, listed(op, shape))
    return generated(op, dims, value.element, [value], lambda op, index: value.item)


@operator("Range")
def range_of(op: Context, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """From start in steps of delta, which is not zero, up to but not including limit."""
    inputs = start, limit, delta
    type = shared_element(op, inputs)
    for each in inputs:
        ranked(op, each, "a bound of a range", 0, 1)
        require_single(op, each, "a bound of a range")
    if type.kind != "int":
        return _float_range(op, inputs, type)
    first, end, step = (single(op, each, "a bound of a range") for each in inputs)
    op.require(ne(step, 0), "the range has a step of 0")
    length = greatest(op, ceil_div(end - first, step), 0)
    result = generated(op, (length,), type, [start, delta], lambda op, index: first + index[0] * step)
    # The caller chose how far it goes.
    return result if follows_from_sizes(limit) else result._replace(pattern=None)


def _float_range(op: Context, inputs: tuple[Tensor, ...], type: Type) -> Tensor:
    first, end, step = (entry(op, each, (0,) * len(each.dims)) for each in inputs)
    op.require(floats.actual(step) != 0, "the range has a step of 0")
    length = None
    if None not in (first, end, step):
        wide: Any = [floats.converted(number, type, _DOUBLE) for number in (first, end, step)]
        back = None if None in wide else floats.negated(wide[0])
        distance = None if back is None else floats.add(op, wide[1], back, _DOUBLE)
        steps = None if distance is None else floats.divide(op, distance, wide[2], _DOUBLE)
        length = None if steps is None else floats.to_integer(op, steps, _DOUBLE, "Ceil")
    if length is None:
        return Tensor((op.unknown_integer(0, INT64.limits[1]),))

    def formula(op: Context, index: Index) -> floats.Float | None:
        # The kernel adds the step over and over, which is the same only while nothing is rounded.
        offset = floats.multiply(op, floats.from_integer(index[0], type), step, type)
        value = None if offset is None else floats.add(op, first, offset, type)
        return value if isinstance(value, floats.Real) and not value.roundings else None

    return generated(op, (greatest(op, length, 0),), type, inputs, formula)


@operator("EyeLike")
def eye_like(op: Context, x: Tensor) -> Tensor:
    """The shape of a matrix."""
    element = element_attribute(op, "dtype", x.element)
    return Tensor(ranked(op, x, "the input", 2), element=element, pattern=UNFOLLOWED)


@operator("OneHot")
def one_hot(op: Context, indices: Tensor, depth: Tensor, values: Tensor) -> Tensor:
    """The indices' shape with a new axis of `depth` entries, of which there is at least one."""
    dims, axis = (
        ranked(op, indices, "the indices", 1, None),
        axis_of(op, op.integer("axis", -1), indices.dims, added=1),
    )
    ranked(op, depth, "the depth", 0, 1)
    shaped(op, values, "the values", 2)
    size = single(op, cast_to(op, depth, INT64), "the depth")
    op.require(gt(size, 0), "the depth is {}, but must be positive", size)
    return Tensor((*dims[:axis], size, *dims[axis:]), element=values.element)


@operator("RandomNormal RandomUniform", sets_origin=True)
def random(op: Context) -> Tensor:
    """The shape in its attribute."""
    return Tensor(
        valid_extents(op.require, op.integers("shape")), element=element_attribute(op, "dtype", FLOAT)
    )


@operator("RandomNormalLike RandomUniformLike Bernoulli", sets_origin=True)
def random_like(op: Context, x: Tensor) -> Tensor:
    """The input's shape."""
    return Tensor(x.shape, element=element_attribute(op, "dtype", x.element))


@operator("Multinomial", sets_origin=True)
def multinomial(op: Context, x: Tensor) -> Tensor:
    """`sample_size` draws for each row of a matrix that is not empty."""
    dims, draws = ranked(op, x, "the input", 2), op.integer("sample_size", 1)
    op.expect(draws > 0, "needs a positive sample_size")
    op.require(gt(element_count(dims), 0), "cannot draw from an empty tensor of shape {}", dims)
    return Tensor((dims[0], draws), element=element_attribute(op, "dtype", INT32))
