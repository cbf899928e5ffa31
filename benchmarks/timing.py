"""Measure CPU time and memory, and print them beside a peer's."""

import compileall
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
SHAPECHECK = [sys.executable, "-m", "shapecheck"]

# A process counts the memory of the one that started it, so a small one starts it.
_LAUNCHER = """
import os, sys
silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    """`ours / theirs` should be at most `target`, where there is one."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    unit: str = "s"


@cache
def _compile_sources():
    """An installed wheel has its bytecode, and a checkout may not."""
    for folder in ("shapecheck", "encodings"):
        compileall.compile_dir(ROOT / folder, quiet=1)


def process_cost(command, repeats=3, statuses=(0, 1, 3)):
    """The least CPU time, and the peak memory, of a whole process."""
    _compile_sources()
    costs = []
    for _ in range(repeats):
        status, seconds, kilobytes = subprocess.check_output(
            [sys.executable, "-Sc", _LAUNCHER, *map(str, command)]
        ).split()
        if int(status) not in statuses:
            raise RuntimeError(f"{command} ended with status {int(status)}")
        costs.append(Cost(float(seconds), int(kilobytes) / 1024))
    return min(costs)


def call_cost(function, repeats=3):
    """The least CPU time of a call in this process."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        seconds.append(time.process_time() - start)
    return min(seconds)


def print_rows(rows):
    """As a Markdown table."""
    print("| Work | shapecheck | Compared with | That | Ratio | Target |\n|---|---|---|---|---|---|")
    for row in rows:
        ratio = row.ours / row.theirs
        target = "" if row.target is None else f"{row.target:g}{'' if ratio <= row.target else ', missed'}"
        ours, theirs = (f"{value:.3g} {row.unit}" for value in (row.ours, row.theirs))
        print(f"| {row.work} | {ours} | {row.peer} | {theirs} | {ratio:.2f} | {target} |", flush=True)
