import pytest

from shapecheck import InputError, check_jax

jnp = pytest.importorskip("jax.numpy")


def test_returned_shapes():
    assert check_jax(jnp.matmul, "b, k", "k, 10", returns="b, 10").verdict == "proved"
    example = check_jax(jnp.matmul, "b, k", "k, 10", returns="k, 10").counterexample
    assert example.dimensions["b"] != example.dimensions["k"]


def test_formulas_dtypes_and_unused_arguments():
    def pairs(unused, x):
        return x.reshape(-1, 2), x.sum()

    assert check_jax(pairs, "3", ("2*n", "int32"), returns=["n, 2", ""]).verdict == "proved"


def test_a_failure_while_tracing_is_shown_at_plain_sizes():
    shapes = check_jax(jnp.matmul, "b, k", "n, 10").counterexample.shapes
    with pytest.raises(TypeError):
        jnp.matmul(*map(jnp.ones, shapes.values()))


def test_what_jax_cannot_decide_is_unknown():
    def head(x):
        return x[:4] if x.shape[0] >= 4 else x

    assert check_jax(head, "n").verdict == "unknown"
    assert check_jax(head, "n", assume="n >= 4", returns="4").verdict == "proved"


def test_a_specification_names_every_dimension():
    with pytest.raises(InputError, match="each dimension"):
        check_jax(jnp.sin, "b, ?")
