"""The error for bad usage or input."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    """Where something stands: a line and column of a text, or a node of a graph."""

    file: str
    line: int | None = None
    column: int | None = None
    text: str = ""
    """The whole source line."""
    node: str | None = None

    def __str__(self) -> str:
        if self.node is not None:
            return f"{self.file}: node {self.node}"
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)


class InputError(ValueError):
    """The input or the options are wrong. The command line reports it with exit status 2."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


def suggestion(name: str, known: list[str]) -> str:
    """A "did you mean" clause to append to a message, or nothing."""
    import difflib

    close = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    return f"; did you mean '{close[0]}'?" if close else ""
