"""Take checks out of the text, hand their uses to the witnesses that justify them, and tidy up."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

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

    def witnesses(check: Op, at: Op) -> list[Value]:
        return [kept.results[0] for kept in removed[check] if outline.is_visible(kept, at)]

    checks = {witness: check for check in removed for witness in check.results}
    users = {op: None for check in removed for op in outline.users[check]}
    still_used = {value for op in users if op.name != "shape.assuming_all" for value in op.operands}
    names: dict[Value, str] = {}
    for check in removed:
        if not check.results or check.results[0] not in still_used:
            edits.delete(check)
        elif len(justifying := witnesses(check, check)) == 1:
            names[check.results[0]] = justifying[0].name
            edits.delete(check)
        else:
            _define_as_all_of(edits, check, justifying)
    for op in users:
        if op.name == "shape.assuming_all":
            inputs = [
                witness
                for value in op.operands
                for witness in (witnesses(checks[value], op) if value in checks else [value])
            ]
            _define_as_all_of(edits, op, list(dict.fromkeys(inputs)))
        else:
            edits.rename_uses(op, names)
    for op in _left_unused(outline, removed, spared):
        edits.delete(op)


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
    uses = outline.uses.copy()
    uses.update(spared)
    gone, unused = list(removed), []
    for op in gone:
        for value in op.operands:
            uses[value] -= 1
            definer = None if uses[value] else outline.definers.get(value)
            if definer and is_pure(definer) and not any(uses[result] for result in definer.results):
                gone.append(definer)
                unused.append(definer)
    return unused
