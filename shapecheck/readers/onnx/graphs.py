"""Graphs, nodes and local functions, as regions, ops and functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from shapecheck.errors import InputError, Place
from shapecheck.interpreter.registry import find
from shapecheck.program import UNDECLARED, Block, Function, Op, Program, Region, Source, SymbolRef, Value
from shapecheck.readers.onnx.masks import filler_of
from shapecheck.readers.onnx.schema import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    ValueInfoProto,
)
from shapecheck.readers.onnx.signature import (
    Declared,
    DimensionNames,
    declared_numbers,
    declared_shape,
    declared_type,
)
from shapecheck.readers.onnx.tensors import Constants, element_type

Attributes = Mapping[str, Any]

OLDEST_OPSET = 7
NEWEST_OPSET = 29

_STANDARD = ("", "ai.onnx")
_ELEMENT_ATTRIBUTES = frozenset({"to", "dtype", "output_dtype", "output_datatype"})
_PLAIN_ATTRIBUTES: dict[int, Callable[[AttributeProto], Any]] = {
    AttributeProto.INT: lambda a: a.i,
    AttributeProto.INTS: lambda a: tuple(a.ints),
    AttributeProto.FLOAT: lambda a: a.f,
    AttributeProto.FLOATS: lambda a: tuple(a.floats),
    AttributeProto.STRING: lambda a: a.s.decode(errors="replace"),
    AttributeProto.STRINGS: lambda a: tuple(a.strings),
}


class _Undefined(Exception):
    """A node, by its label, uses a name that nothing before it defines."""


class _Body(NamedTuple):
    """What the nodes of one function share, however deeply they are nested."""

    opset: int
    given: Attributes
    """The attributes of the call, to which nodes may refer."""
    prefix: str


class ModelReader:
    def __init__(self, model: ModelProto, name: str, folder: Path | None) -> None:
        self._model = model
        self._name = name
        self._constants = Constants(folder)
        self._definitions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._functions: list[Function] = []
        self._calls: dict[object, Attributes] = {}
        self._mappings: dict[object, Attributes] = {}
        self._is_encoded: dict[str, bool] = {}
        self._inputs: list[tuple[Value, Declared]] = []

    def read(self) -> Program:
        graph = self._model.graph
        # An input that has an initializer is a constant that older exporters list twice.
        constant = {t.name for t in (*graph.initializer, *(s.values for s in graph.sparse_initializer))}
        inputs = [info for info in graph.input if info.name not in constant]
        arguments = [Value(str(info.name), declared_type(info)) for info in inputs]
        self._inputs = [(value, declared_shape(info) or ()) for value, info in zip(arguments, inputs)]
        names = DimensionNames(inputs)
        declared = {
            "outputs": tuple((str(info.name), declared_shape(info)) for info in graph.output),
            "dimension_names": names.renamed,
        }
        try:
            region = self._region(
                graph, arguments, {}, _Body(self._opset(self._model), {}, ""), "func.return"
            )
        except _Undefined as problem:
            node, name = problem.args
            raise self._error(f"it uses '{name}', which nothing defines", node) from None
        except RecursionError:
            raise self._error("its functions and graphs nest too deeply") from None
        op = Op("func.func", (), (), declared, [region], node="(graph)")
        attributes: list[dict[str, Any]] = [{"dimension_names": names.of(info)} for info in inputs]
        main = Function("main", op, region, [UNDECLARED] * len(graph.output), attributes)
        self._mark_masks(main, region.blocks[0], attributes)
        functions = [main, *self._functions]
        return Program(Source(self._name, ""), "onnx", [function.op for function in functions], functions)

    def _mark_masks(self, main: Function, block: Block, attributes: list[dict[str, Any]]) -> None:
        functions = {function.name: function for function in self._functions}
        for argument, own in zip(main.arguments, attributes):
            if (
                filler := filler_of(argument, main, functions, "onnx.CumSum" in self._is_encoded)
            ) is not None:
                own["filler"] = filler
                block.ops.insert(0, Op("onnx.mask", (argument,), (), {"filler": filler}, node=argument.name))

    def _opset(self, owner: ModelProto | FunctionProto) -> int:
        entries = (*owner.opset_import, *self._model.opset_import)
        opset = next((entry.version for entry in entries if entry.domain in _STANDARD), OLDEST_OPSET)
        if opset < OLDEST_OPSET:
            raise self._error(f"its opset is {opset}, but the oldest that can be read is {OLDEST_OPSET}")
        if opset > NEWEST_OPSET:
            raise self._error(f"its opset is {opset}, but the newest that can be read is {NEWEST_OPSET}")
        return opset

    def _region(
        self,
        graph: GraphProto | FunctionProto,
        arguments: list[Value],
        outer: Mapping[str, Value],
        body: _Body,
        terminator: str,
    ) -> Region:
        values = {**outer, **{argument.name: argument for argument in arguments}}
        if len({argument.name for argument in arguments}) < len(arguments):
            raise self._error("two inputs of a graph have the same name")
        ops = list(self._initializers(graph, values, body)) if hasattr(graph, "initializer") else []
        try:
            ops += self._ops(graph, graph.node, ordered := dict(values), body)
        except _Undefined:
            ops += self._ops(graph, self._sorted(graph.node), ordered := dict(values), body)
        label = f"{body.prefix}(outputs)"
        names: list[Any] = [getattr(output, "name", output) for output in graph.output]
        declared = declared_numbers(graph) if terminator == "onnx.yield" else {}
        ops.append(Op(terminator, self._operands(names, ordered, ops, label), (), declared, node=label))
        return Region([Block(arguments, ops)])

    def _initializers(self, graph: GraphProto, values: dict[str, Value], body: _Body) -> Iterator[Op]:
        sparse = [(tensor.values.name, tensor) for tensor in graph.sparse_initializer]
        for name, tensor in [*((tensor.name, tensor) for tensor in graph.initializer), *sparse]:
            result = values[name] = Value(str(name), UNDECLARED)
            attributes = self._shared((("opset", body.opset), ("value", self._constant(tensor, name))))
            yield Op("onnx.Constant", (), (result,), attributes, node=result.name)

    def _ops(
        self,
        graph: GraphProto | FunctionProto,
        nodes: Sequence[NodeProto],
        values: dict[str, Value],
        body: _Body,
    ) -> list[Op]:
        ops: list[Op] = []
        annotations: dict[str, ValueInfoProto] | None = None
        plain = self._shared((("opset", body.opset),))
        for node in nodes:
            kind, domain, outputs = node.op_type, node.domain, node.output[:]
            label = f"{body.prefix}{node.name or f'{kind}->' + ','.join(map(str, outputs))}"
            inputs, attributes = node.input[:], plain
            regions: Sequence[Region] = ()
            callee = self._definitions.get((domain, kind, node.overload)) if self._definitions else None
            if written := node.attribute[:]:
                attributes, regions = self._attributes(written, values, body, label, callee is not None)
            name = f"onnx.{kind}" if domain in _STANDARD else f"onnx.{domain}.{kind}"
            if callee is not None:
                name, attributes = "func.call", self._call(callee, attributes)
                inputs += [""] * (len(callee.input) - len(inputs))
                outputs += [""] * (len(callee.output) - len(outputs))
            operands = self._operands(inputs, values, ops, label)
            results = [Value(str(output), UNDECLARED) for output in outputs]
            for output, result in zip(outputs, results):
                if output:
                    values[output] = result
            ops.append(Op(name, operands, results, attributes, regions, node=label))
            if name not in self._is_encoded:
                self._is_encoded[name] = (domain in _STANDARD or name == "func.call") and bool(find(name))
            if not self._is_encoded[name] and hasattr(graph, "initializer"):
                if annotations is None:
                    annotations = {info.name: info for info in (*graph.output, *graph.value_info)}
                ops += self._annotations(ops[-1], annotations)
        return ops

    def _annotations(self, op: Op, annotations: Mapping[str, ValueInfoProto]) -> list[Op]:
        """What the model declares about the results of a node that the user may choose to trust."""
        sources = {
            dim: (place, axis)
            for place, (_, shape) in enumerate(self._inputs)
            for axis, dim in enumerate(shape)
            if isinstance(dim, str)
        }
        found, inputs = [], [value for value, _ in self._inputs]
        for result in op.results:
            if (info := annotations.get(result.name)) and info.type.HasField("tensor_type"):
                dims = enumerate(declared_shape(info) or ())
                named = tuple((axis, *sources[dim]) for axis, dim in dims if dim in sources)
                attributes = {"of": op.name, "type": declared_type(info), "named": named}
                found.append(Op("onnx.annotation", (result, *inputs), (), attributes, node=op.node))
        return found

    def _operands(self, names: list[str], values: dict[str, Value], ops: list[Op], label: str) -> list[Value]:
        if "" in names and "" not in values:
            values[""] = Value("", UNDECLARED)
            ops.append(Op("onnx.omitted", (), (values[""],), {}, node=label))
        try:
            return [values[name] for name in names]
        except KeyError as missing:
            raise _Undefined(label, missing.args[0]) from None

    def _sorted(self, nodes: Sequence[NodeProto]) -> list[NodeProto]:
        """ONNX Runtime takes nodes in any order, and graph editors leave them so."""
        makers = {name: place for place, node in enumerate(nodes) for name in node.output if name}
        needs = {
            at: [makers[name] for name in _uses(node) if name in makers] for at, node in enumerate(nodes)
        }
        try:
            return [nodes[place] for place in TopologicalSorter(needs).static_order()]
        except CycleError as cycle:
            node = nodes[cycle.args[1][0]]
            raise self._error("it depends on its own result", node.name or node.op_type) from None

    def _attributes(
        self, written: list[AttributeProto], values: dict[str, Value], body: _Body, label: str, is_call: bool
    ) -> tuple[Attributes, Sequence[Region]]:
        pairs: list[tuple[str, Any]] = [("opset", body.opset)]
        graphs: list[AttributeProto] = []
        for attribute in written:
            if body.prefix and attribute.ref_attr_name:
                pairs.append((attribute.name, body.given.get(attribute.ref_attr_name)))
            elif attribute.type == AttributeProto.GRAPH:
                graphs.append(attribute)
            else:
                pairs.append((attribute.name, self._attribute(attribute, label)))
        regions = [
            self._region(g.g, [Value(str(i.name), UNDECLARED) for i in g.g.input], values, body, "onnx.yield")
            for g in sorted(graphs, key=lambda graph: graph.name != "then_branch")
        ]
        return self._shared(tuple(pairs if is_call else map(_with_element_type, pairs))), regions

    def _attribute(self, attribute: AttributeProto, label: str) -> Any:
        kind = attribute.type
        if kind in _PLAIN_ATTRIBUTES:
            return _PLAIN_ATTRIBUTES[kind](attribute)
        if kind == AttributeProto.TENSOR:
            return self._constant(attribute.t, label)
        return (
            self._constant(attribute.sparse_tensor, label) if kind == AttributeProto.SPARSE_TENSOR else None
        )

    def _constant(self, tensor: Any, label: str) -> Any:
        try:
            if hasattr(tensor, "values"):
                return self._constants.dense(tuple(tensor.dims), tensor.values.data_type, None)
            return self._constants.read(tensor)
        except ValueError as problem:
            raise self._error(f"a constant is damaged: {problem}", label) from None

    def _shared(self, pairs: tuple[tuple[str, Any], ...]) -> Attributes:
        if pairs not in self._mappings:
            self._mappings[pairs] = {name: value for name, value in pairs if value is not None}
        return self._mappings[pairs]

    def _call(self, callee: FunctionProto, given: Attributes) -> Attributes:
        """The attributes of a call to a copy of the function that has the given ones filled in."""
        key = callee.domain, callee.name, callee.overload, id(given)
        if key not in self._calls:
            name = f"{callee.name}#{len(self._calls) + 1}"
            self._calls[key] = {"callee": SymbolRef((name,))}
            defaults = {default.name: self._attribute(default, name) for default in callee.attribute_proto}
            body = _Body(self._opset(callee), {**defaults, **given}, f"{callee.name}/")
            arguments = [Value(str(argument), UNDECLARED) for argument in callee.input]
            region = self._region(callee, arguments, {}, body, "func.return")
            op = Op("func.func", (), (), {}, [region], node=name)
            results = [UNDECLARED] * len(callee.output)
            self._functions.append(Function(name, op, region, results, [{}] * len(arguments), public=False))
        return self._calls[key]

    def _error(self, problem: str, node: str | None = None) -> InputError:
        return InputError(problem, Place(self._name, node=node))


def _with_element_type(pair: tuple[str, Any]) -> tuple[str, Any]:
    """Only an operator's own name for an attribute tells that its number stands for a type."""
    name, value = pair
    return (
        (name, element_type(value)) if name in _ELEMENT_ATTRIBUTES and value and type(value) is int else pair
    )


def _uses(node: NodeProto) -> Iterator[str]:
    """The names that a node reads, also from within its graphs."""
    yield from node.input
    for attribute in node.attribute:
        graph = attribute.g
        own = {name for inner in graph.node for name in inner.output} | {info.name for info in graph.input}
        used = [*(name for inner in graph.node for name in _uses(inner)), *(o.name for o in graph.output)]
        yield from (name for name in used if name not in own)
