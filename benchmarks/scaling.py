"""Start-up, and how time and memory grow when an input is ten times the usual size."""

import sys
import tempfile
from pathlib import Path

from timing import ROOT, SHAPECHECK, Row, print_rows, process_cost

ROW, MATRIX, IMAGE = "tensor<?xf32>", "tensor<?x?xf32>", "tensor<1x?x?x4xf32>"
ZERO_AND_ONE = ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]


def function(arguments, lines, result, type, name="main", visibility=""):
    body = "\n  ".join(lines)
    return (
        f"func.func {visibility}@{name}({arguments}) -> {type} {{\n  {body}\n  return {result} : {type}\n}}\n"
    )


def chain(ops):
    """Elementwise ops, with a slice that changes the shape after every 46 of them."""
    lines, names = list(ZERO_AND_ONE), ("addf", "mulf", "subf")
    for step in range(ops - ops * 4 // 50):
        if step % 46 == 45:
            lines += [
                f"%n{step} = tensor.dim %v{step}, %c0 : {ROW}",
                f"%m{step} = arith.addi %n{step}, %c1 : index",
                f"%e{step} = tensor.empty(%m{step}) : {ROW}",
                f"%v{step + 1} = tensor.insert_slice %v{step} into %e{step}[1] [%n{step}] [1] : {ROW} into {ROW}",
            ]
        else:
            lines.append(f"%v{step + 1} = arith.{names[step % 3]} %v{step}, %v{step} : {ROW}")
    return function(f"%v0: {ROW}", lines, f"%v{step + 1}", ROW)


def symbols(count):
    """Each argument is checked against the one before it, and all of them are joined."""
    lines = [*ZERO_AND_ONE, f"%w0 = tensor.dim %a0, %c1 : {MATRIX}", f"%j0 = arith.negf %a0 : {MATRIX}"]
    for i in range(1, count // 2):
        lines += [
            f"%w{i} = tensor.dim %a{i}, %c1 : {MATRIX}",
            f"%same{i} = arith.cmpi eq, %w{i}, %w{i - 1} : index",
            f'cf.assert %same{i}, "widths differ"',
            f"%j{i} = tensor.concat dim(0) %j{i - 1}, %a{i} : ({MATRIX}, {MATRIX}) -> {MATRIX}",
        ]
    return function(", ".join(f"%a{i}: {MATRIX}" for i in range(count // 2)), lines, f"%j{i}", MATRIX)


def calls(count):
    callee = chain(200).replace("@main", "private @layer")
    lines = [f"%v{i + 1} = call @layer(%v{i}) : ({ROW}) -> {ROW}" for i in range(count)]
    return callee + function(f"%v0: {ROW}", lines, f"%v{count}", ROW)


def call_tree(depth):
    text = chain(100).replace("@main", "private @level0")
    for level in range(depth):
        lines = [f"%v{i + 1} = call @level{level}(%v{i}) : ({ROW}) -> {ROW}" for i in range(2)]
        text += function(
            f"%v0: {ROW}", lines, "%v2", ROW, f"level{level + 1}", "private " * (level < depth - 1)
        )
    return text


def convolutions(count):
    lines = [
        f"%v{i + 1} = stablehlo.convolution(%v{i}, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], "
        f"window = {{stride = [{1 + (i % 3 < 2)}, 2], pad = [[1, 1], [{i % 2}, 1]]}} "
        f"{{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({IMAGE}, tensor<3x3x4x4xf32>) -> {IMAGE}"
        for i in range(count)
    ]
    lines.append(f"%sum = stablehlo.add %v{count}, %v{count} : {IMAGE}")
    return function(f"%v0: {IMAGE}, %k: tensor<3x3x4x4xf32>", lines, "%sum", IMAGE)


def branches(count):
    """Each branch drops an element if its flag is set and there is one."""
    lines = list(ZERO_AND_ONE)
    for i in range(count):
        lines += [
            f"%n{i} = tensor.dim %v{i}, %c0 : {ROW}",
            f"%some{i} = arith.cmpi sgt, %n{i}, %c0 : index",
            f"%drop{i} = arith.andi %some{i}, %flag{i} : i1",
            f"%v{i + 1} = scf.if %drop{i} -> {ROW} {{",
            f"  %m = arith.subi %n{i}, %c1 : index",
            f"  %rest = tensor.extract_slice %v{i}[1] [%m] [1] : {ROW} to {ROW}",
            f"  scf.yield %rest : {ROW}",
            "} else {",
            f"  scf.yield %v{i} : {ROW}",
            "}",
        ]
    return function(
        ", ".join([f"%v0: {ROW}", *(f"%flag{i}: i1" for i in range(count))]), lines, f"%v{count}", ROW
    )


def weights(megabytes):
    block = "tensor<1250000xf32>"
    lines = [
        f'%w{i} = stablehlo.constant dense<"0x{f"{i:08X}" * 1_250_000}"> : {block}'
        for i in range(megabytes // 10)
    ]
    return function("", lines, "%w0", block)


WORKLOADS = [
    ("a chain of {:,} ops", chain, 200_000),
    ("{:,} symbols", symbols, 1000),
    ("{} calls of one function", calls, 200),
    ("a doubling call tree {} deep", call_tree, 30),
    ("{} strided convolutions", convolutions, 60),
    ("{} branches in sequence", branches, 100),
    ("{} MB of weights", weights, 200),
]


def rows(only=""):
    small = process_cost([*SHAPECHECK, "verify", ROOT / "examples" / "bias_add.mlir"], repeats=10)
    z3 = process_cost([sys.executable, "-c", "import z3"], repeats=10)
    yield Row("`verify` of a small file, whole process", small.seconds, "`import z3`", z3.seconds, 2)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "program.mlir"
        for title, make, size in WORKLOADS:
            if only not in title:
                continue
            costs = []
            for count in (size // 10, size):
                path.write_text(make(count))
                costs.append(process_cost([*SHAPECHECK, "verify", path, "--assume-checks"], 2, statuses=(0,)))
            usual, large = costs
            work = f"`verify` of {title.format(size)}"
            yield Row(work, large.seconds, "a tenth of it", usual.seconds, 12)
            if make is weights:
                yield Row(
                    "the same, memory", large.megabytes, "the file", path.stat().st_size / 2**20, 2, "MB"
                )
            else:
                yield Row("the same, memory", large.megabytes, "a tenth of it", usual.megabytes, 12, "MB")


if __name__ == "__main__":
    print_rows(rows(*sys.argv[1:]))
