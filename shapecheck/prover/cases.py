"""Proofs by cases without a solver, on reduced terms."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import lcm, prod

from shapecheck import terms as t
from shapecheck.prover.facts import in_order
from shapecheck.prover.inequalities import Elimination
from shapecheck.prover.knowledge import Knowledge, atoms_of
from shapecheck.prover.reasoning import MOST_NEARBY_FACTS, STEPS, is_impossible, settle, spelled_out
from shapecheck.terms import Bool, BoolTerm, IntTerm, Symbol
from shapecheck.terms.polynomials import is_constant_quotient, is_nonlinear

_MOST_REWRITTEN = 24
_HIGHEST_SPLIT = 24
_MOST_REMAINDERS = 512
_MOST_DIGITS = 6


class Cases:
    """A search for a contradiction that supposes things, and gives up after `splits` suppositions."""

    def __init__(self, knowledge: Knowledge, splits: int, steps: int = STEPS) -> None:
        self.knowledge, self.splits, self.steps = knowledge, splits, steps

    def rule_out(self, c: Bool) -> bool:
        knowledge = self.knowledge
        c = settle(knowledge, c)
        if isinstance(c, bool):
            return not c
        if c.kind == "or":
            return len(c.args) <= self.splits and all(map(self.rule_out, c.args))
        if is_impossible(knowledge, c, self.steps):
            return True
        if c.height > _HIGHEST_SPLIT:
            return False
        literals = [part for part in t.conjuncts(c) if not isinstance(part, bool)]
        if len(literals) > 1:
            # The simplest literals go first, so that they simplify the rest.
            literals.sort(key=lambda part: (part.kind in ("or", "not"), part.height))
            if literals[0].kind not in ("or", "not"):
                return self._supposing(literals[0], t.and_(*literals[1:]))
        elif c.kind == "zero" and c not in knowledge.residue:
            return self._supposing(c, True)
        cases = self._cases(c, literals)
        return 0 < len(cases) <= self.splits and all(self._supposing(case, c) for case in cases)

    def _supposing(self, supposition: Bool, c: Bool) -> bool:
        if self.splits <= 0:
            return False
        self.splits -= 1
        knowledge = self.knowledge
        knowledge.push()
        try:
            added, c = knowledge.suppose(supposition, c, _MOST_REWRITTEN)
            if knowledge.contradictory or (c is not True and self.rule_out(c)) or self.conflicts(added):
                return True
            cases = next((fact.args for fact in added if fact.kind == "or"), ())
            return 0 < len(cases) <= self.splits and all(self._supposing(case, c) for case in cases)
        finally:
            knowledge.pop()

    def conflicts(self, added: list[BoolTerm]) -> bool:
        """Whether the other facts contradict one of these newest ones."""
        for fact in added[-3:]:
            if fact.kind in ("nonneg", "zero"):
                search = Elimination(self.knowledge, self.steps).is_negative
                p = fact.args[0]
                itself = (p, -p) * 2
                if search(p, itself) or (fact.kind == "zero" and search(-p, itself)):
                    return True
        return False

    def _rounded(self, fact: BoolTerm) -> Iterator[Bool]:
        """From `w*x + r >= 0` with `r < w` follows `x >= 0`, as when a digit of an index is matched."""
        p = fact.args[0]
        if fact.kind != "nonneg" or not any(term.kind == "product" for term in t.linear_parts(p)[0]):
            return
        for radix in atoms_of(p):
            digits, rest = t.polynomials.split_multiple(p, (radix,))
            if t.ge(radix, 0) is True and not isinstance(digits, int):
                for least, limit in ((1, 0), (0, radix)):
                    if is_impossible(self.knowledge, t.ge(rest, limit)):
                        yield t.ge(digits, least)
                        break

    def _cases(self, c: BoolTerm, literals: list[BoolTerm]) -> list[Bool]:
        """Conditions of which one must hold, and each of which simplifies `c`."""
        for term in t.walk((c,)):
            condition: Bool
            if term.kind == "ite":
                condition = term.args[0]
            elif term.kind == "stretched":
                condition = t.eq(term.args[0], 1)
            elif term.kind in ("min", "max"):
                condition = t.ge(term.args[0], term.args[1])
            elif term.kind == "div" and t.bounds(term.args[1])[0] == 0:
                condition = t.ge(term.args[1], 1)
            else:
                continue
            if condition not in self.knowledge.residue and t.not_(condition) not in self.knowledge.residue:
                return [condition, t.not_(condition)]
        nearby = list(islice(self.knowledge.connected(c), MOST_NEARBY_FACTS))
        for fact in nearby:
            for consequence in self._rounded(fact):
                if not self.knowledge.has_bound(consequence):
                    return [consequence]
        for fact in (*literals, *nearby):
            cases = t.disjuncts(spelled_out(fact) if fact.kind == "compatible" else fact)
            if len(cases) > 1 and not any(case in self.knowledge.residue for case in cases):
                return cases
        return []


def rule_out_by_remainders(knowledge: Knowledge, goal: Bool, facts: list[Bool]) -> bool:
    """Fix each symbol's remainder by the constants that divide it, which leaves plain polynomials."""
    terms = t.walk((goal, *facts))
    moduli: dict[Symbol, int] = {}
    for quotient in terms:
        if isinstance(quotient, IntTerm) and is_constant_quotient(quotient):
            for unknown in in_order(t.symbols_of(quotient)):
                if isinstance(unknown, Symbol):
                    moduli[unknown] = lcm(moduli.get(unknown, 1), quotient.args[1])
    if not moduli or prod(moduli.values()) > _MOST_REMAINDERS or not any(map(is_nonlinear, terms)):
        return False

    def rules_out(c: Bool, added: list[BoolTerm], left: list[Symbol]) -> bool:
        if not left:
            cases = Cases(knowledge, 6)
            return cases.rule_out(c) or cases.conflicts(added)
        unknown, modulus = left[0], moduli[left[0]]
        for remainder in range(modulus):
            knowledge.push()
            try:
                new, narrowed = knowledge.suppose(t.eq(unknown % modulus, remainder), c)
                if not (
                    knowledge.contradictory
                    or narrowed is False
                    or rules_out(
                        narrowed, [fact for fact in added if fact in knowledge.residue] + new, left[1:]
                    )
                ):
                    return False
            finally:
                knowledge.pop()
        return True

    return rules_out(goal, [], list(moduli))


def rule_out_by_digits(knowledge: Knowledge, formula: Bool, is_ruled_out: Callable[[Bool], bool]) -> bool:
    """Write each dividend as a multiple of its symbolic divisor and a remainder, and judge what is left."""
    knowledge.push()
    try:
        for count in range(_MOST_DIGITS):
            quotients = [
                term for term in t.walk((formula,)) if isinstance(term, IntTerm) and term.kind == "div"
            ]
            attempts = (
                knowledge.split_into_digits(term, formula) for term in quotients if is_nonlinear(term)
            )
            narrowed = next((attempt for attempt in attempts if attempt is not None), None)
            if narrowed is None:
                return count > 0 and is_ruled_out(formula)
            formula = settle(knowledge, narrowed)
            if knowledge.contradictory or Cases(knowledge, _MOST_DIGITS).rule_out(formula):
                return True
        return is_ruled_out(formula)
    finally:
        knowledge.pop()
