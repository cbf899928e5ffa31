"""The text of an expression, its tree, and the names and places in it."""

from __future__ import annotations

import ast
import re
from typing import Any

from shapecheck.errors import InputError, Place
from shapecheck.readers.expressions.limits import LARGEST_BITS, LONGEST_CHAIN, LONGEST_EXPRESSION

# `%0` or `%"odd.name"` where an operand is due, and `r#1`, which Python would take for a comment.
_VALUE_NAME = re.compile(
    r"""(?P<lead>(?:^|[-+*/%(\[,:<>=]|\b(?:and|or|not|if|else|in) ) *)%(?:"[^"]+"(?!\w)|[\w$]+(?:\#\d+)?)"""
    r"""|\b[^\W\d]\w*\#\d+"""
)
_NUMBER = re.compile(r"(?<!\w)[0-9][\w.]*")
_INTEGER = re.compile(r"[0-9_]+|0x[0-9a-f_]+|0o[0-7_]+|0b[01_]+", re.IGNORECASE | re.ASCII)
_HINTS = {
    r"(?<![=!<>])=(?!=)": "; write == to compare",
    r"&&|\|\|": "; write 'and' and 'or'",
    r"\b(lambda|is|from|class|global)\b": '; a name that is a Python keyword is written %"name"',
}
_TOO_LONG = f"at most {LONGEST_CHAIN:,} operations may follow one another"


class Syntax:
    def __init__(self, text: str) -> None:
        self.text = text.removeprefix("\ufeff").strip()
        if len(text) > LONGEST_EXPRESSION:
            raise InputError(f"an expression may have at most {LONGEST_EXPRESSION:,} characters")
        self.line = re.sub(r"\s", " ", self.text)
        source = _VALUE_NAME.sub(_stand_in, self.line) if "%" in text or "#" in text else self.line
        self._bytes = None if source.isascii() else source.encode(errors="replace")
        self.tree = self._parsed(source)
        self.names = self._free_names()
        """The names that it uses, in order of appearance."""

    def _parsed(self, source: str) -> ast.expr:
        if odd := re.search(r"[#\\'\"]", source):
            raise self.error(f"an expression cannot hold {odd[0]}", odd.start())
        # Python would read `1if` with a warning on standard error.
        for number in _NUMBER.finditer(source):
            if not _INTEGER.fullmatch(number[0]):
                raise self.error(f"{number[0]} is not an integer", number.start())
            if len(number[0]) > LARGEST_BITS + 2:
                raise self.error(f"a number may have at most {LARGEST_BITS} bits", number.start())
        try:
            return ast.parse(source, mode="eval").body
        except SyntaxError as problem:
            hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, source)), "")
            raise self.error(f"this is not an expression{hint}", max((problem.offset or 1) - 1, 0)) from None
        except (RecursionError, MemoryError):
            raise self.error(_TOO_LONG) from None
        except ValueError:
            raise self.error("this is not text") from None

    def _free_names(self) -> tuple[str, ...]:
        """Leaves out the names of functions, and those that a `for` binds."""
        found: list[tuple[int, str]] = []
        pending: list[tuple[Any, tuple[str, ...], int]] = [(self.tree, (), 0)]
        for node, bound, depth in pending:
            if isinstance(node, ast.Name):
                if (name := self.name_of(node)) not in bound:
                    found.append((node.col_offset, name))
            elif depth >= LONGEST_CHAIN:
                raise self.error(_TOO_LONG)
            elif isinstance(node, ast.BinOp):
                pending += (node.left, bound, depth + 1), (node.right, bound, depth + 1)
            elif isinstance(node, ast.GeneratorExp | ast.ListComp):
                loop = node.generators[0]
                inside = (*bound, self.name_of(loop.target))
                pending += (loop.iter, bound, depth + 1), (node.elt, inside, depth + 1)
            elif not isinstance(node, ast.Constant):
                children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
                pending += [(child, bound, depth + 1) for child in children if child._fields]
        return tuple({name: None for _, name in sorted(found)})

    def name_of(self, node: ast.expr) -> str:
        """The name as it is written. Python's own spelling of it has look-alike letters merged."""
        return self.part(node).removeprefix("%").strip('"')

    def _column(self, offset: int | None) -> int:
        """The parser counts bytes."""
        return (offset or 0) if self._bytes is None else len(self._bytes[:offset].decode(errors="replace"))

    def part(self, node: ast.expr) -> str:
        return self.line[self._column(node.col_offset) : self._column(node.end_col_offset)]

    def error(self, problem: str, at: int | ast.expr = 0) -> InputError:
        column = at if isinstance(at, int) else self._column(at.col_offset)
        place = Place("<expression>", 1, min(column, len(self.line)) + 1, self.line)
        shown = self.line if len(self.line) < 80 else self.line[:77] + "..."
        return InputError(f"in '{shown}': {problem}", place)


def _stand_in(found: re.Match[str]) -> str:
    """An identifier as long as the name that it replaces, so that columns stay."""
    return (found["lead"] or "").ljust(len(found[0]), "_")
