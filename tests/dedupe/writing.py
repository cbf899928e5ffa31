"""Short ways to write programs. A check marked `// goes` must be removed, and every other one kept."""

import re
import shutil
import subprocess

import shapecheck

S = "tensor<?xindex>"
ARGUMENTS = f"%a: {S}, %b: {S}, %c: {S}, %m: index, %n: index, %p: i1, %q: i1"


def expand(text):
    """`B(a, b)`, `E(a, b)` and `broadcast(a, b)` stand for the shape ops."""
    names = {"B": "cstr_broadcastable", "E": "cstr_eq", "broadcast": "broadcast", "fits": "is_broadcastable"}

    def spelled(found):
        operands = found[2].split(", ")
        result = f" -> {S}" if found[1] == "broadcast" else ""
        listed = ", ".join(f"%{operand}" for operand in operands)
        return f"shape.{names[found[1]]} {listed} : {', '.join([S] * len(operands))}{result}"

    return re.sub(r"\b(B|E|broadcast|fits)\(([\w, ]+)\)", spelled, text)


def function(body, arguments=ARGUMENTS, others=""):
    """The body starts on line 2."""
    return expand(f"func.func @f({arguments}) {{\n{body.strip(chr(10)).rstrip()}\n  return\n}}\n{others}")


def deduped(text, **options):
    """Also holds the result against the marks, a second run and mlir-opt."""
    result = shapecheck.dedupe(text, **options)
    marked = [number for number, line in enumerate(text.split("\n"), 1) if "// goes" in line]
    assert sorted(check.line for check in result.removed) == marked
    assert shapecheck.dedupe(result.text, **options).removed == []
    if marked and shutil.which("mlir-opt-22"):
        command = ["mlir-opt-22", "--allow-unregistered-dialect", "--split-input-file"]
        read = subprocess.run(command, input=result.text.lstrip("\ufeff"), capture_output=True, text=True)
        assert read.returncode == 0, read.stderr
    return result
