"""Models written out as inputs, briefly where a function has many arguments."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Container
from functools import cached_property
from typing import Any

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.replay import as_counterexample, concrete_inputs
from shapecheck.analyses.results import Counterexample
from shapecheck.program import Block, Function, Region
from shapecheck.terms import Model, symbols_of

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
        entry = self._entry
        positions = sorted({position for unknown in changes for position in self._positions.get(unknown, ())})
        function, inputs, everyone = entry.function, entry.inputs, entry.function.arguments
        part = object.__new__(EntryPoint)
        body = Region([Block([everyone[position] for position in positions], [])])
        part.function = Function(function.name, function.op, body, (), ())
        part.inputs = inputs._replace(arguments=[inputs.arguments[p] for p in positions], names={}, facts=[])
        return self._written(part, ChainMap(dict(changes), self._base))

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
