import io
import unittest

import pytest

import shapecheck
from shapecheck import InputError, any_shape, broadcast, broadcastable, dims, require
from shapecheck.testing import (
    assert_accepts,
    assert_broadcastable,
    assert_can_fail,
    assert_equal,
    assert_equivalent,
    assert_holds,
    assert_no_redundant_checks,
    assert_refuted,
    assert_safe,
    assert_verifies,
)
from tests.support import ROOT
from tests.testing.programs import (
    ANY_RANK,
    ASSERTS_EVEN,
    BIAS_ADD,
    DECLARES,
    NO_ENCODING,
    READS_AT,
    SQUARES,
    TILES,
    UNET,
    onnx_add,
)

h, w, n, k, i = dims("h w n k i")
s, t = any_shape("s"), any_shape("t")
EXAMPLES = ROOT / "examples"
FERMAT = "(a + 1)**3 + (b + 1)**3 != c**3"


def halve(size):
    require(size % 2 == 0)
    return size // 2


PASSING = [
    lambda: assert_holds("h // 2 * 2 == h", assume="h % 2 == 0"),
    lambda: assert_holds(h // 2 * 2 == h, assume=[h % 4 == 0, "h >= 4"]),
    lambda: assert_holds("len(s + t) >= len(s)", shapes=["s", "t"], assume="len(s) >= 1"),
    lambda: assert_holds(lambda: halve(2 * h) == h),
    lambda: assert_equal("2*h", "h + h"),
    lambda: assert_equal("h if h > 1 else 1", "max(h, 1)"),
    lambda: assert_equal(["h", 4], ("w", 4), assume="h == w"),
    lambda: assert_equal((h * w, 4), [w * h, 4]),
    lambda: assert_equal(broadcast(s, t), broadcast(t, s), assume=broadcastable(s, t)),
    lambda: assert_equal(lambda: halve(2 * h), h),
    lambda: assert_equal((2, 3), [2, 3]),
    lambda: assert_broadcastable((h, 1), (1, w), (w,)),
    lambda: assert_broadcastable("s", "s[-1:]", [1], assume="len(s) >= 1"),
    lambda: assert_safe(halve, h, assume=h % 4 == 0),
    lambda: assert_verifies(TILES, inputs="x: k", prove="result.shape == [k]"),
    lambda: assert_verifies(BIAS_ADD.read_bytes(), inputs={"x": "n, h", "bias": "w"}, assume=h == w),
    lambda: assert_verifies(ASSERTS_EVEN),
    lambda: assert_no_redundant_checks(BIAS_ADD),
    lambda: assert_equivalent(BIAS_ADD, shapecheck.lower(BIAS_ADD, to="require").text),
    lambda: assert_accepts(UNET, {"image": [200, 16]}),
    lambda: assert_accepts(UNET, {"image": [range(8, 4097, 8), 16]}),
    lambda: assert_accepts(UNET, {"image": [range(64, 0, -16), None]}),
    lambda: assert_accepts(UNET, {"image": [{224, 256}, "?"]}),
    lambda: assert_accepts(UNET, {"image": ["8*k", 16]}),
    lambda: assert_accepts(UNET, {"image": [8 * k, 16]}),
    lambda: assert_accepts(UNET, {"image": [h, 16]}, where=h % 16 == 0),
    lambda: assert_accepts(UNET, {"image": ["h", "c"], "c": 16}, where="h % 8 == 0"),
    lambda: assert_accepts(UNET, where="image.shape[0] % 8 == 0"),
    lambda: assert_accepts(ASSERTS_EVEN, {"x": [range(0, 100, 2)]}),
    lambda: assert_accepts(READS_AT, {"x": [range(5, 9)], "i": range(5)}),
    lambda: assert_accepts(READS_AT, {"x": [n], "i": n - 1}, where=n >= 1),
    lambda: assert_accepts(ANY_RANK, {"a": ["n", 1], "b": [None]}),
    lambda: assert_accepts(DECLARES, {"x": ["n", 4], "y": ["n"], "z": [range(17)]}),
    lambda: assert_accepts(DECLARES, {"x": [range(1, 9), 4]}),
    lambda: assert_accepts(SQUARES, {"x": [range(46341)]}),
    lambda: assert_accepts(SQUARES, {"x": [None]}, overflow="limit"),
]

FAILING = [
    (lambda: assert_holds("h // 2 * 2 == h"), "h = 1"),
    (lambda: assert_holds(h // w * w <= h), "w = 0"),
    (lambda: assert_holds(FERMAT, budget=1000), "unknown"),
    (lambda: assert_holds("a >= 0", assume=f"not {FERMAT}", budget=1000), "unknown: no size was found"),
    (lambda: assert_refuted(FERMAT, budget=1000), "unknown"),
    (lambda: assert_refuted(h + 1 > h), "proved"),
    (lambda: assert_equal((h, w), (w, h)), r"\[h, w\] == \[w, h\] is false"),
    (lambda: assert_equal((h,), (h, 1)), "is false"),
    (lambda: assert_equal(2, 3), "2 == 3"),
    (lambda: assert_equal(broadcast(s, t), broadcast(t, s)), "cannot broadcast"),
    (lambda: assert_equal(lambda: halve(h) * 2, h), "h = 1"),
    (lambda: assert_broadcastable((h,), (w,)), "h = [23], w = [23]"),
    (lambda: assert_broadcastable("s", "t"), r"s = \[.*\], t = \["),
    (lambda: assert_safe(halve, h), "h = 1"),
    (lambda: assert_verifies(BIAS_ADD), r"input: x: \[1, [23]\]"),
    (lambda: assert_verifies(NO_ENCODING), "no encoding"),
    (lambda: assert_verifies(READS_AT, inputs="x: n", assume=i < n), "i = -1"),
    (lambda: assert_verifies("func.func @f(%i: index) { return }", prove=i >= 0), "i = -1"),
    (lambda: assert_can_fail(TILES), "proved"),
    (lambda: assert_can_fail(NO_ENCODING), "unknown"),
    (lambda: assert_no_redundant_checks(EXAMPLES / "07_dominated_checks.mlir"), "11:3: .* is redundant"),
    (lambda: assert_equivalent(EXAMPLES / "09_wrong_fold.mlir", EXAMPLES / "folded.mlir"), r"x: \[2\]"),
    (lambda: assert_accepts(UNET, {"image": [range(8, 65, 4), 16]}), r"image: \[12, 16\]"),
    (lambda: assert_accepts(UNET, {"image": [{224, 100}, 16]}), r"image: \[100, 16\]"),
    (lambda: assert_accepts(NO_ENCODING, {"x": [1]}), "no encoding"),
    (lambda: assert_accepts(ASSERTS_EVEN, {"x": [range(2, 9)]}), r"x: \[3\]"),
    (lambda: assert_accepts(ASSERTS_EVEN, {"x": [3]}), "odd"),
    (lambda: assert_accepts(READS_AT, {"x": [5], "i": range(-1, 5)}), "i = -1"),
    (lambda: assert_accepts(SQUARES, {"x": [range(50000)]}), "4634"),
    (lambda: assert_accepts(DECLARES, {"x": [1, range(4, 6)]}), "is 5, but is declared to be 4"),
    (lambda: assert_accepts(DECLARES, {"x": [1, "k"]}), "declared to be 4"),
    (lambda: assert_accepts(DECLARES, {"x": [range(1, 3), 4], "y": [range(1, 3)]}), "declared to be equal"),
    (lambda: assert_accepts(DECLARES, {"x": ["n", 4], "y": ["k"]}), "declared to be equal"),
    (lambda: assert_accepts(DECLARES, {"z": [range(18)]}), "17, past its bound of 16"),
    (lambda: assert_accepts(DECLARES, {"z": ["k"]}, where="k <= 17"), "17, past its bound of 16"),
]

MISTAKES = [
    (lambda: assert_holds(True), TypeError, "plain value"),
    (lambda: assert_holds(h is not w), TypeError, "plain value"),
    (lambda: assert_holds(lambda: 2 + 2 == 4), TypeError, "plain value"),
    (lambda: assert_refuted((h, 1) == [h, 1]), TypeError, "plain value"),
    (lambda: assert_holds(h >= 0, assume=[False]), TypeError, "plain value"),
    (lambda: assert_holds(h), TypeError, "a condition is needed"),
    (lambda: assert_equal(True, True), TypeError, "a dimension or a shape"),
    (lambda: assert_equal(h, "h"), TypeError, "all the operands"),
    (lambda: assert_broadcastable([(h,), (w,)]), TypeError, "at least two"),
    (lambda: assert_holds("h < 0", asume="h < 0"), TypeError, "asume"),
    (lambda: assert_holds("h == 7", assume=["h > 2", "h < 2"]), InputError, "no values satisfy"),
    (lambda: assert_refuted("hieght % 8 == 0", assume="height % 16 == 0"), InputError, "did you mean"),
    (lambda: assert_verifies(BIAS_ADD, assume="bais.size == 1"), InputError, "did you mean 'bias'"),
    (lambda: assert_verifies(BIAS_ADD, assume=True), TypeError, "plain value"),
    (lambda: assert_verifies(BIAS_ADD, assume="x.ndim == 3"), InputError, "no input"),
    (lambda: assert_verifies(BIAS_ADD, inputs="x: n, k", assume=(n > 2) & (n < 2)), InputError, "no input"),
    (lambda: assert_can_fail("missing.mlir"), InputError, "cannot read"),
    (lambda: assert_accepts(UNET, {"imgae": [8, 16]}), InputError, "did you mean 'image'"),
    (lambda: assert_accepts(UNET, {"heigth": 8}), InputError, "not defined"),
    (lambda: assert_accepts(UNET, {"image": [8]}), InputError, "2 dimensions"),
    (lambda: assert_accepts(UNET, {"image": [range(8, 8), 16]}), InputError, "empty"),
    (lambda: assert_accepts(UNET, {"image": [8.0, 16]}), TypeError, "needs a number"),
    (lambda: assert_accepts(UNET, {"image": [{8, 2**40}, 16]}), InputError, "outside the domain"),
    (lambda: assert_accepts(UNET, {"image": [{0, 8}, 16]}, min_dim=1), InputError, "min_dim=0"),
    (lambda: assert_accepts(UNET, {"image": [8, 16]}, where="image.shape[0] > 8"), InputError, "no input"),
]


@pytest.mark.parametrize("assertion", PASSING)
def test_passes(assertion):
    assertion()


@pytest.mark.parametrize(("assertion", "message"), FAILING)
def test_fails_with_the_reason_and_without_our_frames(assertion, message):
    with pytest.raises(AssertionError, match=message) as failure:
        assertion()
    assert {entry.path.name for entry in failure.traceback.filter(failure)} == {"test_assertions.py"}


@pytest.mark.parametrize(("assertion", "kind", "message"), MISTAKES)
def test_a_mistake_is_an_error(assertion, kind, message):
    with pytest.raises(kind, match=message) as failure:
        assertion()
    if kind is InputError:
        assert {entry.path.name for entry in failure.traceback.filter(failure)} == {"test_assertions.py"}


def test_a_refutation_gives_its_counterexample():
    assert assert_refuted("h % 16 == 0", assume=["h == 8*k", "k >= 1"]).values == {"h": 8, "k": 1}
    assert assert_can_fail(UNET).shapes["image"][0] % 8


def test_unittest_counts_a_failure_and_hides_our_frames():
    class Case(unittest.TestCase):
        def runTest(self):
            assert_equal(h // 2 * 2, h)

    ((_, report),) = unittest.TextTestRunner(io.StringIO()).run(Case()).failures
    assert "h = 1" in report
    assert "claims.py" not in report


def test_an_onnx_model():
    pytest.importorskip("onnx")
    assert_accepts(onnx_add(), {"batch": range(1, 65), "k": {1, 4}})
    assert_accepts(onnx_add(), {"x": [2, 4], "y": [2, 4]})
    with pytest.raises(AssertionError, match="k = 2"):
        assert_accepts(onnx_add(), {"k": range(1, 5)})
    with pytest.raises(AssertionError, match="declared to be equal"):
        assert_accepts(onnx_add(), {"x": [2, 4], "y": [3, 4]})


def test_a_jax_export_rejects_what_its_assertions_do():
    jax = pytest.importorskip("jax")
    argument = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 2*h"), "float32")
    exported = jax.export.export(jax.jit(lambda x: x.reshape(x.shape[0], -1, 2)))(argument)
    assert_verifies(exported)
    assert_accepts(exported, {"arg0": [range(1, 9), range(2, 65, 2)]})
    with pytest.raises(AssertionError, match=r"arg0: \[1, 3\]"):
        assert_accepts(exported, {"arg0": [1, range(2, 65)]})


def test_an_mlir_module():
    ir = pytest.importorskip("jaxlib.mlir.ir")
    from jax.interpreters.mlir import make_ir_context

    with make_ir_context():
        module = ir.Module.parse(ASSERTS_EVEN)
        assert_accepts(module, {"arg0": ["2*n"]})
        assert_no_redundant_checks(module)
        assert_equivalent(module, ASSERTS_EVEN)
        with pytest.raises(AssertionError, match="odd"):
            assert_accepts(module)


def test_python_does_not_refute_a_claim_by_comparing_a_tuple_with_a_list():
    with pytest.raises(TypeError, match="plain value False"):
        assert_refuted(lambda: (h, w // n) == [h, w // n])


def test_sizes_in_every_form():
    assert_verifies(UNET, inputs={"image": [8 * h, 16]})
    for sizes in ("8*k, 16", "224, _", shapecheck.concat((8 * h, 16))):
        assert_accepts(UNET, {"image": sizes})
    with pytest.raises(AssertionError):
        assert_accepts(UNET, {"image": "100, 16"})
