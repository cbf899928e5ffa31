"""Tensors made from nothing but a shape: constants, iotas and random numbers."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.program import Dense
from shapecheck.terms import Shape, element_count, eq, or_, rank
from shapecheck_encodings.hlo.elementwise import spanning
from shapecheck_encodings.hlo.reading import axis_of, case_of, hlo, require_shape, shape_in, static_shape
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.integers import from_bits

_STATE_SIZES = {"DEFAULT": (), "THREE_FRY": (2,), "PHILOX": (2, 3)}


@hlo("constant", "-> tensor")
@encoding("chlo.constant", "-> tensor")
def constant(op: Context) -> Tensor:
    """The literal."""
    value, declared = op.attribute("value", Dense), op.result_type.scalar
    op.expect(declared.kind != "int" or value.type.scalar == declared, f"has a value of type {value.type}")
    return contents.constant(value)


def _counting(op: Context, shape: Shape) -> Tensor:
    if not isinstance(shape, tuple):
        raise Unsupported("its result has unknown rank")
    axis, type = axis_of(op, "iota_dimension", len(shape)), op.result_type.scalar
    if type.kind != "int" or type.is_bool:
        return Tensor(shape)
    listed = contents.tabulated(shape, lambda index: from_bits(op, index[axis], type))
    return spanning(op, shape, 0, shape[axis] - 1, type) if listed is None else Tensor(shape, listed)


@hlo("iota", "-> ranked")
def iota(op: Context) -> Tensor:
    """Counts from 0 along one axis of the declared shape."""
    return _counting(op, static_shape(op.result_type))


@hlo("dynamic_iota", "contents -> tensor")
def dynamic_iota(op: Context, shape: Tensor) -> Tensor:
    """Counts from 0 along one axis of the given shape, which has no negative extent."""
    return _counting(op, shape_in(op, shape, op.result_type))


@hlo("rng", "tensor, tensor, contents -> tensor")
def rng(op: Context, a: Tensor, b: Tensor, shape: Tensor) -> Tensor:
    """Random elements in the given shape, from a distribution with two scalar parameters."""
    for parameter in (a, b):
        require_shape(op, parameter, (), "a parameter of the distribution")
    return Tensor(shape_in(op, shape, op.result_type))


def random_bits(op: Context, state: Tensor, shape: Shape) -> list[Tensor]:
    algorithm = case_of(op, "rng_algorithm", tuple(_STATE_SIZES))
    if _STATE_SIZES[algorithm] and state.element.bits == 64 and rank(state.shape) == 1:
        fits = or_(*[eq(element_count(state.shape), size) for size in _STATE_SIZES[algorithm]])
        op.require(fits, "{} has no state of shape {}", algorithm, state.shape)
    return [Tensor(state.shape), Tensor(shape)]


@hlo("rng_bit_generator", "tensor -> tensor, tensor")
def rng_bit_generator(op: Context, state: Tensor) -> list[Tensor]:
    """A new state of the size that the algorithm needs, and random bits in the declared shape."""
    return random_bits(op, state, static_shape(op.result_types[1]))


@encoding("mhlo.xla.rng_get_and_update_state", "-> tensor")
def rng_state(op: Context) -> Tensor:
    """The two words of the global random state."""
    return Tensor((2,))
