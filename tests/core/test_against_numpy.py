import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import shapecheck
from tests.running import entry_of, run

shapes = st.lists(st.sampled_from([0, 1, 1, 2, 3]), max_size=4)
offsets = st.integers(-2, 7)

BROADCAST = """
func.func @f(%a: tensor<*xf32>, %b: tensor<*xf32>, %c: tensor<*xf32>) -> tensor<?xindex> {
  %sa = shape.shape_of %a : tensor<*xf32> -> tensor<?xindex>
  %sb = shape.shape_of %b : tensor<*xf32> -> tensor<?xindex>
  %sc = shape.shape_of %c : tensor<*xf32> -> tensor<?xindex>
  %s = shape.broadcast %sa, %sb, %sc : tensor<?xindex>, tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
  return %s : tensor<?xindex>
}"""
SLICE = """
func.func @f(%x: tensor<?xf32>, %offset: index, %size: index, %stride: index) -> tensor<?xf32> {
  %part = tensor.extract_slice %x[%offset] [%size] [%stride] : tensor<?xf32> to tensor<?xf32>
  return %part : tensor<?xf32>
}"""
SLICE_CONTENTS = """
func.func @f(%offset: index, %size: index, %stride: index) -> tensor<?xi32> {
  %x = arith.constant dense<[10, 11, 12, 13, 14, 15]> : tensor<6xi32>
  %part = tensor.extract_slice %x[%offset] [%size] [%stride] : tensor<6xi32> to tensor<?xi32>
  return %part : tensor<?xi32>
}"""


def numpy_broadcast(*operands):
    try:
        return np.broadcast_shapes(*operands)
    except ValueError:
        return None


@given(shapes, shapes, shapes)
def test_broadcast_on_plain_integers(a, b, c):
    outcome = run(BROADCAST, {"a": a, "b": b, "c": c})
    assert (None if outcome.failure else outcome.results[0].extents) == numpy_broadcast(a, b, c)


@given(shapes, shapes, shapes)
def test_broadcast_at_unknown_rank(a, b, c):
    expected = numpy_broadcast(a, b, c)
    fixed = [f"a.shape == {a}", f"b.shape == {b}", f"c.shape == {c}"]
    verification = shapecheck.verify(BROADCAST, assume=fixed, prove=f"result == {list(expected or ())}")
    assert verification.verdict == ("refuted" if expected is None else "proved")


def numpy_slice(length, offset, size, stride):
    """The elements, or None if NumPy would have to wrap or refuse an index."""
    indices = offset + np.arange(size) * stride
    if size < 0 or not 0 <= offset <= length or not np.isin(indices, np.arange(length)).all():
        return None
    return np.arange(10, 10 + length)[indices].tolist()


@given(st.integers(0, 6), offsets, st.integers(-1, 5), st.integers(-2, 3))
def test_slice_bounds(length, offset, size, stride):
    expected = numpy_slice(length, offset, size, stride)
    outcome = run(SLICE, {"x": [length]}, {"offset": offset, "size": size, "stride": stride})
    assert (None if outcome.failure else outcome.shapes[0]) == (None if expected is None else [len(expected)])
    fixed = f"x.shape[0] == {length} and offset == {offset} and size == {size} and stride == {stride}"
    assert shapecheck.verify(SLICE, assume=fixed).verdict == ("refuted" if expected is None else "proved")


@given(offsets, st.integers(0, 5), st.integers(-2, 3))
def test_slice_contents(offset, size, stride):
    outcome = run(entry_of(SLICE_CONTENTS), values={"offset": offset, "size": size, "stride": stride})
    assert (None if outcome.failure else list(outcome.results[0].ints)) == numpy_slice(
        6, offset, size, stride
    )
