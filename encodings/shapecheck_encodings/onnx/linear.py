"""Matrix products."""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor
from shapecheck.terms import Int, eq
from shapecheck_encodings.onnx.indices import doubt_if_empty
from shapecheck_encodings.onnx.nodes import operator
from shapecheck_encodings.onnx.operands import opset, ranked
from shapecheck_encodings.rules import contraction
from shapecheck_encodings.rules.broadcasting import broadcast_into


@operator("MatMul")
def matmul(op: Context, a: Tensor, b: Tensor) -> Tensor:
    """As NumPy's: the inner extents agree, and the leading axes broadcast."""
    return Tensor(contraction.matmul(op.require, a.dims, b.dims))


@operator("Gemm com.microsoft.FusedGemm")
def gemm(op: Context, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """The product of two matrices, either of them transposed, plus a bias that broadcasts to it."""
    return Tensor(general_product(op, a, b, c))


def transposed(dims: tuple[Int, ...]) -> tuple[Int, ...]:
    return (*dims[:-2], *dims[-2:][::-1])


def general_product(op: Context, a: Tensor, b: Tensor, c: Tensor | None) -> tuple[Int, ...]:
    left = ranked(op, a, "A", 2) if opset(op) < 29 else a.dims
    if op.integer("transA", 0):
        left = transposed(left)
    right = ranked(op, b, "B", 2)[:: -1 if op.integer("transB", 0) else 1]
    shape = contraction.matmul(op.require, left, right)
    if c:
        broadcast_into(op.require, c.dims, shape)
    return shape


@operator("Einsum")
def einsum(op: Context, first: Tensor, *others: Tensor) -> Tensor:
    """Each letter stands for one extent, or for 1 in some of the inputs."""
    equation = contraction.parse_einsum(op.attribute("equation", str), 1 + len(others))
    if equation is None:
        raise op.malformed("has an equation that does not fit its inputs")
    shapes = [each.dims for each in (first, *others)]
    spare = {len(dims) - len(letters) for letters, dims in zip(equation.inputs, shapes) if "." in letters}
    op.require(len(spare) < 2, "the ellipsis stands for different numbers of axes in {}", shapes)
    result = contraction.einsum(op.require, equation, shapes, broadcasts=True)
    if others:
        doubt_if_empty(op, [size for dims in shapes for size in dims])
    return Tensor(result)


@operator("Det com.microsoft.Inverse")
def square(op: Context, x: Tensor) -> Tensor:
    """Takes square matrices, and gives a number or an inverse for each."""
    dims = ranked(op, x, "the input", 2, None)
    op.require(eq(dims[-1], dims[-2]), "the matrices of {} are not square", dims)
    return Tensor(dims[:-2] if op.mnemonic == "Det" else dims)
