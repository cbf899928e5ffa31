"""The record of a symbolic computation, which can be run again on other symbols or on plain integers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from shapecheck.requirements import Requirement, Requirements
from shapecheck.terms import Bool, implies

Rule = Callable[..., Any]
"""Takes a `Require` and then terms or plain values."""

_LONGEST_TEXT = 400


class ShapeError(ValueError):
    """A requirement fails, whatever the symbols stand for."""


class SymbolicError(TypeError):
    """Python needs a plain value where there is a symbolic one. The message says what to write."""


def undecided(message: str) -> SymbolicError:
    """Plain integers would raise nothing here, so a proof must not go on along an `except`."""
    problem = SymbolicError(message)
    if (refusals := recording.get().refusals) is not None:
        refusals.append(problem)
    return problem


class Form(NamedTuple):
    """How an operation is written: `{}` for each operand, and how tightly an operator binds."""

    template: str
    precedence: int = 9


def called(name: str, count: int) -> Form:
    return Form(f"{name}({', '.join(['{}'] * count)})")


class Recording(NamedTuple):
    nodes: list[Node] | None = None
    """Every node with a requirement, while a proof runs a function."""
    guard: Node | None = None
    """The condition under which the current code runs."""
    visible: tuple[Node, ...] = ()
    """The guards whose values the current code may use."""
    refusals: list[SymbolicError] | None = None


_IDLE = Recording()
recording: ContextVar[Recording] = ContextVar("recording", default=_IDLE)


@contextmanager
def recorded(state: Recording) -> Iterator[None]:
    token = recording.set(state)
    try:
        yield
    finally:
        recording.reset(token)


class Node:
    """A rule applied to operands, which are nodes or plain values. A symbol has no rule."""

    __slots__ = ("can_fail", "guard", "operands", "precedence", "rule", "term", "text")

    def __init__(self, term: Any, form: Form, rule: Rule | None = None, operands: Sequence[Any] = ()) -> None:
        for operand in operands:
            expect_visible(operand)
        self.term = term
        self.rule = rule
        self.operands = operands
        self.guard = recording.get().guard if rule else None
        self.can_fail: bool = any(isinstance(operand, Node) and operand.can_fail for operand in operands)
        self.precedence = form.precedence
        text = form.template.format(*[_written(o, form, place > 0) for place, o in enumerate(operands)])
        self.text = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."

    def note_requirement(self) -> None:
        self.can_fail = True
        if (nodes := recording.get().nodes) is not None:
            nodes.append(self)

    def __repr__(self) -> str:
        return self.text


def expect_visible(value: object) -> None:
    """The requirements of a value from an arm of `where` hold only where that arm is chosen."""
    if not isinstance(value, Node) or value.guard is None:
        return
    if not any(value.guard is guard for guard in recording.get().visible):
        raise undecided(
            f"'{value}' was computed only where {value.guard}, and cannot be kept for use elsewhere; "
            "return it from that arm of where, or compute it before"
        )


def _written(operand: Any, form: Form, is_right: bool) -> str:
    if not isinstance(operand, Node):
        return str(list(operand) if isinstance(operand, tuple) else operand)
    against_grouping = is_right != ("**" in form.template)
    is_loose = form.precedence < 9 and operand.precedence < form.precedence + against_grouping
    return f"({operand.text})" if is_loose else operand.text


def run(rule: Rule, operands: Sequence[Any], needs: Requirements) -> Any:
    """Rules rely on a plainly false requirement not returning."""

    def require(condition: Bool, complaint: str, /, *details: Any) -> None:
        needs(condition, complaint, *details)
        if condition is False:
            raise ShapeError(needs[-1].sentence())

    return rule(require, *operands)


def in_order(roots: Iterable[Any]) -> list[Node]:
    """Each node under the roots once, after its guard and its operands."""
    ordered: list[Node] = []
    seen: set[int] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            ordered.append(node)
        elif isinstance(node, Node) and id(node) not in seen:
            seen.add(id(node))
            pending.append((node, True))
            pending += [(part, False) for part in reversed((node.guard, *node.operands))]
    return ordered


def rerun(nodes: Sequence[Node], lookup: Callable[[str], Any]) -> tuple[dict[int, Any], Requirements]:
    """The value of each node by its id, and all that is required on the way.

    A node that is not reached, or that plainly fails, has None.
    """
    values: dict[int, Any] = {}
    needs = Requirements()
    for node in nodes:
        reached = values[id(node.guard)] if node.guard is not None else True
        own, values[id(node)] = Requirements(), None
        if node.rule is None:
            values[id(node)] = lookup(node.text)
        elif reached is not False and reached is not None:
            try:
                operands = [values[id(o)] if isinstance(o, Node) else o for o in node.operands]
                values[id(node)] = run(node.rule, operands, own)
            except ShapeError:
                pass
            needs += [Requirement(implies(reached, need.condition), *need[1:]) for need in own]
            if needs and needs[-1].condition is False:
                break
    return values, needs
