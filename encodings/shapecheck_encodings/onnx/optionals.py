"""Values that may be absent. Like a sequence, one is a `Tensor` whose extent counts its members: 0 or 1."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, Unsupported, scalar
from shapecheck.program import BOOL, Type
from shapecheck.terms import Bool, eq
from shapecheck_encodings.onnx.elements import UNFOLLOWED
from shapecheck_encodings.onnx.nodes import operator

OPTIONAL = Type("other", "optional value")


@operator("Optional", sets_origin=True)
def optional(op: Context, x: Tensor | None = None) -> Tensor:
    """Holds the input, or nothing."""
    members = (x,) if x else ()
    return Tensor((len(members),), element=OPTIONAL, members=members)


def _is_present(x: Tensor) -> Bool:
    if x.element.kind == "undeclared" or x.element.text == "optional":
        raise Unsupported("its input comes from outside, and may hold anything or nothing")
    return x.element is not OPTIONAL or eq(x.dims[0], 1)


@operator("OptionalHasElement", sets_origin=True)
def has_element(op: Context, x: Tensor | None = None) -> Tensor:
    """Whether the input holds a value. A tensor or a sequence always does."""
    return scalar(_is_present(x) if x else False, BOOL)._replace(pattern=UNFOLLOWED)


@operator("OptionalGetElement", sets_origin=True)
def get_element(op: Context, x: Tensor) -> Tensor:
    """The value that the input holds, which must be there."""
    op.require(_is_present(x), "the optional value is absent")
    return x.members[0] if x.element is OPTIONAL else x
