"""Edits to a file's text, collected in any order and applied in one pass."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shapecheck.program import Op, Source, Value
from shapecheck.readers.mlir.cursor import STRING, VALUE
from shapecheck.readers.mlir.spans import operand_spans

_blanks = re.compile(r"[ \t]*").match
_rest_of_line = re.compile(r"[ \t]*(//[^\r\n]*)?\r?\n").match
_STRING_OR_COMMENT = re.compile(rf"{STRING}|(//[^\r\n]*)")
_UNPRINTABLE = re.compile(r'["\\\x00-\x1f\x7f\udc80-\udcff]')


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class Edits:
    """Offsets are those of the original text. An edit inside a replaced or deleted span is dropped."""

    def __init__(self, source: Source) -> None:
        self.text = source.text
        first_break = self.text.find("\n")
        self.newline = "\r\n" if first_break > 0 and self.text[first_break - 1] == "\r" else "\n"
        self._edits: list[_Edit] = []
        self._deleted: list[tuple[int, int]] = []

    def replace(self, start: int, end: int, text: str) -> None:
        """Insertions at one offset keep their order."""
        self._edits.append(_Edit(start, end, text))

    def rewrite(self, start: int, end: int, text: str) -> None:
        """Replace a span, but keep the comments in it, which go before the new text."""
        self.replace(start, end, "".join(self._comment_lines(start, end)) + text)

    def indentation(self, offset: int) -> str | None:
        """The blanks before `offset`, or None if something else stands before it on its line."""
        start = self._blanks_before(offset)
        return self.text[start:offset] if start == 0 or self.text[start - 1] in "\n\ufeff" else None

    def insert_before(self, op: Op, lines: Iterable[str]) -> None:
        indentation = self.indentation(op.start)
        if indentation is None:
            self.replace(op.start, op.start, "".join(f"{line.lstrip()} " for line in lines))
        else:
            start = op.start - len(indentation)
            self.replace(start, start, self._lines(indentation, lines))

    def insert_after(self, op: Op, lines: Iterable[str]) -> None:
        """A comment at the end of the op's line stays with the op."""
        if rest := _rest_of_line(self.text, op.end):
            self.replace(rest.end(), rest.end(), self._lines(self.indentation(op.start) or "", lines))
        else:
            self.replace(op.end, op.end, "".join(f" {line.lstrip()}" for line in lines))

    def delete(self, op: Op) -> None:
        self.delete_span(op.start, op.end)

    def delete_span(self, start: int, end: int) -> None:
        """Its line goes too if nothing else is on it. Comments stay."""
        if start < end:
            self._deleted.append((start, end))

    def rename_uses(self, op: Op, names: Mapping[Value, str]) -> None:
        """Give new names, without `%`, to those operands of an op that have one in `names`."""
        if any(operand in names for operand in op.operands):
            for value, start, end in operand_spans(self.text, op):
                if value in names:
                    self.replace(start, end, f"%{names[value]}")

    def apply(self) -> str:
        edits = [*self._edits, *self._deletions()]
        edits.sort(key=lambda edit: (edit.start, edit.start < edit.end, -edit.end))
        pieces: list[str] = []
        done = 0
        for start, end, text in edits:
            if start >= done:
                pieces += (self.text[done:start], text)
                done = end
            elif end > done:
                raise ValueError(f"two edits overlap at offset {start}")
        return "".join(pieces) + self.text[done:]

    def _deletions(self) -> Iterator[_Edit]:
        insertions = {edit.start for edit in self._edits if edit.start == edit.end}
        runs: list[list[int]] = []
        for start, end in sorted(self._deleted):
            if runs and start <= self._blanks_after(runs[-1][1]) and not insertions & {start, runs[-1][1]}:
                runs[-1][1] = max(runs[-1][1], end)
            else:
                runs.append([start, end])
        for start, end in runs:
            comments = "".join(self._comment_lines(start, end))
            indentation, rest = self.indentation(start), _rest_of_line(self.text, end)
            if end in insertions or not rest or rest[1]:
                yield _Edit(start, end if end in insertions else self._blanks_after(end), comments)
            elif comments:
                yield _Edit(start, end, comments.rstrip())
            elif indentation is None:
                yield _Edit(start, end, "")
            else:
                yield _Edit(start - len(indentation), rest.end(), "")

    def _comment_lines(self, start: int, end: int) -> Iterator[str]:
        for found in _STRING_OR_COMMENT.finditer(self.text, start, end):
            if found[1]:
                yield found[1] + self.newline + (self.indentation(start) or "")

    def _lines(self, indentation: str, lines: Iterable[str]) -> str:
        return "".join(indentation + line + self.newline for line in lines)

    def _blanks_before(self, offset: int) -> int:
        while offset and self.text[offset - 1] in " \t":
            offset -= 1
        return offset

    def _blanks_after(self, offset: int) -> int:
        found = _blanks(self.text, offset)
        return found.end() if found else offset


class FreshNames:
    """Value names, without `%`, that occur nowhere in a text."""

    def __init__(self, text: str) -> None:
        self._taken = {name.partition("#")[0] for name in VALUE.findall(text)}
        self._last_suffix: dict[str, int] = {}

    def new(self, hint: str) -> str:
        stem = hint.replace("#", "_")
        if stem[:1].isdigit() or not stem:  # A name that starts with a digit may hold nothing else.
            stem = f"v{stem}"
        name = stem
        while name in self._taken:
            self._last_suffix[stem] = suffix = self._last_suffix.get(stem, 0) + 1
            name = f"{stem}_{suffix}"
        self._taken.add(name)
        return name


def quoted(text: str) -> str:
    """An MLIR string literal."""
    return '"' + _UNPRINTABLE.sub(lambda found: f"\\{ord(found[0]) & 0xFF:02X}", text) + '"'
