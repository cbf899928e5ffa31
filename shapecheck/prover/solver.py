"""Asking Z3 about reduced formulas."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from shapecheck import terms as t
from shapecheck.prover import z3_library
from shapecheck.prover.facts import Unknown, symbols_in
from shapecheck.prover.quantifiers import ground_terms, is_opaque, lemmas
from shapecheck.prover.sampling import rank_unknowns, satisfying_rows, satisfying_samples
from shapecheck.prover.slices import with_counts_in_pieces
from shapecheck.prover.smtlib import Writer
from shapecheck.terms import Bool, Symbol, Term
from shapecheck.terms.polynomials import is_nonlinear

Outcome = dict[Unknown, Any] | bool | str  # A model, False if there is none, or why that is not known.

OUT_OF_BUDGET = "the solver's budget ran out"
_HIGHEST_RANKS = (3, 8, 24)


class _Strategy(NamedTuple):
    share: float  # Of the budget.
    names_quotients: bool
    options: Mapping[str, int]
    apart: bool = False


# On nonlinear problems Z3 tends to succeed soon or never, so several short tries beat a long one.
_FIRST_TRIES = (_Strategy(0.02, True, {}), _Strategy(0.02, True, {"arith.solver": 2}))
_LATER_TRIES = (
    _Strategy(0.06, False, {}),
    _Strategy(0.2, True, {}, apart=True),
    _Strategy(0.2, True, {"random_seed": 1}),
    _Strategy(0.2, False, {"arith.solver": 2}),
    _Strategy(0.3, False, {}, apart=True),
)
_LINEAR = (_Strategy(1.0, False, {}),)
# A problem with more terms than this gets a budget in proportion.
_USUAL_SIZE = 500
_HIGHEST_DEGREE = 32
_MOST_MONOMIALS = 5_000


def solve(formulas: Sequence[Bool], budget: int, rules_out: Callable[[], bool] = lambda: False) -> Outcome:
    """A model of the formulas that evaluation has confirmed, or a proof that there is none.

    `rules_out` is another way to prove that, which is tried when the first short tries fail.
    """
    hints = lemmas(formulas)
    if hints and _is_ruled_out_in_pieces(formulas, budget):
        return False
    outcome = _attempt([*formulas, *hints], budget, _FIRST_TRIES)
    if isinstance(outcome, str):
        outcome = not rules_out() and _attempt([*formulas, *hints], budget, _LATER_TRIES)
    if outcome is False:
        return False
    ranks = rank_unknowns(t.walk(formulas))
    if isinstance(outcome, dict):
        is_small = all(outcome[rank] <= _HIGHEST_RANKS[0] for rank in ranks if isinstance(rank, Symbol))
        if is_small and _is_confirmed(formulas, outcome):
            return outcome
    reason = OUT_OF_BUDGET
    for highest_rank in _HIGHEST_RANKS if hints or ranks else ():
        bounded = _attempt([*formulas, *lemmas(formulas, highest_rank)], budget, _FIRST_TRIES)
        if _is_confirmed(formulas, bounded):
            return bounded
        if bounded is not False:
            break
        reason = f"it holds for ranks up to {highest_rank}, but no proof for every rank was found"
    return outcome if _is_confirmed(formulas, outcome) else reason


def _is_ruled_out_in_pieces(formulas: Sequence[Bool], budget: int) -> bool:
    parts = [part for formula in formulas for part in t.conjuncts(formula)]
    plain = [part for part in parts if not any(map(is_opaque, ground_terms([part])))]

    def holds(condition: Bool) -> bool:
        failure = [t.not_(condition), *plain]
        return condition is True or (
            not satisfying_samples(failure, {}, 1) and is_soon_unsatisfiable(failure, budget)
        )

    pieces = with_counts_in_pieces(parts, holds)
    return pieces != parts and (
        False in pieces or is_soon_unsatisfiable([*plain, *pieces, *lemmas(pieces)], budget)
    )


def is_soon_unsatisfiable(formulas: Sequence[Bool], budget: int) -> bool:
    return _attempt(formulas, budget, _FIRST_TRIES) is False


def _is_confirmed(formulas: Sequence[Bool], outcome: Outcome) -> bool:
    return isinstance(outcome, dict) and bool(satisfying_rows(formulas, {}, outcome))


def _attempt(formulas: Sequence[Bool], budget: int, tries: Sequence[_Strategy]) -> Outcome:
    terms = ground_terms(formulas)
    budget = budget * max(len(terms), _USUAL_SIZE) // _USUAL_SIZE
    if not any(map(is_nonlinear, terms)):
        tries = _LINEAR if tries is _FIRST_TRIES else ()
    elif _is_explosive(terms):
        tries = [tries[0]._replace(apart=True)]
    for strategy in tries:
        writer = Writer(strategy.names_quotients)
        writer.declare(formulas)
        text = "\n".join([*writer.lines, *(f"(assert {writer.text(formula)})" for formula in formulas)])
        check = z3_library.check_apart if strategy.apart else z3_library.check
        values = check(text, int(budget * strategy.share), strategy.options)
        if values is not None:
            return values if isinstance(values, bool) else _model(writer, values, formulas)
    return OUT_OF_BUDGET


def _is_explosive(terms: list[Term]) -> bool:
    """Whether a polynomial is so large once multiplied out that Z3 could crash on it."""
    sizes: dict[Term, tuple[int, int]] = {}  # The degree, and the number of monomials.
    for term in terms:
        sizes[term] = 1, 1
        if term.kind in ("sum", "product"):
            degrees, counts = zip(*map(sizes.__getitem__, term.args))
            is_sum = term.kind == "sum"
            sizes[term] = (max(degrees), sum(counts) + 1) if is_sum else (sum(degrees), prod(counts))
            if sizes[term][0] > _HIGHEST_DEGREE or (not is_sum and sizes[term][1] > _MOST_MONOMIALS):
                return True
    return False


def _model(writer: Writer, values: dict[str, int], formulas: Sequence[Bool]) -> dict[Unknown, Any]:
    model: dict[Unknown, Any] = {
        unknown: values.get(writer.text(unknown), t.default_value(unknown))
        if isinstance(unknown, Symbol)
        else {}
        for unknown in symbols_in(formulas)
        if unknown.origin != "witness"
    }
    for extents, position, value in writer.applications:
        model[extents][values.get(position, 0)] = values.get(value, t.default_value(extents))
    return model
