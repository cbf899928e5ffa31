"""Functions exported for all sizes are proved, and have the shapes that JAX gives them at each size."""

from functools import cache
from itertools import product

import pytest

import shapecheck
from shapecheck.terms import evaluate, show
from tests.running import entry_of, run

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax


def strided_conv(x, padding="SAME"):
    return lax.conv_general_dilated(
        x, jnp.ones((3, 3, 2, 4)), (2, 3), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def attention(x):
    heads = x.reshape(*x.shape[:2], 2, 4)
    return jax.nn.dot_product_attention(heads, heads, heads, is_causal=True).reshape(x.shape[0], -1)


def patches(x):
    b, h, w = x.shape
    return x.reshape(b, h // 4, 4, w // 4, 4).transpose(0, 1, 3, 2, 4).reshape(b, -1, 16)


def pad_to_blocks(x):
    blocks = -(-x.shape[1] // 8)
    return lax.pad(x, 0.0, [(0, 0, 0), (0, 8 * blocks - x.shape[1], 0)]).reshape(x.shape[0], blocks, 8)


def max_pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2), (1, 2), "VALID")


def recurrence(x):
    return lax.scan(lambda state, row: (jnp.tanh(state + row), state), x[0], x)


def halving(x):
    return lax.while_loop(lambda y: y.sum() > 1, lambda y: y / 2, x)


def noise(x, kind):
    key = jax.random.key(0, impl=kind)
    return jax.random.normal(key, x.shape), jax.random.randint(key, x.shape[:1], 0, x.shape[1])


EXPORTS = {
    "strided_conv": (strided_conv, "b, h, w, 2"),
    "valid_conv": (lambda x: strided_conv(x, "VALID"), "b, h + 2, w + 2, 2"),
    "conv_gradient": (jax.grad(lambda x: strided_conv(x).sum()), "b, 2*h, 3*w, 2"),
    "transposed_conv": (lambda x: lax.conv_transpose(x, jnp.ones((3, 2, 2)), (2,), "SAME"), "b, h, 2"),
    "attention": (attention, "b, h, 8"),
    "patches": (patches, "b, 4*h, 4*w"),
    "pad_to_blocks": (pad_to_blocks, "b, h"),
    "pool_gradient": (jax.value_and_grad(lambda x: max_pool(x).sum()), "b, h + 1"),
    "cumulative": (lambda x: (jnp.cumsum(x, 1), lax.cummax(x, 0)), "b, h"),
    "slices": (lambda x: (x[1:, ::2], x[::-1, :-1], x[-1, 1::3], jnp.diff(x), jnp.roll(x, 2, 1)), "b, h"),
    "window": (lambda x: lax.dynamic_slice(x, (x.argmax() - 5, 1), (x.shape[0] - 1, x.shape[1])), "b, h"),
    "scatter": (lambda x: x.at[jnp.argsort(x[:, 0]), 0].add(1.0).at[:, ::2].set(0.0), "b, h"),
    "take_along": (lambda x: jnp.take_along_axis(x, jnp.argsort(x, 1), 1), "b, h"),
    "top_k": (lambda x: (*lax.top_k(x, 2), *lax.top_k(x, x.shape[1] - 1)), "b, h + 1"),
    "approx_top_k": (lambda x: (*lax.approx_max_k(x, 2), *lax.approx_min_k(x, x.shape[1] - 1)), "b, h + 1"),
    "recurrence": (recurrence, "b, h"),
    "halving": (halving, "b, h"),
    "branches": (lambda x: lax.cond(x.sum() > 0, lambda: x @ x.T, lambda: jnp.eye(x.shape[0])), "b, h"),
    "tiles": (
        lambda x: (jnp.tile(x, (2, x.shape[0])), jnp.repeat(x, 3, 1), jnp.kron(x, x), jnp.triu(x)),
        "b, h",
    ),
    "resize": (lambda x: jax.image.resize(x, (2 * x.shape[0], 5), "linear"), "b, h"),
    "threefry": (lambda x: noise(x, "threefry2x32"), "b, h"),
    "split_keys": (
        lambda x: jax.vmap(jax.random.uniform)(jax.random.split(jax.random.key(0), x.shape[0])),
        "b, h",
    ),
    "philox": (lambda x: noise(x, "rbg"), "b, h"),
    "fourier": (lambda x: jnp.fft.irfft(jnp.fft.rfft(x)), "b, 8"),
    "factorisations": (
        lambda x: (*jnp.linalg.qr(x), *jnp.linalg.svd(x, False), *lax.linalg.lu(x)),
        "b, h + w, w",
    ),
    "square_matrices": (
        lambda x: (
            jnp.linalg.cholesky(x),
            *jnp.linalg.eigh(x),
            *jnp.linalg.eig(x),
            jnp.linalg.inv(x),
            *jnp.linalg.svd(x),
        ),
        "b, h, h",
    ),
    "reductions_to_bands": (
        lambda x: (*lax.linalg.tridiagonal(x), *lax.linalg.hessenberg(x), *lax.linalg.schur(x)),
        "b, 4, 4",
    ),
}
SIZES = [{"b": 1, "h": 1, "w": 1}, {"b": 2, "h": 5, "w": 3}, {"b": 3, "h": 8, "w": 9}]


def export(function, *specs):
    scope = jax.export.SymbolicScope()
    arguments = [jax.ShapeDtypeStruct(jax.export.symbolic_shape(s, scope=scope), jnp.float32) for s in specs]
    return jax.export.export(jax.jit(function))(*arguments)


@cache
def exported(name):
    return export(*EXPORTS[name])


def result_shapes(source):
    return [
        [show(dim) for dim in result.shape] for result in entry_of(source, entry="main").interpret().results
    ]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_proved(name):
    assert shapecheck.verify(exported(name)).verdict == "proved"


@pytest.mark.parametrize("name", EXPORTS)
def test_shapes_match_at_each_size(name):
    function, spec = EXPORTS[name]
    entry = entry_of(exported(name), entry="main")
    results = entry.interpret().results
    for sizes in SIZES:
        shape = eval(f"({spec},)", {}, sizes)
        outputs = jax.eval_shape(function, jax.ShapeDtypeStruct(shape, jnp.float32))
        expected = [list(output.shape) for output in jax.tree.leaves(outputs)]
        model = {
            dim: size for dim, size in zip(entry.inputs.arguments[0].shape, shape) if not isinstance(dim, int)
        }
        assert [[evaluate(dim, model) for dim in result.shape] for result in results] == expected
        assert run(entry, {"arg0": shape}).shapes == expected


def test_floor_division_comes_out_as_written():
    assert result_shapes(exported("strided_conv")) == [["b", "(h + 1) // 2", "(w + 2) // 3", "4"]]
    assert result_shapes(exported("pad_to_blocks")) == [["b", "(h + 7) // 8", "8"]]


def test_sizes_outside_the_specification_fail_an_assertion():
    failure = run(exported("patches"), {"arg0": (1, 6, 4)}, entry="main").failure
    assert failure.kind == "contract"
    assert "Division had remainder 2 when computing the value of 'h'" in failure.complaint()


def test_a_division_by_zero_after_the_assertions_is_found():
    source = export(lambda x: x * (7 // (x.shape[0] - 3)), "n")
    (finding,) = shapecheck.verify(source).results[0].findings
    assert (finding.message, finding.counterexample.shapes) == ("division by zero", {"arg0": [3]})


def test_a_variable_names_only_the_dimension_that_defines_it():
    entry = entry_of(export(lambda x, y: x.sum() + y.sum(), "b, 4*h, w + 1", "b, c"))
    assert [given.get("dimension_names") for given in entry.function.argument_attributes] == [
        ("b", None, None),
        (None, "c"),
    ]


def test_a_message_cannot_make_dimensions_equal():
    text = export(lambda x, y: (x, y), "a", "b").mlir_module().replace("'b'", "'a'")
    assert shapecheck.verify(text, prove=["arg0.shape[0] == arg1.shape[0]"]).verdict == "refuted"


@pytest.mark.parametrize("divisor", ["2", "-3", "w"])
@pytest.mark.parametrize("dividend", ["h - 5", "1 - h", "h*w - 7"])
def test_floor_division_of_either_sign_has_no_conditional(dividend, divisor):
    def divided(h, w):
        return divmod(eval(dividend), eval(divisor))

    entry = entry_of(export(lambda x: [jnp.array(part) for part in divided(*x.shape)], "h, w"))
    parts = tuple(result.item for result in entry.interpret().results)
    assert " if " not in "".join(map(show, parts))
    for sizes in product(range(1, 9), repeat=2):
        assert evaluate(parts, dict(zip(entry.inputs.arguments[0].shape, sizes))) == divided(*sizes)


def test_a_variable_that_is_part_of_a_dimension_can_be_named():
    claim = ["result.shape[1] <= 3 * w"]
    assert shapecheck.verify(exported("patches"), assume=["h <= 3"], prove=claim).verdict == "proved"
    assert shapecheck.verify(exported("patches"), assume=["h <= 4"], prove=claim).verdict == "refuted"
