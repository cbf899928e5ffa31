"""Models written out as inputs, briefly where a function has many arguments."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Container
from copy import copy
from functools import cached_property
from typing import Any

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.replay import as_counterexample, concrete_inputs
from shapecheck.analyses.results import Counterexample
from shapecheck.program import Block, Function, Region
from shapecheck.terms import Model, default_value, symbols_of

_MOST_ARGUMENTS_REPEATED = 20_000
_FEW_ARGUMENTS = 16


class InputWriter:
    """Each model is given as its changes to `base`. Unless `is_brief`, each input is written in full."""

    def __init__(self, entry: EntryPoint, base: Model, relevant: Container[object], count: int) -> None:
        self._entry = entry
        self._base = dict(base)
        self._relevant = relevant
        arguments = len(entry.function.arguments)
        self.is_brief = arguments > _FEW_ARGUMENTS and arguments * count > _MOST_ARGUMENTS_REPEATED

    @cached_property
    def base(self) -> Counterexample:
        return self._written(self._entry, self._base)

    def changed(self, changes: Model) -> Counterexample:
        """Only the arguments that the changes touch."""
        positions = sorted({position for unknown in changes for position in self._positions.get(unknown, ())})
        entry = self._entry
        function, inputs = entry.function, entry.inputs
        arguments, values = (
            [function.arguments[p] for p in positions],
            [inputs.arguments[p] for p in positions],
        )
        if all(value.contents is None and isinstance(value.shape, tuple) and value.shape for value in values):
            # Most are plain tensors, whose extents are numbers or symbols.
            shapes = {a.name: [self._size(dim, changes) for dim in v.dims] for a, v in zip(arguments, values)}
            return Counterexample(shapes, {}, {})
        part = copy(entry)
        part.function = Function(function.name, function.op, Region([Block(arguments, [])]), (), ())
        part.inputs = inputs._replace(arguments=values, names={}, facts=[])
        return self._written(part, ChainMap(dict(changes), self._base))

    def _size(self, dim: Any, changes: Model) -> int:
        if isinstance(dim, int):
            return dim
        size: int | None = changes.get(dim, self._base.get(dim))
        return default_value(dim) if size is None else size

    def whole(self, changes: Model) -> Counterexample:
        return self._written(self._entry, {**self._base, **changes})

    def _written(self, entry: EntryPoint, model: Any) -> Counterexample:
        return as_counterexample(entry, concrete_inputs(entry, model, self._relevant))

    @cached_property
    def _positions(self) -> dict[object, list[int]]:
        """The arguments that each symbol occurs in."""
        found: dict[object, list[int]] = {}
        for position, argument in enumerate(self._entry.inputs.arguments):
            parts = [argument]
            for part in parts:
                parts += part.members
                for unknown in symbols_of(part.shape) | symbols_of(
                    () if part.contents is None else part.contents
                ):
                    found.setdefault(unknown, []).append(position)
        return found
