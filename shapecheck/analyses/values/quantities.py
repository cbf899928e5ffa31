"""Questions about one dimension or element, answered with proof."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapecheck.analyses.values.observing import Observation, Sighting
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Int, and_, eq, evaluate, implies, ne, not_, symbols_of


def only_value(prover: Prover, term: Int, guard: Bool = True) -> int | None:
    """The number that a term is proved to equal wherever the facts and the guard hold, if there is one."""
    if isinstance(term, int):
        return term
    model = prover.counterexample(not_(guard), shrink=False)
    if model is None:
        return None
    try:
        candidate = int(evaluate(term, model))
    except OverflowError:
        return None
    return candidate if prover.proves(implies(guard, eq(term, candidate))) else None


class Reading(NamedTuple):
    sighting: Sighting
    term: Int


class Quantity:
    """A dimension or an element of a value, over every call and iteration that computes it.

    An answer of True is proved, and False means only that it is not.
    """

    __slots__ = ("_observation", "_readings")

    def __init__(self, observation: Observation, readings: Sequence[Reading]) -> None:
        self._observation = observation
        self._readings = readings

    @property
    def constant(self) -> int | None:
        """The one number that it can be, if that is proved."""
        found = {
            only_value(self._observation.prover_at(seen.position), term, seen.scope.guard)
            for seen, term in self._readings
        }
        return found.pop() if len(found) == 1 else None

    def never(self, number: int) -> bool:
        return all(self._proves(ne(term, number), seen) for seen, term in self._readings)

    def equals(self, other: Quantity | int) -> bool:
        """Two quantities of one function are compared within each call and iteration."""
        if isinstance(other, int):
            return all(self._proves(eq(term, other), seen) for seen, term in self._readings)
        if other._observation is not self._observation:
            raise ValueError("only quantities of one entry point, from one call of `shapes`, can be compared")
        for reading in self._readings:
            beside = [each for each in other._readings if _moment(each) == _moment(reading)]
            if not all(self._agree(reading, each) for each in beside or other._readings):
                return False
        return True

    def _agree(self, left: Reading, right: Reading) -> bool:
        early, late = sorted((left, right), key=lambda reading: reading.sighting.number)
        loop = early.sighting.scope.iteration
        if loop is None or loop.encloses(late.sighting.scope):
            return self._proves(eq(early.term, late.term), late.sighting, early.sighting.scope.guard)
        # After a loop, its symbols and the facts about them speak of the last iteration alone.
        is_steady = all(unknown.origin == "input" for unknown in symbols_of(early.term))
        return is_steady and self._proves(eq(early.term, late.term), late.sighting)

    def _proves(self, claim: Bool, seen: Sighting, guard: Bool = True) -> bool:
        claim = implies(and_(seen.scope.guard, guard), claim)
        return claim is True or self._observation.prover_at(seen.position).proves(claim)


def _moment(reading: Reading) -> tuple[int, int]:
    return id(reading.sighting.frame), id(reading.sighting.scope.iteration)
