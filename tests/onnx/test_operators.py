"""Single nodes, valid and not: ONNX Runtime must agree on the failure and on the output shapes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapecheck.interpreter.registry import every_encoding
from tests.onnx.building import Computed, Data, Judge, Node, single_node
from tests.onnx.cases import CASES, Draw
from tests.running import run

IN_GRAPHS = {"If", "Loop", "Scan", "omitted", "mask", "annotation"}
WITHOUT_A_KERNEL = {"Expm1", "Log1p", "LogCumSumExp", "GeGLU", "SwiGLU"}
OPERATORS = [
    name
    for encoding in every_encoding()
    if encoding.name.startswith("onnx.")
    and (name := encoding.name.removeprefix("onnx.")) not in IN_GRAPHS | WITHOUT_A_KERNEL
    and "Sequence" not in name.replace("ReverseSequence", "")
    and "Optional" not in name
]
INTRICATE = {"Reshape", "Slice", "Pad", "Split", "Conv", "ConvTranspose", "MaxPool", "AveragePool", "Resize"}


@pytest.mark.parametrize("kind", OPERATORS)
def test_agrees_with_onnx_runtime(kind):
    @settings(max_examples=settings().max_examples // (1 if kind in INTRICATE else 8))
    @given(st.randoms(use_true_random=True))
    def agrees(random):
        model, shapes = single_node(CASES[kind](Draw(random, kind)))
        Judge(model).agrees_at(shapes)

    agrees()


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        (Node("Expm1", [Data([2, 3])]), [2, 3]),
        (Node("Log1p", [Data([2, 3])]), [2, 3]),
        (Node("LogCumSumExp", [Data([2, 3])], attributes={"axis": 1}), [2, 3]),
        (Node("LogCumSumExp", [Data([2, 3])], attributes={"axis": 2}), None),
        (Node("SwiGLU", [Data([2, 3]), Data([2, 3])]), [2, 3]),
        (Node("GeGLU", [Data([2, 3]), Data([1, 3])]), None),
        (Node("Gemm", [Data([5, 3, 2]), Data([3, 4]), Data([4])], attributes={"transA": 1}), [5, 2, 4]),
    ],
)
def test_the_newest_opset_follows_its_specification(node, shape):
    replayed = run(*single_node(node._replace(opset=29)))
    assert (None if replayed.failure else replayed.shapes[0]) == shape


@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
@pytest.mark.parametrize("shape", [[2, 4], [0, 4]])
@pytest.mark.parametrize("sizes", [[0, 4], [-1, 4], [0, 0], [3, 4], [3, 0]])
def test_a_resize_needs_a_positive_scale(policy, shape, sizes):
    inputs = [Data(shape), None, None, Computed(sizes)]
    model, shapes = single_node(Node("Resize", inputs, attributes={"keep_aspect_ratio_policy": policy}))
    Judge(model).agrees_at(shapes)


@pytest.mark.parametrize(
    "node",
    [
        Node("AffineGrid", [Data([1, 2, 3]), Computed([1, 1, 2, 0])]),
        Node(
            "MaxUnpool",
            [Data([1, 1, 2]), Data([1, 1, 2], "int64"), Computed([1, 3, 4])],
            attributes={"kernel_shape": [2], "strides": [2]},
        ),
    ],
)
def test_a_given_size_must_suit_the_input(node):
    model, shapes = single_node(node)
    assert Judge(model).agrees_at(shapes) is None
