"""Looking for a model of an equation that few points satisfy: sample all symbols but one, and bisect that."""

from collections.abc import Sequence
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import Unknown, in_order, symbols_in
from shapecheck.prover.sampling import Column, column_of, noise, satisfying_rows
from shapecheck.terms import Bool, BoolTerm, IntTerm, Symbol, intervals

_ROWS = 2048
_MOST_SYMBOLS = 6
_MOST_TERMS = 32
_WIDEST_SAMPLE = 9  # In bits, like the next.
_WIDEST_ROOT = 20


def model_at_a_root(formulas: Sequence[Bool]) -> dict[Unknown, Any] | None:
    """A model of the formulas, the first of which holds an equation."""
    equations = [c for c in t.conjuncts(formulas[0]) if isinstance(c, BoolTerm) and c.kind == "zero"]
    unknowns = in_order(symbols_in(formulas))
    if not equations or len(unknowns) > _MOST_SYMBOLS or not all(isinstance(u, Symbol) for u in unknowns):
        return None
    p = equations[0].args[0]
    if len(t.walk((p,))) > _MOST_TERMS:
        return None
    for turn, solved in enumerate(in_order(t.symbols_of(p))):
        columns = {u: _samples(u, turn * _MOST_SYMBOLS + index) for index, u in enumerate(unknowns)}
        try:
            columns[solved] = _sign_changes(p, solved, columns)
        except OverflowError:
            return None
        if rows := satisfying_rows(formulas, columns, {}):
            return {unknown: column[rows[0]] for unknown, column in columns.items()}
    return None


def _samples(unknown: Unknown, column: int) -> Column:
    base, interval = t.default_value(unknown), (unknown.low, unknown.high)
    return [
        intervals.nearest(interval, base + (n >> 8) % (2 << row % _WIDEST_SAMPLE))
        for row, n in enumerate(noise(column, _ROWS))
    ]


def _sign_changes(p: IntTerm, solved: Unknown, columns: dict[Unknown, Column]) -> Column:
    """In each row, a value for one symbol at which `p` first loses the sign that it has at the simplest."""

    def p_at(column: Column) -> Column:
        values: dict[Any, Column] = columns | {solved: column}
        for term in t.walk((p,), values):
            values[term] = column_of(term, values, _ROWS, columns, {})
        return values[p]

    below = [t.default_value(solved)] * _ROWS
    signs = p_at(below)
    for bit in reversed(range(_WIDEST_ROOT)):
        higher = [value + (1 << bit) for value in below]
        below = [
            new if sign * at > 0 else old for old, new, sign, at in zip(below, higher, signs, p_at(higher))
        ]
    return [
        intervals.nearest((solved.low, solved.high), value + bool(sign)) for value, sign in zip(below, signs)
    ]
