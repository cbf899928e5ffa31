"""Deciding whether a reduced goal can hold, cheapest method first, and keeping a model of the facts."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from shapecheck import terms as t
from shapecheck.prover.cases import Cases, rule_out_by_digits, rule_out_by_remainders
from shapecheck.prover.facts import Unknown, in_order, simplest, symbols_in
from shapecheck.prover.knowledge import Knowledge
from shapecheck.prover.reasoning import is_impossible, settle
from shapecheck.prover.roots import model_at_a_root
from shapecheck.prover.sampling import satisfying_samples
from shapecheck.prover.shrinking import shrink, size_of
from shapecheck.terms import Bool, BoolTerm, Extents, Symbol

if TYPE_CHECKING:
    from shapecheck.prover.solver import Outcome

# With more connected facts than this, a query first tries to get by on the nearest.
_NEARBY = 48
_SPLITS = 10
_STEPS = 24
_MOST_STEPS = 200
_MOST_VARIED = 4
_MOST_ROUNDS = 6


class Search:
    def __init__(self, knowledge: Knowledge, budget: int) -> None:
        self.knowledge, self.budget = knowledge, budget
        self.witness: dict[Unknown, Any] = {}  # Satisfies the residue, except perhaps what is unchecked.
        self._values: dict[t.Term, Any] = {}  # Of terms under the witness.

    def _is_witnessed(self, condition: Bool) -> bool:
        try:
            return t.evaluate(condition, self.witness, self._values)
        except OverflowError:
            return False

    def satisfy(self, goal: Bool, small: bool = False, repairing: bool = False) -> "Outcome":
        """Values that make the goal and its connected facts hold, with the witness for any left out."""
        if isinstance(goal, bool):
            return goal and {}
        near: list[Bool] = list(islice(self.knowledge.connected(goal), _NEARBY + 1))
        if len(near) <= _NEARBY:
            return self._solve([goal, *near], None, small)
        if is_impossible(self.knowledge, goal):
            return False
        varied = _outermost_unknowns(goal)
        local = [goal, *self._facts_on(varied)]
        if repairing or self.repair() is True:
            if not repairing and self._is_witnessed(goal):
                return {}
            for stage in (0, 1):
                if samples := satisfying_samples(local, self.witness, stage, varied):
                    return shrink(local, samples[0], self.witness) if small else samples[0]
        has_witness = repairing or not self.knowledge.unchecked
        if has_witness and len(symbols_in([goal, *near])) <= 2 * _MOST_VARIED:
            if (found := self._solve_adding_facts(goal, near, small)) is not None:
                return found
        elif self._solve([goal, *near], None, False) is False:
            return False
        if has_witness:
            outcome = self._solve(local, varied, small)
            if isinstance(outcome, dict):
                return outcome
        return self._solve([goal, *self.knowledge.connected(goal)], None, small)

    def _facts_on(self, unknowns: Iterable[Unknown]) -> list[Bool]:
        touching = self.knowledge.touching
        return list({fact: None for unknown in in_order(unknowns) for fact in touching.get(unknown, ())})

    def _solve_adding_facts(self, goal: BoolTerm, near: list[Bool], small: bool) -> "Outcome | None":
        """Of many facts on few symbols, take only those that a model of the others breaks."""
        formulas = [goal, *near]
        for _ in range(_MOST_ROUNDS):
            outcome = self._solve(formulas, None, small)
            if not isinstance(outcome, dict):
                return False if outcome is False else None
            model = self.witness | outcome
            values: dict[t.Term, Any] = {}
            try:
                broken = [fact for fact in self._facts_on(outcome) if not t.evaluate(fact, model, values)]
            except OverflowError:
                break
            if not broken:
                return outcome
            formulas += broken[:_NEARBY]
        return None

    def _solve(self, formulas: list[Bool], varied: frozenset[Unknown] | None, small: bool) -> "Outcome":
        """The first formula is the goal. Unknowns that are not `varied` keep the witness's values."""
        if varied is not None:
            others = symbols_in(formulas) - varied
            if any(isinstance(unknown, Extents) for unknown in others):
                return "shapes cannot be held fixed"
            values = {u: self.witness.get(u, t.default_value(u)) for u in others if isinstance(u, Symbol)}
            formulas = [t.substitute(formula, values) for formula in formulas]
        goal, *facts = formulas
        outcome = self._sample(formulas, 0)
        if outcome is None and varied is None and is_impossible(self.knowledge, goal, _STEPS):
            return False
        outcome = outcome or self._sample(formulas, 1)
        if outcome is None and varied is None and Cases(self.knowledge, _SPLITS, _STEPS).rule_out(goal):
            return False
        outcome = outcome or self._sample(formulas, 2)
        if outcome is None and varied is None and rule_out_by_remainders(self.knowledge, goal, facts):
            return False
        if outcome is None:
            solved = self._ask_solver(formulas, varied is None)
            if isinstance(solved, str) and varied is None:
                solved = model_at_a_root(formulas) or solved
            if not isinstance(solved, dict):
                return solved
            unknowns = in_order(symbols_in(formulas))
            outcome = {u: solved.get(u, simplest(u)) for u in unknowns}
        if varied is not None:
            outcome = {u: simplest(u) for u in varied} | outcome
        return shrink(formulas, outcome, {}) if small else outcome

    def _sample(self, formulas: Sequence[Bool], stage: int) -> dict[Unknown, Any] | None:
        samples = satisfying_samples(formulas, {}, stage)
        if not samples and stage < 2 and len(formulas) > _MOST_VARIED and isinstance(formulas[0], BoolTerm):
            # Random values for many unknowns break some fact, so most keep their simplest.
            varied = _outermost_unknowns(formulas[0])
            if len(unknowns := symbols_in(formulas)) > 2 * _MOST_VARIED:
                rest = {unknown: simplest(unknown) for unknown in unknowns}
                samples = [rest | sample for sample in satisfying_samples(formulas, {}, stage, varied)]
        return min(samples, key=size_of, default=None)

    def _ask_solver(self, formulas: Sequence[Bool], has_all_facts: bool) -> "Outcome":
        from shapecheck.prover.solver import is_soon_unsatisfiable, solve

        if not has_all_facts:
            return solve(formulas, self.budget // 10)
        goal, *facts = formulas
        steps = min(self.budget // 1000, _MOST_STEPS)
        cases = Cases(self.knowledge, steps // 5, steps)

        def has_no_model(formula: Bool) -> bool:
            nearby = islice(self.knowledge.connected(formula), _NEARBY)
            return is_soon_unsatisfiable([formula, *nearby], self.budget)

        def rules_out() -> bool:
            return cases.rule_out(goal) or rule_out_by_digits(self.knowledge, t.and_(*formulas), has_no_model)

        return solve([settle(self.knowledge, goal), *facts], self.budget, rules_out)

    def repair(self, small: bool = False) -> bool | str:
        """Make the witness satisfy the residue: True, False if nothing does, or why that is not known."""
        unchecked = self.knowledge.unchecked
        undecided = None
        for fact in list(unchecked):
            if not self._is_witnessed(fact):
                outcome = self.satisfy(fact, small, repairing=True)
                if outcome is False:
                    return False
                if not isinstance(outcome, dict):
                    undecided = outcome
                    continue
                self._adopt(outcome)
            del unchecked[fact]
        return undecided or True

    def _adopt(self, values: dict[Unknown, Any]) -> None:
        self._values = {}
        for unknown, value in values.items():
            if value == simplest(unknown):
                self.witness.pop(unknown, None)
            else:
                self.witness[unknown] = value

    def model(self, goal: Bool, small: bool, start: dict[Unknown, Any] | None = None) -> "Outcome":
        """A model of the goal and of all the facts, in the original symbols. `start` satisfies the goal."""
        knowledge = self.knowledge
        if len(knowledge.residue) <= _NEARBY:
            # Starting afresh makes the model independent of earlier queries.
            self.witness, self._values = {}, {}
            knowledge.unchecked.update(knowledge.residue)
        elif (repaired := self.repair(small)) is not True:
            return repaired
        else:
            start = None
        if start is None:
            outcome = self.satisfy(goal, small)
        else:
            outcome = shrink([goal, *knowledge.connected(goal)], start, {}) if small else start
        if not isinstance(outcome, dict):
            return outcome
        earlier = {u: self.witness.get(u, simplest(u)) for u in outcome}
        was_complete = not knowledge.unchecked
        self._adopt(outcome)
        if (repaired := self.repair(small)) is not True:
            return repaired
        defined = {
            u: t.evaluate(value, self.witness, self._values) for u, value in knowledge.definitions.items()
        }
        model = {u: value for u, value in (self.witness | outcome).items() if u not in knowledge.meanings}
        if was_complete:
            self._adopt(earlier)
        return model | defined


def _outermost_unknowns(goal: BoolTerm) -> frozenset[Unknown]:
    """The unknowns of a small goal. Of a large one, those nearest its root, which few facts mention."""
    if len(unknowns := t.symbols_of(goal)) <= 2 * _MOST_VARIED:
        return unknowns
    found: set[Unknown] = set()
    queue: list[Any] = [goal]
    seen = {goal}
    for term in queue:
        if term in unknowns:
            found.add(term)
            if len(found) == _MOST_VARIED:
                break
        queue += [arg for arg in term.args if not isinstance(arg, int) and arg not in seen]
        seen.update(term.args)
    return frozenset(found)
