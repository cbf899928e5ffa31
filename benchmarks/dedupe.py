"""Removing redundant broadcast checks, against MLIR's canonicalizer and CSE on the same programs."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import CORPUS, SHAPECHECK, Row, print_rows, process_cost

GENERATOR = CORPUS.parent / "tools" / "guards.py"
PASSES = "canonicalize,cse,canonicalize,cse,canonicalize"

CANONICALIZE = f"""
import sys
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir._mlir_libs import _jax_mlir_ext, _stablehlo

registry = ir.DialectRegistry()
_jax_mlir_ext.register_dialects(registry)
with ir.Context() as context, open(sys.argv[1]) as source, open(sys.argv[2], "w") as target:
    context.append_dialect_registry(registry)
    context.load_all_available_dialects()
    _stablehlo.register_dialect(context)
    _stablehlo.register_stablehlo_passes()
    module = ir.Module.parse(source.read())
    passmanager.PassManager.parse("builtin.module({PASSES})").run(module.operation)
    target.write(str(module))
"""


def rows():
    found, ours = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        for checks, target, repeats in ((2_000, 2, 5), (20_000, 1, 2)):
            subprocess.run(
                [sys.executable, GENERATOR, scratch, str(checks), "1"], check=True, capture_output=True
            )
            program, output = Path(scratch, f"random_{checks}.mlir"), Path(scratch, "out.mlir")
            ours[checks] = process_cost([*SHAPECHECK, "dedupe", program, "-o", output], repeats, (0,))
            theirs = process_cost([sys.executable, "-c", CANONICALIZE, program, output], repeats, (0,))
            work = f"dedupe, {checks:,} checks"
            found.append(
                Row(work, ours[checks].seconds, "jaxlib's canonicalize and cse", theirs.seconds, target)
            )
    few, many = ours.values()
    found.append(Row("dedupe, 20,000 checks", many.seconds, "2,000 checks", few.seconds, 12))
    found.append(Row("dedupe, 20,000 checks", many.megabytes, "2,000 checks", few.megabytes, 12, "MB"))
    return found


if __name__ == "__main__":
    print_rows(rows())
