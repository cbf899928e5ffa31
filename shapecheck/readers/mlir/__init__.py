"""MLIR text in, programs out."""

from __future__ import annotations

from collections.abc import Iterator

from shapecheck.errors import InputError
from shapecheck.program import Program, Source
from shapecheck.readers.mlir.cursor import Malformed, Redefined
from shapecheck.readers.mlir.file import read_chunk

__all__ = ["read_mlir"]

_MARKER = "// -----"


def read_mlir(source: Source, split: bool = False) -> list[Program]:
    """The file's program or, with `split`, one for each chunk between `// -----` lines."""
    text = source.text
    starts = [int(text.startswith("\ufeff")), *(_markers(text) if split else ())]
    try:
        return [read_chunk(source, start, end) for start, end in zip(starts, [*starts[1:], len(text)])]
    except Malformed as fault:
        message = fault.message
        if isinstance(fault, Redefined) and not split and next(_markers(text), len(text)) < fault.offset:
            message += f"; to read the chunks between '{_MARKER}' lines apart, pass --split-input-file"
        raise InputError(message, source.place(fault.offset)) from None


def _markers(text: str) -> Iterator[int]:
    """The offset of each marker that has a line to itself."""
    end = 0
    while (found := text.find(_MARKER, end)) >= 0:
        end = text.find("\n", found)
        end = len(text) if end < 0 else end
        if text[text.rfind("\n", 0, found) + 1 : end].strip(" \t\r\ufeff") == _MARKER:
            yield found
