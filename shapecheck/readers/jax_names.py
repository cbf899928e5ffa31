"""The names that a JAX export gives to its arguments' dimensions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from keyword import iskeyword

from shapecheck.program import Function, Op, Program, Value

_VARIABLE = r"'([A-Za-z_]\w*)' = \{(\d{1,4})\} from specification"
_WHOLE_DIMENSION = (
    r"'([A-Za-z_]\w*)' = \{\d+\} from specification '\1' for dimension .{0,999}? \(= \{(\d{1,4})\}\)"
)


def name_dimensions(program: Program) -> None:
    """Give each dimension variable, as `dimension_names`, to the one dimension that is exactly that variable.

    Dimensions that share a name are taken to be equal, which only the assertions themselves may establish.
    """
    for function in program.functions:
        if function.public and function.body and function.body.blocks:
            _name_arguments(function, function.body.blocks[0].ops)


def _name_arguments(function: Function, ops: list[Op]) -> None:
    assertions = _assertions(ops)
    if not assertions or any("dimension_names" in given for given in function.argument_attributes):
        return
    sizes = {op.results[0]: op for op in ops if op.name.endswith("hlo.get_dimension_size") and op.results}
    converts = [
        op for op in ops if op.name.endswith("hlo.convert") and len(op.operands) == len(op.results) == 1
    ]
    sizes |= {op.results[0]: sizes[op.operands[0]] for op in converts if op.operands[0] in sizes}
    names: dict[tuple[Value, object], str] = {}
    taken = {argument.name for argument in function.arguments}
    for name, size in _definitions(assertions, _WHOLE_DIMENSION):
        read = sizes.get(size)
        axis = read and read.attributes.get("dimension")
        if read and read.operands and isinstance(axis, int) and name not in taken and not iskeyword(name):
            taken.add(names.setdefault((read.operands[0], axis), name))
    attributes = []
    for argument, given in zip(function.arguments, function.argument_attributes):
        dims = argument.type.dims or ()
        found = tuple(names.get((argument, axis)) if dim is None else None for axis, dim in enumerate(dims))
        attributes.append({**given, "dimension_names": found} if any(found) else given)
    function.argument_attributes = attributes


def dimension_variables(function: Function) -> dict[str, Value]:
    """The scalar that holds each dimension variable, also one such as the `h` of a dimension `16*h`."""
    ops = function.body.blocks[0].ops if function.body and function.body.blocks else []
    return dict(_definitions(_assertions(ops), _VARIABLE))


def _assertions(ops: list[Op]) -> list[Op]:
    return [op for op in ops if op.attributes.get("call_target_name") == "shape_assertion"]


def _definitions(assertions: list[Op], pattern: str) -> Iterator[tuple[str, Value]]:
    """Each variable that the pattern finds in a message, and the operand that it points to."""
    for op in assertions:
        message = op.attributes.get("error_message")
        for name, place in re.findall(pattern, message) if isinstance(message, str) else ():
            if int(place) + 1 < len(op.operands):
                yield name, op.operands[int(place) + 1]
