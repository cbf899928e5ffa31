"""Walk a program, on symbols or on plain integers. These names are what an encoding needs."""

from shapecheck.interpreter.context import Context
from shapecheck.interpreter.registry import encoding
from shapecheck.interpreter.values import MOST_ELEMENTS, Tensor, Unsupported, scalar, vector

__all__ = ["MOST_ELEMENTS", "Context", "Tensor", "Unsupported", "encoding", "scalar", "vector"]
