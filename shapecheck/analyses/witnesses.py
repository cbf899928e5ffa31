"""Turn a solver's models into inputs that are seen to fail."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.replay import Failure, concrete_inputs, first_failure, replay
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.trace import Event, EventKind, Trace
from shapecheck.program import Op
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Model, evaluate, symbols_of

CHECKS = ("check", "erasable")

_MOST_VAIN_REPLAYS = 12
_MOST_REPLAYS_KEPT = 4
_HIGHEST_QUICK_RANK = 256


class Witness(NamedTuple):
    """An input whose replay fails."""

    failure: Failure
    model: Model
    inputs: Inputs
    needs_overflow: bool
    """Whether the failure is a limit: no check, and one that ideal integers would not have."""


class Witnesses:
    """For the models of one symbolic walk."""

    def __init__(self, entry: EntryPoint, trace: Trace, given: frozenset[EventKind]) -> None:
        self._entry = entry
        self._trace = trace
        self._given = given
        self._vain_replays = 0
        self._replays: dict[object, Trace] = {}
        self._relevant: frozenset[object] | None = None

    def against(self, event: Event, claim: Bool, prover: Prover) -> Witness | None:
        """From a model in which the claim, which is about that event, is false."""
        is_doubtful = any(unknown.origin in ("data", "opaque") for unknown in symbols_of(event.holds))
        if is_doubtful and self._vain_replays >= _MOST_VAIN_REPLAYS:
            return None
        model = prover.counterexample(claim)
        witness = None if model is None else self.replayed(model, event)
        self._vain_replays += witness is None
        return witness

    def replayed(
        self, model: Model, suspect: Event | None = None, *, patient: bool = True, ideally_safe: bool = False
    ) -> Witness | None:
        """`ideally_safe` spares a second replay, where nothing can fail on ideal integers."""
        try:
            inputs = self.inputs(model)
        except OverflowError:
            return None
        if not patient and any(
            len(v.ints if v.contents else v.dims) > _HIGHEST_QUICK_RANK for v in inputs.arguments
        ):
            return None
        iterations = dict(_iterations(model, suspect))

        def failure_of(exact: bool) -> Failure | None:
            key = (*inputs.arguments, *inputs.names.values(), *iterations.items(), exact, patient)
            if key not in self._replays:
                if len(self._replays) > _MOST_REPLAYS_KEPT:
                    self._replays.clear()
                self._replays[key] = replay(
                    self._entry, inputs, exact=exact, patient=patient, iterations=iterations
                )
            return first_failure(self._replays[key], self._given, suspect)

        failure = failure_of(exact=True)
        if failure is None:
            return None
        needs_overflow = failure.overflow is not None and failure.event.kind not in CHECKS
        if needs_overflow and not ideally_safe:
            ideal = failure_of(exact=False)
            needs_overflow = ideal is None or ideal.event.op is not failure.event.op
        return Witness(failure, model, inputs, needs_overflow)

    def inputs(self, model: Model) -> Inputs:
        if self._relevant is None:
            conditions: Any = tuple(event.holds for event in self._trace.events)
            self._relevant = symbols_of(conditions)
        return concrete_inputs(self._entry, model, self._relevant)


def _iterations(model: Model, suspect: Event | None) -> Iterator[tuple[Op, int]]:
    scope = suspect.scope if suspect else None
    while scope:
        if scope.counter is not None:
            yield scope.op, evaluate(scope.counter, model)
        scope = scope.parent
