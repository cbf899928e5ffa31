"""The pytest plug-in. Every pytest run imports this, so it imports nothing until a file is collected."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("shapecheck_files", "patterns of the .mlir files to collect as shapecheck tests", "args")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".mlir":
        return None
    from fnmatch import fnmatch
    from os.path import relpath

    relative = relpath(file_path, parent.config.rootpath)
    patterns = parent.config.getini("shapecheck_files")
    if not any(fnmatch(relative if "/" in pattern else file_path.name, pattern) for pattern in patterns):
        return None
    from shapecheck.testing.collection import MlirFile

    return MlirFile.from_parent(parent, path=file_path)
