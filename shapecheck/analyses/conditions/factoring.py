"""Split an equation between two element counts into one for each axis.

A reshape into windows needs `h*w == 49*(h // 7)*(w // 7)`. No factor on the right exceeds its partner on the
left, so unless the tensor is empty the products are equal only if all partners are. That is linear.
"""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from math import prod
from typing import Any

from shapecheck import terms as t
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Int, Symbol, Term

_FAR = 1 << 30
_LARGEST_DENOMINATOR = 1 << 10


def factored(condition: Bool, prover: Prover) -> Bool:
    """A condition that is the same wherever the prover's facts hold."""

    def split(term: Term, args: list[Any]) -> Bool | None:
        return _by_axis(args[0], prover) if term.kind == "zero" else None

    result: Bool = t.transform(condition, split, enters=lambda term: term.kind in ("and", "or", "zero"))
    return result


def _by_axis(difference: Int, prover: Prover) -> Bool | None:
    coefficients, constant = t.linear_parts(difference)
    if constant or len(coefficients) != 2 or any(monomial.kind != "product" for monomial in coefficients):
        return None
    partners: dict[frozenset[Any], list[Int]] = defaultdict(lambda: [1, 1])
    for side, monomial in enumerate(coefficients):
        for factor in monomial.args:
            partners[t.symbols_of(factor)][side] *= factor
    if len(partners) < 2 or not all(isinstance(u, Symbol) for unknowns in partners for u in unknowns):
        return None
    far = {unknown: _FAR for unknowns in partners for unknown in unknowns}
    sizes = [(t.evaluate(left, far), t.evaluate(right, far)) for left, right in partners.values()]
    if min(map(min, sizes)) <= 0:
        return None
    ratios = [_ratio(*pair) for pair in sizes]
    first, second = coefficients.values()
    if prod(ratios) != Fraction(-second, first):
        return None
    pairs = [
        (left * r.denominator, right * r.numerator) for (left, right), r in zip(partners.values(), ratios)
    ]
    for ordered in (pairs, [pair[::-1] for pair in pairs]):
        if all(prover.proves(t.and_(t.le(0, small), t.le(small, large))) for small, large in ordered):
            is_empty = t.or_(*[t.eq(large, 0) for _, large in ordered if not prover.proves(t.ge(large, 1))])
            return t.and_(*[t.or_(t.eq(small, large), is_empty) for small, large in ordered])
    return None


def _ratio(left: int, right: int) -> Fraction:
    """The simple fraction that `left / right` tends to."""
    if left > right:
        return 1 / _ratio(right, left)
    return Fraction(left, right).limit_denominator(_LARGEST_DENOMINATOR) or Fraction(1)
