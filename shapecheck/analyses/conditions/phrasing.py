"""Conditions as Python that reads well and never raises: a divisor is tested before it is used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shapecheck import terms as t
from shapecheck.analyses.conditions.broadcasting import broadcast_sizes
from shapecheck.analyses.dimension_names import Names
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Term


class Phraser:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._rank = {unknown: index for index, unknown in enumerate(names)}
        self._prover = Prover()  # Holds what Python has found true by the time it gets here.

    def reading_order(self, condition: Bool, joined_by: str = "and") -> tuple[Any, ...]:
        """By symbol, with whatever indexes a shape or divides by a symbol after what guards it."""
        ranks = sorted((self._rank.get(unknown, -1) for unknown in t.symbols_of(condition)), reverse=True)
        terms = t.walk((condition,))
        may_raise = sum(term.kind == "at" or _divides_by_symbol(term) for term in terms)
        text = t.show(condition, self._names)
        is_for_larger_sizes = (">" if joined_by == "or" else "<") in text
        return may_raise, ranks, len(terms), is_for_larger_sizes, text

    def conjunction(self, conditions: Sequence[Bool]) -> str:
        return self._joined("and", list(conditions)) if conditions else "True"

    def phrase(self, condition: Bool) -> str:
        if isinstance(condition, bool) or condition.kind not in ("and", "or"):
            return self._guarded(condition)
        if sizes := sorted(broadcast_sizes(condition), key=self._rank.__getitem__):
            return f"broadcastable({', '.join(t.show((size,), self._names) for size in sizes)})"
        return self._joined(condition.kind, list(condition.args))

    def _joined(self, kind: str, operands: list[Bool]) -> str:
        operands.sort(key=lambda operand: self.reading_order(operand, kind))
        passes: Callable[[Bool], Bool] = t.not_ if kind == "or" else lambda condition: condition
        texts: list[str] = []
        with self._prover.scope():
            for operand in operands:
                text = self.phrase(operand)
                if kind == "and" and texts and (chained := _chained(texts[-1], text)):
                    texts[-1] = chained
                else:
                    is_mixed = f" {'and' if kind == 'or' else 'or'} " in text and len(operands) > 1
                    texts.append(f"({text})" if is_mixed else text)
                self._prover.assume(passes(operand))
        return f" {kind} ".join(texts)

    def _guarded(self, condition: Bool) -> str:
        """Terms make a quotient by 0 be 0, where Python raises."""
        for quotient in filter(_divides_by_symbol, t.walk((condition,))):
            divisor = quotient.args[1]
            if self._prover.proves(t.ne(divisor, 0)):
                continue
            at_zero = t.transform(condition, lambda term, _: 0 if term is quotient else None)  # noqa: B023
            with self._prover.scope():
                self._prover.assume(t.eq(divisor, 0))
                is_true, is_false = self._prover.proves(at_zero), self._prover.proves(t.not_(at_zero))
                if_zero = "" if is_true or is_false else self.phrase(at_zero)
            with self._prover.scope():
                self._prover.assume(t.ne(divisor, 0))
                otherwise = self._guarded(condition)
            test = t.show(divisor, self._names, None)
            if is_false:
                return f"{test} != 0 and " + (f"({otherwise})" if " or " in otherwise else otherwise)
            if is_true:
                return f"{test} == 0 or {otherwise}"
            return f"({if_zero} if {test} == 0 else {otherwise})"
        return comparison_text(condition, self._names)


def comparison_text(condition: Bool, names: Names) -> str:
    """As `show`, but with `h % 4 == 3` for its `(3 - h) % 4 == 0`."""
    for term in t.walk((condition,)):
        if term.kind == "div" and not _divides_by_symbol(term):
            dividend, divisor = term.args
            if condition is t.eq(dividend % divisor, divisor - 1):
                return f"{t.show(dividend % divisor, names)} == {divisor - 1}"
    return t.show(condition, names, None)


def _divides_by_symbol(term: Term) -> bool:
    return term.kind == "div" and not isinstance(term.args[1], int)


def _chained(first: str, second: str) -> str:
    """`0 <= i < n` for `i >= 0` and `i < n`."""
    subject, _, low = first.rpartition(" >= ")
    are_comparisons = not any(word in text for text in (first, second) for word in (" or ", " and ", " if "))
    bounds_it = subject and second.startswith((f"{subject} <= ", f"{subject} < "))
    return f"{low} <= {second}" if are_comparisons and bounds_it else ""
