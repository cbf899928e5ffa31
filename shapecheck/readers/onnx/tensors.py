"""Element types and constant tensors."""

from __future__ import annotations

import struct
from math import prod
from pathlib import Path
from typing import Any

from shapecheck.program import BOOL, Dense, Type, integer_type, tensor_type
from shapecheck.readers.onnx.schema import TensorProto

_MOST_INDICES = 1 << 20
"""A table of int32 or int64 is kept up to this size, since it may hold positions."""
_MOST_NUMBERS = 16
"""Any other constant is kept up to this size, since it may hold scales."""

_FLOAT_BITS: dict[int, int] = {TensorProto.FLOAT16: 16, TensorProto.FLOAT: 32, TensorProto.DOUBLE: 64}
_PACKED_AS: dict[int, str] = {
    TensorProto.BOOL: "?",
    TensorProto.INT8: "b",
    TensorProto.UINT8: "B",
    TensorProto.INT16: "h",
    TensorProto.UINT16: "H",
    TensorProto.INT32: "i",
    TensorProto.UINT32: "I",
    TensorProto.INT64: "q",
    TensorProto.UINT64: "Q",
    TensorProto.FLOAT16: "e",
    TensorProto.FLOAT: "f",
    TensorProto.DOUBLE: "d",
}

_LISTED_IN = {
    "q": "int64_data",
    "I": "uint64_data",
    "Q": "uint64_data",
    "f": "float_data",
    "d": "double_data",
}


def _element(code: int, name: str) -> Type:
    if code in _FLOAT_BITS:
        return Type("float", f"f{_FLOAT_BITS[code]}", bits=_FLOAT_BITS[code])
    if "INT" in name:
        return integer_type(int(name.partition("INT")[2]), name.startswith("U"))
    return BOOL if code == TensorProto.BOOL else Type("other", name.lower())


_ELEMENTS = {code: _element(code, name) for name, code in TensorProto.DataType.items()}


def element_type(code: int) -> Type:
    return _ELEMENTS.get(code, _ELEMENTS[TensorProto.UNDEFINED])


def _from_numbers(tensor: TensorProto) -> bytes:
    """A tensor that lists its elements, packed. It lists a float16 as its bits."""
    letter = _PACKED_AS[tensor.data_type]
    numbers = getattr(tensor, _LISTED_IN.get(letter, "int32_data"))
    try:
        return struct.pack(f"<{len(numbers)}{letter.replace('e', 'H')}", *numbers)
    except struct.error:
        raise ValueError("a number does not fit its type") from None


class Constants:
    """Makes one `Dense` for all the tensors of which the same is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._made: dict[object, Dense] = {}

    def read(self, tensor: TensorProto) -> Dense:
        """Raises ValueError if the tensor's data do not fit its shape."""
        dims, code = tuple(tensor.dims), tensor.data_type
        most = _MOST_INDICES if code in (TensorProto.INT32, TensorProto.INT64) else _MOST_NUMBERS
        is_kept = code in _PACKED_AS and prod(dims) <= most
        return self.dense(dims, code, self._packed(tensor) if is_kept else None)

    def dense(self, dims: tuple[int, ...], code: int, packed: bytes | None) -> Dense:
        key = dims, code, packed
        if key not in self._made:
            layout = f"<{prod(dims)}{_PACKED_AS.get(code)}"
            if min(dims, default=0) < 0 or (packed is not None and len(packed) != struct.calcsize(layout)):
                raise ValueError(f"its data do not fit the shape {list(dims)}")

            def decode() -> tuple[Any, ...] | None:
                return None if packed is None else struct.unpack(layout, packed)

            self._made[key] = Dense(tensor_type(dims, element_type(code)), False, decode)
        return self._made[key]

    def _packed(self, tensor: TensorProto) -> bytes | None:
        if packed := tensor.raw_data:
            return packed
        if tensor.data_location != TensorProto.EXTERNAL:
            return _from_numbers(tensor)
        if self._folder is None:
            return None
        from onnx import checker, numpy_helper

        try:
            return numpy_helper.to_array(tensor, str(self._folder)).tobytes()
        except (OSError, ValueError, checker.ValidationError):
            # Without its data file, a constant still has its shape.
            return None
