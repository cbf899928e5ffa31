"""The contents of small integer tensors, judged by running the same function in XLA."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.running import entry_of, run

jax = pytest.importorskip("jax")
np, jnp, lax = pytest.importorskip("numpy"), jax.numpy, jax.lax

ARITHMETIC = {
    "ring": lambda a, b: [a + b, a - b, a * b, -a, jnp.abs(a), jnp.sign(a), lax.square(a), a**3],
    "order": lambda a, b: [
        jnp.maximum(a, b),
        jnp.minimum(a, b),
        lax.clamp(b[0], a, b),
        a < b,
        a >= b,
        a == b,
    ],
    "division": lambda a, b: [f(a, b | 1) for f in (lax.div, lax.rem, jnp.floor_divide, jnp.remainder)],
    "bits": lambda a, b: [a & b, a | b, a ^ b, ~a, lax.clz(a), lax.population_count(a), lax.mulhi(a, b)],
    "shifts": lambda a, b: [
        f(a, b) for f in (lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic)
    ],
    "truths": lambda a, b: [f(a > 0, b > 0) for f in (lax.bitwise_xor, lax.max, lax.min, lax.lt, jnp.add)],
    "conversions": lambda a, b: [
        *(a.astype(type) for type in (bool, "int8", "uint8", "int32", "uint32")),
        (a > b).astype("int32"),
        lax.bitcast_convert_type(a, f"uint{a.dtype.itemsize * 8}"),
    ],
    "reductions": lambda a, b: [
        a.sum(dtype=a.dtype),
        a.reshape(2, 3).max(0),
        a.prod(dtype=a.dtype),
        (a > b).all(),
    ],
    "movement": lambda a, b: [
        a.reshape(2, 3).T,
        jnp.flip(a.reshape(2, 3), 1),
        lax.slice(a, [1], [6], [2]),
        jnp.concatenate([a.reshape(2, 3), b.reshape(2, 3)], 1),
        lax.pad(a.reshape(2, 3), b[0], [(1, 0, 0), (-1, 2, 1)]),
        lax.broadcast_in_dim(a.reshape(2, 3), (2, 2, 3), (0, 2))
        + lax.broadcasted_iota(a.dtype, (2, 2, 3), 1),
    ],
    "indexing": lambda a, b: [
        lax.dynamic_slice(a, [b[0]], [2]),
        lax.dynamic_update_slice(a, b[:2], [b[2]]),
        a.reshape(2, 3).at[:, b[:2].astype("int32")].get(mode="clip"),
        jnp.take_along_axis(a.reshape(2, 3), b.reshape(2, 3).astype("int32"), 1, mode="clip"),
    ],
    "control": lambda a, b: [
        lax.cond(a[0] > b[0], lambda: a, lambda: b),
        lax.switch(a[1], [lambda: a, lambda: b, lambda: a + b]),
        lax.fori_loop(0, 3, lambda _, total: total + b, a),
    ],
}


@cache
def compiled(name, dtype):
    function, vector = jax.jit(ARITHMETIC[name]), jax.ShapeDtypeStruct((6,), dtype)
    return function, entry_of(jax.export.export(function)(vector, vector), entry="main")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32"])
@pytest.mark.parametrize("name", ARITHMETIC)
@settings(max_examples=settings.default.max_examples // 7)
@given(data=st.data())
def test_contents_match(name, dtype, data):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    entries = st.integers(max(low, -9), 9) | st.integers(low, high) | st.sampled_from([low, high])
    a, b = (data.draw(st.lists(entries, min_size=6, max_size=6)) for _ in range(2))
    function, entry = compiled(name, dtype)
    outcome = run(entry, values={"arg0": a, "arg1": b})
    assert outcome.failure is None
    expected = function(np.array(a, dtype), np.array(b, dtype))
    assert [result.contents for result in outcome.results] == [tuple(e.ravel().tolist()) for e in expected]
