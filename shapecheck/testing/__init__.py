"""Shape proofs as test assertions. `shapecheck.testing.strategies` has the Hypothesis strategies."""

from shapecheck.testing.acceptance import assert_accepts
from shapecheck.testing.claims import (
    assert_broadcastable,
    assert_equal,
    assert_holds,
    assert_refuted,
    assert_safe,
)
from shapecheck.testing.programs import (
    assert_can_fail,
    assert_equivalent,
    assert_no_redundant_checks,
    assert_verifies,
)

__all__ = [
    "assert_accepts",
    "assert_broadcastable",
    "assert_can_fail",
    "assert_equal",
    "assert_equivalent",
    "assert_holds",
    "assert_no_redundant_checks",
    "assert_refuted",
    "assert_safe",
    "assert_verifies",
]
