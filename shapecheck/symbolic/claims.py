"""Symbolic conditions and whole functions as claims for `prove`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from shapecheck.errors import InputError
from shapecheck.prover import DEFAULT_BUDGET
from shapecheck.requirements import Requirement, Requirements
from shapecheck.symbolic.logic import attempt
from shapecheck.symbolic.nodes import Node, Recording, in_order, recorded, rerun
from shapecheck.symbolic.values import Condition, Shape, as_condition

if TYPE_CHECKING:
    from shapecheck.analyses.prove import Proof

Claimable: TypeAlias = "str | bool | Condition | Callable[[], bool | Condition] | Claim"
"""A function runs inside the proof, so that all it requires on the way must be proved too."""

_COMPARISON = 3


class Claim:
    """Offers what an `Expression` does. `mentioned` holds further values whose symbols it is about."""

    def __init__(self, given: Any, text: str = "", mentioned: Sequence[Any] = ()) -> None:
        required: list[Node] = []
        with recorded(Recording(required)):
            outcome = attempt(given) if callable(given) else given
        self._goal: Any = True if type(outcome) is Node else as_condition(outcome)
        self._nodes = in_order([*mentioned, *required, self._goal])
        self.text = text or str(outcome)
        symbols = [node for node in self._nodes if node.rule is None]
        self.names = tuple(dict.fromkeys(node.text for node in symbols))
        self.shapes = frozenset(node.text for node in symbols if isinstance(node, Shape))
        for node in symbols:
            if node.text in self.shapes and not isinstance(node, Shape):
                raise InputError(f"{node.text} names both a dimension and a shape")

    def requirements(self, lookup: Callable[[str], Any], is_replay: bool = False) -> Requirements:
        """What must hold for the claim to be true: all that was required on the way, then itself."""
        values, needs = rerun(self._nodes, lookup)

        def value(operand: Any) -> Any:
            return values.get(id(operand), False) if isinstance(operand, Node) else operand

        goal, complaint, sides = self._goal, "{} is false", []
        if isinstance(goal, Node) and goal.precedence == _COMPARISON:
            complaint += ": the left side is {} and the right side is {}"
            sides = [value(operand) for operand in goal.operands]
        needs.append(Requirement(value(goal), complaint, (self.text, *sides)))
        return needs


def prove_safe(
    function: Callable[..., object],
    *arguments: Any,
    assume: Claimable | Sequence[Claimable] = (),
    needed: bool = False,
    budget: int = DEFAULT_BUDGET,
) -> Proof:
    """Prove that a shape function fails no requirement and divides by no zero on these arguments."""
    from shapecheck.analyses.prove import prove

    def runs() -> bool:
        function(*arguments)
        return True

    text = f"{getattr(function, '__name__', 'the function')}({', '.join(map(repr, arguments))}) never fails"
    mentioned = [part for given in arguments for part in (given if type(given) in (tuple, list) else [given])]
    return prove(Claim(runs, text, mentioned), assume=assume, needed=needed, budget=budget)
