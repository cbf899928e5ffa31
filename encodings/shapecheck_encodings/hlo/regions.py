"""Regions that an op applies to single elements, such as reducers and comparators."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapecheck.interpreter import Context, Tensor
from shapecheck.program import Op, Type
from shapecheck.terms import Bool, element_count, gt

_TOTAL = frozenset(
    f"{dialect}.{mnemonic}"
    for dialect in ("stablehlo", "mhlo")
    for mnemonic in [
        "abs",
        "add",
        "and",
        "compare",
        "convert",
        "is_finite",
        "maximum",
        "minimum",
        "multiply",
        "negate",
        "not",
        "or",
        "return",
        "select",
        "subtract",
        "xor",
    ]
)


def _cannot_fail(op: Op) -> bool:
    return op.name in _TOTAL and all(value.type.dims == () for value in (*op.operands, *op.results))


def has_elements(tensor: Tensor) -> Bool:
    return gt(element_count(tensor.shape), 0)


def on_any_elements(
    op: Context, runs: Bool, types: Sequence[Type], run: Callable[[list[Tensor]], object]
) -> None:
    """Where `runs` holds, run a computation on values of these types that we know nothing about."""

    def once() -> list[Tensor]:
        run([op.unknown_value(type) for type in types])
        return []

    op.branch(runs, once, list)


def apply_region(op: Context, number: int, takes: int, gives: int, runs: Callable[[], Bool]) -> None:
    """Hold a region to its arity, and check the ops in it wherever `runs` says that it is called."""
    region = op.source.regions[number]
    block = region.blocks[0] if len(region.blocks) == 1 and region.blocks[0].ops else None
    if block is None or len(block.arguments) != takes:
        raise op.malformed(f"needs a region of one block with {takes} arguments")
    yielded = block.ops[-1].operands
    op.expect(len(yielded) == gives, f"needs its region to return {gives} values, not {len(yielded)}")
    if not all(map(_cannot_fail, block.ops)):
        on_any_elements(
            op, runs(), [value.type for value in block.arguments], lambda given: op.run(number, given)
        )
