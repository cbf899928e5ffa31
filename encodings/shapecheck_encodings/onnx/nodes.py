"""What all ONNX operators share: optional inputs and outputs, and ranks that depend on sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, TypeVar

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding
from shapecheck.program import UNDECLARED, Type
from shapecheck.terms import Bool, Shape, Unranked, rank, symbols_of
from shapecheck_encodings.onnx.elements import as_computed, as_data, follows_from_sizes, unpadded_of
from shapecheck_encodings.onnx.positions import KEEP_POSITIONS, carried_through

Rule = TypeVar("Rule", bound=Callable[..., Any])

OMITTED = Type("other", "omitted")


@encoding("onnx.omitted", "-> any")
def omitted(op: Context) -> Tensor:
    """Stands for an optional input that a node leaves out."""
    return Tensor((), element=OMITTED)


def operator(names: str, *, regions: int = 0, sets_origin: bool = False) -> Callable[[Rule], Rule]:
    """Register `rule(op, *inputs)` for each of the operators named.

    An input that is left out arrives as None. The rule returns every output that the operator can have. An
    output has the first input's element type unless it says otherwise, and follows from sizes if all inputs
    do, unless the rule `sets_origin` itself.
    """

    def register(rule: Rule) -> Rule:
        code = rule.__code__
        named, is_variadic = code.co_argcount - 1, bool(code.co_flags & 4)
        allows_gaps = is_variadic and "None" in rule.__annotations__[code.co_varnames[code.co_argcount]]
        needed = named - len(rule.__defaults__ or ())

        @wraps(rule)
        def run(op: Context, *operands: Tensor) -> list[Tensor]:
            inputs = [None if operand.element is OMITTED else operand for operand in operands]
            if len(inputs) > named and not is_variadic:
                raise op.malformed(f"takes at most {named} inputs, but has {len(inputs)}")
            if None in inputs and None in inputs[: needed if allows_gaps or not is_variadic else None]:
                raise op.malformed("leaves out an input that it needs")
            results, wanted = _by_rank(op, rule, inputs), len(op.source.results)
            given = [each for each in inputs if each]
            is_computed = not sets_origin and all(map(follows_from_sizes, given))
            element = given[0].element if given else UNDECLARED
            results = [_completed(op, result, element, is_computed) for result in results[:wanted]]
            if results and not is_computed and op.name in KEEP_POSITIONS and _may_hold_positions(op, given):
                return [carried_through(op, inputs, results[0], partial(_by_rank, op, rule))]
            return results

        kinds = ["any"] * needed + ["any*"] * (is_variadic or named > needed)
        encoding([f"onnx.{name}" for name in names.split()], f"{', '.join(kinds)} -> any*", regions=regions)(
            run
        )
        return rule

    return register


def _may_hold_positions(op: Context, inputs: Sequence[Tensor]) -> bool:
    return any(map(unpadded_of, inputs)) or op.name == "onnx.Concat"


def _completed(op: Context, result: Tensor, element: Type, is_computed: bool) -> Tensor:
    if result.element is UNDECLARED:
        result = result._replace(element=element)
    return as_computed(op, result) if is_computed else as_data(op, result)


def _by_rank(op: Context, rule: Callable[..., Any], inputs: Sequence[Tensor | None]) -> list[Tensor]:
    """Apply the rule, once for each rank where an If or a Squeeze has left a choice of them."""
    for each in inputs:
        if each and (choice := _choice(each.shape) or _choice(each.contents)):
            condition = choice[0]
            then, otherwise = ([t and _chosen(t, condition, arm) for t in inputs] for arm in (1, 2))
            return op.branch(
                condition, partial(_by_rank, op, rule, then), partial(_by_rank, op, rule, otherwise)
            )
    try:
        returned = rule(op, *inputs)
    except Unsupported:
        # The op that was not followed has been reported, and all that comes after it need not be.
        if op.machine.mode.trusted or not any(each and _is_opaque(each) for each in inputs):
            raise
        return [op.machine.unknowns.value(op.source, UNDECLARED, "opaque") for _ in op.source.results]
    return [returned] if isinstance(returned, Tensor) else list(returned)


def _choice(sequence: object) -> tuple[Any, ...] | None:
    return sequence.args if isinstance(sequence, Unranked) and sequence.kind == "select" else None


def _chosen(tensor: Tensor, condition: Bool, arm: int) -> Tensor:
    def picked(choice: tuple[Any, ...]) -> Shape:
        shape: Shape = choice[arm]
        return shape.args if isinstance(shape, Unranked) and shape.kind == "literal" else shape

    if (choice := _choice(tensor.shape)) and choice[0] is condition:
        return tensor._replace(shape=picked(choice))
    if (choice := _choice(tensor.contents)) and choice[0] is condition:
        return tensor._replace(shape=(rank(picked(choice)),), contents=picked(choice))
    return tensor


def _is_opaque(tensor: Tensor) -> bool:
    return any(unknown.origin == "opaque" for unknown in symbols_of(tensor.shape))
