"""An op in a custom form that no table declares.

Its grammar is unknown, so its text is scanned for values, regions and dictionaries, up to the first thing
that can only be the start of a neighbour.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from shapecheck.program import UNDECLARED, Type, Value
from shapecheck.readers.mlir.cursor import CLOSERS, NAME, SPACE, STRING, WORD, Malformed, Use
from shapecheck.readers.mlir.dialects.func import function_header
from shapecheck.readers.mlir.draft import Draft
from shapecheck.readers.mlir.old_syntax import current_name
from shapecheck.readers.mlir.types import inputs_and_results, is_function, same_types

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

Found = TypeVar("Found")

_GROUP = rf"%{NAME}{SPACE}(?::{SPACE}\d+{SPACE})?"
_results = re.compile(
    rf"{_GROUP}(?:,{SPACE}{_GROUP})*+={SPACE}(?:({WORD})|{STRING}{SPACE}\()", re.ASCII
).match
_generic = re.compile(rf"{STRING}{SPACE}\({SPACE}[%)]").match
_key = re.compile(rf"({WORD}|{STRING}){SPACE}([=,}}]?)", re.ASCII).match
_definition = re.compile(rf"[#!]{NAME}{SPACE}=", re.ASCII).match
_label = re.compile(rf"\^{NAME}{SPACE}", re.ASCII).match
_token = re.compile(rf"->|[@#!]{NAME}|[\w$.]+|(?s:.)", re.ASCII).match
_CONNECTORS = frozenset({",", "=", ":", "->", "applies"})
"""After one of these the op must go on."""
_QUOTING = ("llvm.call_intrinsic", "pdl_interp.create_operation")
"""These begin with what looks like a generic op."""
_BARE_STATEMENTS = frozenset({"return", "yield", "call", "call_indirect", "assert", "br", "cond_br"})


def read_opaque(parser: Parser, draft: Draft) -> None:
    scan = _Scan(parser, draft)
    if draft.name.endswith((".func", ".module")):
        scan.symbol_header()
    scan.run()


class _Scan:
    def __init__(self, parser: Parser, draft: Draft) -> None:
        self.parser = parser
        self.draft = draft
        self.previous = "=" if draft.name in _QUOTING else ""
        self.open: list[int] = []
        """The offsets of the brackets that are open."""
        self.unknown: dict[str, Value] = {}
        """Names that are new: the next region's arguments or, if none follows, undefined operands."""
        self.arguments: list[Value] = []
        self.uses: list[Use] = []
        self.type_starts: dict[str, int] = {}
        """What follows the last `:`, `->` and `to` outside brackets."""
        self.types_end = 0
        self.angles_end = 0
        self.every_name_typed = True
        """Since the last `(`. In `(%a, %b : A, B)` the type after %b is not its own."""

    def attempt(self, read: Callable[[], Found]) -> Found | None:
        """What `read` gives, or None with nothing taken."""
        parser = self.parser
        last, depth = parser.last, parser.depth
        try:
            return read()
        except Malformed:
            parser.advance(last)
            parser.depth = depth
            return None

    def symbol_header(self) -> None:
        """The start of another dialect's function or module."""
        parser, draft = self.parser, self.draft
        if draft.name.endswith(".func"):
            arguments = self.attempt(lambda: function_header(parser, draft)) or []
            self.unknown = {value.name: value for value in arguments}
        elif parser.at("@"):
            draft.attributes["sym_name"] = parser.symbol()

    def run(self) -> None:
        parser, draft = self.parser, self.draft
        while parser.pos < parser.end and (self.open or not self.at_neighbour()):
            self.take()
        if self.open:
            raise Malformed(f"this '{parser.text[self.open[-1]]}' is not closed", self.open[-1])
        if "function_type" not in draft.attributes:
            self.unknown_as_operands()
        draft.add(sorted(self.uses, key=lambda use: use[1]), None)
        draft.result_types = [UNDECLARED] * draft.result_count
        end = parser.last
        self.read_result_types()
        parser.advance(end)

    def at_neighbour(self) -> bool:
        parser = self.parser
        text, start = parser.text, parser.pos
        if parser.at(("}", "{-#")):
            return True
        if self.previous in _CONNECTORS:
            return False
        starts_line = text.find("\n", parser.last, start) >= 0
        if found := _results(text, start, parser.end):
            # `%i = max ...` may be a loop's header, but only on the op's own line.
            return starts_line or not found[1] or "." in current_name(found[1])
        if parser.at("^"):
            return self.at_label()
        if parser.at(("#", "!")):
            return parser.depth == 0 and bool(_definition(text, start))
        if parser.at('"'):
            found = _generic(text, start)
            return bool(found) and (starts_line or "." in text[start : parser.string_end(start)])
        if not (found := _key(text, start)) or found[2] == "=":
            return False
        word = found[1]
        if word in ("loc", "func", "module"):
            return text.startswith("(", found.end()) if word == "loc" else starts_line
        if "." in word or word in _BARE_STATEMENTS:
            return True
        # Where any word may be an op, only the layout tells one from a clause on a line of its own.
        return bool(parser.default_dialect) and starts_line and self.is_aligned(start, found.end())

    def is_aligned(self, start: int, end: int) -> bool:
        """Whether the word here starts a line in this op's column, and opens no bracket as clauses do."""
        text = self.parser.text
        indent = text[text.rfind("\n", 0, start) : start]
        return text.endswith(indent, 0, self.draft.start) and not text.startswith(("(", "{", "["), end)

    def at_label(self) -> bool:
        """Whether this `^name` starts a block, and is not a successor."""
        parser = self.parser
        last, found = parser.last, _label(parser.text, parser.pos)
        if not found:
            return False
        parser.advance(found.end())
        if parser.at("("):
            parser.skip_brackets()
        is_label = parser.accept(":") and self.attempt(parser.type) is None
        parser.advance(last)
        return is_label

    def take(self) -> None:
        parser = self.parser
        start = parser.pos
        character = parser.text[start]
        token = character
        if character == "%":
            self.take_value()
        elif character == "^":
            parser.successor(self.draft)
        elif character == '"':
            parser.advance(parser.string_end(start))
        elif character == "<":
            self.take_angles()
        elif character == "{" and self.take_braces():
            self.previous = "}"
            return
        elif character in "([{":
            self.open.append(start)
            parser.reach(parser.depth + len(self.open))
            self.every_name_typed = True
            parser.advance(start + 1)
        elif character in ")]}":
            if not self.open or CLOSERS[parser.text[self.open.pop()]] != character:
                raise Malformed(f"this '{character}' closes nothing", start)
            parser.advance(start + 1)
        else:
            found = _token(parser.text, start)
            token = found[0] if found else character
            parser.advance(start + len(token))
            if not self.open and token in (":", "->", "to"):
                self.type_starts[token] = parser.pos
        self.previous = token
        self.types_end = parser.last

    def take_angles(self) -> None:
        """Pass a type's or attribute's parameters whole, unless there are values among them."""
        parser = self.parser
        start = parser.pos
        if start >= self.angles_end:
            parser.skip_brackets()
            self.angles_end = parser.last
            if parser.text.find("%", start, parser.last) < 0:
                return
        parser.advance(start + 1)

    def take_value(self) -> None:
        parser = self.parser
        name, start = parser.use()
        type = None
        if name in self.unknown:
            pass  # the header uses a name that it has introduced
        elif self.previous in ("=", "to", "step") or parser.scope.find(name):
            self.uses.append((name, start))
        else:
            if self.open and self.every_name_typed and parser.accept(":"):
                type = self.attempt(parser.type)
            self.unknown[name] = Value(name, type or UNDECLARED, start)
        self.every_name_typed = type is not None

    def unknown_as_operands(self) -> None:
        self.uses += [(value.name, value.start) for value in self.unknown.values()]
        self.unknown = {}

    def take_braces(self) -> bool:
        """Read a region or a dictionary, if that is what this `{` opens."""
        parser, draft = self.parser, self.draft
        start = self.after_brace()
        if self.is_region(start):
            if parser.text.startswith("^", start):
                self.unknown_as_operands()
                self.arguments = []
            elif self.unknown:
                self.arguments, self.unknown = list(self.unknown.values()), {}
            draft.regions.append(parser.region(draft, self.arguments))
            return True
        attributes = self.attempt(parser.dictionary)
        if attributes is not None and not self.open:
            draft.attributes.update(attributes)
        return attributes is not None

    def after_brace(self) -> int:
        parser = self.parser
        last = parser.last
        parser.expect("{")
        start = parser.pos
        parser.advance(last)
        return start

    def is_region(self, start: int) -> bool:
        """Whether what follows a `{` at `start` is ops."""
        text = self.parser.text
        if text.startswith("^", start) or _results(text, start) or _generic(text, start):
            return True
        if text.startswith("}", start):
            return bool(self.unknown) and not self.open
        found = _key(text, start)
        if not found or found[1].startswith('"') or found[2] in ("=", ","):
            return False
        if "." not in found[1] and text.startswith(":", found.end()):
            return False
        if found[2] == "}":  # one op without operands, or one unit attribute
            return found[1].endswith(("return", "yield", "terminator"))
        # `linalg.map { arith.addf {flags} }` names an op, but holds none.
        return not (self.draft.name.startswith("linalg.") and text.startswith("{", found.end()))

    def read_result_types(self) -> None:
        parser, draft = self.parser, self.draft
        if not draft.result_count:
            return
        listed = self.trailing(":", parser.types)
        if len(listed) == 1 and is_function(listed[0]):
            inputs, results = inputs_and_results(listed[0])
            operands = [parser.scope.find(name) for name, _ in draft.uses]
            types = [operand.type for operand in operands if operand]
            if types and same_types(inputs, types) and len(results) == draft.result_count:
                draft.result_types = results
                return
        arrow = self.trailing("->", parser.result_types) or self.trailing("->", parser.types)
        cast = self.trailing("to", parser.types) if ":" in self.type_starts else ()
        # After operands, a lone `: type` may be theirs.
        guesses = arrow or cast or (() if draft.uses else listed)
        if len(guesses) == draft.result_count:
            draft.guesses = guesses

    def trailing(self, token: str, read: Callable[[], Sequence[Type]]) -> Sequence[Type]:
        """The types after the last such token, if nothing but regions and dictionaries follows them."""
        if token not in self.type_starts:
            return ()
        self.parser.advance(self.type_starts[token])
        types = self.attempt(read)
        return types if types and self.parser.last == self.types_end else ()
