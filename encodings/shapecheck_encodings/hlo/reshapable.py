"""MHLO's ops for a reshape whose target may hold one -1."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, encoding, scalar, vector
from shapecheck.requirements import Require, Requirements
from shapecheck.terms import (
    Bool,
    Int,
    eq,
    floor_div,
    floor_mod,
    ge,
    implies,
    ite,
    le,
    ne,
    not_,
    or_,
    product,
    total,
)

_CLASH = "cannot reshape {} elements to {}"


def _reshapable(op: Context, require: Require, count: Int, target: Tensor) -> tuple[list[Bool], Int]:
    """Which entries are -1, and the product of the others."""
    op.expect(len(target.dims) == 1 and not target.element.is_bool, "needs a one-dimensional shape operand")
    entries = target.ints
    wild = [op.simplify(eq(entry, -1)) for entry in entries]
    others = product([ite(is_wild, 1, entry) for is_wild, entry in zip(wild, entries)])
    for entry in entries:
        require(ge(entry, -1), _CLASH + ": {} is below -1", count, entries, entry)
    require(
        le(total([ite(is_wild, 1, 0) for is_wild in wild]), 1),
        _CLASH + ": only one -1 is allowed",
        count,
        entries,
    )
    require(or_(*wild, eq(count, others)), _CLASH + ", which has {}", count, entries, others)
    divides = or_(not_(or_(*wild)), eq(others, 0), eq(floor_mod(count, others), 0))
    require(divides, _CLASH + ": {} does not divide the count", count, entries, others)
    return wild, others


@encoding("mhlo.cstr_reshapable", "size, contents -> witness")
def cstr_reshapable(op: Context, count: Tensor, target: Tensor) -> Tensor:
    """Checks that a shape with at most one -1 can hold so many elements; `[0, -1]` passes for any count."""
    needs = Requirements()
    _reshapable(op, needs, count.item, target)
    op.erasable_check(needs)
    return scalar(True)


@encoding("mhlo.compute_reshape_shape", "size, contents -> contents")
def compute_reshape_shape(op: Context, count: Tensor, target: Tensor) -> Tensor:
    """The shape with its -1 replaced by the count divided by the other extents, none of which is then 0."""
    wild, others = _reshapable(op, op.require, count.item, target)
    complaint = _CLASH + ": finding the -1 divides by zero"
    op.require(implies(or_(*wild), ne(others, 0)), complaint, count.item, target.ints)
    missing, type = floor_div(count.item, others), op.result_type.scalar
    return vector(
        tuple(op.fit(op.simplify(ite(w, missing, entry)), type) for w, entry in zip(wild, target.ints))
    )
