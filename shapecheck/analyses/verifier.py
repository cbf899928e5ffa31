"""The verdict on one entry point.

The first walk uses ideal integers, and so speaks of every run in which nothing overflows. If an overflow is
possible, a second walk wraps as the machine does. Only a replay on plain integers refutes.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from shapecheck.analyses import findings
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.givens import CONTRACT, WITH_CHECKS, refuse_contradictions
from shapecheck.analyses.replay import Failure, as_counterexample, concrete_inputs, first_failure, replay
from shapecheck.analyses.results import Counterexample, Finding, FunctionResult, worst
from shapecheck.errors import InputError
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.machine import Machine
from shapecheck.interpreter.trace import Event, Trace
from shapecheck.program import Op
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Model, and_, evaluate, implies, symbols_of

MOST_FAILURES = 5
"""The search stops after this many failing ops in one function."""

_MOST_GIVEN_UP = 10
_MOST_VAIN_REPLAYS = 12
_MOST_EFFORT_ON_LIMITS = 4
_PROBED_OPS = 60_000
_CHECKS = ("check", "erasable")


class _Witness(NamedTuple):
    """An input whose replay fails."""

    failure: Failure
    model: Model
    inputs: Inputs
    needs_overflow: bool


def _has_empty_tensor(example: Counterexample) -> bool:
    return any(0 in shape for name, shape in example.shapes.items() if name not in example.values)


class Verifier:
    contract = CONTRACT
    """The kinds of event that are taken as given."""

    def __init__(self, entry: EntryPoint, assume_checks: bool = False, overflow_fails: bool = False) -> None:
        self._entry = entry
        self._given = WITH_CHECKS if assume_checks else self.contract
        self._overflow_fails = overflow_fails
        self._findings: dict[object, Finding] = {}
        self._limit: Finding | None = None
        self._notes: list[str] = []
        self._possible_overflows: dict[Bool, Event] = {}
        self._safe_without_overflow: set[tuple[Op, str]] = set()
        """Ops and claims that may fail on ideal integers, but only in runs where something overflows."""
        self._worth_probing = False
        self._given_up = 0
        self._vain_replays = 0
        self._replays: dict[object, Trace] = {}
        self._relevant: dict[int, frozenset[object]] = {}

    def result(self, trace: Trace | None = None) -> FunctionResult:
        entry = self._entry
        trace = trace or self._walk(exact=False)
        try:
            refuse_contradictions(entry, trace, self._given)
        except InputError:
            # What no ideal integers satisfy, wrapped ones may.
            if not any(event.kind == "limit" for event in trace.events):
                raise
            refuse_contradictions(entry, self._walk(exact=True), self._given)
        prover = self._judge_ideal(trace)
        is_cut_short = any(e.kind == "gap" and e.op is entry.function.op for e in trace.events[-1:])
        if self._possible_overflows and not self._failures and not is_cut_short:
            self._judge_overflows(trace, prover)
        if self._worth_probing and not self._failures:
            self._probe(trace)
        if entry.program.format == "onnx" and trace.results is not None:
            from shapecheck.analyses.onnx_hints import declared_output_notes

            self._notes += declared_output_notes(entry.program, entry.function, trace, entry.inputs, prover)
        found = sorted(self._findings.values(), key=lambda finding: finding.verdict != "refuted")
        verdict = worst(finding.verdict for finding in found)
        domain = str(entry.inputs.domain) + (", checks assumed to pass" if "check" in self._given else "")
        limits = (self._limit,) if self._limit else ()
        return FunctionResult(
            entry.file, entry.name, verdict, tuple(found), limits, domain, tuple(self._notes)
        )

    def _walk(self, exact: bool) -> Trace:
        entry = self._entry
        return entry.interpret(
            Machine(entry.program, entry.function, entry.mode(exact=exact)._replace(summarise=True))
        )

    @property
    def _failures(self) -> int:
        return sum(finding.verdict == "refuted" for finding in self._findings.values())

    # The walk on ideal integers

    def _judge_ideal(self, trace: Trace) -> Prover:
        prover, is_searching = Prover(self._entry.options.budget), True
        for event in trace.events:
            holds = event.holds
            if event.kind == "limit":
                if holds not in self._possible_overflows and (
                    self._possible_overflows or not prover.proves(holds)
                ):
                    self._possible_overflows[holds] = event
            elif event.kind in self._given:
                prover.assume(holds)
            elif event.kind == "gap":
                if not prover.proves(holds):
                    reason = event.complaint()
                    self._findings.setdefault(reason, findings.finding(self._entry, event, "unknown", reason))
            elif event.kind == "claim":
                if self._decide(trace, event, prover):
                    proved = findings.finding(self._entry, event, "proved", event.label)
                    self._findings.setdefault((event.op, event.label), proved)
            elif event.kind == "erasable" and "check" in self._given:
                continue
            elif not is_searching:
                prover.assume(holds)
            elif not self._decide(trace, event, prover):
                # What follows runs only if this holds.
                prover.assume(holds)
                is_searching = self._failures < MOST_FAILURES and self._given_up < _MOST_GIVEN_UP
                if not is_searching:
                    place = findings.where(self._entry.program.place(event.op))
                    self._notes.append(f"the search for more failures stopped {place}")
        return prover

    def _decide(self, trace: Trace, event: Event, prover: Prover) -> bool:
        """Whether the event is proved, overflow aside. If not, it leaves a finding."""
        holds = event.holds
        answer = prover.decide(holds)
        if answer.verdict == "proved":
            return True
        if self._has_failed(event):
            return False
        witness = self._witness(trace, event, prover, holds) if answer.verdict == "refuted" else None
        if self._possible_overflows and (witness is None or witness.needs_overflow):
            holds = implies(and_(*self._possible_overflows), holds)
            answer = prover.decide(holds)
            if answer.verdict == "proved":
                self._safe_without_overflow.add((event.op, event.label))
                return True
            witness = self._witness(trace, event, prover, holds) if answer.verdict == "refuted" else None
        if witness and not witness.needs_overflow:
            self._refute(trace, event, witness)
        else:
            self._doubt(trace, event, answer.reason if answer.verdict == "unknown" else None)
        return False

    def _probe(self, trace: Trace) -> None:
        from shapecheck.analyses.probing import probe

        doubted = [e for e in trace.events if e.kind == "claim" and self._verdict_on(e) == "unknown"]

        def witness(model: Model) -> _Witness | None:
            tried = (self._replayed(trace, model, suspect) for suspect in (None, *doubted))
            return next((found for found in tried if found and not found.needs_overflow), None)

        size = sum(len(frame.values) for frame in trace.frames) + 1
        model = probe(self._entry, lambda model: bool(witness(model)), min(_PROBED_OPS // size, 80))
        if model is not None and (found := witness(model)):
            self._refute(trace, None, found)

    # The walk on machine integers

    def _judge_overflows(self, ideal: Trace, prover: Prover) -> None:
        entry, first = self._entry, next(iter(self._possible_overflows.values()))
        reaching = prover.counterexample(and_(*self._possible_overflows))
        witness = None if reaching is None else self._replayed(ideal, reaching, None, is_overflow=True)
        if witness:
            self._report_overflow(ideal, None, witness)
        if self._failures or (witness and not self._safe_without_overflow and not self._has_checks()):
            return
        trace = self._walk(exact=True)
        prover, unsettled, effort = Prover(entry.options.budget), None, 0
        for event in trace.events:
            # The failure of these would be no limit.
            is_vital = event.kind in _CHECKS or (event.op, event.label) in self._safe_without_overflow
            if event.kind == "limit" or (event.kind == "erasable" and "check" in self._given):
                continue
            # Once a limit is certain to be stated, more questions would only improve its wording.
            is_wanted = not self._limit and (self._overflow_fails or effort < _MOST_EFFORT_ON_LIMITS)
            if event.kind not in self._given and (is_vital or event.kind == "gap" or is_wanted):
                if self._verdict_on(event) == "unknown":
                    continue
                answer = prover.decide(event.holds)
                if answer.verdict == "proved":
                    continue
                witness = None
                if answer.verdict == "refuted" and event.kind != "gap":
                    witness = self._witness(trace, event, prover, event.holds, is_overflow=True)
                if witness:
                    self._report_overflow(trace, event, witness)
                elif is_vital or (self._overflow_fails and event.kind != "gap"):
                    self._doubt(
                        trace, event, f"after an overflow, {answer.reason or 'no failing input was found'}"
                    )
                elif event.complaint() not in self._findings:
                    unsettled = unsettled or event
                    effort += _MOST_EFFORT_ON_LIMITS if answer.verdict == "unknown" else 1
                if self._failures:
                    return
            if event.kind not in ("claim", "gap", "erasable"):
                prover.assume(event.holds)
        if unsettled and not self._limit:
            self._report_unsettled(ideal, first, unsettled, reaching)

    def _has_checks(self) -> bool:
        """Anywhere at all, since an op that is unreachable on ideal integers may run after an overflow."""
        from shapecheck.interpreter.validation import op_names

        checks = ("cf.assert", "shape.cstr_", "mhlo.cstr_", "stablehlo.cstr_")
        return "check" not in self._given and any(n.startswith(checks) for n in op_names(self._entry.program))

    def _report_overflow(self, trace: Trace, suspect: Event | None, witness: _Witness) -> None:
        failure, overflow = witness.failure.event, witness.failure.overflow
        if overflow is None or not witness.needs_overflow or self._overflow_fails:
            self._refute(trace, suspect, witness)
        elif self._limit is None:
            place = findings.where(self._entry.program.place(failure.op))
            then = "" if failure.kind == "claim" else f"{failure.op.name} {place} fails: "
            message = f"{overflow.complaint()}, and then {then}{failure.complaint()}"
            example = as_counterexample(self._entry, witness.inputs)
            self._limit = findings.finding(self._entry, overflow, "limit", message)._replace(
                counterexample=example
            )

    def _report_unsettled(self, ideal: Trace, first: Event, unsettled: Event, reaching: Model | None) -> None:
        """No failure after an overflow was found, and none was ruled out."""
        entry, example = self._entry, None
        message = findings.risk(first)
        if reaching is not None:
            broken = (e for holds, e in self._possible_overflows.items() if not evaluate(holds, reaching))
            first = next(broken, first)
            message = first.requirements[0].sentence(reaching)
            example = as_counterexample(entry, concrete_inputs(entry, reaching, self._symbols_in(ideal)))
        place = findings.where(entry.program.place(unsettled.op))
        message += f"; {unsettled.op.name} {place} is not proved past that"
        if self._overflow_fails:
            self._findings[message] = findings.finding(entry, first, "unknown", message)
        else:
            self._limit = findings.finding(entry, first, "limit", message)._replace(counterexample=example)

    # Replays

    def _witness(
        self, trace: Trace, event: Event, prover: Prover, claim: Bool, is_overflow: bool = False
    ) -> _Witness | None:
        is_doubtful = any(unknown.origin in ("data", "opaque") for unknown in symbols_of(event.holds))
        if is_doubtful and self._vain_replays >= _MOST_VAIN_REPLAYS:
            return None
        model = prover.counterexample(claim)
        witness = None if model is None else self._replayed(trace, model, event, is_overflow)
        self._vain_replays += witness is None
        return witness

    def _replayed(
        self, trace: Trace, model: Model, suspect: Event | None, is_overflow: bool = False
    ) -> _Witness | None:
        """`is_overflow`: the first walk is over, and has left no refutation."""
        try:
            inputs = concrete_inputs(self._entry, model, self._symbols_in(trace))
        except OverflowError:
            return None
        iterations = dict(self._iterations(trace, model, suspect))
        # A first look at an overflow only words a limit, and its sizes make every loop long.
        patient = suspect is not None or not is_overflow
        failure = first_failure(self._replay(inputs, iterations, True, patient), self._given, suspect)
        if failure is None:
            return None
        needs_overflow = failure.overflow is not None and failure.event.kind not in _CHECKS
        is_ideally_safe = (
            is_overflow and not self._safe_without_overflow and self._verdict_on(failure.event) != "unknown"
        )
        if needs_overflow and not is_ideally_safe:
            ideal = first_failure(self._replay(inputs, iterations, False, patient), self._given, suspect)
            needs_overflow = ideal is None or ideal.event.op is not failure.event.op
        return _Witness(failure, model, inputs, needs_overflow)

    def _replay(self, inputs: Inputs, iterations: dict[Op, int], exact: bool, patient: bool) -> Trace:
        key = (*inputs.arguments, *inputs.names.values(), *iterations.items(), exact, patient)
        if key not in self._replays:
            if len(self._replays) > 4:
                self._replays.clear()
            self._replays[key] = replay(
                self._entry, inputs, exact=exact, patient=patient, iterations=iterations
            )
        return self._replays[key]

    @staticmethod
    def _iterations(trace: Trace, model: Model, suspect: Event | None) -> Iterable[tuple[Op, int]]:
        scope = suspect.scope if suspect else None
        while scope:
            if scope.counter is not None:
                yield scope.op, evaluate(scope.counter, model)
            scope = scope.parent

    def _symbols_in(self, trace: Trace) -> frozenset[object]:
        if id(trace) not in self._relevant:
            conditions: Any = tuple(event.holds for event in trace.events)
            self._relevant[id(trace)] = symbols_of(conditions)
        return self._relevant[id(trace)]

    # Findings

    def _verdict_on(self, event: Event) -> str | None:
        found = self._findings.get((event.op, event.label))
        return found.verdict if found else None

    def _has_failed(self, event: Event) -> bool:
        """Whether the op has a counterexample that is not worth bettering: one with no empty tensor."""
        found = self._findings.get((event.op, event.label))
        example = found.counterexample if found else None
        return example is not None and not _has_empty_tensor(example)

    def _refute(self, trace: Trace, suspect: Event | None, witness: _Witness) -> None:
        entry, (event, overflow) = self._entry, witness.failure
        example, reproducer = as_counterexample(entry, witness.inputs), ""
        if self._has_failed(event) or (self._verdict_on(event) == "refuted" and _has_empty_tensor(example)):
            return
        message, origins = event.complaint(), ()
        if suspect is not None and suspect.op is event.op:
            origins = findings.origins(entry, suspect, witness.model, message)  # type: ignore[assignment]
        if overflow:
            message += f", after {overflow.complaint()} {findings.where(entry.program.place(overflow.op))}"
        if entry.program.format == "onnx" and event.kind != "claim":
            from shapecheck.analyses import onnx_hints

            reproducer = onnx_hints.reproducer(entry.program, entry.function, example.shapes)
        found = findings.finding(entry, event, "refuted", message)
        self._findings[event.op, event.label] = found._replace(
            counterexample=example, origins=origins, reproducer=reproducer
        )

    def _doubt(self, trace: Trace, event: Event, reason: str | None) -> None:
        origins = {unknown.origin for unknown in symbols_of(event.holds)}
        self._given_up += reason is not None
        self._worth_probing |= reason is not None or origins.isdisjoint(("data", "opaque"))
        if self._verdict_on(event) in (None, "proved"):
            message = f"{findings.risk(event)}: {reason or findings.doubt(self._entry, trace, event)}"
            self._findings[event.op, event.label] = findings.finding(self._entry, event, "unknown", message)
