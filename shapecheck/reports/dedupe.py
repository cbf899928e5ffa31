"""The report of `dedupe`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from shapecheck.analyses.dedupe import Deduplication, FunctionChecks, KeptCheck, RemovedCheck
from shapecheck.reports.terminal import PLAIN, Style, labelled, printable
from shapecheck.reports.verify import counterexample_json, input_text, place_json

if TYPE_CHECKING:
    from shapecheck.reports.code_review import Remark

_MOST_ARGUMENTS_SHOWN = 12


class Report:
    """A result, and what to show beside the checks."""

    def __init__(
        self,
        result: Deduplication,
        with_program: bool = False,
        with_diff: bool = False,
        with_certificates: bool = True,
    ) -> None:
        self.result = result
        self.with_program = with_program
        self.with_diff = with_diff
        self.with_certificates = with_certificates

    @cached_property
    def diff(self) -> str:
        return self.result.diff()


def as_json(report: Report) -> dict[str, Any]:
    fields = {"verdict": "proved", "results": list(map(_result_json, report.result.results))}
    if report.with_diff:
        return {**fields, "diff": report.diff}
    return {**fields, "program": report.result.text} if report.with_program else fields


def as_remarks(report: Report) -> list[Remark]:
    from shapecheck.reports.code_review import Remark

    places = {check.line: check.place for check in report.result.kept}
    return [
        Remark(
            "redundant",
            check.place,
            f"{check.op} can go: {check.reason}",
            tuple(places[line] for line in check.because if line in places),
        )
        for check in report.result.removed
    ]


def _result_json(result: FunctionChecks) -> dict[str, Any]:
    bases = {check.entry: check.base for check in result.kept if check.base}
    fields = {
        "file": result.file,
        "function": result.function,
        "verdict": "proved",
        "removed": list(map(_removed_json, result.removed)),
        "kept": list(map(_kept_json, result.kept)),
        "domain": result.domain,
    }
    return fields | ({"base_inputs": {f: counterexample_json(b) for f, b in bases.items()}} if bases else {})


def _removed_json(check: RemovedCheck) -> dict[str, Any]:
    fields = {
        "op": check.op,
        **place_json(check.place),
        "because": list(check.because),
        "facts": list(check.facts),
        "reason": check.reason,
    }
    return fields if check.certificate is None else {**fields, "certificate": check.certificate}


def _kept_json(check: KeptCheck) -> dict[str, Any]:
    return {
        "op": check.op,
        **place_json(check.place),
        "reason": check.reason,
        "only": check.only,
        "entry": check.entry,
        "counterexample": check.counterexample and counterexample_json(check.counterexample),
    }


def as_html(report: Report) -> str:
    from shapecheck.analyses.pages.commands import deduplicated_section
    from shapecheck.reports.html import page_of

    return page_of("dedupe", [deduplicated_section(report.result)])


def as_text(report: Report, style: Style = PLAIN) -> str:
    deduplication, lines = report.result, []
    for result in deduplication.results:
        checks: list[RemovedCheck | KeptCheck] = [*result.removed, *result.kept]
        for check in sorted(checks, key=lambda check: check.place[1:3]):
            label = style("kept", "note") if isinstance(check, KeptCheck) else style("removed", "proved")
            lines.append(f"{style(str(check.place), 'bold')}: {label} {check.op}: {printable(check.reason)}")
            if isinstance(check, KeptCheck):
                lines += _input_lines(check, result)
            elif check.certificate and report.with_certificates:
                lines += [f"    {printable(line)}" for line in check.certificate.splitlines()]
        count = f"{len(result.removed)} of {len(checks)} check{'' if len(checks) == 1 else 's'}"
        lines.append(style(f"{count} can go from @{result.function} in {result.file}", "bold"))
    domains = dict.fromkeys(result.domain for result in deduplication.results)
    return "\n".join([*lines, *(style(f"domain: {domain}", "dim") for domain in domains)])


def _input_lines(check: KeptCheck, result: FunctionChecks) -> list[str]:
    example = check.counterexample
    if example is None:
        return []
    is_brief = check.base is not None
    if len(example.shapes) > _MOST_ARGUMENTS_SHOWN and check.differences:
        example, is_brief = check.differences, True
    text = input_text(example) + (" (--format json gives the other arguments)" if is_brief else "")
    return labelled(
        "input" if check.entry == result.function else f"input of @{printable(check.entry)}", [text]
    )
