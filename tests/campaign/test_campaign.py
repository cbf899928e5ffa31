import pytest

from tests.campaign.batches import run_batch
from tests.campaign.planted import PLANTED
from tests.support import ROOT, needs_mlir


@pytest.mark.parametrize(
    ("family", "judge"),
    [pytest.param("core", None, marks=needs_mlir), ("hlo", "jax"), ("onnx", "onnxruntime")],
)
def test_every_command_agrees_with_real_runs(family, judge):
    if judge:
        pytest.importorskip(judge)
    counts, faults = run_batch(family, range(100))
    assert not faults, "\n".join(map(str, faults))
    rows = [
        "runs of proved programs",
        "counterexample: fails in the judge",
        "requires: exact",
        "shapes: compared",
    ]
    assert min(counts[row] for row in rows + ["dedupe: checks removed"] * (family != "onnx")) > 10


@pytest.mark.parametrize("fault", PLANTED, ids=lambda fault: fault.what)
def test_each_fault_still_has_its_place(fault):
    assert (ROOT / fault.file).read_text().count(fault.right) == 1
