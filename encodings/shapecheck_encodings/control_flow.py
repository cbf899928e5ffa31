"""Calls, assertions and structured control flow: the `func`, `cf` and `scf` dialects."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor, encoding, scalar
from shapecheck.program import SymbolRef
from shapecheck.requirements import Requirements
from shapecheck.terms import Bool, Int, and_, ceil_div, eq, gt, le, lt, maximum, minimum
from shapecheck_encodings.rules.integers import as_unsigned, from_bits
from shapecheck_encodings.rules.mixed_lists import filled_in

State = list[Tensor]


@encoding("func.call", "any* -> any*", keeps_errors=True)
def call(op: Context, *arguments: Tensor) -> State:
    """The callee, on this caller's own shapes."""
    return op.call(op.attribute("callee", SymbolRef), arguments)


@encoding("cf.assert", "bool ->")
def assert_(op: Context, condition: Tensor) -> None:
    """Stops the program unless the condition is true."""
    check_that(op, condition)


def check_that(op: Context, condition: Tensor) -> None:
    """A check of an i1, with the op's own message."""
    needs = Requirements()
    needs(condition.truth, 'the check "{}" fails', op.attribute("msg", str, ""))
    op.check(needs)


@encoding("scf.if", "bool -> any*", regions=2)
def if_(op: Context, condition: Tensor) -> State:
    """One region or the other."""
    return op.branch(condition.truth, lambda: op.run(0), lambda: op.run(1))


@encoding("scf.index_switch", "int -> any*", regions=None)
def index_switch(op: Context, selector: Tensor) -> State:
    """The region of the matching case, or else the default one."""
    cases = op.integers("cases")
    op.expect(len(op.source.regions) == len(cases) + 1, "needs a region for each case and a default")

    def from_case(number: int) -> State:
        if number == len(cases):
            return op.run(0)
        matches = eq(selector.item, cases[number])
        return op.branch(matches, lambda: op.run(number + 1), lambda: from_case(number + 1))

    return from_case(0)


@encoding("scf.execute_region", "-> any*", regions=1)
def execute_region(op: Context) -> State:
    """The region, once."""
    return op.run(0)


@encoding("scf.for", "int, int, int, any* -> any*", regions=1, keeps_errors=True)
def for_(op: Context, lower: Tensor, upper: Tensor, stride: Tensor, *initial: Tensor) -> State:
    """The body for lower, lower + step and so on, while below upper. The step is positive."""
    op.require_valid(lower, upper, stride)
    type, is_unsigned = lower.element, op.attribute("unsignedCmp", default=False)
    start, stop, step = (
        as_unsigned(op, v.item, type) if is_unsigned else v.item for v in (lower, upper, stride)
    )

    def body(iteration: Int, carried: State) -> State:
        position = start + iteration * step
        op.define(lt(position, stop))
        if type.bits < 32:
            largest = (1 << type.bits) - 1 if is_unsigned else type.limits[1]
            op.require(
                le(position + step, largest), "the loop variable wraps after {}, in {}", position, type
            )
        return _carried(
            op,
            op.run(0, [scalar(from_bits(op, position, type) if is_unsigned else position), *carried]),
            initial,
        )

    def landmarks(iteration: Int) -> list[Int]:
        position = start + iteration * step
        return [position, position - 1, stop, stop - 1, minimum(position, stop) - start]

    return op.repeat(_trips(op, start, stop, step), initial, body, landmarks)


def _trips(op: Context, start: Int, stop: Int, step: Int) -> Int:
    op.require(gt(step, 0), "the loop's step is {}, but must be positive", step)
    return maximum(ceil_div(stop - start, step), 0)


def _carried(op: Context, yielded: State, initial: tuple[Tensor, ...]) -> State:
    op.expect(len(yielded) == len(initial), f"yields {len(yielded)} values, but carries {len(initial)}")
    return yielded


@encoding("scf.forall", "any* -> any*", regions=1)
def forall(op: Context, *operands: Tensor) -> State:
    """The body at every point of a grid with positive steps. The results have the shared outputs' shapes."""
    *dynamic, outputs = op.segments(operands, 4)
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    starts, stops, steps = (filled_in(op, op.integers(name), given) for name, given in zip(names, dynamic))
    op.expect(len(starts) == len(stops) == len(steps), "needs two bounds and a step for each axis")
    trips = [_trips(op, *axis) for axis in zip(starts, stops, steps)]
    shared = [Tensor(output.shape) for output in outputs]

    def at_point(point: Sequence[Int]) -> Tensor:
        positions = [start + count * step for start, count, step in zip(starts, point, steps)]
        op.define(and_(*map(lt, positions, stops)))
        op.run(0, [*map(scalar, positions), *shared])
        return Tensor(())

    op.tabulate(trips, at_point)
    return shared


@encoding("scf.forall.in_parallel", "->", regions=1)
def in_parallel(op: Context) -> None:
    """Each of the insertions in its region."""
    for block in op.source.regions[0].blocks:
        op.expect(not block.arguments, "has no block arguments")
        op.machine.run_block(block, has_terminator=False)


@encoding("scf.while", "any* -> any*", regions=2, keeps_errors=True)
def while_(op: Context, *initial: Tensor) -> State:
    """The first region, then the second and the first again for as long as the condition holds."""

    def test(carried: State) -> tuple[Bool, State]:
        given = op.run(0, carried)
        op.expect(given and given[0].element.is_bool and given[0].shape == (), "needs a condition of i1")
        op.require_valid(given[0])
        return given[0].truth, given[1:]

    return op.loop(initial, test, lambda passed: _carried(op, op.run(1, passed), initial))
