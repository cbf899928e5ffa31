"""Assertions about dimensions and shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack

from shapecheck import symbolic
from shapecheck.analyses.options import Texts, texts
from shapecheck.analyses.prove import Proof, prove
from shapecheck.analyses.results import Counterexample
from shapecheck.errors import InputError, suggestion
from shapecheck.prover import DEFAULT_BUDGET
from shapecheck.readers.expressions import Expression
from shapecheck.reports.prove import as_text
from shapecheck.symbolic.claims import Claim
from shapecheck.symbolic.values import as_dim, as_shape, is_sequence
from shapecheck.testing.conditions import Reading, Several, Stated, read, read_all
from shapecheck.testing.frames import hides_frames

__tracebackhide__ = __unittest = True


class ClaimOptions(TypedDict, total=False):
    assume: Several
    shapes: Texts
    """The names in text that are shapes of any rank."""
    budget: int


@hides_frames
def assert_holds(claim: Stated, **options: Unpack[ClaimOptions]) -> None:
    """The claim is true for every size that the assumptions allow."""
    _expect_proof(read(claim), options)


@hides_frames
def assert_equal(left: Any, right: Any, **options: Unpack[ClaimOptions]) -> None:
    """Two dimensions, or two shapes, are always equal. Either may be a function that computes one."""

    def compare(first: Any, second: Any) -> Any:
        convert = as_shape if is_sequence(first) else as_dim
        return convert(first) == convert(second)

    _expect_proof(_applied("{} == {}", compare, [left, right]), options)


@hides_frames
def assert_broadcastable(*operands: Any, **options: Unpack[ClaimOptions]) -> None:
    """The shapes always broadcast together. An operand that is a bare name is a shape of any rank."""
    if len(operands) < 2:
        raise TypeError("assert_broadcastable needs at least two shapes, each an argument of its own")
    bare = [operand.strip() for operand in operands if isinstance(operand, str)]
    options["shapes"] = [*texts(options.get("shapes", ())), *filter(str.isidentifier, bare)]
    template = f"broadcastable({', '.join(['{}'] * len(operands))})"
    _expect_proof(_applied(template, symbolic.broadcastable, operands), options)


@hides_frames
def assert_safe(
    function: Callable[..., object], *arguments: Any, assume: Several = (), budget: int = DEFAULT_BUDGET
) -> None:
    """A shape function fails none of its requirements on these symbolic arguments."""
    assumptions: list[Any] = read_all(assume)
    proof = symbolic.prove_safe(function, *arguments, assume=_for_prove(assumptions), budget=budget)
    _judge(proof, assumptions, {"budget": budget})


@hides_frames
def assert_refuted(claim: Stated, **options: Unpack[ClaimOptions]) -> Counterexample:
    """Some size breaks the claim. Returns a small one."""
    goal, assumptions = read(claim), read_all(options.get("assume", ()))
    _refuse_unrelated(goal, assumptions)
    proof = _prove(goal, assumptions, options)
    if proof.counterexample is None:
        raise AssertionError(f"expected a counterexample, but got\n{as_text(proof)}")
    return proof.counterexample


def _expect_proof(goal: Reading, options: ClaimOptions) -> None:
    assumptions = read_all(options.get("assume", ()))
    _judge(_prove(goal, assumptions, options), assumptions, options)


def _judge(proof: Proof, assumptions: list[Reading], options: ClaimOptions) -> None:
    if proof.verdict != "proved":
        raise AssertionError(as_text(proof))
    if assumptions:
        names = {name for assumption in assumptions for name in assumption.names}
        shapes = [name for name in texts(options.get("shapes", ())) if name in names]
        if _prove(Expression("False"), assumptions, {**options, "shapes": shapes}).verdict != "refuted":
            raise AssertionError(f"unknown: no size was found that the assumptions of {proof.claim} allow")


def _prove(goal: Reading, assumptions: list[Reading], options: ClaimOptions) -> Proof:
    rest: Any = {**options, "assume": _for_prove(assumptions)}
    return prove(_for_prove([goal])[0], **rest)


def _for_prove(readings: list[Reading]) -> list[Any]:
    return [reading.text if isinstance(reading, Expression) else reading for reading in readings]


def _applied(template: str, function: Callable[..., Any], operands: Sequence[Any]) -> Reading:
    """A claim about the operands: in text if one of them is, and otherwise symbolic."""
    for operand in operands:
        if isinstance(operand, bool | symbolic.Condition):
            raise TypeError(
                f"a dimension or a shape is needed, not {operand}; assert_holds takes a condition"
            )
    parts = [
        part for operand in operands for part in (operand if type(operand) in (tuple, list) else [operand])
    ]
    if any(isinstance(part, str) for part in parts):
        return Expression(template.format(*map(_written, operands)))
    is_lazy = any(map(callable, operands))
    text = "" if is_lazy else template.format(*[list(o) if isinstance(o, tuple) else o for o in operands])
    return Claim(lambda: function(*[o() if callable(o) else o for o in operands]), text)


def _written(operand: Any) -> str:
    if isinstance(operand, tuple | list):
        return f"[{', '.join(map(_written, operand))}]"
    if isinstance(operand, str):
        text = Expression(operand).text
        is_loose = any(word in text for word in ("if", "or", "and", "not", "in", "<", ">", "=", ","))
        return f"({text})" if is_loose and not text.isidentifier() else text
    if isinstance(operand, symbolic.Dim | symbolic.Shape) or callable(operand):
        raise TypeError(f"write all the operands as text or all of them on symbols, but {operand} is no text")
    return str(as_dim(operand))


def _refuse_unrelated(goal: Reading, assumptions: list[Reading]) -> None:
    """A misspelt name is a new, free symbol, which refutes almost any claim."""
    related, rest = set(goal.names), list(assumptions)
    while joined := [assumption for assumption in rest if related.intersection(assumption.names)]:
        related.update(*(assumption.names for assumption in joined))
        rest = [assumption for assumption in rest if assumption not in joined]
    for assumption in rest:
        if isinstance(goal, Claim) and isinstance(assumption, Claim):
            continue  # Python itself catches a misspelt variable.
        hint = "".join(suggestion(name, list(goal.names)) for name in assumption.names[:1])
        raise InputError(f"the assumption '{assumption.text}' has no bearing on '{goal.text}'{hint}")
