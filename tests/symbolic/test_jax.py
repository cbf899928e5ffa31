import pytest

from shapecheck import InputError, check_jax, dims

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


@pytest.mark.parametrize(
    ("asks", "size"),
    [
        (lambda n: n == 100, 100),
        (lambda n: (n,) == (100,), 100),
        (lambda n: n * n in (81, 7), 9),
        (lambda n: not n % 50, 50),
        (lambda n: isinstance(n, int), 1),
    ],
)
def test_a_branch_that_jax_guesses_is_followed(asks, size):
    def trimmed(x):
        return x[1:] if asks(x.shape[0]) else x

    assert check_jax(trimmed, "n", returns="n").counterexample.dimensions == {"n": size}


def test_a_guess_is_no_proof_until_it_is_assumed():
    def scaled(x):
        return x if x.shape[0] == 1 else x / 2

    assert check_jax(scaled, "n").verdict == "unknown"
    assert check_jax(scaled, "n", assume=dims("n")[0] != 1).verdict == "proved"
    assert check_jax(lambda x: x * {70: 2}.get(x.shape[0], 1), "n").verdict == "unknown"


def test_a_formula_can_be_zero():
    assert check_jax(jnp.sin, "n - 1", returns="max(n - 1, 1)").counterexample.dimensions == {"n": 1}


def test_needing_the_data_is_no_counterexample():
    assert check_jax(lambda x: x[x > 0], "n").verdict == "unknown"


def test_random_keys():
    from jax import random

    def noise(key, x):
        return random.split(key), random.normal(key, x.shape)

    assert check_jax(noise, ("", random.key(0).dtype), "n", returns=["2", "n"]).verdict == "proved"


@pytest.mark.parametrize("arguments", [["n", "n"], [("n", "m")], [["n", 4]], [(3, 4)]])
def test_a_wrong_call_is_no_counterexample(arguments):
    with pytest.raises(InputError):
        check_jax(lambda x: x, *arguments)
