"""A walk in exact arithmetic that also notes what is needed to compare it with another."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import NamedTuple

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.equivalence.products import product_of_extents
from shapecheck.analyses.equivalence.recurrences import Recurrence, recurrence
from shapecheck.interpreter.context import Context
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.machine import Machine, Mode
from shapecheck.interpreter.trace import Frame, Scope, Trace
from shapecheck.interpreter.unknowns import Unknowns
from shapecheck.interpreter.values import Tensor, scalar
from shapecheck.program import INDEX, Op, Region, Value, walk
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, Int, Shape, Symbol, and_, eq, le, rank, with_rank

AT_USE = "at use"
"""Labels the event of an erasable check that is put off until its witness is used."""

ENDLESS = "endless"
"""Labels the gap of a loop that is not known to end."""

TOO_LARGE = "too large"
"""Labels the obligation that a result's extents fit an index."""

_CHECKS_OF_ONE_BIT = ("cf.assert", "shape.cstr_require")


class Unfollowed(NamedTuple):
    """An op outside all loops whose run made new symbols or left a gap, with the range of its events."""

    op: Op
    frame: Frame
    guard: Bool
    start: int
    end: int


class Sighting(NamedTuple):
    """A value with new symbols in it, which exists once so many events have passed."""

    value: Value
    frame: Frame
    guard: Bool
    position: int
    known: Tensor
    key: Hashable = None
    """Equal for equal values, where that does not rest on their being computed by the same ops."""


class Walk(Machine):
    """Two walks share their `unknowns`, which keeps the new symbols of one apart from the other's."""

    trace: Trace

    def __init__(
        self, entry: EntryPoint, inputs: Inputs, mode: Mode, unknowns: Unknowns, is_before: bool
    ) -> None:
        super().__init__(entry.program, entry.function, mode)
        self.entry = entry
        self._is_before = is_before
        self.unknowns = unknowns
        self.unfollowed: list[Unfollowed] = []
        self.sightings: list[Sighting] = []
        self.recurrences: dict[Scope, Recurrence | None] = {}
        self._last_recurrence: dict[Op, Recurrence | None] = {}
        self.ending = entry.function.body.blocks[0].ops[-1] if entry.function.body else entry.function.op
        self._watches_witnesses = False
        older = len(unknowns.sources)
        self.trace = entry.interpret(self, inputs)
        self.own_symbols = list(islice(unknowns.sources.items(), older, None))
        top = self.frames[0]
        for argument, given in zip(entry.function.arguments, inputs.arguments):
            if given.contents is None and (known := top.values.get(argument)) and known.contents is not None:
                self.sightings.append(Sighting(argument, top, True, 0, known))

    def run(
        self,
        arguments: Sequence[Tensor],
        start: Callable[[], None] = lambda: None,
        finish: Callable[[], None] = lambda: None,
    ) -> Trace:
        def begin() -> None:
            start()
            self._require_signature(arguments)

        return super().run(arguments, begin, finish)

    def _require_signature(self, arguments: Sequence[Tensor]) -> None:
        """The arguments may be another function's, and so break the ties that this one declares."""
        function = self.entry.function
        first: dict[Int, Int] = {}

        def require(condition: Bool, name: str, *details: object) -> None:
            complaint = "argument {} has shape {}, where the signature needs {} in place of {}"
            self.record("obligation", function.op, [Requirement(condition, complaint, (name, *details))])

        for argument, own, given in zip(function.arguments, self.entry.inputs.arguments, arguments):
            if argument.type.kind == "tensor" and isinstance(own.shape, tuple):
                wanted, length = len(own.shape), rank(given.shape)
                require(eq(length, wanted), argument.name, given.shape, f"rank {wanted}", length)
                for declared, size in zip(own.shape, with_rank(given.shape, wanted)):
                    needed = declared if isinstance(declared, int) else first.setdefault(declared, size)
                    require(eq(size, needed), argument.name, given.shape, needed, size)

    def apply(self, op: Op, operands: list[Tensor]) -> list[Tensor]:
        if op.name in _CHECKS_OF_ONE_BIT:
            # Checking poison is undefined, whichever bit it happens to hold.
            self.require_valid(op, operands[0])
        if op.regions and (product := product_of_extents(op, operands, self.frame.values)) is not None:
            return [scalar(Context(self, op).fit(product, INDEX), INDEX)]
        start, before = len(self.events), len(self.unknowns.sources)
        results = super().apply(op, operands)
        if before < len(self.unknowns.sources) and self.scope.iteration is None:
            frame, guard, end = self.frame, self.scope.guard, len(self.events)
            self.unfollowed.append(Unfollowed(op, frame, guard, start, end))
            self.sightings += [Sighting(v, frame, guard, end, known) for v, known in zip(op.results, results)]
            if found := self._last_recurrence.pop(op, None):
                for place, (value, known) in enumerate(zip(op.results, results)):
                    if known.contents is not None:
                        self.sightings.append(Sighting(value, frame, guard, end, known, (found.key, place)))
        if not self._watches_witnesses and len(self.events) > start and self.events[-1].kind == "erasable":
            self._watch_witnesses()
        if self._is_before:
            for result in results:
                self._require_existence(op, result.shape)
        return results

    def run_region(self, op: Op, region: Region, arguments: Sequence[Tensor]) -> list[Tensor] | None:
        if op.name != "scf.for":
            return super().run_region(op, region, arguments)
        scope, found = self.scope, None
        self._last_recurrence.pop(op, None)
        results = super().run_region(op, region, arguments)
        if results is not None and isinstance(scope.counter, Symbol) and "unsignedCmp" not in op.attributes:
            operands = [self.frame.values[operand] for operand in op.operands]
            found = recurrence(operands, scope.counter, arguments, results)
        self.recurrences[scope] = self._last_recurrence[op] = found
        return results

    def _require_existence(self, op: Op, shape: Shape) -> None:
        """Nothing is asked of a rewrite where the original makes a tensor that cannot exist."""
        for size in shape if isinstance(shape, tuple) else ():
            if (fits := le(size, INDEX.limits[1])) is not True:
                self.record("obligation", op, [Requirement(fits, "no extent can be {}", (size,))], TOO_LARGE)

    def with_contents(self, op: Op, value: Value) -> Tensor:
        earlier, known = self.frame.values[value], super().with_contents(op, value)
        if known is not earlier and self.scope.iteration is None:
            self.sightings.append(Sighting(value, self.frame, self.scope.guard, len(self.events), known))
        return known

    def gap(self, op: Op, reason: str) -> None:
        # A new symbol keeps a call with this gap from standing in for a later one, on other data.
        self.unknowns.truth(op, "opaque")
        super().gap(op, reason)

    def require_valid(self, op: Op, value: Tensor) -> None:
        """A returned error or poison is a result like any other."""
        if op is not self.ending:
            super().require_valid(op, value)

    @contextmanager
    def scoped(self, op: Op, condition: Bool, iterates: bool = False) -> Iterator[None]:
        with super().scoped(op, condition, iterates):
            yield
            if has_no_trip_count(self.scope):
                self.record("gap", op, [Requirement(False, "{} is not known to end", (op.name,))], ENDLESS)

    def _watch_witnesses(self) -> None:
        self._watches_witnesses = True
        for function in self.program.functions:
            for op in walk(function.body) if function.body else ():
                if op.name != "shape.assuming_all" and any(v.type.kind == "witness" for v in op.operands):
                    self.before.setdefault(op, []).append(partial(self._use_witnesses, op))

    def _use_witnesses(self, op: Op) -> None:
        passed = and_(*[self.relies_on.get(operand, True) for operand in op.operands])
        if passed is not True:
            self.record("erasable", op, [Requirement(passed, "the check of its witness fails")], AT_USE)


def has_no_trip_count(scope: Scope) -> bool:
    """Whether the scope stands for any iteration of a while loop."""
    counter = scope.counter
    return scope.condition is True and getattr(counter, "high", None) == INDEX.limits[1]
