"""Types, and the aliases that stand for types and attributes."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from shapecheck.program import BOOL, INDEX, Attribute, Dense, DialectAttribute, Type
from shapecheck.readers.mlir import limits
from shapecheck.readers.mlir.cursor import NAME, STRING, Cursor, Malformed, Redefined, counted

SHAPE = Type("shape", "!shape.shape")
SIZE = Type("size", "!shape.size")
WITNESS = Type("witness", "!shape.witness")
VALUE_SHAPE = Type("value_shape", "!shape.value_shape")
_NAMED = (
    *(INDEX, BOOL, SHAPE, SIZE, WITNESS, VALUE_SHAPE),
    Type("other", "none"),
    Type("float", "bf16", bits=16),
    Type("float", "tf32", bits=19),
)

# Spelled like this, a type can be looked up by its text.
_plain_type = re.compile(r"!?[\w$.-]++(?:<(?:[^<>\n\"/-]++|<[^<>\n\"/-]*+>)*+>|(?![ \t\r\n]*[</]))").match
_scalar = re.compile(r"([su]?i)([0-9]{1,8})|f(16|32|64|80|128|[468](?=E))(?:E\dM\d\w*)?").fullmatch
_extent = re.compile(r"(\?|[0-9]+|\[ *[0-9]+ *\])[ \t\r\n]*x").match


class Alias(NamedTuple):
    value: Attribute
    start: int
    end: int
    size: int
    """The length of its text with the aliases in it expanded, a constant tensor counting as nothing."""
    depth: int


def is_function(type: Type) -> bool:
    return type.text.startswith("(")


def inputs_and_results(function: Type) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    """A function type's inputs and results."""
    return function.members[0].members, function.members[1].members


def same_type(left: Type, right: Type) -> bool:
    """Whether two types may be one. A dialect's parameters have many spellings, so they are not compared."""
    return left is right or (
        left.text.partition("<")[0] == right.text.partition("<")[0]
        and (left.dims, left.bounds) == (right.dims, right.bounds)
        and (left.element is None or same_type(left.element, right.scalar))
        and same_types(left.members, right.members)
    )


def same_types(left: Sequence[Type], right: Sequence[Type]) -> bool:
    return len(left) == len(right) and all(map(same_type, left, right))


def joined(types: Sequence[Type]) -> str:
    return ", ".join(type.text for type in types)


class TypeParser(Cursor, ABC):
    def __init__(self, text: str, start: int, end: int) -> None:
        super().__init__(text, start, end)
        self._types = {type.text: type for type in _NAMED}
        """By every spelling seen, so that equal types are one object."""
        self.aliases: dict[str, Alias] = {}
        self._alias_spellings: dict[str, str] = {}
        self.expansion = 0
        """The characters that aliases have stood for in this op or alias."""

    @abstractmethod
    def attribute(self) -> Attribute: ...

    def intern(self, type: Type) -> Type:
        return self._types.setdefault(type.text, type)

    def type(self) -> Type:
        plain = _plain_type(self.text, self.pos)
        if plain and (known := self._types.get(plain[0])):
            self.advance(plain.end())
            return known
        expansion = self.expansion
        self.descend()
        type = self.intern(self._new_type())
        self.depth -= 1
        if plain and plain.end() == self.last and expansion == self.expansion:
            self._types[plain[0]] = type
        return type

    def types(self) -> list[Type]:
        return self.separated(self.type)

    def result_types(self) -> list[Type]:
        """What follows `->`."""
        return self.listed("(", self.type) if self.at("(") else [self.type()]

    def function_signature(self) -> tuple[Sequence[Type], Sequence[Type]]:
        if self.at("("):
            inputs = self.listed("(", self.type)
            self.expect("->")
            return inputs, self.result_types()
        start = self.pos
        if not is_function(type := self.type()):
            raise Malformed(f"expected a function type such as '(i32) -> i32', found '{type}'", start)
        return inputs_and_results(type)

    def function_type(self, inputs: Sequence[Type], results: Sequence[Type]) -> Type:
        bare = len(results) == 1 and not is_function(results[0])
        text = f"({joined(inputs)}) -> " + (joined(results) if bare else f"({joined(results)})")
        return self.intern(Type("other", text, members=(self.tuple_type(inputs), self.tuple_type(results))))

    def tuple_type(self, members: Sequence[Type]) -> Type:
        return self.intern(Type("tuple", f"tuple<{joined(members)}>", members=tuple(members)))

    def with_element(self, type: Type, element: Type) -> Type:
        """A type of the same shape as `type`, which may be a scalar, with other elements."""
        if not type.text.startswith(("tensor<", "vector<")):
            return element
        extents = re.match(r"\w+<(?:[*?\d\[\]]+x)*", type.text)
        prefix = extents[0] if extents else ""
        if type.element is None:
            return self.intern(Type("other", f"{prefix}{element}>"))
        encoding = type.text[len(prefix) + len(type.element.text) :]
        return self.intern(type._replace(text=f"{prefix}{element}{encoding}", element=element))

    def define_alias(self) -> None:
        offset, sigil = self.pos, self.text[self.pos]
        name = sigil + self.prefixed(sigil, "the name of an alias")
        if name in self.aliases:
            raise Redefined(f"alias '{name}' is already defined", offset)
        self.expect("=")
        if sigil == "!":
            self.accept_word("type")  # as written until 2022
        start = self.pos
        self.expansion = self.deepest = 0
        value = self.type() if sigil == "!" else self.attribute()
        size = (0 if isinstance(value, Dense) else self.last - start) + self.expansion
        self.aliases[name] = Alias(value, start, self.last, size, self.deepest)

    def aliased(self, name: str, offset: int) -> Attribute:
        if not (alias := self.aliases.get(name)):
            raise Malformed(f"alias '{name}' is not defined", offset)
        self.reach(self.depth + alias.depth - 1)
        self._expand(alias.size, offset)
        return alias.value

    def _expand(self, size: int, offset: int) -> None:
        self.expansion += size
        if self.expansion > limits.EXPANSION:
            raise Malformed(f"aliases may expand to at most {limits.EXPANSION} characters", offset)

    def spelling(self, start: int, end: int) -> str:
        """A stretch of text without comments, evenly spaced and with its aliases expanded."""

        def respell(token: re.Match[str]) -> str:
            name = token[0]
            if token["gap"]:
                edges = text[token.start() - 1 : token.start()], text[token.end() : token.end() + 1]
                return "" if edges[0] in "<([," or edges[1] in "<>)]," else " "
            if name not in self.aliases:
                return ", " if name == "," else name
            if name not in self._alias_spellings:
                self.descend()
                self._alias_spellings[name] = self.spelling(*self.aliases[name][1:3])
                self.depth -= 1
            self._expand(len(self._alias_spellings[name]), start)
            return self._alias_spellings[name]

        text = self.text[start:end]
        return re.sub(rf"{STRING}|[#!]{NAME}|,|(?P<gap>(?:\s|//.*)++)", respell, text)

    def _new_type(self) -> Type:
        start = self.pos
        if self.at("("):
            return self.function_type(*self.function_signature())
        if self.at("!"):
            return self._dialect_type()
        word = self.word("a type")
        if word in ("tensor", "vector", "memref"):
            return self._shaped_type(word)
        if word == "tuple":
            return self.tuple_type(self.listed("<", self.type))
        if word == "complex":
            self.expect("<")
            part = self.type()
            self.expect(">")
            return Type("other", f"complex<{part}>", bits=2 * part.bits, members=(part,))
        if word in self._types:
            return self._types[word]
        if not (scalar := _scalar(word)):
            raise Malformed(f"expected a type, found '{word[:40]}'", start)
        if scalar[3]:
            return Type("float", word, bits=int(scalar[3]))
        if (bits := int(scalar[2])) > limits.INTEGER_BITS:
            raise Malformed(f"an integer type may have at most {limits.INTEGER_BITS} bits", start)
        return Type("int" if bits else "other", word, bits=bits, unsigned=scalar[1] == "ui")

    def _dialect_type(self) -> Type:
        start = self.pos
        name = "!" + self.prefixed("!", "a type")
        if not self.at("<"):
            return Type("other", name) if "." in name else self.aliased(name, start)
        self.skip_brackets()
        text = self.spelling(start, self.last)
        storage = re.match(r"!quant\.\w+<[su]?[iuf]([0-9]{1,4})", text)
        return Type("other", text, bits=int(storage[1]) if storage else 0)

    def _shaped_type(self, word: str) -> Type:
        start = self.pos
        self.expect("<")
        extents = self._extents(word)
        element = self.type()
        encoding_start = self.pos
        encodings = self.separated(self._encoding) if self.accept(",") else []
        encoding = self.spelling(encoding_start, self.last) if encodings else ""
        self.expect(">")
        bounds = None
        if word == "tensor" and encodings and (bounds := _bounds(encodings[0], start)) is not None:
            if extents == ["*"] or len(bounds) != len(extents):
                raise Malformed(f"{counted(len(bounds), 'bound')} do not fit this tensor's rank", start)
            listed = ", ".join("?" if bound is None else str(bound) for bound in bounds)
            if encodings[0].name.startswith("stablehlo."):
                encoding = f", #stablehlo.bounds<{listed}>"
            else:
                encoding = f", #mhlo.type_extensions<bounds = [{listed}]>"
        prefix = "".join(f"{extent}x" for extent in extents)
        text = f"{word}<{prefix}{element}{encoding}>"
        if word == "memref" or "[" in prefix:
            return Type("other", text)
        dims = None if extents == ["*"] else tuple(None if each == "?" else int(each) for each in extents)
        return Type("tensor", text, dims, element, bounds=bounds)

    def _encoding(self) -> Attribute:
        if self.peek_word() not in ("offset", "strides"):
            return self.attribute()
        # Until 2022, a memref's layout was `offset: ?, strides: [?, 1]`.
        self.word()
        self.expect(":")
        if self.at("["):
            self.skip_brackets()
        elif not self.accept("?"):
            self.integer()
        return None

    def _extents(self, word: str) -> list[str]:
        if word != "vector" and self.accept("*"):
            self.expect("x")
            return ["*"]
        extents: list[str] = []
        while found := _extent(self.text, self.pos):
            extent = found[1].replace(" ", "")
            if len(extents) == limits.RANK:
                raise Malformed(f"rank is limited to {limits.RANK}", self.pos)
            if extent[0] == ("?" if word == "vector" else "["):
                raise self.expected(f"a dimension of a {word}")
            if extent.isdigit() and (len(extent) > 19 or int(extent) >> 63):
                raise Malformed("a dimension must be below 2**63", self.pos)
            extents.append(extent)
            self.advance(found.end())
        return extents


def _bounds(encoding: Attribute, offset: int) -> tuple[int | None, ...] | None:
    if not isinstance(encoding, DialectAttribute) or not re.fullmatch(
        r"(stablehlo|mhlo)\.(bounds|type_extensions)", encoding.name
    ):
        return None
    body = encoding.body.get("bounds") if isinstance(encoding.body, dict) else encoding.body
    if type(body) is not tuple or not all(bound == "?" or type(bound) is int for bound in body):
        raise Malformed("a bound must be an integer or '?'", offset)
    return tuple(None if bound == "?" or bound < 0 else bound for bound in body)
