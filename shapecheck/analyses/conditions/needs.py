"""What a trace asks of the inputs alone, and what it asks beyond that."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shapecheck.analyses.conditions.iterations import Iteration, failing_iteration, is_about_inputs
from shapecheck.interpreter.trace import Event, EventKind, Trace
from shapecheck.prover import Prover
from shapecheck.terms import Bool, BoolTerm, Symbol, and_, conjuncts, ge, implies, le, linear_in, substitute

DEMANDS: frozenset[EventKind] = frozenset({"obligation", "check", "erasable", "contract", "assumption"})
"""A run gets past each of these only if it holds."""

_MOST_ITERATIONS = 8
_MOST_DOUBTS = 10


class Need(NamedTuple):
    """A condition on the inputs, without which the run fails at this event or before it."""

    condition: Bool
    event: Event
    position: int
    """Of the event in the trace."""
    iteration: Iteration = ()
    """What the event's other symbols stand for here, such as the index of each enclosing loop."""


class Clause(NamedTuple):
    condition: Bool
    sources: tuple[Need, ...]
    """The needs that it follows from, beside the other clauses."""


class Doubt(NamedTuple):
    """An event that may fail even when every need is met."""

    event: Event
    reason: str
    """Empty unless the solver gave up."""


def needs_of(trace: Trace, budget: int) -> tuple[list[Need], list[Doubt]]:
    """The needs in program order. If there are no doubts, they are also enough for the run to succeed."""
    needs: dict[Bool, Need] = {}
    rest: list[tuple[int, Event, Bool]] = []
    for position, event in enumerate(trace.events):
        if event.kind in ("definition", "gap"):
            rest.append((position, event, event.holds))
        elif event.kind in DEMANDS:
            for part in conjuncts(event.condition):
                holds = implies(event.scope.guard, part)
                if not is_about_inputs(holds):
                    rest.append((position, event, holds))
                elif holds is not True:
                    needs.setdefault(holds, Need(holds, event, position))
    prover = Prover(budget)
    doubts: list[Doubt] = []
    for condition in needs:
        prover.assume(condition)
    for position, event, holds in rest:
        if event.kind != "definition" and len(doubts) < _MOST_DOUBTS:
            for _ in range(_MOST_ITERATIONS if event.kind in DEMANDS else 0):
                if prover.proves(holds) or not (found := failing_iteration(trace, event, holds, prover)):
                    break
                needs[found[0]] = Need(found[0], event, position, found[1])
                prover.assume(found[0])
            if (answer := prover.decide(holds)).verdict != "proved":
                doubts.append(Doubt(event, answer.reason))
        if event.kind != "gap":
            prover.assume(holds)
    return sorted(needs.values(), key=lambda need: need.position), doubts


def without_parameters(needs: list[Need], parameters: Iterable[Symbol]) -> list[Need]:
    """With the `h` of `--input 'x: 16*h'` written as `x_0 // 16`, since no axis has its name."""
    for parameter in parameters:
        for source in needs:
            equation = source.condition
            is_equation = isinstance(equation, BoolTerm) and equation.kind == "zero"
            line = linear_in(equation.args[0], parameter) if is_equation else None  # type: ignore[union-attr]
            if line is None or line[0] == 0:
                continue
            value = -line[1] // line[0]
            in_range = (ge(value, parameter.low or 0), parameter.high is None or le(value, parameter.high))
            needs = [
                need._replace(condition=part, iteration=((parameter, value), *need.iteration))
                for need in needs
                for part in conjuncts(
                    and_(
                        substitute(need.condition, {parameter: value}), *(in_range if need is source else ())
                    )
                )
            ]
            break
    return needs
