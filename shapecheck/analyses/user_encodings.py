"""Load a Python file of the user's own encodings."""

from __future__ import annotations

import os
import runpy
import traceback
from functools import cache

from shapecheck.errors import InputError, Place


def load_encodings(path: str | os.PathLike[str]) -> None:
    """Run the file, unless it has already run as it now is."""
    try:
        _run(os.fspath(path), os.path.realpath(path), os.stat(path).st_mtime_ns)
    except OSError as problem:
        raise InputError(f"cannot read these encodings: {problem.strerror}", Place(os.fspath(path))) from None


@cache
def _run(path: str, real_path: str, modified: int) -> None:
    try:
        runpy.run_path(real_path)
    except Exception as problem:
        lines = [
            frame.lineno
            for frame in traceback.extract_tb(problem.__traceback__)
            if frame.filename == real_path
        ]
        line = problem.lineno if isinstance(problem, SyntaxError) else lines[-1] if lines else None
        raise InputError(f"{type(problem).__name__}: {problem}", Place(path, line)) from problem
