"""What the commands that write a program share."""

from __future__ import annotations

from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.errors import InputError, Place
from shapecheck.program import Block, Op, Program, Region, Source, walk


def load_mlir(source: ProgramSource, split: bool, command: str) -> list[Program]:
    programs = load(source, split)
    if programs[0].format != "mlir":
        raise InputError(
            f"{command} rewrites MLIR, but this is an ONNX model", Place(programs[0].source.name)
        )
    return programs


def every_op(program: Program) -> list[Op]:
    """In the text's order, inside functions and out."""
    return list(walk(Region([Block([], program.ops)])))


def blocks_of(op: Op) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def read_back(text: str, original: Source, split: bool) -> list[Program]:
    """Text that we wrote and cannot read is our own fault, and must not reach the user's file."""
    from shapecheck.readers.mlir import read_mlir

    try:
        return read_mlir(Source(original.name, text), split)
    except InputError as error:
        raise RuntimeError(f"the rewritten program is not valid: {error}") from error
