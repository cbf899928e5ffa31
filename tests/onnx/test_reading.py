"""Files as people have them: without their weights, damaged, or oddly named."""

import random
import subprocess
import sys

import pytest

import shapecheck
from shapecheck.errors import InputError
from shapecheck.readers.onnx import read_onnx
from tests.onnx.building import EXPORTS, helper, np, onnx, parse
from tests.running import entry_of

LINEAR = """g (float[batch, n] x) => (float[batch, 2, 4] y) <int64[3] split = {0, 2, 4}> {
    [project] z = MatMul(x, w)  y = Reshape(z, split) }"""


def linear():
    model = parse(LINEAR)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((5, 8), "float32"), "w"))
    return model


def only_finding(model):
    ((finding,),) = [result.findings for result in shapecheck.verify(model).results]
    return finding


def test_a_failure_names_its_node_and_input():
    finding = only_finding(linear())
    assert (finding.op, finding.place.node) == ("onnx.MatMul", "project")
    assert finding.counterexample.shapes == {"x": [1, 1]}


def test_the_reproducer_fails_in_onnx_runtime_whatever_the_names(tmp_path):
    model, path = linear(), tmp_path / "it's a model.onnx"
    model.graph.input[0].name = model.graph.node[0].input[0] = "x'\"\n:0"
    onnx.save(model, path)
    done = subprocess.run(
        [sys.executable, "-c", only_finding(path).reproducer], capture_output=True, text=True
    )
    assert "MatMul node. Name:'project'" in done.stderr


def test_weights_are_not_needed(tmp_path):
    model = linear()
    weights = model.graph.initializer[1]
    weights.dims[0] = 2**30
    onnx.external_data_helper.set_external_data(weights, "missing.bin")
    weights.ClearField("raw_data")
    (path := tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert shapecheck.verify(path, assume=f"n == {2**30}").verdict == "proved"


def test_a_shape_in_external_data_is_read_if_it_is_there(tmp_path):
    model, path = linear(), tmp_path / "model.onnx"
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.array([0, 2, 4]), "split"))
    onnx.save(model, path, save_as_external_data=True, location="data", size_threshold=0)
    assert shapecheck.verify(path, assume="n == 5").verdict == "proved"
    (tmp_path / "data").unlink()
    assert shapecheck.verify(path, assume="n == 5").verdict == "unknown"


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n", b"PK\x03\x04" * 9])
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(InputError, match="this is not an ONNX model"):
        read_onnx(content, "m.onnx")


def test_a_file_cut_short_anywhere_is_refused():
    model = linear()
    del model.opset_import[1:]
    content = model.SerializeToString()
    for length in range(len(content)):
        with pytest.raises(InputError, match="cut short"):
            read_onnx(content[:length], "m.onnx")


def test_a_damaged_file_gives_a_verdict_or_a_message(tmp_path):
    content, generator, path = (EXPORTS / "speech.onnx").read_bytes(), random.Random(0), tmp_path / "m.onnx"
    outcomes = set()
    for _ in range(150):
        damaged = bytearray(content)
        damaged[generator.randrange(len(content))] = generator.choice([0, 1, 2, 7, 255])
        path.write_bytes(damaged)
        try:
            outcomes.add(shapecheck.verify(path).verdict)
        except InputError:
            outcomes.add("refused")
    assert {"refused", "refuted"} <= outcomes


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Relu(z)", "uses 'z', which nothing defines"),
        ("y = Relu(z)  z = Relu(y)", "depends on its own result"),
        ("y = Relu(x, x)", "needs 1 operand"),
        ("y, z = Relu(x)", "gives 1 results"),
        ("y = Concat(x, x)", "needs the attribute 'axis'"),
        ("y = Reshape(x, x)", "needs integers"),
        ("y = Add(, x)", "leaves out an input"),
        ("s = Shape(x)  y = Add(x, s)", "mixes the element types f32 and i64"),
    ],
)
def test_a_malformed_node_is_refused(nodes, message):
    with pytest.raises(InputError, match=message):
        shapecheck.verify(parse(f"g (float[n] x) => (float[n] y) {{ {nodes} }}"))


def test_nodes_may_come_in_any_order():
    model = parse("g (float[n] x) => (float[n] y) { y = Add(z, x)  z = Relu(x) }")
    assert shapecheck.verify(model).verdict == "proved"


def test_an_unknown_operator_is_named_once():
    finding = only_finding(
        parse("g (float[n] x) => (float[n] y) { z = local.Odd(x)  w = MatMul(z, z)  y = Softmax(w) }")
    )
    assert (finding.verdict, finding.message) == ("unknown", "onnx.local.Odd has no encoding")


def test_inner_annotations_are_not_trusted():
    model = parse("g (float[n] x, float[3] w) => (float[3] y) <float[3] z> { z = Relu(x)  y = MatMul(z, w) }")
    assert shapecheck.verify(model).verdict == "refuted"


def test_every_open_dimension_gets_an_identifier():
    dims = ["batch", "batch size", "batch_size", "past + 1", None, "?", "?", "in", "2*h", -1, 3, "batch"]
    model = parse("g (float[1] x) => (float[1] y) { y = Relu(x) }")
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, dims))
    assert " ".join(map(str, entry_of(model).inputs.arguments[0].shape)) == (
        "batch batch_size_2 batch_size past_plus_1 x_dim4 x_dim5 x_dim6 in_2 dim_2_times_h x_dim9 3 batch"
    )


@pytest.mark.parametrize(
    ("declared", "notes"),
    [
        ("2*n", ()),
        ("other", ()),
        ("n", ("output y is declared as [n], but is [2] when n = 1",)),
        ("n + 1", ("output y is declared as [n + 1], but is [4] when n = 2",)),
        (2, ("output y is declared as [2], but is [4] when n = 2",)),
    ],
)
def test_a_declared_output_that_can_be_wrong_is_a_note(declared, notes):
    model = parse("g (float[n] x) => (float[?] y) { y = Concat<axis=0>(x, x) }")
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [declared]))
    (result,) = shapecheck.verify(model).results
    assert (result.verdict, result.notes) == ("proved", notes)


def test_a_slope_that_adds_axes_is_not_proved():
    finding = only_finding(
        parse("g (float[n] x, float[2, 1] slope) => (float[2, n] y) { y = PRelu(x, slope) }")
    )
    assert (finding.verdict, finding.op) == ("unknown", "onnx.PRelu")
