"""Making a model small, and its extents nonzero."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import Unknown, in_order
from shapecheck.prover.sampling import rank_unknowns, satisfying_rows
from shapecheck.terms import Bool, Extents, IntTerm, Model, Symbol, Unranked, intervals

_MOST_PASSES = 12
_NEARBY = 12
_HIGHEST_RANK_SHRUNK = 1024


def size_of(model: Model) -> tuple[int, int]:
    """What shrinking lowers: the number of empty extents, and then the distance from the simplest values."""
    empty = distance = 0
    for unknown, value in model.items():
        base = t.default_value(unknown)
        for number in value.values() if isinstance(unknown, Extents) else (value,):
            empty += unknown.extent and number == 0 and base != 0
            distance += abs(number - base)
    return empty, distance


def shrink(formulas: Sequence[Bool], model: dict[Unknown, Any], fixed: Model) -> dict[Unknown, Any]:
    """Move each value of the model towards its simplest, for as long as the formulas hold."""
    unknowns = in_order(model)
    if has_shapes := any(isinstance(unknown, Extents) for unknown in unknowns):
        ranks = rank_unknowns(t.walk(formulas))
        unknowns.sort(key=lambda unknown: unknown not in ranks)
    touching: dict[Unknown, list[Bool]] = {unknown: [] for unknown in unknowns}
    current: dict[Unknown, Any] = {}
    for formula in formulas:
        for unknown in t.symbols_of(formula):
            if unknown in touching:
                touching[unknown].append(formula)
            elif unknown in fixed:
                current[unknown] = fixed[unknown]
    current |= model
    _level(formulas, current, [u for u in unknowns if isinstance(u, Symbol)])
    if has_shapes:
        _shorten(formulas, current, model)
    moves: list[tuple[Unknown, int | None]] = [
        (unknown, position)
        for unknown in unknowns
        for position in (sorted(current[unknown], reverse=True) if isinstance(unknown, Extents) else [None])
    ]
    if has_shapes and any(isinstance(r, Symbol) and current.get(r, 0) > _HIGHEST_RANK_SHRUNK for r in ranks):
        # Each try evaluates whole shapes, so one for each position would take minutes.
        moves = [move for move in moves if move[1] is None]
    idle = 0
    for unknown, position in moves * _MOST_PASSES:
        idle = 1 if _lower(touching[unknown], current, unknown, position) else idle + 1
        if idle >= len(moves):
            break
    return {
        unknown: {p: v for p, v in current[unknown].items() if v != t.default_value(unknown)}
        if isinstance(unknown, Extents)
        else current[unknown]
        for unknown in unknowns
    }


def _level(formulas: Sequence[Bool], model: dict[Unknown, Any], symbols: list[Symbol]) -> None:
    """Lower the largest values together, by capping all of them or by making all equal."""
    highest = max((model[symbol] for symbol in symbols), default=0)
    if len(symbols) < 2 or highest <= _NEARBY:
        return
    levels = [
        *range(1, _NEARBY),
        *(int(_NEARBY * 1.1**step) for step in range(8 * min(highest.bit_length(), 64))),
    ]
    levels = [level for level in levels if level < highest]
    columns: dict[Unknown, list[int]] = {
        symbol: [
            intervals.nearest(t.bounds(symbol), value)
            for level in levels
            for value in (min(model[symbol], level), level)
        ]
        for symbol in symbols
    }
    if rows := satisfying_rows(formulas, columns, model):
        model.update((symbol, column[rows[0]]) for symbol, column in columns.items())


def _shorten(formulas: Sequence[Bool], model: dict[Unknown, Any], varied: Container[Unknown]) -> None:
    """Take one axis out of all shapes of unknown rank, or out of one, while the formulas still hold."""
    shapes = [
        term.args
        for term in t.walk(formulas)
        if term.kind == "unknown" and all(arg in varied for arg in term.args)
    ]
    for group in [shapes, *([shape] for shape in shapes)]:
        longest = max((model[rank] for rank, _ in group), default=0)
        for axis in reversed(range(min(longest, _NEARBY))):
            shorter = dict(model)
            for rank, extents in group:
                if model[rank] > max(axis, rank.low or 0):
                    shorter[rank] = model[rank] - 1
                    shorter[extents] = {p - (p > axis): v for p, v in model[extents].items() if p != axis}
            if satisfying_rows(formulas, {}, shorter):
                model.update(shorter)


def _lower(formulas: list[Bool], model: dict[Unknown, Any], unknown: Unknown, position: int | None) -> bool:
    """Give one value the simplest replacement that can be found, and say whether there was one."""
    start = value = model[unknown] if position is None else model[unknown][position]
    base = t.default_value(unknown)
    if value == base:
        return False
    candidates = _simpler(unknown, base, value)
    while candidates:
        column = candidates if position is None else [model[unknown] | {position: c} for c in candidates]
        rows = satisfying_rows(formulas, {unknown: column}, model)
        index = rows[0] if rows else len(candidates)
        if rows:
            value, model[unknown] = candidates[index], column[index]
        failed = candidates[index - 1] if index else value
        if abs(value - base) <= _NEARBY or (failed - base) * (value - base) < 0:
            break
        candidates = _between(failed, value)
    return bool(value != start)


def _simpler(unknown: Unknown, base: int, value: int) -> list[int]:
    """Values to try in place of this one, simplest first."""
    distance, sign = abs(value - base), 1 if value > base else -1
    is_empty = unknown.extent and value == 0
    reach = _NEARBY if is_empty else min(distance, _NEARBY)
    near = [base + side * step for step in range(reach) for side in ((1, -1) if step else (1,))]
    far = [base + sign * (1 << bits) for bits in range(4, (distance - 1).bit_length())]
    candidates = near + ([2 * base - value] if sign < 0 and distance <= _NEARBY else []) + far
    interval = unknown.low, unknown.high
    return [
        c
        for c in candidates
        if intervals.contains(interval, c) and (c != 0 or not unknown.extent or c == base)
    ]


def _between(failed: int, value: int) -> list[int]:
    step = (abs(value - failed) + 31) // 32 * (1 if value > failed else -1)
    return list(range(failed + step, value, step)) if step else []


def empty_extents(model: Model) -> list[t.Int]:
    empty: list[t.Int] = []
    for unknown in in_order(
        u for u, value in model.items() if u.extent and (value == 0 or isinstance(u, Extents))
    ):
        if isinstance(unknown, Extents):
            empty += [
                t.shapes.applied(unknown, p) for p, value in sorted(model[unknown].items()) if value == 0
            ]
        else:
            empty.append(unknown)
    return empty


def nonzero_extents(formulas: list[Bool]) -> Iterator[Bool]:
    for term in t.walk(formulas):
        source = term.args[0] if term.kind == "at" else term
        if isinstance(term, IntTerm) and isinstance(source, Symbol | Extents) and source.extent:
            yield t.ne(term, 0)
        elif isinstance(term, Unranked) and term.kind == "unknown" and term.args[1].extent:
            yield t.every_position(term.rank, partial(_is_nonzero_at, term.args[1]))


def _is_nonzero_at(extents: Extents, position: t.Int) -> Bool:
    return t.ne(t.shapes.applied(extents, position), 0)
