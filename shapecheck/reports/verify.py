"""The report of `verify`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from shapecheck.analyses.findings import where
from shapecheck.analyses.results import Counterexample, Finding, FunctionResult, Verification
from shapecheck.errors import Place
from shapecheck.reports.terminal import PLAIN, Style, diagnostic, labelled, printable

if TYPE_CHECKING:
    from shapecheck.reports.code_review import Remark

_MOST_DOUBTS_SHOWN = 10
_MOST_ARGUMENTS_SHOWN = 12


def as_json(verification: Verification) -> dict[str, Any]:
    report = {"verdict": verification.verdict, "results": list(map(result_json, verification.results))}
    errors = [{**_error_place(error.place), "message": error.message} for error in verification.errors]
    return {**report, "errors": errors} if errors else report


def _error_place(place: Place | None) -> dict[str, Any]:
    return {"file": place.file, **place_json(place)} if place else {}


def result_json(result: FunctionResult) -> dict[str, Any]:
    return {
        "file": result.file,
        "function": result.function,
        "verdict": result.verdict,
        "findings": list(map(finding_json, result.findings)),
        "limits": list(map(finding_json, result.limits)),
        "domain": result.domain,
        "notes": list(result.notes),
    }


def place_json(place: Place) -> dict[str, Any]:
    return {"line": place.line, "column": place.column} if place.node is None else {"node": place.node}


def finding_json(finding: Finding) -> dict[str, Any]:
    optional = {
        "counterexample": finding.counterexample and counterexample_json(finding.counterexample),
        "origins": list(finding.origins),
        "calls": list(map(place_json, finding.calls)),
        "reproducer": finding.reproducer,
    }
    fields = {
        "op": finding.op,
        **place_json(finding.place),
        "verdict": finding.verdict,
        "message": finding.message,
    }
    return fields | {key: value for key, value in optional.items() if value}


def counterexample_json(example: Counterexample) -> dict[str, Any]:
    named = {"dimensions": example.dimensions} if example.dimensions else {}
    return {"shapes": example.shapes, "values": example.values, **named}


def as_remarks(verification: Verification) -> list[Remark]:
    from shapecheck.reports.code_review import Remark

    remarks = [Remark("bad-input", error.place, error.message) for error in verification.errors]
    for finding in (*verification.findings, *verification.limits):
        if finding.verdict != "proved":
            inputs = [f"input: {input_text(finding.counterexample)}"] if finding.counterexample else []
            message = "\n".join([finding.message, *inputs, *finding.origins])
            remarks.append(Remark(finding.verdict, finding.place, message, finding.calls))
    return remarks


def as_text(verification: Verification, style: Style = PLAIN) -> str:
    results = verification.results
    blocks = [result_text(result, style) for result in results]
    domains = list(dict.fromkeys(result.domain for result in results))
    footer = [style(f"domain: {domain}", "dim") for domain in domains]
    if len(results) + len(verification.errors) > 1:
        verdicts = [result.verdict for result in results]
        counts = [f"{verdicts.count(v)} {v}" for v in ("proved", "refuted", "unknown") if v in verdicts]
        footer.append(
            ", ".join(counts + [f"{len(verification.errors)} not read"] * bool(verification.errors))
        )
    return "\n".join([*blocks, *footer])


def result_text(result: FunctionResult, style: Style) -> str:
    doubts = [finding for finding in result.findings if finding.verdict == "unknown"]
    hidden = doubts[_MOST_DOUBTS_SHOWN:]
    lines = []
    for index, finding in enumerate((*result.findings, *result.limits)):
        if not any(finding is other for other in hidden):
            lines += finding_lines(finding._replace(reproducer="") if index else finding, style)
    notes = [*result.notes, *[f"{len(hidden)} more are unknown; --format json lists them"] * bool(hidden)]
    if any(finding.message.endswith("has no encoding") for finding in doubts):
        notes.append("--encodings FILE.py encodes an op, and --trust-op NAME takes it at its declared types")
    if any(finding.reproducer for finding in result.findings):
        notes.append(
            "this is the smallest failure; `shapecheck requires` gives every size that the model accepts"
        )
    lines += [f"{style('note')}: {printable(note)}" for note in notes]
    return "\n".join([*lines, _headline(result, style)])


def _headline(result: FunctionResult, style: Style) -> str:
    subject = printable(f"@{result.function} in {result.file}")
    if result.verdict == "proved" and result.limits:
        spot = printable(where(result.limits[0].place))
        return f"{style('proved')} up to the limit {spot}: {subject} cannot otherwise fail on shapes"
    return f"{style(result.verdict)}: {subject} {result.outcome}"


def finding_lines(finding: Finding, style: Style) -> list[str]:
    if finding.verdict == "proved":
        return [f"{style('proved')}: {printable(finding.message)}"]
    label = "error" if finding.verdict == "refuted" else finding.verdict
    message = finding.message if finding.place.node is None else f"{finding.op}: {finding.message}"
    lines = diagnostic(finding.place, label, message, style, quote=finding.op != "--prove")
    if finding.counterexample:
        lines += labelled("input", [input_text(finding.counterexample)])
    lines += labelled("where", finding.origins)
    lines += labelled("called from", [str(place) for place in finding.calls])
    if finding.reproducer:
        lines += ["  to see it happen:", "", *map(printable, finding.reproducer.rstrip().splitlines())]
    return [*lines, ""]


def input_text(example: Counterexample) -> str:
    """A model's weights are arguments too, and would drown the sizes that matter."""
    hidden = len(example.shapes) - _MOST_ARGUMENTS_SHOWN
    if hidden <= 0:
        return str(example)
    shown = dict(list(example.shapes.items())[:_MOST_ARGUMENTS_SHOWN])
    return f"{example._replace(shapes=shown)}, and {hidden} more tensors (--format json lists them)"
