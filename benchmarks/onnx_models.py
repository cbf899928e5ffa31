"""`verify` on the ONNX corpus, against two tools that only infer shapes.

Needs sympy and onnx-shape-inference. Each tool starts from the files, in this one process.
"""

import contextlib
import logging

import onnx
import onnx_ir
from onnx_shape_inference import infer_symbolic_shapes
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
from timing import CORPUS, Row, call_cost, print_rows

import shapecheck

PEERS = {
    "symbolic_shape_infer": lambda path: SymbolicShapeInference.infer_shapes(
        onnx.load(path), auto_merge=True
    ),
    "onnx-shape-inference": lambda path: infer_symbolic_shapes(onnx_ir.load(path)),
}


def rows():
    paths = sorted(CORPUS.glob("onnx/*.onnx"))
    logging.disable()

    def infer_all(infer):
        for path in paths:
            # A model on which a peer gives up counts only until then.
            with contextlib.suppress(Exception):
                infer(path)

    ours = call_cost(lambda: [shapecheck.verify(path) for path in paths])
    return [
        Row(
            f"verify {len(paths)} ONNX models",
            ours,
            name,
            call_cost(lambda infer=infer: infer_all(infer)),
            0.5,
        )
        for name, infer in PEERS.items()
    ]


if __name__ == "__main__":
    print_rows(rows())
