"""The top level of a file: aliases, resources, ops, and the functions among them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from shapecheck.program import Attribute, Function, Op, Program, Source, Type
from shapecheck.readers.mlir.cursor import STRING, Malformed, Redefined
from shapecheck.readers.mlir.parser import Parser
from shapecheck.readers.mlir.types import inputs_and_results, is_function

_FLAT = rf'[^()"/\n]++|{STRING}'
# Most location aliases are this simple, and an export has thousands.
_location_alias = re.compile(rf"#(\w+) = loc(\((?:{_FLAT}|\((?:{_FLAT})*+\))*+\))\r?\n?").match


def read_chunk(source: Source, start: int, end: int) -> Program:
    parser = Parser(source, start, end)
    ops: list[Op] = []
    while parser.pos < end:
        if parser.at("#"):
            _attribute_aliases(parser)
        elif parser.at("!"):
            parser.define_alias()
        elif parser.accept("{-#"):
            _metadata(parser)
        else:
            ops.append(parser.operation())
            if ops[-1].successors:
                raise Malformed("there is no block to jump to outside a region", ops[-1].start)
    parser.scope.close()
    parser.apply_guesses()
    return Program(source, "mlir", ops, list(_functions(parser, ops, ())))


def _attribute_aliases(parser: Parser) -> None:
    offset = start = parser.pos
    while found := _location_alias(parser.text, offset, parser.end):
        parser.locations[found[1]] = found.start(2)
        offset = found.end()
    if offset > start:
        parser.advance(offset)
        return
    name = parser.prefixed("#", "the name of an alias")
    parser.expect("=")
    if location := parser.skip_location():
        parser.locations[name] = location
    else:
        parser.advance(start)
        parser.define_alias()


def _metadata(parser: Parser) -> None:
    """The rest of `{-# dialect_resources: {builtin: {key: "0x..."}} #-}`."""

    def entry(path: tuple[str, ...] = ()) -> None:
        key = parser.word_or_string()
        parser.expect(":")
        start = parser.pos
        if parser.at("{") and len(path) < 2:
            parser.listed("{", lambda: entry((*path, key)))
        elif parser.at('"'):
            parser.advance(parser.string_end(start))
            if path == ("dialect_resources", "builtin"):
                parser.resources[key] = start, parser.last
        else:
            parser.word("a resource")

    if not parser.at("#-}"):
        parser.separated(entry)
    parser.expect("#-}")


def _functions(parser: Parser, ops: Sequence[Op], scope: tuple[str, ...]) -> Iterator[Function]:
    symbols: set[str] = set()
    for op in ops:
        name, type = op.attributes.get("sym_name"), op.attributes.get("function_type")
        if not isinstance(name, str):
            name = None
        elif name in symbols:
            raise Redefined(f"@{name} is already defined", op.start)
        else:
            symbols.add(name)
        if name is not None and isinstance(type, Type) and is_function(type) and len(op.regions) == 1:
            yield _function(parser, op, name, type, scope)
            continue
        inner = (*scope, f"\0{op.start}" if name is None else name)
        for region in op.regions:
            yield from _functions(parser, [each for block in region.blocks for each in block.ops], inner)


def _function(parser: Parser, op: Op, name: str, type: Type, scope: tuple[str, ...]) -> Function:
    inputs, results = inputs_and_results(type)
    body = op.regions[0] if op.regions[0].blocks else None
    count = len(body.blocks[0].arguments if body else inputs)
    written = op.attributes.get("arg_attrs", ({},) * count)
    if not isinstance(written, tuple) or not all(isinstance(each, dict) for each in written):
        raise Malformed("arg_attrs must be a list of dictionaries", op.start)
    attributes: list[Mapping[str, Attribute]] = [*written, *[{}] * count][:count]
    for position, argument in enumerate(body.blocks[0].arguments if body else ()):
        if (label := _location_name(parser, parser.argument_locations.get(argument.start))) is not None:
            attributes[position] = {**attributes[position], "loc_name": label}
    public = op.attributes.get("sym_visibility", "public") == "public"
    return Function(name, op, body, results, attributes, public, scope)


def _location_name(parser: Parser, offset: int | None) -> str | None:
    """The name in `loc("name")` or `loc("name"(...))`, through a few aliases. `"file":1:2` has none."""
    for _ in range(8):
        if offset is None:
            break
        parser.advance(offset + 1)
        if parser.at('"'):
            name = parser.string()
            return None if parser.at(":") else name
        offset = parser.locations.get(parser.prefixed("#", "an alias")) if parser.at("#") else None
    return None
