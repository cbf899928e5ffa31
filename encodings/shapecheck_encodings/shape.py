"""The `shape` dialect: https://mlir.llvm.org/docs/Dialects/ShapeDialect/

`!shape.shape` and `!shape.size` can hold an error, which propagates. Extent tensors and `index` cannot, so
the result type decides whether a violated requirement is an error value or a failure.
"""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck import terms
from shapecheck.interpreter import Context, Tensor, Unsupported, encoding, scalar, vector
from shapecheck.program import INDEX
from shapecheck.requirements import Require, Requirements
from shapecheck.terms import Int, Shape, and_, eq, ge, iff, implies, ite, le, lt, ne, not_, or_, rank
from shapecheck_encodings import signless
from shapecheck_encodings.control_flow import check_that
from shapecheck_encodings.rules import broadcasting
from shapecheck_encodings.rules.slicing import within


def _result(
    op: Context, value: Tensor, operands: Sequence[Tensor], needs: Requirements | None = None
) -> Tensor:
    """The value; or, where an operand is an error or a need is not met, an error or a failure."""
    if all(type.kind in ("shape", "size", "value_shape") for type in op.result_types):
        return op.spoil(value, "error", needs or (), *operands)
    op.require_valid(*operands)
    for need in needs or ():
        op.require(need.condition, need.complaint, *need.details)
    return value


def _unless_error(op: Context, operands: Sequence[Tensor]) -> Require:
    """States preconditions whose violation is never an error value. An error operand makes them moot."""
    valid = and_(*[operand.valid for operand in operands])
    return lambda condition, complaint, *details: op.require(implies(valid, condition), complaint, *details)


def _extents(shapes: Sequence[Tensor]) -> list[Shape]:
    return [shape.extents for shape in shapes]


# Constants and conversions


@encoding("shape.const_shape", "-> shape")
def const_shape(op: Context) -> Tensor:
    """The literal."""
    return vector(op.integers("shape"))


@encoding("shape.const_size", "-> size")
def const_size(op: Context) -> Tensor:
    """The literal."""
    return scalar(op.integer("value"))


@encoding("shape.shape_of", "any -> shape", keeps_errors=True)
def shape_of(op: Context, value: Tensor) -> Tensor:
    """The shape of a value."""
    return _result(op, vector(_shape_of(op, value)), [value])


def _shape_of(op: Context, value: Tensor) -> Shape:
    type = op.operand_types[0]
    if type.kind == "other":
        raise Unsupported(f"the shape of a {type} is not known")
    op.expect(type.kind in ("tensor", "value_shape", "undeclared"), f"needs a tensor, not {type}")
    return value.shape


@encoding("shape.from_extents", "size* -> shape", keeps_errors=True)
def from_extents(op: Context, *sizes: Tensor) -> Tensor:
    """A shape of these extents."""
    return _result(op, vector(tuple(size.item for size in sizes)), sizes)


@encoding(
    ["shape.from_extent_tensor", "shape.to_extent_tensor"],
    "shape|contents -> shape|contents",
    keeps_errors=True,
)
def convert_shape(op: Context, shape: Tensor) -> Tensor:
    """The same extents. An extent tensor cannot hold an error."""
    op.expect(eq(rank(shape.shape), 1) is True and not shape.element.is_bool, "needs a vector of extents")
    return _result(op, vector(shape.extents), [shape])


@encoding("shape.value_as_shape", "shape|any -> shape", keeps_errors=True)
def value_as_shape(op: Context, value: Tensor) -> Tensor:
    """The contents of a one-dimensional integer tensor, as a shape."""
    needs = Requirements()
    op.expect(not value.element.is_bool, "needs integers, not i1")
    needs(eq(rank(value.shape), 1), "a tensor of shape {} does not hold a shape", value.shape)
    extents = broadcasting.valid_extents(needs, () if needs.condition is False else value.extents)
    return _result(op, vector(extents), [value], needs)


@encoding("shape.index_to_size", "int -> size")
def index_to_size(op: Context, index: Tensor) -> Tensor:
    """The index is not negative."""
    op.require(ge(index.item, 0), "{} is negative, so it is not a size", index.item)
    return index


@encoding("shape.size_to_index", "size -> int")
def size_to_index(op: Context, size: Tensor) -> Tensor:
    """The size is not an error."""
    return size


@encoding("shape.with_shape", "any, shape -> any", keeps_errors=True)
def with_shape(op: Context, value: Tensor, shape: Tensor) -> Tensor:
    """The value, which has that shape."""
    needs = Requirements()
    broadcasting.same_shape(needs, [_shape_of(op, value), shape.extents])
    return _result(op, value, [value, shape], needs)


@encoding("shape.value_of", "any -> tensor")
def value_of(op: Context, value: Tensor) -> Tensor:
    """The value is not an error."""
    return value


@encoding("shape.debug_print", "shape|size -> shape|size", keeps_errors=True)
def debug_print(op: Context, value: Tensor) -> Tensor:
    """The operand."""
    return value


# Sizes


@encoding("shape.rank", "shape -> size", keeps_errors=True)
def rank_of(op: Context, shape: Tensor) -> Tensor:
    """The number of extents."""
    return _result(op, scalar(rank(shape.extents)), [shape])


@encoding("shape.dim", "any, size -> size", keeps_errors=True)
def dim(op: Context, value: Tensor, axis: Tensor) -> Tensor:
    """One extent of a tensor. There is no counting from the back."""
    needs, shape = Requirements(), _shape_of(op, value)
    needs(within(axis.item, rank(shape)), "shape {} has no axis {}", shape, axis.item)
    return _result(op, scalar(terms.extent(shape, axis.item)), [value, axis], needs)


@encoding("shape.get_extent", "shape, size -> size", keeps_errors=True)
def get_extent(op: Context, shape: Tensor, axis: Tensor) -> Tensor:
    """One extent of a shape. There is no counting from the back."""
    require = _unless_error(op, [shape, axis])
    require(within(axis.item, rank(shape.extents)), "shape {} has no axis {}", shape.extents, axis.item)
    return _result(op, scalar(terms.extent(shape.extents, axis.item)), [shape, axis])


@encoding("shape.num_elements", "shape -> size", keeps_errors=True)
def num_elements(op: Context, shape: Tensor) -> Tensor:
    """The product of the extents."""
    return _result(op, scalar(op.fit(terms.element_count(shape.extents), INDEX)), [shape])


@encoding(["shape.add", "shape.mul"], "size, size -> size", keeps_errors=True)
def add_or_mul(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The sum or the product."""
    value = left.item + right.item if op.mnemonic == "add" else left.item * right.item
    return _result(op, scalar(op.fit(value, INDEX)), [left, right])


@encoding("shape.div", "size, size -> size", keeps_errors=True)
def div(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """Floor division. A size is never negative."""
    require, quotient = _unless_error(op, [left, right]), terms.floor_div(left.item, right.item)
    require(ne(right.item, 0), "division by zero")
    if op.result_type.kind == "size":
        require(ge(quotient, 0), "{} // {} is negative, so it is not a size", left.item, right.item)
    return _result(op, scalar(op.fit(quotient, INDEX)), [left, right])


# Shapes


@encoding("shape.broadcast", "shape* -> shape", keeps_errors=True)
def broadcast(op: Context, *shapes: Tensor) -> Tensor:
    """NumPy's broadcasting. It is not a maximum: 0 with 1 is 0."""
    needs = Requirements()
    return _result(op, vector(broadcasting.broadcast(needs, _extents(shapes))), shapes, needs)


@encoding(["shape.min", "shape.max"], "shape|size, shape|size -> shape|size", keeps_errors=True)
def min_or_max(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """Of two sizes, or extent by extent of two shapes of equal rank."""
    pick, needs = terms.minimum if op.mnemonic == "min" else terms.maximum, Requirements()
    if _are_sizes(op, left, right):
        return _result(op, scalar(pick(left.item, right.item)), [left, right])
    a, b = left.extents, right.extents
    needs(eq(rank(a), rank(b)), "shapes {} and {} differ in rank", a, b)
    picked = terms.build_shape(rank(a), lambda at: pick(*(terms.extent_from_back(s, at) for s in (a, b))))
    return _result(op, vector(picked), [left, right], needs)


def _are_sizes(op: Context, left: Tensor, right: Tensor) -> bool:
    op.expect((left.shape == ()) == (right.shape == ()), "needs two sizes or two shapes")
    return left.shape == ()


@encoding("shape.meet", "shape|size, shape|size -> shape|size", keeps_errors=True)
def meet(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The operands are equal; 1 does not stretch."""
    needs = Requirements()
    if _are_sizes(op, left, right):
        needs(eq(left.item, right.item), "sizes {} and {} must be equal", left.item, right.item)
        return _result(op, scalar(left.item), [left, right], needs)
    return _result(op, vector(broadcasting.same_shape(needs, _extents([left, right]))), [left, right], needs)


@encoding("shape.any", "shape, shape* -> shape", keeps_errors=True)
def any_(op: Context, *shapes: Tensor) -> Tensor:
    """Any one of the operands, which must agree, though nothing checks that they do."""
    return _result(op, vector(broadcasting.same_shape(_unless_error(op, shapes), _extents(shapes))), shapes)


@encoding("shape.concat", "shape, shape -> shape", keeps_errors=True)
def concat(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """The extents of one shape, then those of the other."""
    return _result(op, vector(terms.concat(left.extents, right.extents)), [left, right])


@encoding("shape.split_at", "shape, size -> shape, shape", keeps_errors=True)
def split_at(op: Context, shape: Tensor, index: Tensor) -> list[Tensor]:
    """The extents before and from an index, which counts from the back if negative."""
    needs, extents, at, length = Requirements(), shape.extents, index.item, rank(shape.extents)
    needs(and_(ge(at, -length), le(at, length)), "cannot split {} at {}", extents, at)
    tail = ite(op.simplify(lt(at, 0)), -at, length - at)
    parts = terms.drop_back(extents, tail), terms.take_back(extents, tail)
    return [_result(op, vector(part), [shape, index], needs) for part in parts]


@encoding(["shape.take_back", "shape.drop_back"], "shape, size -> shape", keeps_errors=True)
def take_or_drop_back(op: Context, shape: Tensor, amount: Tensor) -> Tensor:
    """Only the last extents, or all but those. There are at least that many."""
    needs, extents, count = Requirements(), shape.extents, amount.item
    needs(and_(ge(count, 0), le(count, rank(extents))), "{} does not have {} last extents", extents, count)
    part = terms.take_back if op.mnemonic == "take_back" else terms.drop_back
    return _result(op, vector(part(extents, count)), [shape, amount], needs)


@encoding("shape.reduce", "shape, any* -> any*", regions=1, keeps_errors=True)
def reduce(op: Context, shape: Tensor, *initial: Tensor) -> list[Tensor]:
    """A left fold of the region over each position and extent."""
    extents = shape.extents

    def step(position: Int, carried: list[Tensor]) -> list[Tensor]:
        results = op.run(0, [scalar(position), scalar(terms.extent(extents, position)), *carried])
        op.expect(len(results) == len(initial), f"yields {len(results)} values, but carries {len(initial)}")
        return results

    def fold() -> list[Tensor]:
        if not isinstance(extents, tuple) and _only_multiplies(op):
            return [
                initial[0]._replace(contents=(op.fit(initial[0].item * terms.element_count(extents), INDEX),))
            ]
        if not isinstance(extents, tuple):
            return op.repeat(rank(extents), initial, step)
        carried = list(initial)
        for position in range(len(extents)):
            carried = op.repeat(1, carried, lambda _, state, at=position: step(at, state))  # type: ignore[misc]
        return carried

    return [_result(op, value, [shape]) for value in op.branch(shape.valid, fold, lambda: list(initial))]


def _only_multiplies(op: Context) -> bool:
    """Whether a reduction is the product that `num_elements` lowers to, which induction cannot express."""
    blocks = op.source.regions[0].blocks
    if len(op.source.operands) != 2 or len(blocks) != 1 or len(blocks[0].ops) != 2:
        return False
    (multiply, last), arguments = blocks[0].ops, blocks[0].arguments
    is_plain = multiply.name in ("shape.mul", "index.mul", "arith.muli") and not signless.may_poison(multiply)
    has_types = len(arguments) == 3 and all(v.type.kind == "size" or v.type == INDEX for v in arguments)
    return (
        is_plain
        and has_types
        and set(multiply.operands) == set(arguments[1:])
        and list(last.operands) == list(multiply.results)
    )


# Predicates, constraints and witnesses


def _broadcastable(shapes: Sequence[Tensor]) -> Requirements:
    needs = _not_errors(shapes)
    broadcasting.broadcast(needs, _extents(shapes))
    return needs


def _not_errors(shapes: Sequence[Tensor]) -> Requirements:
    needs = Requirements()
    for shape in shapes:
        needs(shape.valid, "{}", shape.why_invalid or "an operand is an error shape")
    return needs


@encoding("shape.is_broadcastable", "shape* -> bool", keeps_errors=True)
def is_broadcastable(op: Context, *shapes: Tensor) -> Tensor:
    """Whether `shape.broadcast` would succeed."""
    return scalar(_broadcastable(shapes).condition)


@encoding("shape.shape_eq", "shape* -> bool", keeps_errors=True)
def shape_eq(op: Context, *shapes: Tensor) -> Tensor:
    """Whether ranks and extents are the same. An error equals an error."""
    pairs = [(shapes[0], other) for other in shapes[1:]]
    same = [or_(not_(a.valid), terms.same_shape(a.extents, b.extents)) for a, b in pairs]
    return scalar(and_(*same, *[iff(a.valid, b.valid) for a, b in pairs]))


@encoding("shape.cstr_broadcastable", "shape, shape, shape* -> witness", keeps_errors=True)
def cstr_broadcastable(op: Context, *shapes: Tensor) -> Tensor:
    """Stops the program unless the shapes broadcast."""
    op.check(_broadcastable(shapes))
    return scalar(True)


@encoding("shape.cstr_eq", "shape* -> witness", keeps_errors=True)
def cstr_eq(op: Context, *shapes: Tensor) -> Tensor:
    """Stops the program unless the shapes are equal."""
    needs = _not_errors(shapes)
    broadcasting.same_shape(needs, _extents(shapes) or [()])
    op.check(needs)
    return scalar(True)


@encoding("shape.cstr_require", "bool -> witness")
def cstr_require(op: Context, condition: Tensor) -> Tensor:
    """Stops the program unless the condition is true."""
    check_that(op, condition)
    return scalar(True)


@encoding("shape.const_witness", "-> witness")
def const_witness(op: Context) -> Tensor:
    """A known outcome. A false one stops nothing by itself."""
    return scalar(bool(op.integer("passing")))


@encoding("shape.assuming_all", "witness, witness* -> witness")
def assuming_all(op: Context, *witnesses: Tensor) -> Tensor:
    """All of the witnesses."""
    return scalar(and_(*[witness.truth for witness in witnesses]))


@encoding("shape.assuming", "witness -> any*", regions=1)
def assuming(op: Context, witness: Tensor) -> list[Tensor]:
    """The region, given that the witness is true. This is no branch."""
    op.require(witness.truth, "the witness is false")
    return op.run(0)
