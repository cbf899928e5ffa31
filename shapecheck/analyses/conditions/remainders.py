"""Proof by cases on remainders, which rids a product of its quotients."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import product
from math import prod
from typing import Literal

from shapecheck.prover import Prover
from shapecheck.terms import Bool, Model, Symbol, and_, eq, or_

Split = tuple[Symbol, int, Collection[int]]
"""A symbol, a modulus, and the remainders that are expected to be possible."""

_MOST_CASES = 1024


def violation(prover: Prover, claim: Bool) -> Model | Literal[False] | None:
    """A counterexample, False if the claim is proved, or None if neither is found."""
    return False if prover.proves(claim) else prover.counterexample(claim)


def violation_by_cases(prover: Prover, claim: Bool, splits: Sequence[Split]) -> Model | Literal[False] | None:
    cases = [
        [eq(unknown % modulus, remainder) for remainder in sorted(remainders)]
        for unknown, modulus, remainders in splits
        if modulus > 1
    ]
    if not cases or prod(map(len, cases)) > _MOST_CASES:
        return None
    if not all(prover.proves(or_(*options)) for options in cases):
        return None
    for case in product(*cases):
        with prover.scope():
            prover.assume(and_(*case))
            if (found := violation(prover, claim)) is not False:
                return found
    return False
