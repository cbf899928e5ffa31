"""Sequences of tensors.

A sequence is a `Tensor` whose one extent is its length. Its members are listed, or one stands for them all.
"""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor, Unsupported, scalar
from shapecheck.interpreter.values import either
from shapecheck.program import Type
from shapecheck.terms import Int, and_, ceil_div, eq, floor_mod, ge, gt, lt, or_
from shapecheck_encodings.onnx.elements import UNFOLLOWED, origin_of, reshaped
from shapecheck_encodings.onnx.layout import joined, parts_of
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import INT64, axis_of, decided, fixed, listed, replaced, single

LISTED = Type("other", "sequence")
REPEATED = Type("other", "sequence of like tensors")
"""The one member stands for them all."""
CHUNKS = Type("other", "sequence of chunks")
"""The first member stands for all but the last, which is the second."""
GROWING = Type("other", "sequence in a loop")
"""The members are those appended in this iteration."""

_MOST_LISTED = 256


def sequence_of(members: Sequence[Tensor]) -> Tensor:
    return Tensor((len(members),), element=LISTED, members=tuple(members))


def repeated(member: Tensor, count: Int) -> Tensor:
    alike = Tensor(member.shape, element=member.element, pattern=origin_of(member))
    return Tensor((count,), element=REPEATED, members=(alike,))


def _members(sequence: Tensor) -> list[Tensor]:
    # Merging two branches leaves a length that no longer matches the members.
    if sequence.element is not LISTED or sequence.shape != (len(sequence.members),):
        raise Unsupported("the members of its sequence are not known one by one")
    return list(sequence.members)


def _position(op: Context, position: Tensor, length: Int, added: int = 0) -> Int:
    place = single(op, position, "the position")
    holds = and_(ge(place, -length), lt(place, length + added))
    op.require(holds, "position {} is outside a sequence of {}", place, length)
    return place


@operator("SequenceConstruct SequenceEmpty")
def construct(op: Context, *members: Tensor) -> Tensor:
    """A sequence of the inputs."""
    return sequence_of(members)


@operator("SequenceLength")
def length_of(op: Context, sequence: Tensor) -> Tensor:
    """The number of members."""
    length = sequence.dims[0] if sequence.element in (REPEATED, CHUNKS) else len(_members(sequence))
    return scalar(length, INT64)._replace(pattern=UNFOLLOWED)


@operator("SequenceAt", sets_origin=True)
def member_at(op: Context, sequence: Tensor, position: Tensor) -> Tensor:
    """The member at a position within the sequence, counted from the back if negative."""
    if sequence.element in (REPEATED, CHUNKS):
        place, last = _position(op, position, sequence.dims[0]), sequence.members[-1]
        is_last = decided(op, or_(eq(place, -1), eq(place, sequence.dims[0] - 1)))
        return either(is_last, last, sequence.members[0])._replace(pattern=last.pattern)
    members = _members(sequence)
    place = _position(op, position, len(members))
    if isinstance(place, int):
        return members[place]
    op.require(bool(members), "the sequence is empty")
    found = members[0]
    for at, member in enumerate(members):
        found = either(eq(floor_mod(place, len(members)), at), member, found)
    return found._replace(pattern=origin_of(*members))


@operator("SequenceInsert")
def insert(op: Context, sequence: Tensor, member: Tensor, position: Tensor | None = None) -> Tensor:
    """The sequence with one more member, by default at the end."""
    if sequence.element is GROWING and not position:
        return sequence._replace(members=(*sequence.members, member))
    members = _members(sequence)
    place = _position(op, position, len(members), added=1) if position else len(members)
    members.insert(fixed(op, place, "the position"), member)
    return sequence_of(members)


@operator("SequenceErase")
def erase(op: Context, sequence: Tensor, position: Tensor | None = None) -> Tensor:
    """The sequence without one member, by default the last."""
    members = _members(sequence)
    del members[fixed(op, _position(op, position or scalar(-1, INT64), len(members)), "the position")]
    return sequence_of(members)


@operator("SplitToSequence")
def split_to_sequence(op: Context, x: Tensor, split: Tensor | None = None) -> Tensor:
    """Parts of the given sizes, or of one given size with a shorter last part, or else single slices."""
    dims = x.dims
    axis = axis_of(op, op.integer("axis", 0), dims)
    if split and split.dims:
        return sequence_of(parts_of(op, x, axis, listed(op, split)))
    each = single(op, split, "the size of a part") if split else 1
    op.require(gt(each, 0), "the size of a part is {}, but must be positive", each)
    count, drops = _part_count(op, dims[axis], each), not split and not op.integer("keepdims", 1)
    if isinstance(count, int) and count <= _MOST_LISTED:
        parts = parts_of(op, x, axis, [*[each] * (count - 1), dims[axis] - each * (count - 1)][:count])
        return sequence_of([reshaped(op, part, replaced(dims, axis)) if drops else part for part in parts])
    alike = repeated(x._replace(shape=replaced(dims, axis, *[each] * (not drops))), count)
    if op.known(eq(floor_mod(dims[axis], each), 0)):
        return alike
    last = alike.members[0]._replace(shape=replaced(dims, axis, dims[axis] - each * (count - 1)))
    return alike._replace(element=CHUNKS, members=(*alike.members, last))


def _part_count(op: Context, size: Int, each: Int) -> Int:
    count = op.simplify(ceil_div(size, each))
    # A chunk's size is usually computed from the number of chunks wanted.
    return count if isinstance(each, int) else next((n for n in range(1, 9) if op.known(eq(count, n))), count)


@operator("ConcatFromSequence", sets_origin=True)
def concat_from_sequence(op: Context, sequence: Tensor) -> Tensor:
    """The members, of which there is at least one, joined along an axis or stacked along a new one."""
    is_repeated, is_stacked = sequence.element is REPEATED, op.integer("new_axis", 0)
    members = list(sequence.members) if is_repeated else _members(sequence)
    op.require(gt(sequence.dims[0], 0), "cannot join an empty sequence")
    axis = axis_of(op, op.integer("axis"), members[0].dims, added=bool(is_stacked))
    if is_stacked:
        members = [reshaped(op, each, (*each.dims[:axis], 1, *each.dims[axis:])) for each in members]
    result = joined(op, members, axis)
    if is_repeated:
        result = Tensor(
            replaced(result.dims, axis, result.dims[axis] * sequence.dims[0]), element=result.element
        )
    return result._replace(pattern=result.pattern or origin_of(*members))
