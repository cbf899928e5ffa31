import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

import shapecheck
from tests.core.mutations import attempt
from tests.support import ROOT

SAMPLES = [
    path.read_text()
    for folder in ("examples", "tests/readers/mlir/samples")
    for path in sorted((ROOT / folder).rglob("*.mlir"))
    if path.stat().st_size < 5000
]


@pytest.mark.parametrize("first_seed", [0, 500])
def test_a_damaged_program_gives_a_result_or_a_message(first_seed):
    outcomes = [attempt(SAMPLES, seed) for seed in range(first_seed, first_seed + 500)]
    assert True in outcomes and False in outcomes


def test_threads_get_the_same_answers():
    def answer(job):
        command, text = job
        try:
            return repr(command(text))
        except shapecheck.InputError as error:
            return str(error)

    jobs = [(command, text) for text in SAMPLES[:25] for command in (shapecheck.verify, shapecheck.smt)]
    jobs += [(shapecheck.prove, f"a*a + {n}*b*b >= 2*a*b") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(answer, jobs * 2)) == list(map(answer, jobs)) * 2


def test_the_callers_collector_settings_come_back():
    before = gc.get_threshold()
    shapecheck.verify(ROOT / "examples" / "tiles.mlir")
    with pytest.raises(shapecheck.InputError):
        shapecheck.verify("{")
    assert gc.get_threshold() == before
