"""What `requires` prints for whole networks is judged by ONNX Runtime and by recorded runs."""

import json

import pytest

import shapecheck
from tests.required import accepts, only
from tests.support import CORPUS, needs_corpus


class Network:
    """An ONNX graph over an image x, written as exporters write one."""

    def __init__(self):
        self.onnx = pytest.importorskip("onnx")
        self.nodes, self.weights = [], []

    def op(self, kind, *inputs, **attributes):
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(kind, names, [name], name, **attributes))
        return name

    def constant(self, value):
        import numpy

        array = numpy.array(value)
        array = array.astype("float32") if array.dtype.kind == "f" else array
        self.weights.append(self.onnx.numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def conv(self, x, kernel, stride, pad=0):
        return self.op("Conv", x, [[[[1.0] * kernel] * kernel]], strides=[stride] * 2, pads=[pad] * 4)

    def doubled(self, x):
        return self.op("ConvTranspose", x, [[[[1.0] * 2] * 2]], strides=[2, 2])

    def dim(self, x, axis):
        return self.op("Gather", self.op("Shape", x), [axis])

    def reshaped(self, x, *dims):
        return self.op(
            "Reshape", x, self.op("Concat", *[d if isinstance(d, str) else [d] for d in dims], axis=0)
        )

    def model(self, output):
        helper = self.onnx.helper
        x = helper.make_tensor_value_info("x", 1, ["batch", 1, "height", "width"])
        graph = helper.make_graph(
            self.nodes, "net", [x], [helper.make_tensor_value_info(output, 1, None)], self.weights
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def unet(net, depth, join, kernel=2, pad=0):
    skips = ["x"]
    for _ in range(depth):
        skips.append(net.conv(skips[-1], kernel, 2, pad))
    x = skips.pop()
    for skip in reversed(skips):
        if join == "Add":
            x = net.op("Add", net.doubled(x), skip)
        else:
            x = net.op("ReduceMean", net.op("Concat", net.doubled(x), skip, axis=1), axes=[1])
    return x


def windows(net, stages, window, patch):
    x = net.conv("x", patch, patch)
    for _ in range(stages):
        batch, height, width = (net.dim(x, axis) for axis in (0, 2, 3))
        rows, columns = (net.op("Div", size, [window]) for size in (height, width))
        parts = net.reshaped(net.reshaped(x, batch, rows, window, columns, window), -1, window * window)
        x = net.conv(net.reshaped(parts, -1, 1, height, width), 2, 2)
    return x


def swin(net, stages, window, patch):
    """As traced at a size that needs no padding."""
    x = net.conv("x", patch, patch)
    for stage in range(stages):
        if stage:
            corners = [net.op("Slice", x, start, [2**62] * 2, [2, 3], [2, 2]) for start in ([0, 0], [1, 1])]
            x = net.op("ReduceMean", net.op("Concat", *corners, axis=1), axes=[1])
        batch, height, width = (net.dim(x, axis) for axis in (0, 2, 3))
        rows, columns = (
            net.op("Div", net.op("Add", size, [window - 1]), [window]) for size in (height, width)
        )
        x = net.reshaped(net.reshaped(x, batch, rows, window, columns, window), -1, 1, height, width)
    return x


def patches(net, patch, count):
    tokens = net.reshaped(net.conv("x", patch, patch), 0, -1)
    return net.op(
        "Add", net.op("Concat", net.op("ReduceMean", tokens, axes=[1]), tokens, axis=1), [1.0] * (count + 1)
    )


def convolutions(net, count):
    x = "x"
    for layer in range(count):
        x = (
            net.conv(x, 3, 2 if layer % 12 == 0 else 1)
            if layer % 2 == 0
            else net.conv(x, 3, 1 + (layer > 56), 1)
        )
    return x


NETWORKS = {
    "unet": (lambda net: unet(net, 5, "Concat"), "height % 32 == 0 and width % 32 == 0"),
    "padded unet": (lambda net: unet(net, 3, "Concat", 3, 1), "height % 8 == 0 and width % 8 == 0"),
    "unet that broadcasts": (
        lambda net: unet(net, 3, "Add", 3, 1),
        "(height == 1 or height % 8 == 0) and (width == 1 or width % 8 == 0)",
    ),
    "windows": (
        lambda net: windows(net, 2, 7, 4),
        "height >= 56 and height % 56 <= 3 and width >= 56 and width % 56 <= 3",
    ),
    "swin": (
        lambda net: swin(net, 4, 7, 4),
        "height >= 224 and height % 224 <= 3 and width >= 224 and width % 224 <= 3",
    ),
    "patches": (lambda net: patches(net, 16, 196), "(height // 16)*(width // 16) == 196"),
    "sixty convolutions": (lambda net: convolutions(net, 60), "height >= 747 and width >= 747"),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_onnx_runtime_accepts_exactly_what_is_required(name):
    runtime, numpy = pytest.importorskip("onnxruntime"), pytest.importorskip("numpy")
    build, expected = NETWORKS[name]
    net = Network()
    model = net.model(build(net))
    result = only(model)
    assert (result.requires, result.exact) == (expected, True)
    runtime.set_default_logger_severity(4)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(model.SerializeToString(), options)

    def runs(height, width):
        try:
            session.run(None, {"x": numpy.zeros((2, 1, height, width), "float32")})
        except Exception:
            return False
        return True

    side = next(size for size in range(20, 2000) if accepts(result, batch=2, height=size, width=size))
    near = [1, 2, 3, 4, 8, 16, *range(side - 5, side + 10), side // 2, side * 3 // 2, 2 * side]
    for height, width in [
        *((size, side) for size in near),
        *((side, size) for size in near),
        *zip(near, near),
    ]:
        assert accepts(result, batch=2, height=height, width=width) == runs(height, width), (height, width)


@needs_corpus
@pytest.mark.parametrize(
    "truth_file",
    sorted([*CORPUS.glob("onnx/*.json"), *CORPUS.glob("stablehlo/*.json")]),
    ids=lambda path: path.name,
)
def test_the_corpus_models(truth_file):
    truth = json.loads(truth_file.read_text())
    is_onnx = truth_file.parent.name == "onnx" and pytest.importorskip("onnx")
    model = truth_file.with_name(truth_file.name.replace("truth.json", "onnx" if is_onnx else "mlir"))
    result = shapecheck.requires(model).results[0]
    assert result.exact and len(result.requires) <= 200
    for trial in truth["runs"]:
        shapes = zip(result.inputs.values(), trial["input_shapes"])
        sizes = {
            dim: size for dims, shape in shapes for dim, size in zip(dims, shape) if isinstance(dim, str)
        }
        fits = [[sizes.get(dim, dim) for dim in dims] for dims in result.inputs.values()] == trial[
            "input_shapes"
        ]
        assert (fits and accepts(result, **sizes)) == trial["ok"] or (
            truth["verify"] == "limit" and result.limits
        )
