"""Products that sum over shared axes: dot products, matrix products and einsum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapecheck.requirements import Require
from shapecheck.terms import Int, compatible, eq, stretched
from shapecheck_encodings.rules.broadcasting import broadcast
from shapecheck_encodings.rules.gather import without

Pairs = Sequence[tuple[int, int]]

_ELLIPSIS = "."


def dot(
    require: Require, left: Sequence[Int], right: Sequence[Int], contracted: Pairs, batch: Pairs = ()
) -> tuple[Int, ...]:
    """Paired axes agree. Gives the batch axes, then the rest of the left, then the rest of the right."""
    complaint = "cannot multiply {} by {}: {} axes {} and {} are {} against {}"
    for role, pairs in (("batch", batch), ("contracted", contracted)):
        for a, b in pairs:
            require(eq(left[a], right[b]), complaint, left, right, role, a, b, left[a], right[b])
    paired = [*batch, *contracted]
    return (
        *[right[b] if isinstance(right[b], int) else left[a] for a, b in batch],
        *without(left, [a for a, _ in paired]),
        *without(right, [b for _, b in paired]),
    )


def matmul(require: Require, left: tuple[Int, ...], right: tuple[Int, ...]) -> tuple[Int, ...]:
    """NumPy's `matmul`: a vector stands for a row or a column, and the leading axes broadcast."""
    require(bool(left and right), "cannot multiply {} by {}: a scalar is no matrix", left, right)
    inner = right[-2:][0]
    complaint = "cannot multiply {} by {}: the inner extents are {} against {}"
    require(eq(left[-1], inner), complaint, left, right, left[-1], inner)
    batch = broadcast(require, [left[:-2], right[:-2]])
    assert isinstance(batch, tuple)
    return (*batch, *left[-2:-1], *right[-2:][1:])


class Equation(NamedTuple):
    """An einsum's letters for each operand and for the result, with "." for an ellipsis."""

    inputs: list[str]
    output: str


def parse_einsum(text: str, operands: int) -> Equation | None:
    """None if the text is no equation for that many operands."""
    left, arrow, output = text.replace(" ", "").partition("->")
    written = [*left.split(","), output]
    if not all(char.isalpha() for part in written for char in part.replace("...", "", 1)):
        return None
    *inputs, output = (part.replace("...", _ELLIPSIS) for part in written)
    used = "".join(inputs)
    if not arrow:
        once = sorted(letter for letter in used if letter != _ELLIPSIS and used.count(letter) == 1)
        output = _ELLIPSIS * (_ELLIPSIS in used) + "".join(once)
    is_valid = (
        len(inputs) == operands and len(set(output)) == len(output) and set(output) <= {*used, _ELLIPSIS}
    )
    return Equation(inputs, output) if is_valid else None


def einsum(
    require: Require, equation: Equation, shapes: Sequence[tuple[Int, ...]], broadcasts: bool
) -> tuple[Int, ...]:
    """A letter has one extent, or also 1 in some operands if it `broadcasts`. Ellipses always broadcast."""
    sizes: dict[str, Int] = {}
    unnamed = []
    complaint = "the letter {} stands for both {} and {}"
    for letters, shape in zip(equation.inputs, shapes):
        before, ellipsis, after = letters.partition(_ELLIPSIS)
        spare = len(shape) - len(before) - len(after)
        fits = spare >= 0 if ellipsis else spare == 0
        require(fits, "shape {} does not have the axes '{}'", shape, letters.replace(_ELLIPSIS, "..."))
        unnamed.append(shape[len(before) : len(before) + spare])
        own: dict[str, Int] = {}
        for letter, size in zip(before + after, shape[: len(before)] + shape[len(before) + spare :]):
            require(eq(own.setdefault(letter, size), size), complaint, letter, own[letter], size)
        for letter, size in own.items():
            seen = sizes.setdefault(letter, size)
            require((compatible if broadcasts else eq)(seen, size), complaint, letter, seen, size)
            sizes[letter] = stretched(seen, size) if broadcasts else seen
    batch = broadcast(require, unnamed)
    assert isinstance(batch, tuple)
    return tuple(
        size for letter in equation.output for size in (batch if letter == _ELLIPSIS else [sizes[letter]])
    )
