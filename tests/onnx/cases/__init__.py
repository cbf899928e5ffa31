"""For each operator, a way to draw a node that is valid or nearly so."""

from tests.onnx.cases import layers, signals, tensors
from tests.onnx.cases.draw import CASES, Draw

__all__ = ["CASES", "Draw", "layers", "signals", "tensors"]
