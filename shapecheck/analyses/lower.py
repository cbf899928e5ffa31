"""`lower`: constraints become predicates, then loops, then assertions."""

from __future__ import annotations

from collections import Counter
from typing import Literal, NamedTuple

from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.loading import ProgramSource
from shapecheck.analyses.lowering.passes import Pass
from shapecheck.analyses.lowering.predicates import ToLoops, ToRequire
from shapecheck.analyses.lowering.witnesses import ToAssert
from shapecheck.analyses.rewrites import load_mlir, read_back
from shapecheck.errors import InputError

Stage = Literal["require", "loops", "assert"]

# Regions are inlined before the loops are written, since more predicates can be shared without them.
STAGES: dict[Stage, tuple[type[Pass], ...]] = {
    "require": (ToRequire,),
    "loops": (ToRequire, ToLoops),
    "assert": (ToRequire, ToAssert, ToLoops),
}


class Lowering(NamedTuple):
    file: str
    stage: Stage
    text: str
    """The lowered program."""
    lowered: dict[str, int]
    """How many ops of each name were rewritten, counting those that an earlier stage made."""
    kept: dict[str, int]
    """How many ops could not be, for each reason."""


@rarely_collecting
def lower(source: ProgramSource, *, to: Stage, split_input_file: bool = False) -> Lowering:
    """Lower a program's shape constraints as far as a stage: "require", "loops" or "assert"."""
    if to not in STAGES:
        raise InputError(f"the stage must be 'require', 'loops' or 'assert', not {to!r}")
    programs = load_mlir(source, split_input_file, "lower")
    lowered: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for make_pass in STAGES[to]:
        before = programs[0].source
        step = make_pass(before)
        if (text := step.rewrite(programs)) != before.text:
            programs = read_back(text, before, split_input_file)
        lowered += step.lowered
        kept += step.kept
    after = programs[0].source
    return Lowering(after.name, to, after.text, dict(lowered), dict(kept))
