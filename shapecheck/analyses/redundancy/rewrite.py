"""Take checks out of the text, hand their uses to the witnesses that justify them, and tidy up."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from shapecheck.analyses.redundancy.op_kinds import is_pure
from shapecheck.analyses.redundancy.outline import Outline
from shapecheck.program import Op, Value
from shapecheck.readers.mlir.cursor import STRING
from shapecheck.readers.mlir.spans import body_start
from shapecheck.rewriting.edits import Edits

_LOCATION_OR_SKIPPED = re.compile(rf"{STRING}|//.*|(?<![\w%#$.-])(loc\s*\()")


def remove_checks(
    edits: Edits, outline: Outline, removed: Mapping[Op, Sequence[Op]], spared: Iterable[Value]
) -> None:
    """`removed` gives the kept checks that justify each one. The `spared` values stay even if unused."""

    names: dict[Value, str] = {}
    inputs: dict[Op, dict[Value, list[Value]]] = {}
    for check, justifying in removed.items():
        others = []
        for user in outline.users[check]:
            visible = (
                [kept for kept in justifying if outline.is_visible(kept, user)] if _is_join(user) else []
            )
            if _is_join(user) and all(_may_join(outline, kept, user, check) for kept in visible):
                inputs.setdefault(user, {})[check.results[0]] = [kept.results[0] for kept in visible]
            else:
                others.append(user)
        witnesses = (
            [kept.results[0] for kept in justifying if outline.is_visible(kept, check)] if others else []
        )
        if others and (len(witnesses) != 1 or any(map(_is_join, others))):
            _define_as_all_of(edits, check, witnesses)
            continue
        edits.delete(check)
        if others:
            names[check.results[0]] = witnesses[0].name
    for user in {user: None for check in removed for user in outline.users[check]}:
        if user in inputs:
            joined = [witness for value in user.operands for witness in inputs[user].get(value, [value])]
            _define_as_all_of(edits, user, list(dict.fromkeys(joined)))
        else:
            edits.rename_uses(user, names)
    for op in _left_unused(outline, removed, spared):
        edits.delete(op)


def _is_join(op: Op) -> bool:
    return op.name == "shape.assuming_all"


def _may_join(outline: Outline, kept: Op, join: Op, removed: Op) -> bool:
    """A new input that stands beside the old ones might give way to them, but only in a second run."""
    is_later = kept.start > removed.start
    return is_later or join in outline.users[kept] or not outline.is_beside(kept, join)


def _define_as_all_of(edits: Edits, op: Op, witnesses: Sequence[Value]) -> None:
    """Rewrite an op that gives a witness. Its result's name and its location stay."""
    text, listed = edits.text, ", ".join(f"%{witness.name}" for witness in witnesses)
    start = body_start(text, op)
    end = next((m.start() for m in _LOCATION_OR_SKIPPED.finditer(text, start, op.end) if m[1]), op.end)
    lead = text[start : start + len(text[start:end]) - len(text[start:end].lstrip())]
    body = f"shape.assuming_all {listed}" if witnesses else "shape.const_witness true"
    edits.rewrite(start + len(lead), end, body if end == op.end else f"{body} ")


def _left_unused(outline: Outline, removed: Iterable[Op], spared: Iterable[Value]) -> list[Op]:
    """The pure ops whose last use goes with the removed ones."""
    feeding = [value for op in removed for value in op.operands]
    pure: dict[Value, Op] = {}
    for value in feeding:
        if value not in pure and (definer := outline.definers.get(value)) and is_pure(definer):
            pure |= dict.fromkeys(definer.results, definer)
            feeding += definer.operands
    uses = (
        Counter(filter(pure.__contains__, chain(spared, *[op.operands for op in outline.ops])))
        if pure
        else {}
    )
    gone, unused = list(removed), []
    for op in gone:
        for value in op.operands:
            if (definer := pure.get(value)) is None:
                continue
            uses[value] -= 1
            if not any(map(uses.get, definer.results)):
                gone.append(definer)
                unused.append(definer)
    return unused
