"""Input dimensions that the shape assertions declare to be one, as JAX does each time a name repeats."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapecheck.analyses.dimension_names import Names, has_name, input_sizes
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.interpreter.trace import Event, Trace
from shapecheck.terms import Bool, Int, Symbol, conjuncts, linear_in, substitute, symbols_of


class Ties(NamedTuple):
    twins: dict[Symbol, Symbol]
    """For a dimension without a name, the one that stands for it."""
    events: dict[Symbol, Event]
    """The assertion behind each."""

    def renamed(self, names: Names) -> Names:
        return names | {size: names[twin] for size, twin in self.twins.items()}


def ties_of(entry: EntryPoint, trace: Trace) -> Ties:
    sizes, ties = input_sizes(entry), Ties({}, {})
    first_equal_to: dict[Int, Symbol] = {size: size for size in sizes}
    for event in trace.events:
        if event.kind != "contract" or event.scope.guard is not True or event.scope.iteration:
            continue
        for part in conjuncts(event.condition):
            for size, value in _solutions(substitute(part, ties.twins), sizes):
                twin = first_equal_to.setdefault(value, size)
                twin = ties.twins.get(twin, twin)
                if twin is not size and not has_name(size) and size not in ties.twins.values():
                    ties.twins[size], ties.events[size] = twin, event
                    break
    return ties


def _solutions(condition: Bool, sizes: list[Symbol]) -> Iterator[tuple[Symbol, Int]]:
    """Each size that an equation gives a formula for, from the last argument to the first."""
    if isinstance(condition, bool) or condition.kind != "zero":
        return
    used = symbols_of(condition)
    for size in reversed(sizes):
        line = linear_in(condition.args[0], size) if size in used else None
        if line and line[0] in (1, -1) and not isinstance(line[1], int):
            yield size, -line[0] * line[1]
