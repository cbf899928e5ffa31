"""ONNX operators: https://onnx.ai/onnx/operators/

Where ONNX Runtime and the specification differ, these follow ONNX Runtime's CPU kernels.
"""

from shapecheck_encodings.onnx import (
    attention,
    control_flow,
    declarations,
    elementwise,
    fused_attention,
    generators,
    indexing,
    layout,
    linear,
    microsoft,
    normalization,
    optionals,
    quantization,
    recurrent,
    reductions,
    resampling,
    selection,
    sequences,
    signals,
    windows,
)

__all__ = [
    "attention",
    "control_flow",
    "declarations",
    "elementwise",
    "fused_attention",
    "generators",
    "indexing",
    "layout",
    "linear",
    "microsoft",
    "normalization",
    "optionals",
    "quantization",
    "recurrent",
    "reductions",
    "resampling",
    "selection",
    "sequences",
    "signals",
    "windows",
]
