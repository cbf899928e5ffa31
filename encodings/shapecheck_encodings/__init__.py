"""What each op requires and gives, one module or package per dialect."""

DIALECTS = {
    "affine": "affine",
    "arith": "arith",
    "cf": "control_flow",
    "chlo": "chlo",
    "func": "control_flow",
    "index": "index",
    "math": "math",
    "mhlo": "hlo",
    "onnx": "onnx",
    "scf": "control_flow",
    "sdy": "hlo",
    "shape": "shape",
    "stablehlo": "hlo",
    "tensor": "tensor",
}
"""The module that encodes each dialect. It is imported when a program first uses that dialect."""
