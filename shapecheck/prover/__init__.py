"""Deciding claims about terms under facts. Z3 is loaded only for a query that nothing cheaper settles."""

from collections.abc import Sequence

from shapecheck.prover.prover import DEFAULT_BUDGET, Answer, Prover
from shapecheck.terms import Bool

__all__ = ["DEFAULT_BUDGET", "Answer", "Prover", "script"]


def script(facts: Sequence[tuple[Bool, str]], claim: Bool, title: str) -> str:
    """SMT-LIB 2 that is `unsat` exactly when the facts, each given with a comment, imply the claim."""
    from shapecheck.prover.export import write_script

    return write_script(facts, claim, title)
