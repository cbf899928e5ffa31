"""If, Loop and Scan."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported, scalar
from shapecheck.program import BOOL
from shapecheck.terms import Bool, Int, Symbol, and_, eq, gt, ite, lt, substitute, symbols_of
from shapecheck_encodings.onnx.elements import UNFOLLOWED, follows_from_sizes, origin_of
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    INT64,
    axis_of,
    decided,
    doubt_unless,
    replaced,
    require_single,
    single,
    some_extent,
)
from shapecheck_encodings.onnx.optionals import OPTIONAL
from shapecheck_encodings.onnx.sequences import GROWING, LISTED, repeated
from shapecheck_encodings.rules.broadcasting import same_shape

State = list[Tensor]

_MOST_UNROLLED = 256


def _truth(op: Context, condition: Tensor) -> Bool:
    require_single(op, condition, "the condition")
    op.expect(
        condition.element.is_bool or condition.element.kind == "undeclared", "needs a Boolean condition"
    )
    return decided(op, condition.truth) if isinstance(condition.contents, tuple) else op.unknown_truth()


def _declared(op: Context, region: int) -> tuple[Sequence[Any], Sequence[Any]]:
    """The numbers in the shapes that a graph declares for its inputs and for its outputs."""
    attributes = op.source.regions[region].blocks[0].ops[-1].attributes
    return attributes.get("inputs", ()), attributes.get("outputs", ())


def _fits(value: Tensor, declared: tuple[int | None, ...] | None) -> Bool:
    if not declared or declared.count(None) == len(declared):
        return True
    pairs = [eq(size, dim) for size, dim in zip(value.dims, declared) if dim is not None]
    return and_(len(value.dims) == len(declared), *pairs)


def _require_declared(op: Context, value: Tensor, declared: tuple[int | None, ...] | None) -> None:
    """ONNX Runtime holds an output to its declared shape, unless it sees while loading that this is wrong."""
    holds = _fits(value, declared)
    if holds is False and not (op.machine.mode.replay and len(value.dims) == len(declared or ())):
        op.machine.gap(op.source, "its graph declares a shape for an output that never has it")
    else:
        complaint = "its graph gives shape {}, but declares {}"
        op.require(holds, complaint, value.shape, ["?" if dim is None else dim for dim in declared or ()])


@operator("If", regions=2, sets_origin=True)
def if_(op: Context, condition: Tensor) -> State:
    """One branch or the other, each under its own condition. Their results may differ in rank."""
    arms: list[State] = []

    def run(region: int) -> State:
        arms.append(op.run(region))
        for value, declared in zip(arms[-1], _declared(op, region)[1]):
            # The kernel makes room for an output beforehand, if it is declared without an open extent.
            if declared and None not in declared:
                _require_declared(op, value, declared)
        return arms[-1]

    results = op.branch(_truth(op, condition), lambda: run(0), lambda: run(1))
    if len(arms) == 1:
        return results
    for sides in zip(*arms):
        if any(side.members and side.element is not sides[0].element for side in sides):
            raise Unsupported("its branches give sequences of different kinds")
    return [_merged(result, sides) for result, *sides in zip(results, *arms)]


def _merged(result: Tensor, sides: State) -> Tensor:
    members = result.members
    if result.element is OPTIONAL:
        members = members or sides[0].members or sides[1].members
    if len(members) == len(sides[0].members) == len(sides[1].members):
        members = tuple(_merged(each, own) for each, *own in zip(members, *[side.members for side in sides]))
    return result._replace(pattern=result.pattern or origin_of(*sides), members=members)


def _carried(value: Tensor) -> Tensor:
    """A value without what holds of one iteration only."""
    if value.element is LISTED:
        return Tensor((), element=GROWING)
    if value.members or value.element is OPTIONAL:
        raise Unsupported(
            "it carries an optional value, or a sequence whose members are not known one by one"
        )
    return value._replace(span=None, pattern=origin_of(value))


def _require_same_origin(initial: Sequence[Tensor], carried: Sequence[Tensor]) -> None:
    """A value that starts as the caller's data is taken for data in every iteration."""
    for start, value in zip(initial, carried):
        is_index = value.element.kind == "int" and not value.element.is_bool
        if is_index and follows_from_sizes(value) and not origin_of(start):
            raise Unsupported("it replaces integers that are data by ones computed from sizes")


class _Collected:
    """The values that each iteration gives, which must keep their shapes to be stacked."""

    def __init__(self, op: Context) -> None:
        self._op = op
        self._older = len(op.machine.unknowns.sources)
        self._values: State | None = None

    def add(self, iteration: Int, values: State) -> None:
        if isinstance(iteration, Symbol):
            self._values = [each._replace(shape=substitute(each.shape, {iteration: 0})) for each in values]
        elif self._values is None or iteration == 0:
            self._values = values
        for first, value in zip(self._values, values):
            same_shape(self._op.require, [first.shape, value.shape])

    def values(self, wanted: int) -> State:
        if self._values is None:
            if wanted:
                raise Unsupported("it never runs, so the shapes of what it would collect are not known")
            return []
        newer = set(islice(self._op.machine.unknowns.sources, self._older, None))
        if not all(newer.isdisjoint(symbols_of(value.shape)) for value in self._values):
            raise Unsupported("what it collects may change shape from one iteration to the next")
        return self._values


def _stacked(op: Context, value: Tensor, count: Int, axis: int = 0) -> Tensor:
    axis = axis_of(op, axis, value.dims, added=1)
    dims = value.dims
    if not op.known(gt(count, 0)):
        # Without an iteration, an extent is the one that the body declares, or else 0.
        dims = tuple(ite(gt(count, 0), size, some_extent(op)) for size in dims)
    return Tensor((*dims[:axis], count, *dims[axis:]), element=value.element, pattern=origin_of(value))


@operator("Loop", regions=1, sets_origin=True)
def loop(
    op: Context, trips: Tensor | None = None, condition: Tensor | None = None, *given: Tensor | None
) -> State:
    """The body runs while the count and the condition allow. Its further outputs are stacked."""
    initial = [value for value in given if value]
    op.expect(len(initial) == len(given), "leaves out a carried value")
    most = single(op, trips, "the trip count") if trips else None
    start = [scalar(0, INT64), scalar(_truth(op, condition) if condition else True, BOOL)]
    lists = [place for place, value in enumerate(initial) if value.element is LISTED]
    collected, appended = _Collected(op), _Collected(op)
    scanned = len(op.source.results) - len(initial)

    def test(state: State) -> tuple[Bool, State]:
        return and_(True if most is None else lt(state[0].item, most), state[1].truth), state

    def body(state: State) -> State:
        iteration = state[0].item
        given = op.run(0, [state[0]._replace(pattern=UNFOLLOWED), scalar(True, BOOL), *state[2:]])
        op.expect(len(given) == 1 + len(initial) + scanned and scanned >= 0, "has a body with other outputs")
        carried = given[1 : 1 + len(initial)]
        _require_same_origin(initial, carried)
        collected.add(iteration, given[1 + len(initial) :])
        if any(carried[place].element is not GROWING or len(carried[place].members) != 1 for place in lists):
            raise Unsupported("it does more to a sequence than append one tensor in each iteration")
        appended.add(iteration, [carried[place].members[0] for place in lists])
        carried = [state[2 + at] if at in lists else _carried(value) for at, value in enumerate(carried)]
        return [scalar(iteration + 1, INT64), scalar(_truth(op, given[0]), BOOL), *carried]

    counter, _, *final = op.loop([*start, *map(_carried, initial)], test, body)
    count = op.simplify(counter.item)
    for place, member in zip(lists, appended.values(len(lists))):
        earlier = initial[place].members
        if any(each.shape != member.shape for each in earlier):
            raise Unsupported("it appends to a sequence of other shapes")
        final[place] = repeated(member, count + len(earlier))
    return [*final, *[_stacked(op, value, count) for value in collected.values(scanned)]]


@operator("Scan", regions=1, sets_origin=True)
def scan(op: Context, first: Tensor, *others: Tensor) -> State:
    """The body runs on each slice of the scanned inputs, of one length. States keep their shapes."""
    if op.integer("opset") < 9:
        raise Unsupported("it has the batch axis of opset 8")
    inputs, count = (first, *others), op.integer("num_scan_inputs")
    op.expect(0 < count <= len(inputs), "has a num_scan_inputs that does not fit its inputs")
    initial, scanned = inputs[:-count], inputs[-count:]
    stacks = len(op.source.results) - len(initial)
    input_axes = op.integers("scan_input_axes", (0,) * count)
    output_axes = op.integers("scan_output_axes", (0,) * stacks)
    op.expect((len(input_axes), len(output_axes)) == (count, stacks), "needs one axis for each scanned value")
    axes = [axis_of(op, axis, each.dims) for axis, each in zip(input_axes, scanned)]
    length = scanned[0].dims[axes[0]]
    for axis, each in zip(axes, scanned):
        op.require(
            eq(each.dims[axis], length),
            "it scans {} slices of one input and {} of another",
            length,
            each.dims[axis],
        )
    op.require(gt(length, 0), "there is no slice to scan")
    slices = [
        Tensor(replaced(each.dims, axis), element=each.element, pattern=origin_of(each))
        for axis, each in zip(axes, scanned)
    ]
    collected, (declared_inputs, declared_outputs) = _Collected(op), _declared(op, 0)
    reason = "the body of this Scan may get other shapes than it declares, and then its outputs may not fit"

    def body(iteration: Int, state: State) -> State:
        given = op.run(0, [*state, *slices])
        op.expect(len(given) == len(initial) + stacks, "has a body with other outputs")
        _require_same_origin(initial, given)
        for value, declared in zip(given, declared_outputs):
            _require_declared(op, value, declared)
        collected.add(iteration, given[len(initial) :])
        for start, value in zip(initial, given):
            same_shape(op.require, [start.shape, value.shape])
        return [_carried(value)._replace(shape=start.shape) for start, value in zip(initial, given)]

    final = op.repeat(length, list(map(_carried, initial)), body)
    doubt_unless(op, and_(*map(_fits, [*initial, *slices], declared_inputs)), reason)
    return [
        *final,
        *[_stacked(op, value, length, axis) for value, axis in zip(collected.values(stacks), output_axes)],
    ]
