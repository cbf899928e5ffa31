"""Register an op for both dialects, and read its attributes and shape operands."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shapecheck import terms
from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.interpreter.registry import Rule
from shapecheck.program import DialectAttribute, Type
from shapecheck.terms import Int, Shape, with_rank
from shapecheck_encodings.hlo.division import halves_joined
from shapecheck_encodings.rules.broadcasting import valid_extents

Dims = tuple[Int, ...]


def hlo(mnemonics: str, signature: str, regions: int | None = 0) -> Callable[[Rule], Rule]:
    """`encoding` for each of these ops, in StableHLO and in MHLO."""
    names = [f"{dialect}.{mnemonic}" for mnemonic in mnemonics.split() for dialect in ("stablehlo", "mhlo")]
    return encoding(names, signature, regions=regions)


def axis_of(op: Context, name: str, rank: int) -> int:
    axis = op.integer(name)
    op.expect(0 <= axis < rank, f"has {name} = {axis}, which is no axis at rank {rank}")
    return axis


def distinct_axes(op: Context, name: str, axes: Sequence[int], rank: int) -> tuple[int, ...]:
    if len(set(axes)) != len(axes) or (axes and not 0 <= min(axes) <= max(axes) < rank):
        raise op.malformed(f"needs distinct axes of a tensor of rank {rank} in {name}, not {list(axes)}")
    return tuple(axes)


def axes_of(op: Context, name: str, rank: int) -> tuple[int, ...]:
    return distinct_axes(op, name, op.integers(name), rank)


def per_axis(op: Context, name: str, count: int, default: int | None = None) -> tuple[int, ...]:
    """An attribute with `count` entries. Where there is a default, it may be absent or empty."""
    entries = op.integers(name) if default is None else op.integers(name, ()) or (default,) * count
    op.expect(len(entries) == count, f"needs {count} entries in {name}, but has {len(entries)}")
    return entries


def rows_of(op: Context, name: str) -> tuple[tuple[int, ...], ...]:
    """A matrix of integers, with no rows if it is absent."""
    rows: tuple[Any, ...] = op.attribute(name, tuple, ())
    is_matrix = all(type(row) is tuple and all(isinstance(entry, int) for entry in row) for row in rows)
    op.expect(is_matrix, f"needs a matrix of integers in {name}")
    return rows


def case_of(op: Context, name: str, cases: Sequence[str]) -> str:
    """The value of an enum."""
    case = op.attribute(name, DialectAttribute).body
    op.expect(case in cases, f"needs one of {', '.join(cases)} in {name}")
    return str(case)


class Fields:
    """The fields of an attribute such as `#stablehlo.gather<...>`, whose text leaves out empty lists."""

    __slots__ = ("_fields", "_op")

    def __init__(self, op: Context, fields: object, name: str) -> None:
        if not isinstance(fields, Mapping):
            raise op.malformed(f"needs named fields in {name}")
        self._op = op
        self._fields = fields

    def integer(self, name: str) -> int:
        value = self._fields.get(name, 0)
        self._op.expect(isinstance(value, int), f"needs an integer in {name}")
        return int(value)

    def integers(self, name: str) -> tuple[int, ...]:
        value = self._fields.get(name, ())
        is_list = type(value) is tuple and all(isinstance(entry, int) for entry in value)
        self._op.expect(is_list, f"needs a list of integers in {name}")
        return tuple(value)

    def nested(self, name: str) -> Fields:
        """The fields of an inner attribute, which some dialects write among the outer ones."""
        inner = self._fields.get(name)
        return Fields(self._op, inner.body or {}, name) if isinstance(inner, DialectAttribute) else self

    def pairs(self, first: str, second: str) -> list[tuple[int, int]]:
        left, right = self.integers(first), self.integers(second)
        self._op.expect(len(left) == len(right), f"needs as many {first} as {second}")
        return list(zip(left, right))


def fields_of(op: Context, name: str) -> Fields:
    return Fields(op, op.attribute(name, DialectAttribute).body or {}, name)


def require_shape(op: Context, operand: Tensor, shape: Dims, name: str) -> None:
    if operand.shape != shape:
        matches = terms.same_shape(operand.shape, shape)
        op.require(matches, "{} must have shape {}, but has {}", name, shape, operand.shape)


def entries_of(op: Context, operand: Tensor, shape: tuple[int, ...], name: str) -> Dims:
    """The contents of an integer operand that must have this shape."""
    element = operand.element
    op.expect(element.kind == "int" and not element.is_bool, f"needs integers in {name}")
    require_shape(op, operand, shape, name)
    entries = op.with_contents(operand).extents
    return entries if isinstance(entries, tuple) else with_rank(entries, shape[0])


def shape_in(op: Context, operand: Tensor, result: Type) -> Shape:
    """The shape that an operand gives to a result."""
    op.expect(len(operand.dims) == 1, "needs a one-dimensional shape operand")
    rank = operand.dims[0] if result.dims is None else len(result.dims)
    shape = (
        entries_of(op, operand, (rank,), "the shape operand") if isinstance(rank, int) else operand.extents
    )
    return valid_extents(op.require, shape)


def static_shape(type: Type) -> tuple[int, ...]:
    """The shape of a result that only its type gives."""
    if type.dims is None or None in type.dims:
        raise Unsupported(f"nothing gives the sizes of {type}")
    return tuple(dim or 0 for dim in type.dims)


def tidy(op: Context, shape: Sequence[Int]) -> Dims:
    """The shape, as simple as what is known here makes it."""
    return tuple(halves_joined(op.simplify(size)) for size in shape)
