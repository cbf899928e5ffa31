"""What a page is made of. One section is one entry point, or one file for `dedupe`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from shapecheck.analyses.results import Counterexample
from shapecheck.analyses.values.results import ValueShape

Key = int
"""A row: the number of a line, or of a node."""

Status = Literal[
    "refuted", "unknown", "unjudged", "limit", "bounded", "assumed", "proved", "required", "kept", "removed"
]
"""In the order in which they win where ops share a line. `bounded` is proved where nothing overflows."""

Outcome = Literal["accepted", "rejected", "excluded", "undecided"]


class Row(NamedTuple):
    key: Key
    text: str
    node: str | None = None
    status: Status | None = None
    values: Sequence[ValueShape] = ()


class Run(NamedTuple):
    """A counterexample, replayed."""

    values: dict[Key, list[ValueShape]]
    """What each row that ran gave last."""
    path: frozenset[Key]
    """The rows that compute the operands of the op that fails."""


class Remark(NamedTuple):
    status: Status
    message: str
    key: Key | None = None
    details: Sequence[str] = ()
    links: Sequence[tuple[str, Key]] = ()
    """Other rows, each with the words that lead to it."""
    example: Counterexample | None = None
    run: Run | None = None


class Cell(NamedTuple):
    outcome: Outcome
    key: Key | None = None
    """The row that decides it."""


class SizeMap(NamedTuple):
    across: str
    columns: range
    down: str | None
    rows: range
    cells: list[list[Cell]]
    fixed: dict[str, int | list[int]]
    """What the other inputs are."""


class Section(NamedTuple):
    file: str
    function: str
    status: Status | None
    headline: str
    rows: Sequence[Row]
    remarks: Sequence[Remark] = ()
    maps: Sequence[SizeMap] = ()
    notes: Sequence[str] = ()
