"""Walk a program from everywhere that it can be entered, so that no way of reaching a check is missed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.options import Options
from shapecheck.analyses.redundancy.facts import NOTHING, Fact, Support
from shapecheck.analyses.redundancy.judge import Visit
from shapecheck.analyses.redundancy.outline import Outline
from shapecheck.analyses.redundancy.walk import Walk
from shapecheck.program import Function, Op, Value


class Root(NamedTuple):
    entry: EntryPoint
    walk: Walk
    has_inputs: bool
    """False where the arguments come from code that is not followed."""


class Survey:
    def __init__(
        self,
        outline: Outline,
        entries: Sequence[EntryPoint],
        options: Options,
        span: tuple[int, int],
        certifies: bool,
    ) -> None:
        self.outline = outline
        self.roots: list[Root] = []
        self.visits: dict[Op, list[Visit]] = {}
        self.abandoned: dict[Function, Function] = {}
        """The functions that a walk which was too long could reach, and where it began."""
        self._certifies = certifies
        # What the user says of an entry point holds for no other way in.
        self._plain = options._replace(assume=(), inputs={}, min_dim=None)
        chosen = [entry.function for entry in entries]
        everything = outline.program.functions
        self.editable = outline.reached_from(chosen if options.entry else everything)
        self._leading = outline.reaching(function for function in self.editable if outline.checks[function])
        self.named = [d.value for e in entries for s in e.statements for d in s.definitions.values()]
        """The values that assumptions name."""
        outline.include(values=self.named)

        for entry in entries:
            self._walk(entry, True)
        escaping = outline.escaping(*span)
        for function in self._other_starts(chosen, escaping):
            self._walk(EntryPoint(outline.program, function, self._plain, True), True)
        entered: set[Function] = set()
        pending = [*escaping, *(function for root in self.roots for function in root.walk.unfollowed)]
        for function in pending:
            if function in self._leading and function not in entered:
                entered.add(function)
                pending += self._walk(
                    EntryPoint(outline.program, function, self._plain, True), False
                ).unfollowed

    def _other_starts(self, chosen: list[Function], escaping: list[Function]) -> Iterator[Function]:
        """The other public functions, and private ones that nothing reaches, whose calls count too."""
        outline = self.outline
        reached = outline.reached_from([*chosen, *escaping])
        started = set(chosen)
        others = [f for f in outline.program.functions if f in self._leading and f not in started]
        for function in sorted(others, key=lambda f: (not f.public, bool(outline.calls_to[f]))):
            if function.public or function not in reached:
                reached |= outline.reached_from([function])
                yield function

    def _walk(self, entry: EntryPoint, has_inputs: bool) -> Walk:
        function = entry.function
        walk = Walk(self.outline, function, entry.mode(exact=True), self._certifies)
        if has_inputs:
            walk.supports.update(_declarations(entry))
            trace = entry.interpret(walk)
            if entry.statements:
                from shapecheck.analyses.givens import refuse_contradictions

                refuse_contradictions(entry, trace, frozenset({"assumption"}))
        else:
            walk.run([walk.any_value(function.op, argument) for argument in function.arguments])
        if not walk.is_complete:
            self.abandoned = dict.fromkeys(self.outline.reached_from([function]), function) | self.abandoned
        for visit in walk.visits:
            self.visits.setdefault(visit.op, []).append(visit)
        self.roots.append(Root(entry, walk, has_inputs))
        return walk

    def is_redundant(self, check: Op) -> bool:
        function, visits = self.outline.sites[check].function, self.visits.get(check)
        if not visits or function in self.abandoned or function not in self.editable:
            return False
        return all(visit.because is not None for visit in visits)


def _declarations(entry: EntryPoint) -> Iterator[tuple[Value, Support]]:
    """What is declared of each argument beyond its shape. It is part of the argument's symbols."""
    function, options = entry.function, entry.options
    smallest = Fact("declared", function.op, True, NOTHING, f"--min-dim {options.min_dim}")
    for argument, attributes in zip(function.arguments, function.argument_attributes):
        labels = [f"the {key} of %{argument.name}" for key in attributes if key.endswith(".symbolic_shape")]
        if argument.type.bounds:
            labels.append(f"the bounds of %{argument.name}")
        if argument.name in options.inputs:
            labels.append(f"--input for %{argument.name}")
        facts = [Fact("declared", function.op, True, NOTHING, label) for label in labels]
        if options.min_dim and argument.type.kind != "int":
            facts.append(smallest)
        if facts:
            yield argument, frozenset(facts)
