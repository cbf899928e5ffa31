"""The record of one walk through a function: what must hold, and what is given, in program order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from shapecheck.interpreter.values import Tensor
from shapecheck.program import Function, Op, Value
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, Int, implies

EventKind = Literal[
    "obligation",  # an op's precondition or declared type
    "check",  # stops the program where it stands
    "erasable",  # a check that holds only for the code that depends on its witness
    "contract",  # a shape assertion
    "assumption",  # declared by the user or by the inputs' types and attributes
    "definition",  # what is known of a fresh symbol
    "claim",  # something that the user asked to have proved
    "limit",  # no overflow or rounding happens here
    "gap",  # something that we cannot follow; its condition is False
]


class Scope:
    """Code that may not run, or runs repeatedly: a branch or an iteration. Calls open no scope."""

    __slots__ = ("condition", "counter", "guard", "iteration", "op", "parent")

    def __init__(self, parent: Scope | None, op: Op, condition: Bool, guard: Bool, iterates: bool) -> None:
        self.parent = parent
        self.op = op
        self.condition = condition
        """When this scope is entered from its parent."""
        self.guard = guard
        """When it is entered at all."""
        self.iteration: Scope | None = self if iterates else parent and parent.iteration
        """The innermost scope, from this one outwards, that is a loop's iteration."""
        self.counter: Int | None = None
        """The iteration's number, where one pass stands for them all."""

    def encloses(self, inner: Scope | None) -> bool:
        while inner is not None and inner is not self:
            inner = inner.parent
        return inner is self


class Frame(NamedTuple):
    """One call of a function."""

    function: Function
    values: dict[Value, Tensor]
    call: Op | None = None
    caller: Frame | None = None


class Event(NamedTuple):
    """Each event may rely on those before it: the program fails at the first one that is false."""

    kind: EventKind
    condition: Bool
    requirements: Sequence[Requirement]
    """The parts of the condition."""
    op: Op
    scope: Scope
    frame: Frame
    label: str = ""
    """The user's own words for an assumption or a claim."""

    @property
    def holds(self) -> Bool:
        """True also where the event is not reached."""
        return implies(self.scope.guard, self.condition)

    @property
    def is_violated(self) -> bool:
        """Whether it is plainly reached and false, as in a replay."""
        return self.condition is False and self.scope.guard is True

    @property
    def cuts_walk_short(self) -> bool:
        """Whether it is the gap that a walk leaves when it runs out of steps or depth."""
        return self.kind == "gap" and self.frame.caller is None and self.op is self.frame.function.op

    def complaint(self) -> str:
        broken = [part for part in self.requirements if part.condition is False]
        return (broken or self.requirements)[0].sentence() if self.requirements else "the check fails"


class Trace(NamedTuple):
    events: list[Event]
    results: list[Tensor] | None
    """None if the function never returns."""
    frames: list[Frame]
    """The entry point's, then one for each call that did not repeat an earlier one."""
    sources: dict[object, Op]
    """The op that each fresh symbol belongs to."""

    @property
    def is_cut_short(self) -> bool:
        return bool(self.events) and self.events[-1].cuts_walk_short
