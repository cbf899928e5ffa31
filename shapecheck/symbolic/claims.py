"""Symbolic conditions and whole functions as claims for `prove`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from shapecheck.errors import InputError
from shapecheck.prover import DEFAULT_BUDGET
from shapecheck.requirements import Requirement, Requirements
from shapecheck.symbolic.logic import attempt
from shapecheck.symbolic.nodes import (
    Node,
    Recording,
    SymbolicError,
    expect_visible,
    in_order,
    recorded,
    rerun,
)
from shapecheck.symbolic.values import Condition, Shape, as_condition
from shapecheck.terms import Unranked

if TYPE_CHECKING:
    from shapecheck.analyses.prove import Proof

Claimable: TypeAlias = "str | bool | Condition | Callable[[], bool | Condition] | Claim"
"""A function runs inside the proof, so that all it requires on the way must be proved too."""

_COMPARISON = 3


class Claim:
    """Offers what an `Expression` does. `mentioned` holds further values whose symbols it is about."""

    def __init__(self, given: Any, text: str = "", mentioned: Sequence[Any] = ()) -> None:
        required: list[Node] = []
        refusals: list[SymbolicError] = []
        with recorded(Recording(required, refusals=refusals)):
            outcome = attempt(given) if callable(given) else given
            expect_visible(outcome)
        for refusal in refusals:
            raise SymbolicError(
                f"an `except` caught what plain integers would not raise: {refusal}"
            ) from refusal
        self._goal: Any = True if type(outcome) is Node else as_condition(outcome)
        self.is_plain = isinstance(self._goal, bool) and type(outcome) is not Node
        """Whether Python has decided it, apart from what was required on the way."""
        self._nodes = in_order([*mentioned, *required, self._goal])
        self.text = text or str(outcome)
        symbols = [node for node in self._nodes if node.rule is None]
        self.names = tuple(dict.fromkeys(node.text for node in symbols))
        self.shapes = frozenset(node.text for node in symbols if isinstance(node, Shape))
        self._dimensions = [node.text for node in symbols if not isinstance(node, Shape)]

    def requirements(self, lookup: Callable[[str], Any], is_replay: bool = False) -> Requirements:
        """What must hold for the claim to be true: all that was required on the way, then itself."""
        for name in self._dimensions:
            if isinstance(lookup(name), tuple | Unranked):
                raise InputError(f"{name} names both a dimension and a shape")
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

    mentioned = _nodes_in([given for given in arguments if not isinstance(given, Iterator)])

    def runs() -> bool:
        # What it returns may have been computed earlier or in another thread, or be a generator yet to run.
        mentioned.extend(_nodes_in(function(*arguments)))
        return True

    text = f"{getattr(function, '__name__', 'the function')}({', '.join(map(repr, arguments))}) never fails"
    proof = prove(Claim(runs, text, mentioned), assume=assume, needed=needed, budget=budget)
    if proof.counterexample and _surely_runs(function, _plain(arguments, proof.counterexample.values)):
        reason = (
            f"it fails on symbols where {proof.counterexample} ({proof.message}), but not on those integers, "
            "so it must catch the error or test a type"
        )
        return proof._replace(verdict="unknown", message=reason, counterexample=None)
    return proof


def _nodes_in(value: object) -> list[Node]:
    if isinstance(value, Awaitable):
        raise SymbolicError("a coroutine cannot be proved, since nothing runs it")
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list | Iterator):
        return [node for part in value for node in _nodes_in(part)]
    return [value] if isinstance(value, Node) else []


def _plain(value: Any, sizes: Mapping[str, Any]) -> Any:
    """With a counterexample's integers in place of symbols, as far as they can be put in."""
    if type(value) in (tuple, list):
        return type(value)(_plain(part, sizes) for part in value)
    if type(value) is dict:
        return {key: _plain(part, sizes) for key, part in value.items()}
    if not isinstance(value, Node) or value.can_fail:
        return value
    shaped = {name: tuple(size) if isinstance(size, list) else size for name, size in sizes.items()}
    return rerun(in_order([value]), shaped.__getitem__)[0][id(value)]


def _surely_runs(function: Callable[..., object], arguments: Sequence[Any]) -> bool:
    required: list[Node] = []
    try:
        with recorded(Recording(required)):
            left = _nodes_in([arguments, function(*arguments)])
    except Exception:
        return False
    return not required and not left
