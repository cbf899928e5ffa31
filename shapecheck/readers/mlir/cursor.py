"""Tokens, read on demand: MLIR's custom forms cannot be lexed ahead of parsing."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeAlias, TypeVar

from shapecheck.readers.mlir import limits

SPACE = r"[ \t\r\n]*+(?://[^\r\n]*+[ \t\r\n]*+)*+"
WORD = r"[A-Za-z_][\w$.]*+"
NAME = r"(?:\d++|[A-Za-z$._-][\w$.-]*+)"
"""What follows `%`, `^`, `#` or `!`."""
STRING = r'"(?:[^"\\\n]++|\\.)*+"'

VALUE = re.compile(rf"%({NAME}(?:#\d++)?)", re.ASCII)
_skip_space = re.compile(SPACE).match
_word = re.compile(WORD, re.ASCII).match
_name = re.compile(NAME, re.ASCII).match
_integer = re.compile(r"(-?) *(0x[0-9a-fA-F]+|[0-9]+)").match
_next_bracket = re.compile(r'[-<>()\[\]{}"/]').search
CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}

Item = TypeVar("Item")
Use: TypeAlias = tuple[str, int]
"""A value's name, without `%`, and the offset where it is written."""


class Malformed(Exception):
    """A fault at an offset. It is cheap to raise and catch: no line is looked up until it is reported."""

    def __init__(self, message: str, offset: int) -> None:
        self.message = message
        self.offset = offset


class Redefined(Malformed):
    """A second definition of a symbol or alias, as when the chunks of a test file are read as one."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


class Cursor:
    """A position in a stretch of text, always at the start of a token."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text = text
        self.end = end
        self.depth = 0
        self.deepest = 0
        self.advance(start)

    def advance(self, offset: int) -> None:
        """Take the text up to `offset`, and the space and comments after it."""
        self.last = offset
        self.pos: int = _skip_space(self.text, offset, self.end).end()  # type: ignore[union-attr]

    def at(self, punctuation: str | tuple[str, ...]) -> bool:
        return self.text.startswith(punctuation, self.pos)

    def accept(self, punctuation: str) -> bool:
        if self.text.startswith(punctuation, self.pos):
            self.advance(self.pos + len(punctuation))
            return True
        return False

    def expect(self, punctuation: str) -> None:
        if not self.text.startswith(punctuation, self.pos):
            raise self.expected(f"'{punctuation}'")
        self.advance(self.pos + len(punctuation))

    def expected(self, what: str) -> Malformed:
        if self.pos >= self.end:
            return Malformed(f"expected {what}, but the input ends", self.last)
        token = re.match(r"[%^@#!]?[\w$.]+|(?s:.)", self.text[self.pos : self.pos + 40])
        return Malformed(f"expected {what}, found {token and token[0]!r}", self.pos)

    def peek_word(self) -> str:
        found = _word(self.text, self.pos)
        return found[0] if found else ""

    def word(self, what: str = "a name") -> str:
        if not (word := self.peek_word()):
            raise self.expected(what)
        self.advance(self.pos + len(word))
        return word

    def accept_word(self, word: str) -> bool:
        return self.text.startswith(word, self.pos) and self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def prefixed(self, sigil: str, what: str) -> str:
        """The name after `%`, `^`, `#` or `!`."""
        found = _name(self.text, self.pos + 1) if self.at(sigil) else None
        if not found:
            raise self.expected(what)
        self.advance(found.end())
        return found[0]

    def use(self) -> Use:
        found = VALUE.match(self.text, self.pos)
        if not found:
            raise self.expected("a value such as '%x'")
        self.advance(found.end())
        return found[1], found.start()

    def uses(self) -> list[Use]:
        """Values between commas, perhaps none. A comma before anything else is left."""
        found = [self.use()] if self.at("%") else []
        while found and self.at(","):
            last = self.last
            self.advance(self.pos + 1)
            if not self.at("%"):
                self.advance(last)
                break
            found.append(self.use())
        return found

    def integer(self) -> int:
        start = self.pos
        if not -(2**63) <= (value := self.wide_integer()) < 2**63:
            raise Malformed("this integer does not fit in 64 bits", start)
        return value

    def wide_integer(self) -> int:
        found = _integer(self.text, self.pos)
        if not found:
            raise self.expected("an integer")
        if found.end() - self.pos > limits.INTEGER_DIGITS:
            raise Malformed(f"an integer may have at most {limits.INTEGER_DIGITS} digits", self.pos)
        self.advance(found.end())
        return int(found[1] + found[2], 16 if "x" in found[2] else 10)

    def integers(self) -> tuple[int, ...]:
        return tuple(self.listed("[", self.integer))

    def string_end(self, start: int) -> int:
        """The offset after the string that opens at `start`. `find` makes light work of megabytes of hex."""
        text = self.text
        end = text.find('"', start + 1, self.end)
        if end >= 0 and text.find("\\", start, end) < 0 and text.find("\n", start, end) < 0:
            return end + 1
        if found := re.compile(STRING).match(text, start, self.end):
            return found.end()
        raise Malformed("this string is not closed on its line", start)

    def string(self) -> str:
        start = self.pos
        if not self.at('"'):
            raise self.expected("a string")
        self.advance(self.string_end(start))
        body = self.text[start + 1 : self.last - 1]
        if "\\" not in body:
            return body

        def unescape(escape: re.Match[bytes]) -> bytes:
            if len(escape[1]) == 1 and escape[1] not in _ESCAPES:
                raise Malformed("this string has an unknown escape", start)
            return _ESCAPES.get(escape[1]) or bytes([int(escape[1], 16)])

        encoded = body.encode(errors="surrogatepass")
        return re.sub(rb"\\([0-9a-fA-F]{2}|.)", unescape, encoded).decode(errors="replace")

    def word_or_string(self, what: str = "a name") -> str:
        return self.string() if self.at('"') else self.word(what)

    def symbol(self) -> str:
        if not self.accept("@"):
            raise self.expected("a symbol such as '@f'")
        return self.word_or_string()

    def separated(self, item: Callable[[], Item]) -> list[Item]:
        """One or more items between commas."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def listed(self, opener: str, item: Callable[[], Item]) -> list[Item]:
        """Items between commas in brackets, perhaps none."""
        self.expect(opener)
        closer = CLOSERS[opener]
        if self.accept(closer):
            return []
        items = [item()]
        while self.accept(","):
            items.append(item())
        if not self.accept(closer):
            raise self.expected(f"',' or '{closer}'")
        return items

    def skip_brackets(self) -> None:
        """Pass the opening bracket here and everything up to its partner."""
        text, offset = self.text, self.pos
        open_at: list[int] = []
        while found := _next_bracket(text, offset, self.end):
            character, offset = found[0], found.end()
            if character in CLOSERS:
                open_at.append(offset - 1)
            elif character == '"':
                offset = self.string_end(offset - 1)
            elif character == "-":
                offset += text.startswith(">", offset)
            elif character == "/":
                if text.startswith("/", offset):
                    offset = _skip_space(text, offset - 1, self.end).end()  # type: ignore[union-attr]
            elif character == CLOSERS[text[open_at[-1]]]:
                open_at.pop()
                if not open_at:
                    self.advance(offset)
                    return
            elif character != ">":  # a comparison, as in `affine_set<(d0) : (d0 >= 0)>`
                if text[open_at[-1]] != "<" or len(open_at) == 1:
                    break
                open_at.pop()
                offset -= 1
        raise Malformed(f"this '{text[open_at[-1]]}' is not closed", open_at[-1])

    def skip_location(self) -> int:
        """Pass a `loc(...)` if one is here, and return the offset of its `(`, or 0."""
        if not self.accept_word("loc"):
            return 0
        start = self.pos
        if not self.at("("):
            raise self.expected("'('")
        self.skip_brackets()
        return start

    def reach(self, depth: int) -> None:
        if depth > self.deepest:
            if depth > limits.NESTING:
                raise Malformed(f"nesting is limited to {limits.NESTING} levels", self.pos)
            self.deepest = depth

    def descend(self) -> None:
        """Go one level deeper. The caller takes one from `depth` when it is done."""
        self.depth += 1
        self.reach(self.depth)
