"""Which sizes are accepted, as one or two symbols vary and the others stay."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, pairwise
from math import isqrt
from typing import Any, NamedTuple

from shapecheck.analyses.dimension_names import dimension_names
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.pages.sections import Cell, SizeMap
from shapecheck.prover import Prover
from shapecheck.terms import (
    Bool,
    Extents,
    Symbol,
    Term,
    and_,
    default_value,
    evaluate,
    not_,
    symbols_of,
    walk,
)

_SIDE = 24
_STRIP = 96
_MOST_AXES = 4
_MOST_CANDIDATES = 12
_WORK = 1_500_000
"""Terms evaluated for the maps of one entry point."""
_UNDECIDED = Cell("undecided")


class Gate(NamedTuple):
    """Where the first false condition stands decides a cell."""

    condition: Bool
    otherwise: Cell
    guard: Bool = True
    """Where this is false, so that the condition is moot, it need not be one of the inputs alone."""


def size_maps(entry: EntryPoint, gates: Sequence[Gate], passed: Cell) -> list[SizeMap]:
    """The most telling first. `passed` is the outcome where every gate is open."""
    names = dimension_names(entry)
    firsts: dict[Bool, Gate] = {}
    for gate in (_on_inputs(gate, names) for gate in gates):
        firsts.setdefault(gate.condition, gate)
    gates = list(firsts.values())
    deciding: Any = tuple(gate.condition for gate in gates if gate.otherwise.outcome != "undecided")
    used = symbols_of(deciding)
    # An element of an unranked shape has no name of its own to put on an axis.
    candidates = [each for each in names if each in used and isinstance(each, Symbol)][:_MOST_CANDIDATES]
    size = len(walk(tuple(gate.condition for gate in gates))) + 1
    side = min(_SIDE, isqrt(_WORK // size // 2))
    if not candidates or side < 4:
        return []
    plotter = _Plotter(gates, passed, _base(entry, gates), names)
    strips = {axis: plotter.map(axis, None, side) for axis in candidates}
    axes = sorted(candidates, key=lambda axis: -_variety(strips[axis]))[:_MOST_AXES]
    axes = [axis for axis in candidates if axis in axes and _variety(strips[axis])] or axes[:2]
    if len(axes) == 1:
        maps = [plotter.map(axes[0], None, min(_STRIP, side * side))]
    else:
        pairs = sorted(combinations(axes, 2), key=lambda pair: -sum(_variety(strips[axis]) for axis in pair))
        affordable = pairs[: max(_WORK // (size * side * side), 1)]
        maps = [plotter.map(across, down, side) for down, across in affordable]
    return sorted((each for each in maps if _decides(each)), key=lambda each: -_variety(each))


def _on_inputs(gate: Gate, names: dict[Any, str]) -> Gate:
    """A condition on data or on an iteration leaves the outcome open wherever it is reached."""
    if all(unknown in names for unknown in symbols_of(gate.condition)):
        return gate
    is_plain = all(unknown in names for unknown in symbols_of(gate.guard))
    return Gate(not_(gate.guard) if is_plain else False, Cell("undecided", gate.otherwise.key))


def _base(entry: EntryPoint, gates: Sequence[Gate]) -> dict[Any, Any]:
    """A small input that is accepted, or else one that is at least not excluded."""
    prover = Prover(entry.options.budget)
    for outcomes in (("rejected", "excluded"), ("excluded",)):
        wanted = and_(*[gate.condition for gate in gates if gate.otherwise.outcome in outcomes])
        if (model := prover.counterexample(not_(wanted))) is not None:
            return dict(model)
    return {}


def _variety(plot: SizeMap) -> int:
    """How often neighbours differ."""
    lines = [*plot.cells, *zip(*plot.cells)]
    return sum(a.outcome != b.outcome for line in lines for a, b in pairwise(line))


def _decides(plot: SizeMap) -> bool:
    return any(cell.outcome != "undecided" for row in plot.cells for cell in row)


class _Plotter:
    def __init__(
        self, gates: Sequence[Gate], passed: Cell, base: dict[Any, Any], names: dict[Any, str]
    ) -> None:
        self._gates = gates
        self._passed = passed
        self._base = base
        self._names = names
        self._used = symbols_of(tuple[Any, ...](gate.condition for gate in gates))

    def map(self, across: Symbol, down: Symbol | None, count: int) -> SizeMap:
        columns, rows = self._window(across, count), range(1) if down is None else self._window(down, count)
        cells = [
            [self._cell({**self._base, across: x, **({} if down is None else {down: y})}) for x in columns]
            for y in rows
        ]
        fixed = {
            name: self._shown(unknown)
            for unknown, name in self._names.items()
            if unknown in self._used and unknown is not across and unknown is not down
        }
        return SizeMap(
            self._names[across], columns, None if down is None else self._names[down], rows, cells, fixed
        )

    def _value(self, unknown: Symbol) -> int:
        return int(self._base.get(unknown, default_value(unknown)))

    def _shown(self, unknown: Symbol | Extents) -> int | list[int]:
        if isinstance(unknown, Symbol):
            return self._value(unknown)
        length = f"len({self._names[unknown]})"
        rank = next((self._value(each) for each, name in self._names.items() if name == length), 0)
        given = self._base.get(unknown, {})
        rank = (
            max([rank, *(position + 1 for position in given)]) if length not in self._names.values() else rank
        )
        return [given.get(position, default_value(unknown)) for position in reversed(range(min(rank, _SIDE)))]

    def _window(self, axis: Symbol, count: int) -> range:
        """From the smallest size if the base is near it, and else around the base."""
        centre = self._value(axis)
        start = centre - count // 2
        if axis.low is not None and (start < axis.low or centre < axis.low + count):
            start = axis.low
        return range(start, start + count if axis.high is None else min(start + count, axis.high + 1))

    def _cell(self, model: dict[Any, Any]) -> Cell:
        done: dict[Term, Any] = {}
        try:
            shut = (gate.otherwise for gate in self._gates if not evaluate(gate.condition, model, done))
            return next(shut, self._passed)
        except OverflowError:
            return _UNDECIDED
