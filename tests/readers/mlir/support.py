"""Reading from a string, and a form of a program in which two readings can be compared."""

import itertools
import random
import re
import subprocess
from pathlib import Path

import pytest

from shapecheck.errors import InputError
from shapecheck.program import AffineMap, Dense, DialectAttribute, Source, SymbolRef, Type
from shapecheck.readers.mlir import read_mlir

SAMPLES = Path(__file__).parent / "samples"

# Attributes that MLIR's generic print spells out when they have these values.
DEFAULTS = {
    "fastmath": DialectAttribute("arith.fastmath", "none"),
    "overflowFlags": DialectAttribute("arith.overflow", "none"),
    "backend_config": "",
    "has_side_effect": False,
    "called_computations": (),
    "api_version": 1,
    "is_stable": False,
    "lower": False,
    "dimension": -1,
    "largest": True,
    "version": 0,
    "composite_attributes": {},
    "indices_are_sorted": False,
    "unique_indices": False,
    "outfeed_config": "",
}


def read(text):
    (program,) = read_mlir(Source("test.mlir", text))
    return program


def in_function(body, arguments=""):
    return f"func.func @f({arguments}) {{\n{body}\n  return\n}}\n"


def ops_of(body, arguments=""):
    """The ops of a function with this body, without its return."""
    return read(in_function(body, arguments)).functions[0].body.blocks[0].ops[:-1]


def chunks(text):
    return [chunk for chunk in re.split(r"(?m)^// -----\s*$", text) if "expected-error" not in chunk]


def generic_by_mlir_opt(texts):
    """Each text as mlir-opt prints it in generic form, or None where it refuses it."""
    numbered = [f'"chunk.number"() {{n = {number}}} : () -> ()\n{text}' for number, text in enumerate(texts)]
    run = subprocess.run(
        ["mlir-opt-22", "--split-input-file", "--allow-unregistered-dialect", "--mlir-print-op-generic"],
        input="\n// -----\n".join(numbered),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    printed = [None] * len(texts)
    for chunk in run.stdout.split("// -----"):
        if found := re.search(r'"chunk.number"\(\) \{n = (\d+).*', chunk):
            printed[int(found[1])] = chunk.replace(found[0], "")
    return printed


def printed_by_jaxlib(context, text, **options):
    from jaxlib.mlir import ir

    try:
        return ir.Module.parse(text, context).operation.get_asm(**options)
    except ir.MLIRError:
        return None


def outline(program):
    """Lines that say all that a program means, and nothing of how it was spelled."""
    ops = program.ops
    while len(ops) == 1 and ops[0].name == "builtin.module" and not ops[0].attributes:
        ops = [op for block in ops[0].regions[0].blocks for op in block.ops]
    lines, numbers, counter = [], {}, itertools.count()

    def named(values):
        return [(numbers.setdefault(value, next(counter)), plain(value.type)) for value in values]

    def add(op, labels):
        attributes = {
            key: plain(value)
            for key, value in sorted(op.attributes.items())
            if key not in DEFAULTS or DEFAULTS[key] != value
        }
        successors = [labels.index(label) for label in op.successors]
        lines.append(f"{named(op.results)} = {op.name} {named(op.operands)} {attributes} {successors}")
        for region in op.regions:
            lines.append("{")
            for block in region.blocks:
                lines.append(f"^{named(block.arguments)}")
                for inner in block.ops:
                    add(inner, [each.label for each in region.blocks])
            lines.append("}")
            if region.start == region.end:  # an implicit region may be shared, so it is numbered afresh
                for block in region.blocks:
                    for value in block.arguments + [v for inner in block.ops for v in inner.results]:
                        del numbers[value]

    for op in ops:
        add(op, [])
    return lines


def plain(value):
    if isinstance(value, Type):
        # MLIR respells the parameters of a dialect's types and encodings.
        return re.sub(r"(!quant|#sparse_tensor|strided|affine_map).*", r"\1", value.text), value.bounds
    if isinstance(value, Dense):
        elements = value.elements()
        uniform = elements and len(set(map(repr, elements))) == 1
        return plain(value.type), elements[:1] if uniform else elements
    if isinstance(value, AffineMap):
        # MLIR simplifies expressions as it reads them, so they are compared by their values.
        draw = random.Random(0)
        points = [[draw.randint(1, 99) for _ in range(value.dimensions + value.symbols)] for _ in range(5)]
        return value[:2], [evaluate(result, point) for result in value.results for point in points]
    if isinstance(value, DialectAttribute):
        return value.name, plain(value.body)
    if isinstance(value, dict):
        return {key: plain(each) for key, each in sorted(value.items())}
    if isinstance(value, tuple) and not isinstance(value, SymbolRef):
        return tuple(map(plain, value))
    return value


def evaluate(expression, point):
    if isinstance(expression, int):
        return expression
    if expression[0] == "operand":
        return point[expression[1]]
    left, right = evaluate(expression[1], point), evaluate(expression[2], point)
    if expression[0] in "+-*":
        return {"+": left + right, "-": left - right, "*": left * right}[expression[0]]
    return (
        right
        and {"floordiv": left // right, "ceildiv": -(-left // right), "mod": left % right}[expression[0]]
    )


def fault(text):
    """The line, column and message of the error that reading gives."""
    with pytest.raises(InputError) as caught:
        read(text)
    return caught.value.place.line, caught.value.place.column, caught.value.message


def sample_chunks():
    return [chunk for path in sorted(SAMPLES.glob("*.mlir")) for chunk in chunks(path.read_text())]
