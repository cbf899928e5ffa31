"""Restate needs in few, short clauses. Every step keeps their conjunction the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from shapecheck import terms as t
from shapecheck.analyses.conditions.broadcasting import in_groups, in_pairs, is_pair
from shapecheck.analyses.conditions.choices import as_alternatives
from shapecheck.analyses.conditions.factoring import factored
from shapecheck.analyses.conditions.fitting import fitted, length_of
from shapecheck.analyses.conditions.guesses import size_of
from shapecheck.analyses.conditions.needs import Clause, Need
from shapecheck.analyses.conditions.samples import LONGEST_PERIOD
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Extents, Int, Symbol, Term, intervals

_MOST_SYMBOLS_SAMPLED = 8
_MOST_GROUPS_FITTED = 24
_MOST_UNDECIDED = 8
_SHARE_OF_BUDGET = 4
"""A step that takes long to prove is better split into cases, or left out."""
_LARGEST_STEPPED = 60


def shortened(needs: Sequence[Need], order: Sequence[Symbol | Extents], budget: int) -> list[Clause]:
    """`order` lists the input symbols. Where two are equal, the earlier one is used."""
    budget = max(budget // _SHARE_OF_BUDGET, 1)
    equations, rest = _solved(list(in_pairs([Clause(need.condition, (need,)) for need in needs])), order)
    rest = _simplified(rest, budget)
    # What holds of each symbol alone is linear as a rule, and its short form makes the rest easier.
    alone = _fitted_groups([c for c in rest if len(t.symbols_of(c.condition)) == 1], order, budget)
    joint = [clause for clause in rest if len(t.symbols_of(clause.condition)) != 1]
    rest = _tightened(alone)
    if joint:
        rest = _fitted_groups(_simplified(rest + joint, budget), order, budget)
    kept = in_groups(_tightened(_independent(equations + rest, budget)))
    return [clause for group in _groups(kept) for clause in as_alternatives(group, budget)]


def _fitted_groups(clauses: list[Clause], order: Sequence[Symbol | Extents], budget: int) -> list[Clause]:
    shorter, fits = [], 0
    for group in _groups(clauses):
        short = None
        if fits < _MOST_GROUPS_FITTED and _is_worth_fitting(group):
            fits += 1
            used = {unknown for clause in group for unknown in t.symbols_of(clause.condition)}
            short = fitted(group, [u for u in order if u in used and isinstance(u, Symbol)], budget)
        shorter += group if short is None else min(short, group, key=_total_length)
    return shorter


def _total_length(clauses: list[Clause]) -> int:
    return sum(length_of(clause.condition) for clause in clauses)


def _restated(clause: Clause, condition: Bool) -> Iterator[Clause]:
    return (clause._replace(condition=part) for part in t.conjuncts(condition))


def _solved(
    clauses: Sequence[Clause], order: Sequence[Symbol | Extents]
) -> tuple[list[Clause], list[Clause]]:
    """The linear equations, and the other clauses with the symbols that those fix replaced."""
    rank = {unknown: index for index, unknown in enumerate(order)}
    equations: list[Clause] = []
    values: dict[Symbol, Int] = {}
    rest, count = list(clauses), -1
    while count < len(equations):
        pending, rest, count = rest, [], len(equations)
        for written in pending:
            for clause in _restated(written, t.substitute(written.condition, values)):
                if solution := _solution(clause.condition, rank):
                    values = {u: t.substitute(value, solution) for u, value in values.items()} | solution
                    equations.append(clause)
                else:
                    rest.append(clause)
    return equations, rest


def _solution(condition: Bool, rank: dict[Any, int]) -> dict[Symbol, Int]:
    if isinstance(condition, bool) or condition.kind != "zero":
        return {}
    coefficients, _ = t.linear_parts(difference := condition.args[0])
    if not all(isinstance(term, Symbol) for term in coefficients):
        return {}
    unknown: Any = max(coefficients, key=lambda term: (abs(coefficients[term]) == 1, rank[term]))
    weight = coefficients[unknown]
    return {unknown: unknown - weight * difference} if abs(weight) == 1 else {}


def _is_plain(condition: Bool) -> bool:
    """Whether it is one comparison or broadcast that nobody would write shorter."""
    if isinstance(condition, bool) or is_pair(condition):
        return True
    return condition.kind in ("nonneg", "zero", "not") and all(
        term.kind in ("symbol", "sum", "zero") for term in t.walk(condition.args)
    )


def _simplified(clauses: list[Clause], budget: int) -> list[Clause]:
    """Each clause in the light of the plain ones and of those before it."""
    prover = Prover(budget)
    kept: list[Clause] = []
    multiples: dict[Term, Int] = {}
    for clause in sorted(clauses, key=lambda clause: not _is_plain(clause.condition)):
        if prover.obviously(clause.condition):
            continue
        forms = [clause.condition]
        if multiples:
            forms.append(t.transform(clause.condition, lambda term, _: multiples.get(term)))
        simpler = min((*forms, *map(prover.simplify, forms)), key=size_of)
        for part in _restated(clause, factored(simpler, prover)):
            if not prover.obviously(part.condition):
                kept.append(part)
                prover.assume(part.condition)
                multiples.update(_as_multiple(part.condition))
    return sorted(kept, key=lambda clause: min((source.position for source in clause.sources), default=0))


def _as_multiple(condition: Bool) -> dict[Term, Int]:
    """What `h // 4 == 7*(h // 28)` lets us write for `h // 4`, so that later products cancel."""
    if isinstance(condition, bool) or condition.kind != "zero":
        return {}
    coefficients, constant = t.linear_parts(difference := condition.args[0])
    units = [term for term, weight in coefficients.items() if abs(weight) == 1]
    if constant or len(coefficients) != 2 or len(units) != 1 or units[0].kind != "div":
        return {}
    return {units[0]: units[0] - coefficients[units[0]] * difference}


def _tightened(clauses: list[Clause]) -> list[Clause]:
    """Each bound on a symbol moved in to a size that is accepted: `h >= 16` where `h % 16 == 0`."""
    alone: dict[object, list[Clause]] = defaultdict(list)
    for clause in clauses:
        alone[t.symbols_of(clause.condition)].append(clause)
    return [_tight(clause, alone[t.symbols_of(clause.condition)]) for clause in clauses]


def _tight(bound: Clause, beside: list[Clause]) -> Clause:
    if isinstance(bound.condition, bool) or bound.condition.kind != "nonneg":
        return bound
    coefficients, constant = t.linear_parts(bound.condition.args[0])
    unknown, sign = next(iter(coefficients.items()))
    if len(coefficients) != 1 or not isinstance(unknown, Symbol):
        return bound
    sources = {id(need): need for need in bound.sources}
    is_small = sum(size_of(clause.condition) for clause in beside) < _LARGEST_STEPPED
    for step in range(LONGEST_PERIOD if is_small else 0):
        size = sign * (step - constant)
        if not intervals.contains(t.bounds(unknown), size):
            break
        broken = next((c for c in beside if not t.evaluate(c.condition, {unknown: size})), None)
        if broken is None:
            return Clause(t.ge(sign * unknown, sign * size), tuple(sources.values()))
        sources |= {id(need): need for need in broken.sources}
    return bound


def _can_be_sampled(condition: Bool) -> bool:
    unknowns = t.symbols_of(condition)
    return 0 < len(unknowns) <= _MOST_SYMBOLS_SAMPLED and all(isinstance(u, Symbol) for u in unknowns)


def _groups(clauses: list[Clause]) -> Iterator[list[Clause]]:
    """Clauses that share symbols go together, or those with the same symbols if that would be too many."""
    linked: dict[object, frozenset[object]] = {}
    for clause in clauses:
        if _can_be_sampled(clause.condition):
            joined = frozenset().union(*(linked.get(u, (u,)) for u in t.symbols_of(clause.condition)))
            linked.update(dict.fromkeys(joined, joined))
    groups: dict[object, list[Clause]] = defaultdict(list)
    for clause in clauses:
        unknowns = t.symbols_of(clause.condition)
        together = linked[next(iter(unknowns))] if _can_be_sampled(clause.condition) else None
        groups[together if together and len(together) <= _MOST_SYMBOLS_SAMPLED else unknowns].append(clause)
    return iter(groups.values())


def _is_worth_fitting(group: list[Clause]) -> bool:
    conditions = [clause.condition for clause in group]
    if not all(map(_can_be_sampled, conditions)):
        return False
    if not all(map(_is_plain, conditions)):
        return True
    return len(group) > 1 and not all(map(is_pair, conditions))


def _independent(clauses: list[Clause], budget: int) -> list[Clause]:
    """Without those that follow from the rest, longest first; only `False` if they contradict each other."""
    prover, undecided = Prover(budget), 0

    def without_implied(some: list[Clause]) -> list[Clause]:
        nonlocal undecided
        if len(some) > 1:
            early, late = some[: len(some) // 2], some[len(some) // 2 :]
            late = beside(early, late)
            return beside(late, early) + late
        if not some or undecided > _MOST_UNDECIDED:
            return some
        verdict = prover.decide(some[0].condition).verdict
        undecided += verdict == "unknown"
        return [] if verdict == "proved" else some

    def beside(given: list[Clause], some: list[Clause]) -> list[Clause]:
        with prover.scope():
            for clause in given:
                prover.assume(clause.condition)
            return without_implied(some)

    kept = without_implied(sorted(clauses, key=lambda clause: length_of(clause.condition)))
    for clause in kept:
        prover.assume(clause.condition, clause)
    if prover.consistent() is False:
        return [Clause(False, tuple(need for clause in prover.needed(False) for need in clause.sources))]
    return kept
