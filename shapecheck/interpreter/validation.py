"""Refuse ops with the wrong operands, results or regions, reachable or not."""

from __future__ import annotations

from shapecheck.errors import InputError
from shapecheck.interpreter.registry import find
from shapecheck.program import Op, Program, Region, walk


def validate(program: Program) -> None:
    seen: set[tuple[object, ...]] = set()
    pending: list[Region] = [function.body for function in reversed(program.functions) if function.body]
    while pending:
        for block in pending.pop().blocks:
            for op in block.ops:
                types = [id(value.type) for value in (*op.operands, *op.results)]
                key = (op.name, len(op.operands), len(op.regions), *types)
                if key not in seen:
                    seen.add(key)
                    if problem := _problem(op):
                        raise InputError(f"{op.name} {problem}", program.place(op))
                if op.regions:
                    pending.extend(op.regions)


def _problem(op: Op) -> str | None:
    found = find(op.name)
    if found is None:
        return None
    if found.regions not in (None, len(op.regions)):
        return f"needs {found.regions} region{'' if found.regions == 1 else 's'}, but has {len(op.regions)}"
    operands, results = ([value.type for value in values] for values in (op.operands, op.results))
    signature = found.signature
    return signature.operands.mismatch(operands, "operand") or signature.results.mismatch(results, "result")


def op_names(program: Program) -> set[str]:
    return {op.name for function in program.functions if function.body for op in walk(function.body)}
