"""Find the arguments that `shape` ops use as shapes, since those are taken to hold valid ones."""

from __future__ import annotations

from collections import defaultdict

from shapecheck.interpreter.registry import find
from shapecheck.program import Function, Op, Program, SymbolRef, Value, walk


def shape_arguments(program: Program, entry: Function) -> frozenset[Value]:
    candidates = [
        argument
        for argument in entry.arguments
        if argument.type.scalar.kind == "int" and len(argument.type.dims or ()) == 1
    ]
    if not candidates:
        return frozenset()
    used: list[Value] = []
    copied_from: dict[Value, list[Value]] = defaultdict(list)
    pending, seen = [entry], {entry}
    while pending:
        function = pending.pop()
        for op in walk(function.body) if function.body else ():
            if op.name.startswith("shape.") and (found := find(op.name)):
                kinds = found.signature.operands.spread(len(op.operands)) or ()
                used += [operand for operand, allowed in zip(op.operands, kinds) if "shape" in allowed]
            symbol = op.attributes.get("callee")
            callee = program.resolve(symbol, function) if isinstance(symbol, SymbolRef) else None
            if callee and callee not in seen:
                seen.add(callee)
                pending.append(callee)
            for copy, original in _copies(op, callee):
                copied_from[copy].append(original)
    shapes = set(used)
    while used:
        originals = [value for value in copied_from.get(used.pop(), ()) if value not in shapes]
        shapes.update(originals)
        used += originals
    return frozenset(shapes.intersection(candidates))


def _copies(op: Op, callee: Function | None) -> list[tuple[Value, Value]]:
    """Pairs of a value and one that is passed into it unchanged."""
    if op.name == "tensor.cast":
        return list(zip(op.results, op.operands))
    if op.name == "arith.select":
        return [(op.results[0], arm) for arm in op.operands[1:]]
    regions = [callee.body] if callee and callee.body else op.regions
    blocks = [region.blocks[0] for region in regions if region.blocks and region.blocks[0].ops]
    if not callee and op.name.partition(".")[0] not in ("scf", "shape"):
        return []
    pairs: list[tuple[Value, Value]] = []
    if op.name == "scf.while" and len(blocks) == 2:
        (before, after), passed = blocks, blocks[0].ops[-1].operands[1:]
        pairs += [*zip(before.arguments, op.operands), *zip(before.arguments, after.ops[-1].operands)]
        return [*pairs, *zip(after.arguments, passed), *zip(op.results, passed)]
    for block in blocks:
        # Carried values come last among a loop's operands, its block's arguments and what it yields.
        pairs += zip(reversed(block.arguments), reversed(op.operands))
        pairs += zip(reversed(op.results), reversed(block.ops[-1].operands))
        if op.name == "scf.for":
            pairs += zip(block.arguments[1:], block.ops[-1].operands)
    return pairs
