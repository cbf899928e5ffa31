"""Control flow, tuples and ops that pass their operands on."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.program import SymbolRef
from shapecheck.terms import Bool, eq
from shapecheck_encodings.hlo.reading import entries_of, hlo, require_shape

State = list[Tensor]


def truth_of(op: Context, given: Sequence[Tensor]) -> Bool:
    op.expect(len(given) == 1 and given[0].element.is_bool, "needs one condition of i1")
    require_shape(op, given[0], (), "the condition")
    return op.with_contents(given[0]).truth


@hlo("if", "integers -> any*", regions=2)
def if_(op: Context, condition: Tensor) -> State:
    """One region or the other."""
    return op.branch(truth_of(op, [condition]), lambda: op.run(0), lambda: op.run(1))


@hlo("case", "integers -> any*", regions=None)
def case(op: Context, selector: Tensor) -> State:
    """The region with that index, or the last one for an index out of range."""
    (index,), last = entries_of(op, selector, (), "the index"), len(op.source.regions) - 1
    op.expect(last >= 0, "needs at least one branch")

    def from_branch(number: int) -> State:
        if number == last:
            return op.run(last)
        return op.branch(eq(index, number), lambda: op.run(number), lambda: from_branch(number + 1))

    return from_branch(0)


@hlo("while", "any* -> any*", regions=2)
def while_(op: Context, *initial: Tensor) -> State:
    """The body, for as long as the condition holds."""

    def body(carried: State) -> State:
        given = op.run(1, carried)
        op.expect(len(given) == len(initial), f"returns {len(given)} values, but carries {len(initial)}")
        return given

    return op.loop(initial, lambda carried: (truth_of(op, op.run(0, carried)), carried), body)


@hlo("composite", "any* -> any*", regions=None)
def composite(op: Context, *operands: Tensor) -> State:
    """A call of its decomposition."""
    return op.call(op.attribute("decomposition", SymbolRef), operands)


@encoding("mhlo.fusion", "any* -> any*", regions=1)
def fusion(op: Context, *operands: Tensor) -> State:
    """The region, on the operands."""
    return op.run(0, operands)


@hlo("tuple", "any* -> any")
def tuple_(op: Context, *members: Tensor) -> Tensor:
    """The operands as one value."""
    return Tensor((), members=members)


@hlo("get_tuple_element", "any -> any")
def get_tuple_element(op: Context, whole: Tensor) -> Tensor:
    """One member of a tuple."""
    index = op.integer("index")
    op.expect(0 <= index < len(whole.members), f"has no member {index} in {op.operand_types[0]}")
    return whole.members[index]


@hlo("optimization_barrier", "any* -> any*")
@encoding(["mhlo.copy", "mhlo.domain"], "any -> any")
@encoding(["sdy.sharding_constraint", "sdy.reshard", "sdy.propagation_barrier"], "tensor -> tensor")
def unchanged(op: Context, *operands: Tensor) -> State:
    """The operands, unchanged."""
    return list(operands)


@encoding("mhlo.add_dependency", "any, any -> any")
def add_dependency(op: Context, operand: Tensor, token: Tensor) -> Tensor:
    """The operand, unchanged."""
    return operand


@encoding("stablehlo.async_start", "any* -> any", regions=1)
def async_start(op: Context, *operands: Tensor) -> Tensor:
    """A future of what the region gives."""
    blocks = op.source.regions[0].blocks
    given = op.run(0, operands if blocks and blocks[0].arguments else ())
    return Tensor((), element=op.result_type, members=tuple(given))


@encoding("stablehlo.async_done", "any -> any*")
def async_done(op: Context, future: Tensor) -> State:
    """The values that a future stands for."""
    if not future.members:
        raise Unsupported("the op that started it is not in sight")
    return list(future.members)
