"""The value of a term on plain integers."""

from collections.abc import Mapping
from itertools import repeat
from math import prod
from typing import Any, overload

from shapecheck.terms import intervals
from shapecheck.terms.nodes import Bool, Extents, Int, Shape, Symbol, Term, symbols_of, walk
from shapecheck.terms.rewriting import Value, rebuild, transform

# A symbol has an integer, and an `Extents` has a mapping from position to integer. Either may be left out.
Model = Mapping[Symbol | Extents, Any]

HIGHEST_RANK = 1 << 16
_MOST_BITS = 12_000  # Python refuses to print numbers not much longer.


def default_value(unknown: Symbol | Extents) -> int:
    """The simplest value in the range: 1 for an extent and 0 otherwise, or the nearest to that."""
    return intervals.nearest((unknown.low, unknown.high), int(unknown.extent))


@overload
def evaluate(x: Bool, model: Model, done: dict[Term, Any] | None = None) -> bool: ...
@overload
def evaluate(x: Int, model: Model, done: dict[Term, Any] | None = None) -> int: ...
@overload
def evaluate(x: Shape, model: Model, done: dict[Term, Any] | None = None) -> tuple[int, ...]: ...
def evaluate(x: Any, model: Model, done: dict[Term, Any] | None = None) -> Any:
    """The plain value of `x`. Calls with one model can share their work in `done`.

    Raises OverflowError for a rank or a product too large to work out.
    """
    if isinstance(x, int):
        return x
    if isinstance(x, Symbol):
        return model[x] if x in model else default_value(x)
    values: dict[Any, Any] = {} if done is None else done
    for term in walk(x if isinstance(x, tuple) else (x,), values):
        values[term] = apply(term, list(map(values.get, term.args, term.args)), model)
    return tuple(map(values.get, x, x)) if isinstance(x, tuple) else values[x]


def apply(term: Any, args: list[Any], model: Model) -> Any:
    """The value of a term, given those of its operands."""
    match term.kind:
        case "symbol":
            return model[term] if term in model else default_value(term)
        case "sum":
            return sum(map(int.__mul__, term.data, args), term.data[-1])
        case "product" | "count":
            factors = args if term.kind == "product" else args[0]
            if sum(map(int.bit_length, factors)) > _MOST_BITS and 0 not in factors:
                raise OverflowError("a product is too large to evaluate")
            return prod(factors)
        case "nonneg":
            return args[0] >= 0
        case "zero":
            return args[0] == 0
        case "and":
            return all(args)
        case "or":
            return any(args)
        case "at":
            return _extent_in(model, *args)
        case "unknown":
            table, usual = model.get(args[1], {}), default_value(args[1])
            return tuple(map(table.get, _positions(args[0]), repeat(usual)))
        case "every" | "built":
            _, position, body = term.args
            bodies = (evaluate(body, {**model, position: index}) for index in _positions(args[0]))
            return all(bodies) if term.kind == "every" else tuple(bodies)
    return rebuild(term, args)


def _extent_in(model: Model, extents: Extents, position: int) -> Any:
    return model.get(extents, {}).get(position, default_value(extents))


def _positions(count: int) -> range:
    if count > HIGHEST_RANK:
        raise OverflowError("a rank is too large to evaluate")
    return range(count - 1, -1, -1)


def resolve(x: Value, model: Model) -> Value:
    """`x` with each choice replaced by the arm that the model takes, which shows where a value came from."""
    values: dict[Term, Any] = {}

    def taken(term: Term, args: list[Any]) -> Any:
        if term.kind not in ("ite", "select", "stretched", "min", "max"):
            return None
        if any(unknown.origin == "position" for unknown in symbols_of(term)):
            return None
        first = evaluate(term.args[0], model, values)
        if term.kind in ("ite", "select"):
            return args[1] if first else args[2]
        if term.kind == "stretched":
            return args[1] if first == 1 else args[0]
        arms = [evaluate(arg, model, values) for arg in term.args]
        return args[arms.index(min(arms) if term.kind == "min" else max(arms))]

    result: Value = transform(x, taken)
    return result
