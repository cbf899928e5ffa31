"""Symbolic values under Python's own syntax."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier

import pytest

import shapecheck as sc
from shapecheck import prove, prove_safe, require, where

b, h, n = sc.dims("b h n")
s, t = sc.any_shape("s"), sc.any_shape("t")


def split_heads(shape, heads):
    *batch, width = shape
    require(width % heads == 0, "the heads do not divide the width")
    return (*batch, heads, width // heads)


def test_every_name_is_exported():
    import shapecheck.symbolic as symbolic

    assert all(getattr(sc, name) is getattr(symbolic, name) for name in symbolic.__all__)


def test_a_false_claim_comes_with_plain_values():
    proof = prove((h + 7) // 8 * 8 == h, assume=["h >= 1"])
    assert proof.counterexample.values == {"h": 1}
    assert proof.message == "(h + 7) // 8 * 8 == h is false: the left side is 8 and the right side is 1"


@pytest.mark.parametrize(
    "claim",
    [
        2 * h - h == h,
        (h > 2) | (h <= 2),
        ~((h > 2) & (h < 3)),
        h // 2 + (h % 2 > 0) == -(-h // 2),
        abs(h - n) == sc.maximum(h, n) - sc.minimum([h, n]),
        (h + 1) ** 2 > h << 1,
        sc.same_shape((b, h + h), [b, 2 * h]),
        s[:2] + s[2:] == s,
        ((b,) + s + (h,))[-1] == h,  # noqa: RUF005
        s[::-1][::-1] == s,
        sc.implies(sc.broadcastable(s, t), lambda: sc.broadcast(s, t) == sc.broadcast(t, s)),
        where(n > 0, lambda: where(h // n > 0, lambda: n // (h // n), 0), 0) >= 0,
        where(h < 0, lambda: h // 0, 1) == 1,
    ],
    ids=str,
)
def test_true_claims(claim):
    assert prove(claim).verdict == "proved"


@pytest.mark.parametrize(
    "use",
    [
        lambda: 1 if h > 2 else 0,
        lambda: h > 2 and n > 2,
        lambda: 0 < h < 5,
        lambda: not h,
        lambda: max(h, 1),
        lambda: range(h),
        lambda: h in (1, 2),
        lambda: h in {1, 2},
        lambda: {1: 2}.get(h),
        lambda: (b, h) == (b, n),
        lambda: (b, h) != (b, n),
        lambda: math.ceil(h / 2),
        lambda: math.sqrt(h),
        lambda: h == 2.0,
        lambda: len(s),
        lambda: [*s],
        lambda: 1 in s,
        lambda: bool(s),
        lambda: bool(h // n * 0 == 0),
        lambda: require(h > 0),
    ],
)
def test_python_never_picks_a_side(use):
    with pytest.raises(sc.SymbolicError):
        use()


def test_a_zero_divisor_is_an_obligation():
    assert prove(h // n * 0 == 0).counterexample.values["n"] == 0
    assert prove(h // n <= h, assume=n > 0).verdict == "proved"
    assert prove(where(n > 0, h // n, 0) >= 0).verdict == "refuted"


def test_a_function_fails_on_its_counterexample():
    proof = prove_safe(split_heads, (b, h), 8)
    assert proof.message == "the heads do not divide the width"
    values = proof.counterexample.values
    with pytest.raises(sc.ShapeError, match="do not divide"):
        split_heads((values["b"], values["h"]), 8)
    assert prove_safe(split_heads, (b, 16 * h), 8).verdict == "proved"
    assert prove_safe(split_heads, (b, 12), 8).verdict == "refuted"


def test_a_function_as_a_claim_keeps_its_requirements():
    def keeps_size():
        return math.prod(split_heads((b, h), 8)) <= b * h

    assert prove(keeps_size).verdict == "refuted"
    assert prove(keeps_size, assume=h % 8 == 0).verdict == "proved"


def test_bad_claims():
    with pytest.raises(sc.InputError, match="no values satisfy"):
        prove(h > 0, assume=[h > 2, "h < 2"])
    with pytest.raises(sc.InputError, match="both"):
        prove(sc.any_shape("h") == (h,))


def test_threads_keep_their_requirements_apart():
    barrier = Barrier(2, timeout=60)

    def needs(condition):
        # The replay of a counterexample has no partner to wait for.
        wait = barrier.wait if isinstance(condition, sc.Condition) else lambda: None
        wait()
        require(condition)
        wait()

    with ThreadPoolExecutor(2) as pool:
        verdicts = pool.map(lambda condition: prove_safe(needs, condition).verdict, [h * h >= h, h > 5])
    assert list(verdicts) == ["proved", "refuted"]


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: (x + 7) & ~7,
        lambda x: 3 & (x - 5),
        lambda x: ~x,
        lambda x: round(x) + math.ceil(x) + math.floor(x),
        lambda x: -(x > 2),
        lambda x: ((x > 2) ^ (x > 4)) + 0,
        lambda x: (x**2) ** 3,
        lambda x: sc.prod(sc.concat((x, 2)) * 2),
    ],
)
def test_operators_agree_with_python(formula):
    assert all(prove(formula(h) == formula(size), assume=h == size).verdict == "proved" for size in range(10))


def test_a_power_of_a_power_reads_back():
    assert prove(f"{(h**2) ** 3} == h**6").verdict == "proved"


def test_an_except_cannot_pick_a_side():
    def forgiving(size):
        try:
            return 1 if size > 3 else 0
        except TypeError:
            return 0

    with pytest.raises(sc.SymbolicError, match="an `except` caught"):
        prove(lambda: forgiving(h) + h == h)


def test_a_value_cached_in_an_arm_does_not_keep_that_arms_excuse():
    def twice(size):
        quotient = cache(lambda: 12 // size)
        return where(size > 0, quotient, 0) + quotient()

    with pytest.raises(sc.SymbolicError, match="computed only where h > 0"):
        prove_safe(twice, h)


def test_a_requirement_in_one_arm():
    def pooled(size):
        where(size > 1, lambda: require(size % 2 == 0), None)

    assert prove_safe(pooled, h).counterexample.values == {"h": 3}
    assert prove_safe(pooled, 2 * h).verdict == "proved"


def in_a_thread(size):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: 12 // size).result()


@pytest.mark.parametrize("function", [lambda size: (total // size for total in (4, 8)), in_a_thread])
def test_what_is_computed_late_or_elsewhere_must_be_safe_too(function):
    assert prove_safe(function, h).counterexample.values == {"h": 0}


def test_a_caught_failure_is_no_counterexample():
    def careful(sizes):
        try:
            return 12 // sizes["h"]
        except ZeroDivisionError:
            return 0

    assert prove_safe(careful, {"h": h}).verdict == "unknown"


def test_one_name_is_one_symbol():
    with pytest.raises(sc.InputError, match="both a dimension and a shape"):
        prove(sc.any_shape("h").rank >= 0, assume=h > 0)
    with pytest.raises(sc.InputError, match="both a dimension and a shape"):
        prove(h >= 0, shapes="h")
    with pytest.raises(sc.InputError, match="repeats"):
        sc.dims("h w h")
