"""A verdict for each op.

`verify` names only the ops that fail or are in doubt, and may stop early or name one op for several. So
unless the whole function is proved, an op counts as proved only if each of its events is proved here.
"""

from __future__ import annotations

from typing import Any

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.givens import is_waived
from shapecheck.analyses.pages.listing import named_functions
from shapecheck.analyses.pages.sections import Status
from shapecheck.analyses.results import FunctionResult
from shapecheck.analyses.values.observing import Observation
from shapecheck.interpreter.trace import Event, EventKind, Frame
from shapecheck.program import Function, Op, SymbolRef
from shapecheck.prover import Prover
from shapecheck.terms import symbols_of

_MOST_UNPROVED = 200
_MOST_GIVEN_UP = 5


class Judgement:
    def __init__(
        self, entry: EntryPoint, observation: Observation, result: FunctionResult, given: frozenset[EventKind]
    ) -> None:
        self.statuses: list[tuple[Op, Status]] = []
        self.open_events: list[Event] = []
        """Those that may be false, in order. Each other one follows from the events before it."""
        self._entry = entry
        self._given = given
        self._is_proved = result.verdict == "proved"
        self._overflow_matters = not self._is_proved or bool(result.limits)
        self._prover = Prover(entry.options.budget)
        self._unproved = self._given_up = 0
        self._troubled: set[Function] = set()
        """The functions in which, or in whose calls, something is not proved."""
        self._is_partial = observation.is_cut_short
        """Whether an op may run in a way that the walk has not seen."""
        self._safe_until = len(observation.trace.events)
        """How many events come before the first that may overflow."""
        for position, event in enumerate(observation.trace.events):
            self._take(position, event)
        self._take_sightings(observation)
        if self._is_partial:
            rest: Status = "unjudged" if not self._is_proved else "bounded" if result.limits else "proved"
            self.statuses = [(op, rest if s in ("proved", "bounded") else s) for op, s in self.statuses]

    def _passed(self, position: int) -> Status:
        return "proved" if position <= self._safe_until else "bounded"

    def _take(self, position: int, event: Event) -> None:
        kind = event.kind
        if kind == "limit":
            if self._overflow_matters and (
                position > self._safe_until or not self._prover.proves(event.holds)
            ):
                self._safe_until = min(self._safe_until, position)
                self._leave_open(event, "bounded")
        elif kind == "definition":
            if not self._is_proved and _says_that_a_loop_ends(event):
                self.open_events.append(event)
        elif kind in self._given or is_waived(kind, self._given):
            self._leave_open(event, "assumed")
        elif kind != "claim":
            self._decide(position, event)
        if kind not in ("limit", "claim", "gap", "erasable") and self._overflow_matters:
            self._prover.assume(event.holds)

    def _leave_open(self, event: Event, status: Status) -> None:
        self.open_events.append(event)
        if event.kind != "assumption":
            self.statuses.append((event.op, status))

    def _decide(self, position: int, event: Event) -> None:
        answer: str | None = "proved"
        if not self._is_proved:
            is_asked = self._unproved < _MOST_UNPROVED and self._given_up < _MOST_GIVEN_UP
            answer = self._prover.decide(event.holds).verdict if is_asked else None
        if answer == "proved":
            self.statuses.append((event.op, self._passed(position)))
            return
        self._unproved += event.kind != "gap"
        self._given_up += answer == "unknown"
        self._leave_open(event, "unknown" if event.kind == "gap" else "unjudged")
        if event.kind == "gap" and any(named_functions(self._entry, event.op, event.frame.function)):
            self._is_partial = True
        frame: Frame | None = event.frame
        while frame:
            self._troubled.add(frame.function)
            frame = frame.caller

    def _take_sightings(self, observation: Observation) -> None:
        """An op that leaves no event has nothing to prove, unless it was not followed or repeats a call."""
        sources: dict[Any, Op] = observation.trace.sources
        unfollowed = {op for unknown, op in sources.items() if unknown.origin == "opaque"}
        trusted = self._entry.options.trust_ops
        for sighting in observation.sightings:
            if not isinstance(op := sighting.owner, Op):
                continue
            status = self._passed(sighting.position)
            if trusted and not trusted.isdisjoint(_names_for_trust(op)):
                status = "assumed"
            elif op in unfollowed or (
                self._troubled
                and not self._troubled.isdisjoint(named_functions(self._entry, op, sighting.frame.function))
            ):
                status = "unjudged"
            self.statuses.append((op, status))


def _says_that_a_loop_ends(event: Event) -> bool:
    is_after_regions = bool(event.op.regions) and event.scope.op is not event.op
    return is_after_regions and any(unknown.origin == "loop" for unknown in symbols_of(event.condition))


def _names_for_trust(op: Op) -> tuple[str, ...]:
    target = op.attributes.get("callee", op.attributes.get("call_target_name"))
    target = "::@".join(target.path) if isinstance(target, SymbolRef) else target
    return (op.name,) if target is None else (op.name, f"{target}", f"@{target}")
