"""Ops that work element by element. Their operands have one shape: an extent of 1 does not stretch."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.program import DialectAttribute, Type
from shapecheck.terms import Bool, Int, Shape, and_, element_count, eq, ge, ite, le, maximum, minimum, ne, or_
from shapecheck_encodings.hlo.division import choice
from shapecheck_encodings.hlo.elements import computation
from shapecheck_encodings.hlo.reading import case_of, hlo
from shapecheck_encodings.rules import contents, integers
from shapecheck_encodings.rules.broadcasting import same_shape

_LINEAR = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}


def _repeated(tensor: Tensor) -> Int | None:
    """The one value of all elements of a tensor too large to list."""
    return tensor.span[0] if tensor.span and tensor.span[0] == tensor.span[1] else None


def _apply(op: Context, operands: Sequence[Tensor], compute: Callable[..., Any] | None) -> Tensor:
    shape = same_shape(op.require, [operand.shape for operand in operands])
    if compute is None:
        return Tensor(shape)
    entries = [_repeated(operand) for operand in operands]
    if None not in entries:
        return contents.filled(shape, compute(*entries))
    listed = [o if entry is None else contents.filled(shape, entry) for o, entry in zip(operands, entries)]
    return Tensor(shape, contents.mapped(compute, listed))


def spanning(op: Context, shape: Shape, low: Int, high: Int, type: Type) -> Tensor:
    """A tensor with this smallest and largest element, unless they may have wrapped."""
    fits = op.known(and_(ge(low, type.limits[0]), le(high, type.limits[1])))
    return Tensor(shape, span=(low, high) if fits else None)


def _same_elements(op: Context, operands: Sequence[Tensor]) -> Type:
    first = operands[0].element
    for other in operands[1:]:
        if other.element != first and "int" in (first.kind, other.element.kind):
            raise op.malformed(f"mixes elements of {first} and {other.element}")
    return first


def arithmetic(op: Context, mnemonic: str, operands: Sequence[Tensor]) -> Tensor:
    type = _same_elements(op, operands)
    if type.kind != "int":
        return _apply(op, operands, None)
    op.expect(op.result_type.scalar == type, f"gives elements of {type}, not {op.result_type.scalar}")
    if mnemonic in ("divide", "remainder"):
        _require_divisor(op, operands[1])
    result = _apply(op, operands, computation(op, mnemonic, type))
    if mnemonic in _LINEAR and result.contents is None and result.span is None:
        left, right = operands
        if left.span and right.span and (_repeated(left) is not None or _repeated(right) is not None):
            ends = list(map(_LINEAR[mnemonic], left.span, right.span))
            return spanning(op, result.shape, minimum(*ends), maximum(*ends), type)
    return result


def _require_divisor(op: Context, divisor: Tensor) -> None:
    integers.require_divisor(op, divisor)
    if divisor.contents is None and divisor.span and _repeated(divisor) is None:
        low, high = divisor.span
        one_sign = or_(ge(low, 1), le(high, -1), eq(element_count(divisor.shape), 0))
        if not op.known(one_sign):
            op.require(or_(one_sign, ne(op.estimate(divisor.element), 0)), "division by zero")


@hlo(
    """abs cbrt ceil cosine count_leading_zeros exponential exponential_minus_one floor log log_plus_one
    logistic negate not popcnt round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan tanh""",
    "tensor -> tensor",
)
def unary(op: Context, operand: Tensor) -> Tensor:
    """The result has the operand's shape."""
    return arithmetic(op, op.mnemonic, (operand,))


@hlo(
    """add and atan2 maximum minimum multiply or power shift_left shift_right_arithmetic shift_right_logical
    subtract xor""",
    "tensor, tensor -> tensor",
)
@encoding(["mhlo.mulhi", "chlo.mulhi"], "tensor, tensor -> tensor")
def binary(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """Both operands have the result's shape."""
    return arithmetic(op, op.mnemonic, (left, right))


@hlo("divide remainder", "tensor, tensor -> tensor")
def division(op: Context, dividend: Tensor, divisor: Tensor) -> Tensor:
    """Both operands have the result's shape, and an integer quotient truncates and has no divisor of zero."""
    return arithmetic(op, op.mnemonic, (dividend, divisor))


@hlo("imag is_finite real reduce_precision uniform_dequantize uniform_quantize", "tensor -> tensor")
@hlo("complex", "tensor, tensor -> tensor")
@encoding(
    [f"mhlo.{name}" for name in ("acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "sinh")],
    "tensor -> tensor",
)
@encoding("mhlo.stochastic_convert", "tensor, tensor -> tensor")
def same_shapes(op: Context, *operands: Tensor) -> Tensor:
    """Every operand has the result's shape."""
    return _apply(op, operands, None)


@hlo("compare", "tensor, tensor -> integers")
def compare(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """Both operands have the result's shape."""
    direction = case_of(op, "comparison_direction", ("EQ", "NE", "LT", "LE", "GT", "GE"))
    holds, type = integers.COMPARISONS[direction.lower()], _same_elements(op, (left, right))
    op.expect(op.result_type.scalar.is_bool, "must give elements of i1")
    order = op.attribute("compare_type", DialectAttribute, None)
    natural = "UNSIGNED" if type.unsigned or type.is_bool else "SIGNED"
    is_followed = type.kind == "int" and (order is None or order.body in (natural, "NOTYPE"))

    def compute(a: Any, b: Any) -> Bool:
        return op.simplify(holds(ite(a, 1, 0), ite(b, 1, 0)) if type.is_bool else holds(a, b))

    return _apply(op, (left, right), compute if is_followed else None)


def _scalar_or_like(operand: Tensor, model: Tensor) -> Tensor:
    if not isinstance(operand.shape, tuple):
        raise Unsupported("an operand of unknown rank may or may not be a scalar")
    return operand if operand.shape else contents.stretched(operand, model.shape)


@hlo("select", "integers, tensor, tensor -> tensor")
def select(op: Context, predicate: Tensor, yes: Tensor, no: Tensor) -> Tensor:
    """Both choices have the result's shape, as does the predicate unless it is a scalar."""
    op.expect(predicate.element.is_bool, "needs a predicate of i1")
    is_followed = _same_elements(op, (yes, no)).kind == "int"

    choose = partial(choice, op)
    if predicate.shape == () and is_followed:
        return _apply(op, (yes, no), lambda a, b: choose(predicate.truth, a, b))
    return _apply(op, (_scalar_or_like(predicate, yes), yes, no), choose if is_followed else None)


@hlo("clamp", "tensor, tensor, tensor -> tensor")
def clamp(op: Context, low: Tensor, operand: Tensor, high: Tensor) -> Tensor:
    """Each bound is a scalar or has the operand's shape."""
    return arithmetic(op, "clamp", (_scalar_or_like(low, operand), operand, _scalar_or_like(high, operand)))


@hlo("convert", "tensor -> tensor")
def convert(op: Context, operand: Tensor) -> Tensor:
    """The same shape, with elements of another type."""
    source, target = operand.element, op.result_type.scalar
    if source == target:
        return operand
    if source.kind != "int" or target.kind != "int":
        return Tensor(operand.shape)
    if operand.span and _repeated(operand) is None and operand.contents is None and not target.is_bool:
        return spanning(op, operand.shape, *operand.span, target)

    def compute(entry: Any) -> Any:
        number = ite(entry, 1, 0) if source.is_bool else entry
        return ne(number, 0) if target.is_bool else op.fit(number, target)

    return _apply(op, (operand,), compute)


def _width(type: Type) -> int:
    bits = 2 * type.members[0].bits if type.text.startswith("complex<") else type.bits
    if not bits:
        raise Unsupported(f"the width of {type} is not known")
    return bits


@hlo("bitcast_convert", "tensor -> tensor")
def bitcast_convert(op: Context, operand: Tensor) -> Tensor:
    """A narrower element type adds a last axis for the parts of each element, and a wider one consumes it."""
    source, target = operand.element, op.result_type.scalar
    before, after = _width(source), _width(target)
    op.expect(max(before, after) % min(before, after) == 0, f"cannot regroup {source} as {target}")
    if before > after:
        return Tensor((*operand.dims, before // after))
    if before < after:
        fits = bool(operand.dims) and eq(operand.dims[-1], after // before)
        op.require(
            fits, "the last axis of {} must be {} to make one {}", operand.dims, after // before, target
        )
        return Tensor(operand.dims[:-1])
    is_followed = source.kind == target.kind == "int" and not target.is_bool
    return _apply(
        op, (operand,), (lambda entry: integers.from_bits(op, entry, target)) if is_followed else None
    )
