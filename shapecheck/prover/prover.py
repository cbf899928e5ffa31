"""The prover: a stack of facts, and the questions that can be asked under it."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from shapecheck import terms as t
from shapecheck.prover.broadcasts import Broadcasts, has_table_form
from shapecheck.prover.cores import minimal_core
from shapecheck.prover.facts import Fact, Facts, Unknown
from shapecheck.prover.knowledge import Knowledge
from shapecheck.prover.reasoning import has_small_model, is_impossible, settle
from shapecheck.prover.search import Search
from shapecheck.prover.shrinking import empty_extents, nonzero_extents
from shapecheck.prover.simplification import Simplifier
from shapecheck.terms import Bool, BoolTerm, Model
from shapecheck.terms.rewriting import Value

if TYPE_CHECKING:
    from shapecheck.prover.solver import Outcome

DEFAULT_BUDGET = 1_000_000
_MOST_RETRIES = 8
_RETRY_SHARE = 20
_NEARBY_FACTS = 200


class Answer(NamedTuple):
    verdict: Literal["proved", "refuted", "unknown"]
    reason: str = ""


_PROVED, _REFUTED = Answer("proved"), Answer("refuted")


class Prover:
    """Decides claims under facts. `budget` limits the steps of Z3 in each query. For one thread at a time."""

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = budget
        self._facts = Facts()
        self._facts.stack.append(Fact(True, None, 0))
        self._scopes: list[int] = []  # The number of facts at each `push`.
        self._falsehood: Fact | None = None
        self._stated: dict[Bool, Fact] = {}
        self._answers: dict[Bool, tuple[Answer, Fact]] = {}  # With the last fact at the time.
        self._last_refutation: tuple[Bool, Fact, dict[Unknown, Any]] | None = None
        # These two catch up with the facts only when a query needs them.
        self._knowledge = Knowledge()
        self._known_facts = self._known_scopes = 0
        self._broadcasts = Broadcasts()
        self._tabled_facts = 0
        self._search = Search(self._knowledge, budget)

    def assume(self, fact: Bool, label: object = None) -> None:
        """Take a fact as given until its scope ends. `needed` cites it by its label."""
        if fact is True:
            return
        entry = Fact(fact, label, len(self._facts.stack))
        self._facts.stack.append(entry)
        if fact is False and self._falsehood is None:
            self._falsehood = entry
        earlier = self._stated.get(fact)
        if earlier is None or not earlier.live:
            self._stated[fact] = entry

    def push(self) -> None:
        self._scopes.append(len(self._facts.stack))

    def pop(self) -> None:
        """Forget the facts since the matching `push`."""
        count = self._scopes.pop()
        self._facts.truncate(count)
        if self._known_scopes > len(self._scopes):
            self._knowledge.pop()
            self._known_scopes -= 1
        self._known_facts, self._tabled_facts = min(self._known_facts, count), min(self._tabled_facts, count)
        if self._falsehood is not None and not self._falsehood.live:
            self._falsehood = None

    def scope(self) -> "_Scope":
        """A context manager for `push` and `pop`."""
        return _Scope(self)

    def _learn(self) -> Knowledge:
        knowledge, stack, scopes = self._knowledge, self._facts.stack, self._scopes
        while self._known_facts < len(stack):
            while self._known_scopes < len(scopes) and scopes[self._known_scopes] <= self._known_facts:
                knowledge.push()
                self._known_scopes += 1
            fact = stack[self._known_facts].condition
            for part in t.conjuncts(fact):
                knowledge.suppose(knowledge.reduce(part))
            self._known_facts += 1
        return knowledge

    def _tables(self) -> Broadcasts:
        stack = self._facts.stack
        while self._tabled_facts < len(stack):
            self._broadcasts.add(stack[self._tabled_facts])
            self._tabled_facts += 1
        return self._broadcasts

    def _recall(self, claim: Bool) -> Answer | None:
        if claim is True or self._falsehood is not None:
            return _PROVED
        if (stated := self._stated.get(claim)) is not None and stated.live:
            return _PROVED
        answer, last = self._answers.get(claim, (None, None))
        if last is not None and (last.live if answer is _PROVED else last is self._facts.stack[-1]):
            return answer
        return None

    def _by_table(self, claim: Bool) -> bool | None:
        if isinstance(claim, bool) or not has_table_form(claim):
            return None
        return self._tables().decide(claim)

    def decide(self, claim: Bool) -> Answer:
        """Whether the facts imply the claim. A refutation supposes that unconnected facts can hold."""
        answer = self._recall(claim)
        if answer is not None:
            return answer
        if isinstance(claim, BoolTerm) and claim.kind == "and":
            answer = _PROVED
            for part in t.conjuncts(claim):
                of_part = self.decide(part)
                answer = answer if of_part is _PROVED else of_part
                if of_part is _REFUTED:
                    break
        elif (follows := self._by_table(claim)) is not None:
            answer = _PROVED if follows else _REFUTED
        else:
            outcome = self._violate(claim)
            answer = (
                Answer("unknown", outcome)
                if isinstance(outcome, str)
                else _PROVED
                if outcome is False
                else _REFUTED
            )
        self._answers[claim] = answer, self._facts.stack[-1]
        return answer

    def _violate(self, claim: Bool) -> "Outcome":
        knowledge = self._learn()
        if knowledge.contradictory:
            return False
        goal = t.not_(knowledge.reduce(claim))
        if goal is True:
            return self._search.repair()
        if t.not_(goal) in knowledge.residue:
            return False
        outcome = self._search.satisfy(goal)
        if outcome is False:
            knowledge.remember(t.not_(goal))
        elif isinstance(outcome, dict):
            self._last_refutation = claim, self._facts.stack[-1], outcome
        return outcome

    def proves(self, claim: Bool) -> bool:
        return self.decide(claim) is _PROVED

    def obviously(self, claim: Bool) -> bool:
        """Whether cheap reasoning alone proves the claim."""
        answer = self._recall(claim)
        if answer is not None or isinstance(claim, bool):
            return answer is _PROVED
        if claim.kind == "and":
            return all(map(self.obviously, t.conjuncts(claim)))
        follows = self._by_table(claim)
        if follows is None:
            knowledge = self._learn()
            goal = t.not_(knowledge.reduce(claim))
            follows = knowledge.contradictory or (
                not has_small_model(knowledge, goal) and is_impossible(knowledge, goal)
            )
        if follows:
            self._answers[claim] = _PROVED, self._facts.stack[-1]
        return follows

    def simplify(self, x: Value) -> Value:
        """A term in the same symbols that equals `x` wherever the facts hold, by cheap reasoning alone."""
        if isinstance(x, int):
            return x
        knowledge = self._learn()
        return x if knowledge.contradictory else settle(knowledge, x, Simplifier(knowledge))

    def consistent(self) -> bool | None:
        """Whether some input satisfies all the facts, or None if that is undecided."""
        verdict = self.decide(False).verdict
        return None if verdict == "unknown" else verdict == "refuted"

    def counterexample(self, claim: Bool, *, shrink: bool = True) -> Model | None:
        """A model of all the facts in which the claim is false, if one is found.

        A symbol that the model leaves out has its `default_value`.
        """
        if self.decide(claim) is not _REFUTED:
            return None
        part = next((part for part in t.conjuncts(claim) if self.decide(part) is _REFUTED), claim)
        model = self._model(part, shrink)
        if model is not None and shrink and empty_extents(model):
            model = self._with_fewer_empty_extents(claim, model)
        try:
            return model if model is not None and self._facts.falsified_by(claim, model) else None
        except OverflowError:
            return None

    def _model(self, claim: Bool, shrink: bool) -> dict[Unknown, Any] | None:
        if isinstance(claim, BoolTerm) and self._by_table(claim) is False:
            values = self._broadcasts.counterexample(claim)
            if self._facts.falsified_by(claim, values):
                return values
        knowledge = self._learn()
        if knowledge.contradictory:
            return None
        start = None
        if self._last_refutation is not None and self._last_refutation[:2] == (claim, self._facts.stack[-1]):
            start = self._last_refutation[2]
        outcome = self._search.model(t.not_(knowledge.reduce(claim)), shrink, start)
        return outcome if isinstance(outcome, dict) else None

    def _with_fewer_empty_extents(self, claim: Bool, model: dict[Unknown, Any]) -> dict[Unknown, Any]:
        """Demand that no extent near the claim is 0, or failing that, that each empty one is not."""
        nearby = [claim, *(part for part, _ in islice(self._facts.connected(claim), _NEARBY_FACTS))]
        demands = [t.ne(extent, 0) for extent in empty_extents(model)[:_MOST_RETRIES]]
        depth = len(self._scopes)
        self._search.budget = self.budget // _RETRY_SHARE
        try:
            for demand in dict.fromkeys([t.and_(*nonzero_extents(nearby)), *demands]):
                self.push()
                self.assume(demand)
                better = self._model(claim, True)
                if better is None or len(empty_extents(better)) >= len(empty_extents(model)):
                    self.pop()
                elif not empty_extents(model := better):
                    break
        finally:
            self._search.budget = self.budget
            while len(self._scopes) > depth:
                self.pop()
        return model

    def needed(self, claim: Bool) -> list[Any]:
        """The labels of a minimal set of labelled facts that proves the claim, beside the unlabelled facts.

        Empty if the claim is not proved.
        """
        if claim is True or not self.proves(claim):
            return []
        parts = [part for part in t.conjuncts(claim) if isinstance(part, BoolTerm)]
        core = self._tables().needed(parts) if parts and has_table_form(parts[0]) else None
        if core is None and parts:
            nearest = (fact for _, fact in self._facts.connected(claim))
            core = minimal_core(nearest, lambda facts: self._with_only(facts).proves(claim))
        if core is None:

            def suffices(facts: Sequence[Fact]) -> bool:
                prover = self._with_only(facts)
                return prover.consistent() is False or prover.proves(claim)

            core = minimal_core(reversed(self._facts.stack), suffices)
        return [
            fact.label for fact in (self._facts.stack if core is None else core) if fact.label is not None
        ]

    def _with_only(self, facts: Sequence[Fact]) -> "Prover":
        prover = Prover(self.budget)
        for fact in sorted(facts, key=lambda fact: fact.index):
            prover.assume(fact.condition)
        return prover


class _Scope:
    __slots__ = ("_prover",)

    def __init__(self, prover: Prover) -> None:
        self._prover = prover

    def __enter__(self) -> None:
        self._prover.push()

    def __exit__(self, *exception: object) -> None:
        self._prover.pop()
