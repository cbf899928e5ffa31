"""Single nodes, valid and not: ONNX Runtime must agree on the failure and on the output shapes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapecheck.interpreter.registry import every_encoding
from tests.onnx.building import Judge, single_node
from tests.onnx.cases import CASES, Draw

IN_GRAPHS = {"If", "Loop", "Scan", "omitted"}
WITHOUT_A_KERNEL = {"Expm1", "Log1p", "LogCumSumExp", "GeGLU", "SwiGLU"}
OPERATORS = [
    name
    for encoding in every_encoding()
    if encoding.name.startswith("onnx.")
    and (name := encoding.name.removeprefix("onnx.")) not in IN_GRAPHS | WITHOUT_A_KERNEL
    and "Sequence" not in name.replace("ReverseSequence", "")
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
