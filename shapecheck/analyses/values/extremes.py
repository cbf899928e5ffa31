"""Sizes with fewer `min` and `max`: the arithmetic around one moves inside it, where constants fold."""

from __future__ import annotations

from typing import Any

from shapecheck import terms as t
from shapecheck.terms import Int, IntTerm, Term

_OPPOSITE = {"min": "max", "max": "min"}
_LONGEST = 300
"""In characters. Shared parts can give a longer size exponentially many choices."""


def with_fewer_extremes(term: Any) -> Any:
    """`min(n, 16)` for `n - max(n - 16, 0)`. The two are equal on all integers."""
    has_extremes = any(part.kind in _OPPOSITE for part in t.walk((term,)))
    return t.transform(term, _shortest) if has_extremes else term


def _shortest(term: Term, args: list[Any]) -> Any:
    if not isinstance(term, IntTerm) or term.kind not in ("sum", "div", *_OPPOSITE):
        return None
    size = t.rebuild(term, args)
    if len(t.show(size, None, _LONGEST)) >= _LONGEST:
        return size
    forms = (size, t.minimum(*_choices(size, "min")), t.maximum(*_choices(size, "max")))
    return size if len(set(forms)) == 1 else min(forms, key=lambda form: len(t.show(form)))


def _choices(size: Int, kind: str) -> list[Int]:
    """Sizes of which this one is the `min`, or the `max`."""
    if isinstance(size, int):
        return [size]
    if size.kind == kind:
        return [choice for arg in size.args for choice in _choices(arg, kind)]
    if size.kind == "div" and isinstance(divisor := size.args[1], int) and divisor > 0:
        return [choice // divisor for choice in _choices(size.args[0], kind)]
    if size.kind == "sum":
        for part, weight in t.linear_parts(size)[0].items():
            if len(choices := _choices(part, kind if weight > 0 else _OPPOSITE[kind])) > 1:
                return [size + weight * (choice - part) for choice in choices]
    return [size]
