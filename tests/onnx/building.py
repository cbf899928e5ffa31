"""Build small models, and hold what shapecheck says of them against ONNX Runtime."""

from pathlib import Path
from typing import NamedTuple

import pytest

import shapecheck
from shapecheck.terms import evaluate, symbols_of
from tests.running import entry_of, run

np = pytest.importorskip("numpy")
onnx = pytest.importorskip("onnx")
ort = pytest.importorskip("onnxruntime")

helper = onnx.helper

EXPORTS = Path(__file__).with_name("exports")


def parse(text, outputs=True):
    """A model from ONNX's own text format. Without `outputs`, their declared types are dropped."""
    imports = '["" : 21, "local" : 1]'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}> {text}")
    for output in () if outputs else model.graph.output:
        output.ClearField("type")
    return model


class Data(NamedTuple):
    """An input of the model, all of whose dimensions are open."""

    shape: tuple
    dtype: str = "float32"
    is_rigid: bool = False  # ONNX Runtime trusts this shape, and would read past the end of another.


class Computed(NamedTuple):
    """An integer, or a list of them, that the model computes from the sizes of an input."""

    numbers: object


class Node(NamedTuple):
    kind: str
    inputs: list  # Each is Data, Computed, a constant or None.
    outputs: int = 1
    opset: int = 23
    attributes: dict = {}  # noqa: RUF012


_OFFSET = 9  # Lets a size stand for a negative number.


def single_node(node):
    """The model, and the shapes to run it on."""
    inputs, shapes, constants, nodes = [], {}, [], []

    def add_input(name, shape, dtype):
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        inputs.append(
            helper.make_tensor_value_info(name, element, [f"{name}_{i}" for i in range(len(shape))])
        )
        shapes[name] = list(shape)

    def add_constant(name, value):
        array = (
            np.float32(value)
            if isinstance(value, float)
            else np.asarray(value, getattr(value, "dtype", "int64"))
        )
        constants.append(onnx.numpy_helper.from_array(np.asarray(array), name))

    names = [f"in{place}" * (given is not None) for place, given in enumerate(node.inputs)]
    for name, given in zip(names, node.inputs):
        if isinstance(given, Data):
            add_input(name, given.shape, given.dtype)
        elif isinstance(given, Computed):
            add_input(f"{name}s", [number + _OFFSET for number in np.ravel(given.numbers).tolist()], "bool")
            add_constant(f"{name}o", _OFFSET)
            nodes.append(helper.make_node("Shape", [f"{name}s"], [f"{name}v"]))
            nodes.append(helper.make_node("Sub", [f"{name}v", f"{name}o"], [f"{name}l"]))
            nodes.append(
                helper.make_node("Identity" if np.ndim(given.numbers) else "Squeeze", [f"{name}l"], [name])
            )
        elif given is not None:
            add_constant(name, given)
    domain, _, kind = node.kind.rpartition(".")
    outputs = [f"out{place}" for place in range(node.outputs)]
    made = helper.make_node(kind, names, outputs, domain=domain)
    made.attribute.extend(
        helper.make_attribute(k, v) for k, v in node.attributes.items() if v not in (None, [])
    )
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    graph = helper.make_graph([*nodes, made], "test", inputs, results, constants)
    opsets = [helper.make_opsetid("", node.opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), shapes


class Runtime:
    """A model in ONNX Runtime, with its nodes run as written."""

    def __init__(self, model):
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self.types = {i.name: i.type.tensor_type.elem_type for i in model.graph.input}
        self.session = self.error = None
        try:
            self.session = ort.InferenceSession(model.SerializeToString(), options)
        except Exception as problem:
            self.error = str(problem)

    def shapes(self, shapes):
        """The outputs' shapes on zeros and full masks, or None if the run fails."""
        feeds = {
            name: np.full(shape, int("mask" in name), helper.tensor_dtype_to_np_dtype(self.types[name]))
            for name, shape in shapes.items()
        }
        try:
            return self.session and [list(output.shape) for output in self.session.run(None, feeds)]
        except Exception as problem:
            self.error = str(problem)
            return None


class Judge:
    """Compares a model's replay, and its formulas, with real runs."""

    def __init__(self, model):
        self.model = model
        self.runtime = Runtime(model)
        self.entry = entry_of(model, min_dim=0)
        self.trace = self.entry.interpret()

    def agrees_at(self, shapes, may_be_unsure=False):
        """Asserts that, and returns the real outputs' shapes."""
        real = self.runtime.shapes(shapes)
        replayed = run(self.entry, shapes)
        complaint = replayed.failure and replayed.failure.complaint()
        assert real is None or not complaint, complaint
        assert may_be_unsure or (not replayed.gaps and (real is not None or complaint)), self.runtime.error
        assert real is None or _fit([result.shape for result in replayed.results], real, {})
        self._formulas_agree(shapes, real)
        return real

    def verdict_holds(self, samples):
        """Verify, and assert that real runs bear the verdict out: at the samples, or at its own counterexamples."""
        (result,) = shapecheck.verify(self.model).results
        for finding in result.findings:
            if finding.verdict == "refuted":
                assert self.runtime.shapes(finding.counterexample.shapes) is None, finding.message
        if result.verdict == "proved":
            assert all(self.runtime.shapes(shapes) is not None for shapes in samples), self.runtime.error
        return result

    def _formulas_agree(self, shapes, real):
        sizes = {
            dim: size
            for argument, tensor in zip(self.entry.function.arguments, self.entry.inputs.arguments)
            for dim, size in zip(tensor.shape, shapes[argument.name])
            if not isinstance(dim, int)
        }
        is_exact = True
        for event in self.trace.events:
            if event.kind == "gap" or not symbols_of(event.holds) <= sizes.keys():
                is_exact = False
            elif not evaluate(event.holds, sizes):
                assert event.kind == "limit" or real is None, f"{event.holds} is false"
                return
        assert real is not None or not is_exact, "no obligation is false"
        assert real is None or _fit([result.shape for result in self.trace.results], real, sizes)


def _fit(shapes, real, sizes):
    """Whether the shapes are the real ones, where they do not depend on data."""
    for shape, wanted in zip(shapes, real, strict=True):
        if symbols_of(shape) <= sizes.keys():
            assert list(evaluate(shape, sizes)) == wanted, f"{shape} against {wanted}"
        elif isinstance(shape, tuple):
            known = [
                evaluate(d, sizes) if symbols_of(d) <= sizes.keys() else w for d, w in zip(shape, wanted)
            ]
            assert (known, len(shape)) == (wanted, len(wanted)), f"{shape} against {wanted}"
    return True
