"""`all`, `any` and list comprehensions, over a number of elements that may be unknown."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from shapecheck import terms
from shapecheck.readers.expressions.sorts import as_condition, as_integer
from shapecheck.requirements import Require, Requirements
from shapecheck.terms import Bool, Int, Shape, every_position, implies, not_


class Loop(NamedTuple):
    text: str
    length: Int
    step: Callable[[Int], tuple[Any, Requirements]]
    """The element at a position from the back, and what it takes to be defined."""

    def as_list(self, need: Require) -> Shape:
        element = self._elements(lambda value: True, need)
        return terms.build_shape(self.length, lambda back: as_integer(element(back)))

    def all_hold(self, need: Require) -> Bool:
        return self._runs_out(as_condition, need)

    def any_holds(self, need: Require) -> Bool:
        return not_(self._runs_out(lambda value: not_(as_condition(value)), need))

    def _runs_out(self, goes_on: Callable[[Any], Bool], need: Require) -> Bool:
        element = self._elements(goes_on, need)
        return every_position(self.length, lambda back: goes_on(element(back)))

    def _elements(self, goes_on: Callable[[Any], Bool], need: Require) -> Callable[[Any], Any]:
        """Each element by its position. Only those that the loop gets to must be defined."""
        text, length, step = self

        def is_defined(back: Int) -> Bool:
            if (defined := step(back)[1].condition) is True:
                return True
            is_reached = every_position(length - 1 - back, lambda gap: goes_on(step(back + 1 + gap)[0]))
            return implies(is_reached, defined)

        if not isinstance(length, int):
            need(every_position(length, is_defined), "an element of {} is not defined", text)
            return lambda back: step(back)[0]
        values: dict[int, Any] = {}
        reached: Bool = True
        for back in reversed(range(length)):
            values[back], needs = step(back)
            for condition, complaint, details in needs:
                need(implies(reached, condition), complaint, *details)
            reached = terms.and_(reached, goes_on(values[back]))
        return values.__getitem__
