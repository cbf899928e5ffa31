"""The facts that hold at one point of a walk, and which of them prove a claim."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from shapecheck.analyses.redundancy.facts import NOTHING, Fact, Support, with_support
from shapecheck.analyses.redundancy.pairs import PairGraph
from shapecheck.prover import Prover
from shapecheck.terms import Bool, symbols_of

_MOST_PRUNED = 64
_MOST_COMPARED = 12


class Knowledge:
    def __init__(self, budget: int) -> None:
        self.graph = PairGraph()
        self._budget = budget
        self._prover = Prover(budget)
        self._facts: list[Fact] = []
        self._stated: dict[Bool, Fact] = {}
        self._in_graph: set[Fact] = set()
        self._outside_graph = 0
        self._marks: list[tuple[int, int, tuple[int, ...]]] = []
        self._free: dict[object, list[Fact]] = {}
        self._unindexed: list[Fact] = []

    def mention(self, fact: Fact) -> None:
        """Make a fact live until the scope ends, without using it."""
        fact.is_live = True
        self._facts.append(fact)

    def assume(self, fact: Fact, is_domain: bool = False) -> None:
        """`is_domain`: it rules out only huge tensors."""
        self.mention(fact)
        if fact.condition is True:
            return
        self._prover.assume(fact.condition, None if fact.kind == "free" else fact)
        if fact.kind == "free":
            self._unindexed.append(fact)
            self._outside_graph += not is_domain
            return
        earlier = self._stated.get(fact.condition)
        if earlier is None or not earlier.is_live:
            self._stated[fact.condition] = fact
        if self.graph.add(fact):
            self._in_graph.add(fact)
        else:
            self._outside_graph += 1

    def push(self) -> None:
        self._marks.append((len(self._facts), self._outside_graph, self.graph.mark()))
        self._prover.push()

    def pop(self) -> None:
        count, self._outside_graph, mark = self._marks.pop()
        for fact in self._facts[count:]:
            fact.is_live = False
        del self._facts[count:]
        self.graph.undo(mark)
        self._prover.pop()

    @contextmanager
    def supposing(self, facts: Iterable[Fact]) -> Iterator[None]:
        self.push()
        try:
            for fact in facts:
                self.assume(fact)
            yield
        finally:
            self.pop()

    def proves(self, claim: Bool) -> bool:
        found = self._looked_up(claim)
        return self._prover.proves(claim) if found is None else found is not False

    def why(self, claim: Bool, given: Support = NOTHING) -> Support | None:
        """Facts that prove the claim beside those `given`, none of which can go. None if it is not proved."""
        found = self._looked_up(claim)
        if found is None and self._prover.proves(claim):
            found = set(self._prover.needed(claim))
        if found is None or found is False:
            return None
        if len(found) <= _MOST_PRUNED and not found <= given and (len(found) > 1 or given):
            self._prune(found, claim, given)
        return frozenset(found)

    def _looked_up(self, claim: Bool) -> set[Fact] | Literal[False] | None:
        """Facts that prove the claim, or False if none do, or None if that takes the prover."""
        if claim is True:
            return set()
        if (stated := self._stated.get(claim)) and stated.is_live:
            return {stated}
        if (pairs := self.graph.pairs(claim)) is None:
            return None
        if (covering := self.graph.covering(pairs)) is not None:
            return covering
        return False if not self._outside_graph and self.graph.denies(claim) else None

    def _prune(self, found: set[Fact], claim: Bool, given: Support) -> None:
        """Drop each fact that the others make needless, counting what all of them rest on."""
        everything = with_support([*found, *given])
        certain = with_support(given).union(*[fact.support for fact in everything])
        for fact in sorted(found - certain, key=lambda fact: fact.op.start):
            found.remove(fact)
            others = [other for other in with_support([*found, *given]) if other.is_live]
            if not self.follows_from(others, claim):
                found.add(fact)

    def essentials(self, found: Support, support: Support) -> set[Fact]:
        """The facts and all that they rest on, less each guard that later facts imply without its help."""
        cited = with_support(found | support)
        if len(cited) > _MOST_COMPARED or len(cited) == len(found) or found <= support:
            return cited
        bases = {fact: with_support([fact]) for fact in cited if fact.is_live}
        for guard in sorted(bases.keys() - found, key=lambda fact: fact.op.start):
            others = [fact for fact, base in bases.items() if guard not in base and fact in cited]
            if (
                guard.kind == "check"
                and not found.isdisjoint(others)
                and self.follows_from(others, guard.condition)
            ):
                cited.remove(guard)
        return cited

    def follows_from(self, facts: list[Fact], claim: Bool) -> bool:
        facts = [fact for fact in facts if fact.kind != "step" and fact.condition is not True]
        pairs = self.graph.pairs(claim)
        if pairs is not None and self._in_graph.issuperset(facts):
            graph = PairGraph()
            for fact in facts:
                graph.cover(self.graph.pairs(fact.condition) or {}, fact)
            return graph.covering(pairs) is not None
        prover = Prover(self._budget)
        conditions = [fact.condition for fact in sorted(facts, key=lambda fact: fact.op.start)]
        for condition in (*[free.condition for free in self.free_facts([claim, *conditions])], *conditions):
            prover.assume(condition)
        return prover.proves(claim)

    def free_facts(self, conditions: Iterable[Bool]) -> list[Fact]:
        """The facts that need no citing and that bear on these conditions."""
        for fact in self._unindexed:
            for unknown in symbols_of(fact.condition):
                self._free.setdefault(unknown, []).append(fact)
        self._unindexed.clear()
        found: dict[Fact, None] = {}
        pending, seen = list(conditions), set[object]()
        for condition in pending:
            for unknown in sorted(symbols_of(condition) - seen, key=lambda unknown: unknown.name):
                seen.add(unknown)
                new = [fact for fact in self._free.get(unknown, ()) if fact.is_live and fact not in found]
                found.update(dict.fromkeys(new))
                pending += [fact.condition for fact in new]
        return list(found)
