"""Complete reasoning about "equal, or 1" by truth tables.

If facts say only that extents are equal or compatible, and a claim that two are can fail, then it fails with
every extent 1, 2 or 3: keep the 1s, send one side to 2 and all else to 3. So for a small group of symbols, a
condition is a bit for each such assignment.
"""

from functools import cache
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import Fact, Unknown, in_order
from shapecheck.terms import Bool, BoolTerm, Symbol, Term, intervals

_USUAL_WIDTH = 8
_WIDEST = 10
_MOST_TABLES = 64


@cache
def _slots(width: int) -> list[tuple[int, int]]:
    """For each of this many symbols, the assignments in which it is 2 and those in which it is 3."""
    slots = []
    for slot in range(width):
        run = 3**slot
        twos = int(("0" * run + "1" * run + "0" * run) * 3 ** (width - slot - 1), 2)
        slots.append((twos, twos << run))
    return slots


class _Group:
    """Symbols that facts connect, those facts in order, and, while in use, their truth tables."""

    __slots__ = ("allowed", "everything", "parts", "symbols", "table")

    def __init__(self, first: Symbol) -> None:
        self.symbols = [first]
        self.parts: list[tuple[BoolTerm, Fact]] = []
        self.table: dict[Any, Any] = {}
        self.allowed: list[int] = []  # What the first 1, 2, 3... parts allow.
        self.everything = 0

    def refresh(self) -> int:
        """Bring the tables up to date, and return the assignments that the facts allow."""
        parts, allowed = self.parts, self.allowed
        while parts and not parts[-1][1].live:
            parts.pop()
        del allowed[len(parts) :]
        if self.symbols[-1] not in self.table:
            width = max(len(self.symbols), _USUAL_WIDTH)
            if self.everything.bit_length() != 3**width:
                self.forget()
                self.everything = (1 << 3**width) - 1
            self.table.update(zip(self.symbols, _slots(width)))
            self.table[1] = 0, 0
        current = allowed[-1] if allowed else self.everything
        for condition, _ in parts[len(allowed) :]:
            narrower = current & self.truth(condition)
            current = current if narrower == current else narrower
            allowed.append(current)
        return current

    def forget(self) -> None:
        self.table.clear()
        self.allowed.clear()

    def truth(self, condition: BoolTerm) -> int:
        table = self.table
        if condition not in table:
            is_ready = (
                condition.kind == "compatible" and condition.args[0] in table and condition.args[1] in table
            )
            for term in (condition,) if is_ready else t.walk((condition,), table):
                table[term] = self._entry(term)
        truth: int = table[condition]
        return truth

    def _entry(self, term: Term) -> Any:
        table = self.table
        if term.kind == "sum":
            return None
        if term.kind == "not":
            return self.everything ^ table[term.args[0]]
        if term.kind in ("and", "or"):
            result = table[term.args[0]]
            for arg in term.args[1:]:
                result = result & table[arg] if term.kind == "and" else result | table[arg]
            return result
        a, b = _equated(term) or (1, 1) if term.kind == "zero" else term.args
        (a2, a3), (b2, b3) = table[a], table[b]
        if term.kind == "stretched":
            ones = self.everything ^ (a2 | a3)
            return a2 | (ones & b2), a3 | (ones & b3)
        return self.everything ^ (
            (a2 & b3) | (a3 & b2) if term.kind == "compatible" else (a2 ^ b2) | (a3 ^ b3)
        )


def _equated(zero: Term) -> tuple[Any, Any] | None:
    p = zero.args[0]
    if p.kind != "sum":
        return None
    return (p.args[0], 1) if p.data == (1, -1) else p.args if p.data == (1, -1, 0) else None


class _Cluster:
    """Symbols that any facts have connected, with the earliest fact that tables cannot stand in for."""

    __slots__ = ("members", "obstacle")

    def __init__(self, first: Unknown) -> None:
        self.members = [first]
        self.obstacle: Fact | None = None

    def obstruct(self, fact: Fact | None) -> None:
        current = self.obstacle
        if (
            fact is not None
            and fact.live
            and (current is None or not current.live or fact.index < current.index)
        ):
            self.obstacle = fact


class Broadcasts:
    def __init__(self) -> None:
        self._groups: dict[Unknown, _Group] = {}
        self._clusters: dict[Unknown, _Cluster] = {}
        self._recent: dict[_Group, None] = {}
        self._expressible: dict[Any, bool] = {}

    def is_expressible(self, condition: BoolTerm) -> bool:
        known = self._expressible
        if condition.symbols is None or len(condition.symbols) > _WIDEST:
            return False
        if condition not in known:
            for term in t.walk((condition,), known, _may_be_expressible):
                known[term] = _may_be_expressible(term) and all(
                    arg == 1 or known.get(arg) for arg in term.args
                )
        return known[condition]

    def add(self, fact: Fact) -> None:
        for condition in t.conjuncts(fact.condition):
            if isinstance(condition, bool):
                continue
            cluster = self._cluster_of(condition)
            group = self._group_of(condition) if self.is_expressible(condition) else None
            if group is not None:
                while group.parts and not group.parts[-1][1].live:
                    group.parts.pop()
                del group.allowed[len(group.parts) :]
                group.parts.append((condition, fact))
            elif (cluster.obstacle is None or not cluster.obstacle.live) and not _holds_when_small(condition):
                cluster.obstruct(fact)

    def _cluster_of(self, condition: BoolTerm) -> _Cluster:
        clusters = self._clusters
        found = {clusters.get(u) or clusters.setdefault(u, _Cluster(u)) for u in t.symbols_of(condition)}
        largest = found.pop() if len(found) == 1 else max(found, key=lambda cluster: len(cluster.members))
        for cluster in found - {largest}:
            largest.members += cluster.members
            largest.obstruct(cluster.obstacle)
            clusters.update(dict.fromkeys(cluster.members, largest))
        return largest

    def _group_of(self, condition: BoolTerm) -> _Group | None:
        groups = self._groups
        symbols: Any = condition.symbols
        found = set(map(groups.get, symbols))
        if len(found) == 1 and None not in found:
            return found.pop()
        joined = list({groups.get(u) or _Group(u): None for u in in_order(symbols)})  # type: ignore[arg-type]
        if sum(len(group.symbols) for group in joined) > _WIDEST:
            return None
        largest = max(joined, key=lambda group: len(group.symbols))
        for group in joined:
            if group is not largest:
                largest.symbols += group.symbols
                if group.parts:
                    parts = [part for part in largest.parts + group.parts if part[1].live]
                    largest.parts = sorted(parts, key=lambda part: part[1].index)
                    largest.allowed.clear()
        groups.update(dict.fromkeys(largest.symbols, largest))
        return largest

    def _open(self, claim: BoolTerm) -> tuple[_Group, int] | None:
        """The group of a claim that has a truth table, and the assignments that its facts allow."""
        group = self._group_of(claim) if has_table_form(claim) and self.is_expressible(claim) else None
        if group is None:
            return None
        if group not in self._recent:
            self._recent[group] = None
            if len(self._recent) > _MOST_TABLES:
                oldest = next(iter(self._recent))
                oldest.forget()
                del self._recent[oldest]
        return group, group.refresh()

    def _is_exact(self, claim: BoolTerm) -> bool:
        for unknown in t.symbols_of(claim):
            obstacle = cluster.obstacle if (cluster := self._clusters.get(unknown)) else None
            if obstacle is not None and obstacle.live:
                return False
        return True

    def decide(self, claim: BoolTerm) -> bool | None:
        """Whether a claim follows from the facts, or None if the tables cannot tell."""
        opened = self._open(claim)
        if opened is None:
            return None
        group, allowed = opened
        if allowed & group.truth(claim) == allowed:
            return True
        return False if self._is_exact(claim) else None

    def counterexample(self, claim: BoolTerm) -> dict[Unknown, int]:
        """Values for the group of a claim that `decide` refuted, with as many 1s as a greedy choice finds."""
        opened = self._open(claim)
        assert opened is not None
        group, allowed = opened
        failing = allowed ^ (allowed & group.truth(claim))
        values: dict[Unknown, int] = {}
        for unknown in group.symbols:
            twos, threes = group.table[unknown]
            failing = (failing ^ (failing & (twos | threes))) or failing
        for member in in_order(group.symbols):
            twos, threes = group.table[member]
            values[member] = 2 if failing & twos else 3 if failing & threes else 1
            failing = failing & twos or failing
        return values

    def needed(self, claims: list[BoolTerm]) -> list[Fact] | None:
        """A minimal set of labelled facts that proves all the claims, or None if the tables cannot tell."""
        if len(claims) > _MOST_TABLES // 2:
            return None
        if not all(self._open(claim) and self._is_exact(claim) for claim in claims):
            return None
        failing: list[int] = []
        truths: dict[Fact, list[tuple[int, int]]] = {}
        for index, claim in enumerate(claims):
            group, _ = self._open(claim)  # type: ignore[misc]
            left = group.everything ^ group.truth(claim)
            for condition, fact in group.parts:
                if fact.label is None:
                    left &= group.table[condition]
                else:
                    truths.setdefault(fact, []).append((index, group.table[condition]))
            failing.append(left)
        candidates = sorted(truths, key=lambda fact: fact.index)
        core: list[Fact] = []
        # The fact that completes a proof from the core and the earliest others is one that it needs.
        while any(failing):
            left_over = list(failing)
            for position, fact in enumerate(candidates):
                for index, truth in truths[fact]:
                    left_over[index] &= truth
                if not any(left_over):
                    del candidates[position:]
                    break
            else:
                return None
            core.append(fact)
            for index, truth in truths[fact]:
                failing[index] &= truth
        return core[::-1]


def has_table_form(claim: BoolTerm) -> bool:
    """Whether failing takes at most one pair of extents told apart, which three values allow."""
    if claim.kind == "compatible":
        return True
    pairs = 0
    for case in claim.args if claim.kind == "or" else (claim,):
        equated = _equated(case) if case.kind == "zero" else None
        if case.kind == "compatible" or (equated is not None and equated[1] != 1):
            pairs += 1
        elif equated is None and not _is_not_one(case):
            return False
    return pairs <= 1


def _is_not_one(term: Term) -> bool:
    return term.kind == "not" and term.args[0].kind == "zero" and term.args[0].args[0].data == (1, -1)


def _admits_small(unknown: Term) -> bool:
    return isinstance(unknown, Symbol) and all(intervals.contains(t.bounds(unknown), n) for n in (1, 3))


def _may_be_expressible(term: Term) -> bool:
    if term.kind == "zero":
        return _equated(term) is not None
    if term.kind == "sum":
        return term.data in ((1, -1), (1, -1, 0))
    if term.kind in ("compatible", "stretched"):
        return all(not isinstance(arg, int) and arg.kind != "sum" for arg in term.args)
    return term.kind in ("and", "or") or _admits_small(term) or _is_not_one(term)


def _holds_when_small(condition: BoolTerm) -> bool:
    """Whether a fact, such as a limit on an element count, holds whenever every symbol is 1, 2 or 3."""
    unknowns = t.symbols_of(condition)
    if condition.kind != "nonneg" or condition.height > 4 or not all(map(_admits_small, unknowns)):
        return False
    small: dict[Any, t.Int] = {u: t.symbol(str(index), 1, 3) for index, u in enumerate(unknowns)}
    result: Bool = t.substitute(condition, small)
    return result is True
