"""How large an expression may be, as text and once multiplied out."""

from __future__ import annotations

from typing import Any

from shapecheck.terms import Term, walk
from shapecheck.terms.evaluation import HIGHEST_RANK

LONGEST_EXPRESSION = 20_000
LONGEST_CHAIN = 1_000
DEEPEST_EXPRESSION = 100
LARGEST_BITS = 1024
HIGHEST_DEGREE = 64
LONGEST_SHAPE = 1024
MOST_PARTS = 50_000
_LARGEST_REPLAYED_BITS = 14_000  # Python refuses to print longer numbers.
_TOO_LARGE = "the values on which this fails are too large to check"


class Refusal(Exception):
    """What is wrong with the part of an expression that is being read."""


class Meter:
    """Measures what one expression builds. What its names stand for is free, however large."""

    def __init__(self, is_replay: bool) -> None:
        self._is_replay = is_replay
        self._degrees: dict[Any, int] = {}
        self._parts = 0

    def exempt(self, value: Any) -> None:
        if isinstance(value, tuple):
            for part in value:
                self.exempt(part)
        elif value not in self._degrees:
            self._degrees.update(dict.fromkeys(walk((value,), self._degrees), 1))

    def spend(self, parts: int) -> None:
        self._parts += parts
        if self._parts > MOST_PARTS and not self._is_replay:
            raise Refusal(f"an expression may have at most {MOST_PARTS:,} parts once it is multiplied out")

    def check_length(self, length: int) -> None:
        if length > LONGEST_SHAPE and not self._is_replay:
            raise Refusal(f"a shape or range that is written out may have at most {LONGEST_SHAPE} entries")
        if length > HIGHEST_RANK:
            raise Refusal(_TOO_LARGE)

    def check(self, value: Any) -> None:
        degrees = self._degrees
        if isinstance(value, int):
            self._check_number(value)
        elif isinstance(value, tuple):
            self.check_length(len(value))
        elif isinstance(value, Term) and value not in degrees:
            for term in walk((value,), degrees):
                self.spend(len(term.args))
                below = [degrees.get(arg, 0) for arg in term.args]
                degrees[term] = sum(below) if term.kind == "product" else max(below, default=1)
                if degrees[term] > HIGHEST_DEGREE:
                    raise Refusal(f"a product may have at most {HIGHEST_DEGREE} unknown factors")
                for number in term.data or term.args:
                    if isinstance(number, int):
                        self._check_number(number)

    def _check_number(self, number: int) -> None:
        if number.bit_length() > LARGEST_BITS and not self._is_replay:
            raise Refusal(f"a number may have at most {LARGEST_BITS} bits")
        if number.bit_length() > _LARGEST_REPLAYED_BITS:
            raise Refusal(_TOO_LARGE)
