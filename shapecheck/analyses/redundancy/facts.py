"""What a reason can cite."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

from shapecheck.program import Op
from shapecheck.terms import Bool

FactKind = Literal[
    "check",
    "branch",  # the condition under which a region runs
    "loop",  # what is known of an iteration
    "declared",  # an assumption, or what an argument's attributes say
    "free",  # the domain, or the meaning of a symbol: never cited
    "step",  # stands for its support; its condition is a precondition that this proves
]


class Fact:
    __slots__ = ("condition", "is_live", "kind", "label", "op", "support")

    def __init__(self, kind: FactKind, op: Op, condition: Bool, support: Support, label: str = "") -> None:
        self.kind = kind
        self.op = op
        self.condition = condition
        self.support = support
        self.label = label
        self.is_live = False
        """Whether it holds at the point that the walk has come to."""


Support: TypeAlias = frozenset[Fact]
"""The facts that prove the preconditions of the ops behind a value, without which it is arbitrary."""

NOTHING: Support = frozenset()


def with_support(facts: Iterable[Fact]) -> set[Fact]:
    """The facts, and all that they rest on."""
    found = set(facts)
    pending = list(found)
    for fact in pending:
        if not fact.support <= found:
            new = fact.support - found
            found |= new
            pending += new
    return found
