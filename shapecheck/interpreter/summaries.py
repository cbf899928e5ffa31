"""Summaries of functions that are called very often, so that a call tree need not be walked in full."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shapecheck.interpreter.values import Tensor
from shapecheck.program import INDEX, Function, Type
from shapecheck.prover import Prover
from shapecheck.terms import Int, Symbol, bounds, eq, is_bool, ite, substitute, symbol, symbols_of

if TYPE_CHECKING:
    from shapecheck.interpreter.machine import Machine

_CALLS_BEFORE_SUMMARY = 32
_STEPS_BEFORE_WRAPPING = 10_000


class Summaries:
    """A function proved safe on all arguments of some form is replaced by formulas for its results."""

    def __init__(self) -> None:
        self._calls: Counter[Function] = Counter()
        self._known: dict[tuple[object, ...], list[Tensor] | None] = {}

    def results(self, machine: Machine, callee: Function, arguments: Sequence[Tensor]) -> list[Tensor] | None:
        self._calls[callee] += 1
        if self._calls[callee] <= _CALLS_BEFORE_SUMMARY or not all(map(_is_plain, arguments)):
            return None
        actual: dict[Symbol, Int] = {}
        general = [_generalised(value, v.type, actual) for value, v in zip(arguments, callee.arguments)]
        # On ideal integers each overflow is an event, so a function that has one gets no summary. Wrapping
        # gives it one, but makes a limit look like any other failure, so that is a last resort.
        wraps = machine.steps > _STEPS_BEFORE_WRAPPING
        key = (callee, wraps, *general)
        if key not in self._known:
            self._known[key] = None  # In case of recursion.
            self._known[key] = _summarise(machine, callee, general, wraps)
        formulas = self._known[key]
        return None if formulas is None else [_specialised(value, actual) for value in formulas]


def _is_plain(value: Tensor) -> bool:
    has_extras = value.span or value.members or value.pattern is not None or value.valid is not True
    has_integers = value.element.kind in ("int", "witness") and isinstance(value.contents, tuple)
    return not has_extras and isinstance(value.shape, tuple) and (value.contents is None or has_integers)


def _generalised(value: Tensor, declared: Type, actual: dict[Symbol, Int]) -> Tensor:
    """The value with a parameter for each number, the same one for equal terms."""

    def parameter(number: Int, smallest: int, largest: int) -> Symbol:
        # A coarse range serves many calls, and still shows that small sums do not overflow.
        (low, high), rung = bounds(number), max(largest >> 10, 1)
        low = smallest if low is None else min(max(low // rung * rung, smallest), 0)
        high = largest if high is None else max(min(-(-high // rung) * rung, largest), 1)
        for earlier, its in actual.items():
            if its is number and not isinstance(number, int) and bounds(earlier) == (low, high):
                return earlier
        fresh = symbol(f"parameter_{len(actual)}", low, high, origin="parameter")
        actual[fresh] = number
        return fresh

    def entry(element: Any) -> Any:
        if is_bool(element):
            return eq(parameter(ite(element, 1, 0), 0, 1), 1)
        return parameter(element, *value.element.limits)

    if value.contents is not None:
        return value._replace(contents=tuple(map(entry, value.ints)))
    static = declared.dims if declared.dims and declared.kind == "tensor" else (None,) * len(value.dims)
    if len(static) != len(value.dims):
        return value
    dims = (
        size if size == dim else parameter(size, 0, INDEX.limits[1]) for size, dim in zip(value.dims, static)
    )
    return value._replace(shape=tuple(dims))


def _summarise(
    caller: Machine, callee: Function, arguments: list[Tensor], wraps: bool
) -> list[Tensor] | None:
    machine = type(caller)(caller.program, callee, caller.mode._replace(replay=False, exact=wraps))
    machine.summaries, machine.steps = caller.summaries, caller.steps
    trace = machine.run(arguments)
    caller.steps = machine.steps
    # After a loop that may never end, nothing is known of whether the function returns.
    has_loop = any(event.kind == "definition" for event in trace.events)
    if trace.results is None or has_loop or not all(map(_is_plain, trace.results)):
        return None
    if any(not symbols_of((*v.dims, *(v.contents or ()))).isdisjoint(trace.sources) for v in trace.results):
        return None
    prover = Prover(caller.mode.budget)
    return trace.results if all(prover.proves(event.holds) for event in trace.events) else None


def _specialised(value: Tensor, actual: dict[Symbol, Int]) -> Tensor:
    contents = None if value.contents is None else tuple(substitute(entry, actual) for entry in value.ints)
    return value._replace(shape=substitute(value.dims, actual), contents=contents)
