"""From a sample use to an op in a program, and symbols for its operands."""

from __future__ import annotations

import re
from inspect import Parameter, signature
from itertools import chain, count
from math import prod
from string import ascii_lowercase
from typing import Any, NamedTuple

from shapecheck.analyses.explaining.notation import Operand, Use
from shapecheck.errors import InputError
from shapecheck.interpreter.inputs import Domain
from shapecheck.interpreter.registry import Encoding
from shapecheck.interpreter.validation import validate
from shapecheck.interpreter.values import Tensor, vector
from shapecheck.program import DYNAMIC, INDEX, UNDECLARED, Op, Program, Source, Type, walk
from shapecheck.readers.mlir import read_mlir
from shapecheck.terms import Int, Shape, eq, extents_symbol, symbol, unranked

_RESULT_TYPES = {"int": "index", "bool": "i1"} | {
    kind: f"!shape.{kind}" for kind in ("shape", "size", "witness")
}
_IDENTITY = "func.func private @identity(%x: tensor<*xf32>) -> tensor<*xf32> { return %x : tensor<*xf32> }"


class Stage(NamedTuple):
    program: Program
    op: Op
    operands: list[Tensor]


def domain_of(name: str) -> Domain:
    return Domain(int(name.startswith("onnx.")))


def completed(encoding: Encoding, use: Use) -> Use:
    """With a name for each operand, and a type for each result."""
    parameters = list(signature(encoding.rule).parameters.values())[1:]
    own = [parameter.name for parameter in parameters if parameter.kind is not Parameter.VAR_POSITIONAL]
    taken = {*own, *(operand.name for operand in use.operands)}
    taken.update(entry for o in use.operands for entry in (*(o.dims or ()), *(o.contents or ())))
    spare = (name for name in chain(ascii_lowercase, map("x{}".format, count())) if name not in taken)
    operands = tuple(
        operand._replace(name=operand.name or (own[at] if at < len(own) else next(spare)))
        for at, operand in enumerate(use.operands)
    )
    if use.results is not None:
        return use._replace(operands=operands)
    scalars = [operand.type for operand in operands if operand.dims is None]
    types = _RESULT_TYPES | ({"integers": scalars[0]} if scalars else {})
    results = tuple(types.get(kinds[0], "_") for kinds in encoding.signature.results.kinds)
    return use._replace(operands=operands, results=results)


def staged(name: str, use: Use) -> Stage:
    """`use` is completed."""
    (program,) = read_mlir(Source("<sample>", _program_text(name, use)))
    function = program.functions[0]
    assert function.body is not None
    ops = list(walk(function.body))[1:]
    for op in ops:
        arguments = [value for region in op.regions for block in region.blocks for value in block.arguments]
        for value in (*op.results, *arguments):
            value.type = UNDECLARED if value.type.text == "none" else value.type
    symbols = _Symbols(domain_of(name))
    operands = [symbols.value(each, v.type) for each, v in zip(use.operands, function.arguments)]
    if name.startswith("onnx."):
        from shapecheck_encodings.samples.onnx import OPSET, as_input

        operands, program.format = list(map(as_input, operands)), "onnx"
        for op in ops:
            op.attributes = {"opset": OPSET, **op.attributes}
    validate(program)
    return Stage(program, ops[0], operands)


def _program_text(name: str, use: Use) -> str:
    names, types = [f"%{operand.name}" for operand in use.operands], list(map(_type_text, use.operands))
    results = ["none" if type == "_" else type for type in use.results or ()]
    attributes = re.sub(r"array<i64:[^>]*", lambda found: found[0].replace("?", str(DYNAMIC)), use.attributes)
    defined = f"%_results:{len(results)} = " if results else ""
    regions = f"({use.regions})" if use.regions else ""
    return (
        f"func.func @sample({', '.join(f'{name}: {type}' for name, type in zip(names, types))}) {{\n"
        '"sample.holder"() ({\n'  # Its block may end in any op.
        f'{defined}"{name}"({", ".join(names)}) {regions} {{{attributes}}}'
        f" : ({', '.join(types)}) -> ({', '.join(results)})\n"
        f"}}) : () -> ()\nreturn\n}}\n{_IDENTITY}"
    )


def _type_text(operand: Operand) -> str:
    if operand.type == "tuple":
        return f"tuple<{', '.join(map(_type_text, operand.members))}>"
    if operand.dims is None:
        return operand.type
    extents = "".join(f"{'?' if dim.isidentifier() else dim}x" for dim in operand.dims)
    return f"tensor<{extents}{operand.type}>"


class _Symbols:
    """One symbol for each name, with the range of its first use."""

    def __init__(self, domain: Domain) -> None:
        self._extents = domain.smallest, domain.largest
        self._known: dict[str, Int] = {}

    def value(self, operand: Operand, type: Type) -> Tensor:
        if type.kind == "tuple":
            return Tensor((), members=tuple(map(self.value, operand.members, type.members)))
        if operand.dims is None and type.kind == "tensor":
            raise InputError(f"a sample gives a tensor as [m, n]{type.scalar}, not as {type}")
        if type.kind == "shape":
            return vector(self._any_rank(operand.name), INDEX)
        element = INDEX if type.kind == "size" else type.scalar
        if operand.dims == ("*",):
            return Tensor(self._any_rank(f"{operand.name}.shape"), element=element)
        shape: Any = tuple(self._number(dim, self._extents, True) for dim in operand.dims or ())
        is_number = operand.dims is None and element.kind in ("int", "witness")
        entries = operand.contents or ((operand.name,) if is_number else None)
        if entries is None:
            return Tensor(shape, element=element)
        if element.kind not in ("int", "witness") or prod(shape) != len(entries):
            raise InputError(f"the contents in '{operand.text}' need an integer type and a shape that fits")
        if element.is_bool:
            return Tensor(
                shape, tuple(eq(self._number(e, (0, 1), False), 1) for e in entries), element=element
            )
        # Tensors of `index` are extent tensors.
        is_extent = type.kind == "size" or (type.kind == "tensor" and element == INDEX)
        limits = self._extents if is_extent else element.limits
        return Tensor(shape, tuple(self._number(e, limits, is_extent) for e in entries), element=element)

    def _number(self, entry: str, limits: tuple[int, int], is_extent: bool) -> Int:
        if not entry.isidentifier():
            return int(entry)
        return self._known.setdefault(entry, symbol(entry, *limits, extent=is_extent))

    def _any_rank(self, label: str) -> Shape:
        return unranked(symbol(f"len({label})", 0, self._extents[1]), extents_symbol(label, *self._extents))
