"""A chain of broadcasts asks only that certain pairs of input sizes are equal or 1."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from shapecheck import terms as t
from shapecheck.analyses.conditions.needs import Clause
from shapecheck.prover.facts import in_order
from shapecheck.terms import Bool, BoolTerm, Symbol

_MOST_SIZES = 40


def is_pair(condition: Bool) -> bool:
    """Whether it says that two symbols broadcast."""
    if isinstance(condition, bool) or condition.kind != "compatible":
        return False
    return all(isinstance(side, Symbol) for side in condition.args)


def broadcast_sizes(condition: Bool) -> list[Symbol]:
    """The symbols, if all that the condition says is that three or more broadcast together."""
    sizes = [unknown for unknown in in_order(t.symbols_of(condition)) if isinstance(unknown, Symbol)]
    pairs = t.conjuncts(condition)
    is_complete = len(sizes) > 2 and len(pairs) == len(sizes) * (len(sizes) - 1) // 2
    return sizes if is_complete and all(map(is_pair, pairs)) else []


def in_pairs(clauses: list[Clause]) -> Iterator[Clause]:
    """The result of a broadcast that has passed is compatible with whatever each of its operands is."""
    known: set[Bool] = {True}
    for clause in clauses:
        condition, pairs = clause.condition, [clause.condition]
        if isinstance(condition, BoolTerm) and condition.kind == "compatible":
            left, right = map(_operands, condition.args)
            inner = (t.compatible(*pair) for side in (left, right) for pair in combinations(side, 2))
            if left and right and known.issuperset(inner):
                pairs = [t.compatible(a, b) for a in left for b in right]
        for pair in pairs:
            if pair not in known:
                known.add(pair)
                yield clause._replace(condition=pair)


def _operands(size: t.Int) -> list[Symbol]:
    terms = t.walk((size,), enters=lambda term: term.kind == "stretched")
    symbols = [term for term in terms if isinstance(term, Symbol)]
    is_pure = all(
        isinstance(term, Symbol) or (term.kind == "stretched" and not isinstance(term.args[1], int))
        for term in terms
    )
    return symbols if is_pure and len(symbols) <= _MOST_SIZES else []


def in_groups(clauses: list[Clause]) -> list[Clause]:
    """With one clause for each set of sizes that all broadcast with each other."""
    uncovered = {clause.condition: clause for clause in clauses if is_pair(clause.condition)}
    partners: dict[Symbol, dict[Symbol, None]] = defaultdict(dict)
    for pair in uncovered:
        a, b = pair.args  # type: ignore[union-attr]
        partners[a][b] = partners[b][a] = None
    grouped = [clause for clause in clauses if not is_pair(clause.condition)]
    while uncovered:
        members = list(next(iter(uncovered)).args)  # type: ignore[union-attr]
        for other in partners[members[0]]:
            if all(other in partners[member] for member in members):
                members.append(other)
        pairs = [t.compatible(*pair) for pair in combinations(members, 2)]
        sources = [need for pair in pairs if pair in uncovered for need in uncovered.pop(pair).sources]
        grouped.append(Clause(t.and_(*pairs), tuple(sources)))
    return grouped
