"""The type that each value gets, and the type that each op needs of its operands.

MLIR's verifiers tie some types together. Where an operand's type is not the one needed, a cast goes between.
An op that no rule here covers, or that no run gets past, keeps every type that it had.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from shapecheck.analyses.refining.constants import BRANCHES, CALLS, Constants
from shapecheck.analyses.rewrites import blocks_of
from shapecheck.analyses.values.dependencies import functions_named
from shapecheck.interpreter.registry import find
from shapecheck.program import DYNAMIC, Block, DialectAttribute, Function, Op, Type, Value, walk
from shapecheck.rewriting.types import are_compatible, common, tuple_of, with_dims

_HLO = ("stablehlo", "mhlo", "chlo")
_YIELDING = ("shape.assuming", "scf.execute_region", *BRANCHES)
_TOLERANT = tuple(f"tensor.{name}" for name in ("cast", "concat", "dim", "extract", "pad", "rank"))
_INFERRED = ("shape.meet", "shape.min", "shape.max", "shape.debug_print")
_RETURNS = ("func.return", "stablehlo.return", "mhlo.return")


class Plan:
    def __init__(self, constants: Constants, functions: Sequence[Function]) -> None:
        self.types: dict[Value, Type] = {}
        self.needs: dict[Op, list[Type | None]] = {}
        """For each op whose types may change. None takes the operand as it comes."""
        self.sizes: dict[Op, dict[int, int]] = {}
        """Size operands, by position, whose place a static dimension takes."""
        self.returns: dict[Function, list[Type]] = {}
        self._constants = constants
        self._known = constants.type
        for function in functions:
            self._signature(function)
        for function in functions:
            assert function.body is not None
            for op in walk(function.body):
                if op in constants.reached:
                    self._op(op, function)

    def type(self, value: Value) -> Type:
        return self.types.get(value, value.type)

    def _signature(self, function: Function) -> None:
        assert function.body is not None
        self.types.update((argument, self._known(argument)) for argument in function.arguments)
        exits = [block.ops[-1] for block in function.body.blocks if not block.ops[-1].successors]
        self.returns[function] = declared = list(function.result_types)
        if exits and all(op.name in _RETURNS and _declared(op.operands) == declared for op in exits):
            columns = zip(*(op.operands for op in exits))
            self.returns[function] = [self._common(column) for column in columns]
            self.needs.update((op, [*self.returns[function]]) for op in exits)

    def _common(self, values: Sequence[Value]) -> Type:
        return common(values[0].type, [self._known(value) for value in values])

    def _set(self, op: Op, results: Sequence[Type], needs: Sequence[Type | None] = ()) -> None:
        """`needs` are those of the first operands."""
        self.types.update(zip(op.results, results))
        self.needs[op] = [*needs, *[None] * (len(op.operands) - len(needs))]

    def _op(self, op: Op, function: Function) -> None:
        dialect = op.name.partition(".")[0]
        name = f"hlo{op.name[len(dialect) :]}" if dialect in _HLO else op.name
        results = [self._known(result) for result in op.results]
        if find(op.name) is None or name in _INFERRED:
            return
        if op.name in CALLS:
            self._call(op, function)
        elif op.name in _YIELDING:
            self._yielding(op, results)
        elif name in ("scf.for", "scf.while", "shape.reduce", "hlo.while"):
            self._loop(op, name)
        elif name == "hlo.tuple":
            members = [self.type(operand) for operand in op.operands]
            self._set(op, [tuple_of(members)], members)
        elif name == "hlo.set_dimension_size":
            self._set(op, results, [self._with_open_axis(op.operands[0], op.attributes["dimension"])])
        elif name == "hlo.custom_call" and op.attributes.get("output_operand_aliases"):
            self._aliasing(op, results)
        elif name == "hlo.optimization_barrier":
            self._set(op, results, results)
        elif name == "arith.select" and op.operands[0].type.kind != "tensor":
            either = self._common([*op.operands[1:], *op.results])
            self._set(op, [either], [None, either, either])
        elif dialect in ("arith", "math") or name in ("tensor.bitcast", "tensor.insert"):
            self._elementwise(op, results)
        elif name in _TOLERANT or (dialect in (*_HLO, "shape") and _stands_alone(op)):
            self._set(op, results)
        elif dialect == "tensor":
            self._tensor(op, name.partition(".")[2], results)

    def _with_open_axis(self, value: Value, axis: int) -> Type:
        """A static size would be taken for the bound of that axis."""
        declared, dims = value.type.dims, self.type(value).dims
        if declared is None or dims is None:
            return value.type
        return with_dims(value.type, (*dims[:axis], declared[axis], *dims[axis + 1 :]))

    def _aliasing(self, op: Op, results: list[Type]) -> None:
        """A result that takes over an operand's buffer has its type."""
        needs: list[Type | None] = [None] * len(op.operands)
        for alias in op.attributes["output_operand_aliases"]:
            fields = alias.body if isinstance(alias, DialectAttribute) else None
            if not isinstance(fields, dict) or any(type.kind == "tuple" for type in results):
                return
            index, output = fields.get("operand_index", 0), (fields.get("output_tuple_indices") or (0,))[0]
            if index not in range(len(needs)) or output not in range(len(results)):
                return
            operand, result = op.operands[index], op.results[output]
            if operand.type != result.type or needs[index]:
                return
            needs[index] = results[output] = self._common([operand, result])
        self._set(op, results, needs)

    def _call(self, op: Op, caller: Function) -> None:
        callee = next(functions_named(self._constants.program, op, caller), None)
        if callee in self.returns:
            self._set(op, self.returns[callee], [self.type(argument) for argument in callee.arguments])

    def _elementwise(self, op: Op, results: list[Type]) -> None:
        if results and all(result.dims == results[0].dims for result in results):
            self._set(op, results, [with_dims(operand.type, results[0].dims) for operand in op.operands])

    def _yielding(self, op: Op, results: list[Type]) -> None:
        blocks = blocks_of(op)
        leaving = [block for block in blocks if not block.ops[-1].successors]
        if any(_declared(block.ops[-1].operands) != _declared(op.results) for block in leaving):
            return
        for block in leaving:
            results = self._admitting(results, block, block.ops[-1].operands)
        self._set(op, results)
        for block in leaving:
            self._set(block.ops[-1], (), results)

    def _admitting(self, types: list[Type], block: Block, yielded: Sequence[Value]) -> list[Type]:
        """A block that never ends may yield other shapes than all that do, and no cast could mend that."""
        ends = (block.ops[-2] if len(block.ops) > 1 else block) in self._constants.reached
        return [
            type
            if ends and are_compatible(type, self._known(value))
            else common(value.type, [type, self._known(value)])
            for type, value in zip(types, yielded)
        ]

    def _loop(self, op: Op, name: str) -> None:
        """Each carried value has one type: on the way in, in each iteration, and on the way out."""
        blocks = blocks_of(op)
        if len(blocks) != len(op.regions):
            return
        first, last, count = blocks[0], blocks[-1], len(op.results)
        # Each circuit is the ops that pass values on, the blocks that take them, and the results that do.
        circuits = [([op, last.ops[-1]], blocks, op.results, count)]
        if name == "scf.while":
            circuits = [
                ([op, last.ops[-1]], [first], (), len(op.operands)),
                ([first.ops[-1]], [last], op.results, count),
            ]
        changes: list[tuple[Sequence[Value], list[Type]]] = []
        needs: dict[Op, list[Type | None]] = {}
        for senders, takers, results, size in circuits:
            rows = [results] * bool(results) + [_last(block.arguments, size) for block in takers]
            sent = [_last(sender.operands, size) for sender in senders]
            if any(_declared(row) != _declared(rows[0]) for row in (*rows, *sent)):
                return
            seen = [results] * bool(results)
            seen += [_last(block.arguments, size) for block in takers if block in self._constants.reached]
            types = [self._common(column) for column in zip(*seen)] if seen else _declared(rows[0])
            types = self._admitting(types, last if len(senders) > 1 else first, sent[-1])
            changes += [(row, types) for row in rows]
            needs |= {sender: [*[None] * (len(sender.operands) - size), *types] for sender in senders}
        self.needs |= needs
        for row, types in changes:
            self.types.update(zip(row, types))

    def _tensor(self, op: Op, name: str, results: list[Type]) -> None:
        result = results[0] if results else None
        if result is None or result.dims is None:
            return
        offsets = op.attributes.get("static_offsets", ())
        skipped = offsets.count(DYNAMIC)
        if name in ("empty", "generate", "splat"):
            self._set(op, results)
            self._fix_sizes(op, op.results[0].type, result, int(name == "splat"))
        elif name == "reshape":
            self._set(op, results, [None, with_dims(op.operands[1].type, (len(result.dims),))])
        elif name == "collapse_shape":
            source = self.type(op.operands[0])
            self._set(op, [_collapsed(op, source, op.results[0])], [source])
        elif name == "expand_shape":
            self._set(op, results, [_collapsed(op, result, op.operands[0])])
            self._fix_sizes(op, op.results[0].type, result, 1)
        elif name == "extract_slice" and _start_inside(offsets, self.type(op.operands[0])):
            self._set(op, results)
            self._fix_sizes(op, op.results[0].type, result, 1 + skipped)
        elif name == "insert_slice" and _start_inside(offsets, result):
            source = self.type(op.operands[0])
            self._set(op, results, [source, result])
            self._fix_sizes(op, op.operands[0].type, source, 2 + skipped)

    def _fix_sizes(self, op: Op, declared: Type, refined: Type, first: int) -> None:
        """From `first` on, one operand gives each `?` of the declared type."""
        sizes = [new for old, new in zip(declared.dims or (), refined.dims or ()) if old is None]
        positions = range(first, len(op.operands))
        if fixed := {position: size for position, size in zip(positions, sizes) if size is not None}:
            self.sizes[op] = fixed


def _declared(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]


def _last(values: Sequence[Value], count: int) -> Sequence[Value]:
    return values[len(values) - count :]


def _stands_alone(op: Op) -> bool:
    """Whether the op's types are tied neither to its regions' nor, by aliasing, to each other."""
    arguments = [value for block in blocks_of(op) for value in block.arguments]
    exits = [block.ops[-1] for block in blocks_of(op) if block.ops]
    inner = [*arguments, *(value for exit in exits for value in exit.operands)]
    return all(value.type.dims == () for value in inner) and not op.attributes.get("output_operand_aliases")


def _collapsed(op: Op, expanded: Type, collapsed: Value) -> Type:
    dims = expanded.dims or ()
    groups = [[dims[axis] for axis in group] for group in op.attributes["reassociation"]]
    sizes = [[size for size in group if size is not None] for group in groups]
    return with_dims(
        collapsed.type, tuple(prod(s) if s == group else None for s, group in zip(sizes, groups))
    )


def _start_inside(offsets: Sequence[int], whole: Type) -> bool:
    """An empty slice may start at the very end, but MLIR's verifier refuses that of a static dimension."""
    return all(dim is None or offset < dim for offset, dim in zip(offsets, whole.dims or ()))
