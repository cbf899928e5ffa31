"""The `math` dialect: https://mlir.llvm.org/docs/Dialects/MathOps/"""

from __future__ import annotations

from collections.abc import Callable

from shapecheck.interpreter import Context, Tensor, encoding
from shapecheck.requirements import Requirements
from shapecheck.terms import Int, absolute, ge, ne, or_
from shapecheck_encodings import signless
from shapecheck_encodings.rules import integers

_FLOAT_OPS = {
    "floats -> floats": "abs absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc "
    "exp exp2 expm1 floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc",
    "floats, floats -> floats": "atan2 copysign powf",
    "floats, floats, floats -> floats": "clampf fma",
    "floats -> floats, floats": "sincos",
    "floats, integers -> floats": "fpowi",
    "floats -> integers": "isfinite isinf isnan isnormal",
}
for _signature, _mnemonics in _FLOAT_OPS.items():
    encoding([f"math.{mnemonic}" for mnemonic in _mnemonics.split()], _signature)(signless.same_shapes)

_COUNTS: dict[str, Callable[[str], int]] = {
    "math.ctlz": integers.leading_zeros,
    "math.cttz": lambda digits: integers.leading_zeros(digits[::-1]),
    "math.ctpop": lambda digits: digits.count("1"),
}


@encoding("math.absi", "integers -> integers", keeps_errors=True)
def absi(op: Context, operand: Tensor) -> Tensor:
    """The absolute value."""
    return signless.elementwise(op, (operand,), lambda _, value: op.fit(absolute(value), operand.element))


@encoding(list(_COUNTS), "integers -> integers", keeps_errors=True)
def count_bits(op: Context, operand: Tensor) -> Tensor:
    """The number of leading zeros, trailing zeros or ones."""
    count = _COUNTS[op.name]
    return signless.elementwise(
        op, (operand,), lambda _, v: integers.count_bits(op, v, operand.element, count)
    )


@encoding("math.ipowi", "integers, integers -> integers", keeps_errors=True)
def ipowi(op: Context, bases: Tensor, exponents: Tensor) -> Tensor:
    """A signed power. Zero has no negative one."""

    def compute(_: Requirements, base: Int, exponent: Int) -> Int:
        op.require(or_(ne(base, 0), ge(exponent, 0)), "0 to the power {} divides by zero", exponent)
        return integers.power(op, base, exponent, bases.element)

    return signless.elementwise(op, (bases, exponents), compute)
