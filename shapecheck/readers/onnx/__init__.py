"""Read an ONNX model's graph, without its weights."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from shapecheck.errors import InputError, Place
from shapecheck.program import Program

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["read_onnx"]


def read_onnx(model: Path | bytes | ModelProto, name: str) -> Program:
    """The graph as the public function `main`, and each use of a local function as a private one."""
    try:
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

        from shapecheck.readers.onnx.schema import ModelProto
    except ImportError as missing:
        raise InputError("reading ONNX needs the onnx package: pip install onnx", Place(name)) from missing
    from shapecheck.readers.onnx.graphs import ModelReader

    folder = model.parent if isinstance(model, Path) else None
    try:
        if isinstance(model, (Path, bytes)):
            model = ModelProto.FromString(model.read_bytes() if isinstance(model, Path) else model)
    except OSError as problem:
        raise InputError(f"cannot read it: {problem.strerror}", Place(name)) from problem
    except DecodeError as problem:
        raise InputError("this is not an ONNX model, or it is cut short", Place(name)) from problem
    for part, is_there in (("graph", model.HasField("graph")), ("opset", model.opset_import)):
        if not is_there:
            raise InputError(f"this is not an ONNX model, or it is cut short: it has no {part}", Place(name))
    return ModelReader(model, name, folder).read()
