"""Loops: run when they are short, and otherwise summarised by induction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, product
from math import prod

from shapecheck.interpreter.context import Context, State
from shapecheck.interpreter.invariants import Invariant
from shapecheck.interpreter.values import MOST_ELEMENTS, Tensor
from shapecheck.program import INDEX
from shapecheck.requirements import Requirement
from shapecheck.terms import (
    Bool,
    BoolTerm,
    Int,
    Shape,
    Symbol,
    and_,
    as_nonnegative,
    bounds,
    build_shape,
    conjuncts,
    eq,
    ge,
    gt,
    is_bool,
    linear_in,
    lt,
    maximum,
    minimum,
    not_,
    or_,
    substitute,
    symbols_of,
)

Body = Callable[[Int, State], State]
Test = Callable[[State], tuple[Bool, State]]

# Iterations to run one by one, counting those of enclosing loops.
# Five covers the rounds of JAX's random number generator, whose state no invariant describes.
_SOME, _MANY, _VERY_MANY = 5, 256, 20_000


def _iteration_limits(op: Context) -> tuple[int, int]:
    """How many to run without trying induction, and how many where induction is not exact."""
    mode = op.machine.mode
    if not mode.replay:
        return _SOME, _MANY
    return (_MANY, _VERY_MANY) if mode.patient else (_SOME, _SOME)


def run_counted(op: Context, trips: Int, initial: State, body: Body, invariant: Invariant) -> State:
    machine, (at_once, at_most) = op.machine, _iteration_limits(op)

    def is_within(most: int) -> bool:
        return isinstance(trips, int) and (trips <= 1 or trips * machine.unrolled <= most)

    if not is_within(at_once):
        start = len(machine.events)
        _induct_counted(op, trips, invariant, body)
        if invariant.is_exact or not is_within(at_most):
            suspect = machine.mode.iterations.get(op.source)
            if suspect is not None and invariant.is_exact and lt(suspect, trips) is True:
                with machine.scoped(op.source, True, iterates=True):
                    body(suspect, invariant.state_at(suspect))
            return invariant.state_at(trips)
        del machine.events[start:]
    assert isinstance(trips, int)
    state, outer = initial, machine.unrolled
    machine.unrolled *= max(trips, 1)
    try:
        for iteration in range(trips):
            with machine.scoped(op.source, True, iterates=True):
                state = body(iteration, state)
    finally:
        machine.unrolled = outer
    return state


def _induct_counted(op: Context, trips: Int, invariant: Invariant, body: Body) -> None:
    """Weaken the invariant until the body keeps it. The last pass's events stand for every iteration."""
    machine, most = op.machine, bounds(trips)[1]

    def keeps_invariant() -> bool:
        counter = invariant.new_counter(None if most is None else max(most - 1, 0))
        op.define(lt(counter, trips))
        return invariant.survives(counter, body(counter, invariant.state_at(counter)))

    start = len(machine.events)
    while machine.guarded(op.source, gt(trips, 0), keeps_invariant, iterates=True) is False:
        del machine.events[start:]
        invariant.adopt_candidates()


def run_while(op: Context, initial: State, test: Test, body: Callable[[State], State]) -> State:
    machine, (at_once, at_most) = op.machine, _iteration_limits(op)
    start = len(machine.events)
    results = _run_plainly(op, initial, test, body, at_once)
    if results is not None:
        return results
    invariant = Invariant(op, initial)
    counter, goes_on, results = _induct_while(op, invariant, test, body)
    by_counter_alone = invariant.is_settled(goes_on, counter)
    if by_counter_alone and (trips := _trip_count(op, goes_on, counter)) is not None:
        del machine.events[start:]
        last = run_counted(op, trips, initial, lambda _, state: body(test(state)[1]), invariant)
        with machine.scoped(op.source, True, iterates=True):
            return test(last)[1]
    if invariant.guess_bounds_from(goes_on):
        del machine.events[start:]
        invariant.adopt_candidates()
        counter, goes_on, results = _induct_while(op, invariant, test, body)
        by_counter_alone = invariant.is_settled(goes_on, counter)
    if machine.mode.replay or not invariant.is_exact:
        summary = machine.events[start:]
        del machine.events[start:]
        if (plain := _run_plainly(op, initial, test, body, at_most)) is not None:
            return plain
        machine.events.extend(summary)
        if machine.mode.replay and all(unknown.origin == "loop" for unknown in symbols_of(goes_on)):
            # Nothing but the input steers this loop, and it may never end, so what follows proves nothing.
            machine.record("assumption", op.source, [Requirement(op.unknown_truth(), "the loop never ends")])
    # From here on the arbitrary iteration is the last one.
    op.define(not_(goes_on))
    if by_counter_alone:
        op.define(or_(eq(counter, 0), substitute(goes_on, {counter: counter - 1})))
    return results


def _run_plainly(
    op: Context, state: State, test: Test, body: Callable[[State], State], most: int
) -> State | None:
    """Run the loop if each test is plainly true or false and it ends soon. Otherwise leave no events."""
    machine = op.machine
    start, outer = len(machine.events), machine.unrolled
    try:
        for iteration in range(max(most // outer, 1) + 1):
            machine.unrolled = outer * (iteration + 1)
            with machine.scoped(op.source, True, iterates=True):
                goes_on, passed = test(state)
                if goes_on is False:
                    return passed
                if goes_on is not True:
                    break
                state = body(passed)
    finally:
        machine.unrolled = outer
    del machine.events[start:]
    return None


def _induct_while(
    op: Context, invariant: Invariant, test: Test, body: Callable[[State], State]
) -> tuple[Symbol, Bool, State]:
    """An arbitrary iteration: its number, and what its test gives."""
    machine = op.machine

    def keeps_invariant(counter: Symbol, passed: State) -> bool:
        return invariant.survives(counter, body(passed))

    start = len(machine.events)
    while True:
        with machine.scoped(op.source, True, iterates=True):
            counter = invariant.new_counter(INDEX.limits[1])
            goes_on, passed = test(invariant.state_at(counter))
            if machine.guarded(op.source, goes_on, partial(keeps_invariant, counter, passed)) is not False:
                return counter, goes_on, passed
        del machine.events[start:]
        invariant.adopt_candidates()


def _trip_count(op: Context, goes_on: Bool, counter: Symbol) -> Int | None:
    """The first counter at which the test fails, if it is made of `a*counter <= b` and `a*counter != b`."""
    ends = []
    for part in conjuncts(goes_on):
        stop = not_(part)
        is_unequal = isinstance(stop, BoolTerm) and stop.kind == "zero"
        slack = stop.args[0] if isinstance(stop, BoolTerm) and is_unequal else as_nonnegative(part)
        line = None if slack is None else linear_in(slack, counter)
        if line is None or line[0] == 0 or counter in symbols_of(line[1]):
            return None
        slope, rest = line
        last = rest // -slope
        if is_unequal and op.machine.prover.proves(and_(eq(last * -slope, rest), ge(last, 0))):
            ends.append(last)
        elif not is_unequal and slope < 0:
            ends.append(last + 1)
        else:
            return None
    return maximum(minimum(*ends), 0) if ends else None


def run_everywhere(
    op: Context, shape: tuple[Int, ...], element: Callable[[Sequence[Int]], Tensor]
) -> Shape | None:
    machine, sizes = op.machine, [dim for dim in shape if isinstance(dim, int)]
    if len(sizes) == len(shape) and prod(sizes) <= (_VERY_MANY if machine.mode.replay else MOST_ELEMENTS):
        entries = []
        for index in product(*map(range, sizes)) if all(sizes) else ():
            with machine.scoped(op.source, True, iterates=True):
                entries.append(element(index))
        return tuple(e.item for e in entries) if all(e.contents is not None for e in entries) else None

    unknowns = machine.unknowns
    anywhere = [unknowns.integer(op.source, 0, bounds(dim)[1], "loop") for dim in shape]
    older = len(unknowns.sources)

    def at_any_index() -> Tensor:
        op.define(and_(*map(lt, anywhere, shape)))
        return element(anywhere)

    entry = machine.guarded(op.source, and_(*[gt(dim, 0) for dim in shape]), at_any_index, iterates=True)
    if entry is None or entry.contents is None or len(shape) != 1 or sizes or is_bool(entry.item):
        return None
    formula = entry.item
    if not symbols_of(formula).isdisjoint(islice(unknowns.sources, older, None)):
        return None
    return build_shape(shape[0], lambda back: substitute(formula, {anywhere[0]: shape[0] - 1 - back}))
