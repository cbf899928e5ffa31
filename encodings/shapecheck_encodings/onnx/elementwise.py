"""Operators that work element by element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.program import BOOL, Type
from shapecheck.terms import (
    Int,
    Shape,
    absolute,
    and_,
    eq,
    floor_mod,
    gt,
    iff,
    ite,
    lt,
    maximum,
    minimum,
    ne,
    not_,
    or_,
    walk,
)
from shapecheck_encodings.onnx import floats
from shapecheck_encodings.onnx.elements import (
    as_computed,
    follows_from_sizes,
    is_readable,
    mapped,
    origin_of,
    trues_of,
    with_trues,
)
from shapecheck_encodings.onnx.indices import require_divisors
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import decided, exact_quotient, greatest, least, require_single
from shapecheck_encodings.rules import integers
from shapecheck_encodings.rules.broadcasting import broadcast, same_shape

Binary = Callable[[Context, Any, Any, Type], Any]


def _quotient(op: Context, dividend: Int, divisor: Int, type: Type) -> Int:
    exact = exact_quotient(dividend, divisor)
    return integers.truncated_quotient(op, dividend, divisor) if exact is None else exact


def _subtract(op: Context, left: floats.Float, right: floats.Float, type: Type) -> floats.Float | None:
    opposite = floats.negated(right)
    return None if opposite is None else floats.add(op, left, opposite, type)


def _float_power(op: Context, base: floats.Float, exponent: floats.Float, type: Type) -> floats.Float | None:
    power = floats.actual(exponent)
    return (
        floats.multiply(op, base, base, type)
        if power == 2
        else floats.root(base, type)
        if power == 0.5
        else None
    )


_ON_INTEGERS: dict[str, Binary] = {
    "Add": lambda op, a, b, type: op.fit(a + b, type),
    "Sub": lambda op, a, b, type: op.fit(a - b, type),
    "Mul": lambda op, a, b, type: op.fit(a * b, type),
    "Div": _quotient,
    "Min": lambda op, a, b, type: least(op, a, b),
    "Max": lambda op, a, b, type: greatest(op, a, b),
    "BitwiseAnd": integers.bit_and,
    "BitwiseOr": integers.bit_or,
    "BitwiseXor": integers.bit_xor,
}
_ON_FLOATS: dict[str, Binary] = {
    "Add": floats.add,
    "Sum": floats.add,
    "Sub": _subtract,
    "Mul": floats.multiply,
    "Div": floats.divide,
    "Min": lambda op, a, b, type: floats.extreme(minimum, a, b, type),
    "Max": lambda op, a, b, type: floats.extreme(maximum, a, b, type),
}
_ON_TRUTHS: dict[str, Binary] = {
    "And": lambda op, a, b, type: and_(a, b),
    "Or": lambda op, a, b, type: or_(a, b),
    "Xor": lambda op, a, b, type: not_(iff(a, b)),
}
_COMPARISONS = {"Equal": "eq", "Less": "lt", "LessOrEqual": "le", "Greater": "gt", "GreaterOrEqual": "ge"}


def broadcast_of(op: Context, shapes: Sequence[Shape]) -> Shape:
    """The shared rule, with each choice between two extents settled where the facts allow."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape == result or shape == ():
            continue
        earlier, result = result, broadcast(op.require, [result, shape])
        if isinstance(earlier, tuple) and isinstance(shape, tuple) and isinstance(result, tuple):
            shared = min(len(earlier), len(shape))
            settled = [_settled(op, result[axis], earlier[axis], shape[axis]) for axis in range(-shared, 0)]
            result = (*result[: len(result) - shared], *settled)
    return result


def _settled(op: Context, size: Int, left: Int, right: Int) -> Int:
    if left == right or left == 1 or right == 1:
        return size
    # An extent wins unless it can be 1 while the other is not.
    for mine, other in sorted([(left, right), (right, left)], key=lambda pair: len(walk((pair[0],)))):
        if op.known(or_(ne(mine, 1), eq(other, 1))):
            return mine
    return op.simplify(size)


def combiner(name: str, type: Type) -> Binary | None:
    """What an operator makes of two elements of a type, where that is followed."""
    tables = {"int": _ON_TRUTHS if type.is_bool else _ON_INTEGERS, "float": _ON_FLOATS}
    return tables.get(type.kind, {}).get(name)


def shared_element(op: Context, inputs: Sequence[Tensor]) -> Type:
    types = {each.element for each in inputs if each.element.kind != "undeclared"}
    if len(types) > 1:
        raise op.malformed(f"mixes the element types {' and '.join(sorted(map(str, types)))}")
    return types.pop() if types else inputs[0].element


def _folded(
    op: Context, inputs: Sequence[Tensor], combine: Binary | None, result: Type | None = None
) -> Tensor:
    shape, type = broadcast_of(op, [each.shape for each in inputs]), shared_element(op, inputs)
    if combine is None:
        return Tensor(shape, element=result or type)

    def compute(op: Context, *entries: Any) -> Any:
        return reduce(lambda a, b: None if a is None else combine(op, a, b, type), entries)

    return mapped(op, shape, result or type, inputs, compute)


@operator("Add Sub Mul And Or Xor BitwiseAnd BitwiseOr BitwiseXor BitShift StringConcat")
def binary(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The two inputs broadcast."""
    return _folded(op, (left, right), combiner(op.mnemonic, left.element))


@operator("PRelu")
def prelu(op: Context, input: Tensor, slope: Tensor) -> Tensor:
    """The input and the slope broadcast. The slope has no more axes than the input."""
    result = _folded(op, (input, slope), None)
    if (
        isinstance(slope.shape, tuple)
        and isinstance(input.shape, tuple)
        and len(slope.shape) > len(input.shape)
    ):
        raise Unsupported("its slope has more axes than its input, for which ONNX Runtime plans wrongly")
    return result


@operator("Min Max Sum Mean")
def variadic(op: Context, first: Tensor, *others: Tensor) -> Tensor:
    """All the inputs broadcast."""
    return _folded(op, (first, *others), combiner(op.mnemonic, first.element))


@operator("Div")
def div(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The inputs broadcast. Integers divide towards zero, and not by a size of zero."""
    require_divisors(op, right)
    return _folded(op, (left, right), combiner("Div", left.element))


@operator("Mod")
def mod(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The inputs broadcast. The remainder has the divisor's sign, or with `fmod` the dividend's."""
    require_divisors(op, right)
    truncates = op.integer("fmod", 0)

    def remainder(op: Context, a: Int, b: Int, type: Type) -> Int:
        return integers.truncated_remainder(op, a, b) if truncates else floor_mod(a, b)

    return _folded(op, (left, right), remainder if _holds_numbers(left) else None)


def _holds_numbers(tensor: Tensor) -> bool:
    return tensor.element.kind == "int" and not tensor.element.is_bool


@operator("Pow")
def power(op: Context, base: Tensor, exponent: Tensor) -> Tensor:
    """The inputs broadcast, and the result has the base's type."""
    type = base.element

    def compute(op: Context, number: Any, power: Any) -> Any:
        power = float(power) if isinstance(power, int) else floats.actual(power)
        if power is None or type.kind == "float":
            return None if power is None else _float_power(op, number, power, type)
        return (
            integers.power(op, number, int(power), type) if power in range(9) and not type.is_bool else None
        )

    return mapped(op, broadcast_of(op, [base.shape, exponent.shape]), type, (base, exponent), compute)


@operator(" ".join(_COMPARISONS))
def comparison(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The inputs broadcast, and the result is Boolean."""
    test = integers.COMPARISONS[_COMPARISONS[op.mnemonic]]

    def compare(op: Context, a: Any, b: Any, type: Type) -> Any:
        if type.kind == "float":
            return floats.compared(op, test, a, b, type)
        return decided(op, test(ite(a, 1, 0), ite(b, 1, 0)) if type.is_bool else test(a, b))

    return _folded(op, (left, right), compare, BOOL)


@operator("Where")
def where(op: Context, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """All three inputs broadcast."""
    op.expect(
        condition.element.is_bool or condition.element.kind == "undeclared", "needs a Boolean condition"
    )
    inputs, type = (condition, then, otherwise), shared_element(op, (then, otherwise))

    def choose(op: Context, holds: Any, a: Any, b: Any) -> Any:
        return ite(holds, a, b) if type.kind == "int" or isinstance(holds, bool) else None

    return mapped(op, broadcast_of(op, [each.shape for each in inputs]), type, inputs, choose)


@operator("SwiGLU GeGLU")
def gated(op: Context, gate: Tensor, linear: Tensor) -> Tensor:
    """The two inputs have the same shape."""
    return Tensor(same_shape(op.require, [gate.shape, linear.shape]))


@operator("Clip")
def clip(op: Context, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    """The input's shape. Each bound is one number."""
    if {"min", "max"} & op.source.attributes.keys():
        return Tensor(x.shape)
    for name, bound in (("Max", low), ("Min", high)):
        require_single(op, bound, "a bound")
        if bound:
            x = _folded(
                op,
                (x, bound._replace(shape=(), pattern=origin_of(bound))),
                combiner(name, x.element),
            )
    return x


@operator("Identity")
def identity(op: Context, x: Tensor) -> Tensor:
    """The input itself."""
    return x


@operator("Dropout")
def dropout(
    op: Context, x: Tensor, ratio: Tensor | None = None, training: Tensor | None = None
) -> list[Tensor]:
    """The input's shape, and a Boolean mask of that shape."""
    require_single(op, ratio, "the ratio")
    require_single(op, training, "the training mode")
    return [Tensor(x.shape), Tensor(x.shape, element=BOOL)]


@operator(
    "Acos Acosh Asin Asinh Atan Atanh Celu Cos Cosh Elu Erf Exp Expm1 Gelu HardSigmoid HardSwish LeakyRelu "
    "Log1p Mish Selu Shrink Sigmoid Sin Sinh Softplus Softsign Swish Tan Tanh ThresholdedRelu"
)
def unary(op: Context, x: Tensor) -> Tensor:
    """The input's shape."""
    return Tensor(x.shape)


@operator("IsInf IsNaN RegexFullMatch")
def predicate(op: Context, x: Tensor) -> Tensor:
    """The input's shape, of Booleans."""
    return Tensor(x.shape, element=BOOL)


_OF_AN_INTEGER: dict[str, Callable[[Context, Int, Type], Int]] = {
    "Abs": lambda op, a, type: op.fit(absolute(a), type),
    "Neg": lambda op, a, type: op.fit(-a, type),
    "Relu": lambda op, a, type: greatest(op, a, 0),
    "Sign": lambda op, a, type: ite(gt(a, 0), 1, ite(lt(a, 0), -1, 0)),
    "BitwiseNot": lambda op, a, type: integers.from_bits(op, -1 - a, type),
}
_OF_A_FLOAT: dict[str, Callable[[Context, floats.Float, Type], floats.Float | None]] = {
    "Neg": lambda op, a, type: floats.negated(a),
    "Relu": lambda op, a, type: floats.extreme(maximum, a, 0.0, type),
    "Sqrt": lambda op, a, type: floats.root(a, type),
    "Abs": lambda op, a, type: floats.magnitude(a, type),
    "Log": lambda op, a, type: floats.logarithm(a, type),
    "Reciprocal": lambda op, a, type: floats.divide(op, 1.0, a, type),
    "Floor": lambda op, a, type: floats.whole(op, a, type, "Floor"),
    "Ceil": lambda op, a, type: floats.whole(op, a, type, "Ceil"),
    "Round": lambda op, a, type: floats.whole(op, a, type, "Round"),
}


@operator(" ".join({**_OF_AN_INTEGER, **_OF_A_FLOAT}))
def arithmetic(op: Context, x: Tensor) -> Tensor:
    """The input's shape. Sizes are followed through it."""
    type = x.element
    compute: Any = (_OF_AN_INTEGER if _holds_numbers(x) else _OF_A_FLOAT).get(op.mnemonic)
    if compute is None or type.is_bool:
        return Tensor(x.shape)
    return mapped(op, x.shape, type, [x], lambda op, number: compute(op, number, type))


@operator("Not")
def negation(op: Context, x: Tensor) -> Tensor:
    """The input's shape, each truth reversed."""
    return mapped(op, x.shape, BOOL, [x], lambda op, a: not_(a)) if x.element.is_bool else Tensor(x.shape)


def cast_to(op: Context, x: Tensor, target: Type) -> Tensor:
    source = x.element
    if source == target:
        return x
    if target.kind not in ("int", "float") or not is_readable(x):
        return with_trues(Tensor(x.shape, element=target), trues_of(x) if target.kind == "int" else None)

    def convert(op: Context, number: Any) -> Any:
        if source.kind == "float":
            if target.kind == "float":
                return floats.converted(number, source, target)
            if target.is_bool:
                return floats.compared(op, ne, number, 0.0, source)
            number = floats.to_integer(op, number, source)
        elif source.is_bool:
            number = ite(number, 1, 0)
        if number is None or target.kind == "float":
            return None if number is None else floats.from_integer(number, target)
        return ne(number, 0) if target.is_bool else op.fit(number, target)

    return mapped(op, x.shape, target, [x], convert)


@operator("Cast")
def cast(op: Context, x: Tensor) -> Tensor:
    """The input's shape under another type. A float is cut towards zero."""
    return cast_to(op, x, op.attribute("to", Type))


@operator("CastLike")
def cast_like(op: Context, x: Tensor, model: Tensor) -> Tensor:
    """The first input, cast to the type of the second."""
    result = cast_to(op, x, model.element)
    return as_computed(op, result) if follows_from_sizes(x) else result


@operator("BitCast")
def bit_cast(op: Context, x: Tensor) -> Tensor:
    """The input's shape, with its bits read as another type."""
    return Tensor(x.shape, element=op.attribute("to", Type))
