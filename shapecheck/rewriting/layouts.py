"""Where the parts of an op stand in its text, found by reading that one op again."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from shapecheck.program import Attribute, Op, Region, Source, Type, Value
from shapecheck.readers.mlir.cursor import NAME, STRING, WORD, Item
from shapecheck.readers.mlir.draft import Draft
from shapecheck.readers.mlir.parser import Parser
from shapecheck.readers.mlir.spans import body_start
from shapecheck.readers.mlir.types import inputs_and_results

Span: TypeAlias = tuple[int, int]

_ALIAS = re.compile(rf"{STRING}|//.*|([!#]{NAME})\s*+=(?!\s*loc\b)")
_KEY = re.compile(rf"{STRING}|{WORD}")


class Dictionary(NamedTuple):
    span: Span
    entries: dict[str, Span]


class Layout(NamedTuple):
    name: Span
    """With its quotes, in the generic form."""
    is_generic: bool
    uses: list[Span]
    """Of each operand."""
    operand_types: list[Span | None]
    """Several may share one span. None where the text does not spell the type out."""
    result_types: list[Span | None]
    """For a function, these two are its parameters' and results'."""
    signature: Span | None
    """Of `(inputs) -> results`."""
    dictionaries: list[Dictionary]
    end: int
    """Where the op ends, less its location."""


class Layouts(Parser):
    """Ask for the ops of a file's chunks in the chunks' order, since each may define an alias anew."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, 0, len(source.text))
        self._scanned = 0
        self._regions: dict[int, Region] = {}
        self._spans: dict[int, tuple[Type, Span]] = {}
        self._dictionaries: list[Dictionary] = []
        self._entries: dict[str, Span] | None = None
        self._signature: Span | None = None
        self._draft = Draft("", 0, 0)
        self._end = 0

    def of(self, op: Op) -> Layout:
        self._define_aliases(op.start)
        self._regions = {region.start: region for region in op.regions if region.start < region.end}
        self._spans, self._dictionaries, self._signature = {}, [], None
        self._assumed_types.clear()  # A header that is recognised and not read leaves no spans.
        self.advance(body_start(self.text, op))
        name = self._key_at(self.pos)
        self.advance(op.start)
        self.operation()
        draft = self._draft
        operands: Sequence[object] = draft.operand_types
        results = draft.result_types
        if op.name == "func.func":
            operands, results = inputs_and_results(draft.attributes["function_type"])
        return Layout(
            name,
            self.text[name[0]] == '"',
            [(start, start + len(used) + 1) for used, start in draft.uses],
            [self._span_of(type) for type in operands],
            [self._span_of(type) for type in results],
            self._signature,
            self._dictionaries,
            self._end,
        )

    def argument_type(self, argument: Value) -> Span | None:
        """None for an argument that takes its type from its op, as a loop's variables do."""
        self._define_aliases(argument.start)
        self.advance(argument.start)
        self.new_name()
        return self._span_of(self.type()) if self.accept(":") else None

    def _span_of(self, type: object) -> Span | None:
        return self._spans[id(type)][1] if id(type) in self._spans else None

    def _key_at(self, offset: int) -> Span:
        found = _KEY.match(self.text, offset)
        assert found is not None
        return found.span()

    def _define_aliases(self, end: int) -> None:
        for found in _ALIAS.finditer(self.text, self._scanned, end):
            if found[1]:
                self.aliases.pop(found[1], None)
                self.advance(found.start())
                self.define_alias()
        self._scanned = max(self._scanned, end)
        self._spans = {}

    # The parser's own steps, made to leave a record

    def intern(self, type: Type) -> Type:
        return type

    def type(self) -> Type:
        start = self.pos
        copy = super().type()._replace()
        self._spans[id(copy)] = copy, (start, self.last)
        return copy

    def function_signature(self) -> tuple[Sequence[Type], Sequence[Type]]:
        start, signature = self.pos, super().function_signature()
        self._signature = start, self.last
        return signature

    def dictionary(self) -> dict[str, Attribute]:
        start, self._entries = self.pos, {}
        entries, earlier = self._entries, len(self._dictionaries)
        attributes = super().dictionary()
        # This one takes the place of any that are nested in it.
        self._dictionaries[earlier:] = [Dictionary((start, self.last), entries)]
        return attributes

    def listed(self, opener: str, item: Callable[[], Item]) -> list[Item]:
        entries, self._entries = self._entries, None
        if entries is None:
            return super().listed(opener, item)

        def entry() -> Item:
            start, parsed = self.pos, item()
            entries[self.text[slice(*self._key_at(start))].strip('"')] = start, self.last
            return parsed

        return super().listed(opener, entry)

    def skip_location(self) -> int:
        self._end = self.last
        return super().skip_location()

    def region(self, owner: Draft, arguments: Sequence[Value] | None = None, terminator: str = "") -> Region:
        region = self._regions[self.pos]
        self.advance(region.end)
        return region

    def _finish(self, draft: Draft, names: list[tuple[str, int]]) -> Op:
        self._draft = draft
        operands = [Value("", type, -1) for type in draft.operand_types if isinstance(type, Type)]
        return Op(draft.name, operands, (), {}, draft.regions, start=-1)
