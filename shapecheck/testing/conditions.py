"""Conditions as tests write them: text or symbolic, one or several, and never a plain bool."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

from shapecheck.readers.expressions import Expression
from shapecheck.symbolic import Condition
from shapecheck.symbolic.claims import Claim
from shapecheck.symbolic.values import is_plain_truth
from shapecheck.terms import Bool, and_, shape_symbol, show, symbol

__tracebackhide__ = True

Stated: TypeAlias = str | Condition | Callable[[], Any]
Several: TypeAlias = Stated | Sequence[Stated]
Reading: TypeAlias = Expression | Claim

_PLAIN = (
    "got the plain value {}, so Python has already decided it and nothing is left to prove; "
    "write the condition as text or on dims(...), and compare tuples with assert_equal or same_shape"
)


def read(given: Any) -> Reading:
    if isinstance(given, str):
        return Expression(given)
    if not isinstance(given, Condition) and not callable(given):
        is_plain = is_plain_truth(given)
        raise TypeError(_PLAIN.format(given) if is_plain else f"a condition is needed, not {given!r}")
    claim = Claim(given)
    if claim.is_plain and (not claim.names or claim.text == "False"):
        raise TypeError(_PLAIN.format(claim.text))
    return claim


def read_all(given: Several) -> list[Reading]:
    if isinstance(given, list | tuple):
        return [reading for each in given for reading in read_all(each)]
    return [read(given)]


def meanings(readings: Iterable[Reading], shapes: Collection[str], smallest: int | None) -> dict[str, Any]:
    """A symbol for each name, in order of appearance."""
    found: dict[str, Any] = {}
    for reading in readings:
        for name in reading.names:
            if name in shapes or (isinstance(reading, Claim) and name in reading.shapes):
                found[name] = shape_symbol(name, smallest)
            else:
                found.setdefault(name, symbol(name, smallest, extent=True))
    return found


def condition_of(readings: Iterable[Reading], values: dict[str, Any], is_replay: bool = False) -> Bool:
    return and_(*[reading.requirements(values.__getitem__, is_replay).condition for reading in readings])


def as_texts(given: Several) -> list[str]:
    """For a program, in which a symbol means the dimension or the value of that name."""
    return [
        # With no lower bound, since a program's integers may be negative.
        show(condition_of([reading], meanings([reading], (), None)))
        if isinstance(reading, Claim)
        else reading.text
        for reading in read_all(given)
    ]
