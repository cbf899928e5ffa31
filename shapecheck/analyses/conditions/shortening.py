"""Restate needs in few, short clauses. Every step keeps their conjunction the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from shapecheck import terms as t
from shapecheck.analyses.conditions.factoring import factored
from shapecheck.analyses.conditions.fitting import Clause, fitted, length_of
from shapecheck.analyses.conditions.guesses import size_of
from shapecheck.analyses.conditions.needs import Need
from shapecheck.analyses.conditions.samples import LONGEST_PERIOD
from shapecheck.prover import Prover
from shapecheck.terms import Bool, BoolTerm, Extents, Int, Symbol, Term, intervals

_MOST_SYMBOLS_SAMPLED = 8
_MOST_GROUPS_FITTED = 24
_MOST_UNDECIDED = 8
_LARGEST_STEPPED = 60


def shortened(needs: Sequence[Need], order: Sequence[Symbol | Extents], budget: int) -> list[Clause]:
    """`order` lists the input symbols. Where two are equal, the earlier one is used."""
    equations, rest = _solved(needs, order)
    rest = _simplified(rest, budget)
    clauses = [Clause(need.condition, (need,)) for need in equations]
    fits = 0
    for group in _groups(rest):
        written = [Clause(need.condition, (need,)) for need in group]
        if fits < _MOST_GROUPS_FITTED and _is_worth_fitting(group):
            fits += 1
            used = t.symbols_of(tuple(need.condition for need in group))  # type: ignore[misc]
            unknowns = [unknown for unknown in order if unknown in used and isinstance(unknown, Symbol)]
            short = fitted(group, unknowns, budget)
            written = written if short is None else min(short, written, key=_total_length)
        clauses += written
    return _tightened(_independent(clauses, budget))


def _total_length(clauses: list[Clause]) -> int:
    return sum(length_of(clause.condition) for clause in clauses)


def _restated(need: Need, condition: Bool) -> Iterator[Need]:
    return (need._replace(condition=part) for part in t.conjuncts(condition))


def _solved(needs: Sequence[Need], order: Sequence[Symbol | Extents]) -> tuple[list[Need], list[Need]]:
    """The linear equations, and the other needs with the symbols that those fix replaced."""
    rank = {unknown: index for index, unknown in enumerate(order)}
    equations: list[Need] = []
    values: dict[Symbol, Int] = {}
    rest, count = list(needs), -1
    while count < len(equations):
        pending, rest, count = rest, [], len(equations)
        for written in pending:
            for need in _restated(written, t.substitute(written.condition, values)):
                if solution := _solution(need.condition, rank):
                    values = {u: t.substitute(value, solution) for u, value in values.items()} | solution
                    equations.append(need)
                else:
                    rest.append(need)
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
    if isinstance(condition, bool):
        return True
    if condition.kind == "compatible":
        return all(isinstance(side, Symbol) for side in condition.args)
    return condition.kind in ("nonneg", "zero", "not") and all(
        term.kind in ("symbol", "sum", "zero") for term in t.walk(condition.args)
    )


def _simplified(needs: list[Need], budget: int) -> list[Need]:
    """Each need in the light of the plain ones and of those before it."""
    prover = Prover(budget)
    kept: list[Need] = []
    multiples: dict[Term, Int] = {}
    for need in sorted(needs, key=lambda need: not _is_plain(need.condition)):
        if prover.obviously(need.condition):
            continue
        forms = [need.condition]
        if multiples:
            forms.append(t.transform(need.condition, lambda term, _: multiples.get(term)))
        simpler = min((*forms, *map(prover.simplify, forms)), key=size_of)
        for part in _restated(need, factored(simpler, prover)):
            if not prover.obviously(part.condition):
                kept.append(part)
                prover.assume(part.condition)
                multiples.update(_as_multiple(part.condition))
    return sorted(kept, key=lambda need: need.position)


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
    alone: dict[object, list[Bool]] = defaultdict(list)
    for clause in clauses:
        alone[t.symbols_of(clause.condition)].append(clause.condition)

    def tight(bound: Bool) -> Bool:
        if isinstance(bound, bool) or bound.kind != "nonneg":
            return bound
        coefficients, constant = t.linear_parts(bound.args[0])
        unknown, sign = next(iter(coefficients.items()))
        if len(coefficients) != 1 or not isinstance(unknown, Symbol):
            return bound
        rest = t.and_(*alone[t.symbols_of(bound)])
        for step in range(LONGEST_PERIOD if size_of(rest) < _LARGEST_STEPPED else 0):
            size = sign * (step - constant)
            if intervals.contains(t.bounds(unknown), size) and t.evaluate(rest, {unknown: size}):
                return t.ge(sign * unknown, sign * size)
        return bound

    return [clause._replace(condition=tight(clause.condition)) for clause in clauses]


def _can_be_sampled(condition: Bool) -> bool:
    unknowns = t.symbols_of(condition)
    return 0 < len(unknowns) <= _MOST_SYMBOLS_SAMPLED and all(isinstance(u, Symbol) for u in unknowns)


def _groups(needs: list[Need]) -> Iterator[list[Need]]:
    """Needs that share symbols go together, or those with the same symbols if that would be too many."""
    linked: dict[object, frozenset[object]] = {}
    for need in needs:
        if _can_be_sampled(need.condition):
            joined = frozenset().union(*(linked.get(u, (u,)) for u in t.symbols_of(need.condition)))
            linked.update(dict.fromkeys(joined, joined))
    groups: dict[object, list[Need]] = defaultdict(list)
    for need in needs:
        unknowns = t.symbols_of(need.condition)
        together = linked[next(iter(unknowns))] if _can_be_sampled(need.condition) else None
        groups[together if together and len(together) <= _MOST_SYMBOLS_SAMPLED else unknowns].append(need)
    return iter(groups.values())


def _is_worth_fitting(group: list[Need]) -> bool:
    conditions = [need.condition for need in group]
    if not all(map(_can_be_sampled, conditions)):
        return False
    if not all(map(_is_plain, conditions)):
        return True
    return len(group) > 1 and any(isinstance(c, BoolTerm) and c.kind != "compatible" for c in conditions)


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
