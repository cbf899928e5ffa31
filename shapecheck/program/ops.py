"""The structure of a program: functions, regions, blocks, ops and values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from shapecheck.errors import Place
from shapecheck.program.attributes import Attribute, SymbolRef
from shapecheck.program.source import Source
from shapecheck.program.types import Type


class Value:
    """An op's result or a block's argument."""

    __slots__ = ("name", "start", "type")

    def __init__(self, name: str, type: Type, start: int = 0) -> None:
        self.name = name
        """Without `%`; one of several results is `r#1`."""
        self.type = type
        self.start = start
        """The offset of the defining op or of the argument."""

    def __repr__(self) -> str:
        return f"%{self.name}: {self.type}"


class Block:
    __slots__ = ("arguments", "label", "ops")

    def __init__(self, arguments: list[Value], ops: list[Op], label: str = "") -> None:
        self.arguments = arguments
        self.ops = ops
        self.label = label


class Region:
    __slots__ = ("blocks", "end", "start")

    def __init__(self, blocks: list[Block], start: int = 0, end: int = 0) -> None:
        self.blocks = blocks
        self.start = start
        """The offset of `{`."""
        self.end = end
        """The offset after `}`."""


class Op:
    """One op as today's generic form has it, however it was written.

    Properties and attributes share `attributes`. Nobody changes that mapping, so a reader hands the same
    object to ops that agree on it, which lets the interpreter reuse their results.
    """

    __slots__ = ("attributes", "end", "name", "node", "operands", "regions", "results", "start", "successors")

    def __init__(
        self,
        name: str,
        operands: Sequence[Value],
        results: Sequence[Value],
        attributes: Mapping[str, Attribute],
        regions: Sequence[Region] = (),
        start: int = 0,
        end: int = 0,
        successors: Sequence[str] = (),
        node: str | None = None,
    ) -> None:
        self.name = name
        self.operands = operands
        self.results = results
        self.attributes = attributes
        self.regions = regions
        self.start = start
        """The offset of the first result's name, or of the op's."""
        self.end = end
        """The offset after the op and its location. An implicit op has `end == start`."""
        self.successors = successors
        self.node = node
        """The op's name in a format that has no lines."""

    def __repr__(self) -> str:
        return f"<{self.name} at {self.node or self.start}>"


class Function:
    __slots__ = ("argument_attributes", "body", "name", "op", "public", "result_types", "scope")

    def __init__(
        self,
        name: str,
        op: Op,
        body: Region | None,
        result_types: Sequence[Type],
        argument_attributes: Sequence[Mapping[str, Attribute]],
        public: bool = True,
        scope: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        self.op = op
        self.body = body
        """None for a declaration."""
        self.result_types = result_types
        self.argument_attributes = argument_attributes
        """One mapping for each argument."""
        self.public = public
        self.scope = scope
        """The enclosing modules, outermost first. An unnamed one gets a name that no symbol can have."""

    @property
    def arguments(self) -> list[Value]:
        return self.body.blocks[0].arguments if self.body else []


class Program:
    """One file, or one chunk of a `// -----` file."""

    __slots__ = ("_by_path", "format", "functions", "ops", "source")

    def __init__(
        self, source: Source, format: Literal["mlir", "onnx"], ops: list[Op], functions: list[Function]
    ) -> None:
        self.source = source
        self.format = format
        self.ops = ops
        """The top-level ops."""
        self.functions = functions
        self._by_path = {(*function.scope, function.name): function for function in functions}

    def resolve(self, symbol: SymbolRef, caller: Function) -> Function | None:
        """The function that `symbol` names, seen from inside `caller`."""
        return self._by_path.get(caller.scope + symbol.path)

    def place(self, op: Op) -> Place:
        return self.source.place(op.start) if op.node is None else Place(self.source.name, node=op.node)


def walk(region: Region) -> Iterator[Op]:
    """Every op in a region, each before those nested in it."""
    for block in region.blocks:
        for op in block.ops:
            yield op
            for nested in op.regions:
                yield from walk(nested)
