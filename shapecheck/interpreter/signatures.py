"""The kinds of operands and results that an op takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from shapecheck.program import INDEX, Type


def _holds_integers(type: Type) -> bool:
    return type.scalar.kind == "int"


def _is_scalable(type: Type) -> bool:
    """A scalable vector has no shape that we follow, and all of one type have the same."""
    return type.kind == "other" and type.text.startswith("vector<")


def _is_shape(type: Type) -> bool:
    is_vector = type.kind == "tensor" and (type.dims is None or len(type.dims) == 1)
    return type.kind == "shape" or (is_vector and type.scalar == INDEX)


def _is_number(type: Type) -> bool:
    return type.kind == "int" and not type.is_bool


KINDS: dict[str, tuple[str, Callable[[Type], bool]]] = {
    "any": ("any value", lambda type: True),
    "tensor": ("a tensor", lambda type: type.kind == "tensor"),
    "ranked": ("a ranked tensor", lambda type: type.kind == "tensor" and type.dims is not None),
    "int": ("an integer or index", _is_number),
    "bool": ("an i1", lambda type: type.kind == "int" and type.is_bool),
    "integers": ("an integer or a tensor of integers", lambda t: _holds_integers(t) or _is_scalable(t)),
    "floats": ("a float or a tensor of floats", lambda t: t.scalar.kind == "float" or _is_scalable(t)),
    "contents": ("a tensor of integers", lambda type: type.kind == "tensor" and _holds_integers(type)),
    "shape": ("a shape or an extent tensor", _is_shape),
    "size": ("a size or an index", lambda type: type.kind == "size" or _is_number(type)),
    "witness": ("a witness", lambda type: type.kind == "witness"),
}
"""An operand of kind `contents` or `shape` arrives with contents: fresh symbols, if they are data.
A function argument that reaches a `shape` operand is taken to hold a valid shape."""


class Slots(NamedTuple):
    """`shape, size|shape, int*`: kinds or alternatives, of which one may repeat (`*`) or be absent (`?`)."""

    kinds: tuple[tuple[str, ...], ...]
    flexible: int | None
    repeats: bool

    def spread(self, count: int) -> tuple[tuple[str, ...], ...] | None:
        """The kinds of `count` values, or None if there cannot be that many."""
        if self.flexible is None:
            return self.kinds if count == len(self.kinds) else None
        extra, at = count - len(self.kinds) + 1, self.flexible
        if extra < 0 or (extra > 1 and not self.repeats):
            return None
        return self.kinds[:at] + (self.kinds[at],) * extra + self.kinds[at + 1 :]

    def mismatch(self, types: Sequence[Type], noun: str) -> str | None:
        kinds = self.spread(len(types))
        if kinds is None:
            most = len(self.kinds)
            wanted = f"at least {most - 1}" if self.repeats else f"{most - 1} or {most}"
            wanted = str(most) if self.flexible is None else wanted
            plural = "" if wanted.split()[-1] == "1" else "s"
            return f"needs {wanted} {noun}{plural}, but has {len(types)}"
        for position, (type, allowed) in enumerate(zip(types, kinds), 1):
            if type.kind != "undeclared" and not any(KINDS[kind][1](type) for kind in allowed):
                wanted = " or ".join(KINDS[kind][0] for kind in allowed)
                return f"needs {wanted} as {noun} {position}, not {type}"
        return None


class Signature(NamedTuple):
    operands: Slots
    results: Slots
    reads_contents: bool


@cache
def parse_signature(text: str) -> Signature:
    left, arrow, right = text.partition("->")
    if not arrow:
        raise ValueError(f"signature {text!r} needs '->' between operands and results")
    operands = _parse_slots(left)
    reads_contents = any(kind in ("contents", "shape") for kinds in operands.kinds for kind in kinds)
    return Signature(operands, _parse_slots(right), reads_contents)


def _parse_slots(text: str) -> Slots:
    words = text.replace(",", " ").split()
    flexible = [position for position, word in enumerate(words) if word[-1] in "*?"]
    kinds = tuple(tuple(word.rstrip("*?").split("|")) for word in words)
    if len(flexible) > 1 or any(kind not in KINDS for allowed in kinds for kind in allowed):
        raise ValueError(f"{text.strip()!r} must list kinds from {', '.join(KINDS)}, with at most one * or ?")
    return Slots(kinds, flexible[0] if flexible else None, "*" in text)
