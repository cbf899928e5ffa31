"""The findings on one entry point so far: the best one for each op or claim."""

from __future__ import annotations

from shapecheck.analyses import findings
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.replay import as_counterexample
from shapecheck.analyses.results import Counterexample, Finding
from shapecheck.analyses.witnesses import Witness
from shapecheck.interpreter.trace import Event, Trace
from shapecheck.terms import symbols_of


class Ledger:
    def __init__(self, entry: EntryPoint) -> None:
        self._entry = entry
        self._findings: dict[object, Finding] = {}
        self.given_up = 0
        """How many questions the solver could not answer."""
        self.is_worth_probing = False
        """Whether running small inputs might turn a doubt into a failure."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Failures first."""
        return tuple(sorted(self._findings.values(), key=lambda finding: finding.verdict != "refuted"))

    @property
    def failures(self) -> int:
        return sum(finding.verdict == "refuted" for finding in self._findings.values())

    @property
    def has_doubts(self) -> bool:
        return any(finding.verdict == "unknown" for finding in self._findings.values())

    def verdict_on(self, event: Event) -> str | None:
        found = self._findings.get(event.complaint() if event.kind == "gap" else (event.op, event.label))
        return found.verdict if found else None

    def has_good_counterexample(self, event: Event) -> bool:
        """One with an empty tensor is worth bettering."""
        found = self._findings.get((event.op, event.label))
        return bool(found and found.counterexample and not _has_empty_tensor(found.counterexample))

    def confirm(self, claim: Event) -> None:
        proved = findings.finding(self._entry, claim, "proved", claim.label)
        self._findings.setdefault((claim.op, claim.label), proved)

    def admit(self, event: Event, reason: str) -> None:
        """Something that is not followed. Each reason is given once."""
        if reason not in self._findings:
            self._findings[reason] = findings.finding(self._entry, event, "unknown", reason)

    def doubt(self, trace: Trace, event: Event, reason: str | None) -> None:
        """`reason` is the solver's, or None where its model did not replay."""
        origins = {unknown.origin for unknown in symbols_of(event.holds)}
        self.given_up += reason is not None
        self.is_worth_probing |= reason is not None or origins.isdisjoint(("data", "opaque"))
        if self.verdict_on(event) in (None, "proved"):
            message = f"{findings.risk(event)}: {reason or findings.doubt(self._entry, trace, event)}"
            self._findings[event.op, event.label] = findings.finding(self._entry, event, "unknown", message)

    def refute(self, witness: Witness, suspect: Event | None = None) -> None:
        entry, (event, overflow) = self._entry, witness.failure
        example = as_counterexample(entry, witness.inputs)
        is_no_better = self.verdict_on(event) == "refuted" and _has_empty_tensor(example)
        if is_no_better or self.has_good_counterexample(event):
            return
        found = findings.finding(entry, event, "refuted", event.complaint())._replace(counterexample=example)
        if suspect is not None and suspect.op is event.op:
            found = found._replace(origins=findings.origins(entry, suspect, witness.model, found.message))
        if overflow:
            place = findings.where(entry.program.place(overflow.op))
            found = found._replace(message=f"{found.message}, after {overflow.complaint()} {place}")
        if entry.program.format == "onnx" and event.kind != "claim":
            from shapecheck.analyses.onnx_hints import reproducer

            found = found._replace(reproducer=reproducer(entry.program, entry.function, example.shapes))
        self._findings[event.op, event.label] = found


def _has_empty_tensor(example: Counterexample) -> bool:
    return any(0 in shape for name, shape in example.shapes.items() if name not in example.values)
