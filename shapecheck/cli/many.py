"""Work through many files on all cores, with progress on a terminal."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from shapecheck.analyses.loading import files_under
from shapecheck.cli.progress import progress
from shapecheck.errors import InputError

Result = TypeVar("Result")

# Less input than this is done sooner than other processes start.
_WORTH_SHARING_BYTES = 100_000


def for_each_file(
    work: Callable[[str], Result], paths: Sequence[str]
) -> tuple[list[Result], list[InputError]]:
    """The result for each file under the paths, in order. A bad file does not hide the others."""
    files, errors = [], []
    for path in paths:
        try:
            files += files_under(path)
        except InputError as error:
            errors.append(error)
    files = list(dict.fromkeys(files))
    outcomes = _all_outcomes(partial(_attempt, work), files)
    errors += [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    return [outcome for outcome in outcomes if not isinstance(outcome, InputError)], errors


def _attempt(work: Callable[[str], Result], path: str) -> Result | InputError:
    try:
        return work(path)
    except InputError as error:
        return error


def _all_outcomes(attempt: Callable[[str], Result], files: list[str]) -> list[Result]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(files))
    if (
        workers < 2
        or not all(map(os.path.isfile, files))
        or sum(map(os.path.getsize, files)) < _WORTH_SHARING_BYTES
    ):
        return _with_progress(map(attempt, files), files)
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C ends a worker silently, and the main process reports it.
    with ProcessPoolExecutor(
        workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)
    ) as pool:
        return _with_progress(pool.map(attempt, files, chunksize=1 + len(files) // (16 * workers)), files)


def _with_progress(outcomes: Iterable[Result], files: list[str]) -> list[Result]:
    done: list[Result] = []
    for outcome in outcomes:
        done.append(outcome)
        progress.detail = f"{len(done)} of {len(files)} files"
    return done
