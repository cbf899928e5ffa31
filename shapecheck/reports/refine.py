"""The report of `refine`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapecheck.analyses.refine import RefinedFunction, Refinement
from shapecheck.reports.terminal import PLAIN, Style, diagnostic, labelled, printable
from shapecheck.reports.verify import finding_json

_MOST_SHOWN = 6


def as_json(refinement: Refinement) -> dict[str, Any]:
    results = [
        result._asdict() | {"findings": list(map(finding_json, result.findings))}
        for result in refinement.results
    ]
    counts = {key: getattr(refinement, key) for key in ("refined_values", "static_ops", "casts")}
    return {"results": results, **counts, "program": refinement.text}


def as_text(refinement: Refinement, style: Style = PLAIN) -> str:
    lines = [line for result in refinement.results for line in _result_lines(result, style)]
    if refinement.text is not None:
        lines.append(
            f"types refined: {refinement.refined_values}, ops made static: {refinement.static_ops}, "
            f"casts added: {refinement.casts}"
        )
    return "\n".join(lines)


def _result_lines(result: RefinedFunction, style: Style) -> Iterator[str]:
    for finding in result.findings[:_MOST_SHOWN]:
        yield from diagnostic(finding.place, finding.verdict, finding.message, style)
        yield from labelled("input", [str(finding.counterexample)] if finding.counterexample else [])
    name = style(f"{result.file}: @{result.function}", "bold")
    if result.always_fails:
        yield f"{name} is not refined: no allowed input gets to its end"
    else:
        yield name + printable(f"({_few(list(result.arguments.values()))}) -> ({_few(result.result_types)})")
    yield from labelled("domain", [result.domain])


def _few(types: list[str] | tuple[str, ...]) -> str:
    return ", ".join([*types[:_MOST_SHOWN], "..."] if len(types) > _MOST_SHOWN else types)
