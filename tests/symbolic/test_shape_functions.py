"""The shape functions against NumPy and JAX, on plain integers and on symbols."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapecheck as sc

np = pytest.importorskip("numpy")

shapes = st.lists(st.integers(0, 3), max_size=3).map(tuple)
s, t = sc.any_shape("s"), sc.any_shape("t")
JUDGES = {
    sc.broadcast: np.broadcast_shapes,
    sc.matmul: lambda a, b: (np.ones(a) @ np.ones(b)).shape,
    sc.reshape: lambda a, b: np.ones(a).reshape(b).shape,
}


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError:
        return None


@pytest.mark.parametrize("function", JUDGES)
@settings(max_examples=60)
@given(shapes, shapes)
def test_against_numpy(function, a, b):
    wanted = outcome(JUDGES[function], a, b)
    assert outcome(function, a, b) == wanted
    proof = sc.prove(function(s, t) == (wanted or ()), assume=[s == a, t == b])
    assert proof.verdict == ("refuted" if wanted is None else "proved")
    assert "left side" not in proof.message


@given(shapes, shapes)
def test_reshape_with_an_open_extent(a, b):
    assert outcome(sc.reshape, a, (-1, *b)) == outcome(JUDGES[sc.reshape], a, (-1, *b))


@given(shapes, shapes, st.integers(-3, 3))
def test_concatenate(a, b, axis):
    wanted = outcome(lambda: np.concatenate([np.ones(a), np.ones(b)], axis).shape)
    assert outcome(sc.concatenate, [a, b], axis) == wanted


@settings(max_examples=40)
@given(shapes, st.slices(4))
def test_slices_of_a_shape_are_pythons(a, cut):
    assert sc.prove(s[cut.start : cut.stop] == a[cut.start : cut.stop], assume=s == a).verdict == "proved"
    assert sc.prove(sc.concat(sc.dims("n"), a)[cut] == (7, *a)[cut], assume="n == 7").verdict == "proved"


def test_slices_and_padding():
    x = np.ones((7, 5))
    assert sc.sliced(x.shape, (1, 0), (6, 5), 2) == x[1:6:2, 0:5:2].shape
    assert sc.pad(x.shape, (1, 0), 2) == np.pad(x, [(1, 2), (0, 2)]).shape
    assert (sc.drop_back((2, 3, 4), 1), sc.take_back((2, 3, 4), 1)) == ((2, 3), (4,))
    with pytest.raises(sc.ShapeError, match="does not lie within"):
        sc.sliced(x.shape, 0, 6)


@settings(max_examples=40)
@given(st.integers(1, 9), *[st.integers(1, 3)] * 3, st.integers(0, 2))
def test_conv_against_jax(size, window, stride, dilation, padding):
    jax = pytest.importorskip("jax")
    data, kernel = (2, 4, size), (6, 2, window)

    def judge(x, w):
        return jax.lax.conv_general_dilated(x, w, [stride], [(padding, padding)], None, [dilation], None, 2)

    wanted = jax.eval_shape(judge, np.ones(data), np.ones(kernel)).shape
    assert outcome(sc.conv, data, kernel, stride, padding, dilation, 2) == (wanted if wanted[2] else None)


def test_same_padding_keeps_the_size():
    b, h = sc.dims("b h")
    claim = sc.conv((b, 3, h), (8, 3, 3), padding=1) == (b, 8, h)
    assert sc.prove(claim, assume=h >= 1).verdict == "proved"
    assert sc.prove(claim).counterexample.values["h"] == 0


@pytest.mark.parametrize("target", [lambda x: sc.concat(x[:-1], [-1]), lambda x: sc.concat([-1], x[1:])])
def test_an_open_extent_at_any_rank(target):
    for shape in [(4,), (2, 3), (2, 3, 5)]:
        assert sc.prove(sc.reshape(s, target(s)) == shape, assume=s == shape).verdict == "proved"


def test_a_symbolic_extent_can_be_the_open_one():
    (k,) = sc.dims("k")
    for size in range(8):
        wanted = outcome(JUDGES[sc.reshape], (6,), (size - 1, 2))
        proof = sc.prove(sc.reshape((6,), (k - 1, 2)) == (3, 2), assume=k == size)
        assert proof.verdict == ("proved" if wanted else "refuted")


@pytest.mark.parametrize(
    "function",
    [
        lambda x: sc.broadcast(x, (1,)),
        lambda x: sc.matmul(x, x),
        lambda x: sc.reshape(x + x, (x[0] ** 2,)),
        lambda x: sc.concatenate([x, (9,)]),
        lambda x: sc.pad(x, 2, 2),
        lambda x: sc.require(sc.broadcastable(x, x)),
    ],
)
def test_no_tensor_has_a_negative_extent(function):
    (k,) = sc.dims("k")
    assert sc.prove_safe(function, (k - 2,)).verdict == "refuted"
    assert sc.prove_safe(function, (k - 2,), assume=k >= 2).verdict == "proved"


def test_a_numpy_vector_is_a_shape():
    assert sc.pad(np.array([2, 3]), np.array([1, 0]), np.int8(1)) == (4, 4)
