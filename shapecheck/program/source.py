"""A file's text, and the way from an offset to a line and column."""

from __future__ import annotations

from bisect import bisect_right

from shapecheck.errors import Place


class Source:
    """The text exactly as saved, line endings included, so that a rewrite can leave it alone."""

    __slots__ = ("_line_starts", "name", "text")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._line_starts = [0]

    def line(self, offset: int) -> int:
        starts = self._line_starts
        # Lines are indexed only as far as asked: most runs never need one.
        while starts[-1] <= offset and (end := self.text.find("\n", starts[-1])) >= 0:
            starts.append(end + 1)
        return bisect_right(starts, offset)

    def place(self, offset: int) -> Place:
        line = self.line(offset)
        start = self._line_starts[line - 1]
        end = self.text.find("\n", start)
        text = self.text[start : end if end >= 0 else None].rstrip("\r")
        return Place(self.name, line, offset - start + 1, text)
