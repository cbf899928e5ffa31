"""The verdict on one entry point.

The first walk uses ideal integers, and so speaks of every run in which nothing overflows. If an overflow is
possible, a second walk wraps as the machine does. Only a replay on plain integers refutes.
"""

from __future__ import annotations

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.findings import where
from shapecheck.analyses.givens import CONTRACT, WITH_CHECKS, is_waived, refuse_contradictions
from shapecheck.analyses.ledger import Ledger
from shapecheck.analyses.overflows import Overflows
from shapecheck.analyses.results import FunctionResult, worst
from shapecheck.analyses.witnesses import Witness, Witnesses
from shapecheck.errors import InputError
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.trace import Event, Trace
from shapecheck.prover import Prover
from shapecheck.terms import Model, implies

# The search in one function stops after this many failing ops, or questions that the solver gives up on.
_MOST_FAILURES = 5
_MOST_GIVEN_UP = 10

_MOST_PROBES = 80
_MOST_PROBED_OPS = 60_000


class Verifier:
    contract = CONTRACT
    """The kinds of event that are taken as given."""

    def __init__(self, entry: EntryPoint, assume_checks: bool = False, overflow_fails: bool = False) -> None:
        self._entry = entry
        self._given = WITH_CHECKS if assume_checks else self.contract
        self._ledger = Ledger(entry)
        self._overflows = Overflows(entry, self._given, self._ledger, overflow_fails)
        self._prover = Prover(entry.options.budget)
        self._notes: list[str] = []

    def result(self, trace: Trace | None = None) -> FunctionResult:
        entry, ledger, overflows = self._entry, self._ledger, self._overflows
        trace = trace or self._walk(exact=False)
        self._refuse_contradictions(trace)
        witnesses = Witnesses(entry, trace, self._given)
        self._judge(trace, witnesses)
        if overflows.possible and not ledger.failures and not trace.is_cut_short:
            overflows.judge(witnesses, self._prover, lambda: self._walk(exact=True))
        if ledger.is_worth_probing and not ledger.failures:
            self._probe(trace, witnesses)
        if entry.program.format == "onnx" and trace.results is not None:
            from shapecheck.analyses.onnx_hints import declared_output_notes

            self._notes += declared_output_notes(
                entry.program, entry.function, trace, entry.inputs, self._prover
            )
        found, limits = ledger.findings, (overflows.limit,) if overflows.limit else ()
        verdict = worst(finding.verdict for finding in found)
        domain = str(entry.inputs.domain) + (", checks assumed to pass" if "check" in self._given else "")
        return FunctionResult(entry.file, entry.name, verdict, found, limits, domain, tuple(self._notes))

    def _walk(self, exact: bool) -> Trace:
        entry, mode = self._entry, self._entry.mode(exact=exact)._replace(summarise=True)
        return entry.interpret(Machine(entry.program, entry.function, mode))

    def _refuse_contradictions(self, trace: Trace) -> None:
        try:
            refuse_contradictions(self._entry, trace, self._given)
        except InputError:
            # What no ideal integers satisfy, wrapped ones may.
            if not any(event.kind == "limit" for event in trace.events):
                raise
            refuse_contradictions(self._entry, self._walk(exact=True), self._given)

    def _judge(self, trace: Trace, witnesses: Witnesses) -> None:
        ledger, prover, is_searching = self._ledger, self._prover, True
        for event in trace.events:
            if event.kind == "limit":
                self._overflows.notice(event, prover)
            elif event.kind == "gap":
                if not prover.proves(event.holds):
                    ledger.admit(event, event.complaint())
            elif event.kind == "claim":
                if self._decide(trace, event, witnesses):
                    ledger.confirm(event)
            elif is_waived(event.kind, self._given):
                continue
            elif event.kind in self._given or not is_searching:
                prover.assume(event.holds)
            elif not self._decide(trace, event, witnesses):
                # What follows runs only if this holds.
                prover.assume(event.holds)
                is_searching = ledger.failures < _MOST_FAILURES and ledger.given_up < _MOST_GIVEN_UP
                if not is_searching:
                    place = where(self._entry.program.place(event.op))
                    self._notes.append(f"the search for more failures stopped {place}")

    def _decide(self, trace: Trace, event: Event, witnesses: Witnesses) -> bool:
        """Whether the event is proved, overflow aside. If not, it leaves a finding."""
        prover, overflows, holds = self._prover, self._overflows, event.holds
        answer = prover.decide(holds)
        if answer.verdict == "proved":
            return True
        if self._ledger.has_good_counterexample(event):
            return False
        witness = witnesses.against(event, holds, prover) if answer.verdict == "refuted" else None
        if overflows.possible and (witness is None or witness.needs_overflow):
            holds = implies(overflows.none_happens, holds)
            answer = prover.decide(holds)
            if answer.verdict == "proved":
                overflows.relied_on.add((event.op, event.label))
                return True
            witness = witnesses.against(event, holds, prover) if answer.verdict == "refuted" else None
        if witness and not witness.needs_overflow:
            self._ledger.refute(witness, event)
        else:
            self._ledger.doubt(trace, event, answer.reason if answer.verdict == "unknown" else None)
        return False

    def _probe(self, trace: Trace, witnesses: Witnesses) -> None:
        from shapecheck.analyses.probing import probe

        doubted = [e for e in trace.events if e.kind == "claim" and self._ledger.verdict_on(e) == "unknown"]

        def witness(model: Model) -> Witness | None:
            tried = (witnesses.replayed(model, suspect) for suspect in (None, *doubted))
            return next((found for found in tried if found and not found.needs_overflow), None)

        size = sum(len(frame.values) for frame in trace.frames) + 1
        runs = min(_MOST_PROBED_OPS // size, _MOST_PROBES)
        model = probe(self._entry, lambda model: bool(witness(model)), runs)
        if model is not None and (found := witness(model)):
            self._ledger.refute(found)
