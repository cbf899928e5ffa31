"""Operators that move elements around: reshape, join, split, repeat and pad."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.interpreter.values import small_count
from shapecheck.requirements import Requirements
from shapecheck.terms import (
    Int,
    Shape,
    and_,
    ceil_div,
    eq,
    floor_div,
    floor_mod,
    ge,
    gt,
    implies,
    ite,
    le,
    lt,
    maximum,
    minimum,
    ne,
    or_,
    product,
    select_shape,
    total,
)
from shapecheck_encodings.onnx.elements import (
    Index,
    Pattern,
    as_data,
    entry,
    follows_from_sizes,
    generated,
    rearranged,
    reshaped,
    trues_of,
    unbroadcast,
    with_trues,
)
from shapecheck_encodings.onnx.elementwise import broadcast_of, shared_element
from shapecheck_encodings.onnx.indices import is_filled
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import (
    axes_of,
    axis_of,
    decided,
    exact_quotient,
    greatest,
    integers,
    listed,
    ranked,
    replaced,
    require_single,
)
from shapecheck_encodings.rules import contents, layout
from shapecheck_encodings.rules.broadcasting import valid_extents
from shapecheck_encodings.rules.gather import interleaved, without
from shapecheck_encodings.rules.window import splits_evenly

_MOST_OPEN_AXES = 6


@operator("Reshape")
def reshape(op: Context, data: Tensor, shape: Tensor) -> Tensor:
    """The element count stays. A 0 copies an extent unless `allowzero`, and one -1 takes the rest."""
    dims, copies = data.dims, not op.integer("allowzero", 0)
    ranked(op, shape, "the shape", 1)
    wanted = listed(op, shape)
    sizes, open_axes = list(wanted), {}
    for axis, size in enumerate(wanted):
        if op.known(gt(size, 0)):
            continue
        op.require(ge(size, -1), "cannot reshape {} to {}: axis {} is {}", dims, wanted, axis, size)
        if copies and axis < len(dims):
            sizes[axis] = ite(eq(size, 0), dims[axis], size)
        elif copies:
            op.require(ne(size, 0), "cannot reshape {} to {}: it has no axis {} to copy", dims, wanted, axis)
        if (is_open := decided(op, eq(size, -1))) is not False:
            open_axes[axis] = is_open
    if not open_axes:
        layout.reshape(op.require, dims, tuple(sizes))
        # A size that could have been 0 often cannot be, once the element counts agree.
        proves = op.machine.prover.proves
        plain = [
            own if own != size and own != 0 and proves(gt(own, 0)) else size
            for own, size in zip(wanted, sizes)
        ]
        return reshaped(op, data, tuple(plain))
    count = total([ite(is_open, 1, 0) for is_open in open_axes.values()])
    op.require(le(count, 1), "cannot reshape {} to {}: only one extent may be -1", dims, wanted)
    others = [ite(open_axes.get(axis, False), 1, size) for axis, size in enumerate(sizes)]
    rest = _left_over(op, dims, others, wanted, count)
    result = tuple(ite(open_axes.get(axis, False), rest, size) for axis, size in enumerate(sizes))
    if count != 1:
        layout.reshape(op.require, dims, result)
    return reshaped(op, data, result)


def _left_over(op: Context, dims: Index, others: list[Int], wanted: Index, count: Int) -> Int:
    """The extent that a -1 stands for, where `count` is 1."""
    above, below = list(dims), []
    for size in others:
        if size in above and op.known(gt(size, 0)):
            above.remove(size)
        else:
            below.append(size)
    dividend, divisor = product(above), product(below)
    if not op.integer("allowzero", 0):
        complaint = "cannot reshape {} to {}: beside an extent of 0, the -1 could be anything"
        op.require(implies(eq(count, 1), is_filled(below)), complaint, dims, wanted)
    if op.known(is_filled(below)):
        if (quotient := exact_quotient(dividend, divisor)) is not None:
            return quotient
    else:
        # Beside an empty axis, the kernel compares the extents that are not zero.
        dividend = ite(is_filled(below), dividend, product([ite(eq(size, 0), 1, size) for size in above]))
        stays_empty = or_(is_filled(below), ne(count, 1), eq(product(above), 0))
        op.require(stays_empty, "cannot reshape {} to {}: only the result is empty", dims, wanted)
        divisor = product([ite(eq(size, 0), 1, size) for size in below])
    complaint = "cannot reshape {} to {}: {} elements are no multiple of {}"
    divides = implies(eq(count, 1), eq(floor_mod(dividend, divisor), 0))
    if divides is not True:
        op.require(divides, complaint, dims, wanted, product(dims), product(others))
    return op.simplify(floor_div(dividend, divisor))


@operator("Flatten")
def flatten(op: Context, x: Tensor) -> Tensor:
    """A matrix, with the axes before `axis` as rows and the others as columns."""
    dims, axis = x.dims, op.integer("axis", 1)
    op.require(abs(axis) <= len(dims), "shape {} has no axis {}", dims, axis)
    return reshaped(op, x, (product(dims[:axis]), product(dims[axis:])))


@operator("Squeeze")
def squeeze(op: Context, data: Tensor, axes: Tensor | None = None) -> Tensor:
    """Drops the given axes, each of extent 1. Without any, it drops every axis that happens to be 1."""
    dims, given = data.dims, integers(op, axes, "axes")
    if not given:
        shape = _without_ones(op, (), dims)
        return reshaped(op, data, shape) if isinstance(shape, tuple) else Tensor(shape)
    dropped = {axis_of(op, axis, dims) for axis in given}
    for axis in sorted(dropped):
        op.require(eq(dims[axis], 1), "cannot squeeze axis {} of {}, which is {}", axis, dims, dims[axis])
    return reshaped(op, data, without(dims, dropped))


def _without_ones(op: Context, kept: Index, rest: Index) -> Shape:
    if not rest:
        return kept
    is_one = decided(op, eq(rest[0], 1))
    if isinstance(is_one, bool):
        return _without_ones(op, kept if is_one else (*kept, rest[0]), rest[1:])
    if sum(not isinstance(size, int) for size in rest) > _MOST_OPEN_AXES:
        raise Unsupported("too many of its axes may or may not be 1")
    return select_shape(
        is_one, _without_ones(op, kept, rest[1:]), _without_ones(op, (*kept, rest[0]), rest[1:])
    )


@operator("Unsqueeze")
def unsqueeze(op: Context, data: Tensor, axes: Tensor | None = None) -> Tensor:
    """Inserts an extent of 1 at each of the given axes of the result."""
    given = integers(op, axes, "axes")
    if given is None:
        raise op.malformed("needs axes")
    added = axes_of(op, given, data.dims, len(given))
    return reshaped(op, data, interleaved(data.dims, [1] * len(added), added))


@operator("Transpose")
def transpose(op: Context, data: Tensor) -> Tensor:
    """The axes in the order of `perm`, by default reversed."""
    dims = data.dims
    order = op.integers("perm", range(len(dims))[::-1])
    op.require(sorted(order) == [*range(len(dims))], "{} is no order of the axes of {}", order, dims)

    def origin(index: Index) -> list[Int]:
        return [index[order.index(axis)] for axis in range(len(dims))]

    result = rearranged(op, data, tuple([dims[axis] for axis in order]), origin, keeps=True)
    return with_trues(result, trues_of(data))


@operator("Expand")
def expand(op: Context, x: Tensor, shape: Tensor) -> Tensor:
    """The input and the given shape broadcast, in both directions."""
    target = valid_extents(op.require, listed(op, shape))
    result: Any = broadcast_of(op, [x.dims, target])
    if result == x.shape:
        return x
    expanded = rearranged(op, x, result, lambda index: unbroadcast(index, result, x.dims), keeps=True)
    if (trues := trues_of(x)) is not None and x.element.is_bool:
        expanded = as_data(op, expanded._replace(element=x.element))
        if (now := trues_of(expanded)) is not None:
            stays = and_(*map(eq, result, (*[1] * (len(result) - len(x.dims)), *x.dims)))
            op.define(implies(stays, eq(now, trues)))
    return expanded


@operator("Tile")
def tile(op: Context, x: Tensor, repeats: Tensor) -> Tensor:
    """Each extent times its count, with one count for each axis."""
    ranked(op, repeats, "the repeats", 1)
    dims, counts = x.dims, listed(op, repeats)
    op.require(len(counts) == len(dims), "cannot tile {} by {}: each axis needs one count", dims, counts)
    shape = tuple(size * count for size, count in zip(dims, counts))
    op.require(and_(*[ge(count, 0) for count in counts]), "cannot tile by {}, which is negative", counts)

    def origin(index: Index) -> list[Int]:
        return [at if count == 1 else floor_mod(at, size) for at, size, count in zip(index, dims, counts)]

    return rearranged(op, x, shape, origin, keeps=True)


@operator("Concat")
def concat(op: Context, first: Tensor, *others: Tensor) -> Tensor:
    """The inputs agree on every axis but one, along which they are joined."""
    return joined(op, (first, *others), axis_of(op, op.integer("axis"), first.dims))


def concatenated(op: Context, shapes: Sequence[Index], axis: int) -> Index:
    """The shared rule, but the kernel does not compare the other extents of an empty input."""
    across = {replaced(shape, axis) for shape in shapes}
    if len(across) == 1 or len(set(map(len, shapes))) > 1 or all(op.known(is_filled(s)) for s in shapes):
        return layout.concatenate(op.require, shapes, axis)
    reference = shapes[0]
    for shape in reversed(shapes):
        is_counted = decided(op, is_filled(shape))
        reference = tuple(ite(is_counted, own, later) for own, later in zip(shape, reference))
    for shape in shapes:
        agreement = Requirements()
        layout.concatenate(agreement, [reference, shape], axis)
        for condition, complaint, details in agreement:
            op.require(implies(is_filled(shape), condition), complaint, *details)
    return replaced([op.simplify(size) for size in reference], axis, total([shape[axis] for shape in shapes]))


def joined(op: Context, parts: Sequence[Tensor], axis: int) -> Tensor:
    type = shared_element(op, parts)
    shape = concatenated(op, [part.dims for part in parts], axis)
    if small_count(shape) is not None and all(part.contents is not None for part in parts):
        result = contents.joined(op, parts, shape, axis)
    else:
        starts = [0, *accumulate(part.dims[axis] for part in parts[:-1])]

        def formula(op: Context, index: Index) -> Any:
            found = None
            for start, part in zip(starts, parts):
                is_reached = ge(index[axis], start)
                if and_(is_reached, lt(index[axis], start + part.dims[axis])) is not False:
                    here = entry(op, part, replaced(index, axis, index[axis] - start))
                    if here is None or (found is not None and type.kind == "float"):
                        return None
                    found = here if found is None else ite(is_reached, here, found)
            return found

        result = generated(op, shape, type, parts, formula)
        if result.contents is None and type.kind == "int" and not type.is_bool:
            result = result._replace(contents=contents.joined(op, parts, shape, axis).contents)
    is_computed = all(map(follows_from_sizes, parts))
    if (
        type.kind != "int"
        or (is_computed and result.contents is not None)
        or not any(part.pattern for part in parts)
    ):
        return result
    are_columns = axis == len(shape) - 1 and all(part.dims[-1] == 1 for part in parts)
    known = result.pattern and result.pattern.formula
    return result._replace(pattern=Pattern(known, tuple(parts), are_columns, not is_computed))


@operator("Split")
def split(op: Context, x: Tensor, sizes: Tensor | None = None) -> list[Tensor]:
    """Parts of the given sizes, or else equal ones, of which the last may be shorter under `num_outputs`."""
    dims, count = x.dims, len(op.source.results)
    axis = axis_of(op, op.integer("axis", 0), dims)
    size, given = dims[axis], integers(op, sizes, "split")
    op.expect(count, "has no outputs")
    if given:
        op.require(len(given) == count, "cannot split into {} parts by the sizes {}", count, given)
    elif "num_outputs" in op.source.attributes:
        op.expect(op.integer("num_outputs") == count, "has a num_outputs that differs from its outputs")
        each = op.simplify(ceil_div(size, count))
        given = (*[each] * (count - 1), op.simplify(size - each * (count - 1)))
        op.require(ge(given[-1], 0), "cannot split axis {} of {} into {} parts", axis, dims, count)
    else:
        given = (op.simplify(splits_evenly(op.require, size, count, f"axis {axis}")),) * count
    return parts_of(op, x, axis, given)


def parts_of(op: Context, x: Tensor, axis: int, sizes: Sequence[Int]) -> list[Tensor]:
    dims = x.dims
    fits = and_(eq(total(sizes), dims[axis]), *[ge(size, 0) for size in sizes])
    op.require(fits, "cannot split axis {} of {}, which is {}, into {}", axis, dims, dims[axis], sizes)

    def part(start: Int, size: Int) -> Tensor:
        return rearranged(op, x, replaced(dims, axis, size), lambda at: replaced(at, axis, at[axis] + start))

    return [part(start, size) for start, size in zip([0, *accumulate(sizes)], sizes)]


@operator("Pad")
def pad(
    op: Context,
    data: Tensor,
    pads: Tensor | None = None,
    value: Tensor | None = None,
    axes: Tensor | None = None,
) -> Tensor:
    """Each axis grows by its two pads, or is cropped by negative ones. A reflection must fit in the axis."""
    dims, amounts, mode = (
        ranked(op, data, "the input", 1, None),
        integers(op, pads, "pads"),
        op.attribute("mode", str, "constant"),
    )
    if amounts is None:
        raise op.malformed("needs pads")
    padded = axes_of(op, listed(op, axes), dims) if axes else range(len(dims))
    op.require(len(amounts) == 2 * len(padded), "{} are not two pads each for {} axes", amounts, len(padded))
    require_single(op, value, "the padding value")
    before, after = dict(zip(padded, amounts)), dict(zip(padded, amounts[len(padded) :]))
    low, high = ([side.get(axis, 0) for axis in range(len(dims))] for side in (before, after))
    shape = layout.pad(op.require, dims, low, high)
    if mode != "constant":
        _require_source(op, dims, low, high, mode)
    if (
        mode != "constant"
        or data.element.kind != "int"
        or data.element.is_bool
        or "value" in op.source.attributes
    ):
        return Tensor(shape)
    filler = value or Tensor((), (0,), pattern=Pattern())

    def formula(op: Context, index: Index) -> Any:
        source = tuple(at - amount for at, amount in zip(index, low))
        is_inside = and_(*[and_(ge(at, 0), lt(at, size)) for at, size in zip(source, dims)])
        outside = entry(op, filler, (0,) * len(filler.dims))
        inside = outside if is_inside is False else entry(op, data, source)
        return None if None in (inside, outside) else ite(is_inside, inside, outside)

    return generated(op, shape, data.element, [data, filler], formula)


def _require_source(op: Context, dims: Index, low: Sequence[Int], high: Sequence[Int], mode: str) -> None:
    """Padding that repeats elements needs some that cropping has left."""
    complaint = "cannot pad axis {} of {} by {} and {} in {} mode, with {} elements to draw on"
    for axis, (size, before, after) in enumerate(zip(dims, low, high)):
        kept = size + minimum(before, 0) + minimum(after, 0)
        fits = gt(kept, maximum(before, after, 0) if mode == "reflect" else 0)
        if mode != "wrap":
            fits = ite(is_filled(dims), fits, or_(gt(size, 0), eq(before + after, 0)))
        op.require(fits, complaint, axis, dims, before, after, mode, kept)


@operator("CenterCropPad")
def center_crop_pad(op: Context, data: Tensor, shape: Tensor) -> Tensor:
    """The given axes take the given extents, or 0 for a negative one."""
    dims, sizes = data.dims, listed(op, shape)
    axes = axes_of(op, op.integers("axes", range(len(dims))), dims)
    op.require(len(sizes) == len(axes), "{} are not one extent each for {} axes", sizes, len(axes))
    chosen = dict(zip(axes, sizes))
    return Tensor(tuple(greatest(op, chosen.get(axis, size), 0) for axis, size in enumerate(dims)))


def _block_size(op: Context) -> int:
    op.expect(op.integer("blocksize") > 0, "needs a positive blocksize")
    return op.integer("blocksize")


@operator("DepthToSpace")
def depth_to_space(op: Context, x: Tensor) -> Tensor:
    """Groups of channels become square blocks of pixels."""
    (batch, channels, height, width), block = ranked(op, x, "the input", 4), _block_size(op)
    channels = splits_evenly(op.require, channels, block * block, "the channels")
    return Tensor((batch, channels, height * block, width * block))


@operator("SpaceToDepth")
def space_to_depth(op: Context, x: Tensor) -> Tensor:
    """Square blocks of pixels become groups of channels."""
    (batch, channels, height, width), block = ranked(op, x, "the input", 4), _block_size(op)
    height = splits_evenly(op.require, height, block, "the height")
    return Tensor(
        (batch, channels * block * block, height, splits_evenly(op.require, width, block, "the width"))
    )


@operator("Trilu com.microsoft.Trilu")
def trilu(op: Context, x: Tensor, diagonal: Tensor | None = None) -> Tensor:
    """The shape of a matrix, or of a stack of them."""
    require_single(op, diagonal, "the diagonal")
    return Tensor(ranked(op, x, "the input", 2, None))
