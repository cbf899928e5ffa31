"""Shapes of known and of unknown rank. Every function is total, and gives a tuple if the rank is constant."""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

from shapecheck.terms import intervals, rewriting
from shapecheck.terms.choices import compatible, ite, maximum, minimum, stretched
from shapecheck.terms.logic import and_, eq, ge, implies, lt, not_, or_
from shapecheck.terms.nodes import (
    BINDERS,
    Bool,
    BoolTerm,
    Extents,
    Int,
    Interval,
    Shape,
    Symbol,
    Term,
    Unranked,
    bool_node,
    bounds,
    by_key,
    create,
    extents_symbol,
    fill_leaf,
    find,
    int_node,
    symbol,
    symbols_of,
    walk,
)
from shapecheck.terms.polynomials import product

# These kinds say that something holds at each position; `holds_at` says what.
QUANTIFIED = frozenset(("every", "broadcastable", "same"))
# A sequence of constant length past this is kept whole, like one of unknown length.
_LONGEST_TUPLE = 1 << 16


def _node(kind: str, args: tuple[Any, ...], length: Int, interval: Interval) -> Unranked:
    found: Unranked | None = find(kind, args)
    if found is not None:
        return found
    shape = Unranked()
    shape.rank, (shape.low, shape.high) = length, interval
    return create(shape, kind, args, (), args[1] if kind in BINDERS else None)


def _shape(kind: str, args: tuple[Any, ...], length: Int, interval: Interval) -> Shape:
    shape = _node(kind, args, length, interval)
    return with_rank(shape, length) if isinstance(length, int) and length <= _LONGEST_TUPLE else shape


def _operand(shape: Shape) -> Unranked:
    """A shape as an operand of a term."""
    if isinstance(shape, Unranked):
        return shape
    return _node("literal", shape, len(shape), intervals.hull(map(bounds, shape or (1,))))


def _combined(kind: str, length: Int, *shapes: Shape, before: tuple[Any, ...] = ()) -> Shape:
    operands = tuple(map(_operand, shapes))
    return _shape(kind, before + operands, length, intervals.hull((s.low, s.high) for s in operands))


def unranked(rank: Int, extents: Extents) -> Shape:
    return _shape("unknown", (rank, extents), maximum(rank, 0), (extents.low, extents.high))


def shape_symbol(name: str, low: int | None = 0, high: int | None = None, origin: str = "input") -> Shape:
    """An unknown shape of any rank, whose extents are in this range."""
    return unranked(symbol(f"len({name})", 0, origin=origin), extents_symbol(name, low, high, origin=origin))


def rank(shape: Shape) -> Int:
    return len(shape) if isinstance(shape, tuple) else shape.rank


def with_rank(shape: Shape, rank: int) -> tuple[Int, ...]:
    """The extents of a shape, given that it has this rank."""
    if isinstance(shape, tuple):
        return ((1,) * rank + shape)[len(shape) :]
    if shape.kind == "unknown":
        return tuple(applied(shape.args[1], position) for position in reversed(range(rank)))
    return tuple(extent_from_back(shape, position) for position in reversed(range(rank)))


def applied(extents: Extents, position: Int) -> Int:
    return int_node("at", (extents, position), (extents.low, extents.high))


def extent(shape: Shape, index: Int) -> Int:
    """The extent at an index from the front, or 1 if there is none."""
    return extent_from_back(shape, rank(shape) - 1 - index)


def extent_from_back(shape: Shape, position: Int) -> Int:
    """The extent at a position from the back, or 1 if there is none."""
    if isinstance(shape, tuple):
        if isinstance(position, int):
            return shape[-1 - position] if 0 <= position < len(shape) else 1
        result: Int = 1
        for index, value in enumerate(shape):
            result = ite(eq(position, len(shape) - 1 - index), value, result)
        return result
    pending = [(shape, position)]
    found: dict[tuple[Unranked, Int], Int] = {}
    while pending:
        query = pending[-1]
        remembered = _remembered_extent(*query)
        if not remembered:
            sources = _sources(*query)
            missing = [source for source in sources if source not in found]
            if missing:
                pending += missing
                continue
            remembered.append(_extent_from_sources(*query, [found[source] for source in sources]))
        found[pending.pop()] = remembered[0]
    return found[shape, position]


@lru_cache(maxsize=1 << 14)
def _remembered_extent(shape: Unranked, position: Int) -> list[Int]:
    """A cell for the extent, so that each link of a chain of shapes costs one step."""
    return []


def _sources(shape: Unranked, position: Int) -> list[tuple[Unranked, Int]]:
    """The extents of its operands that an extent of this shape is made from."""
    args = shape.args
    match shape.kind:
        case "concat":
            return [(args[0], position - args[1].rank), (args[1], position)]
        case "take":
            return [(args[1], position)]
        case "drop":
            return [(args[1], position + args[0])]
        case "broadcast" | "select":
            return [(args[-2], position), (args[-1], position)]
    return []


def _extent_from_sources(shape: Unranked, position: Int, sources: list[Int]) -> Int:
    inside = and_(ge(position, 0), lt(position, shape.rank))
    match shape.kind:
        case "literal":
            return extent_from_back(shape.args, position)
        case "unknown":
            return ite(inside, applied(shape.args[1], position), 1)
        case "built":
            return ite(inside, body_at(shape, position), 1)
        case "concat":
            return ite(ge(position, shape.args[1].rank), sources[0], sources[1])
        case "take":
            return ite(inside, sources[0], 1)
        case "drop":
            return ite(ge(position, 0), sources[0], 1)
        case "select":
            return ite(shape.args[0], sources[0], sources[1])
    return stretched(*sources)


def element_count(shape: Shape) -> Int:
    factors: list[Int] = []
    pending = [shape]
    while pending:
        part = pending.pop()
        if isinstance(part, tuple) or part.kind == "literal":
            factors += part if isinstance(part, tuple) else part.args
        elif part.kind == "concat" and len(factors) + len(pending) < 64:
            pending += part.args
        else:
            factors.append(count_atom(part))
    return product(factors)


def count_atom(shape: Unranked) -> Int:
    """The element count as one "count" term, whatever the shape is made from."""
    low = None if shape.low is None or shape.low < 0 else min(shape.low, 1)
    return int_node("count", (shape,), (low, None))


def concat(a: Shape, b: Shape) -> Shape:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return a + b
    if a == () or b == ():
        return b if a == () else a
    if (
        isinstance(a, Unranked)
        and isinstance(b, Unranked)
        and (a.kind, b.kind, a.args) == ("drop", "take", b.args)
    ):
        whole: Unranked = a.args[1]
        return plain(whole)
    return _combined("concat", rank(a) + rank(b), a, b)


def plain(shape: Unranked) -> Shape:
    """The shape that an operand stands for."""
    return shape.args if shape.kind == "literal" else shape


def take_back(shape: Shape, count: Int) -> Shape:
    """The last `count` extents, or all if there are fewer."""
    count = minimum(maximum(count, 0), rank(shape))
    if isinstance(shape, tuple) and isinstance(count, int):
        return shape[len(shape) - count :]
    if count == rank(shape):
        return shape
    if isinstance(shape, Unranked) and shape.kind == "concat" and shape.args[1].rank == count:
        return plain(shape.args[1])
    return _combined("take", count, shape, before=(count,))


def drop_back(shape: Shape, count: Int) -> Shape:
    """All but the last `count` extents."""
    count = minimum(maximum(count, 0), rank(shape))
    if isinstance(shape, tuple) and isinstance(count, int):
        return shape[: len(shape) - count]
    if count == 0:
        return shape
    if isinstance(shape, Unranked) and shape.kind == "concat" and shape.args[1].rank == count:
        return plain(shape.args[0])
    return _combined("drop", rank(shape) - count, shape, before=(count,))


def broadcast(*shapes: Shape) -> Shape:
    return reduce(_broadcast_pair, shapes) if shapes else ()


def _broadcast_pair(a: Shape, b: Shape) -> Shape:
    if isinstance(a, tuple) and isinstance(b, tuple):
        extra = len(a) - len(b)
        if extra >= 0:
            return a[:extra] + tuple(map(stretched, a[extra:], b))
        return b[:-extra] + tuple(map(stretched, a, b[-extra:]))
    if a is b or b == () or (isinstance(a, Unranked) and a.kind == "broadcast" and b in a.args):
        return a
    return b if a == () else _combined("broadcast", maximum(rank(a), rank(b)), a, b)


def broadcastable(*shapes: Shape) -> Bool:
    conditions: list[Bool] = []
    for index, a in enumerate(shapes):
        for b in shapes[:index]:
            if isinstance(a, tuple) and isinstance(b, tuple):
                conditions += map(compatible, reversed(a), reversed(b))
            elif isinstance(a, tuple) or isinstance(b, tuple):
                positions = range(len(a if isinstance(a, tuple) else b))  # type: ignore[arg-type]
                conditions += (compatible(extent_from_back(a, p), extent_from_back(b, p)) for p in positions)
            elif a is not b:
                conditions.append(bool_node("broadcastable", tuple(sorted((a, b), key=by_key))))
    return and_(*conditions)


def same_shape(a: Shape, b: Shape) -> Bool:
    same_rank = eq(rank(a), rank(b))
    if a == b or same_rank is False:
        return same_rank
    if isinstance(a, Unranked) and isinstance(b, Unranked):
        return bool_node("same", tuple(sorted((a, b), key=by_key)))
    length = len(a if isinstance(a, tuple) else b)  # type: ignore[arg-type]
    return and_(same_rank, *map(eq, with_rank(a, length), with_rank(b, length)))


def select_shape(condition: Bool, a: Shape, b: Shape) -> Shape:
    if isinstance(condition, bool) or a == b:
        return b if condition is False else a
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(ite(condition, x, y) for x, y in zip(a, b))
    return _combined("select", ite(condition, rank(a), rank(b)), a, b, before=(condition,))


def _bind(body_for: Callable[[Int], Any]) -> tuple[Symbol, Any]:
    """A body in terms of a position that no binder inside it uses, so that equal binders are one term."""
    placeholder = fill_leaf(Symbol(), "position", 0, None, False, "position")
    body = body_for(placeholder)
    inner = [term.height for term in walk((body,)) if term.kind in BINDERS]
    position = symbol(f"p{max(inner, default='')}", 0, origin="position")
    return position, rewriting.substitute(body, {placeholder: position})


def body_at(binder: Term, position: Int) -> Any:
    """The body of an "every" or a "built" at a position that is not negative."""
    return rewriting.substitute(binder.args[2], {binder.args[1]: position})


def build_shape(rank: Int, extent_at: Callable[[Int], Int]) -> Shape:
    """The shape whose extent at each position from the back is `extent_at(position)`."""
    if isinstance(rank, int) and rank <= _LONGEST_TUPLE:
        return tuple(extent_at(position) for position in reversed(range(rank)))
    position, body = _bind(extent_at)
    return _shape("built", (rank, position, body), maximum(rank, 0), bounds(body))


def reverse(shape: Shape) -> Shape:
    return build_shape(rank(shape), lambda position: extent(shape, position))


def every_position(count: Int, holds: Callable[[Int], Bool]) -> Bool:
    """Whether `holds(p)` for every `0 <= p < count`."""
    if isinstance(count, int) and count <= _LONGEST_TUPLE:
        return and_(*map(holds, range(count)))
    position, body = _bind(holds)
    if position not in symbols_of(body):
        return or_(ge(0, count), body)
    return bool_node("every", (count, position, body), position)


def holds_at(statement: BoolTerm, position: Int) -> Bool:
    """What a quantified statement says about one position. It holds if this does at every position."""
    if statement.kind == "every":
        outside = not_(and_(ge(position, 0), lt(position, statement.args[0])))
        return outside is True or or_(outside, body_at(statement, position))
    a, b = (extent_from_back(shape, position) for shape in statement.args)
    if statement.kind == "broadcastable":
        return compatible(a, b)
    return and_(eq(*map(rank, statement.args)), implies(ge(position, 0), eq(a, b)))
