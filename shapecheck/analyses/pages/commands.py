"""The sections of the page of each command."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, Unpack

from shapecheck.analyses.conditions.causes import Cause
from shapecheck.analyses.dedupe import Deduplication
from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.givens import CONTRACT, WITH_CHECKS, is_waived
from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.analyses.options import CommonOptions, Texts, is_overflow_error, parse_options, texts
from shapecheck.analyses.pages.judging import Judgement
from shapecheck.analyses.pages.listing import Listing, observed, text_rows
from shapecheck.analyses.pages.runs import run_of
from shapecheck.analyses.pages.sections import Cell, Key, Outcome, Remark, Row, Section, Status
from shapecheck.analyses.pages.size_maps import Gate, size_maps
from shapecheck.analyses.requires import InputCondition
from shapecheck.analyses.results import Finding, FunctionResult
from shapecheck.analyses.values.results import FunctionShapes
from shapecheck.analyses.values.wording import Wording
from shapecheck.analyses.verifier import Verifier
from shapecheck.interpreter.trace import Event, EventKind

_MOST_RUNS = 8
_MOST_LEGEND = 20


def verified_sections(
    source: ProgramSource,
    *,
    prove: Texts = (),
    assume_checks: bool = False,
    overflow: Literal["limit", "error"] = "limit",
    **common: Unpack[CommonOptions],
) -> Iterator[tuple[FunctionResult, Section]]:
    """What `verify` finds in one file, each result with its section."""
    options = parse_options(common)
    for entry in entry_points(load(source, options.split_input_file), options, texts(prove)):
        result = Verifier(entry, assume_checks, is_overflow_error(overflow)).result()
        yield result, _verified(entry, result, WITH_CHECKS if assume_checks else CONTRACT)


def _verified(entry: EntryPoint, result: FunctionResult, given: frozenset[EventKind]) -> Section:
    listing, observation = Listing(entry), observed(entry)
    wording = Wording(entry, observation.trace)
    judgement = Judgement(entry, observation, result, given)
    statuses = [(listing.key(op), status) for op, status in judgement.statuses]
    remarks, runs = [], 0
    for finding in (*result.findings, *result.limits):
        remark, keys = _remark(listing, finding)
        statuses += [(key, finding.verdict if len(keys) == 1 else "unjudged") for key in keys]
        if finding.counterexample and (runs := runs + 1) <= _MOST_RUNS:
            failing = keys if finding.verdict == "refuted" else []
            remark = remark._replace(run=run_of(entry, listing, finding.counterexample, failing))
        remarks.append(remark)
    rows = listing.rows(listing.values(observation, wording, observation.sightings), statuses)
    gates = [_gate(listing, event, given) for event in judgement.open_events]
    is_whole = not observation.is_cut_short
    maps = size_maps(entry, gates, Cell("accepted")) if is_whole else []
    notes = [*result.notes, *_legend(wording.legend), f"domain: {result.domain}"]
    notes += [] if is_whole else ["this function runs too many ops for the page to show every call"]
    status: Status = "bounded" if result.verdict == "proved" and result.limits else result.verdict
    headline = result.outcome + ", up to a limit" * (status == "bounded")
    return Section(entry.file, entry.name, status, headline, rows, remarks, maps, notes)


def _remark(listing: Listing, finding: Finding) -> tuple[Remark, list[Key]]:
    """A claim belongs to no row."""
    keys = [] if finding.op == "--prove" else listing.keys_at(finding.place, finding.op)
    calls = [("called from", key) for place in finding.calls for key in listing.keys_at(place)[:1]]
    key = keys[0] if len(keys) == 1 else None
    return Remark(finding.verdict, finding.message, key, finding.origins, calls, finding.counterexample), keys


def _gate(listing: Listing, event: Event, given: frozenset[EventKind]) -> Gate:
    outcome: Outcome = "rejected"
    if event.kind in ("limit", "gap", "definition") or is_waived(event.kind, given):
        outcome = "undecided"
    elif event.kind in given:
        outcome = "excluded"
    key = None if event.kind == "assumption" else listing.key(event.op)
    return Gate(event.holds, Cell(outcome, key), event.scope.guard)


def _legend(symbols: dict[str, str]) -> list[str]:
    return [f"{name} {meaning}" for name, meaning in symbols.items()][:_MOST_LEGEND]


def required_section(result: InputCondition) -> Section:
    entry = result.entry
    listing, observation = Listing(entry), observed(entry)
    wording = Wording(entry, observation.trace)
    remarks, gates, statuses = [], [], list[tuple[Key, Status]]()
    for part in result.parts:
        causes = [cause for cause in part.causes if cause.op != "--assume"]
        keys = list(dict.fromkeys(key for cause in causes for key in listing.keys_at(cause.place, cause.op)))
        statuses += [(key, "required") for key in keys]
        details = [_at_example(cause) for cause in causes[:1] if cause.message and cause.example]
        first = keys[0] if keys else None
        links = [("also for", key) for key in keys[1:]]
        remarks.append(Remark("required" if causes else "assumed", part.text, first, details, links))
        gates.append(Gate(part.condition, Cell("rejected" if causes else "excluded", first)))
    for finding in (*result.findings, *result.limits):
        remark, keys = _remark(listing, finding)
        remarks.append(remark)
        statuses += [(key, remark.status) for key in keys]
    if result.limits:
        gates += [
            _gate(listing, event, CONTRACT) for event in observation.trace.events if event.kind == "limit"
        ]
    rows = listing.rows(listing.values(observation, wording, observation.sightings), statuses)
    maps = size_maps(entry, gates, Cell("accepted" if result.exact else "undecided"))
    headline = f"requires {'exactly' if result.exact else 'at least'} {result.requires}"
    notes = [*result.notes, *_legend(wording.legend), f"domain: {result.domain}"]
    return Section(
        entry.file, entry.name, None if result.exact else "unknown", headline, rows, remarks, maps, notes
    )


def _at_example(cause: Cause) -> str:
    sizes = ", ".join(f"{name} = {size}" for name, size in cause.example.items())
    return f"with {sizes}: {cause.message}"


def shapes_section(result: FunctionShapes) -> Section:
    rows = [
        Row(line.number or at, line.text, None if line.number else line.values[0].node, None, line.values)
        for at, line in enumerate(result.lines, 1)
    ]
    equal = [" == ".join([*each.dimensions, each.size]) for each in result.equal]
    notes = [*equal, *result.notes, *_legend(result.symbols), f"domain: {result.domain}"]
    if result.failure:
        return Section(
            result.file,
            result.function,
            "refuted",
            "never returns",
            rows,
            [Remark("refuted", result.failure)],
            notes=notes,
        )
    outputs = [
        each if isinstance(each, str) else f"[{', '.join(map(str, each))}]" for each in result.outputs or ()
    ]
    return Section(
        result.file,
        result.function,
        None,
        (outputs and f"gives {', '.join(outputs)}") or "",
        rows,
        notes=notes,
    )


def deduplicated_section(result: Deduplication) -> Section:
    justified: dict[Key | None, list[tuple[str, Key]]] = {}
    remarks = []
    for check in result.removed:
        links = [("follows from", line) for line in check.because]
        remarks.append(Remark("removed", check.reason, check.line, links=links))
        for line in check.because:
            justified.setdefault(line, []).append(("justifies removing", check.line or 0))
    for kept in result.kept:
        details = [f"the input is one of @{kept.entry}"] * (
            len(result.results) > 1 and bool(kept.counterexample)
        )
        details += ["--format json gives the other arguments"] * bool(kept.base)
        remarks.append(
            Remark("kept", kept.reason, kept.line, details, justified.get(kept.line, ()), kept.counterexample)
        )
    statuses = {remark.key: remark.status for remark in remarks}
    rows = [row._replace(status=statuses.get(row.key)) for row in text_rows(result.original)]
    remarks.sort(key=lambda remark: remark.key or 0)
    headline = f"{len(result.removed)} of {len(remarks)} check{'s' * (len(remarks) != 1)} can go"
    notes = [f"domain: {domain}" for domain in dict.fromkeys(each.domain for each in result.results)]
    return Section(result.file, "", None, headline, rows, remarks, notes=notes)
