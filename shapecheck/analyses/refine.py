"""`refine`: the program again, with every dimension that is provably constant made static."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Unpack

from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.givens import CONTRACT, refuse_contradictions
from shapecheck.analyses.loading import ProgramSource
from shapecheck.analyses.options import CommonOptions, parse_options
from shapecheck.analyses.refining.constants import Constants, EveryBranch
from shapecheck.analyses.refining.plan import Plan
from shapecheck.analyses.refining.twins import shape_operands
from shapecheck.analyses.refining.writing import Writer
from shapecheck.analyses.results import Finding
from shapecheck.analyses.rewrites import every_op, load_mlir, read_back
from shapecheck.analyses.values.observing import observe
from shapecheck.analyses.verifier import Verifier
from shapecheck.program import Program


class RefinedFunction(NamedTuple):
    file: str
    function: str
    arguments: dict[str, str]
    """The type of each, after the rewrite."""
    result_types: tuple[str, ...]
    always_fails: bool
    """Whether no input that the options allow gets to the end. The function is then left as it was."""
    findings: tuple[Finding, ...]
    """Preconditions and declared types that are not proved to hold once the program's checks pass."""
    domain: str


class Refinement(NamedTuple):
    text: str | None
    """The refined program. None if every entry point always fails."""
    results: tuple[RefinedFunction, ...]
    refined_values: int
    static_ops: int
    """Dynamic ops that became their static twins."""
    casts: int


@rarely_collecting
def refine(source: ProgramSource, **common: Unpack[CommonOptions]) -> Refinement:
    """Rewrite a program for what `inputs` and `assume` allow, with types as static as is proved."""
    options = parse_options(common)
    programs = load_mlir(source, options.split_input_file, "refine")
    entries: dict[Program, list[EntryPoint]] = defaultdict(list)
    for entry in entry_points(programs, options):
        entries[entry.program].append(entry)
    original = programs[0].source
    writer = Writer(original)
    results = [result for program, own in entries.items() for result in _refine(program, own, writer)]
    text = None
    if not all(result.always_fails for result in results):
        text = writer.edits.apply()
        read_back(text, original, options.split_input_file)
    return Refinement(text, tuple(results), writer.types, writer.static_ops, writer.casts)


def _refine(program: Program, entries: Sequence[EntryPoint], writer: Writer) -> list[RefinedFunction]:
    ops = every_op(program)
    constants = Constants(program, {value for op in ops for value in shape_operands(op)})
    failing = [entry for entry in entries if not _learn(entry, constants)]
    plan = Plan(constants, constants.refinable(ops))
    writer.write(ops, constants, plan)
    results = []
    for entry in entries:
        function, fails = entry.function, entry in failing
        checked = Verifier(entry, assume_checks=not fails, overflow_fails=fails).result()
        arguments = {argument.name: plan.type(argument).text for argument in function.arguments}
        returned = tuple(type.text for type in plan.returns.get(function, function.result_types))
        results.append(
            RefinedFunction(
                entry.file, entry.name, arguments, returned, fails, checked.findings, checked.domain
            )
        )
    return results


def _learn(entry: EntryPoint, constants: Constants) -> bool:
    """False if no run gets to the end. Integers wrap here, so that no static size rests on their fitting."""
    observation = observe(EveryBranch(entry, exact=True))
    refuse_contradictions(entry, observation.trace, CONTRACT)
    prover = observation.prover_at(len(observation.trace.events))
    if observation.never_returns or prover.consistent() is False:
        return False
    if not observation.is_cut_short:
        constants.add(observation, prover)
    return True
