"""What is known about a value while a program is interpreted."""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

from shapecheck.program import UNDECLARED, Type
from shapecheck.terms import Bool, Int, Shape, Unranked, is_bool, ite, rank, select_shape

MOST_ELEMENTS = 64
"""The contents of a larger tensor are not followed, unless it is a shape."""

LONGEST_SHAPE = 4096
"""The most extents that are ever listed one by one."""


class Unsupported(Exception):
    """Raised by an encoding for a valid use of its op that it cannot follow. The verdict is `unknown`."""


class Tensor(NamedTuple):
    """Any value. A scalar has shape `()`, and a `!shape.shape` is a vector of its extents.

    Two equal `Tensor`s may stand for different data: equal means that the same is known of them.
    """

    shape: Shape
    contents: tuple[Any, ...] | Unranked | None = None
    """Row-major integers, or conditions for i1. None where they are data that we do not follow."""
    span: tuple[Int, Int] | None = None
    """The smallest and largest element, both of which occur unless the tensor is empty."""
    element: Type = UNDECLARED
    """Filled in from the declared type, where there is one."""
    valid: Bool = True
    """False for an error shape or poison, whose other fields then mean nothing."""
    why_invalid: str = ""
    members: tuple[Tensor, ...] = ()
    """The parts of a tuple."""
    pattern: Any = None
    """A dialect's own account of elements that are not listed. Merging two values drops it."""

    @property
    def dims(self) -> tuple[Int, ...]:
        if not isinstance(self.shape, tuple):
            raise Unsupported("it has an operand of unknown rank")
        return self.shape

    @property
    def extents(self) -> Shape:
        """The contents, at any length."""
        if self.contents is None:
            raise Unsupported("the contents of an operand are not known")
        return self.contents

    @property
    def ints(self) -> tuple[Int, ...]:
        """The contents, at a known length."""
        contents = self.extents
        if not isinstance(contents, tuple):
            raise Unsupported("it has an operand of unknown length")
        return contents

    @property
    def item(self) -> Int:
        return self.ints[0]

    @property
    def truth(self) -> Bool:
        condition: Any = self.ints[0]
        return condition  # type: ignore[no-any-return]


def scalar(value: Int | Bool, element: Type = UNDECLARED) -> Tensor:
    return Tensor((), (value,), element=element)


def vector(extents: Shape, element: Type = UNDECLARED) -> Tensor:
    return Tensor((rank(extents),), extents, element=element)


def small_count(shape: Shape) -> int | None:
    """The number of elements, if it is known and few enough to follow."""
    if not isinstance(shape, tuple):
        return None
    sizes = [dim for dim in shape if isinstance(dim, int) and dim >= 0]
    return count if len(sizes) == len(shape) and (count := prod(sizes)) <= MOST_ELEMENTS else None


def either(condition: Bool, yes: Tensor, no: Tensor) -> Tensor:
    """The value that is `yes` where the condition holds, and `no` elsewhere."""
    if condition is True or yes is no:
        return yes
    if condition is False:
        return no
    span = None
    if yes.span and no.span:
        span = ite(condition, yes.span[0], no.span[0]), ite(condition, yes.span[1], no.span[1])
    return Tensor(
        select_shape(condition, yes.shape, no.shape),
        _either_contents(condition, yes, no),
        span,
        yes.element,
        ite(condition, yes.valid, no.valid),
        yes.why_invalid or no.why_invalid,
        tuple(either(condition, *pair) for pair in zip(yes.members, no.members)),
    )


def _either_contents(condition: Bool, yes: Tensor, no: Tensor) -> tuple[Any, ...] | Unranked | None:
    left, right = yes.contents, no.contents
    if left is None or right is None or "float" in (yes.element.kind, no.element.kind):
        return None
    if isinstance(left, tuple) and isinstance(right, tuple) and len(left) == len(right):
        return tuple(ite(condition, *pair) for pair in zip(left, right))
    vectors = all(isinstance(side.shape, tuple) and len(side.shape) == 1 for side in (yes, no))
    truths = any(isinstance(side, tuple) and any(map(is_bool, side)) for side in (left, right))
    return select_shape(condition, left, right) if vectors and not truths else None
