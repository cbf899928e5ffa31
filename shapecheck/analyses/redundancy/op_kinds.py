"""Which ops are checks, and which do nothing but compute their results."""

from __future__ import annotations

from shapecheck.interpreter.registry import find
from shapecheck.program import Op

SHAPE_CHECKS = frozenset({"shape.cstr_broadcastable", "shape.cstr_eq"})
ERASABLE_CHECK = "mhlo.cstr_reshapable"
CHECKS = SHAPE_CHECKS | {"shape.cstr_require", "cf.assert", ERASABLE_CHECK}
CUSTOM_CALLS = frozenset({"stablehlo.custom_call", "mhlo.custom_call"})

_PURE_DIALECTS = frozenset({"affine", "arith", "index", "math", "shape", "tensor"})
_IMPURE = CHECKS | {"shape.meet", "shape.debug_print"}
_HLO_ARITHMETIC = "abs add and clamp compare convert divide maximum minimum multiply negate not or remainder"
_HLO_OTHERS = "broadcast_in_dim compute_reshape_shape concatenate constant get_dimension_size reshape select"
_PURE_HLO = frozenset(f"{_HLO_ARITHMETIC} sign subtract xor {_HLO_OTHERS} slice".split())


def is_check(op: Op) -> bool:
    is_assertion = op.name in CUSTOM_CALLS and op.attributes.get("call_target_name") == "shape_assertion"
    return is_assertion or op.name in CHECKS


def is_pure(op: Op) -> bool:
    """Whether the op is known to have no effect, so that it can go once its results are unused."""
    dialect, _, mnemonic = op.name.partition(".")
    is_listed = dialect in _PURE_DIALECTS or (dialect in ("stablehlo", "mhlo") and mnemonic in _PURE_HLO)
    return (
        is_listed and bool(op.results) and not op.regions and op.name not in _IMPURE and bool(find(op.name))
    )


def is_foreign(op: Op) -> bool:
    """Whether the op may have results whose shapes come from code that is not followed."""
    return bool(op.results) and (op.name in CUSTOM_CALLS or op.name == "func.call" or find(op.name) is None)


def is_branch(op: Op) -> bool:
    return op.name in ("scf.if", "scf.index_switch") or op.name.endswith(("hlo.if", "hlo.case"))


def is_control_flow(op: Op) -> bool:
    """Whether the op's encoding covers every run of its regions, and they see the values around them."""
    is_listed = op.name.startswith(("scf.", "shape.")) or op.name.endswith(("hlo.while", "tensor.generate"))
    return (is_listed or is_branch(op)) and find(op.name) is not None


def is_plain_assuming(op: Op) -> bool:
    """Whether the op is a well-formed `shape.assuming`, which stands for the ops in it."""
    if op.name != "shape.assuming" or len(op.regions[0].blocks) != 1:
        return False
    block = op.regions[0].blocks[0]
    if block.arguments or not block.ops or block.ops[-1].name != "shape.assuming_yield":
        return False
    return [value.type for value in block.ops[-1].operands] == [value.type for value in op.results]
