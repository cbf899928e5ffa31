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
    from os.path import normpath, relpath

    relative = relpath(file_path, parent.config.rootpath)

    def matches(pattern: str) -> bool:
        # `**/` can stand for no folder at all, and a folder stands for all that is in it.
        forms = [pattern, pattern.replace("**/", ""), f"{pattern}/*"] if "/" in pattern else [f"{pattern}/*"]
        return fnmatch(file_path.name, pattern) or any(fnmatch(relative, normpath(form)) for form in forms)

    if not any(map(matches, parent.config.getini("shapecheck_files"))):
        return None
    from shapecheck.testing.collection import MlirFile

    return MlirFile.from_parent(parent, path=file_path)
