"""How a run on plain integers ends, and whether two such runs certainly differ."""

from __future__ import annotations

from typing import Literal, NamedTuple

from shapecheck.analyses.equivalence.returns import described, labels_of, returned_by, same_result
from shapecheck.analyses.equivalence.steps import readings, role_of
from shapecheck.analyses.equivalence.walks import Walk
from shapecheck.errors import Place
from shapecheck.interpreter.trace import Event
from shapecheck.prover import Prover
from shapecheck.terms import Bool, not_

Ending = Literal["returns", "aborts", "undefined"]


class Outcome(NamedTuple):
    """What one program does on one input."""

    ending: Ending
    op: str
    place: Place
    message: str
    """Why it aborts or is undefined."""
    results: dict[str, str]
    """What it returns, in words."""


class Difference(NamedTuple):
    message: str
    before: Outcome
    after: Outcome


class _Run(NamedTuple):
    endings: frozenset[Ending]
    """All that tensor data and unknown ops leave possible."""
    failure: Event | None
    """Where it fails, unless it did earlier."""
    facts: list[Bool]


def _run(walk: Walk, lazy: bool) -> _Run | None:
    """None if the input may be outside the assumptions."""
    prover, endings, facts = Prover(walk.mode.budget), set[Ending](), list[Bool]()
    for event in walk.events:
        holds, role = event.holds, role_of(walk, event, lazy)
        if role is None or holds is True or (event.kind != "definition" and prover.proves(holds)):
            continue
        if event.kind == "assumption" or (role == "given" and holds is False):
            return None
        if role in ("gap", "endless"):
            endings.update(("aborts", "undefined"))
            continue
        if role != "given":
            endings.add("aborts" if role == "check" else "undefined")
            if prover.proves(not_(holds)):
                return _Run(frozenset(endings), event, facts) if prover.consistent() else None
        prover.assume(holds)
        facts.append(holds)
    is_done = walk.trace.results is not None and prover.consistent()
    return _Run(frozenset({*endings, "returns"}), None, facts) if is_done else None


def difference(before: Walk, after: Walk, with_contents: frozenset[str]) -> Difference | None:
    """A way for AFTER to end that no run of BEFORE, which is defined, allows on these replays."""
    runs = [_run(before, lazy) for lazy in readings(before)]
    allowed = [run for run in runs if run and "undefined" not in run.endings]
    if len(allowed) < len(runs):
        return None
    for run in filter(None, (_run(after, lazy) for lazy in readings(after))):
        shared = [other for other in allowed if other.endings & run.endings]
        if any("aborts" in other.endings & run.endings for other in shared):
            continue
        changed = [_changed_result(before, after, other.facts + run.facts, with_contents) for other in shared]
        if all(changed):
            left = _outcome(before, (shared or allowed)[0].failure, with_contents)
            right = _outcome(after, run.failure, with_contents)
            return Difference(_message(left, right, changed[0] if changed else ""), left, right)
    return None


def _changed_result(before: Walk, after: Walk, facts: list[Bool], with_contents: frozenset[str]) -> str:
    """The label of a result that certainly differs, or nothing."""
    prover, left, right = Prover(before.mode.budget), returned_by(before), returned_by(after)
    for fact in facts:
        prover.assume(fact)
    for label in labels_of(before, list(left), list(right)):
        if prover.proves(not_(same_result(left.get(label), right.get(label), label in with_contents))):
            return label
    return ""


def _outcome(walk: Walk, failure: Event | None, with_contents: frozenset[str]) -> Outcome:
    if failure is None:
        results = {label: described(r, label in with_contents) for label, r in returned_by(walk).items()}
        return Outcome("returns", walk.ending.name, walk.program.place(walk.ending), "", results)
    ending: Ending = "undefined" if role_of(walk, failure, False) == "need" else "aborts"
    return Outcome(ending, failure.op.name, walk.program.place(failure.op), failure.complaint(), {})


def _message(before: Outcome, after: Outcome, label: str) -> str:
    if label:
        left, right = (outcome.results.get(label, "missing") for outcome in (before, after))
        return f"{label} is {left} before, but {right} after"
    verb = "is undefined" if after.ending == "undefined" else after.ending
    return f"it {before.ending} before, but {verb} after"
