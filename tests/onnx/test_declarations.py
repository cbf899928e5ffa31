"""Trusted operators, reproducers and start-up."""

import subprocess
import sys

import pytest

import shapecheck
from shapecheck.errors import InputError
from tests.onnx.building import EXPORTS, helper, np, onnx, parse
from tests.running import run

CUSTOM = """g (float[n, 4] x, float[4, 2] w) => (float[?, ?] y) <float[n, {}] z> {{
    z = local.Mystery(x)  sum = Add(z, x)  y = MatMul(sum, w) }}"""


@pytest.mark.parametrize(("width", "verdict"), [(4, "proved"), (3, "refuted")])
def test_only_a_trusted_operator_has_its_declared_shape(width, verdict):
    model = parse(CUSTOM.format(width))
    assert shapecheck.verify(model).verdict == "unknown"
    assert shapecheck.verify(model, trust_ops=["onnx.local.Mystery"]).verdict == verdict


def test_the_shape_of_a_result_of_any_rank_can_be_joined():
    model = parse(
        "g (float[n] x) => (int64[?] y) { z = local.Mystery(x)  s = Shape(z)  y = Concat<axis=0>(s, s) }"
    )
    assert shapecheck.verify(model, trust_ops=["onnx.local.Mystery"]).verdict == "proved"


def test_an_opset_from_the_future_is_refused():
    model = parse(CUSTOM.format(4))
    model.opset_import[0].version = 99
    with pytest.raises(InputError, match="the newest that can be read"):
        shapecheck.verify(model)


MISFIT = """g (float[n] x, seq(float[m]) rows, bfloat16[n] short, string[n] words) => (float[?] y)
    <float[3] row = {1, 2, 3}> { y = Add(x, row) }"""


def test_the_reproducer_feeds_every_kind_of_input():
    model = parse(MISFIT).SerializeToString()
    (finding,) = shapecheck.verify(model).results[0].findings
    with pytest.raises(Exception, match="Add node"):
        exec(finding.reproducer, {"model": model})


def test_the_reproducer_does_not_open_standard_input_as_a_file():
    words = [sys.executable, "-m", "shapecheck", "verify", "-"]
    report = subprocess.run(words, input=parse(MISFIT).SerializeToString(), capture_output=True, check=False)
    assert b"InferenceSession(path, options)" in report.stdout


def test_a_file_is_read_without_numpy_and_onnx_still_loads():
    script = f"""
import sys, shapecheck
path = {str(EXPORTS / "speech.onnx")!r}
print(shapecheck.verify(path).verdict, "numpy" in sys.modules)
import onnx
model = onnx.load(path)
print(shapecheck.verify(model).verdict, isinstance(model.graph, onnx.GraphProto))"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["refuted", "False", "refuted", "True"]


@pytest.mark.parametrize(
    "type", ["int8", "uint16", "uint32", "int64", "uint64", "float16", "float32", "float64"]
)
def test_a_constant_may_list_its_elements(type):
    model = parse("g (float[n] x) => (float y) { wanted = Cast<to=7>(sizes)  y = ConstantOfShape(wanted) }")
    element = helper.np_dtype_to_tensor_dtype(np.dtype(type))
    model.graph.initializer.append(onnx.helper.make_tensor("sizes", element, [2], [3, 100]))
    assert run(model, {"x": [1]}).shapes == [[3, 100]]
