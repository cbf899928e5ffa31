"""Constant tensors. Large ones stay in the text, uncopied, until someone asks for their elements."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from math import prod
from typing import Any

from shapecheck.errors import InputError
from shapecheck.program import Attribute, Dense, Source, Type
from shapecheck.readers.mlir import limits
from shapecheck.readers.mlir.cursor import Malformed, counted
from shapecheck.readers.mlir.numbers import from_bits, typed_number

Elements = tuple[Any, ...] | None
SMALL = 1000
"""A literal of fewer characters is decoded, and so checked, at once."""
_ELEMENT = r"true|false|-?0x[0-9a-fA-F]+|-?[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?"


def literal_tensor(source: Source, start: int, end: int, type: Type) -> Dense:
    """The tensor whose `dense<...>` holds the text from `start` to `end`."""
    text = source.text
    splat = start < end and text[start] != "["
    if type.element is None or type.element.kind not in ("int", "float"):
        return Dense(type, splat, lambda: None)
    count = _count(type, start)
    if text.startswith('"0x', start):
        end = text.find('"', start + 1)
        size = (end - start - 3) // 2
        splat = size == _width(type) and (count == 1 or not type.scalar.is_bool or count > 8)
        if not splat and size not in _sizes(type, count):
            raise Malformed(f"{counted(size, 'byte')} of data do not fit {type}", start)
        return _tensor(source, start, end, type, splat, lambda: _unpack(text[start + 3 : end], type, splat))
    return _tensor(source, start, end, type, splat, lambda: _parse(text[start:end], type, splat))


def resource_tensor(
    source: Source, resources: Mapping[str, tuple[int, int]], key: str, type: Type, offset: int
) -> Dense:
    """A `dense_resource<key>`. Its blob, which begins with four bytes of alignment, is later in the file."""

    def decode() -> Elements:
        start, end = resources.get(key, (0, 0))
        if type.scalar.kind not in ("int", "float") or not source.text.startswith('"0x', start, end):
            return None
        return _unpack(source.text[start + 11 : end - 1], type, splat=False)

    _count(type, offset)
    return Dense(type, False, _reporting(source, offset, decode))


def as_tuples(attribute: Attribute) -> Attribute:
    """A list of integers that was written as a tensor, as nested tuples. Anything else is left alone."""
    if type(attribute) is tuple:
        return tuple(map(as_tuples, attribute))
    if not isinstance(attribute, Dense) or attribute.type.scalar.kind != "int":
        return attribute
    dims = [dim or 0 for dim in attribute.type.dims or ()]
    if prod(dim or 1 for dim in dims) > limits.LIST_LENGTH or len(dims) > limits.NESTING:
        return attribute
    if (elements := attribute.elements()) is None:
        return attribute
    rows = elements * prod(dims) if attribute.splat else elements
    for axis in range(len(dims) - 1, 0, -1):
        rows = tuple(rows[row * dims[axis] : (row + 1) * dims[axis]] for row in range(prod(dims[:axis])))
    return rows


def _tensor(
    source: Source, start: int, end: int, type: Type, splat: bool, decode: Callable[[], Elements]
) -> Dense:
    if end - start >= SMALL:
        return Dense(type, splat, _reporting(source, start, decode))
    try:
        elements = decode()
    except ValueError as fault:
        raise Malformed(str(fault), start) from None
    return Dense(type, splat, lambda: elements)


def _reporting(source: Source, offset: int, decode: Callable[[], Elements]) -> Callable[[], Elements]:
    def report() -> Elements:
        try:
            return decode()
        except ValueError as fault:
            raise InputError(str(fault), source.place(offset)) from None

    return report


def _count(type: Type, offset: int = 0) -> int:
    if type.dims is None or None in type.dims:
        raise Malformed(f"a constant needs a static shape, not {type}", offset)
    return prod(dim or 0 for dim in type.dims)


def _width(type: Type) -> int:
    """The bytes that an element takes."""
    return (type.scalar.bits + 7) // 8


def _sizes(type: Type, count: int) -> tuple[int, ...]:
    """The sizes that the data may have: MLIR has stored booleans both as bytes and as bits."""
    return (count, (count + 7) // 8) if type.scalar.is_bool else (count * _width(type),)


def _unpack(digits: str, type: Type, splat: bool) -> Elements:
    try:
        data = bytes.fromhex(digits)
    except ValueError:
        raise ValueError("expected pairs of hexadecimal digits") from None
    count, width = 1 if splat else _count(type), _width(type)
    if len(data) not in _sizes(type, count):
        raise ValueError(f"{counted(len(data), 'byte')} of data do not fit {type}")
    if len(data) < count:
        return tuple(bool(data[index // 8] >> index % 8 & 1) for index in range(count))
    patterns = (int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width))
    elements = tuple(from_bits(pattern, type.scalar) for pattern in patterns)
    return None if None in elements else elements


def _parse(literal: str, type: Type, splat: bool) -> Elements:
    literal = re.sub(r"//.*", "", literal)
    words = re.findall(_ELEMENT, literal)
    outline = "".join(re.sub(_ELEMENT, "0", literal).split())
    count = 1 if splat else _count(type)
    if outline.strip("[],0"):
        raise ValueError("a constant's elements must be numbers, 'true' or 'false'")
    if len(words) != count:
        raise ValueError(f"{counted(len(words), 'element')} given, but {type} has {_count(type)}")
    if count and not splat:
        wanted = "0"
        for dim in reversed(type.dims or ()):
            wanted = f"[{','.join([wanted] * (dim or 0))}]"
        if outline != wanted:
            raise ValueError(f"the brackets of these elements do not have the shape of {type}")
    elements = tuple(_element(word, type.scalar) for word in words)
    return None if None in elements else elements


def _element(word: str, type: Type) -> int | float | None:
    if word in ("true", "false"):
        if not type.is_bool:
            raise ValueError(f"{word} is not a value of {type}")
        return word == "true"
    if len(word) > limits.INTEGER_DIGITS:
        raise ValueError(f"a number may have at most {limits.INTEGER_DIGITS} digits")
    if "x" in word:
        return typed_number(int(word, 16), type)
    return typed_number(float(word) if "." in word or type.kind == "float" else int(word), type)
