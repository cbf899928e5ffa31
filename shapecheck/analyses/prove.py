"""`prove`: does this claim about dimensions always hold?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from shapecheck.analyses.options import Texts, checked_budget, texts
from shapecheck.analyses.results import Counterexample, Verdict
from shapecheck.errors import InputError
from shapecheck.prover import DEFAULT_BUDGET, Prover
from shapecheck.readers.expressions import Expression
from shapecheck.requirements import Requirements
from shapecheck.terms import evaluate, shape_symbol, symbol

if TYPE_CHECKING:
    from shapecheck.symbolic.claims import Claim, Claimable


class Proof(NamedTuple):
    claim: str
    verdict: Verdict
    message: str
    """What goes wrong on the counterexample, or why the verdict is unknown."""
    counterexample: Counterexample | None
    needed: tuple[str, ...] | None
    """A minimal set of the assumptions that proves the claim, if asked for."""
    domain: str


def prove(
    claim: Claimable,
    *,
    assume: Claimable | Sequence[Claimable] = (),
    shapes: Texts = (),
    needed: bool = False,
    budget: int = DEFAULT_BUDGET,
) -> Proof:
    """Prove a claim for all integers from 0, and for all shapes of any rank named in `shapes`."""
    goal = _read(claim)
    assumptions = [_read(given) for given in (assume if isinstance(assume, list | tuple) else [assume])]
    shapes = [*texts(shapes), *(name for e in (goal, *assumptions) for name in getattr(e, "shapes", ()))]
    names = {name: None for expression in (goal, *assumptions) for name in expression.names}
    for name in texts(shapes):
        if name not in names:
            raise InputError(f"{name} is declared a shape, but nothing mentions it")
    meanings: dict[str, Any] = {
        name: shape_symbol(name) if name in texts(shapes) else symbol(name, 0, extent=True) for name in names
    }
    domain = "integers from 0" + (", shapes of any rank" if shapes else "")
    prover = Prover(checked_budget(budget))
    for assumption in assumptions:
        prover.assume(assumption.requirements(meanings.__getitem__).condition, assumption.text)
    condition = goal.requirements(meanings.__getitem__).condition
    answer = prover.decide(condition)
    model = prover.counterexample(condition) if answer.verdict == "refuted" else None
    reason = answer.reason or "the values on which it seems to fail could not be checked"
    if model is not None:
        try:
            values = {name: evaluate(meaning, model) for name, meaning in meanings.items()}
            message = _replayed_failure(goal, assumptions, values)
        except (OverflowError, InputError):
            message, reason = None, "the values on which it seems to fail are too large to check"
        if message:
            listed = {
                name: list(value) if isinstance(value, tuple) else value for name, value in values.items()
            }
            return Proof(goal.text, "refuted", message, Counterexample({}, listed, {}), None, domain)
    if assumptions and prover.consistent() is False:
        culprits = " and ".join(f"'{text}'" for text in prover.needed(False))
        raise InputError(f"no values satisfy the assumption {culprits} ({domain})")
    if answer.verdict == "proved":
        return Proof(
            goal.text, "proved", "", None, tuple(prover.needed(condition)) if needed else None, domain
        )
    return Proof(goal.text, "unknown", reason, None, None, domain)


def _read(given: Any) -> Expression | Claim:
    if isinstance(given, str):
        return Expression(given)
    from shapecheck.symbolic.claims import Claim

    return given if isinstance(given, Claim) else Claim(given)


def _replayed_failure(
    goal: Expression | Claim, assumptions: list[Expression | Claim], values: dict[str, Any]
) -> str | None:
    """Read the texts again with plain integers for the names."""

    def on_values(expression: Expression | Claim) -> Requirements:
        return expression.requirements(values.__getitem__, is_replay=True)

    if any(on_values(assumption).condition is not True for assumption in assumptions):
        return None
    return next((need.sentence() for need in on_values(goal) if need.condition is False), None)
