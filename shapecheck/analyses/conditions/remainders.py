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
    splits = [split for split in splits if split[1] > 1]
    if not splits or prod(len(expected) for _, _, expected in splits) > _MOST_CASES:
        return None
    cases = [_cases(prover, *split) for split in splits]
    if prod(map(len, cases)) > _MOST_CASES:
        return None
    for case in product(*cases):
        with prover.scope():
            prover.assume(and_(*case))
            if (found := violation(prover, claim)) is not False:
                return found
    return False


def _cases(prover: Prover, unknown: Symbol, modulus: int, expected: Collection[int]) -> list[Bool]:
    """Equations on the remainder, of which one must hold."""
    cases = [eq(unknown % modulus, remainder) for remainder in sorted(expected)]
    if prover.proves(or_(*cases)):
        return cases
    for remainder in range(modulus):
        if remainder not in expected:
            with prover.scope():
                prover.assume(case := eq(unknown % modulus, remainder))
                cases += [] if prover.consistent() is False else [case]
    return cases
