"""Asking Z3 about reduced formulas."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shapecheck import terms as t
from shapecheck.prover import z3_library
from shapecheck.prover.facts import Unknown
from shapecheck.prover.quantifiers import lemmas
from shapecheck.prover.sampling import satisfying_rows
from shapecheck.prover.smtlib import Writer
from shapecheck.terms import Bool, Symbol

Outcome = dict[Unknown, Any] | bool | str  # A model, False if there is none, or why that is not known.

OUT_OF_BUDGET = "the solver's budget ran out"
_HIGHEST_RANKS = (3, 8, 24)


class _Strategy(NamedTuple):
    share: float  # Of the budget.
    names_quotients: bool
    preprocess: bool
    options: Mapping[str, int]


# On nonlinear problems Z3 tends to succeed soon or never, so several short tries beat a long one.
_STRATEGIES = (
    _Strategy(0.02, True, False, {}),
    _Strategy(0.03, False, False, {}),
    _Strategy(0.05, True, False, {"arith.solver": 2}),
    _Strategy(0.2, True, True, {}),
    _Strategy(0.2, False, True, {}),
    _Strategy(0.5, True, False, {"random_seed": 1}),
)


def solve(formulas: Sequence[Bool], budget: int) -> Outcome:
    """A model of the formulas that evaluation has confirmed, or a proof that there is none."""
    hints = lemmas(formulas)
    outcome = _attempt([*formulas, *hints], budget)
    if outcome is False or _is_confirmed(formulas, outcome) or (not hints and isinstance(outcome, str)):
        return outcome
    reason = OUT_OF_BUDGET
    for highest_rank in _HIGHEST_RANKS if hints else ():
        outcome = _attempt([*formulas, *lemmas(formulas, highest_rank)], budget // 4)
        if _is_confirmed(formulas, outcome):
            return outcome
        if outcome is not False:
            break
        reason = f"it holds for ranks up to {highest_rank}, but no proof for every rank was found"
    return reason


def _is_confirmed(formulas: Sequence[Bool], outcome: Outcome) -> bool:
    return isinstance(outcome, dict) and bool(satisfying_rows(formulas, {}, outcome))


def _attempt(formulas: Sequence[Bool], budget: int) -> Outcome:
    for strategy in _STRATEGIES:
        writer = Writer(strategy.names_quotients)
        writer.declare(formulas)
        text = "\n".join([*writer.lines, *(f"(assert {writer.text(formula)})" for formula in formulas)])
        values = z3_library.check(text, int(budget * strategy.share), strategy.options, strategy.preprocess)
        if values is not None:
            return values if isinstance(values, bool) else _model(writer, values, formulas)
    return OUT_OF_BUDGET


def _model(writer: Writer, values: dict[str, int], formulas: Sequence[Bool]) -> dict[Unknown, Any]:
    model: dict[Unknown, Any] = {
        unknown: values.get(writer.text(unknown), t.default_value(unknown))
        if isinstance(unknown, Symbol)
        else {}
        for unknown in t.symbols_of(tuple(formulas))  # type: ignore[arg-type]
        if unknown.origin != "witness"
    }
    for extents, position, value in writer.applications:
        model[extents][values.get(position, 0)] = values.get(value, t.default_value(extents))
    return model
