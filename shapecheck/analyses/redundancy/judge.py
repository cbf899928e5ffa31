"""Whether each visit of a check is implied, and by what.

Only a visit that is not implied becomes a fact. Its check is then certain to stay, so no reason can cite
a check that goes.
"""

from __future__ import annotations

from typing import NamedTuple

from shapecheck.analyses.redundancy.facts import NOTHING, Fact, Support, with_support
from shapecheck.analyses.redundancy.knowledge import Knowledge
from shapecheck.analyses.redundancy.op_kinds import ERASABLE_CHECK, SHAPE_CHECKS
from shapecheck.analyses.redundancy.outline import Outline
from shapecheck.interpreter.trace import Event
from shapecheck.program import Op
from shapecheck.terms import Bool, and_


class Implication(NamedTuple):
    """What a certificate states."""

    facts: list[Fact]
    claim: Bool


class Visit(Fact):
    """One time that a check is reached."""

    __slots__ = ("because", "event", "implication")

    def __init__(self, event: Event, support: Support) -> None:
        super().__init__("check", event.op, event.condition, support)
        self.event = event
        self.because: set[Fact] | None = None
        """None unless it is implied."""
        self.implication: Implication | None = None


class Judge:
    def __init__(self, outline: Outline, budget: int, certifies: bool) -> None:
        self.knowledge = Knowledge(budget)
        self.certifies = certifies
        self.relied_on: Support = NOTHING
        """The erasable checks that the current op depends on."""
        self._outline = outline
        self._run: list[Visit] = []
        self._by_operands: dict[object, Visit] = {}

    def why(self, claim: Bool, given: Support = NOTHING) -> Support | None:
        if not self.relied_on:
            return self.knowledge.why(claim, given)
        with self.knowledge.supposing(sorted(self.relied_on, key=lambda fact: fact.op.start)):
            return self.knowledge.why(claim, given)

    def why_defined(self, precondition: Bool) -> Support | None:
        """An op that may fail without the checks before it ends their run."""
        found = self.why(precondition)
        if found is None and self._run:
            self.settle()
            return self.why(precondition)
        return found

    def judge(self, visit: Visit) -> None:
        """A check that may give way to a later one waits, with those up to that one, for `settle`."""
        if self.relied_on or visit.op.name == ERASABLE_CHECK:
            self.settle()
        elif visit.op in self._outline.followed_closely:
            self._run.append(visit)
            return
        elif self._run:
            self._run.append(visit)
            self.settle()
            return
        if not self._explain(visit) and visit.op.name != ERASABLE_CHECK:
            self._keep(visit)

    def settle(self) -> None:
        if not self._run:
            return
        run, self._run = self._run, []
        relied_on, self.relied_on = self.relied_on, NOTHING
        needed, waiting = self._needed_in(run), list[Visit]()
        for visit in run:
            if visit in needed:
                self._keep(visit)
                waiting = [other for other in waiting if not self._explain(other)]
            elif not self._explain(visit):
                waiting.append(visit)
        for visit in waiting:
            self._keep(visit)
        self.relied_on = relied_on

    def _needed_in(self, run: list[Visit]) -> set[Visit]:
        """Those that neither earlier checks imply, nor the next needed input of their `assuming_all`."""
        knowledge = self.knowledge
        users: dict[Fact, set[Op]] = {}  # Of each needed witness, once it has replaced those that go.
        needed: list[Visit] = []
        for visit in run:
            because = knowledge.why(visit.condition, visit.support)
            if because is None:
                needed.append(visit)
                users[visit] = set(self._outline.users[visit.op])
                knowledge.push()
                knowledge.assume(visit)
            else:
                for cited in users.keys() & with_support(because | visit.support):
                    users[cited].update(self._outline.users[visit.op] if cited.op.results else ())
        kept: list[Visit] = []
        for visit in reversed(needed):
            knowledge.pop()
            is_only_joined = [op.name for op in users[visit]] == ["shape.assuming_all"]
            if (
                is_only_joined
                and kept
                and users[visit] <= users[kept[-1]]
                and self._gives_way(visit, kept[-1])
            ):
                continue
            kept.append(visit)
        return set(kept)

    def _gives_way(self, weaker: Visit, stronger: Visit) -> bool:
        with self.knowledge.supposing([stronger]):
            return self.knowledge.proves(weaker.condition)

    def _keep(self, visit: Visit) -> None:
        self.knowledge.assume(visit)
        if visit.support:
            self._by_operands[self._operands(visit)] = visit

    def _explain(self, visit: Visit) -> bool:
        """Give the visit its reason, if it is implied."""
        found = self.why(visit.condition, visit.support)
        if found is None:
            return False
        plain = self._plain_reason(visit) if visit.support else None
        visit.because = self.knowledge.essentials(found, visit.support) if plain is None else plain
        if self.certifies:
            visit.implication = self._implication(visit, visit.because)
        return True

    def _plain_reason(self, visit: Visit) -> set[Fact] | None:
        """One that holds whatever the operands are: they are all the same, or were checked before."""
        name, frame, operands = self._operands(visit)
        if name in SHAPE_CHECKS and len(operands) == 1 and visit.condition is True:
            return set()
        for stronger in (name, "shape.cstr_eq") if name in SHAPE_CHECKS else (name,):
            earlier = self._by_operands.get((stronger, frame, operands))
            if earlier and earlier.is_live:
                is_same = earlier.condition is visit.condition
                if is_same or self.knowledge.follows_from([earlier], visit.condition):
                    return {earlier}
        return None

    def _operands(self, visit: Visit) -> tuple[str, int, frozenset[object]]:
        op = visit.op
        name, operands = (op.name, op.operands) if op.name in SHAPE_CHECKS else ("", op.operands[:1])
        return name, id(visit.event.frame), frozenset(map(self._outline.fingerprint, operands))

    def _implication(self, visit: Visit, because: set[Fact]) -> Implication:
        in_force = [fact for fact in because if fact.is_live or fact in self.relied_on]
        in_force.sort(key=lambda fact: fact.op.start)
        # A precondition that was proved from a fact out of force is left to that earlier proof.
        usable = set(in_force)
        steps = [f.condition for f in in_force if f.kind == "step" and with_support(f.support) <= usable]
        cited = [fact for fact in in_force if fact.kind != "step" and fact.condition is not True]
        claim = and_(visit.condition, *steps)
        free = self.knowledge.free_facts([claim, *[fact.condition for fact in cited]])
        return Implication(free + cited, claim)
