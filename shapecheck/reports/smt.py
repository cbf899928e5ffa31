"""The output of `smt`: one stream, or a file for each query."""

from __future__ import annotations

from typing import Any

from shapecheck.analyses.smt import Export, FunctionQueries
from shapecheck.reports.terminal import PLAIN, Style
from shapecheck.reports.verify import place_json


def as_json(export: Export) -> dict[str, Any]:
    return {"results": list(map(_result_json, export.results))}


def _result_json(result: FunctionQueries) -> dict[str, Any]:
    queries = [
        {"kind": q.kind, "op": q.op, **place_json(q.place), "wraps": q.wraps, "script": q.script}
        for q in result.queries
    ]
    return {
        "file": result.file,
        "function": result.function,
        "queries": queries,
        "domain": result.domain,
        "notes": list(result.notes),
    }


def as_text(export: Export, style: Style = PLAIN) -> str:
    """A stream to which a solver gives one answer for each query, in order."""
    total = len(export.queries)
    scripts = [f"; Query {number} of {total}\n{q.script}" for number, q in enumerate(export.queries, 1)]
    return "\n\n".join(filter(None, (summary(export), "(reset)\n\n".join(scripts).rstrip())))


def as_files(export: Export) -> dict[str, str]:
    """Each query under a file name. The names sort in the order of the queries."""
    width = max(len(str(len(export.queries))), 3)
    return {f"query-{number:0{width}}.smt2": q.script for number, q in enumerate(export.queries, 1)}


def summary(export: Export) -> str:
    """SMT-LIB comments on what the queries cover."""
    lines = []
    for result in export.results:
        count = len(result.queries)
        lines.append(f"@{result.function} in {result.file}: {count} {'query' if count == 1 else 'queries'}")
        lines += [f"  domain: {result.domain}", *(f"  note: {note}" for note in result.notes)]
    # A line break in a name would end the comment.
    return "\n".join("; " + "".join(c if c.isprintable() else " " for c in line) for line in lines)
