"""Programs for the tests of the page."""

from tests.support import ROOT

BIAS_ADD = str(ROOT / "examples" / "bias_add.mlir")

TWICE_CHECKED = """func.func @main(%a: tensor<?xindex>, %b: tensor<?xindex>) {
  %0 = shape.cstr_eq %a, %b : tensor<?xindex>, tensor<?xindex>
  %1 = shape.cstr_broadcastable %b, %a : tensor<?xindex>, tensor<?xindex>
  return
}
"""


def adds(count, padding=0):
    """Each addition can fail by itself. The first stands on line `2 + padding`."""
    arguments = ", ".join(f"%a{n}: tensor<?xf32>" for n in range(2 * count))
    lines = [f"%p{n} = stablehlo.negate %a1 : tensor<?xf32>" for n in range(padding)]
    lines += [f"%r{n} = stablehlo.add %a{2 * n}, %a{2 * n + 1} : tensor<?xf32>" for n in range(count)]
    return "\n  ".join([f"func.func @main({arguments}) {{", *lines, "return"]) + "\n}\n"
