"""Restate a long condition as alternatives, one for each way that its conditionals can go."""

from __future__ import annotations

from shapecheck import terms as t
from shapecheck.analyses.conditions.needs import Clause
from shapecheck.prover import Prover
from shapecheck.terms import Bool

_SHORT_ENOUGH = 160
"""In characters. Below this, separate clauses are worth more, since each names its own op."""
_MOST_TESTS = 6


def as_alternatives(clauses: list[Clause], budget: int) -> list[Clause]:
    whole = t.and_(*[clause.condition for clause in clauses])
    if not 0 < len(_tests_in(whole)) <= _MOST_TESTS or (length := len(t.show(whole))) <= _SHORT_ENOUGH:
        return clauses
    split = _by_cases(whole, Prover(budget), _MOST_TESTS)
    if len(t.show(split)) >= length:
        return clauses
    sources = tuple({id(need): need for clause in clauses for need in clause.sources}.values())
    return [Clause(part, sources) for part in t.conjuncts(split)]


def _tests_in(condition: Bool) -> list[Bool]:
    """Innermost first."""
    choices = (term for term in t.walk((condition,)) if term.kind in ("ite", "stretched"))
    return list(dict.fromkeys(c.args[0] if c.kind == "ite" else t.eq(c.args[0], 1) for c in choices))


def _by_cases(condition: Bool, prover: Prover, depth: int) -> Bool:
    """The same wherever the prover's facts hold."""
    if prover.obviously(False):
        return False
    condition = _in_turn(condition, prover)
    if not depth or not (tests := _tests_in(condition)):
        return condition
    arms = []
    for case in (tests[0], t.not_(tests[0])):
        with prover.scope():
            prover.assume(case)
            arms.append(_by_cases(condition, prover, depth - 1))
    shared = [part for part in t.conjuncts(arms[0]) if part in t.conjuncts(arms[1])]
    yes, no = (t.and_(*[part for part in t.conjuncts(arm) if part not in shared]) for arm in arms)
    if yes is True or no is True:
        return t.and_(*shared, t.or_(tests[0], no) if yes is True else t.or_(t.not_(tests[0]), yes))
    return t.and_(*shared, t.or_(_both(tests[0], yes), _both(t.not_(tests[0]), no)))


def _both(case: Bool, arm: Bool) -> Bool:
    """With `x >= 0` for `x >= -1 and x != -1`."""
    parts = list(t.conjuncts(t.and_(case, arm)))
    for bound in list(parts):
        if not isinstance(bound, bool) and bound.kind == "nonneg":
            margin = bound.args[0]
            while (gap := t.ne(margin, 0)) in parts:
                parts.remove(gap)
                margin -= 1
            parts[parts.index(bound)] = t.ge(margin, 0)
    return t.and_(*parts)


def _in_turn(condition: Bool, prover: Prover) -> Bool:
    """Each part in the light of the shorter ones."""
    parts = []
    with prover.scope():
        for part in sorted(t.conjuncts(condition), key=lambda part: len(t.walk((part,)))):
            parts.append(prover.simplify(part))
            prover.assume(part)
    return t.and_(*parts)
