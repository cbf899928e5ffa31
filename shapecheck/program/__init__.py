"""Ops, values, types and source spans, whatever the file format."""

from shapecheck.program.attributes import (
    DYNAMIC,
    AffineExpr,
    AffineMap,
    Attribute,
    Dense,
    DialectAttribute,
    SymbolRef,
)
from shapecheck.program.ops import Block, Function, Op, Program, Region, Value, walk
from shapecheck.program.source import Source
from shapecheck.program.types import BOOL, INDEX, UNDECLARED, Kind, Type, integer_type, tensor_type

__all__ = [
    "BOOL",
    "DYNAMIC",
    "INDEX",
    "UNDECLARED",
    "AffineExpr",
    "AffineMap",
    "Attribute",
    "Block",
    "Dense",
    "DialectAttribute",
    "Function",
    "Kind",
    "Op",
    "Program",
    "Region",
    "Source",
    "SymbolRef",
    "Type",
    "Value",
    "integer_type",
    "tensor_type",
    "walk",
]
