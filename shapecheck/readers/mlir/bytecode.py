"""MLIR bytecode and StableHLO portable artifacts, which jaxlib turns into text."""

from __future__ import annotations

from typing import Any

from shapecheck.errors import InputError, Place


def is_bytecode(data: bytes) -> bool:
    return data.startswith(b"ML\xefR")


def bytecode_text(data: bytes, name: str) -> str:
    """The module as text, with its locations, which hold the names of its arguments."""
    try:
        from jaxlib.mlir import ir
        from jaxlib.mlir.dialects import stablehlo
    except ImportError:
        raise InputError("reading MLIR bytecode needs jaxlib: pip install jaxlib", Place(name)) from None
    with jaxlib_context() as context:
        try:
            module = ir.Module.parse(data)
            if any(op.operation.name.startswith("vhlo.") for op in module.body):
                module = stablehlo.deserialize_portable_artifact(context, data)
        except (ir.MLIRError, ValueError) as fault:
            reason = " ".join(str(fault).split())[:300]
            raise InputError(f"jaxlib cannot read this bytecode: {reason}", Place(name)) from None
        generic = _has_loose_loop(module)
        return str(module.operation.get_asm(enable_debug_info=True, print_generic_op_form=generic))


def _has_loose_loop(module: Any) -> bool:
    """Whether the types of a loop differ between its parts, which its custom form cannot say."""
    from jaxlib.mlir import ir

    loose: list[Any] = []

    def visit(op: Any) -> Any:
        if op.name in ("stablehlo.while", "mhlo.while"):
            parts = [op.results, *(region.blocks[0].arguments for region in op.regions)]
            types = [value.type for value in op.operands]
            loose.extend(part for part in parts if [value.type for value in part] != types)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    return bool(loose)


def jaxlib_context() -> Any:
    """An MLIR context with the dialects that JAX exports."""
    from jaxlib.mlir import ir
    from jaxlib.mlir._mlir_libs import _jax_mlir_ext
    from jaxlib.mlir.dialects import chlo, mhlo, sdy, stablehlo

    registry = ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(registry)
    context = ir.Context()
    context.append_dialect_registry(registry)
    context.allow_unregistered_dialects = True
    stablehlo.register_dialect(context)
    chlo.register_dialect(context)
    mhlo.register_mhlo_dialect(context)
    sdy.register_dialect(context)
    context.load_all_available_dialects()
    return context
