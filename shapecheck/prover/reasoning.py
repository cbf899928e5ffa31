"""Proofs and rewriting without a solver, on reduced terms."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import in_order
from shapecheck.prover.inequalities import Elimination
from shapecheck.prover.knowledge import Knowledge, atoms_of
from shapecheck.terms import Bool, BoolTerm, Int, Term
from shapecheck.terms.rewriting import Value

_STEPS = 12
_THOROUGH_STEPS = 50
_MOST_REWRITTEN = 24
_MOST_NEARBY_FACTS = 12
_HIGHEST_SPLIT = 24
TALL = 16
_JOINS = {"compatible": "stretched", "broadcastable": "broadcast"}


def is_impossible(knowledge: Knowledge, c: Bool, steps: int = _STEPS, depth: int = 4) -> bool:
    """Whether the facts rule out `c`, judging each comparison in it on its own."""
    if isinstance(c, bool):
        return not c
    if c in knowledge.residue:
        return False
    if c.kind in ("and", "or"):
        join = any if c.kind == "and" else all
        return depth > 0 and join(is_impossible(knowledge, arg, steps, depth - 1) for arg in c.args)
    if knowledge.residue and t.not_(c) in knowledge.residue:
        return True
    search = Elimination(knowledge, steps).is_negative
    if c.kind == "nonneg":
        return search(c.args[0])
    if c.kind == "zero":
        return search(c.args[0]) or search(-c.args[0])
    if c.kind == "not" and c.args[0].kind == "zero":
        p = c.args[0].args[0]
        return search(p - 1) and Elimination(knowledge, steps).is_negative(-p - 1)
    if c.kind == "not" and c.args[0].kind in _JOINS and _were_broadcast_together(knowledge, c.args[0]):
        return True
    if c.kind == "not" and c.args[0].kind == "compatible":
        return is_impossible(knowledge, t.not_(_spelled_out(c.args[0])), steps, 1)
    return False


def _were_broadcast_together(knowledge: Knowledge, claim: BoolTerm) -> bool:
    """Whether all parts of both sides went into one checked broadcast, and so are compatible in pairs."""
    join = _JOINS[claim.kind]
    check: Any = t.compatible if join == "stretched" else t.broadcastable

    def parts(fact: Term) -> list[Term]:
        return t.walk(fact.args, enters=lambda term: term.kind == join)

    mentions = [knowledge.touching.get(unknown, {}) for unknown in in_order(t.symbols_of(claim))]
    fewest = min(mentions, key=len)
    for fact in islice(reversed(fewest), 3):
        if fact.kind == claim.kind:
            known = set(parts(fact))
            inputs = [*claim.args, *(arg for term in parts(claim) if term.kind == join for arg in term.args)]
            if all(isinstance(x, Term) and (x.kind == join or x in known) for x in inputs) and all(
                check(*term.args) in knowledge.residue for term in known if term.kind == join
            ):
                return True
    return False


def _spelled_out(compatible: BoolTerm) -> Bool:
    a, b = compatible.args
    return t.or_(t.eq(a, b), t.eq(a, 1), t.eq(b, 1))


class Chooser:
    """A rule for `transform` that resolves the choices and divisions that the facts settle."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge

    def holds(self, c: Bool) -> bool:
        return is_impossible(self.knowledge, t.not_(c))

    def truth(self, c: Bool) -> bool | None:
        return True if self.holds(c) else False if self.holds(t.not_(c)) else None

    def __call__(self, term: Term, args: list[Any]) -> Any:
        match term.kind:
            case "ite" | "select":
                truth = self.truth(args[0])
                return None if truth is None else args[1] if truth else args[2]
            case "stretched":
                truth = self.truth(t.eq(args[0], 1))
                if truth is None:
                    return args[0] if self.holds(t.eq(args[0], args[1])) else None
                return args[1] if truth else args[0]
            case "min" | "max" if len(args) <= 6:
                beats = t.le if term.kind == "min" else t.ge
                kept = list(dict.fromkeys(args))
                for arm in list(kept):
                    if any(other != arm and self.holds(beats(other, arm)) for other in kept):
                        kept.remove(arm)
                return t.rebuild(term, kept)
            case "wrap" if self._fits(args[0], *t.bounds(term)):  # type: ignore[arg-type]
                return args[0]
            case "div":
                return self._quotient(*args)
        return None

    def _fits(self, x: Int, low: Any, high: Any) -> bool:
        return self.holds(t.ge(x, low)) and self.holds(t.le(x, high))

    def _quotient(self, dividend: Int, divisor: Int) -> Int | None:
        """The quotient without a division, if the facts put what is left over below the divisor."""
        if isinstance(dividend, int) and isinstance(divisor, int):
            return None
        whole, rest = (0, dividend) if isinstance(divisor, int) else t.division.divide(dividend, divisor)
        if isinstance(divisor, int) and not any(map(self.knowledge.touching.get, t.symbols_of(rest))):
            return None
        if rest == 0 and self.holds(t.ne(divisor, 0)):
            return whole
        if self.holds(t.lt(rest, divisor)):
            if self.holds(t.ge(rest, 0)):
                return whole
            if self.holds(t.lt(rest, 0)) and self.holds(t.ge(rest, -divisor)):
                return whole - 1
        return None


def settle(knowledge: Knowledge, x: Value, rule: Chooser | None = None) -> Value:
    """`x` with each choice that the facts settle made."""
    rule = rule or Chooser(knowledge)
    done = knowledge.simplified.setdefault(type(rule), {})
    settled = knowledge.settled
    result: Value = t.transform(x, rule, done, (lambda term: term not in settled) if settled else None)
    if isinstance(result, Term) and result.height > TALL:
        settled.add(result)
    return result


class Cases:
    """A search for a contradiction that supposes things, and gives up after `splits` suppositions."""

    def __init__(self, knowledge: Knowledge, splits: int, steps: int = _STEPS) -> None:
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
            if knowledge.contradictory:
                return True
            if c is not True:
                return self.rule_out(c) or self._conflicts(added)
            return self._conflicts(added)
        finally:
            knowledge.pop()

    def _conflicts(self, added: list[BoolTerm]) -> bool:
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
        if fact.kind != "nonneg" or not any(term.kind == "product" for term in p.args):
            return
        for radix in atoms_of(p):
            digits, rest = t.polynomials.split_multiple(p, (radix,))
            if (radix.low or 0) > 0 and not isinstance(digits, int):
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
        nearby = list(islice(self.knowledge.connected(c), _MOST_NEARBY_FACTS))
        for fact in nearby if self.steps > _THOROUGH_STEPS else ():
            for consequence in self._rounded(fact):
                if not self.knowledge.has_bound(consequence):
                    return [consequence]
        for fact in (*literals, *nearby):
            cases = t.disjuncts(_spelled_out(fact) if fact.kind == "compatible" else fact)
            if len(cases) > 1 and not any(case in self.knowledge.residue for case in cases):
                return cases
        return []
