"""Python identifiers for the symbols of an entry point's inputs, so that printed expressions can be run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from keyword import iskeyword
from typing import Any
from unicodedata import normalize

from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.interpreter.inputs import named
from shapecheck.terms import Extents, Shape, Symbol, Unranked, show, walk

Names = dict[Symbol | Extents, str]
Listing = dict[str, list[int | str] | str]

# Printed expressions call these.
_FUNCTIONS = "all broadcast broadcastable concat drop_back len max min prod range reversed take_back"


def dimension_names(entry: EntryPoint) -> Names:
    """A name for each input symbol, in the order of the arguments, to pass to `show`.

    A name that is already an identifier stays, and `x.shape[0]` becomes `x_0`. The shape of an unranked `x`
    is the list `x_shape`, and its rank alone is no identifier, but `len(x_shape)`.
    """
    sequences = [part for part in _parts(entry) if isinstance(part, Unranked) and part.kind == "unknown"]
    lists: dict[Any, Extents] = {
        part.rank: part.args[1] for part in sequences if _is_rank_of(part.rank, part.args[1])
    }
    unknowns = [term for part in _parts(entry) for term in _unknowns(part) if term not in lists]
    names: Names = dict.fromkeys(unknowns, "")
    taken = set(_FUNCTIONS.split())
    for unknown in sorted(names, key=lambda unknown: _identifier(unknown.name) != unknown.name):
        name = _identifier(unknown.name)
        while name in taken or iskeyword(name):
            name += "_"
        taken.add(name)
        names[unknown] = name
    return names | {length: f"len({names[extents]})" for length, extents in lists.items()}


def input_sizes(entry: EntryPoint) -> list[Symbol]:
    """The symbols that are whole dimensions of ranked arguments, in order."""
    shapes = (value.shape for _, value in named(entry.function, entry.inputs.arguments))
    sizes = (size for shape in shapes if isinstance(shape, tuple) for size in shape)
    return list(dict.fromkeys(size for size in sizes if isinstance(size, Symbol)))


def has_name(size: Symbol) -> bool:
    """Whether the model or the user named this dimension."""
    return ".shape[" not in size.name


def input_shapes(entry: EntryPoint, names: Names) -> Listing:
    """Each tensor argument's shape: an integer or one symbol for each axis, or one symbol if unranked."""
    types = {argument.name: argument.type.kind for argument in entry.function.arguments}
    return {
        name: _listed(value.shape, names)
        for name, value in named(entry.function, entry.inputs.arguments)
        if types.get(name, "tensor") in ("tensor", "value_shape")
    }


def input_values(entry: EntryPoint, names: Names) -> Listing:
    """The symbols for what the integer arguments hold: one for a scalar or a list of open length."""
    listing: Listing = {}
    for name, value in named(entry.function, entry.inputs.arguments):
        if isinstance(value.contents, Unranked):
            listing[name] = _listed(value.contents, names)
        elif value.contents and value.element.kind != "witness":
            entries: Any = tuple(next(_unknowns(entry), entry) for entry in value.contents)
            listing[name] = _listed(entries, names) if value.shape else show(entries[0], names)
    return listing


def _parts(entry: EntryPoint) -> Iterator[object]:
    for _, value in named(entry.function, entry.inputs.arguments):
        for sequence in (value.shape, () if value.contents is None else value.contents):
            yield from sequence if isinstance(sequence, tuple) else (sequence,)
    yield from entry.inputs.names.values()


def _unknowns(x: object) -> Iterator[Symbol | Extents]:
    return (term for term in walk((x,)) if isinstance(term, Symbol | Extents))


def _is_rank_of(length: object, extents: Extents) -> bool:
    return isinstance(length, Symbol) and length.name == f"len({extents.name})"


def _identifier(name: str) -> str:
    # Python reads identifiers in this normal form, so two spellings of one must not both be used.
    name = normalize("NFKC", name)
    if name.isidentifier():
        return name
    name = re.sub(r"[^0-9A-Za-z_]+", "_", name.replace(".shape[", "[")).strip("_")
    return name if name.isidentifier() else f"x{name}"


def _listed(shape: Shape, names: Names) -> list[int | str] | str:
    if isinstance(shape, tuple):
        return [dim if isinstance(dim, int) else show(dim, names) for dim in shape]
    return show(shape, names)
