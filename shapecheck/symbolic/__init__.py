"""Dimensions and shapes as Python values, so that a shape function for plain integers can be proved."""

from shapecheck.symbolic.claims import prove_safe
from shapecheck.symbolic.logic import all_of, any_of, implies, maximum, minimum, not_, require, where
from shapecheck.symbolic.nodes import ShapeError, SymbolicError
from shapecheck.symbolic.shape_functions import (
    broadcast,
    broadcastable,
    concat,
    concatenate,
    conv,
    drop_back,
    matmul,
    pad,
    prod,
    rank,
    reshape,
    same_shape,
    sliced,
    take_back,
)
from shapecheck.symbolic.values import Condition, Dim, Shape, any_shape, dims

__all__ = [
    "Condition",
    "Dim",
    "Shape",
    "ShapeError",
    "SymbolicError",
    "all_of",
    "any_of",
    "any_shape",
    "broadcast",
    "broadcastable",
    "concat",
    "concatenate",
    "conv",
    "dims",
    "drop_back",
    "implies",
    "matmul",
    "maximum",
    "minimum",
    "not_",
    "pad",
    "prod",
    "prove_safe",
    "rank",
    "require",
    "reshape",
    "same_shape",
    "sliced",
    "take_back",
    "where",
]
