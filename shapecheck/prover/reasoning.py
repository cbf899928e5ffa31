"""Quick proofs and rewriting without a solver, on reduced terms."""

from itertools import islice
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import in_order
from shapecheck.prover.inequalities import Elimination
from shapecheck.prover.knowledge import Knowledge
from shapecheck.prover.sampling import satisfying_samples
from shapecheck.terms import Bool, BoolTerm, Int, Term
from shapecheck.terms.rewriting import Value

STEPS = 12
MOST_NEARBY_FACTS = 12
TALL = 16
_JOINS = {"compatible": "stretched", "broadcastable": "broadcast"}


def is_impossible(knowledge: Knowledge, c: Bool, steps: int = STEPS, depth: int = 4) -> bool:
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
        return is_impossible(knowledge, t.not_(spelled_out(c.args[0])), steps, 1)
    return False


def has_small_model(knowledge: Knowledge, c: Bool) -> bool:
    """A quick look for a point where an intricate `c` holds, which spares a proof that is bound to fail."""
    if isinstance(c, bool) or not 2 < c.height <= TALL:
        return False
    nearby = list(islice(knowledge.connected(c), MOST_NEARBY_FACTS + 1))
    return len(nearby) <= MOST_NEARBY_FACTS and bool(satisfying_samples([c, *nearby], {}, 0))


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


def spelled_out(compatible: BoolTerm) -> Bool:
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
