"""Conditions that come with a sentence for the user."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from shapecheck.terms import Bool, BoolTerm, IntTerm, Model, Unranked, and_, evaluate, show

_LONGEST_DETAIL = 200


class Requirement(NamedTuple):
    condition: Bool
    complaint: str
    """What is wrong when the condition is false, with `{}` for each detail. Never the user's own text."""
    details: tuple[Any, ...] = ()

    def sentence(self, model: Model | None = None, names: Mapping[Any, str] | None = None) -> str:
        return self.complaint.format(*(describe(detail, model, names) for detail in self.details))


class Require(Protocol):
    """Takes a requirement. Shared rules state theirs through one of these and leave the outcome to it."""

    def __call__(self, condition: Bool, complaint: str, /, *details: Any) -> None: ...


class Requirements(list[Requirement]):
    """A `Require` that only collects, for a predicate, a check or an error shape."""

    def __call__(self, condition: Bool, complaint: str, /, *details: Any) -> None:
        if condition is not True:
            self.append(Requirement(condition, complaint, details))

    @property
    def condition(self) -> Bool:
        return and_(*[requirement.condition for requirement in self])


def describe(detail: object, model: Model | None = None, names: Mapping[Any, str] | None = None) -> str:
    """A number, term, shape or other detail as it reads in a sentence."""
    if isinstance(detail, tuple | list) and not hasattr(detail, "_fields"):
        return f"[{', '.join(describe(part, model, names) for part in detail)}]"
    if isinstance(detail, IntTerm | BoolTerm | Unranked):
        return show(detail, names, _LONGEST_DETAIL) if model is None else describe(evaluate(detail, model))
    return str(detail)
