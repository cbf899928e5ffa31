"""Exports with known verdicts, and upstream's modules with dynamic shapes."""

import json
import re

import pytest

from shapecheck import verify
from tests.running import entry_of, run
from tests.support import CORPUS, needs_corpus

pytestmark = needs_corpus


@pytest.mark.parametrize("path", sorted(CORPUS.glob("stablehlo/*.mlir")), ids=lambda path: path.stem)
def test_a_model_has_its_verdict_and_its_recorded_runs(path):
    truth = json.loads(path.with_suffix(".truth.json").read_text())
    (result,) = verify(path, entry="main").results
    assert result.verdict == truth["verify"].replace("limit", "proved")
    assert result.limits or truth["verify"] != "limit"
    entry = entry_of(path, entry="main")
    for trial in truth["runs"][:3]:
        ran = run(entry, dict(zip(truth["inputs"], trial["input_shapes"])))
        assert (None if ran.failure else ran.shapes) == trial.get("output_shapes")


def test_modules_that_map_over_a_batch_are_proved_once_its_size_is_tied():
    paths = sorted(CORPUS.glob("upstream/stablehlo/dynamic/vmap_*.mlir"))[::4]
    assert paths
    for path in paths:
        signature = re.search(r"public @main\((.*?)\) ->", path.read_text())[1]
        ties = [f"{name}.shape[0] == arg0" for name in re.findall(r"%(\w+): tensor<\?", signature)]
        assert verify(path, entry="main", assume=["arg0 >= 1", *ties]).verdict == "proved", path.name
