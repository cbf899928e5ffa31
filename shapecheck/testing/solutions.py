"""Walk the solutions of a condition one symbol at a time, so that no choice leads to a dead end.

Each choice is a number from 0, and a smaller number gives a smaller value. That is what makes draws shrink.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isqrt, prod
from typing import Any, NamedTuple, Protocol

from shapecheck import terms as t
from shapecheck.prover import Prover
from shapecheck.prover.facts import nearest_first
from shapecheck.terms import Bool, Extents, Int, Model, Shape, Symbol, Unranked

_USUAL_LARGEST = 64
_USUAL_RANK = 4
_USUAL_ELEMENTS = 1 << 20
_LISTED = 8
"""So many of a symbol's smallest values are listed, and are the likeliest. Larger ones are aimed at."""
_SCANNED = 8
_LARGEST_FACTORED = 1 << 36
_STEP_BUDGET = 100_000


class Chooser(Protocol):
    def number(self, largest: int, /) -> int: ...

    def order(self, symbols: Sequence[Symbol], /) -> Sequence[Symbol]: ...


class Bounds(NamedTuple):
    """Strict where given. Otherwise values stay small unless the condition needs more."""

    max_dim: int | None
    max_rank: int | None
    max_elements: int | None


class Solutions:
    def __init__(
        self, condition: Bool, wanted: Sequence[Shape], tensors: Sequence[Shape], bounds: Bounds
    ) -> None:
        """Every symbol in `wanted` gets a value. `tensors` are the shapes whose element counts matter."""
        parts = [part for shape in wanted for part in (shape if isinstance(shape, tuple) else (shape,))]
        found = t.walk(parts)
        self._sequences = [term for term in found if isinstance(term, Unranked)]
        self._ranks = list({s.rank: None for s in self._sequences if isinstance(s.rank, Symbol)})
        self._symbols = [term for term in found if isinstance(term, Symbol) and term not in self._ranks]
        self._tensors, self._bounds = tensors, bounds
        self.condition = t.and_(condition, *self._strict_bounds())

    def _strict_bounds(self) -> Iterable[Bool]:
        max_dim, max_rank, max_elements = self._bounds
        if max_rank is not None:
            yield from (t.le(rank, max_rank) for rank in self._ranks)
        if max_elements is not None:
            yield from (t.le(t.element_count(shape), max_elements) for shape in self._tensors)
        if max_dim is not None:
            yield from (t.le(s, max_dim) for s in (*self._symbols, *self._ranks) if s.extent)
            yield from (_at_most(shape, max_dim) for shape in self._sequences if shape.args[1].extent)

    def draw(self, chooser: Chooser) -> Model | None:
        """A solution, or None where the solver gave up."""
        model: dict[Any, Any] = {}
        condition = self.condition
        for rank in self._ranks:
            own = _part_about(rank, condition)
            if not (ranks := _ranks(own, rank, self._bounds.max_rank)):
                return None
            model[rank] = ranks[chooser.number(len(ranks) - 1)]
            condition = t.substitute(condition, {rank: model[rank]})
        entries = {s.args[1]: _entries(s.args[1], t.evaluate(s.rank, model)) for s in self._sequences}
        flat = _Walk(
            _flattened(condition, entries),
            [_flattened(t.substitute(shape, model), entries) for shape in self._tensors],
            self._bounds,
        )
        values = flat.solve([*self._symbols, *(s for row in entries.values() for s in row)], chooser)
        if values is None:
            return None
        rows = {extents: dict(enumerate(map(values.get, row))) for extents, row in entries.items()}
        return values | model | rows


class _Walk:
    """Fixes plain symbols in turn, and always holds a solution that agrees with the choices so far."""

    def __init__(self, condition: Bool, tensors: Sequence[Shape], bounds: Bounds) -> None:
        self._condition, self._tensors, self._max_dim = condition, tensors, bounds.max_dim
        self._keeps_small = bounds.max_dim is None and bounds.max_elements is None
        self._solution: dict[Any, Any] = {}
        self._most_elements = _USUAL_ELEMENTS

    def solve(self, symbols: Sequence[Symbol], chooser: Chooser) -> dict[Any, Any] | None:
        smallest = _solution(self._condition)
        if smallest is None:
            return None
        self._solution = dict(smallest)
        self._most_elements = max(_USUAL_ELEMENTS, 4 * self._elements(smallest))
        # Whichever goes first has the most freedom.
        for unknown in chooser.order(symbols):
            self._solution |= self._choose(unknown, chooser)
            self._condition = t.substitute(self._condition, {unknown: self._solution[unknown]})
        return self._solution

    def _choose(self, unknown: Symbol, chooser: Chooser) -> Model:
        own = _part_about(unknown, self._condition)
        beside = [abs(self._solution.get(u, 0)) for u in t.symbols_of(own) if isinstance(u, Symbol)]
        strict, usual = self._max_dim if unknown.extent else None, max([_USUAL_LARGEST, *beside])
        signs = (1, -1) if unknown.low is None or unknown.low < 0 else (1,)
        sides = [(sign, *_listed(own, unknown, sign, strict, usual)) for sign in signs]
        if sides := [side for side in sides if side[1]]:
            sign, listed, largest = sides[chooser.number(len(sides) - 1)]
            further = largest - listed[-1] if len(listed) == _LISTED and chooser.number(1) else 0
            choice = chooser.number(len(listed) - 1 + further)
            for tried in (choice >> shift for shift in range(choice.bit_length() + 1)):
                aim = listed[-1] + tried - (len(listed) - 1)
                size = listed[tried] if tried < len(listed) else _next(own, unknown, sign, aim, largest)
                value = sign * (listed[-1] if size is None else size)
                rest = _solution(_fixed(own, unknown, value))
                if rest is not None and self._is_small(changes := {**rest, unknown: value}):
                    return changes
        return {unknown: t.evaluate(unknown, self._solution)}

    def _is_small(self, changes: Model) -> bool:
        return not self._keeps_small or self._elements({**self._solution, **changes}) <= self._most_elements

    def _elements(self, model: Model) -> int:
        return max((prod(t.evaluate(shape, model)) for shape in self._tensors), default=1)


def _at_most(shape: Unranked, largest: int) -> Bool:
    return t.every_position(shape.rank, lambda position: t.le(t.extent_from_back(shape, position), largest))


def _entries(extents: Extents, rank: int) -> tuple[Symbol, ...]:
    """A plain symbol for each position, from the back."""
    return tuple(
        t.symbol(f"{extents.name}[-{position + 1}]", extents.low, extents.high, extent=extents.extent)
        for position in range(rank)
    )


def _flattened(x: Any, entries: dict[Extents, tuple[Symbol, ...]]) -> Any:
    def entry(term: t.Term, args: list[Any]) -> Int | None:
        return t.extent_from_back(entries[args[0]][::-1], args[1]) if term.kind == "at" else None

    return t.transform(x, entry) if entries else x


def _part_about(unknown: Symbol, condition: Bool) -> Bool:
    """The conjuncts that a choice of this symbol can affect."""
    touching: dict[Any, list[Bool]] = {}
    for part in t.conjuncts(condition):
        for mentioned in t.symbols_of(part):
            touching.setdefault(mentioned, []).append(part)
    return t.and_(*nearest_first([unknown], lambda u: touching.get(u, ()), t.symbols_of))


def _fixed(condition: Bool, unknown: Symbol, value: int) -> Bool:
    return t.substitute(condition, {unknown: value})


@lru_cache(maxsize=1 << 10)
def _divisors(condition: Bool, unknown: Symbol) -> list[int] | None:
    """The only candidates, where an equation makes the symbol divide a number. Z3 is slow at factoring."""
    for part in t.conjuncts(condition):
        if isinstance(part, t.BoolTerm) and part.kind == "zero":
            monomials, number = t.linear_parts(part.args[0])
            if 0 < abs(number) <= _LARGEST_FACTORED and all(unknown in t.factors_of(m) for m in monomials):
                small = [size for size in range(1, isqrt(abs(number)) + 1) if number % size == 0]
                return sorted({*small, *(abs(number) // size for size in small)})
    return None


@lru_cache(maxsize=1 << 14)
def _solution(condition: Bool) -> Model | None:
    if isinstance(condition, bool):
        return {} if condition else None
    prover = Prover(_STEP_BUDGET)
    prover.assume(condition)
    model = prover.counterexample(False)
    if model is None:
        return None
    return {u: t.default_value(u) for u in t.symbols_of(condition) if isinstance(u, Symbol)} | dict(model)


def _ranks(condition: Bool, rank: Symbol, strict: int | None) -> list[int]:
    first = _next(condition, rank, 1, 0, strict)
    if first is None:
        return []
    highest = max(_USUAL_RANK, first + 1) if strict is None else strict
    return [size for size in range(first, highest + 1) if _next(condition, rank, 1, size, size) is not None]


@lru_cache(maxsize=1 << 12)
def _listed(
    condition: Bool, unknown: Symbol, sign: int, strict: int | None, usual: int
) -> tuple[list[int], int]:
    """The smallest magnitudes that the symbol can take with this sign, and the largest one to look for."""
    found: list[int] = []
    size = _next(condition, unknown, sign, 0 if sign > 0 else 1, strict)
    while size is not None:
        found.append(size)
        size = _next(condition, unknown, sign, size + 1, strict) if len(found) < _LISTED else None
    if not found:
        return [], 0
    largest = max(usual, _LISTED * found[0], found[-1]) if strict is None else strict
    _, high = t.bounds(sign * unknown)
    return found, largest if high is None else min(largest, high)


@lru_cache(maxsize=1 << 14)
def _next(condition: Bool, unknown: Symbol, sign: int, low: int, high: int | None) -> int | None:
    """The smallest magnitude from `low` to `high` that some solution gives the symbol."""
    magnitude = sign * unknown
    least, most = t.bounds(magnitude)
    low = low if least is None else max(low, least)
    high = min((bound for bound in (high, most) if bound is not None), default=None)
    if (divisors := _divisors(condition, unknown)) is not None:
        sizes = (size for size in divisors if low <= size and (high is None or size <= high))
        return next(
            (size for size in sizes if _solution(_fixed(condition, unknown, sign * size)) is not None), None
        )
    for size in range(low, low + _SCANNED):
        if high is not None and size > high:
            return None
        rest = _fixed(condition, unknown, sign * size)
        if _solution(rest) is not None:
            return size
        low = size + 1
        if rest is not False:
            break

    def within(start: int, end: int | None) -> int | None:
        model = _solution(t.and_(condition, t.ge(magnitude, start), end is None or t.le(magnitude, end)))
        return None if model is None else t.evaluate(magnitude, model) if unknown in model else start

    best = within(low, high)
    # The prover's models are small, so one more question usually shows that this is the smallest.
    if best is None or best == low or (better := within(low, best - 1)) is None:
        return best
    best = better
    while low < best:
        middle = (low + best) // 2
        if (better := within(low, middle)) is None:
            low = middle + 1
        else:
            best = better
    return best
