"""Affine maps."""

from __future__ import annotations

from shapecheck.program import AffineExpr, AffineMap
from shapecheck.readers.mlir.cursor import Cursor, Malformed

_LEVELS = (("+", "-"), ("*", "floordiv", "ceildiv", "mod"))


def affine_map(cursor: Cursor) -> AffineMap:
    """What follows the word `affine_map`."""
    cursor.expect("<")
    start = cursor.pos
    dimensions = cursor.listed("(", cursor.word)
    symbols = cursor.listed("[", cursor.word) if cursor.at("[") else []
    positions = {name: position for position, name in enumerate(dimensions + symbols)}
    if len(positions) < len(dimensions) + len(symbols):
        raise Malformed("this map names two of its inputs alike", start)
    cursor.expect("->")
    results = cursor.listed("(", lambda: _expression(cursor, positions, 0)[0])
    cursor.expect(">")
    return AffineMap(len(dimensions), len(symbols), tuple(results))


def _expression(cursor: Cursor, positions: dict[str, int], level: int) -> tuple[AffineExpr, int]:
    """An expression and the height of its tree, which counts as nesting: others walk it by recursion."""
    if level == len(_LEVELS):
        return _factor(cursor, positions)
    left, height = _expression(cursor, positions, level + 1)
    while (operator := cursor.peek_word() or cursor.text[cursor.pos : cursor.pos + 1]) in _LEVELS[level]:
        cursor.expect(operator)
        right, right_height = _expression(cursor, positions, level + 1)
        left, height = (operator, left, right), max(height, right_height) + 1
        cursor.reach(cursor.depth + height)
    return left, height


def _factor(cursor: Cursor, positions: dict[str, int]) -> tuple[AffineExpr, int]:
    start = cursor.pos
    if cursor.at(("(", "-")):
        cursor.descend()
        if cursor.accept("-"):
            inner, height = _factor(cursor, positions)
            inner, height = (-inner, 0) if isinstance(inner, int) else (("*", inner, -1), height + 1)
        else:
            cursor.expect("(")
            inner, height = _expression(cursor, positions, 0)
            cursor.expect(")")
        cursor.depth -= 1
        return inner, height
    if not cursor.peek_word():
        return cursor.integer(), 0
    if (name := cursor.word()) not in positions:
        raise Malformed(f"'{name}' is not an input of this map", start)
    return ("operand", positions[name]), 0
