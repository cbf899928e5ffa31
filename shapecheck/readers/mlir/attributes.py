"""Attributes."""

from __future__ import annotations

import re

from shapecheck.program import BOOL, Attribute, Dense, DialectAttribute, Source, SymbolRef, Type
from shapecheck.readers.mlir.affine import affine_map
from shapecheck.readers.mlir.cursor import Malformed, counted
from shapecheck.readers.mlir.dense import SMALL, as_tuples, literal_tensor, resource_tensor
from shapecheck.readers.mlir.numbers import typed_number
from shapecheck.readers.mlir.types import TypeParser

_float = re.compile(r"-?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?").match
_NUMBER_STARTS = frozenset("-0123456789")
_WORDS = {"true": True, "false": False, "unit": True}
_KEPT_AS_TEXT = ("affine_set", "strided", "distinct", "loc")
_HLO_LAYOUTS = ("dot", "conv", "gather", "scatter", "bounds", "type_extensions")
_TENSORS = ("dense", "dense_resource", "sparse", "opaque")


class AttributeParser(TypeParser):
    def __init__(self, source: Source, start: int, end: int) -> None:
        super().__init__(source.text, start, end)
        self.source = source
        self.resources: dict[str, tuple[int, int]] = {}
        """Where each blob's string lies."""
        self.locations: dict[str, int] = {}
        """Where the `(` of each location alias lies."""
        self._tensors: dict[tuple[str, str], Dense] = {}

    def attribute(self) -> Attribute:
        self.descend()
        value = self._attribute()
        self.depth -= 1
        return value

    def typed_attribute(self) -> tuple[Attribute, Type]:
        """A constant's value and the type that it is written with."""
        start = self.pos
        if self.text[start : start + 1] in _NUMBER_STARTS:
            return self._typed_number()
        if self.at("#"):
            name = "#" + self.prefixed("#", "an attribute")
            if alias := self.aliases.get(name):
                end = self.last
                self.advance(alias.start)
                self.descend()
                typed = self.typed_attribute()
                self.depth -= 1
                self.advance(end)
                return typed
            self.advance(start)
        value = self._untyped()
        if isinstance(value, Dense):
            return value, value.type
        if isinstance(value, bool):
            return value, BOOL
        self.expect(":")
        return value, self.type()

    def at_dictionary(self) -> bool:
        return self.at("{") and not self.at("{-#")

    def dictionary(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start = self.pos
            key = self.word_or_string("an attribute's name")
            if key in entries:
                raise Malformed(f"attribute '{key}' is given twice", start)
            value = self.attribute() if self.accept("=") else True
            entries[key] = value if key == "value" else as_tuples(value)

        self.listed("{", entry)
        return entries

    def symbol_reference(self) -> SymbolRef:
        path = [self.symbol()]
        while self.accept("::"):
            path.append(self.symbol())
        return SymbolRef(tuple(path))

    def dialect_body(self, name: str) -> DialectAttribute:
        """The `<...>` after `#name`."""
        start, depth, expansion = self.pos, self.depth, self.expansion
        if not self.at("<"):
            raise self.expected("'<'")
        self.skip_brackets()
        end = self.last
        self.advance(start + 1)
        try:
            self.descend()
            attribute = self._structured(name)
            self.depth = depth
            if attribute and self.pos == end - 1:
                self.advance(end)
                return attribute
            raise self.expected("'>'")
        except Malformed:
            if name.partition("hlo.")[2] in _HLO_LAYOUTS:
                raise
            # A dialect's syntax is its own, so this is no fault.
            self.depth, self.expansion = depth, expansion
        self.advance(end)
        return DialectAttribute(name, self.text[start + 1 : end - 1].strip())

    def _attribute(self) -> Attribute:
        if self.text[self.pos : self.pos + 1] in _NUMBER_STARTS:
            return self._typed_number()[0]
        may_have_type = self.at(('"', "#"))
        value = self._untyped()
        if may_have_type and self.accept(":"):
            self.type()
        return value

    def _untyped(self) -> Attribute:
        start = self.pos
        if self.at('"'):
            return self.string()
        if self.at("["):
            return tuple(self.listed("[", self.attribute))
        if self.at("{"):
            return self.dictionary()
        if self.at("@"):
            return self.symbol_reference()
        if self.at("#"):
            return self._dialect_attribute()
        word = self.peek_word()
        if word in _WORDS:
            return _WORDS[self.word()]
        if word in _TENSORS:
            return self._tensor(self.word())
        if word == "array":
            return self._array()
        if word == "affine_map":
            self.word()
            return affine_map(self)
        if word in _KEPT_AS_TEXT:
            self.word()
            if not self.at(("<", "(", "[")):
                raise self.expected("a bracket")
            self.skip_brackets()
            if word == "distinct" and self.at("<"):
                self.skip_brackets()
            return DialectAttribute(f"builtin.{word}", self.text[start + len(word) : self.last].strip())
        if not word and not self.at(("(", "!")):
            raise self.expected("an attribute")
        return self.type()

    def _number(self) -> int | float:
        if found := _float(self.text, self.pos):
            self.advance(found.end())
            return float(found[0])
        return self.wide_integer()

    def _typed_number(self) -> tuple[Attribute, Type]:
        start = self.pos
        literal = self._number()
        if self.accept(":"):
            type = self.type()
        elif isinstance(literal, float):
            type = self.intern(Type("float", "f64", bits=64))
        else:
            type = self.intern(Type("int", "i64", bits=64))
        return self._convert(literal, type, start), type

    def _convert(self, literal: int | float, type: Type, start: int) -> Attribute:
        if type.kind == "float" and isinstance(literal, int) and not self.text.startswith("0x", start):
            raise Malformed(f"a value of {type} needs a decimal point", start)
        try:
            value = typed_number(literal, type)
        except ValueError as fault:
            raise Malformed(str(fault), start) from None
        return DialectAttribute("builtin.float", str(literal)) if value is None else value

    def _array(self) -> tuple[Attribute, ...]:
        self.word()
        self.expect("<")
        type = self.type()

        def element() -> Attribute:
            start = self.pos
            if type.is_bool and self.peek_word() in ("true", "false"):
                return self.word() == "true"
            return self._convert(self._number(), type, start)

        elements = self.separated(element) if self.accept(":") else []
        self.expect(">")
        return tuple(elements)

    def _tensor(self, word: str) -> Dense:
        text, opener = self.text, self.pos
        self.expect("<")
        start = self.pos
        key = self.word_or_string() if word == "dense_resource" else ""
        end = text.find(">", start, self.end)
        if end < 0 or text.find('"', start, end) >= 0 or text.find("/", start, end) >= 0:
            self.advance(opener)
            self.skip_brackets()
            end = self.last - 1
        self.advance(end + 1)
        self.expect(":")
        type_start = self.pos
        type = self.type()
        if not type.text.startswith(("tensor<", "vector<", "memref<")):
            raise Malformed(f"expected a tensor or vector type, found '{type}'", type_start)
        if word == "dense_resource":
            return resource_tensor(self.source, self.resources, key, type, start)
        if word != "dense":
            return Dense(type, False, lambda: None)
        if end - start >= SMALL:
            return literal_tensor(self.source, start, end, type)
        spelled = text[start:end], type.text
        if spelled not in self._tensors:
            self._tensors[spelled] = literal_tensor(self.source, start, end, type)
        return self._tensors[spelled]

    def _dialect_attribute(self) -> Attribute:
        start = self.pos
        name = self.prefixed("#", "an attribute")
        if self.at("<") and f"#{name}" not in self.aliases:
            return self.dialect_body(name)
        if "." in name:
            return DialectAttribute(name, "")
        if name in self.locations:
            return DialectAttribute("builtin.loc", name)
        return self.aliased(f"#{name}", start)

    def _structured(self, name: str) -> DialectAttribute | None:
        if "." not in name:
            # `#mhlo<precision HIGH>`, which 2022 wrote in quotes.
            words = self.string().split() if self.at('"') else [self.word(), self.word()]
            return DialectAttribute(f"{name}.{words[0]}", words[1]) if len(words) == 2 else None
        if name in ("stablehlo.conv", "mhlo.conv") and not self.accept_word("raw"):
            return DialectAttribute(name, self.convolution_layout())
        start = self.pos
        if self.peek_word():
            self.word()
            has_fields = self.at("=")
            self.advance(start)
            if not has_fields:
                return DialectAttribute(name, ", ".join(self.separated(self.word)))
            fields = [self._field()]
            while self.accept(",") and not self.at(">"):
                fields.append(self._field())
            return DialectAttribute(name, dict(fields))
        if self.at(">"):
            return DialectAttribute(name, ())
        items = tuple(self.separated(self._field_value))
        return DialectAttribute(name, items[0] if len(items) == 1 and type(items[0]) is tuple else items)

    def _field(self) -> tuple[str, Attribute]:
        key = self.word()
        self.expect("=")
        return key, self._field_value()

    def _field_value(self) -> Attribute:
        if self.accept("?"):
            return "?"
        if not self.at("["):
            return self.attribute()
        self.descend()
        items = tuple(self.listed("[", self._field_value))
        self.depth -= 1
        return items

    def convolution_layout(self) -> dict[str, Attribute]:
        """`[b, 0, f]x[0, i, o]->[b, 0, f]` as the fields that it abbreviates."""
        fields = self._axes("input", {"b": "batch", "f": "feature"})
        self.expect("x")
        fields |= self._axes("kernel", {"i": "input_feature", "o": "output_feature"})
        self.expect("->")
        return fields | self._axes("output", {"b": "batch", "f": "feature"})

    def _axes(self, operand: str, roles: dict[str, str]) -> dict[str, Attribute]:
        start = self.pos
        labels = self.listed(
            "[", lambda: "?" if self.accept("?") else self.word() if self.peek_word() else self.integer()
        )
        spatial = range(sum(isinstance(label, int) for label in labels))
        if sorted(map(str, labels)) != sorted([*roles, *map(str, spatial), *"?" * labels.count("?")]):
            wanted = f"{', '.join(roles)} and {counted(len(spatial), 'spatial axis number')} from 0"
            raise Malformed(f"the {operand} layout must have {wanted}, each once", start)
        axes = {label: axis for axis, label in enumerate(labels)}
        fields: dict[str, Attribute] = {f"{operand}_{roles[label]}_dimension": axes[label] for label in roles}
        return fields | {f"{operand}_spatial_dimensions": tuple(axes[label] for label in spatial)}
