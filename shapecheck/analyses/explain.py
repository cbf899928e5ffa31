"""`explain`: what an op requires and gives, found by running its encoding."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from inspect import getdoc
from typing import NamedTuple

from shapecheck.analyses.explaining.guessing import guessed
from shapecheck.analyses.explaining.notation import parse_use
from shapecheck.analyses.explaining.staging import domain_of
from shapecheck.analyses.explaining.trial import Sample, tried
from shapecheck.analyses.options import Texts, parse_options
from shapecheck.errors import InputError, suggestion
from shapecheck.interpreter.registry import Encoding, every_encoding, find
from shapecheck.readers.mlir.old_syntax import current_name
from shapecheck.readers.mlir.structure import TERMINATORS
from shapecheck_encodings.samples import samples_of


class OpExplanation(NamedTuple):
    names: tuple[str, ...]
    """Ops of which all the rest is true."""
    description: str
    samples: tuple[Sample, ...]
    """Formulas hold for their sample. Other ranks and attributes give other formulas, by the same rule."""
    domain: str
    problem: str = ""
    """Why there is no sample, for an op of your own."""


class Explanation(NamedTuple):
    ops: tuple[OpExplanation, ...]


def explain(op: str | None = None, *, sample: str | None = None, encodings: Texts = ()) -> Explanation:
    """Say what an op requires and gives, in words and as formulas. Without an op, do so for every one.

    A name without a dialect stands for each op that has it. `sample` is the use to run the encoding on, as in
    "[n, 3, h, w], [8, 3, 5, 5] {strides = [2, 2]}".
    """
    parse_options({"encodings": encodings})
    if op is None and sample is not None:
        raise InputError("a sample needs an op")
    found = every_encoding() if op is None else _named(op)
    if sample is None:
        return Explanation(_grouped(map(_with_own_samples, found)))
    use, explained, problems = parse_use(sample), [], []
    for encoding in found:
        try:
            explained.append(_explanation(encoding, [tried(encoding, use)]))
        except InputError as problem:
            problems.append(problem)
    if not explained:
        raise InputError(problems[0].message)
    return Explanation(_grouped(explained))


def op_names(encodings: Texts = ()) -> list[str]:
    parse_options({"encodings": encodings})
    return [encoding.name for encoding in every_encoding()]


def _named(op: str) -> list[Encoding]:
    name = op.strip().strip('"')
    if "." in name and (found := find(current_name(name))):
        return [found]
    known = sorted(every_encoding(), key=lambda each: not each.name.startswith(("shape.", "stablehlo.")))
    spellings = [
        (each, (each.name, each.name.partition(".")[2], each.name.rpartition(".")[2])) for each in known
    ]
    for fold in (str, str.lower):
        if matches := [each for each, names in spellings if fold(name) in map(fold, names)]:
            return matches
    if found := find(current_name(name)):
        return [found]
    if current_name(name) in TERMINATORS:
        raise InputError(f"{name} only ends a region; explain the op that holds the region")
    choices = [names[0 if "." in name else 2] for _, names in spellings]
    close = get_close_matches(name, choices, n=1, cutoff=0.75)
    hint = suggestion(name, close) or "; `shapecheck explain` lists the ops that have one"
    raise InputError(f"{name or 'an op without a name'} has no encoding{hint}")


def _with_own_samples(encoding: Encoding) -> OpExplanation:
    is_built_in = encoding.rule.__module__.startswith("shapecheck_encodings.")
    try:
        listed = samples_of(encoding.name)
        return _explanation(
            encoding, [tried(encoding, parse_use(text)) for text in listed] or [guessed(encoding)]
        )
    except InputError as problem:
        if is_built_in:
            raise RuntimeError(f"{encoding.name} has no working sample: {problem}") from problem
        return _explanation(encoding, [])._replace(problem=problem.message)


def _explanation(encoding: Encoding, samples: list[Sample]) -> OpExplanation:
    description = " ".join((getdoc(encoding.rule) or "").split())
    return OpExplanation((encoding.name,), description, tuple(samples), str(domain_of(encoding.name)))


def _grouped(explanations: Iterable[OpExplanation]) -> tuple[OpExplanation, ...]:
    groups: dict[object, list[str]] = {}
    alike: dict[object, OpExplanation] = {}
    for each in explanations:
        dialect = each.names[0].partition(".")[0]
        key = "stablehlo" if dialect == "mhlo" else dialect, each[1:]
        alike.setdefault(key, each)
        groups.setdefault(key, []).extend(each.names)
    return tuple(alike[key]._replace(names=tuple(names)) for key, names in groups.items())
