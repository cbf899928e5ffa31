"""Pieces of syntax that the custom forms of several dialects share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shapecheck.program import DYNAMIC, INDEX, Attribute, Type, Value
from shapecheck.readers.mlir.cursor import Malformed, Use
from shapecheck.readers.mlir.dense import as_tuples
from shapecheck.readers.mlir.draft import Draft

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser


def boolean(parser: Parser) -> bool:
    if parser.peek_word() not in ("true", "false"):
        raise parser.expected("'true' or 'false'")
    return parser.word() == "true"


def integer_list(parser: Parser) -> Attribute:
    if parser.peek_word() in ("array", "dense"):
        return as_tuples(parser.attribute())
    return parser.integers()


def dictionary(parser: Parser, draft: Draft) -> None:
    if parser.at_dictionary():
        draft.attributes.update(parser.dictionary())


def keyword_dictionary(parser: Parser, draft: Draft) -> None:
    if parser.accept_word("attributes"):
        draft.attributes.update(parser.dictionary())


def signature(parser: Parser, draft: Draft) -> None:
    """A function type, whose inputs are `a` and whose results are `r`."""
    draft.types["a"], draft.types["r"] = parser.function_signature()


def arrow(parser: Parser, draft: Draft) -> None:
    """`-> (result types)`, if it is there."""
    draft.result_types = parser.result_types() if parser.accept("->") else []


def constant(parser: Parser, draft: Draft) -> None:
    draft.attributes["value"], draft.types["r"] = parser.typed_attribute()


def typed_operands(parser: Parser, draft: Draft) -> None:
    """`%a, %b : A, B`, or nothing."""
    uses = parser.uses()
    dictionary(parser, draft)
    if uses:
        parser.expect(":")
    draft.add_typed(uses, parser.types() if uses else ())


def segments(_: Parser, draft: Draft) -> None:
    draft.attributes["operandSegmentSizes"] = tuple(draft.segments)


def region(parser: Parser, draft: Draft) -> None:
    draft.regions.append(parser.region(draft))


def mixed_list(parser: Parser, draft: Draft, opener: str) -> tuple[int, ...]:
    """Integers and values. The values become a group of operands, and DYNAMIC marks their places."""
    uses: list[Use] = []

    def entry() -> int:
        if not parser.at("%"):
            return parser.integer()
        uses.append(parser.use())
        return DYNAMIC

    entries = tuple(parser.listed(opener, entry))
    draft.add(uses, INDEX)
    return entries


def assignments(parser: Parser, draft: Draft) -> list[Use]:
    """`(%inner = %outer, ...)`, if it is there. Binds the inner names and returns the outer ones."""

    def assignment() -> Use:
        draft.bound.append(parser.new_name())
        parser.expect("=")
        return parser.use()

    return parser.listed("(", assignment) if parser.at("(") else []


def bound_arguments(draft: Draft, types: Sequence[Type]) -> list[Value]:
    if len(draft.bound) != len(types):
        raise Malformed(f"the variables of {draft.name} do not match its operands in number", draft.start)
    return [Value(name, type, start) for (name, start), type in zip(draft.bound, types)]
