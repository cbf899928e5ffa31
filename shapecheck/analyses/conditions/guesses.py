"""Short comparisons that may tell accepted samples from rejected ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, groupby
from math import gcd
from typing import Any

from shapecheck import terms as t
from shapecheck.analyses.conditions.samples import Samples
from shapecheck.terms import Bool, BoolTerm, Int, IntTerm, Term

_LARGEST_GUESS = 20
"""In terms. Anything larger is no short form."""
_MOST_COMPARISONS = 400
_MOST_QUANTITIES = 30
_MOST_RUNS = 4


def size_of(x: Bool | Int) -> int:
    return len(t.walk((x,)))


class Guesser:
    """Describes the accepted values of each quantity that the conditions compare."""

    def __init__(self, samples: Samples, conditions: Sequence[Bool]) -> None:
        self._samples = samples
        self._terms = t.walk(conditions)
        small = [term for term in self._terms if isinstance(term, BoolTerm) and _is_small(term)]
        special = [t.eq(unknown, size) for unknown in samples.unknowns for size in (0, 1)]
        pairs = [t.eq(a, b) for a, b in combinations(samples.unknowns, 2)]
        written: list[Bool] = [*special, *pairs, *small[:_MOST_COMPARISONS]]
        self._written = [*written, *map(t.not_, written)]
        differences = [part for term in self._terms for part in _compared(term)]
        self._differences = tuple(dict.fromkeys(differences))[:_MOST_COMPARISONS]
        self._quantities: dict[IntTerm, int] = {}  # With the period of each.

    def guesses(self) -> list[Bool]:
        samples = self._samples
        self._add_quantities()
        ordinary = samples.accepted
        for unknown in samples.unknowns:
            ordinary = ordinary & samples.rows(t.ge(unknown, 2)) or ordinary
        found = list(self._written)
        for quantity, period in [*zip(samples.unknowns, samples.periods), *self._quantities.items()]:
            seen = samples.values(quantity, samples.everything)
            for rows in {samples.accepted: None, ordinary: None}:
                accepted = samples.values(quantity, rows)
                if accepted and accepted != seen:
                    found += _ranges(quantity, accepted, seen)
                    found += _remainders(quantity, accepted, period)
        return [guess for guess in dict.fromkeys(found) if not isinstance(guess, bool)]

    def _add_quantities(self) -> None:
        """A choice such as a broadcast hides a short quantity, which shows once a sample picks an arm."""
        samples = self._samples
        rejected = samples.everything & ~samples.accepted
        points = [*samples.anchors(), *([samples.point_in(rejected)] if rejected else [])]
        resolved: list[Any] = [t.resolve(self._differences, samples.model(point)) for point in points]
        found = chain.from_iterable(resolved)
        quantities = dict.fromkeys(_without_constant(x) for x in found if isinstance(x, IntTerm))
        fresh = [x for x in quantities if x not in self._quantities and _relates_symbols(x) and _is_small(x)]
        for quantity in sorted(fresh, key=size_of)[: _MOST_QUANTITIES if not self._quantities else 4]:
            divisors = (
                term.args[1]
                for term in self._terms
                if term.kind == "div" and t.symbols_of(term) == t.symbols_of(quantity)
            )
            self._quantities[quantity] = max((d for d in divisors if isinstance(d, int)), default=1)


def _is_small(term: Term) -> bool:
    return term.height <= _LARGEST_GUESS // 2 and len(t.walk((term,))) <= _LARGEST_GUESS


def _relates_symbols(x: Any) -> bool:
    return len(t.symbols_of(x)) > 1


def _compared(term: Term) -> list[Int]:
    if term.kind in ("nonneg", "zero", "div"):
        return [term.args[0]]
    if term.kind in ("min", "max", "compatible"):
        return [term.args[0] - term.args[1], *term.args]
    return []


def _without_constant(x: IntTerm) -> Any:
    coefficients, _ = t.linear_parts(x)
    scale = gcd(*coefficients.values()) * (1 if next(iter(coefficients.values())) > 0 else -1)
    return t.from_parts({term: weight // scale for term, weight in coefficients.items()}, 0)


def _between(x: Int, low: int, high: int) -> Bool:
    return t.eq(x, low) if low == high else t.and_(t.ge(x, low), t.le(x, high))


def _runs(accepted: set[int], seen: set[int]) -> list[tuple[bool, int, int]]:
    """Each stretch of values that are all accepted or all rejected, with its ends."""
    stretches = ((holds, list(run)) for holds, run in groupby(sorted(seen), accepted.__contains__))
    return [(holds, run[0], run[-1]) for holds, run in stretches]


def _ranges(x: Int, accepted: set[int], seen: set[int]) -> Iterator[Bool]:
    yield t.le(x, max(accepted))
    runs = _runs(accepted, seen)
    if len(runs) <= 2 * _MOST_RUNS:
        yield t.or_(*[_between(x, low, high) for holds, low, high in runs if holds])
    for holds, low, high in runs[: 2 * _MOST_RUNS]:
        if holds:
            yield from (t.ge(x, low), t.le(x, high), _between(x, low, high))
        elif low == high:
            yield t.ne(x, low)


def _remainders(x: Int, accepted: set[int], period: int) -> Iterator[Bool]:
    """For each modulus, the remainders of all accepted values, and of those past the small exceptions."""
    smallest = min(accepted)
    for values in (accepted, {value for value in accepted if value > smallest + period}):
        for modulus in range(2, min(period, max(values, default=0) - smallest) + 1):
            if period % modulus == 0:
                runs = _runs({value % modulus for value in values}, set(range(modulus)))
                if len(runs) <= 2 * _MOST_RUNS:
                    yield _remainder_in(x % modulus, runs)


def _remainder_in(remainder: Int, runs: list[tuple[bool, int, int]]) -> Bool:
    gaps = [(low, high) for holds, low, high in runs if not holds]
    if len(gaps) == 1 and gaps[0][0] == gaps[0][1] and runs[-1][2] > 1:
        return t.ne(remainder, gaps[0][0])
    return t.or_(*[_between(remainder, low, high) for holds, low, high in runs if holds])
