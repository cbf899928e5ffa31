"""The verdict on one pair of functions. Only a replay of both on plain integers refutes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from shapecheck.analyses import findings
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.equivalence.alignment import Side, where_before_aborts, where_both_return
from shapecheck.analyses.equivalence.numbering import Numbering
from shapecheck.analyses.equivalence.outcomes import Difference, difference
from shapecheck.analyses.equivalence.returns import holding_sizes, labels_of, returned_by, same_result
from shapecheck.analyses.equivalence.steps import Step, readings
from shapecheck.analyses.equivalence.walks import Walk
from shapecheck.analyses.givens import refuse_contradictions
from shapecheck.analyses.replay import as_counterexample, concrete_inputs
from shapecheck.analyses.results import Finding
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.machine import Mode
from shapecheck.interpreter.trace import Event
from shapecheck.interpreter.unknowns import Unknowns
from shapecheck.program import Op, SymbolRef
from shapecheck.prover import Prover
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, Model, evaluate, symbols_of

_MOST_DOUBTS = 5
_MOST_PROBES = 60
_PROBED_OPS = 40_000


class Verdict(NamedTuple):
    findings: tuple[Finding, ...]
    difference: Difference | None = None
    notes: tuple[str, ...] = ()


class _Enough(Exception):
    """A difference is found, or there are too many doubts to go on."""


def _external_calls(walk: Walk) -> dict[str, set[Op]]:
    """The calls of each function that is only declared."""
    found: dict[str, set[Op]] = {}
    for event in walk.events:
        symbol = event.op.attributes.get("callee") if event.op.name == "func.call" else None
        if event.kind == "gap" and isinstance(symbol, SymbolRef):
            callee = walk.program.resolve(symbol, event.frame.function)
            if callee and not callee.body:
                found.setdefault("@" + "::@".join(symbol.path), set()).add(event.op)
    return found


class Comparer:
    """`order` has the position in BEFORE of each argument of AFTER."""

    def __init__(self, before: EntryPoint, after: EntryPoint, order: Sequence[int], is_copy: bool) -> None:
        self._entries = before, after
        self._order = order
        self._before, self._after = self._walks(before.inputs, before.mode(exact=True))
        self._with_contents = holding_sizes(self._before)
        self._doubts: dict[object, Finding] = {}
        self._found: Verdict | None = None
        self._notes: list[str] = []
        self._replayed_ops = 0
        old, new = map(_external_calls, self._both)
        # A rewrite that sees only a declaration cannot count on it to abort, unless it adds a call to do so.
        self._returning = {name: calls for name, calls in old.items() if len(new.get(name, ())) <= len(calls)}
        self._numberings: tuple[Numbering, Numbering] | None = None
        results = [(label, result) for walk in self._both for label, result in returned_by(walk).items()]
        if self._before.trace.sources or any(
            result.known.contents is None and label in self._with_contents for label, result in results
        ):
            self._number(is_copy)

    @property
    def _both(self) -> tuple[Walk, Walk]:
        return self._before, self._after

    def _walks(self, inputs: Inputs, mode: Mode) -> tuple[Walk, Walk]:
        (before, after), unknowns = self._entries, Unknowns()
        passed = inputs._replace(arguments=[inputs.arguments[position] for position in self._order], facts=[])
        return Walk(before, inputs, mode, unknowns, True), Walk(after, passed, mode, unknowns, False)

    def _number(self, is_copy: bool) -> None:
        table: dict[Hashable, int] = {}
        self._numberings = (
            Numbering(self._before, range(len(self._entries[0].function.arguments)), table, 0),
            Numbering(self._after, self._order, table, int(not is_copy)),
        )

    def verdict(self) -> Verdict:
        before, after = self._both
        refuse_contradictions(before.entry, before.trace, frozenset({"assumption"}))
        if self._is_unchanged():
            return Verdict(())
        left, right = self._numberings or (None, None)
        for lazy in readings(after):
            # Each way to run the erasable checks of AFTER must be one way to run those of BEFORE.
            for choice in sorted(readings(before), key=lambda reading: reading != lazy):
                self._doubts = {}
                with suppress(_Enough):
                    self._compare(Side(before, choice, left), Side(after, lazy, right))
                if self._found or not self._doubts:
                    break
            if self._found or self._doubts:
                return self._found or self._probe() or Verdict(tuple(self._doubts.values()))
        return Verdict((), None, tuple(dict.fromkeys(self._notes)))

    def _is_unchanged(self) -> bool:
        if self._numberings is None or self._numberings[0].whole is None:
            return False
        left, right = (entry.function for entry in self._entries)
        return (
            self._numberings[0].whole == self._numberings[1].whole
            and list(returned_by(self._before)) == list(returned_by(self._after))
            and not any(event.op is right.op and event.kind == "obligation" for event in self._after.events)
            and len(left.arguments) == len(right.arguments)
        )

    def _compare(self, before: Side, after: Side) -> None:
        prover = Prover(self._before.mode.budget)
        where_both_return(before, after, prover, self._demand)
        self._demand_results(prover)
        if self._before.trace.results is None and not any(e.kind == "gap" for e in self._before.events):
            self._notes.append("BEFORE returns on no input")
        where_before_aborts(before, after, Prover(self._before.mode.budget), self._demand)

    def _demand_results(self, prover: Prover) -> None:
        before, after = self._both
        top = after.frames[0]
        scope = after.scope

        def demand(claim: Bool, goal: str, gap: str = "") -> None:
            parts = [Requirement(claim, "{}", (gap,))]
            event = Event("gap" if gap else "obligation", claim, parts, after.ending, scope, top, goal)
            self._demand(prover, claim, after, Step("gap" if gap else "need", claim, event))

        if before.trace.results is None or after.trace.results is None:
            demand(False, "that both return")
            return
        left, right = returned_by(before), returned_by(after)
        for label in labels_of(before, list(left), list(right)):
            old, new, with_contents = left.get(label), right.get(label), label in self._with_contents
            if old and new and self._is_same_value(old.position, new.position):
                continue
            demand(same_result(old, new, with_contents), f"that {label} stays the same")
            if with_contents and old and new and (old.known.contents is None or new.known.contents is None):
                demand(False, label, f"the elements of {label} are not followed")

    def _is_same_value(self, *positions: int) -> bool:
        if self._numberings is None or not all(walk.ending.name.endswith("return") for walk in self._both):
            return False
        left, right = (
            numbering.value(walk.ending.operands[position], walk.frames[0])
            for numbering, walk, position in zip(self._numberings, self._both, positions)
        )
        return left is not None and left == right

    def _demand(self, prover: Prover, claim: Bool, walk: Walk, step: Step) -> None:
        answer = prover.decide(claim)
        if answer.verdict == "proved":
            return
        model = prover.counterexample(claim) if answer.verdict == "refuted" else None
        if model is not None and self._replay(model, step.event):
            raise _Enough
        event = step.event
        if step.role in ("gap", "endless"):
            message = event.complaint()
        else:
            message = f"cannot prove {self._goal(walk, step)}: {answer.reason or self._doubt(claim)}"
        self._doubts.setdefault((event.op, message), findings.finding(walk.entry, event, "unknown", message))
        if len(self._doubts) >= _MOST_DOUBTS:
            raise _Enough

    def _doubt(self, claim: Bool) -> str:
        """Why the solver's model is no counterexample."""
        unknowns = symbols_of(claim)
        for name, walk in zip(("BEFORE", "AFTER"), self._both):
            for unknown, op in walk.own_symbols:
                if unknown in unknowns:
                    place = findings.where(walk.program.place(op))
                    return f"it depends on {op.name} {place} of {name}, whose result is not followed exactly"
            for event in walk.events:
                if event.kind == "gap" and not event.label:
                    return f"in {name}, {event.complaint()}"
        return "the programs do not certainly differ on the input that the solver found"

    def _goal(self, walk: Walk, step: Step) -> str:
        if step.event.op is walk.ending and step.event.label:
            return step.event.label
        if walk is self._before:
            return f"that AFTER also aborts where this {step.event.op.name} does"
        if step.role == "check":
            return f"that this {step.event.op.name} passes wherever BEFORE returns"
        return f"that this {step.event.op.name} is defined wherever BEFORE is"

    # Replays

    def _replay(self, model: Model, suspect: Event | None = None) -> bool:
        """Whether the programs certainly differ on this input. Contents are given only if they are needed."""
        entry, iterations = self._entries[0], dict[Op, int]()
        scope = suspect.scope if suspect else None
        while scope:
            if scope.counter is not None:
                iterations[scope.op] = evaluate(scope.counter, model)
            scope = scope.parent
        mode = entry.mode(exact=True)._replace(replay=True, iterations=iterations)
        mode = mode._replace(trusted=mode.trusted.union(self._returning))
        try:
            choices = [concrete_inputs(entry, model, relevant) for relevant in ((), None)]
            for inputs in choices[: 1 if choices[0].arguments == choices[1].arguments else 2]:
                before, after = self._walks(inputs, mode)
                self._replayed_ops += before.steps + after.steps
                if found := difference(before, after, self._with_contents):
                    blamed = found.before if found.after.ending == "returns" else found.after
                    blamed = found.after if blamed.ending == "returns" else blamed
                    example = as_counterexample(entry, inputs)
                    finding = Finding("refuted", blamed.op, blamed.place, found.message, example)
                    self._found = Verdict((finding,), found, self._external_note())
                    return True
        except OverflowError:
            return False
        return False

    def _external_note(self) -> tuple[str, ...]:
        names = ", ".join(self._returning)
        return (f"calls of what is only declared are taken to return: {names}",) if names else ()

    def _probe(self) -> Verdict | None:
        from shapecheck.analyses.probing import probe

        gaps = {e.op for e in self._before.events if e.kind == "gap" and not e.label and e.holds is False}
        if gaps.difference(*self._returning.values()):
            return None
        most = self._replayed_ops + _PROBED_OPS
        # The last input that is found to differ is the smallest.
        probe(self._entries[0], lambda model: self._replayed_ops < most and self._replay(model), _MOST_PROBES)
        return self._found
