"""The `tensor` dialect: https://mlir.llvm.org/docs/Dialects/TensorOps/

None of these ops checks anything when it runs, so each requirement is a precondition.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported, encoding, scalar
from shapecheck.program import Type
from shapecheck.terms import (
    Int,
    Unranked,
    and_,
    build_shape,
    eq,
    extent,
    extent_from_back,
    floor_div,
    ite,
    product,
    rank,
)
from shapecheck_encodings.rules import contents, layout
from shapecheck_encodings.rules.broadcasting import same_shape, valid_extents
from shapecheck_encodings.rules.mixed_lists import filled_in
from shapecheck_encodings.rules.slicing import index_into, slice_by_size, within


def _new_shape(op: Context, sizes: Sequence[Tensor]) -> tuple[Int, ...]:
    shape = filled_in(op, op.result_type.dims or (), sizes)
    valid_extents(op.require, shape)
    return shape


def _indices(op: Context, tensor: Tensor, operands: Sequence[Tensor]) -> list[Int]:
    op.expect(len(operands) == len(tensor.dims), f"has {len(operands)} indices for rank {len(tensor.dims)}")
    indices = [operand.item for operand in operands]
    index_into(op.require, tensor.dims, indices)
    return indices


def _per_axis(op: Context, tensor: Tensor, name: str, operands: Sequence[Tensor]) -> tuple[Int, ...]:
    static = op.integers(name)
    op.expect(
        len(static) == len(tensor.dims), f"needs one entry in {name} for each of {len(tensor.dims)} axes"
    )
    return filled_in(op, static, operands)


@encoding("tensor.dim", "tensor, int -> int")
def dim(op: Context, tensor: Tensor, axis: Tensor) -> Tensor:
    """One extent. There is no counting from the back."""
    op.require(within(axis.item, rank(tensor.shape)), "shape {} has no axis {}", tensor.shape, axis.item)
    return scalar(extent(tensor.shape, axis.item))


@encoding("tensor.rank", "tensor -> int")
def rank_of(op: Context, tensor: Tensor) -> Tensor:
    """The number of dimensions."""
    return scalar(rank(tensor.shape))


@encoding("tensor.extract", "ranked, int* -> any")
def extract(op: Context, tensor: Tensor, *indices: Tensor) -> Tensor:
    """The element at an index that is in bounds."""
    entry = contents.element(op.operand_with_contents(0), _indices(op, tensor, indices))
    return op.unknown_value(op.result_type) if entry is None else scalar(entry)


@encoding("tensor.insert", "any, ranked, int* -> ranked")
def insert(op: Context, entry: Tensor, tensor: Tensor, *indices: Tensor) -> Tensor:
    """The tensor with one element replaced, at an index that is in bounds."""
    index = _indices(op, tensor, indices)
    if entry.contents is None or tensor.element.kind != "int":
        return Tensor(tensor.shape)
    old, place = op.operand_with_contents(1).contents, contents.position(tensor.dims, index)
    if isinstance(old, Unranked):
        back = rank(old) - 1 - place
        new = build_shape(rank(old), lambda at: ite(eq(at, back), entry.item, extent_from_back(old, at)))
        return Tensor(tensor.shape, new)
    return Tensor(tensor.shape, old and tuple(ite(eq(place, at), entry.item, e) for at, e in enumerate(old)))


@encoding("tensor.from_elements", "any* -> ranked")
def from_elements(op: Context, *entries: Tensor) -> Tensor:
    """The operands, in row-major order."""
    dims: Any = op.result_type.dims
    shape = (len(entries),) if len(dims) == 1 else dims
    op.expect(
        None not in shape and prod(shape) == len(entries), f"has {len(entries)} operands for {op.result_type}"
    )
    is_known = all(entry.contents is not None and entry.shape == () for entry in entries)
    return Tensor(shape, tuple(entry.item for entry in entries) if is_known else None)


@encoding("tensor.cast", "tensor -> tensor")
def cast(op: Context, tensor: Tensor) -> Tensor:
    """The same tensor, which must fit the new type. Nothing checks that it does."""
    return tensor


@encoding("tensor.bitcast", "tensor -> tensor")
def bitcast(op: Context, tensor: Tensor) -> Tensor:
    """The same shape, with the elements' bits under another type."""
    return Tensor(tensor.shape)


@encoding("tensor.empty", "int* -> ranked")
def empty(op: Context, *sizes: Tensor) -> Tensor:
    """One size for each `?`, none of them negative."""
    return Tensor(_new_shape(op, sizes))


@encoding("tensor.splat", "any, int* -> ranked")
def splat(op: Context, entry: Tensor, *sizes: Tensor) -> Tensor:
    """One element repeated, with a size for each `?`."""
    shape = _new_shape(op, sizes)
    if entry.element.kind != "int" or entry.shape != ():
        return Tensor(shape)
    if len(shape) == 1 and not isinstance(shape[0], int) and not entry.element.is_bool:
        return Tensor(shape, build_shape(shape[0], lambda _: entry.item))
    return contents.filled(shape, entry.item)


@encoding("tensor.generate", "int* -> ranked", regions=1)
def generate(op: Context, *sizes: Tensor) -> Tensor:
    """The region's result at each index, with a size for each `?`."""
    shape = _new_shape(op, sizes)
    return Tensor(shape, op.tabulate(shape, lambda index: _element_at(op, index)))


def _element_at(op: Context, index: Sequence[Int]) -> Tensor:
    yielded = op.run(0, [scalar(position) for position in index])
    op.expect(len(yielded) == 1, "must yield one element")
    op.require_valid(yielded[0])
    return yielded[0] if yielded[0].shape == () else Tensor(())


def _slice(op: Context, tensor: Tensor, groups: Sequence[Sequence[Tensor]]) -> list[tuple[Int, ...]]:
    """Offsets, sizes and strides that lie within the tensor."""
    names = ("static_offsets", "static_sizes", "static_strides")
    lists = [_per_axis(op, tensor, name, operands) for name, operands in zip(names, groups)]
    slice_by_size(op.require, tensor.dims, *lists)
    return lists


def _without_unit_dims(op: Context, sizes: Sequence[Int], declared: Type) -> tuple[Int, ...]:
    """A slice's type may leave out sizes that are written as 1."""
    dims, kept = declared.dims or (), list[Int]()
    spare = len(sizes) - len(dims)
    for size, static in zip(sizes, op.integers("static_sizes")):
        if spare > 0 and static == 1 and dims[len(kept) : len(kept) + 1] != (1,):
            spare -= 1
        else:
            kept.append(size)
    return tuple(kept)


@encoding("tensor.extract_slice", "ranked, int* -> ranked")
def extract_slice(op: Context, source: Tensor, *operands: Tensor) -> Tensor:
    """`size` elements from `offset`, `stride` apart, all within the source."""
    offsets, sizes, strides = _slice(op, source, op.segments([source, *operands], 4)[1:])
    part = contents.sliced(source, sizes, offsets, strides)
    is_vector = len(sizes) == 1 and source.element.kind == "int" and not source.element.is_bool
    if is_vector and source.contents is not None and not isinstance(sizes[0], int):
        entries, last = source.contents, offsets[0] + (sizes[0] - 1) * strides[0]
        part = Tensor(sizes, build_shape(sizes[0], lambda back: extent(entries, last - back * strides[0])))
    return contents.reshaped(part, _without_unit_dims(op, sizes, op.result_type))


def _inserted_slice(
    op: Context, source: Tensor, target: Tensor, operands: Sequence[Tensor]
) -> list[tuple[Int, ...]]:
    lists = _slice(op, target, op.segments([source, target, *operands], 5)[2:])
    same_shape(op.require, [source.shape, _without_unit_dims(op, lists[1], op.operand_types[0])])
    return lists


@encoding("tensor.parallel_insert_slice", "ranked, ranked, int* ->")
def parallel_insert_slice(op: Context, source: Tensor, target: Tensor, *operands: Tensor) -> None:
    """The slice lies within the shared destination, and has the source's shape."""
    _inserted_slice(op, source, target, operands)


@encoding("tensor.insert_slice", "ranked, ranked, int* -> ranked")
def insert_slice(op: Context, source: Tensor, target: Tensor, *operands: Tensor) -> Tensor:
    """The slice lies within the destination, and has the source's shape."""
    offsets, sizes, strides = _inserted_slice(op, source, target, operands)
    part = contents.reshaped(source, sizes)
    if not isinstance(part.contents, tuple) or target.element.kind != "int":
        return Tensor(target.shape)
    old = op.operand_with_contents(1)
    places = contents.tabulated(sizes, lambda at: [o + i * s for o, i, s in zip(offsets, at, strides)]) or ()

    def entry(index: Sequence[int]) -> Any:
        found = contents.element(old, index)
        for place, new in zip(places, part.ints) if found is not None else ():
            found = ite(and_(*map(eq, place, index)), new, found)
        return found

    return Tensor(target.shape, contents.tabulated(target.shape, entry))


def _groups(op: Context, long_rank: int, short_rank: int) -> list[Sequence[int]]:
    groups = op.attribute("reassociation", tuple)
    is_nested = all(isinstance(group, tuple) and group for group in groups)
    in_order = is_nested and [axis for group in groups for axis in group] == list(range(long_rank))
    op.expect(
        len(groups) == short_rank and (in_order or not groups), "has groups that do not match its ranks"
    )
    return list(groups)


@encoding("tensor.collapse_shape", "ranked -> ranked")
def collapse_shape(op: Context, source: Tensor) -> Tensor:
    """Each group of axes becomes one. Collapsing to rank 0 needs exactly one element."""
    groups = _groups(op, len(source.dims), len(op.result_type.dims or ()))
    shape = tuple(product([source.dims[axis] for axis in group]) for group in groups)
    return contents.reshaped(source, shape if groups else layout.reshape(op.require, source.shape, ()))


@encoding("tensor.expand_shape", "ranked, int* -> ranked")
def expand_shape(op: Context, source: Tensor, *sizes: Tensor) -> Tensor:
    """Each axis becomes a group of axes with the same product."""
    declared = op.result_type.dims or ()
    groups = _groups(op, len(declared), len(source.dims))
    if "static_output_shape" in op.source.attributes:
        shape = filled_in(op, op.integers("static_output_shape"), sizes)
        op.expect(len(shape) == len(declared), "has an output_shape of the wrong rank")
    else:
        shape = _inferred_output_shape(op, source.dims, groups, declared)
    valid_extents(op.require, shape)
    for axis, (size, group) in enumerate(zip(source.dims, groups)):
        parts = [shape[part] for part in group]
        complaint = "cannot expand axis {} of {} into {}: that makes {} elements, not {}"
        op.require(eq(product(parts), size), complaint, axis, source.dims, parts, product(parts), size)
    return contents.reshaped(source, shape if groups else layout.reshape(op.require, (), shape))


def _inferred_output_shape(
    op: Context, dims: Sequence[Int], groups: Sequence[Sequence[int]], declared: Sequence[int | None]
) -> tuple[Int, ...]:
    """Without `output_shape`, a group's one `?` takes what its static sizes leave."""
    shape: list[Int] = [1 if dim is None else dim for dim in declared]
    for size, group in zip(dims, groups):
        open_axes = [axis for axis in group if declared[axis] is None]
        if len(open_axes) > 1:
            raise Unsupported("a group has several dynamic sizes, and no output_shape gives them")
        if open_axes:
            shape[open_axes[0]] = floor_div(size, product([shape[axis] for axis in group]))
    return tuple(shape)


@encoding("tensor.reshape", "tensor, contents -> tensor")
def reshape(op: Context, source: Tensor, shape: Tensor) -> Tensor:
    """The element count stays. There is no -1 wildcard."""
    op.expect(len(shape.dims) == 1 and not shape.element.is_bool, "needs a one-dimensional shape operand")
    return contents.reshaped(source, layout.reshape(op.require, source.shape, shape.extents))


@encoding("tensor.pad", "ranked, int* -> ranked", regions=1)
def pad(op: Context, source: Tensor, *operands: Tensor) -> Tensor:
    """Each extent grows by its low and high padding, whose elements the region gives."""
    _, lows, highs = op.segments([source, *operands], 3)
    low, high = _per_axis(op, source, "static_low", lows), _per_axis(op, source, "static_high", highs)
    shape = layout.pad(op.require, source.dims, low, high)

    def padded(index: Sequence[Int]) -> Tensor:
        inner = [position - before for position, before in zip(index, low)]
        entry = contents.element(source, inner)
        kept = Tensor(()) if entry is None else scalar(entry)
        return op.branch(
            and_(*map(within, inner, source.dims)), lambda: [kept], lambda: [_element_at(op, index)]
        )[0]

    only_yields = all(len(block.ops) == 1 for block in op.source.regions[0].blocks)
    return Tensor(shape, None if only_yields and source.contents is None else op.tabulate(shape, padded))


@encoding("tensor.concat", "ranked, ranked* -> ranked")
def concat(op: Context, *parts: Tensor) -> Tensor:
    """The extents on one axis add up, and all others agree."""
    axis = op.integer("dim")
    op.expect(0 <= axis < len(parts[0].dims), f"has no axis {axis} to concatenate on")
    return contents.joined(
        op, parts, layout.concatenate(op.require, [part.dims for part in parts], axis), axis
    )
