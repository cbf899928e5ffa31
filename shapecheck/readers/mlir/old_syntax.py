"""Today's names and attributes for what 2021 and 2022 wrote otherwise."""

from __future__ import annotations

from shapecheck.program import DYNAMIC, Attribute, DialectAttribute, SymbolRef
from shapecheck.readers.mlir.draft import Draft

# The ops of the former standard dialect, by the dialect that took them. `old:new` where the name changed.
_STANDARD = {
    "builtin": "module unrealized_conversion_cast",
    "func": "func return call call_indirect",
    "cf": "assert br cond_br switch",
    "tensor": "dim rank splat subtensor:extract_slice subtensor_insert:insert_slice",
    "math": "absf ceilf:ceil floorf:floor copysign fmaf:fma",
    "arith": """constant select cmpi cmpf addi subi muli addf subf mulf divf remf negf index_cast bitcast
        trunci sitofp uitofp fptosi fptoui maxsi maxui minsi minui maxf:maximumf minf:minimumf
        and:andi or:ori xor:xori sexti:extsi zexti:extui fpext:extf fptrunc:truncf
        divi_signed:divsi divi_unsigned:divui remi_signed:remsi remi_unsigned:remui
        ceildivi_signed:ceildivsi floordivi_signed:floordivsi
        shift_left:shli shift_right_signed:shrsi shift_right_unsigned:shrui""",
}
_RENAMED = {
    prefix + entry.split(":")[0]: f"{dialect}.{entry.split(':')[-1]}"
    for dialect, entries in _STANDARD.items()
    for entry in entries.split()
    for prefix in ("", "std.")
} | {
    "builtin.func": "func.func",
    "shape.join": "shape.meet",
    "arith.maxf": "arith.maximumf",
    "arith.minf": "arith.minimumf",
    "math.abs": "math.absf",
    "linalg.tensor_expand_shape": "tensor.expand_shape",
    "linalg.tensor_collapse_shape": "tensor.collapse_shape",
    "linalg.init_tensor": "tensor.empty",
    "linalg.pad_tensor": "tensor.pad",
    "mhlo.dynamic-slice": "mhlo.dynamic_slice",
    "mhlo.dynamic-update-slice": "mhlo.dynamic_update_slice",
}

# Attributes that were strings, and the enum that each now is.
_ENUMS = {
    "comparison_direction": "comparison_direction",
    "compare_type": "comparison_type",
    "fft_type": "fft_type",
    "rng_distribution": "rng_distribution",
    "rng_algorithm": "rng_algorithm",
    "transpose_a": "transpose",
}
# The fields that are left out of the text when they are empty.
_LISTS = {
    "dot": "lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions "
    "rhs_contracting_dimensions",
    "gather": "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
    "start_index_map",
    "scatter": "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
    "scatter_dims_to_operand_dims",
    "conv": "input_spatial_dimensions kernel_spatial_dimensions output_spatial_dimensions",
}
# Lists in which -1 marked an operand's place, and the group of operands for each, counted from the back.
_SENTINELS = {
    "static_offsets": -3,
    "static_sizes": -2,
    "static_strides": -1,
    "static_low": -2,
    "static_high": -1,
}


def current_name(name: str) -> str:
    return _RENAMED.get(name, name)


def modernize(draft: Draft) -> None:
    attributes = draft.attributes
    if "operand_segment_sizes" in attributes:
        attributes["operandSegmentSizes"] = attributes.pop("operand_segment_sizes")
    dialect, _, name = draft.name.partition(".")
    if dialect in ("stablehlo", "mhlo", "chlo"):
        for key, value in attributes.items():
            attributes[key] = _hlo_attribute(dialect, name, key, value)
    elif draft.name == "arith.constant" and isinstance(attributes.get("value"), SymbolRef):
        draft.name = "func.constant"
    elif dialect == "tensor":
        _replace_sentinels(attributes)
    elif name == "func" and "type" in attributes and "function_type" not in attributes:
        attributes["function_type"] = attributes.pop("type")


def _hlo_attribute(dialect: str, name: str, key: str, value: Attribute) -> Attribute:
    if key in _ENUMS and isinstance(value, str):
        return DialectAttribute(f"{dialect}.{_ENUMS[key]}", value)
    if key == "precision_config" and type(value) is tuple:
        return tuple(DialectAttribute(f"{dialect}.precision", x) if isinstance(x, str) else x for x in value)
    kind = (
        next((kind for kind in _LISTS if kind in name), None) if key.endswith("dimension_numbers") else None
    )
    if kind is None:
        return value
    if isinstance(value, dict):
        value = DialectAttribute(f"{dialect}.{kind}", value)
    if not isinstance(value, DialectAttribute) or not value.name.endswith(f".{kind}"):
        return value
    fields: dict[str, Attribute] = dict.fromkeys(_LISTS[kind].split(), ())
    if kind in ("gather", "scatter"):
        fields["index_vector_dim"] = 0
    written = value.body or {}
    return value._replace(body=fields | written) if isinstance(written, dict) else value


def _replace_sentinels(attributes: dict[str, Attribute]) -> None:
    segments = attributes.get("operandSegmentSizes")
    for key, group in _SENTINELS.items():
        entries = attributes.get(key)
        if type(entries) is not tuple or type(segments) is not tuple or len(segments) < 3:
            continue
        # Today -1 is a number, so it is a mark only where operands would otherwise be left over.
        if DYNAMIC not in entries and segments[group] == entries.count(-1):
            attributes[key] = tuple(DYNAMIC if entry == -1 else entry for entry in entries)
