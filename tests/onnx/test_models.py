"""Whole exported models, against ONNX Runtime."""

import json

import pytest

import shapecheck
from tests.onnx.building import EXPORTS, Judge, onnx, ort
from tests.running import entry_of, run
from tests.support import CORPUS, needs_corpus

IMAGES = [[1 + height % 2, 3, height, width] for height in range(1, 20) for width in (1, 4, 6, 7, 16, 45)]
EXPORTED = {
    "speech": ("refuted", [[1 + length % 2, length] for length in range(1, 40)]),
    "super_resolution": ("refuted", IMAGES),
    "relative_attention": ("refuted", [[1 + length % 3, length] for length in range(1, 20)]),
    "detector": ("refuted", IMAGES),
    "decoder": ("proved", [[batch, length, 4] for batch in (1, 3) for length in (1, 2, 9)]),
}


@pytest.mark.parametrize("name", EXPORTED)
def test_an_export_agrees_with_onnx_runtime(name):
    verdict, shapes = EXPORTED[name]
    judge, samples = Judge(onnx.load(EXPORTS / f"{name}.onnx")), [{"x": shape} for shape in shapes]
    runs = [judge.agrees_at(sample) is not None for sample in samples]
    assert (any(runs), all(runs)) == (True, verdict == "proved")
    assert judge.verdict_holds(samples).verdict == verdict


@needs_corpus
@pytest.mark.parametrize("path", sorted(CORPUS.glob("onnx/*.onnx")), ids=lambda path: path.stem)
def test_a_corpus_model_agrees_with_its_recorded_runs(path):
    truth, entry = json.loads(path.with_suffix(".truth.json").read_text()), entry_of(path)
    assert shapecheck.verify(path).verdict == truth["verify"]
    for trial in truth["runs"][::3]:
        replayed = run(entry, dict(zip(truth["inputs"], trial["input_shapes"])))
        assert (None if replayed.failure else replayed.shapes) == trial.get("output_shapes")


@needs_corpus
@pytest.mark.parametrize("name", ["bert_ts", "gpt2_ts", "llama_ts", "resnet_dynamo", "whisper_encoder_ts"])
def test_an_optimized_model_keeps_its_verdict(name, tmp_path):
    path, options = CORPUS / "onnx" / f"{name}.onnx", ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    ort.InferenceSession(path, options)
    result = Judge(onnx.load(options.optimized_model_filepath)).verdict_holds([])
    assert result.verdict == shapecheck.verify(path).verdict
    assert all(finding.verdict == "refuted" for finding in result.findings)
