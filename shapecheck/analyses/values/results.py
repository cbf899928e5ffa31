"""What `shapes` finds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from shapecheck.analyses.values.observing import Observation, Sighting
from shapecheck.analyses.values.quantities import Quantity, Reading
from shapecheck.errors import InputError, suggestion
from shapecheck.interpreter.values import Tensor
from shapecheck.terms import Int

Written: TypeAlias = "list[int | str] | str"
"""An integer or a Python expression for each entry, or one expression for a list of unknown length."""


class Case(NamedTuple):
    """What a value is, in one or more of the calls and iterations that compute it."""

    shape: Written
    contents: Written | None
    """Row-major elements. None where they are not followed."""
    valid: bool | str = True
    """When it is not an error shape or poison."""
    members: tuple[Case, ...] = ()
    """The parts of a tuple."""


class ValueShape:
    __slots__ = ("_observation", "_seen", "cases", "function", "kind", "line", "name", "node")

    def __init__(
        self,
        name: str,
        function: str,
        kind: str,
        line: int | None,
        node: str | None,
        cases: tuple[Case, ...],
        observation: Observation,
        seen: Sequence[tuple[Sighting, Tensor]],
    ) -> None:
        self.name = name
        self.function = function
        self.kind = kind
        """Of its declared type: tensor, int, shape, size, witness and so on."""
        self.line = line
        self.node = node
        self.cases = cases
        """One, unless calls or iterations differ. Empty if the walk does not reach the value."""
        self._observation = observation
        self._seen = seen

    def __repr__(self) -> str:
        return f"<{self.name} in @{self.function}: {', '.join(str(case.shape) for case in self.cases)}>"

    @property
    def shape(self) -> Written | None:
        """None unless there is one shape in all cases."""
        return _common([case.shape for case in self.cases])

    @property
    def contents(self) -> Written | None:
        """None unless they are followed, and the same in all cases."""
        return _common([case.contents for case in self.cases])

    def dim(self, axis: int) -> Quantity:
        return self._quantity(lambda tensor: tensor.shape, axis, "axis")

    def element(self, position: int = 0) -> Quantity:
        """One of the row-major elements of an integer tensor, one extent of a shape, or a scalar itself."""
        return self._quantity(
            lambda tensor: None if tensor.element.is_bool else tensor.contents, position, "integer element"
        )

    def _quantity(self, entries_of: Callable[[Tensor], Any], index: int, noun: str) -> Quantity:
        def entry(tensor: Tensor) -> Int:
            entries = entries_of(tensor)
            if not isinstance(entries, tuple) or not -len(entries) <= index < len(entries):
                raise InputError(f"{self.name} has no known {noun} {index}")
            found: Int = entries[index]
            return found

        if not self._seen:
            raise InputError(f"{self.name} is not reached")
        return Quantity(self._observation, [Reading(seen, entry(tensor)) for seen, tensor in self._seen])


def _common(options: list[Written | None]) -> Written | None:
    return options[0] if options and all(option == options[0] for option in options) else None


class Line(NamedTuple):
    """A line of the source, or a node of a graph, with the values that it defines."""

    number: int | None
    text: str
    values: tuple[ValueShape, ...]


class EqualDimensions(NamedTuple):
    size: str
    dimensions: tuple[str, ...]
    """Such as `x.shape[0]`."""


class FunctionShapes(NamedTuple):
    file: str
    function: str
    inputs: dict[str, Written]
    """The symbols for the shape of each tensor argument."""
    input_values: dict[str, Written]
    """The symbols for what the integer arguments hold."""
    outputs: list[Written] | None
    """None if the function never returns, or if only some values were asked for."""
    values: tuple[ValueShape, ...]
    lines: tuple[Line, ...]
    equal: tuple[EqualDimensions, ...]
    """Among the arguments and the results, or the values asked for, on every run that gets that far."""
    symbols: dict[str, str]
    """What each symbol that is no input stands for."""
    domain: str
    notes: tuple[str, ...]
    failure: str | None
    """Why no run gets to the end, if that is so."""


class Shapes(NamedTuple):
    results: tuple[FunctionShapes, ...]
    """One for each entry point."""

    @property
    def inputs(self) -> dict[str, Written]:
        return self._only().inputs

    @property
    def outputs(self) -> list[Written] | None:
        return self._only().outputs

    def value(self, name: str, line: int | None = None) -> ValueShape:
        """A value by its name, as in `y`, `%y` or `@callee:y`. `line` tells namesakes apart."""
        function, bare = split_name(name)
        candidates = [
            (value, value.function == result.function)
            for result in self.results
            for value in result.values
            if function in (None, value.function) and line in (None, value.line)
        ]
        named = [(value, in_entry) for value, in_entry in candidates if value.name == bare]
        found = [value for value, in_entry in named if in_entry] or [value for value, _ in named]
        if not found:
            raise no_such_value(name, [value.name for value, _ in candidates])
        if len(found) > 1:
            places = ", ".join(f"@{value.function} (line {value.line})" for value in found[:5])
            raise InputError(f"{bare} is defined in {places}; give its function, its line or an entry point")
        return found[0]

    def _only(self) -> FunctionShapes:
        if len(self.results) > 1:
            raise InputError("there are several entry points: give `entry`, or pick one of `results`")
        return self.results[0]


def split_name(name: str) -> tuple[str | None, str]:
    """The function and the value in `@function:%value`."""
    function, colon, value = name.partition(":")
    if name.startswith("@") and colon:
        return function[1:], value.removeprefix("%")
    return None, name.removeprefix("%")


def no_such_value(name: str, known: list[str]) -> InputError:
    return InputError(f"there is no value {name}{suggestion(split_name(name)[1], known)}")
