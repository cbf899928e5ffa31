"""Models, where every failure is an error at run time."""

import pytest

import shapecheck
from tests.onnx.building import np, ort, parse


def model(body, inputs="float[n] a, float[m] b"):
    return parse(f"g ({inputs}) => (float[?] y) {{ {body} }}", outputs=False)


def run(model, shapes):
    session = ort.InferenceSession(model.SerializeToString())
    try:
        return session.run(None, {name: np.ones(shape, "float32") for name, shape in shapes.items()})[0].shape
    except (ort.capi.onnxruntime_pybind11_state.Fail, ort.capi.onnxruntime_pybind11_state.InvalidArgument):
        return None


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", ["y = Identity(a)", "y = Concat<axis=0>(a, b)"])
def test_a_difference_shows_in_onnx_runtime(order, other):
    before, after = [model("y = Add(a, b)"), model(other)][::order]
    shapes = shapecheck.equiv(before, after).counterexample.shapes
    assert run(before, shapes) != run(after, shapes)


def test_accepted_sizes_match_both_ways():
    strict, lax = model("unused = Add(a, b)\n y = Relu(a)"), model("y = Relu(a)")
    assert shapecheck.equiv(strict, lax).difference.before.ending == "aborts"
    assert shapecheck.equiv(lax, strict).difference.after.ending == "aborts"


def test_inputs_are_paired_by_name():
    swapped = model("y = Relu(a)", "float[m] b, float[n] a")
    assert shapecheck.equiv(model("y = Relu(a)"), swapped).verdict == "proved"


@pytest.mark.parametrize(("operand", "verdict"), [("Identity(a)", "proved"), ("Relu(a)", "unknown")])
def test_sizes_from_data_agree_only_on_the_same_data(operand, verdict):
    after = model(f"t = {operand}\n y = NonZero(t)")
    assert shapecheck.equiv(model("y = NonZero(a)"), after).verdict == verdict
