"""Verifying a large JAX export for all sizes, against having jaxlib refine it for one size."""

import json
import sys
import tempfile
from pathlib import Path

from timing import CORPUS, SHAPECHECK, Row, print_rows, process_cost

MODEL = CORPUS / "stablehlo" / "deep_transformer_grad.mlir"

REFINE = """
import sys
from jaxlib import _jax

with open(sys.argv[1], "rb") as file:
    _jax.mlir.refine_polymorphic_shapes(file.read())
"""


def at_one_size(text, shapes):
    """The module with a new `main` that takes static shapes and calls the old one, as JAX itself does."""
    from jax._src.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import func, stablehlo

    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        main = ir.SymbolTable(module.operation)["main"]
        main.attributes["sym_name"] = ir.StringAttr.get("any_size")
        main.attributes["sym_visibility"] = ir.StringAttr.get("private")
        types = main.type.inputs
        static = [ir.RankedTensorType.get(shape, type.element_type) for shape, type in zip(shapes, types)]
        with ir.InsertionPoint(module.body):
            block = func.FuncOp("main", (static, main.type.results)).add_entry_block()
        with ir.InsertionPoint(block):
            arguments = [stablehlo.convert(type, given) for type, given in zip(types, block.arguments)]
            func.ReturnOp(func.CallOp(main, arguments).results)
        return module.operation.get_asm(enable_debug_info=True)


def rows():
    runs = json.loads(MODEL.with_suffix(".truth.json").read_text())["runs"]
    shapes = next(run["input_shapes"] for run in runs if run["ok"])
    with tempfile.TemporaryDirectory() as folder:
        fixed = Path(folder) / "fixed.mlir"
        fixed.write_text(at_one_size(MODEL.read_text(), shapes))
        theirs = process_cost([sys.executable, "-c", REFINE, fixed], repeats=5, statuses=(0,))
    ours = process_cost([*SHAPECHECK, "verify", MODEL], repeats=5, statuses=(0,))
    return [
        Row(
            f"`verify {MODEL.name}`, all sizes",
            ours.seconds,
            "jaxlib refining it for one size",
            theirs.seconds,
            1,
        )
    ]


if __name__ == "__main__":
    print_rows(rows())
