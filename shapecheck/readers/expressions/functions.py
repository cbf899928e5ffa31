"""The functions that an expression can call, and Python's operations on lists."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from shapecheck import terms
from shapecheck.errors import suggestion
from shapecheck.readers.expressions.limits import Refusal
from shapecheck.readers.expressions.sorts import Pair, as_integer, as_shape, is_shape
from shapecheck.requirements import Require
from shapecheck.terms import Bool, Int, Shape, and_, ge, ite, le, lt

_MOST_BROADCAST = 64  # Each pair is compared.


def count_from(shape: Shape, index: Int) -> Int:
    """How many extents stand at or after an index. Taking and dropping clamp it as Python does."""
    return ite(lt(index, 0), -index, terms.rank(shape) - index)


def repeated(shape: Shape, times: Int) -> Shape:
    length = terms.rank(shape)
    return terms.build_shape(length * times, lambda back: terms.extent_from_back(shape, back % length))


def _broadcastable(_: Require, *shapes: Shape) -> Bool:
    if len(shapes) > _MOST_BROADCAST:
        raise Refusal(f"at most {_MOST_BROADCAST} shapes can be broadcast at once")
    return terms.broadcastable(*shapes)


def _broadcast(need: Require, *shapes: Shape) -> Shape:
    need(_broadcastable(need, *shapes), "cannot broadcast " + " with ".join(["{}"] * len(shapes)), *shapes)
    return terms.broadcast(*shapes)


def _last(part: Callable[[Shape, Int], Shape]) -> Callable[[Require, Shape, Int], Shape]:
    def function(need: Require, shape: Shape, count: Int) -> Shape:
        fits = and_(ge(count, 0), le(count, terms.rank(shape)))
        need(fits, "{} does not have {} last extents", shape, count)
        return part(shape, count)

    return function


def _split_at(need: Require, shape: Shape, index: Int) -> Pair:
    length = terms.rank(shape)
    need(and_(ge(index, -length), le(index, length)), "cannot split {} at {}", shape, index)
    tail = count_from(shape, index)
    return Pair(terms.drop_back(shape, tail), terms.take_back(shape, tail))


def _every(shape: Shape, compare: Callable[[Int, Int], Bool]) -> Bool:
    return terms.every_position(terms.rank(shape), lambda at: compare(terms.extent_from_back(shape, at), 0))


# The sorts of the arguments (integer or shape, + for one or more), and the function.
_FUNCTIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "min": ("i+", lambda _, *values: terms.minimum(*values)),
    "max": ("i+", lambda _, *values: terms.maximum(*values)),
    "abs": ("i", lambda _, value: terms.absolute(value)),
    "len": ("s", lambda _, shape: terms.rank(shape)),
    "rank": ("s", lambda _, shape: terms.rank(shape)),
    "prod": ("s", lambda _, shape: terms.element_count(shape)),
    "all": ("s", lambda _, shape: _every(shape, terms.ne)),
    "any": ("s", lambda _, shape: terms.not_(_every(shape, terms.eq))),
    "broadcast": ("s+", _broadcast),
    "broadcastable": ("s+", _broadcastable),
    "concat": ("s+", lambda _, *shapes: reduce(terms.concat, shapes)),
    "take_back": ("si", _last(terms.take_back)),
    "drop_back": ("si", _last(terms.drop_back)),
    "split_at": ("si", _split_at),
}


def call(name: str, values: list[Any], need: Require) -> Any:
    if name not in _FUNCTIONS:
        raise Refusal(f"there is no function {name}{suggestion(name, list(_FUNCTIONS))}")
    if name in ("min", "max") and len(values) == 1 and is_shape(values[0]):
        if not isinstance(values[0], tuple):
            raise Refusal(f"{name} needs a known rank; write a bound as all(d <= n for d in s)")
        values = list(values[0])
    sorts, function = _FUNCTIONS[name]
    wanted = sorts[0] * max(len(values), 1) if sorts.endswith("+") else sorts
    if len(values) != len(wanted):
        raise Refusal(f"{name} takes {len(wanted)} argument{'s' * (len(wanted) > 1)}")
    return function(need, *[(as_integer if sort == "i" else as_shape)(v) for sort, v in zip(wanted, values)])
