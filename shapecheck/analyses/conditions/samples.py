"""Sample inputs, on which conditions are evaluated all at once. A set of rows is the bits of an integer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, compress, pairwise
from math import lcm
from random import Random
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.sampling import column_of
from shapecheck.terms import Bool, Int, Model, Symbol, Term, intervals

Point = tuple[int, ...]

LONGEST_PERIOD = 1024

_RANDOM_ROWS = 400
_MOST_CELLS = 6_000_000
"""Rows times terms, past which only single points are added."""
_MOST_EDGES = 2
_STEPS_PER_SEARCH = 16
_DIGITS = bytes.maketrans(b"\0\1", b"01")


def period_of(terms: Sequence[Term | bool], unknown: Symbol) -> int:
    """A step of the symbol that moves each quotient by a constant a whole number on."""
    periods: dict[Term, int] = {}
    for term in t.walk(terms):
        if unknown in t.symbols_of(term):
            period = lcm(*(periods.get(arg, 1) for arg in term.args))
            if term.kind == "div" and isinstance(divisor := term.args[1], int):
                period = period * divisor if period * divisor <= LONGEST_PERIOD else lcm(period, divisor)
            periods[term] = period
    combined = 1
    for period in sorted(set(periods.values())):
        combined = both if (both := lcm(combined, period)) <= LONGEST_PERIOD else combined
    return combined


class Samples:
    def __init__(self, unknowns: Sequence[Symbol], conditions: Sequence[Bool]) -> None:
        self.unknowns = unknowns
        self.points: list[Point] = []
        self.everything = self.accepted = 0
        terms = t.walk(conditions)
        self.periods = [period_of(terms, unknown) for unknown in unknowns]
        self._goal = t.and_(*conditions)
        self._most_rows = _MOST_CELLS // max(len(terms), 300)
        self._landmarks = _landmarks(terms)
        self._is_accepted: dict[Point, bool] = {}
        self._batches: list[dict[Any, list[Any]]] = []
        self._rows: dict[Bool, tuple[int, int]] = {}  # With the number of batches that they cover.
        self._random = Random(0)
        self._add(self._random_point() for _ in range(_RANDOM_ROWS))
        for anchor in self.anchors():
            self._explore(anchor)

    def rows(self, condition: Bool) -> int:
        """The rows on which the condition holds."""
        if isinstance(condition, bool):
            return self.everything if condition else 0
        rows, done = self._rows.get(condition, (0, 0))
        for batch in self._batches[done:]:
            truths = bytes(self._evaluated(condition, batch))
            rows = rows << len(truths) | int(truths.translate(_DIGITS), 2)
        self._rows[condition] = rows, len(self._batches)
        return rows

    def values(self, x: Int, rows: int) -> set[int]:
        chosen = map("1".__eq__, f"{rows:0{len(self.points)}b}")
        return set(
            compress(chain.from_iterable(self._evaluated(x, batch) for batch in self._batches), chosen)
        )

    def model(self, point: Point) -> Model:
        return dict(zip(self.unknowns, point))

    def point_in(self, rows: int) -> Point:
        return self.points[-rows.bit_length()]

    def anchors(self) -> list[Point]:
        """Accepted points: one clear of the special small sizes, and the smallest."""
        accepted = list(compress(self._is_accepted, self._is_accepted.values()))
        if not accepted:
            return []
        clear = [2 * period + 3 for period in self.periods]
        ordinary = max(accepted, key=lambda p: (sum(map(min, p, clear)), len(set(p)), -sum(map(abs, p))))
        return list(dict.fromkeys((ordinary, min(accepted, key=lambda point: sum(map(abs, point))))))

    def include(self, model: Model) -> None:
        """Add a point that the prover found, and its surroundings."""
        point = tuple(t.evaluate(unknown, model) for unknown in self.unknowns)
        self._add([point])
        self._explore(point)

    def _explore(self, anchor: Point) -> None:
        """Vary one symbol at a time, and then combine the values that were accepted."""
        if len(self.points) > self._most_rows:
            return
        lines = [self._line(anchor, axis) for axis in range(len(anchor))]
        self._add(chain.from_iterable(lines))
        for axis, line in enumerate(lines):
            self._find_edges(axis, line)
        good = [
            [point[axis] for point in line if self._is_accepted[point]] or [anchor[axis]]
            for axis, line in enumerate(lines)
        ]
        if len(anchor) > 1:
            choose = self._random.choice
            reaches = (choose((2, 4, 16, None)) for _ in range(_RANDOM_ROWS // 2))
            self._add(tuple(choose(values[:reach]) for values in good) for reach in reaches)

    def _line(self, anchor: Point, axis: int) -> list[Point]:
        unknown, period, here = self.unknowns[axis], self.periods[axis], anchor[axis]
        near = period + 4
        values = {*range(-8, 2 * period + 12), *range(here - near, here + near)}
        values.update(here + sign * (period << power) for power in range(0, 34, 2) for sign in (-1, 1))
        values.update(mark + step for mark in self._landmarks for step in (-1, 0, 1))
        return [_moved(anchor, axis, value) for value in sorted({_within(unknown, v) for v in values})]

    def _find_edges(self, axis: int, line: list[Point]) -> None:
        """Close in on each far bound, in steps that keep every remainder."""
        period = self.periods[axis]
        start = next((point[axis] for point in line if self._is_accepted[point]), 0)
        alike = [point for point in line if (point[axis] - start) % period == 0]
        for low, high in list(self._changes(alike))[-_MOST_EDGES:]:
            while (steps := (high[axis] - low[axis]) // period) > 1:
                stride = period * max(steps // _STEPS_PER_SEARCH, 1)
                between = [_moved(low, axis, value) for value in range(low[axis], high[axis], stride)]
                self._add(between)
                low, high = next(self._changes([*between, high]))
            self._add(_moved(low, axis, value) for value in range(low[axis], high[axis]))

    def _changes(self, points: list[Point]) -> Iterator[tuple[Point, Point]]:
        return ((a, b) for a, b in pairwise(points) if self._is_accepted[a] != self._is_accepted[b])

    def _random_point(self) -> Point:
        random = self._random
        reach, is_aligned = random.choice((2, 4, 8, 40, 160, 1024)), random.random() < 0.5

        def value(unknown: Symbol, period: int) -> int:
            size = random.randint(0, reach)
            if is_aligned and period > 1:
                size = period * (size % 9)
            return _within(unknown, -size if (unknown.low or 0) < 0 and random.random() < 0.2 else size)

        return tuple(map(value, self.unknowns, self.periods))

    def _add(self, points: Iterator[Point] | list[Point]) -> None:
        fresh = [point for point in dict.fromkeys(points) if point not in self._is_accepted]
        if fresh:
            batch: dict[Any, list[Any]] = dict(zip(self.unknowns, map(list, zip(*fresh))))
            self._is_accepted.update(zip(fresh, self._evaluated(self._goal, batch)))
            self._batches.append(batch)
            self.points += fresh
            self.everything = (1 << len(self.points)) - 1
            self.accepted = self.rows(self._goal)

    def _evaluated(self, x: Int | Bool, batch: dict[Any, list[Any]]) -> list[Any]:
        count = len(batch[self.unknowns[0]])
        if isinstance(x, int):
            return [x] * count
        if x not in batch:
            for term in t.walk((x,), batch):
                batch[term] = column_of(term, batch, count, {}, {})
        return batch[x]


def _moved(point: Point, axis: int, value: int) -> Point:
    return (*point[:axis], value, *point[axis + 1 :])


def _within(unknown: Symbol, value: int) -> int:
    return intervals.nearest((unknown.low, unknown.high), value)


def _landmarks(terms: list[Term]) -> list[int]:
    """The largest constants, near which something may change."""
    constants = {abs(term.data[-1]) for term in terms if term.kind == "sum"}
    constants.update(abs(arg) for term in terms for arg in term.args if isinstance(arg, int))
    return sorted(constants)[-16:]
