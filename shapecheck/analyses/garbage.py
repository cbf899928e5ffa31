"""Keep Python's cycle collector from rescanning a large program while a command builds it up."""

from __future__ import annotations

import gc
from _thread import allocate_lock
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000

_lock = allocate_lock()
_earlier_thresholds: list[int] = []
"""One for each command that is running. The first is the caller's own."""


def rarely_collecting(command: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The caller's setting is back when the last running command returns."""

    @wraps(command)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with _lock:
            threshold = gc.get_threshold()[0]
            _earlier_thresholds.append(threshold)
            gc.set_threshold(threshold and max(threshold, _ALLOCATIONS_BETWEEN_COLLECTIONS))
        try:
            return command(*arguments, **options)
        finally:
            with _lock:
                gc.set_threshold(_earlier_thresholds.pop())

    return run
