"""What every pass works with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from shapecheck.analyses.rewrites import every_op
from shapecheck.program import Op, Program, Source, Value, walk
from shapecheck.rewriting.edits import Edits, FreshNames
from shapecheck.rewriting.layouts import Layouts


class Pass:
    def __init__(self, source: Source) -> None:
        self.text = source.text
        self.edits = Edits(source)
        self.names = FreshNames(source.text)
        self.layouts = Layouts(source)
        self.renamed: dict[Value, str] = {}
        self.lowered: Counter[str] = Counter()
        self.kept: Counter[str] = Counter()
        """How many ops stay, for each reason."""

    def rewrite(self, programs: Iterable[Program]) -> str:
        for program in programs:
            ops = every_op(program)
            self.run(program, ops)
            for op in ops:
                self.edits.rename_uses(op, self.renamed)
        return self.edits.apply()

    def run(self, program: Program, ops: list[Op]) -> None:
        """`ops` are all those of the program, in the text's order."""
        raise NotImplementedError

    def use(self, value: Value) -> str:
        return f"%{self.renamed.get(value, value.name)}"


def with_nested(op: Op) -> Iterator[Op]:
    yield op
    for region in op.regions:
        yield from walk(region)
