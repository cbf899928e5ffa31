import json
import subprocess
import sys
from math import prod

import pytest

import shapecheck
from shapecheck.errors import InputError
from tests.prover.claims import corpus_claims, hard_claims
from tests.support import CORPUS, ROOT, needs_corpus


def check(claim, assumptions, verdict):
    proof = shapecheck.prove(claim, assume=assumptions)
    assert proof.verdict == verdict, (claim, assumptions)
    if verdict == "refuted":
        values = proof.counterexample.values
        assert min(values.values()) >= 0
        assert all(eval(assumption, {}, values) for assumption in assumptions)
        assert not eval(claim, {}, values)


@needs_corpus
def test_every_claim_of_the_corpus_is_decided():
    for row in corpus_claims(CORPUS):
        check(*row)


@pytest.mark.parametrize(("claim", "assumptions", "verdict"), list(hard_claims()))
def test_hard_claim(claim, assumptions, verdict):
    check(claim, assumptions, verdict)


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("(x + s) % n == (y + s) % n", ["x % n == y % n"]),
        ("i == k and j <= l", ["j < n", "l < n", "i*n + j == k*n + l"]),
        ("(h + 2) // 4 == h // 4", ["w >= 2", "h // 2 * (w // 2) == 16 * ((h + 6) // 8) * ((w + 6) // 8)"]),
        ("n <= 1", ["n + 2*m*n == 2*n*n", "m == 0"]),
    ],
)
def test_nonlinear_facts_are_used(claim, assumptions):
    check(claim, assumptions, "proved")


MATMUL = "concat(broadcast(drop_back(a, 2), drop_back(b, 2)), [a[-2], b[-1]])"
MATRICES = ["len(a) >= 2", "len(b) >= 2", "broadcastable(a[:-2], b[:-2])"]


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("broadcast(a, b) == broadcast(b, a)", ["broadcastable(a, b)"]),
        ("broadcast(broadcast(a, b), c) == broadcast(a, broadcast(b, c))", ["broadcastable(a, b, c)"]),
        ("broadcastable(a, c)", ["broadcastable(broadcast(a, b), c)"]),
        ("broadcast(a, broadcast(a, b)) == broadcast(a, b)", ["broadcastable(a, b)"]),
        ("broadcast(a, b) == a", ["prod(b) == 1", "len(b) <= len(a)"]),
        ("prod(broadcast(a, b)) >= prod(b)", ["broadcastable(a, b)", "prod(a) >= 1", "prod(b) >= 1"]),
        ("prod(broadcast(a, b)) == prod(broadcast(b, a))", ["broadcastable(a, b)"]),
        (f"len({MATMUL}) == max(len(a), len(b))", MATRICES),
        (f"{MATMUL}[:-2] == broadcast(a[:-2], b[:-2]) and {MATMUL}[-1] == b[-1]", MATRICES),
        (f"prod({MATMUL}) == prod(broadcast(a[:-2], b[:-2])) * a[-2] * b[-1]", MATRICES),
        ("broadcast(a + [m, 1], b + [1, n]) == broadcast(a, b) + [m, n]", ["broadcastable(a, b)"]),
        ("concat(*split_at(a, k)) == a", ["k <= len(a)"]),
        ("prod(a) == prod(a[:k]) * prod(a[k:])", []),
        ("prod(a) == prod(b) * prod(c)", ["a == b + c"]),
        ("b == c", ["a + b == a + c"]),
        ("prod(a) % a[-1] == 0 and prod(a) % a[0] == 0", ["len(a) >= 1", "prod(a) >= 1"]),
        ("(prod(a) == 0) == (0 in a)", []),
        ("prod(a[:i]) * prod(a[i:j]) * prod(a[j:]) == prod(a)", ["i <= j"]),
        ("prod(a[:i] + a[i+1:]) * a[i] == prod(a)", ["i < len(a)"]),
        ("prod(a[::-1]) == prod(a)", []),
        ("prod(broadcast(a, b)) % prod(a) == 0", ["broadcastable(a, b)", "prod(a) > 0"]),
        ("broadcast([1]*n + a, a) == [1]*n + a", []),
        ("prod(a) >= 1", ["all(d >= 1 for d in a)"]),
        ("a[::-1][::-1] == a", []),
    ],
)
def test_law_holds_at_every_rank(claim, assumptions):
    shapes = {
        name for text in (claim, *assumptions) for name in "abc" if name in compile(text, "", "eval").co_names
    }
    assert shapecheck.prove(claim, assume=assumptions, shapes=sorted(shapes)).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "assumptions", "shapes", "values"),
    [
        ("(h + 7) // 8 * 8 == h", ["h >= 1"], "", {"h": 1}),
        ("n*n < 2**31", [], "", {"n": 46341}),
        ("n != 1000003", [], "", {"n": 1000003}),
        ("n % 128 == 0", ["n % 56 == 0", "n % 48 == 0"], "", {"n": 336}),
        ("b*s >= s", [], "", {"b": 0, "s": 1}),
        ("n > 5", [], "", {"n": 1}),
        ("n*m > 0 and n != 700", [], "", {"n": 700, "m": 1}),
        ("len(a) <= 20", [], "a", {"a": [1] * 21}),
        ("prod(a) >= 1", [], "a", {"a": [0]}),
        ("broadcastable(a, b)", [], "ab", {"a": [2], "b": [3]}),
    ],
)
def test_counterexample_is_small_and_empty_only_if_it_must_be(claim, assumptions, shapes, values):
    assert shapecheck.prove(claim, assume=assumptions, shapes=list(shapes)).counterexample.values == values


def test_a_divisor_that_can_be_zero_has_its_own_message():
    proof = shapecheck.prove("n // (m - 3) * 0 == 0")
    assert (proof.message, proof.counterexample.values["m"]) == (
        "division by zero: the divisor m - 3 is 0",
        3,
    )
    assert shapecheck.prove("m == 0 or n // m <= n").verdict == "proved"


def test_a_proof_names_the_assumptions_that_it_needs():
    proof = shapecheck.prove(
        "n % 12 == 0", assume=["n % 4 == 0", "n >= 5", "m < n", "n % 6 == 0"], needed=True
    )
    assert proof.needed == ("n % 4 == 0", "n % 6 == 0")


def test_contradictory_assumptions_are_bad_input():
    with pytest.raises(InputError, match="assumption 'a < b' and 'b < a' "):
        shapecheck.prove("n == 1", assume=["a < b", "c > 3", "b < a"])


def test_running_out_of_budget_is_unknown():
    proof = shapecheck.prove("a**3 + b**3 != c**3", assume=["a >= 1", "b >= 1"], budget=1000)
    assert (proof.verdict, proof.message) == ("unknown", "the solver's budget ran out")


def test_the_command_gives_the_same_json_under_any_hash_seed():
    command = [
        sys.executable,
        "-m",
        "shapecheck",
        "prove",
        "1024*a + 577*b + c*d != 66113",
        "--format",
        "json",
    ]
    runs = [
        subprocess.run(command, capture_output=True, cwd=ROOT, env={"PYTHONHASHSEED": seed}) for seed in "123"
    ]
    assert {run.returncode for run in runs} == {1}
    assert len({run.stdout for run in runs}) == 1
    (finding,) = json.loads(runs[0].stdout)["results"][0]["findings"]
    assert eval("1024*a + 577*b + c*d", {}, finding["counterexample"]["values"]) == 66113


@pytest.mark.parametrize(
    "claim",
    [
        "prod(a[:i]) * prod(a[i:j]) * prod(a[j:]) == prod(a)",
        "i >= len(a) or prod(a[:i] + a[i+2:]) * a[i] == prod(a)",
        "prod(a[:i]) * prod(a[-i:]) <= prod(a) or 0 in a",
    ],
)
def test_slices_that_overlap_or_leave_a_gap_do_not_multiply_to_the_whole(claim):
    values = shapecheck.prove(claim, shapes="a").counterexample.values
    assert not eval(claim, {"prod": prod}, values)


def test_axes_that_play_no_part_are_left_out_of_a_counterexample():
    proof = shapecheck.prove(
        "prod(broadcast(s, t)) >= prod(s)", assume="broadcastable(s, t)", shapes=["s", "t"]
    )
    assert proof.counterexample.values == {"s": [], "t": [0]}


@pytest.mark.parametrize(("claim", "assume"), [("len(s) < 100000", []), ("prod(s) > 0", ["len(s) == 2**64"])])
def test_a_rank_too_high_to_write_out_is_unknown(claim, assume):
    assert shapecheck.prove(claim, assume=assume, shapes="s").verdict == "unknown"


def test_a_polynomial_that_crashes_z3_is_unknown():
    assert shapecheck.prove("(a + b + c + d + e + f)**64 != 77", budget=100_000).verdict == "unknown"
