"""Claims and assumptions: Python expressions about integers and shapes, parsed and never evaluated."""

from __future__ import annotations

from shapecheck.readers.expressions.meaning import Lookup, requirements_of
from shapecheck.readers.expressions.sorts import NamedTensor
from shapecheck.readers.expressions.syntax import Syntax
from shapecheck.requirements import Requirements

__all__ = ["Expression", "NamedTensor"]


class Expression(Syntax):
    def requirements(self, lookup: Lookup, is_replay: bool = False) -> Requirements:
        """What must hold for the expression to be true: that each part of it is defined, then itself."""
        return requirements_of(self, lookup, is_replay)
