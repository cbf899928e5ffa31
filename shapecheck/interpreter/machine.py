"""The walk itself: blocks, ops, scopes and calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from shapecheck.errors import InputError
from shapecheck.interpreter.context import Context
from shapecheck.interpreter.declared import conform
from shapecheck.interpreter.opaque import run_opaque, run_unstructured
from shapecheck.interpreter.registry import Encoding, find, is_built_in
from shapecheck.interpreter.summaries import Summaries
from shapecheck.interpreter.trace import Event, EventKind, Frame, Scope, Trace
from shapecheck.interpreter.unknowns import Unknowns
from shapecheck.interpreter.values import Tensor, Unsupported
from shapecheck.program import Block, Function, Op, Program, Region, Value
from shapecheck.prover import DEFAULT_BUDGET, Prover
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, and_

Outcome = TypeVar("Outcome")

MOST_STEPS = 1_000_000
"""Ops interpreted again for one entry point, in further calls and passes over loops."""

_TERMINATORS = frozenset({"return", "yield", "assuming_yield", "condition", "in_parallel"})


def _yields_to(owner: Op, last: Op) -> bool:
    """Another dialect's `return` may mean anything, unless it ends a region of that dialect's own op."""
    dialect = last.name.partition(".")[0]
    is_known = is_built_in(dialect) or dialect == owner.name.partition(".")[0]
    return is_known and last.name.rpartition(".")[2] in _TERMINATORS


class Mode(NamedTuple):
    exact: bool = False
    """Wide integers wrap and floats round. Otherwise they are ideal, and each such spot is a limit."""
    replay: bool = False
    """The inputs are plain integers, so loops are run rather than summarised."""
    patient: bool = True
    """A replay runs even long loops, where induction does not settle them."""
    trusted: frozenset[str] = frozenset()
    """Ops without an encoding, and `@declarations`, to take at their declared types."""
    budget: int = DEFAULT_BUDGET
    summarise: bool = False
    """Calls of a function that is proved safe may be left out of the trace."""
    iterations: Mapping[Op, int] = {}
    """For a replay, the iteration to look at in each loop that is too long to run."""


class PathEnds(Exception):
    """Nothing runs after this point, on the current path."""


class _OutOfSteps(Exception):
    pass


class Machine:
    """Interprets one entry point, once."""

    facts: frozenset[EventKind] = frozenset({"obligation", "check", "contract", "assumption", "definition"})
    """Events that later ops may take as given."""
    stops: frozenset[EventKind] = facts
    """Events that end the path when they are plainly false."""

    def __init__(self, program: Program, function: Function, mode: Mode) -> None:
        self.program = program
        self.mode = mode
        self.events: list[Event] = []
        self.prover = Prover(mode.budget)
        self.unknowns = Unknowns()
        self.scope = Scope(None, function.op, True, True, iterates=False)
        self.frame = Frame(function, {})
        self.frames = [self.frame]
        self.before: dict[Op, list[Callable[[], None]]] = {}
        """Hooks to run just before an op."""
        self.relies_on: dict[Value, Bool] = {}
        """The erasable checks that each value depends on."""
        self.unrolled = 1
        """How many times the loops being unrolled repeat the current op."""
        self.steps = 0
        self.summaries = Summaries() if mode.summarise else None
        self._visited: set[Block] = set()
        self._checks = 0
        self._interned: dict[Tensor, Tensor] = {}
        # Both grow and shrink like stacks, so that leaving a scope forgets what it established.
        self._results: dict[tuple[object, ...], tuple[list[Tensor], list[Tensor]]] = {}
        self._established: dict[Bool, None] = {}

    def run(
        self,
        arguments: Sequence[Tensor],
        start: Callable[[], None] = lambda: None,
        finish: Callable[[], None] = lambda: None,
    ) -> Trace:
        function, root, entry = self.frame.function, self.scope, self.frame
        results = None
        try:
            start()
            results = self.run_function(arguments)
            for result in results:
                self.require_valid(self._last_op(function), result)
            finish()
        except PathEnds:
            results = None
        except (_OutOfSteps, RecursionError) as problem:
            self.scope, self.frame = root, entry
            too_long = f"it repeats more than {MOST_STEPS:,} ops"
            self.gap(function.op, too_long if isinstance(problem, _OutOfSteps) else "it nests too deeply")
        return Trace(self.events, results, self.frames, self.unknowns.sources)

    # Events

    def record(self, kind: EventKind, op: Op, parts: Sequence[Requirement], label: str = "") -> None:
        condition = parts[0].condition if len(parts) == 1 else and_(*[part.condition for part in parts])
        if kind in ("obligation", "limit", "definition"):
            if condition is True or condition in self._established:
                return
        else:
            self._checks += 1
        self.events.append(Event(kind, condition, parts, op, self.scope, self.frame, label))
        if kind in self.facts and not isinstance(condition, bool):
            self._established[condition] = None
            self.prover.assume(condition)
        if condition is False and kind in self.stops:
            raise PathEnds

    def gap(self, op: Op, reason: str) -> None:
        self.record("gap", op, [Requirement(False, "{}", (reason,))])

    def require_valid(self, op: Op, value: Tensor) -> None:
        if value.valid is not True:
            why = value.why_invalid or "an error shape or poison is used"
            self.record("obligation", op, [Requirement(value.valid, "{}", (why,))])

    # Scopes

    @contextmanager
    def scoped(self, op: Op, condition: Bool, iterates: bool = False) -> Iterator[None]:
        outer, results, established = self.scope, len(self._results), len(self._established)
        self.scope = Scope(outer, op, condition, and_(outer.guard, condition), iterates)
        self.prover.push()
        self.prover.assume(condition)
        try:
            yield
        finally:
            self.prover.pop()
            self.scope = outer
            while len(self._results) > results:
                self._results.popitem()
            while len(self._established) > established:
                self._established.popitem()

    def guarded(
        self, op: Op, condition: Bool, run: Callable[[], Outcome], iterates: bool = False
    ) -> Outcome | None:
        """Run code that is reached only under a condition. None if it is never reached or never ends."""
        if condition is False:
            return None
        try:
            with self.scoped(op, condition, iterates):
                return run()
        except PathEnds:
            if condition is True:
                raise
            return None

    # Calls, regions and blocks

    def call(self, op: Op, callee: Function, arguments: Sequence[Tensor]) -> list[Tensor]:
        if self.summaries and (summed_up := self.summaries.results(self, callee, arguments)) is not None:
            return summed_up
        caller, checks = self.frame, self._checks
        self.frame = Frame(callee, {}, op, caller)
        self.frames.append(self.frame)
        try:
            return self.run_function(arguments)
        finally:
            self.frame = caller
            # A call that repeats this one would only pass the same checks again, so it may be skipped.
            self._checks = checks

    def is_running(self, function: Function) -> bool:
        frame: Frame | None = self.frame
        while frame and frame.function is not function:
            frame = frame.caller
        return frame is not None

    def run_function(self, arguments: Sequence[Tensor]) -> list[Tensor]:
        function = self.frame.function
        assert function.body is not None
        results = self.run_region(function.op, function.body, arguments)
        if results is None:
            return [self.unknowns.value(function.op, type, "opaque") for type in function.result_types]
        last = Context(self, self._last_op(function))
        return [conform(last, result, type) for result, type in zip(results, function.result_types)]

    def run_region(self, op: Op, region: Region, arguments: Sequence[Tensor]) -> list[Tensor] | None:
        """The operands of the region's terminator, or None if it does not simply yield them."""
        if not region.blocks:
            return []
        entry = region.blocks[0]
        if len(arguments) != len(entry.arguments):
            problem = f"passes {len(arguments)} values to a block of {len(entry.arguments)} arguments"
            raise InputError(f"{op.name} {problem}", self.program.place(op))
        context = Context(self, op)
        for parameter, argument in zip(entry.arguments, arguments):
            self.frame.values[parameter] = self._intern(conform(context, argument, parameter.type))
        results = self.run_block(entry)
        last = entry.ops[-1] if entry.ops else op
        if last.successors:
            run_unstructured(self, region)
        elif not _yields_to(op, last):
            self.gap(last, f"{last.name} ends a block, and has no encoding as a terminator")
        else:
            return results
        return None

    def run_block(self, block: Block, has_terminator: bool = True) -> list[Tensor]:
        self.steps += len(block.ops) * (block in self._visited)
        self._visited.add(block)
        if self.steps > MOST_STEPS:
            raise _OutOfSteps
        values, before, remembered = self.frame.values, self.before, self._results
        last = block.ops[-1] if block.ops and has_terminator else None
        for op in block.ops:
            if before:
                for hook in before.get(op, ()):
                    hook()
            try:
                operands = [values[operand] for operand in op.operands]
            except KeyError:
                # Only in a graph region or past an unstructured branch, where nothing is followed.
                for operand in op.operands:
                    if operand not in values:
                        values[operand] = self.unknowns.value(op, operand.type, "opaque")
                operands = [values[operand] for operand in op.operands]
            if op is last and not op.results and not op.regions and find(op.name) is None:
                return operands
            if self.relies_on and self._run_relying(op, operands):
                continue
            types = [id(value.type) for value in (*op.operands, *op.results)]
            key = (op.name, id(op.attributes), *map(id, operands), *types)
            if not op.regions and (earlier := remembered.get(key)):
                results = earlier[0]
            else:
                symbols, checks = len(self.unknowns.sources), self._checks
                results = self.apply(op, operands)
                if not op.regions and symbols == len(self.unknowns.sources) and checks == self._checks:
                    # Holding the operands keeps their ids taken.
                    remembered[key] = results, operands
            values.update(zip(op.results, results))
        return []

    # Ops

    def apply(self, op: Op, operands: list[Tensor]) -> list[Tensor]:
        """Interpret one op, and hold its results against their declared types."""
        found = find(op.name)
        if found is None:
            return run_opaque(self, op, operands)
        context = Context(self, op)
        try:
            returned = found.rule(context, *self._prepared(op, found, operands))
        except Unsupported as reason:
            return run_opaque(self, op, operands, f"{op.name} is not followed here: {reason}")
        results = [returned] if isinstance(returned, Tensor) else returned or ()
        if len(results) != len(op.results):
            raise context.malformed(f"gives {len(results)} results, but declares {len(op.results)}")
        return [self._intern(conform(context, result, v.type)) for result, v in zip(results, op.results)]

    def _prepared(self, op: Op, found: Encoding, operands: list[Tensor]) -> list[Tensor]:
        if not found.keeps_errors:
            for operand in operands:
                self.require_valid(op, operand)
        if not found.signature.reads_contents or all(operand.contents is not None for operand in operands):
            return operands
        kinds = found.signature.operands.spread(len(operands)) or ()
        return [
            self.with_contents(op, value) if "contents" in allowed or "shape" in allowed else operand
            for value, operand, allowed in zip(op.operands, operands, kinds)
        ]

    def with_contents(self, op: Op, value: Value) -> Tensor:
        """Give symbols to contents that are data, and store them, so that every later use agrees."""
        known = self.frame.values[value] = self.unknowns.with_contents(op, self.frame.values[value], "data")
        return known

    def _run_relying(self, op: Op, operands: list[Tensor]) -> bool:
        """Run an op that depends on an erasable check, with that check as a fact."""
        passed = and_(*[self.relies_on.get(operand, True) for operand in op.operands])
        for result in op.results:
            self.relies_on.pop(result, None)
        if passed is True:
            return False
        results = self.guarded(op, passed, lambda: self.apply(op, operands))
        if results is None:
            results = [self.unknowns.value(op, result.type, "opaque") for result in op.results]
        for result, known in zip(op.results, results):
            self.frame.values[result] = known
            self.relies_on[result] = and_(passed, self.relies_on.get(result, True))
        return True

    def _intern(self, value: Tensor) -> Tensor:
        return self._interned.setdefault(value, value)

    @staticmethod
    def _last_op(function: Function) -> Op:
        ops = function.body.blocks[0].ops if function.body else []
        return ops[-1] if ops else function.op
