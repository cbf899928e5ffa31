"""An entry point's arguments as symbols, and the domain that they range over."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shapecheck.interpreter.dimensions import Dimensions, Entry
from shapecheck.interpreter.shape_arguments import shape_arguments
from shapecheck.interpreter.values import LONGEST_SHAPE, Tensor, small_count, vector
from shapecheck.program import INDEX, Function, Program, Type, Value
from shapecheck.terms import Bool, Int, Shape, element_count, eq, extents_symbol, le, symbol, unranked


class Domain(NamedTuple):
    smallest: int = 0
    """The smallest extent."""
    anything: bool = False
    """Any tensor that could exist, with any contents, rather than extents below 2^31 and valid shapes."""

    @property
    def largest(self) -> int:
        return 2**63 - 1 if self.anything else 2**31 - 1

    def __str__(self) -> str:
        if self.anything:
            return f"extents from {self.smallest}, element counts below 2^63, any rank, any integer contents"
        return f"extents from {self.smallest} to 2^31 - 1, any rank, integers over their whole type"


class Inputs(NamedTuple):
    arguments: list[Tensor]
    names: dict[str, Int]
    """Dimensions that the program or the user has named."""
    shapes: frozenset[Value]
    """The arguments that `shape` ops use as shapes."""
    facts: list[Bool]
    """What the domain says beyond the range of each symbol."""
    domain: Domain


def symbolic_inputs(
    program: Program, function: Function, domain: Domain, given: Mapping[str, Sequence[Entry]]
) -> Inputs:
    """`given` names or fixes dimensions by argument; for a `!shape.shape` or an integer, its contents."""
    dimensions = Dimensions(program, domain.smallest, domain.largest)
    declared = [
        dimensions.declare(argument, attributes, given.get(argument.name))
        for argument, attributes in zip(function.arguments, function.argument_attributes)
    ]
    shapes = shape_arguments(program, function)
    arguments = []
    for argument, places in zip(function.arguments, declared):
        dims = None if places is None else tuple(map(dimensions.size, places))
        is_shape = argument in shapes and not domain.anything
        if is_shape and places and dimensions.is_free(places[0]):
            # The length of a shape is a rank, which starts at 0 whatever the smallest extent is.
            dims = (symbol(f"len({argument.name})", 0, domain.largest),)
        arguments.append(_argument(program, domain, argument.name, argument.type, dims, is_shape))
    facts = []
    if domain.anything:
        facts = [le(element_count(tensor.shape), domain.largest) for _, tensor in named(function, arguments)]
    names = {name: dimensions.size(name) for name in dimensions.names}
    return Inputs(arguments, names, shapes, [fact for fact in facts if fact is not True], domain)


def named(function: Function, arguments: Sequence[Tensor]) -> Iterator[tuple[str, Tensor]]:
    """Each argument under its name, and each part of a tuple under a name of its own."""

    def leaves(name: str, value: Tensor) -> Iterator[tuple[str, Tensor]]:
        if not value.members:
            yield name, value
        for index, member in enumerate(value.members):
            yield from leaves(f"{name}[{index}]", member)

    for argument, value in zip(function.arguments, arguments):
        yield from leaves(argument.name, value)


def _argument(
    program: Program, domain: Domain, name: str, type: Type, dims: tuple[Int, ...] | None, is_shape: bool
) -> Tensor:
    """`dims` is the argument's shape, or the contents of a `!shape.shape` or an integer."""
    extents = (domain.smallest, domain.largest)

    def any_rank(label: str) -> Shape:
        return unranked(symbol(f"len({label})", 0, domain.largest), extents_symbol(label, *extents))

    if type.kind == "tuple":
        members = (
            _argument(
                program, domain, f"{name}[{i}]", member, _open_dims(f"{name}[{i}]", member, domain), False
            )
            for i, member in enumerate(type.members)
        )
        return Tensor((), members=tuple(members))
    if type.kind == "shape":
        return vector(any_rank(name) if dims is None else dims, INDEX)
    if type.kind == "size":
        return Tensor((), dims or (symbol(name, *extents, extent=True),), element=INDEX)
    if type.kind == "witness":
        return Tensor((), (True,), element=type)
    if type.kind == "int" and dims:
        return Tensor((), dims, element=type)
    if type.kind not in ("tensor", "value_shape"):
        dims = ()
    shape, element = any_rank(f"{name}.shape") if dims is None else dims, type.scalar
    if element.kind != "int" or program.format == "onnx":
        return Tensor(shape, element=element)
    low, high = (0, 1) if element.is_bool else element.limits
    if is_shape:
        low, high = domain.smallest, min(high, domain.largest)
    if (count := small_count(shape)) is not None:
        labels = [f"{name}[{position}]" for position in range(count)] if shape else [name]
        entries = [symbol(label, low, high, extent=is_shape) for label in labels]
        return Tensor(shape, tuple(eq(e, 1) if element.is_bool else e for e in entries), element=element)
    if dims is not None and len(dims) == 1 and not element.is_bool:
        length = dims[0]
        if not isinstance(length, int) or (is_shape and length <= LONGEST_SHAPE):
            return vector(unranked(length, extents_symbol(name, low, high, extent=is_shape)), element)
    return Tensor(shape, element=element)


def _open_dims(name: str, type: Type, domain: Domain) -> tuple[Int, ...] | None:
    if type.dims is None or type.kind != "tensor":
        return None
    return tuple(
        symbol(
            f"{name}.shape[{axis}]", domain.smallest, domain.largest if bound is None else bound, extent=True
        )
        if dim is None
        else dim
        for axis, (dim, bound) in enumerate(zip(type.dims, type.bounds or (None,) * len(type.dims)))
    )
