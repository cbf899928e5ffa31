"""Broadcast and equality checks as a graph, which settles most of them by look-up.

An extent or a shape that comes from broadcasting has sources: those that were broadcast together. Where each
side's own sources are compatible, two sides are compatible exactly when each source of one is with each of
the other. And while nothing else is known, a pair is compatible only if some check covers it, up to
equalities: otherwise make one source and its equals 2, the other and its equals 3, and all else 1.

The prover's truth tables decide such claims too, but triple in size with each symbol. This graph knows fewer
kinds of fact, and in return takes the thousands of extents that a large program broadcasts together.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import Any, TypeAlias

from shapecheck.analyses.redundancy.facts import NOTHING, Fact, Support
from shapecheck.terms import Bool, Symbol, Term, conjuncts, walk

Pair: TypeAlias = tuple[Term, Term]
Pairs: TypeAlias = dict[Pair, bool]
"""True where the two must be equal, and not just compatible."""

_Ways: TypeAlias = dict[Term, tuple[Term, Fact] | None]

_MOST_SOURCES = 2048


def _is_broadcast(term: Term) -> bool:
    return term.kind in ("stretched", "broadcast")


def _new_parts(side: Term, known: Container[Term]) -> Sequence[Term]:
    """The broadcasts and sources in a side that are not yet known, innermost first."""
    if side in known:
        return ()
    is_one_step = not _is_broadcast(side) or (side.args[0] in known and side.args[1] in known)
    return (side,) if is_one_step else walk((side,), known, _is_broadcast)


def _admits(unknown: Any, low: int, high: int) -> bool:
    return (unknown.low is None or unknown.low <= low) and (unknown.high is None or unknown.high >= high)


def _is_source(term: Term) -> bool:
    if term.kind == "unknown":
        return isinstance(term.args[0], Symbol) and _admits(term.args[0], 1, 1) and _admits(term, 1, 3)
    return isinstance(term, Symbol) and _admits(term, 1, 3)


def _crossed(left: Iterable[Term], right: Iterable[Term], are_equal: bool = False) -> Pairs:
    return {(a, b) if a.key < b.key else (b, a): are_equal for a in left for b in right if a is not b}


def sizes(sources: Iterable[Term], size: int) -> dict[Any, Any]:
    """A model in which each of these extents is `size`, and each of these shapes `[size]`."""
    model: dict[Any, Any] = {}
    for source in sources:
        model |= {source.args[0]: 1, source.args[1]: {0: size}} if source.args else {source: size}
    return model


class PairGraph:
    def __init__(self) -> None:
        self._sources: dict[Any, tuple[Term, ...] | None] = {}
        self._pairs: dict[Bool, Pairs | None] = {}
        self._ranks: set[Term] = set()
        self._is_tangled = False
        """Whether one source is the rank of another, so that the two cannot be set apart."""
        # These grow and shrink like stacks.
        self._covered: dict[Pair, Fact] = {}
        self._guards: dict[Term, Support] = {}
        self._equal: dict[Term, list[tuple[Term, Fact]]] = {}
        self._equated: list[Term] = []

    def mark(self) -> tuple[int, ...]:
        return len(self._covered), len(self._guards), len(self._equated)

    def undo(self, mark: tuple[int, ...]) -> None:
        while len(self._covered) > mark[0]:
            self._covered.popitem()
        while len(self._guards) > mark[1]:
            self._guards.popitem()
        while len(self._equated) > mark[2]:
            self._equal[self._equated.pop()].pop()

    # From conditions to pairs

    def pairs(self, condition: Bool) -> Pairs | None:
        """Pairs of sources that imply the condition, or None if it has another form."""
        if condition not in self._pairs:
            self._pairs[condition] = self._taken_apart(condition)
        return self._pairs[condition]

    def _taken_apart(self, condition: Bool) -> Pairs | None:
        if isinstance(condition, bool):
            return {} if condition else None
        if condition.kind in ("compatible", "broadcastable"):
            left, right = map(self._sources_of, condition.args)
            return _crossed(left, right) if left and right else None
        if condition.kind == "and":
            found: Pairs = {}
            for pairs in map(self.pairs, condition.args):
                if pairs is None:
                    return None
                equal = [pair for pair in pairs if found.get(pair)]
                found |= pairs | dict.fromkeys(equal, True) if equal else pairs
            return found
        is_difference = condition.kind == "zero" and condition.args[0].data == (1, -1, 0)
        sides = (
            condition.args[0].args if is_difference else condition.args if condition.kind == "same" else ()
        )
        are_sources = sides and all(_is_source(side) and self._sources_of(side) for side in sides)
        return _crossed(sides[:1], sides[1:], True) if are_sources else None

    def _sources_of(self, side: Term) -> tuple[Term, ...] | None:
        known = self._sources
        if side not in known:
            for term in _new_parts(side, known):
                known[term] = (term,) if _is_source(term) else None
                if term.kind == "unknown":
                    self._ranks.add(term.args[0])
                    self._is_tangled |= term.args[0] in known
                self._is_tangled |= term in self._ranks
                if _is_broadcast(term) and (a := known.get(term.args[0])) and (b := known.get(term.args[1])):
                    joined = tuple(dict.fromkeys(a + b))
                    known[term] = joined if len(joined) <= _MOST_SOURCES else None
        return known[side]

    def guards(self, part: Any) -> Support | None:
        """Facts under which one conjunct that has pairs means exactly those, if there are any."""
        if part.kind not in ("compatible", "broadcastable"):
            return NOTHING
        known, sources = self._guards, self._sources
        left, right = part.args
        for term in (*_new_parts(left, known), *_new_parts(right, known)):
            if _is_broadcast(term):
                a, b = term.args
                covering = self.covering(_crossed(sources[a] or (), sources[b] or ()))
                if covering is None:
                    return None
                known[term] = known[a].union(known[b], covering)
            else:
                known[term] = NOTHING
        return known[left] | known[right]

    # Facts

    def add(self, fact: Fact) -> bool:
        """Take in a fact. False if the graph cannot stand in for all of it."""
        if self.pairs(fact.condition) is None:
            return False
        # A check of three shapes guards the broadcast of the first two itself.
        parts: Any = conjuncts(fact.condition)
        for part in sorted(parts, key=lambda part: part.height):
            if (guards := self.guards(part)) is None:
                return False
            if not guards <= fact.support and not self._guards_itself(fact, part):
                fact.support |= guards - {fact}
            self.cover(self.pairs(part) or {}, fact)
        return True

    def _guards_itself(self, fact: Fact, part: Term) -> bool:
        lower: Any = conjuncts(fact.condition)
        own = {pair for other in lower if other.height < part.height for pair in self.pairs(other) or ()}
        inner = (_crossed(sources, sources) for sources in map(self._sources_of, part.args) if sources)
        return bool(own) and all(pairs.keys() <= own for pairs in inner)

    def cover(self, pairs: Pairs, fact: Fact) -> None:
        for pair, are_equal in pairs.items():
            self._covered.setdefault(pair, fact)
            for source, other in (pair, pair[::-1]) if are_equal else ():
                self._equal.setdefault(source, []).append((other, fact))
                self._equated.append(source)

    # Questions

    def covering(self, pairs: Pairs) -> set[Fact] | None:
        """Early facts that cover all the pairs, or None if one is not covered."""
        if not self._equated:
            facts: set[Any] = set(map(self._covered.get, pairs))
            return None if None in facts or True in pairs.values() else facts
        found: set[Fact] = set()
        for pair, are_equal in pairs.items():
            if (path := self._path(pair, are_equal)) is None:
                return None
            found.update(path)
        return found

    def denies(self, claim: Bool) -> bool:
        """Whether a claim that has pairs can fail, if the graph is all that is known."""
        parts = () if self._is_tangled else conjuncts(claim)
        return any(self.covering(self.pairs(p) or {}) is None and self.guards(p) is not None for p in parts)

    def breaking(self, pairs: Pairs) -> dict[Any, Any] | None:
        """Changes to a model of all 1s that keep the graph's facts, but break one of the pairs."""
        for (a, b), are_equal in pairs.items():
            if self._path((a, b), are_equal) is None:
                smaller, larger = sorted(map(self._equals, (a, b)), key=len)
                return sizes(smaller, 2) | ({} if are_equal else sizes(larger, 3))
        return None

    def _path(self, pair: Pair, are_equal: bool) -> list[Fact] | None:
        a, b = pair
        if not are_equal and pair in self._covered:
            return [self._covered[pair]]
        if are_equal and not (self._equal.get(a) and self._equal.get(b)):
            return None
        from_a = self._equals(a)
        if b in from_a or are_equal:
            return _way_back(from_a, b) if b in from_a else None
        from_b = self._equals(b)
        for x, y in _crossed(from_a, from_b):
            if fact := self._covered.get((x, y)):
                x, y = (x, y) if x in from_a else (y, x)
                return [*_way_back(from_a, x), fact, *_way_back(from_b, y)]
        return None

    def _equals(self, source: Term) -> _Ways:
        """The sources that equal this one, nearest first, each with the step back towards it."""
        ways: _Ways = {source: None}
        pending = [source]
        for current in pending:
            for other, fact in self._equal.get(current, ()):
                if other not in ways:
                    ways[other] = current, fact
                    pending.append(other)
        return ways


def _way_back(ways: _Ways, source: Term) -> list[Fact]:
    facts = []
    while step := ways[source]:
        source = step[0]
        facts.append(step[1])
    return facts
