"""Guess a short form of some needs from samples, and correct it until both directions are proved."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Literal

from shapecheck.analyses.conditions.covering import shortest_conjunction
from shapecheck.analyses.conditions.guesses import Guesser, size_of
from shapecheck.analyses.conditions.needs import Clause, Need
from shapecheck.analyses.conditions.phrasing import comparison_text
from shapecheck.analyses.conditions.remainders import Split, violation, violation_by_cases
from shapecheck.analyses.conditions.samples import Samples, period_of
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Model, Symbol, and_, evaluate, symbols_of

_MOST_ROUNDS = 16
_MOST_UNDECIDED = 6
_LARGEST_SHOWN = 60
_LONGEST_TRIED = 400
"""A longer guess is worth its proofs only if it saves a great deal."""
_QUOTIENT_PENALTY = 12
"""A reader solves `x // 8 == 4` for `32 <= x <= 39`, so the range counts as shorter."""


def length_of(condition: Bool) -> int:
    """About how long it is to read, whatever the symbols are called."""
    if (size := size_of(condition)) > _LARGEST_SHOWN:
        return 12 * size
    text = comparison_text(condition, dict.fromkeys(symbols_of(condition), "xyz"))
    chains = text.count(" and ") if " or " in text else 0  # Printed as `3 <= x <= 8`, as a rule.
    quotients = text.count("//") if _is_of_one_symbol(condition) else 0
    return len(text) + len(" and ") + _QUOTIENT_PENALTY * quotients - chains * len(" and xyz")


def fitted(needs: Sequence[Clause], unknowns: Sequence[Symbol], budget: int) -> list[Clause] | None:
    """Clauses that are proved equivalent to the needs, if any are found."""
    try:
        return _Fitter(needs, unknowns, budget).fit()
    except OverflowError:
        return None


def _is_of_one_symbol(condition: Bool) -> bool:
    return len(symbols_of(condition)) == 1


class _Fitter:
    def __init__(self, needs: Sequence[Clause], unknowns: Sequence[Symbol], budget: int) -> None:
        self._needs = {need.condition: need.sources for need in reversed(needs)}
        self._conditions = list(dict.fromkeys(need.condition for need in needs))
        self._budget = budget
        self._samples = Samples(unknowns, self._conditions)
        self._necessary = dict(self._needs)
        self._kept: list[Bool] = []  # Needs that could not be proved from a guess.
        self._banned: set[Bool] = set()  # Guesses that could not be proved from the needs.

    def fit(self) -> list[Clause] | None:
        samples, cost = self._samples, cache(length_of)
        guesser = Guesser(samples, self._conditions)
        for _ in range(_MOST_ROUNDS):
            guess: list[Bool] = [False]
            if samples.accepted:
                guesses = guesser.guesses()
                guess = shortest_conjunction(
                    samples, guesses, self._conditions, cost, self._kept, self._banned
                )
            if sum(map(cost, guess)) > max(_LONGEST_TRIED, sum(map(cost, self._conditions)) // 4):
                break
            if self._is_sufficient(guess) and self._is_necessary(sorted(guess, key=cost)):
                return [Clause(condition, self._necessary[condition]) for condition in guess]
            if False in self._banned or len(self._kept) + len(self._banned) > _MOST_UNDECIDED:
                break
        return None

    def _is_sufficient(self, guess: list[Bool]) -> bool:
        prover = self._prover(guess)
        for condition in self._conditions:
            if (model := violation(prover, condition)) is None:
                splits = self._remainders([condition], self._samples.accepted)
                model = violation_by_cases(prover, condition, splits)
            if model is None:
                self._kept.append(condition)
                return False
            if model is not False:
                self._samples.include(model)
                return False
            prover.assume(condition)
        return True

    def _is_necessary(self, guess: list[Bool]) -> bool:
        """A clause that the solver cannot reach alone gets a second try, with the others as facts."""
        pending = [clause for clause in guess if clause not in self._necessary]
        retried: set[Bool] = set()
        for clause in pending:
            known = [other for other in guess if other in self._necessary and other not in self._needs]
            outcome = self._derive(clause, known)
            if outcome is None and clause not in retried and clause is not pending[-1]:
                retried.add(clause)
                pending.append(clause)
            elif outcome is None:
                self._banned.add(clause)
                return False
            elif not outcome:
                return False
        return True

    def _derive(self, clause: Bool, known: list[Bool]) -> bool | None:
        """Prove the clause from as few needs as will do, since the solver gets lost among many."""
        sources = self._first_to_fail(clause, known)
        prover = self._prover([*known, *sources])
        while True:
            if (model := violation(prover, clause)) is None:
                model = self._violation_by_cases(prover, clause, known, sources)
            if model is False:
                break
            if model is None:
                return None
            if (missing := self._broken_by(model)) is None:
                self._samples.include(model)
                return False
            sources.append(missing)
            prover.assume(missing)
        needs = tuple(need for source in sources for need in self._needs[source])
        self._necessary[clause] = needs or self._inherited(clause, known)
        return True

    def _violation_by_cases(
        self, prover: Prover, clause: Bool, known: list[Bool], sources: list[Bool]
    ) -> Model | Literal[False] | None:
        """What is known of each symbol alone leaves few remainders to try."""
        facts = and_(*[fact for fact in (*known, *self._conditions) if _is_of_one_symbol(fact)])
        splits = self._remainders([clause, *sources], self._samples.rows(facts))
        own = [split for split in splits if split[0] in symbols_of(clause)]
        with prover.scope():
            prover.assume(facts)
            found = violation_by_cases(prover, clause, splits)
            return violation_by_cases(prover, clause, own) if found is None and own != splits else found

    def _remainders(self, conditions: list[Bool], rows: int) -> list[Split]:
        periods = ((unknown, period_of(conditions, unknown)) for unknown in self._samples.unknowns)
        return [(u, period, self._samples.values(u % period, rows)) for u, period in periods]

    def _first_to_fail(self, clause: Bool, known: list[Bool]) -> list[Bool]:
        """Few needs that between them reject the samples that this clause alone rejects."""
        rows = self._samples.rows
        rejected = self._samples.everything & ~rows(clause)
        for other in known:
            rejected &= rows(other)
        sources, left = [], rejected
        for condition in sorted(self._conditions, key=_is_of_one_symbol, reverse=True):
            if left & ~rows(condition):
                sources.append(condition)
                left &= rows(condition)
        for condition in sorted(sources, key=size_of, reverse=True):
            left = rejected
            for other in sources:
                left &= rows(other) if other is not condition else left
            if not left:
                sources.remove(condition)
        return sources

    def _inherited(self, clause: Bool, known: list[Bool]) -> tuple[Need, ...]:
        related = (other for other in known if not symbols_of(other).isdisjoint(symbols_of(clause)))
        return tuple(need for other in related for need in self._necessary[other])

    def _broken_by(self, model: Model) -> Bool | None:
        return next((condition for condition in self._conditions if not evaluate(condition, model)), None)

    def _prover(self, facts: Sequence[Bool]) -> Prover:
        prover = Prover(self._budget)
        for fact in facts:
            prover.assume(fact)
        return prover
