"""Every command on a small and a large input, as a process and as a function."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import CORPUS, SHAPECHECK, call_cost, process_cost

import shapecheck

CLAIM = "(h + 15) // 16 * 16 - h < 16"


def jobs(scratch):
    subprocess.run(
        [sys.executable, CORPUS.parent / "tools/guards.py", scratch, "2000", "7"],
        check=True,
        capture_output=True,
    )
    checks = [CORPUS / "guards/layer_norm.mlir", Path(scratch, "random_2000.mlir")]
    exports = [CORPUS / "stablehlo/mlp.mlir", CORPUS / "stablehlo/deep_transformer_grad.mlir"]
    models = [CORPUS / "onnx/unet_ts.onnx", CORPUS / "onnx/swin_ts.onnx"]
    for path in (*checks, *exports, *models):
        commands = ["verify", "shapes", "requires", "smt", "equiv"]
        commands += ["refine"] * (path not in models) + ["dedupe", "lower"] * (path in checks)
        yield path.name, [(command, [path] * (1 + (command == "equiv"))) for command in commands]
    yield "a claim, an op", [("prove", [CLAIM]), ("explain", ["stablehlo.convolution"])]


def print_table():
    names = ["verify", "shapes", "requires", "smt", "equiv", "refine", "dedupe", "lower"]
    print(f"| Input | {' | '.join(f'`{name}`' for name in names)} |\n|---|{'---|' * len(names)}")
    with tempfile.TemporaryDirectory() as scratch:
        for title, runs in jobs(scratch):
            cells = {command: measured(command, inputs) for command, inputs in runs}
            if cells.keys() <= set(names):
                print(f"| {title} | {' | '.join(cells.get(name, '') for name in names)} |", flush=True)
            else:
                print("\n" + ", ".join(f"`{command}`: {cell}" for command, cell in cells.items()))


def measured(command, inputs):
    """Milliseconds as a process, and as a call."""
    options = {"to": "assert"} if command == "lower" else {}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    process = process_cost([*SHAPECHECK, command, *inputs, *words], repeats=2).seconds
    call = call_cost(lambda: getattr(shapecheck, command)(*inputs, **options), repeats=2)
    return f"{process * 1000:,.0f} / {call * 1000:,.{0 if call > 0.01 else 1}f}"


if __name__ == "__main__":
    print_table()
