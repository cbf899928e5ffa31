"""pytest's nodes for MLIR files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from shapecheck.errors import InputError
from shapecheck.testing.expectations import Chunk, chunks_of, mismatch


class MlirFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            chunks = chunks_of(str(self.path))
        except InputError as problem:
            raise self.CollectError(str(problem)) from None
        taken: dict[str, int] = {}
        for chunk in chunks:
            count = taken[chunk.name] = taken.get(chunk.name, 0) + 1
            yield MlirTest.from_parent(self, name=chunk.name + f"-{count}" * (count > 1), chunk=chunk)


class MlirTest(pytest.Item):
    def __init__(self, *, chunk: Chunk, **node: Any) -> None:
        super().__init__(**node)
        self._chunk = chunk

    def runtest(self) -> None:
        if problem := mismatch(self._chunk):
            pytest.fail(problem, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._chunk.line - 1, f"{self.path.name}: {self.name}"
