"""ONNX's message classes, without the rest of its package, which takes far longer to load than a model."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from typing import TYPE_CHECKING, Any

__all__ = [
    "AttributeProto",
    "FunctionProto",
    "GraphProto",
    "ModelProto",
    "NodeProto",
    "TensorProto",
    "ValueInfoProto",
]


def _generated_module() -> Any:
    package = None if "onnx" in sys.modules else find_spec("onnx")
    path = (
        os.path.join(os.path.dirname(package.origin), "onnx_ml_pb2.py") if package and package.origin else ""
    )
    spec = spec_from_file_location(f"{__name__}.generated", path) if os.path.isfile(path) else None
    if spec is None or spec.loader is None:
        return __import__("onnx")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from onnx import (
        AttributeProto,
        FunctionProto,
        GraphProto,
        ModelProto,
        NodeProto,
        TensorProto,
        ValueInfoProto,
    )
else:
    _module = _generated_module()
    globals().update({name: getattr(_module, name) for name in __all__})
