"""Assertions about programs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack

from shapecheck.analyses.loading import ProgramSource
from shapecheck.analyses.options import CommonOptions, InputShapes, Texts
from shapecheck.analyses.results import Counterexample, Verification
from shapecheck.analyses.verify import verify
from shapecheck.reports.verify import as_text
from shapecheck.symbolic.values import is_sequence
from shapecheck.testing.conditions import Several, as_texts
from shapecheck.testing.frames import hides_frames

__tracebackhide__ = __unittest = True


class ReadingOptions(TypedDict, total=False):
    entry: str | None
    min_dim: int | None
    split_input_file: bool
    trust_ops: Texts
    encodings: Texts
    budget: int


class ProgramOptions(ReadingOptions, total=False):
    """The options of the commands, where an assumption may also be symbolic."""

    assume: Several
    inputs: InputShapes


class VerifyOptions(ProgramOptions, total=False):
    prove: Several
    assume_checks: bool
    overflow: Literal["limit", "error"]


def in_text(options: ReadingOptions) -> CommonOptions:
    given: Any = options
    written: Any = {**given, **{key: as_texts(given[key]) for key in ("assume", "prove") if key in given}}
    if isinstance(inputs := given.get("inputs"), Mapping):
        written["inputs"] = {
            name: [None if size is None else str(size) for size in row] if is_sequence(row) else row
            for name, row in inputs.items()
        }
    return written  # type: ignore[no-any-return]


@hides_frames
def assert_verifies(source: ProgramSource, **options: Unpack[VerifyOptions]) -> Verification:
    """No input makes the program fail on shapes, and each claim in `prove` holds."""
    verification = verify(source, **in_text(options))
    if verification.verdict != "proved":
        raise AssertionError(failure_text(verification))
    return verification


@hides_frames
def assert_can_fail(source: ProgramSource, **options: Unpack[VerifyOptions]) -> Counterexample:
    """Some input makes the program fail, or breaks a claim in `prove`. Returns a small one."""
    verification = verify(source, **in_text(options))
    if verification.counterexample is None:
        raise AssertionError(f"expected a counterexample, but got\n{as_text(verification)}")
    return verification.counterexample


@hides_frames
def assert_no_redundant_checks(source: ProgramSource, **options: Unpack[ProgramOptions]) -> None:
    """Each of the program's checks is the first to catch some input."""
    from shapecheck.analyses.dedupe import dedupe

    checks = dedupe(source, **in_text(options))
    lines = [f"{check.place}: {check.op} is redundant: {check.reason}" for check in checks.removed]
    lines += [
        f"{check.place}: {check.op} is not shown to be needed: {check.reason}"
        for check in checks.kept
        if check.counterexample is None
    ]
    if lines:
        raise AssertionError("\n".join(lines))


@hides_frames
def assert_equivalent(before: ProgramSource, after: ProgramSource, **options: Unpack[ProgramOptions]) -> None:
    """A rewrite keeps the shape behaviour, as `equiv` defines it."""
    from shapecheck.analyses.equiv import equiv
    from shapecheck.reports import equiv as report

    equivalence = equiv(before, after, **in_text(options))
    if equivalence.verdict != "proved":
        raise AssertionError(report.as_text(equivalence))


def failure_text(verification: Verification) -> str:
    """Only the functions that are not proved."""
    return as_text(Verification(tuple(r for r in verification.results if r.verdict != "proved")))
