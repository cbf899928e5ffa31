"""Which parts of two functions' results are compared, and when they are the same."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from shapecheck.analyses.equivalence.alignment import same_contents
from shapecheck.analyses.equivalence.walks import Walk
from shapecheck.interpreter.values import Tensor
from shapecheck.program import INDEX, Type
from shapecheck.requirements import describe
from shapecheck.terms import Bool, and_, iff, implies, rank, same_shape, symbols_of

_HOLD_ERRORS = ("shape", "size", "value_shape")
_NUMBERS = ("int", "size", "witness", "shape")


class Returned(NamedTuple):
    """A result, or one member of a result that is a tuple."""

    position: int
    type: Type
    known: Tensor


def returned_by(walk: Walk) -> dict[str, Returned]:
    """The results by their labels, which pair them: names in ONNX, and otherwise positions."""
    function, results = walk.entry.function, walk.trace.results or ()
    if walk.program.format == "onnx":
        labels = [f"output {name}" for name, _ in function.op.attributes["outputs"]]
    else:
        labels = [f"result {position}" for position in range(len(results))]

    def leaves(label: str, result: Returned) -> Iterator[tuple[str, Returned]]:
        position, type, known = result
        if not known.members:
            yield label, result
        for index, member in enumerate(known.members):
            inner = Returned(position, type.members[index] if type.members else type, member)
            yield from leaves(f"{label}[{index}]", inner)

    every = map(Returned, range(len(results)), function.result_types, results)
    return dict(leaf for label, result in zip(labels, every) for leaf in leaves(label, result))


def holding_sizes(walk: Walk) -> frozenset[str]:
    """The labels of the results whose contents are compared.

    These are integers, shapes and extent tensors, and other integer vectors that no tensor data flows into.
    """
    entry = walk.entry
    data = {
        unknown
        for argument, value in zip(entry.function.arguments, entry.inputs.arguments)
        if argument.type.kind == "tensor" and value.shape != () and argument not in entry.inputs.shapes
        for unknown in symbols_of(() if value.contents is None else value.contents) - symbols_of(value.shape)
        if value.element != INDEX
    }

    def holds_sizes(result: Returned) -> bool:
        _, type, known = result
        if type.kind in _NUMBERS or (type.element == INDEX and len(type.dims or ()) == 1):
            return True
        if known.contents is None or known.element.kind != "int" or rank(known.shape) not in (0, 1):
            return False
        return not any(u in data or u.origin in ("data", "opaque") for u in symbols_of(known.contents))

    return frozenset(label for label, result in returned_by(walk).items() if holds_sizes(result))


def same_result(before: Returned | None, after: Returned | None, with_contents: bool) -> Bool:
    """An error equals only an error, while poison may be replaced by anything."""
    if before is None or after is None:
        return False
    left, right = before.known, after.known
    same = same_shape(left.shape, right.shape)
    if with_contents and left.contents is not None and right.contents is not None:
        same = and_(same, same_contents(left, right))
    if before.type.kind in _HOLD_ERRORS:
        return and_(iff(left.valid, right.valid), implies(left.valid, same))
    if with_contents or after.type.kind in _HOLD_ERRORS:
        return implies(left.valid, and_(right.valid, same))
    return same


def labels_of(before: Walk, left: Sequence[str], right: Sequence[str]) -> list[str]:
    """The results to compare. A model may gain outputs, which its callers need not ask for."""
    return list(left if before.program.format == "onnx" else dict.fromkeys([*left, *right]))


def described(result: Returned | None, with_contents: bool) -> str:
    if result is None:
        return "missing"
    known = result.known
    if known.valid is False:
        return "an error" if result.type.kind in _HOLD_ERRORS else "poison"
    if (with_contents or result.type.kind in _NUMBERS) and known.contents is not None:
        contents: Any = known.contents
        return describe(contents[0] if known.shape == () else contents)
    is_tensor = result.type.kind in ("tensor", "value_shape", "undeclared")
    return f"shape {describe(known.shape)}" if is_tensor else f"a value of {result.type}"
