"""What `verify` adds for an ONNX model: notes on its declared outputs, and a way to see a failure."""

from __future__ import annotations

from collections.abc import Iterator

from shapecheck.errors import InputError
from shapecheck.interpreter.inputs import Inputs
from shapecheck.interpreter.trace import Trace
from shapecheck.program import Function, Program, Type
from shapecheck.prover import Prover
from shapecheck.requirements import describe
from shapecheck.terms import Bool, Int, Shape, and_, eq, evaluate, extent, rank, symbols_of

_NUMPY_TYPES = {"i1": "bool_", "string": "str_", "complex64": "complex64", "complex128": "complex128"}
_IN_MEMORY = {
    "<model>": ("model.SerializeToString()", "model is the onnx.ModelProto that was checked"),
    "<bytes>": ("model", "model is the bytes that were checked"),
    "<stdin>": ("path", "path names a file that holds the model from standard input"),
}


def declared_output_notes(
    program: Program, function: Function, trace: Trace, inputs: Inputs, prover: Prover
) -> list[str]:
    """A sentence for each output whose declared shape is wrong for some input that the model accepts."""
    attributes, notes = function.op.attributes, []
    names = {
        old: inputs.names[new] for old, new in attributes["dimension_names"].items() if new in inputs.names
    }
    for (name, declared), result in zip(attributes["outputs"], trace.results or ()):
        if declared is None or result.members or not _is_settled(result.shape):
            continue
        claim = and_(*_claims(declared, result.shape, names))
        model = None if prover.obviously(claim) else prover.counterexample(claim)
        if model is not None:
            written = describe(["?" if dim is None else dim for dim in declared])
            sizes = ", ".join(f"{name} = {evaluate(size, model)}" for name, size in inputs.names.items())
            where = f" when {sizes}" if sizes else ""
            notes.append(
                f"output {name} is declared as {written}, but is {describe(result.shape, model)}{where}"
            )
    return notes


def _is_settled(shape: Shape) -> bool:
    return all(unknown.origin == "input" for unknown in symbols_of(shape))


def _claims(declared: tuple[int | str | None, ...], shape: Shape, names: dict[str, Int]) -> Iterator[Bool]:
    yield eq(rank(shape), len(declared))
    if not isinstance(shape, tuple) or len(shape) == len(declared):
        for axis, dim in enumerate(declared):
            if dim is not None:
                yield _is_as_declared(extent(shape, axis), dim, names)


def _is_as_declared(size: Int, dim: int | str, names: dict[str, Int]) -> Bool:
    """A number, an input's dimension or a formula in those. A name of the output's own claims nothing."""
    if isinstance(dim, int) or dim in names or dim.isidentifier():
        return eq(size, dim if isinstance(dim, int) else names.get(dim, size))
    from shapecheck.readers.expressions import Expression

    known = {**names, "_extent": size}
    try:
        formula = Expression(f"_extent == ({dim.replace('Min(', 'min(').replace('Max(', 'max(')})")
        return (
            formula.requirements(known.__getitem__).condition if known.keys() >= set(formula.names) else True
        )
    except InputError:
        return True


def reproducer(program: Program, function: Function, shapes: dict[str, list[int]]) -> str:
    """Python that feeds ONNX Runtime inputs of these shapes, and has it run the nodes as they are written."""
    name = program.source.name
    feeds = [
        f"    {argument.name!r}: {_feed(argument.type, shapes.get(argument.name), own.get('filler', 0))},"
        for argument, own in zip(function.arguments, function.argument_attributes)
        if argument.name in shapes or argument.type.text == "sequence"
    ]
    source, meaning = _IN_MEMORY.get(name, (repr(name), ""))
    return "\n".join(
        [
            *[f"# {meaning}"] * bool(meaning),
            "import numpy as np, onnxruntime as ort",
            "options = ort.SessionOptions()",
            "options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL",
            f"ort.InferenceSession({source}, options).run(None, {{",
            *feeds,
            "})",
        ]
    )


def _feed(type: Type, shape: list[int] | None, filler: int) -> str:
    """Zero is a valid index into any table. Only what marks padding has a filler of its own."""
    element = type.scalar
    if shape is None:
        return "[]"
    if element.text == "bfloat16":  # NumPy has no such type, so these are its bits.
        bits = f"np.full({shape}, {filler * 0x3F80}, np.uint16)"
        return f"ort.OrtValue.ortvalue_from_numpy_with_onnx_type({bits}, 16)"
    maker = {0: f"zeros({shape}", 1: f"ones({shape}"}.get(filler, f"full({shape}, {filler}")
    return f"np.{maker}, np.{_numpy_type(element)})"


def _numpy_type(element: Type) -> str:
    if element.kind == "other" or element.is_bool:
        return _NUMPY_TYPES.get(element.text, "float32")
    return f"{'float' if element.kind == 'float' else 'uint' if element.unsigned else 'int'}{element.bits}"
