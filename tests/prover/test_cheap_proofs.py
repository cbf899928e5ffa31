"""Sampling refutes most false claims before any proof is tried. Without it, still none may be proved."""

import re
from unittest.mock import patch

from hypothesis import given

from shapecheck import terms as t
from shapecheck.prover import Prover, reasoning, search, solver
from shapecheck.readers.expressions import Expression
from tests.prover.claims import corpus_claims, hard_claims
from tests.prover.test_against_judges import Problem
from tests.support import CORPUS
from tests.terms.expressions import PYTHON, randoms, read

CLAIMS = [*hard_claims(), *(corpus_claims(CORPUS) if CORPUS.is_dir() else ())]
SLIPS = [
    ("<", "<="),
    (">=", ">"),
    ("<=", "<"),
    (">= 1", ">= 0"),
    (" + ", " - "),
    (" - 1", ""),
    ("//", "%"),
    ("==", "<="),
]


def proves_unaided(prover, claim):
    with (
        patch.object(search, "satisfying_samples", lambda *_: []),
        patch.object(reasoning, "satisfying_samples", lambda *_: []),
        patch.object(solver, "_attempt", lambda *_: "no solver"),
    ):
        return prover.obviously(claim) or prover.simplify(claim) is True or prover.proves(claim)


def slipped(random, texts):
    """The texts with one small mistake."""
    options = [
        (index, text[: found.start()] + new + text[found.end() :])
        for index, text in enumerate(texts)
        for old, new in SLIPS
        for found in re.finditer(re.escape(old) + r"(?![=\d])", text)
    ]
    index, text = random.choice([*options, (0, f"not ({texts[0]})")])
    return [*texts[:index], text, *texts[index + 1 :]]


@given(randoms)
def test_a_slightly_wrong_claim_is_not_proved(random):
    claim, assumptions, _ = random.choice(CLAIMS)
    texts = slipped(random, [claim, *assumptions])
    low = random.choice([0, 0, -3])
    claim, *facts = [
        Expression(text).requirements(lambda name: t.symbol(name, low)).condition for text in texts
    ]
    unaided, ordinary = Prover(30_000), Prover(30_000)
    for fact in facts:
        unaided.assume(fact)
        ordinary.assume(fact)
    model = ordinary.counterexample(claim)
    assert model is None or not proves_unaided(unaided, claim), (texts, model)


@given(randoms)
def test_a_random_false_claim_is_not_proved(random):
    problem = Problem(random)
    if not all(read(problem.claim, PYTHON, values) for values, _ in problem.points):
        assert not proves_unaided(problem.prover(), problem.term(problem.claim)), problem
