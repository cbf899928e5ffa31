"""What a graph declares about its inputs and outputs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any
from unicodedata import is_normalized

from shapecheck.program import Type, tensor_type
from shapecheck.readers.onnx.schema import ValueInfoProto
from shapecheck.readers.onnx.tensors import element_type

Declared = tuple[int | str | None, ...]

_NO_NAME = frozenset({"", "?", "-1", "None"})
"""What converters write for a dimension that has no name."""


def declared_shape(info: ValueInfoProto) -> Declared | None:
    """Each dimension's number or name, or None if not even the rank is declared."""
    if not info.type.tensor_type.HasField("shape"):
        return None
    return tuple(
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else None
        if dim.dim_param in _NO_NAME
        else str(dim.dim_param)
        for dim in info.type.tensor_type.shape.dim
    )


def declared_type(info: ValueInfoProto) -> Type:
    if not info.type.HasField("tensor_type"):
        return Type("other", str(info.type.WhichOneof("value")).removesuffix("_type"))
    shape = declared_shape(info)
    dims = None if shape is None else tuple(dim if isinstance(dim, int) else None for dim in shape)
    return tensor_type(dims, element_type(info.type.tensor_type.elem_type))


def declared_numbers(graph: Any) -> dict[str, tuple[tuple[int | None, ...] | None, ...]]:
    """The fixed extents of a graph's inputs and outputs."""
    return {
        key: tuple(declared_type(info).dims if info.type.HasField("tensor_type") else None for info in infos)
        for key, infos in (("inputs", graph.input), ("outputs", graph.output))
    }


class DimensionNames:
    """Gives each open dimension of the inputs an identifier, so that expressions can mention it."""

    def __init__(self, inputs: Sequence[ValueInfoProto]) -> None:
        written = [dim for info in inputs for dim in declared_shape(info) or () if isinstance(dim, str)]
        self.renamed = {name: name for name in written if _is_usable(name)}
        self._taken = {*self.renamed, *(info.name for info in inputs)}
        for name in written:
            if name not in self.renamed:
                self.renamed[name] = self._fresh(name)

    def of(self, info: ValueInfoProto) -> tuple[str | None, ...] | None:
        shape = declared_shape(info)
        if shape is None:
            return None
        return tuple(
            self._fresh(f"{info.name}_dim{axis}")
            if dim is None
            else self.renamed.get(str(dim))
            if not isinstance(dim, int)
            else None
            for axis, dim in enumerate(shape)
        )

    def _fresh(self, text: str) -> str:
        words = re.findall("[A-Za-z0-9]+", text.replace("+", " plus ").replace("*", " times "))
        stem = name = "_".join(words if words and words[0][0].isalpha() else ["dim", *words])
        copies = 1
        while name in self._taken or not _is_usable(name):
            copies += 1
            name = f"{stem}_{copies}"
        self._taken.add(name)
        return name


def _is_usable(name: str) -> bool:
    is_reserved = iskeyword(name) or name in ("min", "max")
    return name.isidentifier() and is_normalized("NFKC", name) and not is_reserved
