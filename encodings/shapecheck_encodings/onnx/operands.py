"""Read axes, lists and counts from a node's inputs and attributes."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.interpreter.values import LONGEST_SHAPE
from shapecheck.program import Type, integer_type
from shapecheck.terms import Bool, Int, element_count, eq, ge, le, maximum, minimum, not_
from shapecheck.terms.division import divide
from shapecheck_encodings.onnx.elements import entry
from shapecheck_encodings.rules.broadcasting import same_shape

INT32 = integer_type(32)
INT64 = integer_type(64)
FLOAT = Type("float", "f32", bits=32)


def opset(op: Context) -> int:
    return op.integer("opset")


def element_attribute(op: Context, name: str, default: Type) -> Type:
    """An attribute that names an element type, where 0 stands for the default."""
    found = op.attribute(name, (Type, int), default)
    return found if isinstance(found, Type) else default


def listed(op: Context, tensor: Tensor) -> tuple[Int, ...]:
    """The integers of a short tensor. Those that are data get symbols."""
    if tensor.element.kind == "undeclared":
        raise Unsupported("the contents of an input are not known")
    if tensor.element.kind != "int" or tensor.element.is_bool:
        raise op.malformed(f"needs integers, not {tensor.element}, for its sizes and axes")
    if tensor.contents is None and len(tensor.dims) == 1:
        length = op.simplify(tensor.dims[0])
        if isinstance(length, int) and length <= LONGEST_SHAPE:
            entries = tuple(entry(op, tensor, (place,)) for place in range(length))
            if None not in entries:
                return entries
            tensor = tensor._replace(shape=(length,))
    return op.with_contents(tensor).ints


def single(op: Context, tensor: Tensor, what: str) -> Int:
    """The one integer of a tensor."""
    require_single(op, tensor, what)
    return listed(op, tensor._replace(shape=(1,) * len(tensor.dims)))[0]


def require_single(op: Context, tensor: Tensor | None, what: str) -> None:
    if tensor:
        holds = eq(element_count(tensor.shape), 1)
        op.require(holds, "{} must be one number, but has shape {}", what, tensor.shape)


def integers(op: Context, tensor: Tensor | None, attribute: str) -> tuple[Int, ...] | None:
    """A list that older opsets have as an attribute and newer ones as an input, or None without either."""
    if tensor:
        return listed(op, tensor)
    return op.integers(attribute) if attribute in op.source.attributes else None


def fixed(op: Context, number: Int, what: str) -> int:
    number = op.simplify(number)
    if not isinstance(number, int):
        raise Unsupported(f"{what} is not a constant")
    return number


def axis_of(op: Context, axis: Int, dims: Sequence[Int], added: int = 0) -> int:
    """An axis, counted from the back if negative, of a shape that is to gain `added` more."""
    axis, count = fixed(op, axis, "an axis"), len(dims) + added
    op.require(-count <= axis < count, "shape {} has no axis {}", dims, axis)
    return axis % count


def axes_of(op: Context, axes: Sequence[Int], dims: Sequence[Int], added: int = 0) -> list[int]:
    found = [axis_of(op, axis, dims, added) for axis in axes]
    op.require(len(set(found)) == len(found), "the axes {} name one axis twice", axes)
    return found


def ranked(op: Context, tensor: Tensor, what: str, least: int, most: int | None = 0) -> tuple[Int, ...]:
    """The extents of a tensor of rank `least`, or up to `most`, where None sets no end."""
    dims = tensor.dims
    most = None if most is None else max(least, most)
    if len(dims) < least or (most is not None and len(dims) > most):
        wanted = f"at least {least}" if most is None else f"{least} to {most}" if most > least else least
        op.require(False, "{} must have rank {}, but has shape {}", what, wanted, dims)
    return dims


def shaped(op: Context, tensor: Tensor | None, what: str, *dims: Int) -> None:
    """An input, unless it is left out, has just these extents."""

    def require(condition: Bool, complaint: str, /, *details: object) -> None:
        op.require(condition, "{} must have shape {}, but has {}", what, dims, tensor and tensor.shape)

    if tensor:
        same_shape(require, [tensor.shape, dims])


def decided(op: Context, condition: Bool) -> Bool:
    """True or False where that is obvious, and else the condition."""
    return True if op.known(condition) else False if op.known(not_(condition)) else condition


def doubt_unless(op: Context, condition: Bool, reason: str) -> None:
    """What the op does is not known where the condition is false."""
    if not op.known(condition):
        op.machine.guarded(op.source, not_(condition), lambda: op.machine.gap(op.source, reason))


def least(op: Context, left: Int, right: Int) -> Int:
    return left if op.known(le(left, right)) else right if op.known(ge(left, right)) else minimum(left, right)


def greatest(op: Context, left: Int, right: Int) -> Int:
    return left if op.known(ge(left, right)) else right if op.known(le(left, right)) else maximum(left, right)


def some_extent(op: Context) -> Int:
    """An extent that follows from sizes, but not by a formula that terms can express."""
    return op.estimate(integer_type(63, unsigned=True))


def exact_quotient(dividend: Int, divisor: Int) -> Int | None:
    """The quotient by a divisor that is not zero, if one polynomial divides the other."""
    whole, rest = (0, 1) if isinstance(divisor, int) else divide(dividend, divisor)
    return whole if rest == 0 else None


def replaced(dims: Sequence[Int], axis: int, *sizes: Int) -> tuple[Int, ...]:
    return (*dims[:axis], *sizes, *dims[axis + 1 :])
