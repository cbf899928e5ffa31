"""The runs in which something overflows or is rounded: harmless, a limit of the proof, or a failure."""

from __future__ import annotations

from collections.abc import Callable

from shapecheck.analyses import findings
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.givens import is_waived
from shapecheck.analyses.ledger import Ledger
from shapecheck.analyses.replay import as_counterexample
from shapecheck.analyses.results import Finding
from shapecheck.analyses.witnesses import CHECKS, Witness, Witnesses
from shapecheck.interpreter.trace import Event, EventKind, Trace
from shapecheck.interpreter.validation import op_names
from shapecheck.program import Op
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Model, and_, evaluate

_MOST_EFFORT_ON_WORDING = 4
_CHECKING_OPS = ("cf.assert", "shape.cstr_", "mhlo.cstr_", "stablehlo.cstr_")


class Overflows:
    def __init__(
        self, entry: EntryPoint, given: frozenset[EventKind], ledger: Ledger, are_errors: bool
    ) -> None:
        self._entry = entry
        self._given = given
        self._ledger = ledger
        self._are_errors = are_errors
        self.possible: dict[Bool, Event] = {}
        """The limit events of the ideal walk, from the first that is not proved."""
        self.relied_on: set[tuple[Op, str]] = set()
        """Ops and claims that may fail on ideal integers, but only in runs where something overflows."""
        self.limit: Finding | None = None

    @property
    def none_happens(self) -> Bool:
        return and_(*self.possible)

    def notice(self, event: Event, prover: Prover) -> None:
        holds = event.holds
        if holds not in self.possible and (self.possible or not prover.proves(holds)):
            self.possible[holds] = event

    def judge(self, ideal: Witnesses, prover: Prover, exact_walk: Callable[[], Trace]) -> None:
        """`prover` has the facts of the ideal walk, which has found no failure."""
        reaching, witness = prover.counterexample(self.none_happens), None
        if reaching is not None:
            # Sizes that overflow make every loop long, and this first look only words a limit.
            is_safe = not self.relied_on and not self._ledger.has_doubts
            witness = ideal.replayed(reaching, patient=False, ideally_safe=is_safe)
        if witness:
            self._report(witness, None)
        if self._ledger.failures or (witness and not self.relied_on and not self._has_checks()):
            return
        unsettled = self._judge_exactly(exact_walk())
        if unsettled and not self.limit and not self._ledger.failures:
            self._report_unsettled(unsettled, ideal, reaching)

    def _has_checks(self) -> bool:
        """Anywhere at all, since an op that is unreachable on ideal integers may run after an overflow."""
        names = () if "check" in self._given else op_names(self._entry.program)
        return any(name.startswith(_CHECKING_OPS) for name in names)

    def _judge_exactly(self, trace: Trace) -> Event | None:
        """Returns the first event that would be a limit, and is neither proved nor seen to fail."""
        ledger, prover = self._ledger, Prover(self._entry.options.budget)
        witnesses, unsettled, effort = Witnesses(self._entry, trace, self._given), None, 0
        for event in trace.events:
            if event.kind == "limit" or is_waived(event.kind, self._given):
                continue
            # The failure of these would be no limit, and a walk that is cut short may have missed one.
            is_vital = event.kind in CHECKS or (event.op, event.label) in self.relied_on
            is_vital |= event.cuts_walk_short
            # Once a limit is certain to be stated, more questions would only improve its wording.
            is_wanted = not self.limit and (self._are_errors or effort < _MOST_EFFORT_ON_WORDING)
            if event.kind not in self._given and (is_vital or is_wanted):
                if ledger.verdict_on(event) == "unknown":
                    continue
                answer, witness = prover.decide(event.holds), None
                if answer.verdict == "proved":
                    continue
                if answer.verdict == "refuted" and event.kind != "gap":
                    witness = witnesses.against(event, event.holds, prover)
                if witness:
                    self._report(witness, event)
                elif is_vital or (self._are_errors and event.kind != "gap"):
                    ledger.doubt(
                        trace, event, f"after an overflow, {answer.reason or 'no failing input was found'}"
                    )
                else:
                    unsettled = unsettled or event
                    effort += _MOST_EFFORT_ON_WORDING if answer.verdict == "unknown" else 1
                if ledger.failures:
                    break
            if event.kind not in ("claim", "gap", "erasable"):
                prover.assume(event.holds)
        return unsettled

    def _report(self, witness: Witness, suspect: Event | None) -> None:
        failure, overflow = witness.failure
        if overflow is None or not witness.needs_overflow or self._are_errors:
            self._ledger.refute(witness, suspect)
        elif self.limit is None:
            then = "" if failure.kind == "claim" else f"{self._named(failure)} fails: "
            message = f"{overflow.complaint()}, and then {then}{failure.complaint()}"
            example = as_counterexample(self._entry, witness.inputs)
            self.limit = findings.finding(self._entry, overflow, "limit", message)._replace(
                counterexample=example
            )

    def _report_unsettled(self, unsettled: Event, ideal: Witnesses, reaching: Model | None) -> None:
        """No failure after an overflow was found, and none was ruled out."""
        first, example = next(iter(self.possible.values())), None
        message = findings.risk(first)
        if reaching is not None:
            first = next((e for holds, e in self.possible.items() if not evaluate(holds, reaching)), first)
            message = first.requirements[0].sentence(reaching)
            example = as_counterexample(self._entry, ideal.inputs(reaching))
        message += f"; {self._named(unsettled)} is not proved past that"
        if self._are_errors:
            self._ledger.admit(first, message)
        else:
            self.limit = findings.finding(self._entry, first, "limit", message)._replace(
                counterexample=example
            )

    def _named(self, event: Event) -> str:
        return f"{event.op.name} {findings.where(self._entry.program.place(event.op))}"
