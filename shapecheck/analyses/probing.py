"""Look for a failing input by running small ones, where the solver's models do not replay."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.interpreter.inputs import named
from shapecheck.terms import Extents, Model, Symbol, default_value, symbols_of

_SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 33, 65, 130, 0)
_POSITIONS = range(max(_SIZES))
_SHRUNK_POSITIONS = 8


def probe(entry: EntryPoint, fails: Callable[[Model], bool], most_runs: int) -> Model | None:
    """A shrunk model on which `fails` is true."""
    unknowns = _input_symbols(entry)
    for _, model in zip(range(most_runs if unknowns else 1), _candidates(unknowns)):
        if fails(model):
            return _shrunk(model, fails, most_runs)
    return None


def _input_symbols(entry: EntryPoint) -> list[Symbol | Extents]:
    found = {unknown for size in entry.inputs.names.values() for unknown in symbols_of(size)}
    for _, value in named(entry.function, entry.inputs.arguments):
        found |= symbols_of(value.shape) | symbols_of(() if value.contents is None else value.contents)
    return sorted(found, key=lambda unknown: (unknown.name, isinstance(unknown, Symbol)))


def _candidates(unknowns: list[Symbol | Extents]) -> Iterator[dict[Any, Any]]:
    def model(draw: Callable[[], int]) -> dict[Any, Any]:
        return {
            u: _clamped(u, draw()) if isinstance(u, Symbol) else {p: _clamped(u, draw()) for p in _POSITIONS}
            for u in unknowns
        }

    for size in _SIZES:
        yield model(lambda size=size: size)  # type: ignore[misc]
    generator = random.Random(0)
    while True:
        yield model(lambda: generator.choice((*_SIZES, 1, 1, 2, -1)))


def _clamped(unknown: Symbol | Extents, value: int) -> int:
    value = value if unknown.low is None else max(value, unknown.low)
    return value if unknown.high is None else min(value, unknown.high)


def _shrunk(model: dict[Any, Any], fails: Callable[[Model], bool], most_runs: int) -> Model:
    for unknown in list(model):
        for candidate in islice(_simpler(unknown, model[unknown]), most_runs):
            if fails({**model, unknown: candidate}):
                model = {**model, unknown: candidate}
                break
    for unknown in [unknown for unknown in model if isinstance(unknown, Extents)]:
        for position in list(model[unknown])[:_SHRUNK_POSITIONS]:
            tries = range(default_value(unknown), model[unknown][position])
            models = ({**model, unknown: {**model[unknown], position: size}} for size in tries[:most_runs])
            model = next(filter(fails, models), model)
    return model


def _simpler(unknown: Symbol | Extents, value: Any) -> Iterator[Any]:
    if isinstance(unknown, Extents):
        yield {}
    elif value != default_value(unknown):
        yield default_value(unknown)
        yield from range(default_value(unknown) + 1, value)
