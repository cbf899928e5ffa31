"""Turn MLIR, ONNX and expression text into programs and terms."""
