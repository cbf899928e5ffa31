"""The fast path: a line that differs from an earlier one only in its names and location is not parsed again.

A line's key is its text without those, whether it has a location, and the token after it. No form looks
further ahead than one token, so two lines with one key parse alike.
Whatever is unusual or wrong is left to the parser.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shapecheck.program import UNDECLARED, Attribute, Op, Region, Type, Value
from shapecheck.readers.mlir.cursor import SPACE, VALUE, Malformed, Use

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

_line = re.compile(rf"(.{{1,2000}}+)\n{SPACE}(?=([\w$.]++|.))").match
_LOCATION = " loc("


class Template(NamedTuple):
    name: str
    attributes: Mapping[str, Attribute]
    regions: Sequence[Region]
    """Only those that the text leaves implicit."""
    operands: Sequence[tuple[int, Type]]
    """Which of the line's names each operand is, and its type."""
    result: Type | None
    """The type of the result, which has the first name. None if the op has no result."""


class Repeats:
    __slots__ = ("_locations", "_missed", "_parser", "_templates")

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._templates: dict[str, Template] = {}
        self._locations: set[str] = set()
        """Ends of lines that complete a `loc(`."""
        self._missed = (-1, 0, "", 0)
        """The last line left to the parser: its start, its end less the location, its key, its names."""

    def read(self, ops: list[Op]) -> None:
        """Add ops for as long as their lines are known."""
        parser = self._parser
        if parser.default_dialect or parser.at("}"):
            return
        text, start, limit, end = parser.text, parser.pos, parser.end, parser.last
        values, awaited = parser.scope.values, parser.scope.awaited
        templates, locations, split = self._templates, self._locations, VALUE.split
        while found := _line(text, start, limit):
            line, following = found.groups()
            line = line.rstrip(" \t\r")
            body, located, location = line.partition(_LOCATION)
            parts = split(body)
            names = parts[1::2]
            del parts[1::2]
            parts.append(following + located)
            key = "\n".join(parts)
            if (template := templates.get(key)) is None:
                self._missed = start, start + len(body), key, len(names)
                break
            if located and location not in locations and not self._is_location(start + len(body), location):
                break
            name, attributes, regions, wanted, result_type = template
            operands = []
            for position, type in wanted:
                value = values.get(names[position])
                if value is None or value.type is not type:
                    break
                operands.append(value)
            else:
                results = []
                if result_type is not None:
                    result = names[0]
                    if result in values or "#" in result or result in awaited:
                        break
                    values[result] = value = Value(result, result_type, start)
                    results = [value]
                end = start + len(line)
                ops.append(Op(name, operands, results, attributes, regions, start, end))
                start = found.end()
                if following != "}":
                    continue
            break
        parser.pos, parser.last = start, end

    def learn(self, op: Op, names: list[tuple[str, int]], uses: list[Use], end: int) -> None:
        """Remember an op that the parser has read up to `end`, if it filled a line that `read` left."""
        start, line_end, key, name_count = self._missed
        if (start, line_end, name_count) != (op.start, end, len(names) + len(uses)):
            return
        if op.successors or len(op.results) > 1 or len(op.results) != len(names):
            return
        if any(region.start != region.end for region in op.regions):
            return
        if op.end != end and "\n" in self._parser.text[end : op.end]:
            return
        # The key holds the token after the line, which must be the one that the parser has come to.
        found = _line(self._parser.text, start, self._parser.end)
        if not found or found.end() != self._parser.pos or any(v.type is UNDECLARED for v in op.operands):
            return
        order = {offset: len(names) + place for place, offset in enumerate(sorted(at for _, at in uses))}
        operands = [(order[offset], value.type) for (_, offset), value in zip(uses, op.operands)]
        result = op.results[0].type if names else None
        self._templates[key] = Template(op.name, op.attributes, op.regions, operands, result)

    def _is_location(self, start: int, rest: str) -> bool:
        """Whether the line from `start` on is one location."""
        parser = self._parser
        if not (rest[:4] == "#loc" and rest[4:-1].isalnum() and rest[-1] == ")"):
            parser.advance(start)
            try:
                parser.skip_location()
            except Malformed:
                return False
            if parser.last != start + len(_LOCATION) + len(rest):
                return False
        self._locations.add(rest)
        return True
