"""The table of encodings, filled one dialect at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from shapecheck.interpreter.signatures import Signature, parse_signature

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
        parsed = parse_signature(signature)
        for name in [names] if isinstance(names, str) else names:
            _encodings[name] = Encoding(name, rule, parsed, regions, keeps_errors)
        return rule

    return register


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
