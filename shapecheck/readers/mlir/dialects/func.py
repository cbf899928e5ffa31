"""Modules, functions and calls."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapecheck.program import Attribute, Region, Type, Value
from shapecheck.readers.mlir import steps
from shapecheck.readers.mlir.cursor import Malformed
from shapecheck.readers.mlir.draft import Draft

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

FORMS = {
    "builtin": {
        "module": "@module_name @keyword_dictionary @container",
        "unrealized_conversion_cast": "@typed_operands to <r*> {} => r",
    },
    "func": {
        "func": "@function",
        "return": "{} @typed_operands",
        "call": "$callee:symbol ( %a* ) {} : @signature => r",
        "call_indirect": "%callee ( %a* ) {} : @signature => r",
        "constant": "{} $value:symbol : <r> => r",
    },
}


def module_name(parser: Parser, draft: Draft) -> None:
    if parser.at("@"):
        draft.attributes["sym_name"] = parser.symbol()


def container(parser: Parser, draft: Draft) -> None:
    draft.regions.append(parser.region(draft, ()))


def function(parser: Parser, draft: Draft) -> None:
    arguments = function_header(parser, draft)
    steps.keyword_dictionary(parser, draft)
    has_body = parser.at_dictionary()
    draft.regions.append(
        parser.region(draft, arguments) if has_body else Region([], parser.last, parser.last)
    )


def function_header(parser: Parser, draft: Draft) -> list[Value]:
    """`private @f(%a: A {...}) -> (R {...})`. Returns the arguments, if they are named."""
    attributes: dict[str, Attribute] = {}
    if parser.peek_word() in ("public", "private", "nested"):
        attributes["sym_visibility"] = parser.word()
    attributes["sym_name"] = parser.symbol()
    arguments: list[Value] = []
    argument_attributes: list[dict[str, Attribute]] = []
    result_attributes: list[dict[str, Attribute]] = []

    def described_type(described: list[dict[str, Attribute]]) -> Type:
        type = parser.type()
        described.append(parser.dictionary() if parser.at("{") else {})
        parser.skip_location()
        return type

    def argument() -> Type:
        parser.expansion = 0
        if not parser.at("%"):
            return described_type(argument_attributes)
        arguments.append(parser.argument(argument_attributes))
        return arguments[-1].type

    start = parser.pos
    inputs = parser.listed("(", argument)
    if 0 < len(arguments) < len(inputs):
        raise Malformed("either every argument has a name, or none has", start)
    results = []
    if parser.accept("->"):
        listed = parser.at("(")
        results = parser.listed("(", lambda: described_type(result_attributes)) if listed else [parser.type()]
    attributes["function_type"] = parser.function_type(inputs, results)
    for key, described in (("arg_attrs", argument_attributes), ("res_attrs", result_attributes)):
        if any(described):
            attributes[key] = tuple(described)
    draft.attributes.update(attributes)
    return arguments
