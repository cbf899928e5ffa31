"""The options that every command on programs takes."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from shapecheck.errors import InputError, suggestion
from shapecheck.prover import DEFAULT_BUDGET

Texts = str | Sequence[str]
InputShapes = Texts | Mapping[str, str | Sequence[int | str | None]]


class CommonOptions(TypedDict, total=False):
    assume: Texts
    """Conditions to take as given."""
    inputs: InputShapes
    """Names or sizes for dimensions: `"x: batch, 3"`, or `{"x": ["batch", 3]}`."""
    entry: str | None
    """The function to start from. By default, each public one."""
    min_dim: int | None
    """The smallest extent. By default 0 in MLIR and 1 in ONNX."""
    split_input_file: bool
    trust_ops: Texts
    """Ops without an encoding, and `@declarations`, to take at their declared types."""
    encodings: Texts
    """Python files to run first, which encode ops of your own."""
    budget: int
    """The solver's steps for each query."""


class Options(NamedTuple):
    assume: tuple[str, ...]
    inputs: dict[str, list[int | str | None]]
    entry: str | None
    min_dim: int | None
    split_input_file: bool
    trust_ops: frozenset[str]
    budget: int


def texts(given: Texts) -> tuple[str, ...]:
    if not isinstance(given, str | os.PathLike | Iterable):
        raise TypeError(f"this option takes text, or a list of texts, not a {type(given).__name__}")
    return (given,) if isinstance(given, str | os.PathLike) else tuple(given)


def checked_budget(budget: int) -> int:
    if not 0 < budget < 2**32:
        raise InputError("the budget must be from 1 to 2^32 - 1 solver steps")
    return budget


def is_overflow_error(overflow: str) -> bool:
    if overflow not in ("limit", "error"):
        raise InputError(f"overflow must be 'limit' or 'error', not {overflow!r}")
    return overflow == "error"


def parse_options(given: CommonOptions) -> Options:
    known = list(CommonOptions.__annotations__)
    for name in given:
        if name not in known:
            raise TypeError(f"there is no option '{name}'{suggestion(name, known)}")
    for path in texts(given.get("encodings", ())):
        from shapecheck.analyses.user_encodings import load_encodings

        load_encodings(path)
    min_dim, entry = given.get("min_dim"), given.get("entry")
    if min_dim is not None and not 0 <= min_dim < 2**31:
        raise InputError("the smallest extent must be from 0 to 2^31 - 1")
    return Options(
        texts(given.get("assume", ())),
        _parse_inputs(given.get("inputs", ())),
        entry and entry.removeprefix("@"),
        min_dim,
        given.get("split_input_file", False),
        frozenset(texts(given.get("trust_ops", ()))),
        checked_budget(given.get("budget", DEFAULT_BUDGET)),
    )


def _parse_inputs(given: InputShapes) -> dict[str, list[int | str | None]]:
    pairs = given.items() if isinstance(given, Mapping) else map(_name_and_dimensions, texts(given))
    inputs: dict[str, list[int | str | None]] = {}
    for written, dimensions in pairs:
        name = written.strip().removeprefix("%")
        if name in inputs:
            raise InputError(f"--input gives the dimensions of {name} twice")
        entries = _split(dimensions) if isinstance(dimensions, str) else dimensions
        inputs[name] = [_entry(name, entry) for entry in entries]
    return inputs


def _name_and_dimensions(text: str) -> tuple[str, str]:
    name, colon, dimensions = text.rpartition(":")
    if not colon or not name.strip():
        raise InputError(f"--input '{text}' must have the form 'x: batch, 3, 224, 224'")
    return name, dimensions


def _split(dimensions: str) -> list[str]:
    text = dimensions.strip()
    if re.fullmatch(r"\[.*\]|\([^()]*\)", text):
        text = text[1:-1]
    # A comma inside parentheses belongs to a call, such as max(a, b).
    return re.split(r",(?![^()]*\))", text.strip().removesuffix(",")) if text.strip() else []


def _entry(name: str, entry: int | str | None) -> int | str | None:
    if isinstance(entry, str):
        entry = entry.strip()
        if entry in ("?", "_"):
            return None
        if re.fullmatch(r"-?[0-9]{1,30}", entry):
            entry = int(entry)
    elif entry is not None:
        entry = operator.index(entry)
    if entry == "" or (isinstance(entry, int) and not 0 <= entry < 2**63):
        raise InputError(f"--input for {name} has '{entry}' where a size, a name or ? is needed")
    return entry
