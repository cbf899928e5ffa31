"""The report of `requires`."""

from __future__ import annotations

from typing import Any

from shapecheck.analyses.conditions.causes import Cause
from shapecheck.analyses.findings import where
from shapecheck.analyses.requires import InputCondition, InputConditions, Part
from shapecheck.reports.terminal import PLAIN, Style, labelled, printable
from shapecheck.reports.verify import finding_json, finding_lines, place_json
from shapecheck.terms import and_, symbols_of

_MOST_CAUSES_SHOWN = 3
_MOST_INPUTS_SHOWN = 12


def as_json(conditions: InputConditions) -> dict[str, Any]:
    return {"verdict": _verdict(conditions.exact), "results": list(map(_result_json, conditions.results))}


def _verdict(exact: bool) -> str:
    return "proved" if exact else "unknown"


def _result_json(result: InputCondition) -> dict[str, Any]:
    return {
        "file": result.file,
        "function": result.function,
        "verdict": _verdict(result.exact),
        "inputs": result.inputs,
        "values": result.values,
        "requires": result.requires,
        "exact": result.exact,
        "parts": [{"requires": p.text, "causes": list(map(_cause_json, p.causes))} for p in _stated(result)],
        "findings": list(map(finding_json, result.findings)),
        "limits": list(map(finding_json, result.limits)),
        "domain": result.domain,
        "notes": list(result.notes),
    }


def _stated(result: InputCondition) -> list[Part]:
    return [part for part in result.parts if not part.is_tie]


def _cause_json(cause: Cause) -> dict[str, Any]:
    optional = {
        "message": cause.message,
        "example": cause.example,
        "calls": list(map(place_json, cause.calls)),
    }
    return {"op": cause.op, **place_json(cause.place)} | {key: x for key, x in optional.items() if x}


def as_html(conditions: InputConditions) -> str:
    from shapecheck.analyses.pages.commands import required_section
    from shapecheck.reports.html import page_of

    return page_of("requires", map(required_section, conditions.results))


def as_text(conditions: InputConditions, style: Style = PLAIN) -> str:
    blocks = ["\n".join(_result_lines(result, style)) for result in conditions.results]
    domains = dict.fromkeys(result.domain for result in conditions.results)
    return "\n".join(["\n\n".join(blocks), *(style(f"domain: {domain}", "dim") for domain in domains)])


def _result_lines(result: InputCondition, style: Style) -> list[str]:
    lines = [printable(f"@{result.function} in {result.file} requires"), ""]
    lines += [f"  {style(result.requires, 'bold')}", ""]
    if inputs := _input_lines(result):
        lines += [*labelled("where", inputs), ""]
    for part in _stated(result):
        lines += [*_part_lines(part, style), ""]
    for finding in (*result.findings, *result.limits):
        lines += finding_lines(finding, style)
    lines += [f"{style('note')}: {printable(note)}" for note in result.notes]
    return [*lines, _headline(result, style)]


def _input_lines(result: InputCondition) -> list[str]:
    """The arguments whose symbols the condition uses, where the names alone do not show that."""
    used = {result.names[unknown] for unknown in symbols_of(result.condition)}
    ties = and_(*[part.condition for part in result.parts if part.is_tie])
    repeated = {result.names[unknown] for unknown in symbols_of(ties)}
    lines, placed = [], set[object]()
    for listing, relation in ((result.inputs, "has shape"), (result.values, "holds")):
        for name, entries in listing.items():
            symbols = {entries, f"len({entries})"} if isinstance(entries, str) else set(entries)
            if (symbols & used) - (placed - repeated) - {f"len({name})"} and entries != name:
                text = entries if isinstance(entries, str) else f"[{', '.join(map(str, entries))}]"
                lines.append(f"{name} {relation} {text}")
                placed |= symbols
    hidden = len(lines) - _MOST_INPUTS_SHOWN
    return lines[:_MOST_INPUTS_SHOWN] + [f"{hidden} more; --format json lists them"] * (hidden > 0)


def _part_lines(part: Part, style: Style) -> list[str]:
    lines = [style(part.text, "bold")]
    for cause in part.causes[:_MOST_CAUSES_SHOWN]:
        if cause.op == "--assume":
            lines.append(printable(f"  is assumed: {cause.message}"))
            continue
        callers = "".join(f", called {where(place)}" for place in cause.calls)
        lines.append(printable(f"  for {cause.op} {where(cause.place)}{callers}"))
        sizes = ", ".join(f"{name} = {value}" for name, value in cause.example.items())
        if cause.message:
            lines.append(
                style(f"    with {sizes}: {cause.message}" if sizes else f"    {cause.message}", "dim")
            )
    if (hidden := len(part.causes) - _MOST_CAUSES_SHOWN) > 0:
        lines.append(f"  and for {hidden} more; --format json lists them")
    return lines


def _headline(result: InputCondition, style: Style) -> str:
    if not result.exact:
        return f"{style('not exact', 'unknown')}: every other input fails, but some of these may fail too"
    exact = style("exact", "proved") + (" up to the limit above" if result.limits else "")
    if isinstance(result.condition, bool):
        return f"{exact}: {'every' if result.condition else 'no'} input runs"
    return f"{exact}: these inputs run, and every other one fails"
