"""Rewriting a term under the facts, in its original symbols."""

from collections.abc import Iterator
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.cases import Cases
from shapecheck.prover.knowledge import atoms_of
from shapecheck.prover.reasoning import TALL, Chooser, has_small_model, is_impossible, settle
from shapecheck.terms import Bool, BoolTerm, Int, IntTerm, Symbol, Term

_SPLITS = 24


class Simplifier(Chooser):
    """A rule for `transform` that judges each part in reduced form, and keeps whichever form is shorter."""

    def holds(self, c: Bool) -> bool:
        goal = self.knowledge.reduce(t.not_(c))
        if has_small_model(self.knowledge, goal):
            return False
        if isinstance(goal, BoolTerm) and goal.kind == "and" and goal.height <= TALL:
            return Cases(self.knowledge, 3).rule_out(goal)
        return is_impossible(self.knowledge, goal)

    def __call__(self, term: Term, args: list[Any]) -> Any:
        result = super().__call__(term, args)
        if result is None and isinstance(term, IntTerm) and term.kind == "ite" and term.height <= TALL:
            result = self._as_floor_division(term)
        if result is None:
            result = term if tuple(args) == term.args else t.rebuild(term, args)
        if isinstance(result, BoolTerm):
            truth = self.truth(result)
            return result if truth is None else truth
        if not isinstance(result, IntTerm):
            return result
        reduced = self.knowledge.reduce(result)
        if isinstance(reduced, int) or isinstance(result, int):
            return reduced
        if reduced is result or result.height > TALL:
            return result
        candidates = [self.knowledge.restore(reduced)]
        if not isinstance(result, Symbol):
            candidates = [result, *self._multiples_of_a_symbol(result, reduced), *candidates]
        elif not isinstance(candidates[0], Symbol) and result.origin == "input":
            return result
        return min(candidates, key=lambda x: sum(term.kind != "sum" for term in t.walk((x,))))

    def _multiples_of_a_symbol(self, x: IntTerm, reduced: IntTerm) -> list[Int]:
        """`x` with each `16*(h // 16)` as `h`, where the facts make them equal."""
        candidate: Int = x
        for quotient in t.walk((x,), enters=lambda term: term.kind in ("sum", "product")):
            if isinstance(quotient, IntTerm) and quotient.kind == "div":
                dividend, divisor = quotient.args
                if (
                    self.knowledge.reduce(dividend % divisor) == 0
                    and t.ge(self.knowledge.reduce(divisor), 1) is True
                ):
                    weight = t.polynomials.split_multiple(candidate, (quotient,))[0]
                    multiple = (
                        weight // divisor
                        if isinstance(divisor, int)
                        else t.division.divide(weight, divisor)[0]
                    )
                    if multiple * divisor == weight:
                        candidate += multiple * (dividend % divisor)
        return [candidate]

    def _as_floor_division(self, x: IntTerm) -> Int | None:
        """Recognize the conditionals with which programs build `//` and `%` from truncating division."""
        quotients = [term for term in t.walk((x,)) if isinstance(term, IntTerm) and term.kind == "div"]
        _, then, otherwise = x.args
        corrections = {sign * step for q in quotients for step in (1, q.args[1]) for sign in (1, -1)}
        if then - otherwise not in corrections:
            return None
        for candidate in _roundings(then, otherwise):
            differs = self.knowledge.reduce(t.ne(x, candidate))
            if not has_small_model(self.knowledge, differs) and Cases(self.knowledge, _SPLITS).rule_out(
                differs
            ):
                return settle(self.knowledge, candidate, self)
        return None


def _roundings(*arms: Int) -> Iterator[Int]:
    """Each arm with its truncating division rounded one way only."""
    for arm in arms:
        atoms = [atom for atom in atoms_of(arm) if atom.kind in ("ite", "div")]
        if not atoms:
            continue
        atom = max(atoms, key=lambda atom: atom.height)
        weight = t.polynomials.split_multiple(arm, (atom,))[0]
        ways = atom.args[1:] if atom.kind == "ite" else (atom, t.ceil_div(*atom.args))
        yield from (arm + weight * (way - atom) for way in ways)
