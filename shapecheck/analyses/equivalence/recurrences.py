"""Loops whose carried numbers have no closed form. Two that start and step alike still carry the same."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from shapecheck.interpreter.values import Tensor
from shapecheck.terms import Symbol, substitute, symbol, symbols_of


class Recurrence(NamedTuple):
    key: Hashable
    """The loop's bounds, first state and step, in terms that do not depend on the program."""
    carried: Sequence[Symbol]
    """The numbers without a closed form, in the iteration that stands for all."""


def recurrence(
    operands: Sequence[Tensor], counter: Symbol, state: Sequence[Tensor], following: Sequence[Tensor]
) -> Recurrence | None:
    """That of an `scf.for`, whose `state` starts with the loop variable.

    None unless the next state is a function of this one, the counter and the inputs.
    """
    given, current, after = (list(_parts(tensors)) for tensors in (operands, state, following))
    if any(unknown.origin != "input" for unknown in _symbols(given)):
        return None
    for first, now, then in zip(operands[3:], state[1:], following):
        if now.members or (now.contents is not None and None in (first.contents, then.contents)):
            return None
    own = [u for u in _symbols(current) if u is not counter and u.origin != "input"]
    carried = [unknown for unknown in own if isinstance(unknown, Symbol) and unknown.origin == "loop"]
    # Symbols are numbered as they are made, which is in the order of the state.
    carried.sort(key=lambda unknown: int(unknown.name.rpartition("_")[2]))
    names: dict[Any, Any] = {
        unknown: symbol(f"carried {position}", unknown.low, unknown.high, origin="loop")
        for position, unknown in enumerate([counter, *carried])
    }
    if not carried or any(u not in names and u.origin != "input" for u in _symbols([*current, *after])):
        return None
    renamed = [None if part is None else substitute(part, names) for part in (*current, *after)]
    return Recurrence((*given, *renamed), carried)


def _parts(tensors: Sequence[Tensor]) -> Iterator[Any]:
    for tensor in tensors:
        contents = None if tensor.element.kind == "float" else tensor.contents
        yield from (tensor.shape, contents, tensor.valid)


def _symbols(parts: Sequence[Any]) -> set[Any]:
    return {unknown for part in parts if part is not None for unknown in symbols_of(part)}
