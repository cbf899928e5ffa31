"""From what a user has, to programs."""

from __future__ import annotations

import os
import sys
from codecs import iterdecode
from io import BytesIO
from itertools import chain
from typing import Any, BinaryIO, TypeAlias

from shapecheck.errors import InputError, Place
from shapecheck.interpreter.validation import validate
from shapecheck.program import Program, Source

ProgramSource: TypeAlias = Any
"""A path, MLIR text, the bytes of a file, an `onnx.ModelProto`, a JAX `Exported` or an MLIR module."""

SUFFIXES = (".mlir", ".mlirbc", ".onnx")

_PIECE_BYTES = 1 << 20
_ONNX_START = b"\x08"  # The tag of a model's first field, ir_version.


def is_path(source: ProgramSource) -> bool:
    """A string is MLIR text if it has a line break or a brace, and names no file."""
    if isinstance(source, str):
        return (source != "" and "\n" not in source and "{" not in source) or os.path.exists(source)
    return isinstance(source, os.PathLike)


def files_under(path: str) -> list[str]:
    """The path itself, or every program in that folder."""
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        found += [os.path.join(folder, name) for name in names if name.endswith(SUFFIXES)]
    if not found:
        raise InputError(
            f"this folder holds no {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file", Place(path)
        )
    return sorted(found)


def load(source: ProgramSource, split: bool = False) -> list[Program]:
    """One program, or one for each `// -----` chunk."""
    programs = _read(source, split)
    for program in programs:
        validate(program)
    return programs


def _read(source: ProgramSource, split: bool) -> list[Program]:
    if is_path(source):
        path = os.fsdecode(source)
        if path.lower().endswith(".onnx"):
            from pathlib import Path

            return [_read_onnx(Path(path), path)]
        return _read_file(path, split)
    if isinstance(source, str):
        return _read_mlir(Source("<text>", source), split)
    if isinstance(source, bytes | bytearray):
        return _read_stream(BytesIO(source), "<bytes>", split)
    if hasattr(source, "opset_import"):
        return [_read_onnx(source, "<model>")]
    if hasattr(source, "mlir_module"):
        return _read_mlir(Source(f"<{source.fun_name.strip('<>')}>", source.mlir_module()), split)
    if hasattr(source, "operation"):
        return _read_mlir(Source("<module>", source.operation.get_asm(enable_debug_info=True)), split)
    raise TypeError(
        "expected a path, MLIR text, an onnx.ModelProto, a JAX Exported or an MLIR module, "
        f"not {type(source).__name__}"
    )


def _read_file(path: str, split: bool) -> list[Program]:
    try:
        if path == "-":
            return _read_stream(sys.stdin.buffer, "<stdin>", split)
        with open(path, "rb") as file:
            return _read_stream(file, path, split)
    except OSError as problem:
        raise InputError(f"cannot read this file: {problem.strerror}", Place(path)) from None


def _read_stream(file: BinaryIO, name: str, split: bool) -> list[Program]:
    first = file.read(_PIECE_BYTES)
    if first.startswith(_ONNX_START):
        return [_read_onnx(first + file.read(), name)]
    return _read_mlir(Source(name, _text(first, file, name)), split)


def _text(first: bytes, file: BinaryIO, name: str) -> str:
    from shapecheck.readers.mlir.bytecode import bytecode_text, is_bytecode

    if is_bytecode(first):
        return bytecode_text(first + file.read(), name)
    # Piece by piece, so that a file of weights is never in memory twice.
    text = ""
    try:
        for piece in iterdecode(chain([first], iter(lambda: file.read(_PIECE_BYTES), b"")), "utf-8"):
            text += piece
    except UnicodeDecodeError as problem:
        line = text.count("\n") + problem.object.count(b"\n", 0, problem.start) + 1
        raise InputError("this is neither UTF-8 text nor MLIR bytecode", Place(name, line)) from None
    return text


def _read_mlir(source: Source, split: bool) -> list[Program]:
    from shapecheck.readers.jax_names import name_dimensions
    from shapecheck.readers.mlir import read_mlir

    programs = read_mlir(source, split)
    for program in programs:
        name_dimensions(program)
    return programs


def _read_onnx(model: Any, name: str) -> Program:
    from shapecheck.readers.onnx import read_onnx

    return read_onnx(model, name)
