"""Taking terms apart and building them again."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from shapecheck.terms import choices, division, logic, polynomials, shapes
from shapecheck.terms.nodes import BINDERS, Bool, Int, Shape, Symbol, Term, Unranked, walk

Value = TypeVar("Value", Int, Bool, Shape)
Rule = Callable[[Term, list[Any]], Any]


def rebuild(term: Term, args: Sequence[Any]) -> Any:
    """The operation of `term`, which is not a binder, on other operands and in normal form."""
    match term.kind:
        case "sum":
            coefficients: polynomials.Coefficients = {}
            constant = term.data[-1]
            for arg, weight in zip(args, term.data):
                constant += polynomials.accumulate(coefficients, arg, weight)
            return polynomials.from_parts(coefficients, constant)
        case "product":
            return polynomials.product(args)
        case "symbol" | "extents":
            return term
        case "wrap":
            return choices.wrap(args[0], term.data[0], bool(term.data[1]))
        case "literal":
            return tuple(args)
        case "take" | "drop":
            return (shapes.take_back if term.kind == "take" else shapes.drop_back)(args[1], args[0])
    module, name = _CONSTRUCTORS[term.kind]
    return getattr(module, name)(*args)


# By name, since `shapes` is still loading when this module is.
_CONSTRUCTORS = {
    "div": (division, "floor_div"),
    "min": (choices, "minimum"),
    "max": (choices, "maximum"),
    "ite": (choices, "ite"),
    "stretched": (choices, "stretched"),
    "compatible": (choices, "compatible"),
    "nonneg": (logic, "nonnegative"),
    "zero": (logic, "zero"),
    "not": (logic, "not_"),
    "and": (logic, "and_"),
    "or": (logic, "or_"),
    "at": (shapes, "applied"),
    "count": (shapes, "element_count"),
    "unknown": (shapes, "unranked"),
    "concat": (shapes, "concat"),
    "broadcast": (shapes, "broadcast"),
    "select": (shapes, "select_shape"),
    "broadcastable": (shapes, "broadcastable"),
    "same": (shapes, "same_shape"),
}


def transform(
    x: Any, rule: Rule, done: dict[Term, Any] | None = None, enters: Callable[[Term], bool] | None = None
) -> Any:
    """Rewrite `x` from the leaves up.

    `rule(term, new_operands)` gives a term's replacement, or None to rebuild it. `done` holds the results
    so far, and a term that `enters` rejects stays as it is.
    """
    results: dict[Term, Any] = {} if done is None else done
    roots = x if isinstance(x, tuple) else (x,)
    for term in walk(roots, results, enters):
        if enters is not None and not enters(term):
            results[term] = term
        elif term.kind in BINDERS:
            results[term] = _transform_binder(term, rule, results, enters)
        else:
            args = [arg if isinstance(arg, int) else results[arg] for arg in term.args]
            result = rule(term, args)
            if result is None:
                result = term if tuple(args) == term.args else rebuild(term, args)
            results[term] = result
        if isinstance(term, Unranked) and results[term] is term:
            results[term] = shapes.plain(term)
    changed = tuple(results[root] if isinstance(root, Term) else root for root in roots)
    return changed if isinstance(x, tuple) else changed[0]


def _transform_binder(
    binder: Term, rule: Rule, results: dict[Term, Any], enters: Callable[[Term], bool] | None
) -> Any:
    def body_at(position: Int) -> Any:
        return transform(shapes.body_at(binder, position), rule, results, enters)

    count = results.get(binder.args[0], binder.args[0])
    return (shapes.every_position if binder.kind == "every" else shapes.build_shape)(count, body_at)


def substitute(x: Value, mapping: Mapping[Symbol, Int]) -> Value:
    """`x` with symbols replaced, each by a value within its range."""
    replaced = mapping.keys()
    result: Value = transform(
        x,
        lambda term, args: mapping.get(term) if isinstance(term, Symbol) else None,
        enters=lambda term: term.symbols is None or not replaced.isdisjoint(term.symbols),
    )
    return result


def unwrapped(x: Value) -> Value:
    """`x` as it would be if no integer overflowed."""
    result: Value = transform(x, lambda term, args: args[0] if term.kind == "wrap" else None)
    return result
