"""What MLIR demands of regions: terminators, labels, and the types that flow in and out."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.program import INDEX, Block, Op, Type, Value
from shapecheck.readers.mlir import dialects
from shapecheck.readers.mlir.cursor import Malformed, Use, counted
from shapecheck.readers.mlir.types import inputs_and_results, is_function, joined, same_types

TERMINATORS = frozenset(
    {
        *("func.return", "shape.return", "stablehlo.return", "mhlo.return"),
        *("shape.yield", "shape.assuming_yield", "tensor.yield"),
        *("scf.yield", "scf.condition", "scf.reduce.return", "scf.forall.in_parallel"),
        *("cf.br", "cf.cond_br", "cf.switch"),
    }
)
FUNCTIONS = ("func.func", "shape.func")
_CONTAINERS = ("builtin.module", "shape.function_library")
_UNTERMINATED = (*_CONTAINERS, "scf.forall.in_parallel")
# The regions that each op has, if their number is fixed, and the op that passes its results out of them.
_YIELDS = {
    "shape.assuming": (1, "shape.assuming_yield"),
    "shape.reduce": (1, "shape.yield"),
    "scf.if": (2, "scf.yield"),
    "scf.for": (1, "scf.yield"),
    "scf.execute_region": (1, "scf.yield"),
    "scf.index_switch": (None, "scf.yield"),
}


def is_isolated(name: str) -> bool:
    return name in FUNCTIONS or name in _CONTAINERS


def is_ordered(name: str) -> bool:
    """Whether values must be defined before their uses in this op's regions. An unknown op may be a graph."""
    return name not in _CONTAINERS and dialects.is_known(name)


def ends_in_terminator(block: Block) -> bool:
    # Until 2023, scf.reduce stood before its block's terminator, so it is not among those that must be last.
    name = block.ops[-1].name if block.ops else ""
    return name in TERMINATORS or name.endswith(("yield", "scf.reduce"))


def check_labels(blocks: list[Block], jumps: list[Use], start: int) -> None:
    labels: set[str] = set()
    for block in blocks:
        if block.label in labels:
            raise Malformed(f"^{block.label} is already defined", block.ops[0].start if block.ops else start)
        labels.add(block.label)
    for label, offset in jumps:
        if label not in labels:
            raise Malformed(f"^{label} is not defined in this region", offset)
        if label == blocks[0].label:
            raise Malformed(f"^{label} is an entry block, which nothing may jump to", offset)


def check(op: Op) -> None:
    if op.regions and op.name not in _UNTERMINATED and dialects.is_known(op.name):
        for region in op.regions:
            for block in region.blocks:
                if not ends_in_terminator(block) and (not block.ops or dialects.is_known(block.ops[-1].name)):
                    offset = block.ops[-1].start if block.ops else region.start
                    raise Malformed(f"this block of {op.name} does not end with a terminator", offset)
    if op.name in _YIELDS:
        _check_yields(op, *_YIELDS[op.name])
    elif op.name in FUNCTIONS:
        _check_function(op)
    elif op.name in _UNTERMINATED:
        _check_regions(op, 1)
    elif op.name == "scf.while":
        _check_while(op)


def _types(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]


def _match(what: str, values: Sequence[Value], whose: str, wanted: Sequence[Type], offset: int) -> None:
    if not same_types(_types(values), wanted):
        raise Malformed(f"{what} ({joined(_types(values))}), but {whose} ({joined(wanted)})", offset)


def _check_regions(op: Op, count: int) -> None:
    if len(op.regions) != count:
        raise Malformed(f"{op.name} needs {counted(count, 'region')}, not {len(op.regions)}", op.start)


def _exits(op: Op, blocks: Sequence[Block], terminator: str) -> list[Op]:
    """The ops that leave these blocks, which must be `terminator` unless they are jumps or unknown."""
    exits = []
    for block in blocks:
        last = block.ops[-1]
        if last.name == terminator:
            exits.append(last)
        elif dialects.is_known(last.name) and not last.successors:
            raise Malformed(f"this block of {op.name} must end with {terminator}", last.start)
    return exits


def _entry(op: Op, region: int) -> Block:
    if not op.regions[region].blocks:
        raise Malformed(f"this region of {op.name} cannot be empty", op.regions[region].start)
    return op.regions[region].blocks[0]


def _check_yields(op: Op, regions: int | None, terminator: str) -> None:
    _check_regions(op, regions or len(op.regions) or 1)
    results = _types(op.results)
    for number, region in enumerate(op.regions):
        if op.name == "scf.if" and number and not region.blocks:
            if results:
                raise Malformed("an scf.if with results needs an else region", op.start)
            continue
        _entry(op, number)
        for last in _exits(op, region.blocks, terminator):
            _match(f"{terminator} gives", last.operands, f"{op.name} has results", results, last.start)
    if op.name == "scf.for":
        _match("scf.for starts with", op.operands[3:], "has results", results, op.start)
        counter = _types(op.operands[:1]) or [INDEX]
        _match("the body takes", _entry(op, 0).arguments, "scf.for passes", counter + results, op.start)


def _check_while(op: Op) -> None:
    _check_regions(op, 2)
    inputs, results = _types(op.operands), _types(op.results)
    before, after = _entry(op, 0), _entry(op, 1)
    _match("the first region takes", before.arguments, "scf.while starts with", inputs, op.start)
    _match("the second region takes", after.arguments, "scf.while has results", results, op.start)
    for last in _exits(op, [before], "scf.condition"):
        _match("scf.condition passes", last.operands[1:], "scf.while has results", results, last.start)
    for last in _exits(op, [after], "scf.yield"):
        _match("scf.yield gives", last.operands, "scf.while starts with", inputs, last.start)


def _check_function(op: Op) -> None:
    _check_regions(op, 1)
    name, type = op.attributes.get("sym_name"), op.attributes.get("function_type")
    if not isinstance(name, str) or not isinstance(type, Type) or not is_function(type):
        raise Malformed(f"{op.name} needs a sym_name and a function_type", op.start)
    inputs, results = inputs_and_results(type)
    blocks = op.regions[0].blocks
    if blocks:
        _match("the body takes", blocks[0].arguments, f"@{name} takes", inputs, op.start)
    # MLIR lets HLO's own return end a function, and does not check its types there.
    plain = [block for block in blocks if not block.ops[-1].name.endswith("hlo.return")]
    for last in _exits(op, plain, op.name.replace(".func", ".return")):
        _match("this returns", last.operands, f"@{name} returns", results, last.start)
