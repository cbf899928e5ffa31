"""The `index` dialect, for a 64-bit target: https://mlir.llvm.org/docs/Dialects/IndexOps/"""

from __future__ import annotations

from shapecheck.interpreter import Context, Tensor, encoding, scalar
from shapecheck.program import INDEX, DialectAttribute
from shapecheck.terms import wrap
from shapecheck_encodings import signless

for (_, _name), _rule in signless.BINARY.items():
    encoding(f"index.{_name}", "int, int -> int", keeps_errors=True)(_rule)
encoding("index.casts", "int|bool -> int|bool", keeps_errors=True)(signless.cast())
encoding("index.castu", "int|bool -> int|bool", keeps_errors=True)(signless.cast(unsigned=True))


@encoding("index.constant", "-> int")
def constant(op: Context) -> Tensor:
    """The literal."""
    return scalar(wrap(op.integer("value"), INDEX.bits))


@encoding("index.bool.constant", "-> bool")
def bool_constant(op: Context) -> Tensor:
    """The literal."""
    return scalar(bool(op.integer("value")))


@encoding("index.sizeof", "-> int")
def sizeof(op: Context) -> Tensor:
    """The width of `index` in bits."""
    return scalar(INDEX.bits)


@encoding("index.cmp", "int, int -> bool", keeps_errors=True)
def cmp(op: Context, left: Tensor, right: Tensor) -> Tensor:
    """A signed or unsigned comparison."""
    predicate = op.attribute("pred", DialectAttribute).body
    op.expect(predicate in signless.PREDICATES, f"has no predicate {predicate}")
    return signless.compare(op, predicate, left, right)
