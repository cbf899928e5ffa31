"""Looking for a model by evaluating formulas on many points at once."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress, repeat
from operator import add, and_, floordiv, mul, not_, or_
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import Unknown, in_order, simplest, symbols_in
from shapecheck.terms import Bool, Extents, Model, Term, Unranked, intervals
from shapecheck.terms.evaluation import apply

Column = list[Any]
_ROWS = (24, 128, 256)
_HIGHEST_SAMPLED_RANK = 4
_DISTINCT_COLUMNS = 61


def satisfying_rows(formulas: Iterable[Bool], columns: dict[Unknown, Column], fixed: Model) -> list[int]:
    """The rows of the columns that satisfy every formula. Other unknowns take their `fixed` values."""
    count = len(next(iter(columns.values()), [0]))
    rows = list(range(count))
    values: dict[Any, Column] = dict(columns)
    for formula in formulas:
        if isinstance(formula, bool):
            rows = rows if formula else []
            continue
        try:
            for term in t.walk((formula,), values):
                values[term] = column_of(term, values, count, columns, fixed)
        except OverflowError:
            return []
        holds = values[formula]
        rows = [row for row in rows if holds[row]]
        if not rows:
            break
    return rows


def column_of(
    term: Any, values: dict[Any, Column], count: int, columns: dict[Unknown, Column], fixed: Model
) -> Column:
    kind = term.kind
    if not term.args and kind != "literal":
        return [fixed.get(term, simplest(term))] * count
    if kind in ("every", "built"):
        unknowns = t.symbols_of(term)
        varied = [unknown for unknown in unknowns if unknown in columns]
        rest = {unknown: fixed[unknown] for unknown in unknowns if unknown in fixed}
        return [t.evaluate(term, rest | {u: columns[u][row] for u in varied}) for row in range(count)]
    args: list[Any] = [repeat(arg, count) if isinstance(arg, int) else values[arg] for arg in term.args]
    if kind == "sum":
        result: Iterable[int] | None = repeat(term.data[-1]) if term.data[-1] else None
        for column, weight in zip(args, term.data):
            scaled = column if weight == 1 else map(mul, column, repeat(weight))
            result = scaled if result is None else list(map(add, result, scaled))
        return list(result or ())
    if kind == "nonneg":
        return [value >= 0 for value in args[0]]
    if kind in ("zero", "not"):
        return list(map(not_, args[0]))
    if kind in ("and", "or") or (kind == "product" and term.height < 8):
        combine = mul if kind == "product" else and_ if kind == "and" else or_
        combined: Column = args[0]
        for column in args[1:]:
            combined = list(map(combine, combined, column))
        return combined
    if kind == "div":
        if isinstance(term.args[1], int):
            return list(map(floordiv, *args))
        return [a // b if b else 0 for a, b in zip(*args)]
    if kind in ("min", "max"):
        return list(map(min if kind == "min" else max, *args))
    if kind == "ite":
        return [a if c else b for c, a, b in zip(*args)]
    if kind == "stretched":
        return [b if a == 1 else a for a, b in zip(*args)]
    if kind == "compatible":
        return [a == b or a == 1 or b == 1 for a, b in zip(*args)]
    if kind in ("at", "unknown"):
        extents = term.args[kind == "unknown"]
        args[kind == "unknown"] = repeat(extents, count)
        return [apply(term, list(row), {extents: table}) for row, table in zip(zip(*args), values[extents])]
    return [apply(term, list(row), {}) for row in zip(*args)] if args else [()] * count


@cache
def noise(column: int, count: int) -> list[int]:
    """Fixed pseudo-random 32-bit numbers."""
    state, numbers = column * 7919 + count, []
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) % (1 << 64)
        numbers.append((state ^ state >> 29) * 0x9E3779B1 >> 32 & 0xFFFFFFFF)
    return numbers


@cache
def _offsets(column: int, stage: int) -> list[int]:
    """Distances from a symbol's simplest value: tiny at stage 0, and then of growing magnitudes."""
    numbers = noise(column, _ROWS[stage])
    if stage == 0:
        return [row if row < 2 else n % (2 + row * row // 32) for row, n in enumerate(numbers)]
    widest = 6 if stage == 1 else 22
    return [(n >> 8) % (2 << n % 256 % (1 + row * widest // len(numbers))) for row, n in enumerate(numbers)]


def _values(unknown: Unknown, column: int, stage: int, landmarks: Sequence[int] = ()) -> Column:
    low, high = unknown.low, unknown.high
    base = t.default_value(unknown)
    offsets = _offsets(column % _DISTINCT_COLUMNS, stage)
    values = [base + offset for offset in offsets] if base else list(offsets)
    if low is None or low < base:
        numbers = noise(column % _DISTINCT_COLUMNS + _DISTINCT_COLUMNS, len(offsets))
        rarity = 8 if low == 0 else 1 if high == base else 3
        for row in compress(range(len(numbers)), [n % rarity == 0 for n in numbers]):
            values[row] = base - offsets[row] if low is None else max(base - offsets[row], low)
    if landmarks:
        choices = [*landmarks, *[bound for bound in (low, high) * 3 if bound is not None]]
        for row, n in enumerate(noise(column % _DISTINCT_COLUMNS + 2 * _DISTINCT_COLUMNS, len(offsets))):
            if n % 4 < row % 4:
                values[row] = intervals.nearest((low, high), choices[(n >> 8) % len(choices)])
    if high is not None and max(values) > high:
        return [value if value <= high else high - (value - high - 1) % (high - base + 1) for value in values]
    return values


def _landmarks(terms: list[Term]) -> list[int]:
    """Values at which the constants in the formulas may make something change."""
    found = {0}
    for term in terms:
        if term.kind == "sum":
            found.update(abs(term.data[-1] // weight) for weight in term.data[:-1])
        found.update(abs(arg) for arg in term.args if isinstance(arg, int))
    return [value + step for value in sorted(found)[-12:] for step in (-1, 0, 1)]


def rank_unknowns(terms: Iterable[Term]) -> set[Unknown]:
    ranks = [term.args[0] for term in terms if term.kind in ("unknown", "built", "every")]
    return symbols_in(ranks)


def satisfying_samples(
    formulas: Sequence[Bool], fixed: Model, stage: int, varied: Iterable[Unknown] | None = None
) -> list[dict[Unknown, Any]]:
    """Up to a few models of the formulas, from the points of this stage (0, 1 or 2)."""
    unknowns = in_order(symbols_in(formulas) if varied is None else varied)
    terms = t.walk(formulas) if stage else []
    ranks = rank_unknowns(terms) if any(isinstance(x, Unranked) or x.kind == "every" for x in terms) else ()
    landmarks = _landmarks(terms) if stage == 2 else ()
    columns: dict[Unknown, Column] = {}
    for index, unknown in enumerate(unknowns):
        if isinstance(unknown, Extents):
            by_position = [_values(unknown, index + 7 * p, stage) for p in range(2 * _HIGHEST_SAMPLED_RANK)]
            columns[unknown] = [dict(enumerate(row)) for row in zip(*by_position)]
        elif unknown in ranks:
            small = _values(unknown, index, 0)
            columns[unknown] = [small[n % len(small)] for n in noise(index % _DISTINCT_COLUMNS, _ROWS[stage])]
        else:
            columns[unknown] = _values(unknown, index, stage, landmarks)
    rows = satisfying_rows(formulas, columns, fixed)
    return [{unknown: column[row] for unknown, column in columns.items()} for row in rows[:6]]
