"""The `chlo` dialect: https://openxla.org/stablehlo/generated/chlo

The ops that MHLO also has, such as `top_k` and `ragged_dot`, are in the `hlo` package.
"""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.interpreter import Context, Tensor, encoding
from shapecheck_encodings.hlo import elementwise
from shapecheck_encodings.hlo.reading import axes_of
from shapecheck_encodings.rules import contents
from shapecheck_encodings.rules.broadcasting import broadcast
from shapecheck_encodings.rules.integers import from_bits

_BINARY = "tensor, tensor -> tensor"


def _names(mnemonics: str, prefix: str = "") -> list[str]:
    return [f"chlo.{prefix}{mnemonic}" for mnemonic in mnemonics.split()]


encoding(
    _names("""_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc
    is_inf is_neg_inf is_pos_inf lgamma sinh tan"""),
    "tensor -> tensor",
)(elementwise.same_shapes)
encoding(_names("next_after polygamma zeta"), _BINARY)(elementwise.same_shapes)


@encoding("chlo.square", "tensor -> tensor")
def square(op: Context, operand: Tensor) -> Tensor:
    """The result has the operand's shape."""
    return elementwise.arithmetic(op, "multiply", (operand, operand))


@encoding("chlo.constant_like", "tensor -> tensor")
def constant_like(op: Context, operand: Tensor) -> Tensor:
    """One value, repeated in the operand's shape."""
    value, type = op.attribute("value"), op.result_type.scalar
    if type.kind != "int" or not isinstance(value, int):
        return Tensor(operand.shape)
    return contents.filled(operand.shape, bool(value) if type.is_bool else from_bits(op, value, type))


def _placed(op: Context, operand: Tensor, rank: int) -> Tensor:
    """The operand at a higher rank, its axes where `broadcast_dimensions` puts them."""
    axes = axes_of(op, "broadcast_dimensions", rank)
    op.expect(len(axes) == len(operand.dims), "needs one entry in broadcast_dimensions for each axis")
    shape = tuple(operand.dims[axes.index(axis)] if axis in axes else 1 for axis in range(rank))
    return contents.stretched(operand, shape, axes)


def _stretched(op: Context, operands: Sequence[Tensor]) -> list[Tensor]:
    if "broadcast_dimensions" in op.source.attributes:
        rank = max(len(operand.dims) for operand in operands)
        operands = [each if len(each.dims) in (0, rank) else _placed(op, each, rank) for each in operands]
    types = op.operand_types
    if types[0].bounds and all(type == types[0] for type in types):
        # Operands of one bounded type are lowered to the plain op, with no broadcast.
        return list(operands)
    shape = broadcast(op.require, [operand.shape for operand in operands])
    return [contents.stretched(operand, shape) for operand in operands]


@encoding(
    _names(
        """add and atan2 divide maximum minimum multiply next_after or polygamma power remainder shift_left
        shift_right_arithmetic shift_right_logical subtract xor zeta""",
        "broadcast_",
    ),
    _BINARY,
)
def broadcast_binary(op: Context, *operands: Tensor) -> Tensor:
    """The operands broadcast as in NumPy, unless `broadcast_dimensions` places the one of lower rank."""
    return elementwise.arithmetic(op, op.mnemonic.removeprefix("broadcast_"), _stretched(op, operands))


@encoding("chlo.broadcast_complex", _BINARY)
def broadcast_complex(op: Context, *parts: Tensor) -> Tensor:
    """`complex`, after its operands are broadcast."""
    return elementwise.same_shapes(op, *_stretched(op, parts))


@encoding("chlo.broadcast_compare", "tensor, tensor -> integers")
def broadcast_compare(op: Context, *operands: Tensor) -> Tensor:
    """`compare`, after its operands are broadcast."""
    return elementwise.compare(op, *_stretched(op, operands))


@encoding("chlo.broadcast_select", "integers, tensor, tensor -> tensor")
def broadcast_select(op: Context, *operands: Tensor) -> Tensor:
    """`select`, after its three operands are broadcast."""
    predicate, yes, no = _stretched(op, operands)
    return elementwise.select(op, predicate, yes, no) if isinstance(yes.shape, tuple) else Tensor(yes.shape)
