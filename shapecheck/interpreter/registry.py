"""The table of encodings, filled one dialect at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, wraps
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from shapecheck.errors import InputError, Place
from shapecheck.interpreter.signatures import Signature, parse_signature
from shapecheck.interpreter.values import Tensor
from shapecheck.terms import Term

Rule = TypeVar("Rule", bound=Callable[..., Any])

_BUILT_IN = "shapecheck_encodings"
_PLUG_INS = "shapecheck.dialects"


class Encoding(NamedTuple):
    name: str
    rule: Callable[..., Any]
    signature: Signature
    regions: int | None
    keeps_errors: bool


_encodings: dict[str, Encoding] = {}
_loaded: set[str] = set()


def encoding(
    names: str | Sequence[str], signature: str, *, regions: int | None = 0, keeps_errors: bool = False
) -> Callable[[Rule], Rule]:
    """Register `rule(op, *operands)`, which states an op's requirements and returns its results.

    `signature` lists the kinds of operands and results, as in "shape, size -> size"; `signatures` has the
    kinds. `regions=None` allows any number. An error shape or poison among the operands is a failure, unless
    the rule `keeps_errors` and deals with them itself. A rule may depend only on its operands and on `op`,
    since an op that repeats an earlier one reuses its results.
    """

    def register(rule: Rule) -> Rule:
        parsed, is_ours = parse_signature(signature), rule.__module__.startswith(f"{_BUILT_IN}.")
        for name in [names] if isinstance(names, str) else names:
            if not is_ours and is_built_in(name.partition(".")[0]):
                find(name)  # Or the built-in dialect, loaded later, would replace this rule.
            _encodings[name] = Encoding(
                name, rule if is_ours else _reporting_faults(rule), parsed, regions, keeps_errors
            )
        return rule

    return register


def _reporting_faults(rule: Callable[..., Any]) -> Callable[..., Any]:
    """A mistake in a user's rule is bad input at its line, not a fault of ours."""
    from shapecheck.comparisons import ANY_KEY, watching

    def refuse(term: Term, other: object, _: Place) -> None:
        if other is not term and (other is ANY_KEY or isinstance(other, int | float | tuple | list | Term)):
            raise TypeError(
                f"{term!r} depends on the inputs, so Python cannot compare it, branch on it or look it up; "
                "write eq, ne, same_shape or ite from shapecheck.terms"
            )

    @wraps(rule)
    def guarded(op: Any, *operands: Tensor) -> Any:
        try:
            with watching(Term, ("shapecheck", _BUILT_IN), refuse):
                returned = rule(op, *operands)
        except InputError:
            raise
        except (
            ArithmeticError,
            AssertionError,
            AttributeError,
            LookupError,
            NameError,
            TypeError,
            ValueError,
        ) as problem:
            import traceback

            frames = traceback.extract_tb(problem.__traceback__)[1:]
            place = Place(frames[0].filename, frames[0].lineno) if frames else None
            raise InputError(
                f"the encoding of {op.name} raised {type(problem).__name__}: {problem}", place
            ) from problem
        results = [returned] if isinstance(returned, Tensor) else returned or []
        if not isinstance(results, list | tuple) or not all(isinstance(result, Tensor) for result in results):
            raise InputError(f"the encoding of {op.name} must return a Tensor for each result")
        return [r._replace(shape=tuple(r.shape)) if isinstance(r.shape, list) else r for r in results]

    return guarded


@cache
def is_built_in(dialect: str) -> bool:
    return dialect in import_module(_BUILT_IN).DIALECTS


def find(name: str) -> Encoding | None:
    dialect = name.partition(".")[0]
    if dialect not in _loaded:
        _load(dialect)
        _loaded.add(dialect)
    return _encodings.get(name)


def every_encoding() -> list[Encoding]:
    """Those of all built-in dialects, and any others registered so far."""
    for dialect in import_module(_BUILT_IN).DIALECTS:
        find(dialect)
    return sorted(_encodings.values(), key=lambda found: found.name)


def _load(dialect: str) -> None:
    module = import_module(_BUILT_IN).DIALECTS.get(dialect)
    if module:
        import_module(f"{_BUILT_IN}.{module}")
        return
    from importlib.metadata import entry_points

    for plug_in in entry_points(group=_PLUG_INS, name=dialect):
        plug_in.load()
