import pytest

from tests.core.against_mlir import compare
from tests.support import needs_mlir


@needs_mlir
@pytest.mark.parametrize("first_seed", range(0, 240, 60))
def test_random_functions_behave_as_in_real_mlir(first_seed):
    counts = compare(range(first_seed, first_seed + 60))
    assert min(counts[kind] for kind in ("proved", "refuted", "aborts", "returns")) > 0
