"""The report of `equiv`."""

from __future__ import annotations

from itertools import zip_longest
from textwrap import wrap
from typing import Any

from shapecheck.analyses.equiv import Comparison, Difference, Equivalence, Outcome
from shapecheck.analyses.findings import where
from shapecheck.reports.terminal import PLAIN, Style, printable
from shapecheck.reports.verify import finding_json, finding_lines, place_json

NOT_COMPARED = "tensor data is not compared"

_COLUMN = 48
_MOST_RESULTS_SHOWN = 12
_HEADLINES = {
    "proved": "keeps its shape behaviour",
    "refuted": "behaves differently",
    "unknown": "is neither proved the same nor refuted",
}


def as_json(equivalence: Equivalence) -> dict[str, Any]:
    return {
        "verdict": equivalence.verdict,
        "results": list(map(_result_json, equivalence.results)),
        "added": list(equivalence.added),
        "notes": [NOT_COMPARED],
    }


def _result_json(result: Comparison) -> dict[str, Any]:
    found = result.difference
    sides = {"before": _outcome_json(found.before), "after": _outcome_json(found.after)} if found else {}
    return {
        "file": result.file,
        "after_file": result.after_file,
        "function": result.function,
        "verdict": result.verdict,
        "findings": [{"file": f.place.file, **finding_json(f), **sides} for f in result.findings],
        "limits": [],
        "domain": result.domain,
        "notes": list(result.notes),
    }


def _outcome_json(outcome: Outcome) -> dict[str, Any]:
    detail = {"results": outcome.results} if outcome.ending == "returns" else {"message": outcome.message}
    return {"outcome": outcome.ending, "op": outcome.op, **place_json(outcome.place), **detail}


def as_text(equivalence: Equivalence, style: Style = PLAIN) -> str:
    results = equivalence.results
    lines = [line for result in results for line in _result_lines(result, style)]
    lines += [f"{style('note')}: only AFTER has @{printable(name)}" for name in equivalence.added]
    lines += [style(f"domain: {d}; {NOT_COMPARED}", "dim") for d in dict.fromkeys(r.domain for r in results)]
    if len(results) > 1:
        verdicts = [result.verdict for result in results]
        lines.append(", ".join(f"{verdicts.count(v)} {v}" for v in _HEADLINES if v in verdicts))
    return "\n".join(lines)


def _result_lines(result: Comparison, style: Style) -> list[str]:
    lines = [line for finding in result.findings for line in finding_lines(finding, style)]
    if result.difference:
        lines += [*_side_by_side(result.difference, style), ""]
    lines += [f"{style('note')}: {printable(note)}" for note in result.notes]
    return [*lines, f"{style(result.verdict)}: @{printable(result.function)} {_HEADLINES[result.verdict]}"]


def _side_by_side(found: Difference, style: Style) -> list[str]:
    left, right = _column(found.before), _column(found.after)
    width = max(map(len, [*left, "before"]))
    rows = [f"  {a:<{width}} | {b}".rstrip() for a, b in zip_longest(left, right, fillvalue="")]
    return [style(f"  {'before':<{width}} | after", "bold"), *rows]


def _column(outcome: Outcome) -> list[str]:
    if outcome.ending == "returns":
        results = [f"{label}: {value}" for label, value in outcome.results.items()]
        hidden = len(results) - _MOST_RESULTS_SHOWN
        texts = ["returns", *results[:_MOST_RESULTS_SHOWN], *[f"and {hidden} more"] * (hidden > 0)]
    else:
        verb = "aborts" if outcome.ending == "aborts" else "is undefined"
        texts = [f"{verb} in {outcome.op} {where(outcome.place)}", outcome.message]
    return [line for text in texts for line in wrap(printable(text), _COLUMN, subsequent_indent="  ")]
