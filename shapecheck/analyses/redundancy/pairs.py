"""Broadcast checks as a graph, which settles most of them by look-up.

An extent that comes from broadcasting has sources: the extents that were broadcast together. Two extents
whose own sources are compatible are compatible exactly when each source of one is with each of the other.
And while nothing else is known, compatibility follows for no pair but those that some check covers: make one
source 2, the other 3, and every other extent 1.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from shapecheck.analyses.redundancy.facts import NOTHING, Fact, Support
from shapecheck.terms import Bool, Symbol, Term, conjuncts, walk

Pair: TypeAlias = tuple[Symbol, Symbol]
Pairs: TypeAlias = dict[Pair, None]

_MOST_SOURCES = 512


def _is_broadcast(term: Term) -> bool:
    return term.kind == "stretched"


def _is_source(term: Term) -> bool:
    if not isinstance(term, Symbol):
        return False
    return (term.low is None or term.low <= 1) and (term.high is None or term.high >= 3)


def _crossed(left: tuple[Symbol, ...], right: tuple[Symbol, ...]) -> Pairs:
    return {(a, b) if a.key < b.key else (b, a): None for a in left for b in right if a is not b}


class PairGraph:
    def __init__(self) -> None:
        self._sources: dict[Any, tuple[Symbol, ...] | None] = {}
        self._pairs: dict[Bool, Pairs | None] = {}
        # These grow and shrink like stacks.
        self._covered: dict[Pair, Fact] = {}
        self._guards: dict[Term, Support] = {}

    def mark(self) -> tuple[int, int]:
        return len(self._covered), len(self._guards)

    def undo(self, mark: tuple[int, int]) -> None:
        while len(self._covered) > mark[0]:
            self._covered.popitem()
        while len(self._guards) > mark[1]:
            self._guards.popitem()

    def pairs(self, condition: Bool) -> Pairs | None:
        """Pairs of sources whose compatibility implies the condition, or None if it has another form."""
        if condition in self._pairs:
            return self._pairs[condition]
        found: Pairs | None = {}
        for part in conjuncts(condition):
            is_compatibility = not isinstance(part, bool) and part.kind == "compatible"
            left, right = map(self._sources_of, part.args) if is_compatibility else (None, None)  # type: ignore[union-attr]
            if found is None or left is None or right is None:
                found = None
                break
            found |= _crossed(left, right)
        self._pairs[condition] = found
        return found

    def _sources_of(self, extent: Term) -> tuple[Symbol, ...] | None:
        known = self._sources
        if extent not in known:
            for term in walk((extent,), known, _is_broadcast):
                known[term] = (term,) if _is_source(term) else None  # type: ignore[assignment]
                if _is_broadcast(term) and (a := known.get(term.args[0])) and (b := known.get(term.args[1])):
                    joined = tuple(dict.fromkeys(a + b))
                    known[term] = joined if len(joined) <= _MOST_SOURCES else None
        return known[extent]

    def covering(self, pairs: Pairs) -> set[Fact] | None:
        """The first fact to cover each pair, or None if one is not covered."""
        facts: set[Any] = set(map(self._covered.get, pairs))
        return None if None in facts else facts

    def guards(self, condition: Bool) -> Support | None:
        """Facts under which a condition that has pairs means exactly those, if there are any."""
        known, found = self._guards, NOTHING
        for part in conjuncts(condition):
            for extent in part.args:  # type: ignore[union-attr]
                if extent not in known and not self._guard(extent):
                    return None
                if not known[extent] <= found:
                    found |= known[extent]
        return found

    def _guard(self, extent: Term) -> bool:
        known, sources = self._guards, self._sources
        for term in walk((extent,), known):
            if term.args:
                a, b = term.args
                covering = self.covering(_crossed(sources[a] or (), sources[b] or ()))
                if covering is None:
                    return False
                known[term] = known[a].union(known[b], covering)
            else:
                known[term] = NOTHING
        return True

    def add(self, fact: Fact) -> bool:
        """Take in a fact. False if the graph cannot stand in for it."""
        pairs = self.pairs(fact.condition)
        guards = None if pairs is None else self.guards(fact.condition)
        if pairs is None or guards is None:
            return False
        if not guards <= fact.support:
            fact.support |= guards
        for pair in pairs:
            self._covered.setdefault(pair, fact)
        return True
