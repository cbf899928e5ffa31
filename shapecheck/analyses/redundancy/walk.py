"""A walk that assumes nothing: a violated precondition stops nothing, and gives an arbitrary result.

Only the ops that bear on a check are run. Beside each value goes its support, so that a reason can name the
checks that make its operands mean anything.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from shapecheck.analyses.redundancy.arbitrary import Arbitrary, could_exist, with_wrapped_extents
from shapecheck.analyses.redundancy.blocks import FlowGraph
from shapecheck.analyses.redundancy.facts import NOTHING, Fact, Support
from shapecheck.analyses.redundancy.judge import Judge, Visit
from shapecheck.analyses.redundancy.op_kinds import (
    ERASABLE_CHECK,
    is_branch,
    is_check,
    is_control_flow,
    is_foreign,
)
from shapecheck.analyses.redundancy.outline import Outline
from shapecheck.interpreter.machine import Machine, Mode, Outcome
from shapecheck.interpreter.opaque import run_opaque
from shapecheck.interpreter.registry import find
from shapecheck.interpreter.trace import Event, EventKind, Scope, Trace
from shapecheck.interpreter.values import Tensor, Unsupported
from shapecheck.program import Block, Function, Op, Region, Value, walk
from shapecheck.prover import Prover
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, and_, implies, ite, not_
from shapecheck.terms.rewriting import Value as Simplified

MOST_REPEATED_STEPS = 500_000
"""Ops walked from one entry, beyond those that the program has, counting each call and each pass."""

_MOST_REPEATED_IN_REPLAY = 5_000
_LARGEST_SUPPORT = 48


class _Undefined(Exception):
    """The current op's encoding cannot go on, since a precondition is or may be violated."""


class _TooLong(Exception):
    pass


class _LoopProver(Prover):
    """Proves invariants for the loops, but lets an encoding simplify by the domain alone."""

    def __init__(self, budget: int) -> None:
        super().__init__(budget)
        self.domain = Prover(budget)

    def obviously(self, claim: Bool) -> bool:
        return self.domain.obviously(claim)

    def simplify(self, x: Simplified) -> Simplified:
        return x


class _Step:
    """What the op being run has stated so far."""

    __slots__ = ("check", "definitions", "has_called", "is_compound", "preconditions", "scope", "support")

    def __init__(self, scope: Scope, support: Support, is_compound: bool) -> None:
        self.scope = scope
        self.support = support
        self.is_compound = is_compound
        """Whether it runs other ops, so that what it states cannot wait until it is done."""
        self.preconditions: list[Bool] = []
        self.definitions: list[Bool] = []
        self.check: Bool | None = None
        self.has_called = False


class Walk(Machine):
    def __init__(self, outline: Outline, function: Function, mode: Mode, certifies: bool = False) -> None:
        super().__init__(outline.program, function, mode)
        self.prover: _LoopProver = _LoopProver(mode.budget)
        self.unknowns: Arbitrary = Arbitrary()
        self.judge = Judge(outline, mode.budget, certifies)
        self.supports: dict[Value, Support] = {}
        self.unfollowed: dict[Function, None] = {}
        """Functions of which some call was not followed."""
        self.is_complete = False
        self._outline = outline
        self._most_steps = len(outline.ops) + (
            _MOST_REPEATED_IN_REPLAY if mode.replay else MOST_REPEATED_STEPS
        )
        self._visits: dict[int, Visit] = {}
        self._step: _Step | None = None
        self._returned: list[Support] = []
        self._erasable: dict[Value, Support] = {}
        self._remembered: dict[tuple[object, ...], tuple[list[Tensor], Support, list[Tensor]]] = {}

    @property
    def visits(self) -> list[Visit]:
        """A loop takes back the events of a pass that it does not use, and so their visits."""
        return [self._visits[id(event)] for event in self.events if event.kind == "check"]

    def run(
        self,
        arguments: Sequence[Tensor],
        start: Callable[[], None] = lambda: None,
        finish: Callable[[], None] = lambda: None,
    ) -> Trace:
        try:
            trace = super().run(arguments, start, finish)
        except _TooLong:
            return Trace(self.events, None, self.frames, self.unknowns.sources)
        self.is_complete = trace.results is not None
        return trace

    # Events

    def record(self, kind: EventKind, op: Op, parts: Sequence[Requirement], label: str = "") -> None:
        step = self._step
        condition = parts[0].condition if len(parts) == 1 else and_(*[part.condition for part in parts])
        if kind == "assumption":
            self._assume(op, condition, label)
        elif step is None or kind in ("limit", "gap", "claim"):
            return
        elif kind in ("check", "erasable", "contract"):
            step.check = condition
            if kind == "erasable":
                self._note(kind, op, True)  # The context reads it back.
        elif kind == "obligation" and condition is False:
            raise _Undefined
        elif not step.is_compound:
            stated = step.preconditions if kind == "obligation" else step.definitions
            stated.append(condition if self.scope is step.scope else implies(self.scope.guard, condition))
        elif kind == "definition":
            self._define(Fact("branch" if is_branch(op) else "loop", op, condition, step.support))
        elif not self._is_defined(op, step, condition):
            raise _Undefined

    def _note(self, kind: EventKind, op: Op, condition: Bool, label: str = "") -> Event:
        self.events.append(event := Event(kind, condition, (), op, self.scope, self.frame, label))
        return event

    def _assume(self, op: Op, condition: Bool, label: str) -> None:
        self._note("assumption", op, condition, label)
        if label:
            self.judge.settle()
            self.judge.knowledge.assume(Fact("declared", op, condition, NOTHING, f"the assumption '{label}'"))
        else:
            self.judge.knowledge.assume(Fact("free", op, condition, NOTHING), is_domain=True)
            self.prover.domain.assume(condition)
            self.prover.assume(condition)

    def _define(self, fact: Fact) -> None:
        if fact.condition is not True:
            self._note("definition", fact.op, fact.condition)
            self.prover.assume(fact.condition)
            self.judge.knowledge.assume(fact)

    def _is_defined(self, op: Op, step: _Step, precondition: Bool) -> bool:
        """Whether the precondition is proved. If so, what proves it joins the support."""
        because = None if self.mode.replay else self.judge.why_defined(precondition)
        if because is None:
            self._note("obligation", op, precondition)
            return False
        if self.judge.certifies and because:
            proved = Fact("step", op, precondition, because)
            self.judge.knowledge.mention(proved)
            because = frozenset([proved])
        step.support |= because
        return True

    # Scopes, calls and regions

    @contextmanager
    def scoped(self, op: Op, condition: Bool, iterates: bool = False) -> Iterator[None]:
        self.judge.settle()
        remembered, support = len(self._remembered), self._step.support if self._step else NOTHING
        fact = Fact("loop" if iterates and is_control_flow(op) else "branch", op, condition, support)
        with super().scoped(op, condition, iterates), self.judge.knowledge.supposing([fact]):
            try:
                yield
            finally:
                while len(self._remembered) > remembered:
                    self._remembered.popitem()

    def guarded(
        self, op: Op, condition: Bool, run: Callable[[], Outcome], iterates: bool = False
    ) -> Outcome | None:
        if condition is False and is_branch(op) and op in self._outline.holders and not self.mode.replay:
            with self.scoped(op, False):  # The branch itself implies the checks in it.
                run()
        return super().guarded(op, condition, run, iterates)

    def call(self, op: Op, callee: Function, arguments: Sequence[Tensor]) -> list[Tensor]:
        step = self._step
        assert step is not None
        step.is_compound, self._returned = True, []
        results = super().call(op, callee, arguments)
        step.has_called = True
        # Results that bear on no check were not computed.
        return results or [self.unknowns.value(op, type, "opaque") for type in callee.result_types]

    def run_region(self, op: Op, region: Region, arguments: Sequence[Tensor]) -> list[Tensor] | None:
        call, supports = self.frame.call, self.supports
        graph = self._outline.graphs.get(region)
        if len(region.blocks) > 1 and not graph:
            # A block may use a value of a later one, which must not be that of an earlier run.
            defined = [result for inner in walk(region) for result in inner.results]
            for value in (*defined, *(argument for block in region.blocks for argument in block.arguments)):
                self.frame.values.pop(value, None)
        if region.blocks and self._step:
            parameters = region.blocks[0].arguments
            if op is self.frame.function.op and call in self._outline.callees:
                assert call is not None
                supports.update(zip(parameters, [supports.get(value, NOTHING) for value in call.operands]))
            else:
                supports.update(dict.fromkeys(parameters, self._step.support))
        if not graph:
            return super().run_region(op, region, arguments)
        super().run_region(op, Region([graph.entry]), arguments)
        self._run_dominated(graph, graph.entry)
        return None

    def _run_dominated(self, graph: FlowGraph, above: Block) -> None:
        """Each block under what is known at the end of those that dominate it, and of its one way in."""
        values, supports = self.frame.values, self.supports
        for block in graph.dominated[above]:
            branch, edge = above.ops[-1], graph.only_edge(block)
            condition: Bool = True if edge else self.unknowns.truth(branch, "opaque")
            if edge and edge.condition:
                tested = values[edge.condition]
                condition = tested.truth if edge.is_taken_if else not_(tested.truth)
                if tested.valid is not True:
                    condition = ite(tested.valid, condition, self.unknowns.truth(branch, "opaque"))
            for position, argument in enumerate(block.arguments):
                given = edge.arguments[position] if edge else None
                values[argument] = values[given] if given else self.any_value(branch, argument)
                supports[argument] = supports.get(given, NOTHING) if given else NOTHING
            with self.scoped(branch, condition, iterates=not edge):
                self.run_block(block)
                self._run_dominated(graph, block)

    # Blocks and ops

    def run_block(self, block: Block, has_terminator: bool = True) -> list[Tensor]:
        # This differs from the machine's loop in each step: it skips the ops that bear on no check, carries
        # supports, and must not treat an erasable check as a branch. It is also the hottest loop of `dedupe`.
        outline = self._outline
        self.steps += len(block.ops)
        if self.steps > self._most_steps:
            raise _TooLong
        values, supports, remembered = self.frame.values, self.supports, self._remembered
        before, relevant, erasable = self.before, outline.relevant, self._erasable
        last = block.ops[-1] if block.ops and has_terminator else None
        for op in block.ops:
            if before:
                for hook in before.get(op, ()):
                    hook()
            if op not in relevant:
                continue
            operands, support, key = [], NOTHING, [op.name, id(op.attributes)]
            for value in op.operands:
                operand = values.get(value)
                if operand is None:  # It comes from a block that has not been walked.
                    operand = values[value] = self.any_value(op, value)
                operands.append(operand)
                key += id(operand), id(value.type)
                if more := supports.get(value):
                    support = support | more if support else more
            if op is last and not op.results and not op.regions and find(op.name) is None:
                self._returned = [supports.get(value, NOTHING) for value in op.operands]
                if self._step and op.name != "shape.assuming_yield":
                    self._step.support |= support
                return operands
            if len(support) > _LARGEST_SUPPORT:
                support = frozenset([Fact("step", op, True, support)])
            if erasable and any(value in erasable for value in (*op.operands, *op.results)):
                self._run_dependent(op, operands, support)
                continue
            for value in op.results:
                key.append(id(value.type))
            earlier = remembered.get(identity := tuple(key))
            if earlier is None or op.regions:
                self._run_op(op, operands, support, identity)
                continue
            if earlier[1]:
                support |= earlier[1]
            for value, result in zip(op.results, earlier[0]):
                values[value], supports[value] = result, support
        return []

    def _run_dependent(self, op: Op, operands: list[Tensor], support: Support) -> None:
        """Run an op that may depend on erasable checks, which are facts for it and for what depends on it."""
        judge, erasable = self.judge, self._erasable
        outer, own = judge.relied_on, NOTHING.union(*[erasable.get(value, NOTHING) for value in op.operands])
        for result in op.results:
            erasable.pop(result, None)
            if own:
                erasable[result] = own
        judge.relied_on = outer | own
        try:
            self._run_op(op, operands, support, None)
        finally:
            judge.relied_on = outer

    def _run_op(
        self, op: Op, operands: list[Tensor], support: Support, key: tuple[object, ...] | None
    ) -> None:
        values, supports, outline = self.frame.values, self.supports, self._outline
        if op in outline.plain_assumings:
            results = self.run_block(op.regions[0].blocks[0])
            for value, result, its_support in zip(op.results, results, self._returned):
                values[value], supports[value] = result, its_support
            return
        symbols, outer = len(self.unknowns.sources), self._step
        step = self._step = _Step(self.scope, support if op.regions else NOTHING, bool(op.regions))
        try:
            results, precondition = self._results_of(op, operands, step)
        finally:
            self._step = outer
        is_repeatable = symbols == len(self.unknowns.sources) and not op.regions
        if op in outline.callees and outline.needed.isdisjoint(op.results):
            is_repeatable = True  # Its checks would be judged the same, and it gives nothing else.
        support |= step.support
        if op in outline.sites and is_check(op):
            self._visit(op, self.unknowns.passing(op, operands, step.check, precondition), support)
            is_repeatable, support = False, NOTHING
            results = [Tensor((), (True,), element=value.type) for value in op.results]
        elif precondition is not True:
            # Operands of which the same is known may differ in their data, and then so may this result.
            is_repeatable &= all(operand.contents is not None for operand in operands)
            results = self._arbitrary_unless(op, precondition, results)
        for value, result in zip(op.results, results):
            values[value], supports[value] = result, support
        if op in outline.callees and not step.has_called:
            self.unfollowed[outline.callees[op]] = None
        elif op in outline.callees and len(self._returned) == len(op.results):
            supports.update(zip(op.results, self._returned))
        if is_repeatable and key and not self.judge.relied_on:
            self._remembered[key] = results, step.support, operands  # The operands keep their ids taken.

    def _results_of(self, op: Op, operands: list[Tensor], step: _Step) -> tuple[list[Tensor], Bool]:
        """The op's results, and what is not proved of the precondition under which they are right."""
        try:
            if op in self._outline.holders and not is_control_flow(op):
                run_opaque(self, op, operands)
                with self.scoped(op, True):
                    results = self.apply(op, operands) if find(op.name) else None
                if results is None:
                    return [self.any_value(op, value) for value in op.results], True
            else:
                results = self._applied(op, operands, step)
        except (_Undefined, Unsupported):
            self.judge.settle()
            run_opaque(self, op, operands)
            return [], False
        precondition = and_(*step.preconditions) if step.preconditions else True
        if precondition is not True and self._is_defined(op, step, precondition):
            precondition = True
        for definition in step.definitions:
            self._define(Fact("free", op, implies(precondition, definition), NOTHING))
        return results, precondition

    def _applied(self, op: Op, operands: list[Tensor], step: _Step) -> list[Tensor]:
        if is_foreign(op) and not op.regions and op not in self._outline.callees:
            because = self.judge.why(could_exist(operands))
            if because is not None:
                self.unknowns.trusted, step.support = op, step.support | because
        try:
            results = self.apply(op, operands)
        finally:
            self.unknowns.trusted = None
        return [with_wrapped_extents(self, op, result) for result in results]

    def _arbitrary_unless(self, op: Op, precondition: Bool, results: list[Tensor]) -> list[Tensor]:
        if precondition is False:
            return [self.any_value(op, value) for value in op.results]
        return [
            self.unknowns.unless(precondition, op, v.type, known) for v, known in zip(op.results, results)
        ]

    def any_value(self, op: Op, value: Value) -> Tensor:
        return self.unknowns.value(op, value.type, "opaque")

    def _visit(self, op: Op, condition: Bool, support: Support) -> None:
        event = self._note("check", op, condition)
        visit = self._visits[id(event)] = Visit(event, support)
        if self.mode.replay:
            return
        self.judge.judge(visit)
        if visit.because is not None:
            # Its witness is replaced, and passes on only what the reason cites.
            passed_on = self.judge.relied_on.intersection(visit.because)
        else:
            passed_on = self.judge.relied_on | ({visit} if op.name == ERASABLE_CHECK else NOTHING)
        for witness in op.results:
            self._erasable.pop(witness, None)
            if passed_on:
                self._erasable[witness] = passed_on
