"""The notation for one use of an op: `x: [m, n], i64=[p, q] {axis = 1} -> tensor<?xf32> do { region }`."""

from __future__ import annotations

import re
from typing import NamedTuple

from shapecheck.errors import InputError

_SHORT_TYPES = {name: f"!shape.{name}" for name in ("shape", "size", "witness")}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|->|\w+|.', re.DOTALL)
_NAMED = re.compile(r"([A-Za-z_]\w*)\s*:\s*(.*)", re.DOTALL | re.ASCII)
_PARTS = re.compile(r"(?:\[([^\]]*)\])?\s*([^=]*?)\s*(?:=\s*(.+))?", re.DOTALL)
_ENTRY = re.compile(r"-?\d{1,19}|[A-Za-z_]\w*", re.ASCII)


class Operand(NamedTuple):
    name: str
    """Empty where the rule's own parameter names it."""
    text: str
    dims: tuple[str, ...] | None
    """Numbers and names, `("*",)` for any rank, or None for no tensor."""
    type: str
    """Of the elements, for a tensor."""
    contents: tuple[str, ...] | None = None
    members: tuple[Operand, ...] = ()


class Use(NamedTuple):
    operands: tuple[Operand, ...]
    attributes: str
    results: tuple[str, ...] | None
    """Declared types, with `_` for one that is left open. None where the signature decides."""
    regions: str


def parse_use(text: str) -> Use:
    text, regions = _cut(text, "do")
    text, results = _cut(text, "->")
    text, attributes = _cut(text, "{")
    if attributes is not None and not attributes.endswith("}"):
        raise InputError("the attributes of a sample must end with }")
    types = None if results is None else tuple(_SHORT_TYPES.get(type, type) for type in _listed(results))
    return Use(tuple(map(_operand, _listed(text))), (attributes or "")[:-1].strip(), types, regions or "")


def _operand(text: str) -> Operand:
    named = _NAMED.fullmatch(text)
    name, text = named.groups() if named else ("", text)
    if text.startswith("(") and text.endswith(")"):
        return Operand(name, text, None, "tuple", members=tuple(map(_operand, _listed(text[1:-1]))))
    parts = _PARTS.fullmatch(text)
    if not text or parts is None:
        raise InputError(f"'{text}' is no operand of a sample, such as [m, n] or i64=[p, q]")
    sizes, type, given = parts.groups()
    dims = None if sizes is None else ("*",) if sizes.strip() == "*" else _entries(sizes)
    contents = _entries(given.removeprefix("[").removesuffix("]")) if given else None
    if dims is None and contents is not None and given.startswith("["):
        dims = (str(len(contents)),)
    if dims is None and not contents:
        text = type = _SHORT_TYPES.get(type, type)
    return Operand(name, text, dims, _SHORT_TYPES.get(type, type or "f32"), contents)


def _entries(text: str) -> tuple[str, ...]:
    for entry in (entries := _listed(text)):
        if not _ENTRY.fullmatch(entry):
            raise InputError(f"a sample has '{entry}' where a number or a name is needed")
    return entries


def _cut(text: str, separator: str) -> tuple[str, str | None]:
    """Around the first separator outside brackets and strings."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] == separator and not depth:
            return text[: token.start()].strip(), text[token.end() :].strip()
        depth += (token[0] in "([{<") - (token[0] in ")]}>")
    return text.strip(), None


def _listed(text: str) -> tuple[str, ...]:
    entries, rest = [], text.strip() or None
    while rest:
        entry, rest = _cut(rest, ",")
        entries.append(entry)
    return tuple(entries)
