"""`equiv`: did a rewrite keep the shape behaviour?"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple, Unpack

from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.equivalence.comparison import Comparer
from shapecheck.analyses.equivalence.outcomes import Difference, Outcome
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.loading import ProgramSource, is_path, load
from shapecheck.analyses.options import CommonOptions, parse_options
from shapecheck.analyses.results import Counterexample, Finding, Verdict, worst
from shapecheck.errors import InputError, Place
from shapecheck.program import Function, Program, Type

__all__ = ["Comparison", "Difference", "Equivalence", "Outcome", "equiv"]

_SHAPED = ("tensor", "undeclared")


class Comparison(NamedTuple):
    """One function of BEFORE against its namesake in AFTER."""

    file: str
    after_file: str
    function: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    difference: Difference | None
    """What each program does on the counterexample."""
    domain: str
    notes: tuple[str, ...] = ()


class Equivalence(NamedTuple):
    results: tuple[Comparison, ...]
    added: tuple[str, ...] = ()
    """Public functions that only AFTER has."""

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for result in self.results)

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def counterexample(self) -> Counterexample | None:
        """The first one."""
        return next((f.counterexample for f in self.findings if f.verdict == "refuted"), None)

    @property
    def difference(self) -> Difference | None:
        """The one on the first counterexample."""
        return next((result.difference for result in self.results if result.difference), None)


@rarely_collecting
def equiv(before: ProgramSource, after: ProgramSource, **common: Unpack[CommonOptions]) -> Equivalence:
    """Prove that `after` keeps the shape behaviour of `before`, or find a small input on which it does not.

    Wherever `before` is defined, `after` must be defined, abort exactly when `before` does, and return the
    same shapes and integers. Tensor data is not compared. The options speak of the names in `before`.
    """
    options = parse_options(common)
    if isinstance(before, str) and before == after == "-":
        raise InputError("only one of the two programs can come from standard input")
    olds, news = load(before, options.split_input_file), load(after, options.split_input_file)
    place = Place(news[0].source.name)
    if olds[0].format != news[0].format:
        raise InputError("an ONNX model can only be compared with another ONNX model", place)
    if len(olds) != len(news):
        raise InputError(f"this has {len(news)} chunks, but {olds[0].source.name} has {len(olds)}", place)
    is_onnx = olds[0].format == "onnx"
    is_copy = _is_same_model(before, after) if is_onnx else olds[0].source.text == news[0].source.text
    rewritten = dict(zip(olds, news))
    partners = {f: g for old, new in rewritten.items() for f, g in _partners(old, new).items()}
    entries = entry_points(olds, options, anything=not is_onnx)
    if not any(entry.function in partners for entry in entries):
        names = ", ".join(f"@{entry.name}" for entry in entries[:3]) + ", ..." * (len(entries) > 3)
        raise InputError(f"functions are paired by name, but this defines none of {names}", place)
    results = [_compare(e, rewritten[e.program], partners.get(e.function), is_copy) for e in entries]
    paired = set(partners.values())
    added = [f.name for new in news for f in new.functions if f.body and f.public and f not in paired]
    return Equivalence(tuple(results), () if options.entry else tuple(added))


def _is_same_model(before: ProgramSource, after: ProgramSource) -> bool:
    if is_path(before) and is_path(after):
        import filecmp

        return filecmp.cmp(os.fsdecode(before), os.fsdecode(after), shallow=False)
    return bool(before == after)


def _partners(old: Program, new: Program) -> dict[Function, Function]:
    """By name within the same modules, or by name alone where that is unique, as when a module is added."""
    partners = {}
    olds, news = _by_name(old), _by_name(new)
    for name, functions in olds.items():
        candidates = news.get(name, [])
        for function in functions:
            alike = [other for other in candidates if other.scope == function.scope]
            if len(functions) == len(candidates) == 1:
                partners[function] = candidates[0]
            elif alike:
                partners[function] = alike[0]
    return partners


def _by_name(program: Program) -> dict[str, list[Function]]:
    found: dict[str, list[Function]] = {}
    for function in program.functions:
        if function.body:
            found.setdefault(function.name, []).append(function)
    return found


def _compare(entry: EntryPoint, program: Program, function: Function | None, is_copy: bool) -> Comparison:
    def result(findings: Sequence[Finding], found: Difference | None, notes: Sequence[str]) -> Comparison:
        verdict, domain = worst(finding.verdict for finding in findings), str(entry.inputs.domain)
        files = entry.file, program.source.name
        return Comparison(*files, entry.name, verdict, tuple(findings), found, domain, tuple(notes))

    order = "AFTER does not define it" if function is None else _argument_order(entry, function)
    if function is None or isinstance(order, str):
        op, message = entry.function.op, f"@{entry.name} cannot be compared: {order}"
        return result([Finding("unknown", op.name, entry.program.place(op), message)], None, ())
    bare = entry.options._replace(inputs={}, assume=(), min_dim=0)
    rewritten = EntryPoint(program, function, bare, anything=True)
    findings, found, notes = Comparer(entry, rewritten, order, is_copy).verdict()
    return result(findings, found, [*notes, *_widened(entry.function, function, order)])


def _argument_order(entry: EntryPoint, function: Function) -> list[int] | str:
    """The position in BEFORE of each argument of AFTER, or why they cannot be paired."""
    old, new = entry.function.arguments, function.arguments
    if entry.program.format == "onnx":
        positions = {argument.name: position for position, argument in enumerate(old)}
        if extra := [argument.name for argument in new if argument.name not in positions]:
            return f"only AFTER has the input {extra[0]}"
        order = [positions[argument.name] for argument in new]
    elif len(old) != len(new):
        return f"it takes {len(old)} argument{'s' * (len(old) != 1)} before, but {len(new)} after"
    else:
        order = list(range(len(old)))
    for position, argument in zip(order, new):
        if not _can_pass(old[position].type, argument.type):
            return f"argument {old[position].name} is {old[position].type} before, but {argument.type} after"
    return order


def _can_pass(old: Type, new: Type) -> bool:
    """Whether a value means the same under both types. Its shape is for the proof to judge."""
    if old.kind != new.kind or len(old.members) != len(new.members):
        return False
    if old.kind == "tuple":
        return all(map(_can_pass, old.members, new.members))
    return old.scalar == new.scalar or "int" not in (old.scalar.kind, new.scalar.kind)


def _widened(old: Function, new: Function, order: Sequence[int]) -> list[str]:
    def is_wider(before: Type, after: Type) -> bool:
        if before.kind not in _SHAPED or before.dims is None:
            return False
        return after.dims is None or any(b is None and a is not None for a, b in zip(before.dims, after.dims))

    pairs = [(old.arguments[position], argument.type) for position, argument in zip(order, new.arguments)]
    return [
        f"AFTER takes {argument.name} as {type}, but only inputs that fit {argument.type} were compared"
        for argument, type in pairs
        if is_wider(argument.type, type)
    ]
