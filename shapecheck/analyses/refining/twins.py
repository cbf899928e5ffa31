"""The static op that a dynamic one becomes once its shape operands are known."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shapecheck.program import Dense, Op, Type, Value, tensor_type
from shapecheck.rewriting.edits import FreshNames, quoted
from shapecheck.rewriting.types import is_static, signature

Numbers = tuple[int, ...]

# How many of the last operands give shapes.
_SHAPE_OPERANDS = {
    "dynamic_approx_top_k": 1,
    "dynamic_broadcast_in_dim": 1,
    "dynamic_conv": 1,
    "dynamic_gather": 1,
    "dynamic_iota": 1,
    "dynamic_pad": 3,
    "dynamic_reduce_window": 5,
    "dynamic_reshape": 1,
    "dynamic_rng_bit_generator": 1,
    "dynamic_top_k": 1,
    "real_dynamic_slice": 3,
}
_RESULT_SHAPES = "indices_of_shape_operands"
_DROPPED = (
    *("known_expanding_dimensions", "known_nonexpanding_dimensions", _RESULT_SHAPES),
    *("api_version", "backend_config", "call_target_name", "called_computations", "has_side_effect"),
    *("operand_layouts", "result_layouts", "output_operand_aliases"),
)


class Twin(NamedTuple):
    name: str
    operands: int
    """How many of the first operands stay."""
    attributes: dict[str, str]
    """For the generic form."""
    custom: str | None = None
    """What follows the operands in the custom form, where we write one."""
    region: str = ""
    unpacks: bool = False
    """Whether the last operand that stays is passed as one scalar for each of its elements."""
    configured: str = ""
    """A further entry for a custom call's `backend_config`."""

    def keeps(self, attribute: str) -> bool:
        dropped = (_RESULT_SHAPES,) if self.name.endswith(".custom_call") else _DROPPED
        return attribute not in self.attributes and attribute not in dropped


def _kind(op: Op) -> str:
    dialect, _, name = op.name.partition(".")
    if op.name == "stablehlo.custom_call":
        target = str(op.attributes.get("call_target_name"))
        name = target.removeprefix("stablehlo.") if target.startswith("stablehlo.") else name
    return name if dialect in ("stablehlo", "mhlo") else ""


def shape_operands(op: Op) -> Sequence[Value]:
    count = _SHAPE_OPERANDS.get(_kind(op), 0)
    if op.name == "stablehlo.custom_call" and (indices := _numbers(op.attributes.get(_RESULT_SHAPES, ()))):
        are_last = indices == tuple(range(len(op.operands) - len(indices), len(op.operands)))
        count = count + len(indices) if are_last else 0
    return op.operands[-count:] if count else ()


def _numbers(written: Dense | Numbers) -> Numbers:
    return tuple((written.elements() or ()) if isinstance(written, Dense) else written)


def twin_of(
    op: Op, contents: Sequence[Numbers | None], type_of: Callable[[Value], Type], names: FreshNames
) -> Twin | None:
    """`contents` are those of the op's shape operands, where they are known."""
    kind, dialect = _kind(op), op.name.partition(".")[0]
    kept, known = len(op.operands) - len(contents), [each for each in contents if each is not None]
    are_static = all(is_static(type_of(result)) for result in op.results)

    def twin(name: str, custom: str | None = None, **lists: Numbers) -> Twin:
        attributes = {key: _array(dialect, numbers) for key, numbers in lists.items()}
        return Twin(f"{dialect}.{name}", kept, attributes, custom if dialect == "stablehlo" else None)

    match kind:
        case "real_dynamic_slice" if contents[0] is None and set(contents[2] or ()) == {1} and are_static:
            sizes = tuple(size or 0 for size in type_of(op.results[0]).dims or ())
            sliding = twin("dynamic_slice", f", sizes = {list(sizes)}", slice_sizes=sizes)
            is_plain = is_static(op.operands[1].type) and op.operands[1].type.scalar.text != "index"
            return sliding._replace(operands=2, unpacks=True) if is_plain and sliding.custom else None
        case _ if known != contents:
            return None
        case "dynamic_reshape" if are_static:
            return twin("reshape", "")
        case "dynamic_broadcast_in_dim" if are_static and is_static(type_of(op.operands[0])):
            axes = _numbers(op.attributes["broadcast_dimensions"])
            return twin("broadcast_in_dim", f", dims = {list(axes)}", broadcast_dimensions=axes)
        case "dynamic_iota" if are_static:
            axis = op.attributes["iota_dimension"]
            return twin("iota", f"dim = {axis}")._replace(attributes={"iota_dimension": f"{axis} : i64"})
        case "dynamic_pad":
            low, high, interior = known
            custom = f", low = {list(low)}, high = {list(high)}, interior = {list(interior)}"
            return twin(
                "pad", custom, edge_padding_low=low, edge_padding_high=high, interior_padding=interior
            )
        case "real_dynamic_slice":
            starts, limits, strides = known
            ranges = [f"{a}:{b}" + f":{step}" * (step != 1) for a, b, step in zip(*known)]
            custom = f" [{', '.join(ranges)}]"
            return twin("slice", custom, start_indices=starts, limit_indices=limits, strides=strides)
        case "dynamic_gather":
            return twin("gather", slice_sizes=known[0])
        case "dynamic_conv":
            return Twin(f"{dialect}.convolution", kept, {"padding": _pairs(known[0])})
        case "dynamic_top_k":
            return Twin("chlo.top_k", kept, {"k": f"{known[0][0]} : i64"})
        case "dynamic_rng_bit_generator" if are_static:
            return twin("rng_bit_generator")
        case "custom_call" if are_static:
            return _static_call(op, op.attributes["call_target_name"], kept)
        case "dynamic_approx_top_k" if are_static:
            entry = f"top_k = {known[0][0]} : i64"
            return _static_call(op, "ApproxTopK", kept)._replace(configured=entry)
        case "dynamic_reduce_window" if len(op.attributes.get("called_computations", ())) == 1:
            keys = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
            attributes = {key: _array(dialect, numbers) for key, numbers in zip(keys, known)}
            attributes["padding"] = _pairs(known[len(keys)])
            return Twin(f"{dialect}.reduce_window", kept, attributes, region=_calling_region(op, names))
    return None


def _static_call(op: Op, target: str, kept: int) -> Twin:
    attributes = {"call_target_name": quoted(target)}
    if layouts := op.attributes.get("operand_layouts"):
        orders = (_dense(_numbers(each), "index") for each in layouts[:kept])
        attributes["operand_layouts"] = f"[{', '.join(orders)}]"
    return Twin(op.name, kept, attributes)


def _array(dialect: str, numbers: Numbers) -> str:
    return _dense(numbers, "i64") if dialect == "mhlo" else array("i64", numbers)


def _dense(numbers: Numbers, element: str) -> str:
    return f"dense<{list(numbers) or ''}> : tensor<{len(numbers)}x{element}>"


def array(element: str, numbers: Sequence[int]) -> str:
    return f"array<{element}: {', '.join(map(str, numbers))}>" if numbers else f"array<{element}>"


def _pairs(numbers: Numbers) -> str:
    pairs = [list(pair) for pair in zip(numbers[::2], numbers[1::2])]
    return f"dense<{pairs or ''}> : tensor<{len(pairs)}x2xi64>"


def _calling_region(op: Op, names: FreshNames) -> str:
    """A reducer that calls the custom call's function."""
    types = [tensor_type((), result.type.scalar) for result in op.results]
    arguments = [f"%{names.new(side)}" for side in ("lhs", "rhs") for _ in types]
    results = ", ".join(f"%{names.new('reduced')}" for _ in types)
    parts = op.attributes["called_computations"][0].path
    callee = "::".join(
        f"@{part if part.isidentifier() and part.isascii() else quoted(part)}" for part in parts
    )
    header = ", ".join(f"{name}: {type}" for name, type in zip(arguments, types * 2))
    return (
        f"({{\n^bb0({header}):\n"
        f"  {results} = func.call {callee}({', '.join(arguments)}) : {signature(types * 2, types)}\n"
        f"  stablehlo.return {results} : {', '.join(map(str, types))}\n}})"
    )
