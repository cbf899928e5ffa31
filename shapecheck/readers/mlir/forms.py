"""The notation in which custom forms are declared, and the steps that read one.

A form is a row of steps between spaces, then `=>` and the result types:

    "%a [ %index* ] {} : <a> => a.element"

| Step | Reads |
|---|---|
| `%a`, `%a*` | One operand, or any number, whose type is `a` |
| `<a>`, `<a*>` | One type, which all `%a` share, or one for each of them |
| `$name:kind` | An attribute. The kind is a key of `_KINDS`, or `#enum` for a case of one of `_ENUMS` |
| `$name` | Nothing, and sets a unit attribute |
| `{}` | An attribute dictionary, if there is one |
| `(? ... )?` | The steps inside, if the literals that they begin with are there |
| `@name` | Whatever the function of that name in the dialect's module, or else in `steps.py`, reads |
| anything else | Itself |

The name `r` is kept for results.
A type is a name that `<...>` binds or one of `_FIXED`. `a.element` is its element type, `a.bool` its shape
with `i1` elements, and `a|b` is `b` where the text omits `a`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from shapecheck.program import BOOL, INDEX, Attribute, DialectAttribute, Type
from shapecheck.readers.mlir import steps as shared_steps
from shapecheck.readers.mlir.cursor import Malformed
from shapecheck.readers.mlir.draft import Draft
from shapecheck.readers.mlir.types import SHAPE, SIZE, VALUE_SHAPE, WITNESS

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

Step: TypeAlias = "Callable[[Parser, Draft], object]"

_FIXED = {
    "index": INDEX,
    "i1": BOOL,
    "shape": SHAPE,
    "size": SIZE,
    "witness": WITNESS,
    "value_shape": VALUE_SHAPE,
}
_KINDS: dict[str, Callable[[Parser], Attribute]] = {
    "int": lambda parser: parser.integer(),
    "ints": shared_steps.integer_list,
    "lists": lambda parser: tuple(parser.listed("[", parser.integers)),
    "bool": shared_steps.boolean,
    "string": lambda parser: parser.string(),
    "name": lambda parser: parser.symbol(),
    "symbol": lambda parser: parser.symbol_reference(),
    "attribute": lambda parser: parser.attribute(),
}
_ENUMS = {
    "cmp_predicate": "eq ne slt sle sgt sge ult ule ugt uge",
    "comparison_direction": "EQ NE GE GT LE LT",
    "comparison_type": "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED",
    "fft_type": "FFT IFFT RFFT IRFFT",
    "rng_distribution": "UNIFORM NORMAL",
    "rng_algorithm": "DEFAULT THREE_FRY PHILOX",
}


class Form:
    __slots__ = ("results", "steps")

    def __init__(self, notation: str, own_steps: Mapping[str, Any]) -> None:
        syntax, _, results = notation.partition("=>")
        self.steps = _compile(list(_grouped(iter(syntax.split()))), own_steps)
        self.results = results.split()

    def assign_types(self, parser: Parser, draft: Draft) -> None:
        """Once the steps have run, replace the names of types by the types."""
        slots = draft.operand_types
        for name, types in draft.types.items():
            if not isinstance(types, Type) and name != "r":
                positions = [position for position, slot in enumerate(slots) if slot == name]
                draft.check_count(len(positions), types)
                for position, type in zip(positions, types):
                    slots[position] = type
        for position, slot in enumerate(slots):
            if isinstance(slot, str):
                found = _named_types(parser, draft, slot)
                slots[position] = found[0] if found else None
        if self.results:
            draft.result_types = [type for name in self.results for type in _named_types(parser, draft, name)]


def _named_types(parser: Parser, draft: Draft, names: str) -> Sequence[Type]:
    for choice in names.split("|"):
        name, _, derived = choice.partition(".")
        found = draft.types.get(name, _FIXED.get(name))
        if not isinstance(found, Type):
            if found is not None:
                return found
        elif derived == "bool":
            return [parser.with_element(found, BOOL)]
        elif derived == "element":
            if found.element is None:
                raise draft.fault(f"needs a tensor type, not {found}")
            return [found.element]
        else:
            return [found]
    return []


def _grouped(words: Iterator[str]) -> Iterator[Any]:
    for word in words:
        if word == ")?":
            return
        yield list(_grouped(words)) if word == "(?" else word


def _compile(words: list[Any], own_steps: Mapping[str, Any]) -> list[Step]:
    return [
        _optional(word, own_steps) if isinstance(word, list) else _step(word, own_steps) for word in words
    ]


def _is_literal(word: Any) -> bool:
    return isinstance(word, str) and word[0] not in "%<$@" and word != "{}"


def _optional(words: list[Any], own_steps: Mapping[str, Any]) -> Step:
    count = next((position for position, word in enumerate(words) if not _is_literal(word)), len(words))
    literals, rest = words[:count], _compile(words[count:], own_steps)

    def optional(parser: Parser, draft: Draft) -> None:
        last = parser.last
        for literal in literals:
            if not (parser.accept_word(literal) if literal[0].isalpha() else parser.accept(literal)):
                parser.advance(last)
                return
        for step in rest:
            step(parser, draft)

    return optional


def _step(word: str, own_steps: Mapping[str, Any]) -> Step:
    if word == "{}":
        return shared_steps.dictionary
    if _is_literal(word):
        if word[0].isalpha():
            return lambda parser, _: parser.expect_word(word)
        return lambda parser, _: parser.expect(word)
    name = word[1:].rstrip("*>")
    if word[0] == "@":
        step: Step = own_steps.get(name) or getattr(shared_steps, name)
        return step
    if word[0] == "%":
        type = _FIXED.get(name, name)
        if "*" in word:
            return lambda parser, draft: draft.add(parser.uses(), type)
        return lambda parser, draft: draft.add([parser.use()], type)
    if word[0] == "<":
        if "*" in word:
            return lambda parser, draft: draft.types.update({name: parser.types()})
        return lambda parser, draft: draft.types.update({name: parser.type()})
    name, _, kind = name.partition(":")
    if kind.startswith("#"):
        return lambda parser, draft: draft.attributes.update({name: _enum(parser, draft, kind[1:])})
    read = _KINDS[kind] if kind else lambda _: True
    return lambda parser, draft: draft.attributes.update({name: read(parser)})


def _enum(parser: Parser, draft: Draft, name: str) -> Attribute:
    if parser.at("#"):
        return parser.attribute()
    if parser.peek_word() not in (cases := _ENUMS[name].split()):
        raise Malformed(f"the {name.replace('_', ' ')} must be one of {', '.join(cases)}", parser.pos)
    return DialectAttribute(f"{draft.name.partition('.')[0]}.{name}", parser.word())
