"""The shortest conjunction of guesses that accepts and rejects the same samples as the program."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from shapecheck.analyses.conditions.samples import Samples
from shapecheck.terms import Bool, disjuncts, or_

_MOST_CLAUSES = 24
_WIDEST_CLAUSE = 5
_GOOD_ENOUGH = 48
"""A costlier comparison may be beaten by a disjunction."""


class _Option(NamedTuple):
    condition: Bool
    covers: int
    cost: int


def shortest_conjunction(
    samples: Samples,
    guesses: Sequence[Bool],
    conditions: Sequence[Bool],
    cost: Callable[[Bool], int],
    kept: Sequence[Bool],
    banned: Container[Bool],
) -> list[Bool]:
    """It includes `kept`, and falls back on the program's own `conditions` where no guess will do."""
    accepted, rejected = samples.accepted, samples.everything & ~samples.accepted
    for condition in kept:
        rejected &= samples.rows(condition)
    by_rows: dict[int, Bool] = {}
    for guess in sorted(guesses, key=cost):
        if guess not in banned:
            by_rows.setdefault(samples.rows(guess), guess)
    literals = [_Option(guess, rows, cost(guess)) for rows, guess in by_rows.items() if rows & accepted]
    clauses = [literal.condition for literal in literals if not accepted & ~literal.covers]
    literals = [literal for literal in literals if accepted & ~literal.covers]

    # A disjunction is built for a rejected row, from guesses that are false there.
    unexplained = rejected
    for clause in clauses:
        if len(disjuncts(clause)) == 1 and cost(clause) <= _GOOD_ENOUGH:
            unexplained &= samples.rows(clause)
    for attempt in range(_MOST_CLAUSES):
        if not unexplained:
            break
        row = unexplained & -unexplained if attempt % 2 else 1 << unexplained.bit_length() - 1
        unexplained &= ~row
        usable = [literal for literal in literals if not literal.covers & row]
        arms = _cheapest_cover(accepted, usable)
        if arms and len(arms) <= _WIDEST_CLAUSE:
            clauses.append(or_(*[arm.condition for arm in arms]))
            clauses.append(or_(*[_strictest_like(arm, usable, accepted) for arm in arms]))
            unexplained &= samples.rows(clauses[-1]) if attempt % 4 else unexplained
    allowed = [clause for clause in dict.fromkeys(clauses) if clause not in banned]
    options = [_Option(c, rejected & ~samples.rows(c), cost(c)) for c in (*allowed, *conditions)]
    return [*kept, *(option.condition for option in _cheapest_cover(rejected, options) or ())]


def _strictest_like(arm: _Option, literals: list[_Option], accepted: int) -> Bool:
    alike = (literal for literal in literals if not arm.covers & accepted & ~literal.covers)
    return min(alike, key=lambda literal: ((literal.covers & ~accepted).bit_count(), literal.cost)).condition


def _cheapest_cover(rows: int, options: list[_Option]) -> list[_Option] | None:
    """A greedy cover, improved by doing without each of its members in turn."""
    options = [option for option in options if option.covers & rows]
    best = _greedy_cover(rows, options)
    whole = [option for option in options if not rows & ~option.covers]
    rivals = [[min(whole, key=lambda option: option.cost)]] if whole else []
    for member in best[:_WIDEST_CLAUSE] if best else ():
        rivals.append(_greedy_cover(rows, [option for option in options if option is not member]) or [])
    if best is None:
        return None
    return min((best, *filter(None, rivals)), key=lambda cover: sum(option.cost for option in cover))


def _greedy_cover(rows: int, options: list[_Option]) -> list[_Option] | None:
    chosen: list[_Option] = []
    left = rows
    while left:
        options = [option for option in options if option.covers & left]
        if not options:
            return None
        chosen.append(max(options, key=lambda option: (option.covers & left).bit_count() / option.cost))
        left &= ~chosen[-1].covers
    for option in sorted(chosen, key=lambda option: -option.cost):
        left = rows
        for other in chosen:
            left &= ~other.covers if other is not option else left
        if not left:
            chosen.remove(option)
    return chosen
