"""Run functions through real MLIR. One process makes all the calls, and outlives those that abort."""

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
# Reads the number of a driver and then its arguments, until the input ends. An abort or a trap jumps back here.
_RUNTIME = """
llvm.func @scanf(!llvm.ptr, ...) -> i32
llvm.func @signal(i32, !llvm.ptr) -> !llvm.ptr
llvm.func @__sigsetjmp(!llvm.ptr, i32) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @siglongjmp(!llvm.ptr, i32)
llvm.mlir.global internal constant @format("%ld\\00")
llvm.mlir.global internal @resume(dense<0> : tensor<64xi64>) : !llvm.array<64 x i64>
llvm.mlir.global internal @number(0 : i64) : i64
llvm.func @abort() attributes {sym_visibility = "private"} {
  %resume = llvm.mlir.addressof @resume : !llvm.ptr
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.call @siglongjmp(%resume, %one) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
}
func.func @read() -> index {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %number = llvm.mlir.addressof @number : !llvm.ptr
  %count = llvm.call @scanf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  %read = llvm.load %number : !llvm.ptr -> i64
  %index = arith.index_cast %read : i64 to index
  return %index : index
}
func.func @main() {
  %abort = llvm.mlir.addressof @abort : !llvm.ptr
  %resume = llvm.mlir.addressof @resume : !llvm.ptr
  %sigfpe = arith.constant 8 : i32
  %sigsegv = arith.constant 11 : i32
  %0 = llvm.call @signal(%sigfpe, %abort) : (i32, !llvm.ptr) -> !llvm.ptr
  %1 = llvm.call @signal(%sigsegv, %abort) : (i32, !llvm.ptr) -> !llvm.ptr
  %2 = llvm.call @__sigsetjmp(%resume, %sigfpe) : (!llvm.ptr, i32) -> i32
  scf.while : () -> () {
    %goes_on = func.call @next_call() : () -> i1
    scf.condition(%goes_on)
  } do {
    scf.yield
  }
  return
}
"""


class Call(NamedTuple):
    """Arguments are (type, value): an integer, the contents of a tensor of `index`, or a shape."""

    function: str
    arguments: list
    result_types: list

    @property
    def signature(self):
        return self.function, tuple(type for type, _ in self.arguments), tuple(self.result_types)


def run_calls(functions, calls, runtime_checks=False):
    """For each call, ABORTS or its results: integers, contents of `index` tensors, and other shapes.

    `runtime_checks` makes MLIR abort on the tensor preconditions that it knows how to check.
    """
    outcomes = results_or_messages(functions, calls, runtime_checks)
    return [ABORTS if isinstance(outcome, str) else outcome for outcome in outcomes]


def results_or_messages(functions, calls, runtime_checks=False):
    """As `run_calls`, with the message of each abort."""
    signatures = {signature: at for at, signature in enumerate(dict.fromkeys(c.signature for c in calls))}
    text = _RUNTIME + _with_constants_hidden(functions) + _drivers(signatures)
    passes = ["--generate-runtime-verification=verbose-level=0"] * runtime_checks + _LOWERING
    libraries = Path(shutil.which("mlir-runner-22")).resolve().parent.parent / "lib"
    numbers = [number for call in calls for number in (signatures[call.signature], *_numbers(call))]
    with tempfile.TemporaryDirectory() as scratch:
        lowered = f"{scratch}/lowered.mlirbc"
        flags = ["--mlir-disable-threading", "--verify-each=false", "--emit-bytecode", "-o", lowered]
        _run(["mlir-opt-22", *passes, *flags], text, scratch)
        flags = [
            "-O0",
            "-entry-point-result=void",
            f"-shared-libs={libraries}/libmlir_c_runner_utils.so.22.1",
        ]
        printed = _run(["mlir-runner-22", lowered, *flags], " ".join(map(str, [*numbers, -1])), scratch)
    outputs = printed.split("<call>")[1:-1]
    assert len(outputs) == len(calls), printed[-2000:]
    return [_results(output, call) for output, call in zip(outputs, calls)]


def _run(command, text, scratch):
    environment = {**os.environ, "JITDUMPDIR": scratch}
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, cwd=scratch, env=environment, timeout=600
    )
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def _with_constants_hidden(functions):
    """Folders drop checks that always fail, and crash on some constants, so each goes through a call."""
    constant = r"(%\w+) = arith\.constant (-?\d+) : (index|i\d+)"
    hidden = r"\1_plain = arith.constant \2 : \3\n\1 = func.call @same_\3(\1_plain) : (\3) -> \3"
    types = sorted({type for _, _, type in re.findall(constant, functions)})
    identities = "".join(f"func.func @same_{t}(%x: {t}) -> {t} {{ return %x : {t} }}\n" for t in types)
    return identities + re.sub(constant, hidden, functions)


def _numbers(call):
    for type, value in call.arguments:
        yield from [len(value), *value] if type.startswith("tensor") else [int(value)]


def _drivers(signatures):
    """A function for each signature that reads arguments, calls and prints, and `@next_call` to pick one."""
    read = {type for _, types, _ in signatures for type in types}
    printed = {type for _, _, types in signatures for type in types}
    functions = [
        f'func.func @"read {t}"() -> {t} {{\n{_reading(t)}\nreturn %x : {t}\n}}' for t in sorted(read)
    ]
    functions += [f'func.func @"print {t}"(%x: {t}) {{\n{_printing(t)}\nreturn\n}}' for t in sorted(printed)]
    cases = []
    for number, (function, arguments, results) in enumerate(signatures):
        lines = [f'%a{at} = func.call @"read {type}"() : () -> {type}' for at, type in enumerate(arguments)]
        given = ", ".join(f"%a{at}" for at in range(len(arguments)))
        call = f"func.call @{function}({given}) : ({', '.join(arguments)}) -> ({', '.join(results)})"
        lines.append(f"%r:{len(results)} = {call}" if results else call)
        lines += [f'func.call @"print {type}"(%r#{at}) : ({type}) -> ()' for at, type in enumerate(results)]
        functions.append(f"func.func @driver{number}() {{\n" + "\n".join(lines) + "\nreturn\n}")
        cases.append(f"case {number} {{ func.call @driver{number}() : () -> ()\nscf.yield }}")
    return f"""{" ".join(functions)}
func.func @next_call() -> i1 {{
  vector.print str "<call>"
  %number = func.call @read() : () -> index
  scf.index_switch %number {" ".join(cases)} default {{ scf.yield }}
  vector.print str "<end>"
  %zero = arith.constant 0 : index
  %goes_on = arith.cmpi sge, %number, %zero : index
  return %goes_on : i1
}}"""


_READ = "func.call @read() : () -> index"
_EACH = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n{}scf.for %i = %c0 to %n step %c1"
HIGHEST_RANK = 6


def _reading(type):
    if not type.startswith("tensor"):
        return (
            f"%x = {_READ}"
            if type == "index"
            else f"%n = {_READ}\n%x = arith.index_cast %n : index to {type}"
        )
    dims, element = re.fullmatch(r"tensor<((?:[?*\d]+x)*)(\w+)>", type).groups()
    if element == "index":
        vector = "tensor<?xindex>"
        return f"""%n = {_READ}
          %empty = tensor.empty(%n) : {vector}
          {_EACH.format("%all = ")} iter_args(%some = %empty) -> {vector} {{
            %entry = {_READ}
            %more = tensor.insert %entry into %some[%i] : {vector}
            scf.yield %more : {vector}
          }}
          %x = tensor.cast %all : {vector} to {type}"""

    def of_rank(rank, name):
        ranked, sizes = f"tensor<{'?x' * rank}{element}>", [f"%d{axis}" for axis in range(rank)]
        lines = [f"{size} = {_READ}" for size in sizes]
        lines += [
            f"%t = tensor.empty({', '.join(sizes)}) : {ranked}",
            f"{name} = tensor.cast %t : {ranked} to {type}",
        ]
        return "\n".join(lines)

    if dims != "*x":
        return f"%n = {_READ}\n{of_rank(dims.count('x'), '%x')}"
    arms = [f"{{ {of_rank(rank, '%u')}\nscf.yield %u : {type} }}" for rank in range(HIGHEST_RANK + 1)]
    cases = " ".join(f"case {rank} {arm}" for rank, arm in enumerate(arms[:-1]))
    return f"%n = {_READ}\n%x = scf.index_switch %n -> {type} {cases} default {arms[-1]}"


def _printing(type):
    if not type.startswith("tensor"):
        return f'vector.print str "<result>"\nvector.print %x : {type}'
    if type.endswith("xindex>"):
        count, entry = "tensor.dim %x, %zero", "tensor.extract %x[%i]"
    else:
        count, entry = "tensor.rank %x", "tensor.dim %x, %i"
    return f"""vector.print str "<result>"
      %zero = arith.constant 0 : index
      %n = {count} : {type}
      {_EACH.format("")} {{
        %entry = {entry} : {type}
        vector.print %entry : index
      }}"""


def _results(output, call):
    if "<end>" not in output:
        return output.strip()
    results = []
    for printed, type in zip(output.split("<end>")[0].split("<result>")[1:], call.result_types):
        # An index prints as unsigned.
        numbers = [(int(word) + 2**63) % 2**64 - 2**63 for word in printed.split()]
        results.append(
            numbers if type.startswith("tensor") else bool(numbers[0]) if type == "i1" else numbers[0]
        )
    return results
