"""Run functions through real MLIR. Each call runs in a process of its own, so that a check may abort it."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ABORTS = "aborts"

# The canonicalizer is held to one pattern, since several of its folds change what a program does.
_LOWERING = [
    "--convert-shape-constraints",
    "--shape-to-shape-lowering",
    "--convert-shape-to-std",
    "--canonicalize=enable-patterns={(anonymous namespace)::AssumingWithTrue}",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-loops",
    "--memref-expand",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
_LIBC = """
func.func private @fork() -> i32
func.func private @wait(i64) -> i32
func.func private @signal(i32, i64) -> i64
func.func private @_exit(i32)
"""


class Call(NamedTuple):
    """Arguments are (type, value): an integer, the contents of a tensor of `index`, or a shape."""

    function: str
    arguments: list
    result_types: list


def run_calls(functions, calls, runtime_checks=False):
    """For each call, ABORTS or its results: integers, contents of `index` tensors, and other shapes.

    `runtime_checks` makes MLIR abort on the tensor preconditions that it knows how to check.
    """
    text = (
        _LIBC
        + _with_constants_hidden(functions)
        + "".join(_case(number, call) for number, call in enumerate(calls))
    )
    text += _main(len(calls))
    passes = ["--generate-runtime-verification"] * runtime_checks + _LOWERING
    libraries = Path(shutil.which("mlir-runner-22")).resolve().parent.parent / "lib"
    lowered = subprocess.run(["mlir-opt-22", *passes], input=text, capture_output=True, text=True)
    assert lowered.returncode == 0, lowered.stderr[:3000]
    with tempfile.TemporaryDirectory() as scratch:
        command = ["stdbuf", "-o0", "mlir-runner-22", "-O0", "-entry-point-result=void"]
        command.append(f"-shared-libs={libraries}/libmlir_c_runner_utils.so.22.1")
        ran = subprocess.run(
            command,
            input=lowered.stdout,
            capture_output=True,
            text=True,
            cwd=scratch,
            env={**os.environ, "JITDUMPDIR": scratch},
            timeout=600,
        )
    assert ran.returncode == 0, ran.stderr[:3000]
    outputs = ran.stdout.split("<case>")[1:]
    assert len(outputs) == len(calls), ran.stdout[-2000:]
    return [_results(output, call) for output, call in zip(outputs, calls)]


def _with_constants_hidden(functions):
    """Folders drop checks that always fail, and crash on some constants, so each goes through a call."""
    constant = r"(%\w+) = arith\.constant (-?\d+) : (index|i\d+)"
    hidden = r"\1_plain = arith.constant \2 : \3\n\1 = func.call @same_\3(\1_plain) : (\3) -> \3"
    types = sorted({type for _, _, type in re.findall(constant, functions)})
    identities = "".join(f"func.func @same_{t}(%x: {t}) -> {t} {{ return %x : {t} }}\n" for t in types)
    return identities + re.sub(constant, hidden, functions)


def _main(count):
    cases = "".join(
        f"""
  vector.print str "<case>"
  %child{number} = func.call @fork() : () -> i32
  %is_child{number} = arith.cmpi eq, %child{number}, %zero : i32
  scf.if %is_child{number} {{
    func.call @case{number}() : () -> ()
    func.call @_exit(%zero) : (i32) -> ()
  }}
  %done{number} = func.call @wait(%null) : (i64) -> i32"""
        for number in range(count)
    )
    return f"""
func.func @main() {{
  %zero = arith.constant 0 : i32
  %null = arith.constant 0 : i64
  %sigabrt = arith.constant 6 : i32
  %handler = func.call @signal(%sigabrt, %null) : (i32, i64) -> i64{cases}
  return
}}"""


def _case(number, call):
    lines = ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
    for position, (type, value) in enumerate(call.arguments):
        lines += _argument(f"%a{position}", type, value)
    names = ", ".join(f"%a{position}" for position in range(len(call.arguments)))
    results = ", ".join(f"%r{position}" for position in range(len(call.result_types)))
    signature = f"({', '.join(type for type, _ in call.arguments)}) -> ({', '.join(call.result_types)})"
    lines.append(f"{results + ' = ' if results else ''}func.call @{call.function}({names}) : {signature}")
    for position, type in enumerate(call.result_types):
        lines += ['vector.print str "<result>"', *_printing(f"%r{position}", type)]
    lines += ['vector.print str "<end>"', "return"]
    return f"func.func @case{number}() {{\n" + "\n".join(lines) + "\n}\n"


def _argument(name, type, value):
    if not type.startswith("tensor"):
        return [f"{name} = arith.constant {int(value)} : {type}"]
    element = re.fullmatch(r"tensor<(?:[?*\d]+x)*(\w+)>", type)[1]
    lines = [f"{name}_{i} = arith.constant {size} : index" for i, size in enumerate(value)]
    if element == "index":
        static = f"tensor<{len(value)}xindex>"
        lines.append(f"{name}_t = arith.constant dense<{list(value) if value else ''}> : {static}")
    else:
        static = f"tensor<{'?x' * len(value)}{element}>"
        lines.append(
            f"{name}_t = tensor.empty({', '.join(f'{name}_{i}' for i in range(len(value)))}) : {static}"
        )
    return [*lines, f"{name} = tensor.cast {name}_t : {static} to {type}"]


def _printing(name, type):
    if not type.startswith("tensor"):
        return [f"vector.print {name} : {type}"]
    if type.endswith("xindex>"):
        count, entry = f"tensor.dim {name}, %c0", f"tensor.extract {name}[%i]"
    else:
        count, entry = f"tensor.rank {name}", f"tensor.dim {name}, %i"
    return [
        f"{name}_n = {count} : {type}",
        f"scf.for %i = %c0 to {name}_n step %c1 {{\n%e = {entry} : {type}\nvector.print %e : index\n}}",
    ]


def _results(output, call):
    if "<end>" not in output:
        return ABORTS
    results = []
    for printed, type in zip(output.split("<end>")[0].split("<result>")[1:], call.result_types):
        # An index prints as unsigned.
        numbers = [(int(word) + 2**63) % 2**64 - 2**63 for word in printed.split()]
        results.append(
            numbers if type.startswith("tensor") else bool(numbers[0]) if type == "i1" else numbers[0]
        )
    return results
