"""Integer ops that `arith`, `index` and `math` share: elementwise, on signless integers, with poison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shapecheck.interpreter import Context, Tensor, scalar, vector
from shapecheck.program import Op, Type
from shapecheck.requirements import Requirements
from shapecheck.terms import (
    Bool,
    Int,
    Unranked,
    and_,
    build_shape,
    eq,
    every_position,
    extent_from_back,
    ge,
    iff,
    is_bool,
    ite,
    le,
    lt,
    maximum,
    minimum,
    ne,
    not_,
    or_,
    rank,
    wrap,
)
from shapecheck_encodings.rules import integers
from shapecheck_encodings.rules.broadcasting import same_shape
from shapecheck_encodings.rules.contents import element, mapped
from shapecheck_encodings.rules.integers import COMPARISONS, as_unsigned, from_bits

Rule = Callable[..., Tensor]
Quotient = Callable[[Context, Int, Int], Int]


def elementwise(
    op: Context, operands: Sequence[Tensor], compute: Callable[..., Any], result: int = 0
) -> Tensor:
    """Apply `compute(poison, *elements)`, where `poison` takes what must hold for a proper result.

    `compute` sees i1 at its signed value, 0 or -1, and may return a condition for it.
    """
    shape = same_shape(op.require, [operand.shape for operand in operands])
    poison, is_truth = Requirements(), op.result_types[result].scalar.is_bool

    def on_elements(*entries: Any) -> Any:
        signed = [ite(e, -1, 0) if operand.element.is_bool else e for e, operand in zip(entries, operands)]
        value = compute(poison, *signed)
        return ne(value % 2, 0) if is_truth and not is_bool(value) else value

    contents: Any = mapped(on_elements, operands)
    if contents is None and all(map(integers.is_followed_at_any_length, operands)):
        length = operands[0].dims
        contents = op.tabulate(length, lambda at: scalar(on_elements(*[element(v, at) for v in operands])))
    return poisoned(op, Tensor(shape, contents), poison, operands)


def poisoned(op: Context, value: Tensor, poison: Requirements, operands: Sequence[Tensor]) -> Tensor:
    value = op.spoil(value, "poison", poison, *operands)
    if value.valid is True or value.shape == ():
        return value
    # Poison is in single elements, and we do not follow whether those are used.
    return value._replace(valid=or_(value.valid, op.unknown_truth()))


def _flags(op: Op) -> str:
    return str(op.attributes.get("overflowFlags", ""))


def may_poison(op: Op) -> bool:
    return "nsw" in _flags(op) or "nuw" in _flags(op)


def _wrapped(op: Context, poison: Requirements, type: Type, signed: Int, unsigned: Callable[[], Int]) -> Int:
    """The result in two's complement. Under `nsw` and `nuw`, wrapping gives poison."""
    low, high = type.limits
    if "nsw" in _flags(op.source) and (op.exact or type.bits < 32):
        poison(and_(ge(signed, low), le(signed, high)), "{} overflows {} under nsw", signed, type)
    if "nuw" in _flags(op.source):
        value = unsigned()
        poison(
            and_(ge(value, 0), lt(value, 1 << type.bits)),
            "{} does not fit unsigned {} under nuw",
            value,
            type,
        )
    return op.fit(signed, type)


def _require_exact(op: Context, poison: Requirements, dividend: Int, divisor: Int) -> None:
    if op.attribute("isExact", default=False):
        poison(eq(dividend % divisor, 0), "{} is not an exact multiple of {}", dividend, divisor)


def ring(combine: Callable[[Int, Int], Int]) -> Rule:
    def rule(op: Context, left: Tensor, right: Tensor) -> Tensor:
        """Two's complement arithmetic."""
        type = left.element

        def compute(poison: Requirements, a: Int, b: Int) -> Int:
            def unsigned() -> Int:
                return combine(as_unsigned(op, a, type), as_unsigned(op, b, type))

            return _wrapped(op, poison, type, combine(a, b), unsigned)

        return elementwise(op, (left, right), compute)

    return rule


def division(quotient: Quotient, *, unsigned: bool = False) -> Rule:
    def rule(op: Context, left: Tensor, right: Tensor) -> Tensor:
        """The divisor is not zero, and the quotient fits."""
        type = left.element
        op.require_valid(right)
        integers.require_divisor(op, right)

        def compute(poison: Requirements, a: Int, b: Int) -> Int:
            if unsigned:
                a, b = as_unsigned(op, a, type), as_unsigned(op, b, type)
            elif quotient is not integers.truncated_remainder:
                op.require(or_(ne(a, type.limits[0]), ne(b, -1)), "{} divided by -1 overflows {}", a, type)
            _require_exact(op, poison, a, b)
            return from_bits(op, quotient(op, a, b), type) if unsigned else quotient(op, a, b)

        return elementwise(op, (left, right), compute)

    return rule


def extremum(*, largest: bool, unsigned: bool = False) -> Rule:
    def rule(op: Context, left: Tensor, right: Tensor) -> Tensor:
        """The smaller or larger operand."""

        def compute(_: Requirements, a: Int, b: Int) -> Int:
            if not unsigned or op.known(and_(ge(a, 0), ge(b, 0))):
                return maximum(a, b) if largest else minimum(a, b)
            is_less = lt(as_unsigned(op, a, left.element), as_unsigned(op, b, left.element))
            return ite(is_less, b, a) if largest else ite(is_less, a, b)

        return elementwise(op, (left, right), compute)

    return rule


def bitwise(
    on_truths: Callable[[Bool, Bool], Bool], on_bits: Callable[[Context, Int, Int, Type], Int]
) -> Rule:
    def rule(op: Context, left: Tensor, right: Tensor) -> Tensor:
        """Bit by bit."""
        if not left.element.is_bool:
            return elementwise(op, (left, right), lambda _, a, b: on_bits(op, a, b, left.element))
        shape = same_shape(op.require, [left.shape, right.shape])
        return poisoned(op, Tensor(shape, mapped(on_truths, (left, right))), Requirements(), (left, right))

    return rule


def shift(*, left: bool = False, unsigned: bool = False) -> Rule:
    def rule(op: Context, operand: Tensor, amounts: Tensor) -> Tensor:
        """An amount that is not below the width gives poison."""
        type = operand.element

        def compute(poison: Requirements, value: Int, amount: Int) -> Int:
            poison(and_(ge(amount, 0), lt(amount, type.bits)), "cannot shift an {} by {}", type, amount)

            def scaled(number: Int) -> Int:
                return integers.by_power_of_two(amount, type, lambda n: number * n if left else number // n)

            if operand.shape != () and not isinstance(amount, int):
                # A case for each amount of each element would swamp the solver.
                return op.estimate(type)
            if left and op.known(or_(lt(amount, 0), ge(amount, type.bits))):
                return value
            if left:
                return _wrapped(op, poison, type, scaled(value), lambda: scaled(as_unsigned(op, value, type)))
            if op.attribute("isExact", default=False):
                lost = integers.by_power_of_two(amount, type, lambda n: value % n)
                poison(eq(lost, 0), "shifting {} by {} is not exact", value, amount)
            return from_bits(op, scaled(as_unsigned(op, value, type)), type) if unsigned else scaled(value)

        return elementwise(op, (operand, amounts), compute)

    return rule


def compare(op: Context, predicate: str, left: Tensor, right: Tensor) -> Tensor:
    """`predicate` is eq or ne, or lt, le, gt or ge after an s or a u."""
    holds = COMPARISONS[predicate[-2:]]

    def compute(_: Requirements, a: Int, b: Int) -> Bool:
        if predicate.startswith("u"):
            a, b = as_unsigned(op, a, left.element), as_unsigned(op, b, left.element)
        return holds(a, b)

    return elementwise(op, (left, right), compute)


def cast(*, unsigned: bool = False) -> Rule:
    def rule(op: Context, operand: Tensor) -> Tensor:
        """Narrowing truncates. Widening extends the sign, or else with zeros."""
        source, target = operand.element, op.result_type.scalar
        if (
            isinstance(operand.contents, Unranked)
            and not target.is_bool
            and not may_poison(op.source)
            and not op.attribute("nonNeg", default=False)
        ):
            return _cast_any_length(op, operand, operand.contents, unsigned)

        def compute(poison: Requirements, value: Int) -> Int:
            if op.attribute("nonNeg", default=False):
                poison(ge(value, 0), "{} is negative under nneg", value)
            if target.bits > source.bits:
                return as_unsigned(op, value, source) if unsigned else value
            return _wrapped(op, poison, target, value, lambda: as_unsigned(op, value, source))

        return elementwise(op, (operand,), compute)

    return rule


def _cast_any_length(op: Context, operand: Tensor, entries: Unranked, unsigned: bool) -> Tensor:
    source, target, length = operand.element, op.result_type.scalar, rank(entries)
    bits = source.bits if unsigned and target.bits > source.bits else target.bits

    def converted(back: Int) -> Int:
        return wrap(extent_from_back(entries, back), bits, bits != target.bits)

    if target.bits == source.bits or (target.bits > source.bits and not unsigned):
        return operand
    if 32 <= target.bits < source.bits:
        fits = every_position(length, lambda back: eq(converted(back), extent_from_back(entries, back)))
        op.limit(fits, "an element of {} overflows {}", entries, target)
        if not op.exact:
            return operand
    return poisoned(op, vector(build_shape(length, converted)), Requirements(), (operand,))


def _differ(left: Bool, right: Bool) -> Bool:
    return not_(iff(left, right))


BINARY: dict[tuple[str, str], Rule] = {
    ("addi", "add"): ring(lambda a, b: a + b),
    ("subi", "sub"): ring(lambda a, b: a - b),
    ("muli", "mul"): ring(lambda a, b: a * b),
    ("divsi", "divs"): division(integers.truncated_quotient),
    ("remsi", "rems"): division(integers.truncated_remainder),
    ("floordivsi", "floordivs"): division(integers.floor_quotient),
    ("ceildivsi", "ceildivs"): division(integers.ceiling_quotient),
    ("divui", "divu"): division(integers.floor_quotient, unsigned=True),
    ("remui", "remu"): division(lambda op, a, b: a % b, unsigned=True),
    ("ceildivui", "ceildivu"): division(integers.ceiling_quotient, unsigned=True),
    ("minsi", "mins"): extremum(largest=False),
    ("maxsi", "maxs"): extremum(largest=True),
    ("minui", "minu"): extremum(largest=False, unsigned=True),
    ("maxui", "maxu"): extremum(largest=True, unsigned=True),
    ("andi", "and"): bitwise(and_, integers.bit_and),
    ("ori", "or"): bitwise(or_, integers.bit_or),
    ("xori", "xor"): bitwise(_differ, integers.bit_xor),
    ("shli", "shl"): shift(left=True),
    ("shrsi", "shrs"): shift(),
    ("shrui", "shru"): shift(unsigned=True),
}
"""Each rule under its name in `arith` and in `index`."""

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def same_shapes(op: Context, *operands: Tensor) -> list[Tensor]:
    """The operands have one shape, which every result has too."""
    shape = same_shape(op.require, [operand.shape for operand in operands])
    return [Tensor(shape)] * len(op.result_types)
