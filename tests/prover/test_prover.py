import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import pytest
from hypothesis import given

from shapecheck import terms as t
from shapecheck.prover import Prover, z3_library
from tests.support import ROOT
from tests.terms.expressions import randoms


def extent(name):
    return t.symbol(name, 0, 2**31 - 1, extent=True)


h, w, k = map(extent, "hwk")


def assuming(*facts):
    prover = Prover()
    for index, fact in enumerate(facts):
        prover.assume(fact, index)
    return prover


@pytest.fixture
def without_z3(monkeypatch):
    monkeypatch.delattr(z3_library, "check")


def sign(x):
    return t.ite(t.gt(x, 0), 1, t.ite(t.lt(x, 0), -1, 0))


def floor_div_as_jax_writes_it(a, b):
    inexact = t.and_(t.ne(sign(a), sign(b)), t.ne(t.trunc_rem(a, b), 0))
    return t.ite(inexact, t.trunc_div(a, b) - 1, t.trunc_div(a, b))


def floor_mod_as_jax_writes_it(a, b):
    rest = t.trunc_rem(a, b)
    return t.ite(t.and_(t.not_(t.iff(t.lt(rest, 0), t.lt(b, 0))), t.ne(rest, 0)), rest + b, rest)


@pytest.mark.parametrize(
    ("facts", "term", "simplified"),
    [
        ([], floor_div_as_jax_writes_it(h - 3, 2), (h - 3) // 2),
        ([], floor_div_as_jax_writes_it(-h, 4), -h // 4),
        ([], floor_div_as_jax_writes_it(h * w, 4), h * w // 4),
        ([t.ge(w, 1)], floor_div_as_jax_writes_it(h - 5, w), (h - 5) // w),
        ([], floor_mod_as_jax_writes_it(-h, 8), -h % 8),
        ([t.eq(h % 16, 0)], 16 * (h // 16) + h % 4, h),
        ([t.eq(h % 2, 0)], 2 * (h // 2) * w, h * w),
        ([t.ge(h, 1)], t.minimum(t.maximum(h - 1, 0), h), h - 1),
        ([t.le(h + w, k)], t.minimum(h + w, k) - t.minimum(h, k), w),
        ([t.eq(h, 3)], (h * w, t.stretched(h, w)), (3 * w, 3)),
        ([t.lt(h, w)], t.or_(t.ge(h, w), t.eq(k, 2)), t.eq(k, 2)),
    ],
)
def test_simplify(without_z3, facts, term, simplified):
    assert assuming(*facts).simplify(term) == simplified


def test_facts_end_with_their_scope():
    prover = assuming(t.ge(h, 1))
    with prover.scope():
        prover.assume(t.eq(h, 4 * w))
        assert prover.obviously(t.ge(h, 4))
        with prover.scope():
            prover.assume(t.eq(h, 6), "six")
            assert prover.consistent() is False
            assert prover.needed(False) == ["six"]
        assert prover.consistent()
    assert t.evaluate(h, prover.counterexample(t.ge(h, 4))) == 1


def test_a_counterexample_satisfies_unconnected_facts_too():
    model = assuming(t.gt(w, 3 * k), t.ge(k, 7)).counterexample(t.le(h, 4))
    assert t.evaluate((h, w, k), model) == (5, 22, 7)
    assert assuming(t.gt(w, k), t.gt(k * k, w * w)).counterexample(t.le(h, 4)) is None


@given(randoms)
def test_broadcast_checks_agree_with_exhaustive_search(random):
    leaves = [extent(f"x{index}") for index in range(4)]
    points = [(dict(zip(leaves, values)), {}) for values in product((0, 1, 2, 5), repeat=4)]

    def failures(condition):
        return {index for index, point in enumerate(points) if not t.evaluate(condition, *point)}

    prover, pool, excluded = Prover(), list(leaves), {}
    prover.assume(t.lt(t.product(leaves), 2**63))
    for step in range(8):
        a, b, c = (random.choice(pool) for _ in range(3))
        others = [t.eq(a, b), t.or_(t.eq(a, 1), t.eq(a, b)), t.or_(t.ne(c, 1), t.eq(a, 1))]
        claim = random.choice([t.compatible(a, b)] * 8 + others + [t.or_(t.eq(a, b), t.eq(a, c), t.eq(b, c))])
        failing = failures(claim)
        assert prover.proves(claim) == (not failing.difference(*excluded.values()))
        if prover.proves(claim):
            core = [excluded[label] for label in prover.needed(claim)]
            assert not failing.difference(*core)
            assert all(failing.difference(*core[:index], *core[index + 1 :]) for index in range(len(core)))
        else:
            assert not t.evaluate(claim, prover.counterexample(claim))
            prover.assume(claim, step)
            excluded[step] = failing
        pool.append(t.stretched(a, b))


@pytest.mark.parametrize("make", [lambda name: (extent(name),), t.shape_symbol])
def test_a_long_chain_of_broadcasts_needs_no_solver(without_z3, make):
    shapes = [make(f"a{index}") for index in range(60)]
    prover, result = Prover(), shapes[0]
    for shape in shapes[1:]:
        assert prover.decide(t.broadcastable(result, shape)).verdict == "refuted"
        prover.assume(t.broadcastable(result, shape))
        result = t.broadcast(result, shape)
    assert prover.proves(t.broadcastable(shapes[3], shapes[40]))


def test_each_of_many_branches_builds_on_the_last(without_z3):
    prover, x = Prover(), h
    for index in range(100):
        x = t.ite(t.eq(t.symbol(f"taken{index}", 0, 1), 1), x + 1, 2 * x)
        assert prover.proves(t.ge(x, h))


def test_many_connected_facts():
    xs = [extent(f"x{index}") for index in range(150)]
    prover = assuming(*[t.lt(a, b) for a, b in pairwise(xs)])
    assert prover.needed(t.lt(xs[70], xs[73])) == [70, 71, 72]
    assert prover.proves(t.ge(xs[-1], 149))
    values = t.evaluate(tuple(xs), prover.counterexample(t.le(xs[5], 9)))
    assert values[5] == 10 and list(values) == sorted(set(values))


def test_threads_get_the_same_counterexample():
    def refute(_):
        prover = assuming(t.eq(1021 * h + 577 * w, 1021 * 631 + 577 * 98))
        return t.evaluate((h, w), prover.counterexample(False))

    with ThreadPoolExecutor(4) as pool:
        (found,) = set(pool.map(refute, range(8)))
    assert found in [(631, 98), (54, 1119)]


def test_an_easy_claim_does_not_load_z3():
    code = "import shapecheck, sys; shapecheck.prove('b*c*h % (b*c) == 0', assume=['b*c >= 1']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "shapecheck.prover.prover" in loaded and "z3" not in loaded


def test_ctrl_c_stops_a_running_query():
    code = """
from shapecheck.prover import z3_library
holes = range(14)
text = "".join(f"(declare-const p{i} Int)(assert (< 0 p{i} 14))" for i in holes)
text += "".join(f"(assert (not (= p{i} p{j})))" for i in holes for j in range(i))
print(flush=True)
z3_library.check(text, 4_000_000_000, {})
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, text=True, **pipes) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.4)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_many_facts_on_few_symbols_all_hold_in_a_counterexample():
    prover = assuming(*[t.ne(h + step * w, k + step) for step in range(1, 150)], t.ge(h * w, k))
    model = prover.counterexample(t.ne(h + 150 * w, k + 150))
    a, b, c = (t.evaluate(x, model) for x in (h, w, k))
    assert [step for step in range(1, 151) if a + step * b == c + step] == [150] and a * b >= c
