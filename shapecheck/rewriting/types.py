"""Tensor types with other dimensions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

from shapecheck.program import Type
from shapecheck.readers.mlir.types import joined

Dims: TypeAlias = tuple[int | None, ...] | None

_EXTENTS = re.compile(r"tensor<(?:[*?\d]+x)*")


def is_static(type: Type) -> bool:
    if type.kind == "tuple":
        return all(map(is_static, type.members))
    return type.kind != "tensor" or (type.dims is not None and None not in type.dims)


@lru_cache(maxsize=4096)
def with_dims(type: Type, dims: Dims) -> Type:
    """Any type but a tensor's stays as it is. Only a dynamic dimension keeps its bound."""
    extents = _EXTENTS.match(type.text)
    if not extents or type.element is None or dims == type.dims:
        return type
    rest, bounds = type.text[extents.end() : -1], None
    if type.bounds:
        rest = type.element.text
        kept = tuple(bound if dim is None else None for dim, bound in zip(dims or (), type.bounds))
        if any(bound is not None for bound in kept):
            bounds, listed = kept, ", ".join(map(_extent, kept))
            is_mhlo = "#mhlo." in type.text
            rest += (
                f", #mhlo.type_extensions<bounds = [{listed}]>"
                if is_mhlo
                else f", #stablehlo.bounds<{listed}>"
            )
    prefix = "*x" if dims is None else "".join(f"{_extent(dim)}x" for dim in dims)
    return type._replace(text=f"tensor<{prefix}{rest}>", dims=dims, bounds=bounds)


def _extent(dim: int | None) -> str:
    return "?" if dim is None else str(dim)


def tuple_of(members: Iterable[Type]) -> Type:
    parts = tuple(members)
    return Type("tuple", f"tuple<{joined(parts)}>", members=parts)


def common(declared: Type, types: Sequence[Type]) -> Type:
    """The declared type, with each dimension that all of these more precise ones agree on."""
    if not types:
        return declared
    if all(type is types[0] for type in types):
        return types[0]
    if declared.kind == "tuple":
        columns = zip(*(type.members for type in types))
        return tuple_of(common(member, column) for member, column in zip(declared.members, columns))
    shapes = [type.dims for type in types if type.dims is not None]
    if len(shapes) < len(types) or len(set(map(len, shapes))) > 1:
        return declared
    return with_dims(declared, tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes)))


def are_compatible(left: Type, right: Type) -> bool:
    """Whether one value can have both types."""
    if left.kind == "tuple":
        return all(map(are_compatible, left.members, right.members))
    if left.dims is None or right.dims is None:
        return True
    pairs = zip(left.dims, right.dims)
    return len(left.dims) == len(right.dims) and all(None in pair or pair[0] == pair[1] for pair in pairs)


def signature(inputs: Sequence[Type], results: Sequence[Type]) -> str:
    return f"({joined(inputs)}) -> " + (joined(results) if len(results) == 1 else f"({joined(results)})")
