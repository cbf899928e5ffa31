"""Turn a condition on every iteration of a loop into conditions on the iterations that decide it."""

from __future__ import annotations

from collections.abc import Iterator

from shapecheck import terms as t
from shapecheck.interpreter.trace import Event, Scope, Trace
from shapecheck.program import INDEX
from shapecheck.prover import Prover
from shapecheck.terms import Bool, Int, Model, Symbol

Iteration = tuple[tuple[Symbol, Int], ...]

_NEIGHBOURS = (0, -1, 1)


def is_about_inputs(x: Bool | Int) -> bool:
    return all(unknown.origin == "input" for unknown in t.symbols_of(x))


def failing_iteration(
    trace: Trace, event: Event, holds: Bool, prover: Prover
) -> tuple[Bool, Iteration] | None:
    """`holds` at one iteration that really runs, as a condition on the inputs that the prover lacks."""
    indices = _indices(trace, event.scope)
    if not indices or not all(u.origin == "input" or u in indices for u in t.symbols_of(holds)):
        return None
    running = t.and_(*indices.values())
    claim = t.implies(running, holds)
    model = prover.counterexample(claim)
    if model is None:
        return None
    iteration: Iteration = ()
    for index in reversed(indices):
        for value in _telling_values(index, indices[index], holds, model):
            in_range = t.and_(t.ge(value, 0), index.high is None or t.le(value, index.high))
            instance = t.implies(in_range, t.substitute(claim, {index: value}))
            if not t.evaluate(instance, model):
                break
        claim, holds = instance, t.substitute(holds, {index: value})
        iteration = ((index, value), *iteration)
    return (claim, iteration) if is_about_inputs(claim) else None


def _indices(trace: Trace, innermost: Scope) -> dict[Symbol, Bool]:
    """The index of each enclosing loop, outermost first, and the values at which it certainly runs."""
    scope = innermost.iteration
    if scope is None:
        return {}
    indices = _indices(trace, scope.parent) if scope.parent else {}
    facts = [
        part
        for event in trace.events
        if event.scope is scope and event.kind == "definition"
        for part in t.conjuncts(event.condition)
    ]
    unknowns = {unknown for fact in facts for unknown in t.symbols_of(fact)}
    own = [u for u, op in trace.sources.items() if op is scope.op and u in unknowns and isinstance(u, Symbol)]
    if not isinstance(scope.counter, Symbol):
        return indices | dict.fromkeys((u for u in own if u.origin == "loop"), t.and_(*facts))
    if scope.counter.high == INDEX.limits[1]:
        # The loop has no count of trips, so any iteration but the first may never come.
        return indices | {scope.counter: t.eq(scope.counter, 0)}
    carried = set(own) - {scope.counter}
    bounds = [fact for fact in facts if scope.counter in (used := t.symbols_of(fact)) and not used & carried]
    return indices | {scope.counter: t.and_(*bounds)}


def _telling_values(index: Symbol, running: Bool, holds: Bool, model: Model) -> Iterator[Int]:
    """The last iteration, the first, those where a comparison turns, and the one that the model names."""
    ends = list(_turning_points(index, running))
    yield from ends
    yield 0
    if index.high is not None and not ends:
        yield index.high
    turns = list(_turning_points(index, holds))
    yield from (turn + step for step in _NEIGHBOURS for turn in turns)
    value = t.evaluate(index, model)
    yield from (end - distance for end in ends if 0 < (distance := t.evaluate(end, model) - value) < value)
    yield value


def _turning_points(index: Symbol, condition: Bool) -> Iterator[Int]:
    for term in t.walk((condition,)):
        if term.kind in ("nonneg", "zero"):
            difference = term.args[0]
        elif term.kind in ("min", "max", "compatible"):
            difference = term.args[0] - term.args[1]
        else:
            continue
        if index not in t.symbols_of(difference):
            continue
        rest = t.substitute(difference, {index: 0})
        slope = t.substitute(difference, {index: 1}) - rest
        if slope != 0 and rest + slope * index == difference:
            yield t.floor_div(-rest, slope)
