"""Plant small faults in a scratch copy, one at a time, and see how soon the campaign catches each."""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.campaign.batches import in_batches
from tests.support import ROOT

_ENCODINGS, _TERMS = "encodings/shapecheck_encodings/", "shapecheck/terms/"
_CRASHES = ("traceback", "slow", "the process died")


class Planted(NamedTuple):
    what: str
    family: str
    file: str
    right: str
    wrong: str


PLANTED = [
    Planted("`tensor.extract_slice` ignores its stride", "core", _ENCODINGS + "rules/slicing.py", "(size - 1) * stride", "(size - 1)"),
    Planted("`shape.split_at` refuses `-rank`", "core", _ENCODINGS + "shape.py", "ge(at, -length)", "ge(at, 1 - length)"),
    Planted("A signed remainder rounds down", "core", _ENCODINGS + "rules/integers.py", "else trunc_rem(", "else floor_mod("),
    Planted("A StableHLO slice may end one past its axis", "hlo", _ENCODINGS + "rules/slicing.py", "le(limit, dim)", "le(limit, dim + 1)"),
    Planted("Dilating an empty axis gives a negative extent", "hlo", _ENCODINGS + "rules/window.py", "maximum((size - 1) * dilation + 1, 0)", "(size - 1) * dilation + 1"),
    Planted("An ONNX pool keeps a window that starts in the padding", "onnx", _ENCODINGS + "onnx/windows.py", "axis.size + before))", "axis.size + before + 1))"),
    Planted("A backward ONNX `Slice` misses the first element", "onnx", _ENCODINGS + "onnx/indexing.py", "greatest(op, stop, -1)", "greatest(op, stop, 0)"),
    Planted("A negated dividend is rounded one too far", "core", _TERMS + "division.py", "flipped + (divisor - 1)", "flipped + divisor"),
    Planted("Nested quotients merge off by one", "core", _TERMS + "division.py", "inner_divisor - 1 - inner", "inner_divisor - inner"),
    Planted("A conditional is taken for a maximum", "core", _TERMS + "choices.py", "elif gap in (p, p + 1)", "elif gap in (p, p + 1, p + 2)"),
]  # fmt: skip


@contextmanager
def _planted_in(copy, fault):
    path = copy / fault.file
    original = path.read_text()
    assert original.count(fault.right) == 1, f"{fault.file} no longer has {fault.right} once"
    path.write_text(original.replace(fault.right, fault.wrong))
    yield
    path.write_text(original)


def _faults(copy, family, seeds):
    """By seed. A crash shows that something is broken, but not that a wrong answer would be noticed."""
    command = [
        sys.executable,
        "-m",
        "tests.campaign",
        f"--family={family}",
        f"--seed={seeds[0]}",
        f"--count={len(seeds)}",
    ]
    # Without new bytecode, an edit within the same second cannot be missed.
    environment = {**os.environ, "PYTHONPATH": str(copy / "encodings"), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert "| programs |" in done.stdout, done.stderr
    lines = [line.split(": ") for line in done.stdout.splitlines() if line.startswith(f"{family} ")]
    return {int(where.split()[1]): kind.split(",")[0] for where, kind, *_ in lines if kind not in _CRASHES}


def first_catch(copy, fault, seeds):
    """The first seed that shows a wrong answer with the fault and none without, and what was wrong."""
    for batch in in_batches(seeds, 100):
        with _planted_in(copy, fault):
            found = _faults(copy, fault.family, batch)
        for seed, kind in found.items():
            if not _faults(copy, fault.family, [seed]):
                return seed, kind
    return None


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.campaign.planted", description=__doc__)
    parser.add_argument("--count", type=int, default=3000, help="the most programs to try on each fault")
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--only", type=int, action="append", help="a fault's number; repeatable")
    options = parser.parse_args()
    seeds, missed = range(options.seed, options.seed + options.count), 0
    print("| | Fault | Family | Programs | Shown by |\n|--:|---|---|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        for folder in ("shapecheck", "encodings", "tests"):
            shutil.copytree(ROOT / folder, copy / folder)
        compileall.compile_dir(copy, quiet=1)
        for number, fault in enumerate(PLANTED, 1):
            if number in (options.only or [number]):
                catch = first_catch(copy, fault, seeds)
                count, kind = (catch[0] - options.seed + 1, catch[1]) if catch else (len(seeds), "NOT CAUGHT")
                print(f"| {number} | {fault.what} | {fault.family} | {count} | {kind} |", flush=True)
                missed += not catch
    return missed > 0


if __name__ == "__main__":
    sys.exit(main())
