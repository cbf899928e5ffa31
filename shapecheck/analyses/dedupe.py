"""`dedupe`: which checks can go, and why?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Unpack

from shapecheck.analyses.entry_points import entry_points
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.loading import ProgramSource
from shapecheck.analyses.options import CommonOptions, parse_options
from shapecheck.analyses.redundancy import reasons
from shapecheck.analyses.redundancy.examples import ALONE, Example, Examples
from shapecheck.analyses.redundancy.outline import Outline
from shapecheck.analyses.redundancy.rewrite import remove_checks
from shapecheck.analyses.redundancy.survey import Survey
from shapecheck.analyses.results import Counterexample
from shapecheck.analyses.rewrites import load_mlir
from shapecheck.errors import Place
from shapecheck.program import Function, Op, Program
from shapecheck.rewriting.edits import Edits


class RemovedCheck(NamedTuple):
    op: str
    place: Place
    because: tuple[int, ...]
    """The lines of the kept checks that justify it."""
    facts: tuple[str, ...]
    """The branches, loops, assumptions and declarations that do."""
    reason: str
    certificate: str | None = None
    """SMT-LIB 2 that is `unsat`."""

    @property
    def line(self) -> int | None:
        return self.place.line


class KeptCheck(NamedTuple):
    op: str
    place: Place
    reason: str
    only: bool
    """Whether no other check catches the counterexample."""
    entry: str
    """The function that the counterexample is an input of."""
    counterexample: Counterexample | None
    base: Counterexample | None = None
    """Where there are too many arguments to repeat, those that the counterexample leaves out."""
    differences: Counterexample | None = None
    """The arguments in which a whole counterexample differs from the other checks'."""

    @property
    def line(self) -> int | None:
        return self.place.line


class FunctionChecks(NamedTuple):
    """The checks of one entry point, and of the private functions that it is the first to call."""

    file: str
    function: str
    removed: tuple[RemovedCheck, ...]
    kept: tuple[KeptCheck, ...]
    domain: str


class Deduplication(NamedTuple):
    results: tuple[FunctionChecks, ...]
    text: str
    """The program without the removed checks."""
    original: str
    file: str

    def diff(self) -> str:
        """From the original to the text, in the unified form that `patch` takes."""
        from shapecheck.analyses.redundancy.diff import unified_diff

        return unified_diff(self.original, self.text, self.file)

    @property
    def removed(self) -> list[RemovedCheck]:
        return [check for result in self.results for check in result.removed]

    @property
    def kept(self) -> list[KeptCheck]:
        return [check for result in self.results for check in result.kept]


@rarely_collecting
def dedupe(
    source: ProgramSource, *, certificates: bool = False, **common: Unpack[CommonOptions]
) -> Deduplication:
    """Remove every check that can never fail, each with its reason, and say what each kept one catches.

    With `certificates`, each removal also comes with an SMT-LIB 2 script that any solver can confirm.
    """
    options = parse_options(common)
    programs = load_mlir(source, options.split_input_file, "dedupe")
    file = programs[0].source
    entries = entry_points(programs, options, anything=True)
    edits, results = Edits(file), list[FunctionChecks]()
    for program, span in zip(programs, _spans(programs)):
        if its_entries := [entry for entry in entries if entry.program is program]:
            survey = Survey(Outline(program), its_entries, options, span, certificates)
            removed = _justifications(survey)
            results += _Account(survey, removed, certificates).results(len(its_entries))
            remove_checks(edits, survey.outline, removed, survey.named)
    return Deduplication(tuple(results), edits.apply(), file.text, file.name)


def _spans(programs: Sequence[Program]) -> Iterator[tuple[int, int]]:
    """The text of each chunk, with the aliases before and after its ops."""
    starts = [program.ops[0].start if program.ops else None for program in programs]
    start = 0
    for position, program in enumerate(programs):
        later = (offset for offset in starts[position + 1 :] if offset is not None)
        yield start, next(later, len(program.source.text))
        start = program.ops[-1].end if program.ops else start


def _justifications(survey: Survey) -> dict[Op, list[Op]]:
    """The checks that go, each with the kept ones that it follows from."""
    redundant = {check: None for check in survey.visits if survey.is_redundant(check)}
    justifications = {}
    for check in redundant:
        cited = {f.op for visit in survey.visits[check] for f in visit.because or () if f.kind == "check"}
        # A loop's abandoned pass may have needed a check that its final pass does not.
        justifications[check] = sorted(cited.difference(redundant), key=lambda op: op.start)
    return justifications


class _Account:
    """Puts what a survey found into words."""

    def __init__(self, survey: Survey, removed: dict[Op, list[Op]], certifies: bool) -> None:
        self._survey = survey
        self._removed = removed
        self._certifies = certifies
        self._source = survey.outline.program.source
        self._examples: dict[Op, tuple[str, Example]] = {}
        outline = survey.outline
        wanted = {check for f in survey.editable if f not in survey.abandoned for check in outline.checks[f]}
        for root in survey.roots:
            if root.has_inputs and root.walk.is_complete:
                for check, example in Examples(outline, root, removed, wanted).found().items():
                    if example.counterexample or check not in self._examples:
                        self._examples[check] = root.entry.name, example
                    if example.counterexample:
                        wanted.remove(check)

    def results(self, entry_count: int) -> Iterator[FunctionChecks]:
        """One for each entry point, then one for each other start that has checks left to list."""
        survey, outline = self._survey, self._survey.outline
        listed = {root.entry.function for root in survey.roots[:entry_count]}
        for position, root in enumerate(survey.roots):
            start, is_entry = root.entry.function, position < entry_count
            functions = [f for f in outline.reached_from([start]) if f in survey.editable and f not in listed]
            listed.update(functions)
            checks = [check for f in [start] * is_entry + functions for check in outline.checks[f]]
            checks.sort(key=lambda check: check.start)
            if is_entry or checks:
                removed = tuple(self._removal(check) for check in checks if check in self._removed)
                kept = tuple(self._keeping(check, start) for check in checks if check not in self._removed)
                yield FunctionChecks(
                    self._source.name, start.name, removed, kept, str(root.entry.inputs.domain)
                )

    def _removal(self, check: Op) -> RemovedCheck:
        source, visits = self._source, self._survey.visits[check]
        lines = tuple(dict.fromkeys([source.line(kept.start) for kept in self._removed[check]]))
        cited = [f for visit in visits for f in visit.because or () if f.kind not in ("check", "step")]
        facts = tuple(sorted({reasons.describe(fact, source) for fact in cited}))
        is_called = any(visit.event.frame.call for visit in visits)
        certificate = reasons.certificate(visits, source) if self._certifies else None
        reason = reasons.sentence(lines, facts, is_called)
        return RemovedCheck(check.name, source.place(check.start), lines, facts, reason, certificate)

    def _keeping(self, check: Op, start: Function) -> KeptCheck:
        entry, example = self._examples.get(check) or (start.name, Example(self._without_example(check)))
        reason, counterexample, differences, base = example
        place = self._source.place(check.start)
        return KeptCheck(check.name, place, reason, reason == ALONE, entry, counterexample, base, differences)

    def _without_example(self, check: Op) -> str:
        survey = self._survey
        function = survey.outline.sites[check].function
        if function in survey.abandoned:
            return f"@{survey.abandoned[function].name} runs too many ops to follow every way of reaching it"
        if check not in survey.visits:
            return "no input reaches it, so it was not judged"
        return "its function is recursive or is called in a way that is not followed, with any arguments"
