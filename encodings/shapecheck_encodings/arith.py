"""The `arith` dialect: https://mlir.llvm.org/docs/Dialects/ArithOps/"""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, encoding, scalar
from shapecheck.interpreter.values import either
from shapecheck.program import Dense
from shapecheck.requirements import Requirements
from shapecheck.terms import Int, ge, ite, lt, wrap
from shapecheck_encodings import signless
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.broadcasting import same_shape
from shapecheck_encodings.rules.integers import as_unsigned, from_bits


def _named(mnemonics: str) -> list[str]:
    return [f"arith.{mnemonic}" for mnemonic in mnemonics.split()]


for (_name, _), _rule in signless.BINARY.items():
    encoding(f"arith.{_name}", "integers, integers -> integers", keeps_errors=True)(_rule)
encoding(_named("extsi trunci index_cast"), "integers -> integers", keeps_errors=True)(signless.cast())
encoding(_named("extui index_castui"), "integers -> integers", keeps_errors=True)(
    signless.cast(unsigned=True)
)

_FLOAT_OPS = {
    "floats -> floats": "negf extf truncf convertf flush_denormals",
    "floats, floats -> floats": "addf subf mulf divf remf maxf minf maximumf minimumf maxnumf minnumf "
    "scaling_extf scaling_truncf",
    "floats, floats -> integers": "cmpf",
    "integers -> floats": "sitofp uitofp",
    "floats -> integers": "fptosi fptoui",
}
for _signature, _mnemonics in _FLOAT_OPS.items():
    encoding(_named(_mnemonics), _signature)(signless.same_shapes)


@encoding("arith.constant", "-> any")
def constant(op: Context) -> Tensor:
    """The literal."""
    value, type = op.attribute("value"), op.result_type
    if isinstance(value, Dense):
        return contents.constant(value)
    if type.kind != "int":
        return op.unknown_value(type)
    op.expect(isinstance(value, int), f"needs an integer value for {type}")
    return scalar(bool(value) if type.is_bool else wrap(value, type.bits, type.unsigned))


@encoding("arith.bitcast", "integers|floats -> integers|floats")
def bitcast(op: Context, operand: Tensor) -> Tensor:
    """The same bits under another type."""
    return operand if operand.element == op.result_type.scalar else Tensor(operand.shape)


@encoding("arith.cmpi", "integers, integers -> integers", keeps_errors=True)
def cmpi(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """A signed or unsigned comparison."""
    predicate = op.integer("predicate")
    op.expect(0 <= predicate < len(signless.PREDICATES), f"has no predicate {predicate}")
    return signless.compare(op, signless.PREDICATES[predicate], left, right)


@encoding("arith.select", "integers, any, any -> any", keeps_errors=True)
def select(op: Context, condition: Tensor, yes: Tensor, no: Tensor) -> Tensor:
    """A scalar condition picks a whole operand. Poison in the other one does not matter."""
    op.expect(condition.element.is_bool or condition.element.kind == "other", "needs a condition of i1")
    if op.operand_types[0].kind == "int":
        return op.spoil(either(condition.truth, yes, no), "poison", (), condition)
    shape = same_shape(op.require, [condition.shape, yes.shape, no.shape])
    picked = Tensor(shape, contents.mapped(ite, (condition, yes, no)))
    return signless.poisoned(op, picked, Requirements(), (condition, yes, no))


@encoding(_named("addui_extended subui_extended"), "integers, integers -> integers, integers")
def with_carry(op: Context, left: Tensor, right: Tensor) -> list[Tensor]:
    """The unsigned sum or difference, and whether it wrapped."""
    type, sign = left.element, 1 if op.mnemonic.startswith("add") else -1

    def ideal(a: Int, b: Int) -> Int:
        return as_unsigned(op, a, type) + sign * as_unsigned(op, b, type)

    def wraps(value: Int) -> object:
        return ge(value, 1 << type.bits) if sign == 1 else lt(value, 0)

    return [
        signless.elementwise(op, (left, right), lambda _, a, b: from_bits(op, ideal(a, b), type)),
        signless.elementwise(op, (left, right), lambda _, a, b: wraps(ideal(a, b)), result=1),
    ]


@encoding(_named("mulsi_extended mului_extended"), "integers, integers -> integers, integers")
def wide_product(op: Context, left: Tensor, right: Tensor) -> list[Tensor]:
    """The low and the high half of the full product."""
    type = left.element

    def half(a: Int, b: Int, unit: int) -> Int:
        if op.mnemonic.startswith("mului"):
            a, b = as_unsigned(op, a, type), as_unsigned(op, b, type)
        return from_bits(op, a * b // unit, type)

    return [
        signless.elementwise(op, (left, right), lambda _, a, b: half(a, b, 1)),
        signless.elementwise(op, (left, right), lambda _, a, b: half(a, b, 1 << type.bits)),
    ]
