"""Pairing, options and reports."""

import json
import subprocess

import pytest

import shapecheck
from shapecheck.cli import run
from tests.support import CORPUS, ROOT, needs_corpus, needs_mlir

FAULTS = sorted((ROOT / "examples" / "compiler_faults").glob("*.mlir"))


def identity(type="tensor<?x4xf32>", name="f", argument="x"):
    return f"func.func @{name}(%{argument}: {type}) -> {type} {{\nreturn %{argument} : {type}\n}}\n"


def test_a_refined_signature_needs_the_sizes_that_it_fixes():
    after = identity("tensor<8x4xf32>", argument="arg0")
    assert shapecheck.equiv(identity(), after).difference.after.ending == "undefined"
    assert shapecheck.equiv(identity(), after, inputs="x: 8, 4").verdict == "proved"
    assert shapecheck.equiv(identity(), after, assume="x.size == 32").verdict == "proved"
    assert "only inputs that fit" in shapecheck.equiv(after, identity()).results[0].notes[0]


def test_after_may_not_tie_dimensions_together():
    plain = "func.func @f(%x: tensor<?x?xf32>) {\nreturn\n}"
    tied = plain.replace("f32>", "f32> {rt.symbolic_shape = dense<[-2, -2]> : tensor<2xi64>}")
    rows, columns = shapecheck.equiv(plain, tied).counterexample.shapes["x"]
    assert rows != columns
    assert shapecheck.equiv(tied, tied).verdict == "proved"


def test_functions_on_one_side_are_reported():
    result = shapecheck.equiv(identity() + identity(name="old"), identity(name="new") + identity())
    assert [(r.function, r.verdict) for r in result.results] == [("f", "proved"), ("old", "unknown")]
    assert result.added == ("new",)


def test_arguments_of_another_kind_are_not_compared():
    result = shapecheck.equiv(identity("i32"), identity("i64"))
    assert (result.verdict, result.findings[0].message.endswith("i32 before, but i64 after")) == (
        "unknown",
        True,
    )


def test_chunks_are_paired_in_order():
    first, second = identity(), identity("index")
    result = shapecheck.equiv(*[f"{first}// -----\n{second}"] * 2, split_input_file=True)
    assert [r.verdict for r in result.results] == ["proved", "proved"]


@pytest.mark.parametrize(
    ("after", "options", "message"),
    [
        (identity(name="g"), {}, "paired by name"),
        (f"{identity()}// -----\n{identity()}", {"split_input_file": True}, "2 chunks"),
        (identity(), {"assume": "x.shape[0] < 0"}, "no input"),
    ],
)
def test_bad_input(after, options, message):
    with pytest.raises(shapecheck.InputError, match=message):
        shapecheck.equiv(identity(), after, **options)


def test_reports_show_both_outcomes(tmp_path, capsys):
    before, after = tmp_path / "a.mlir", tmp_path / "b.mlir"
    before.write_text(identity())
    after.write_text(identity("tensor<8x4xf32>"))
    assert run(["equiv", str(before), str(after), "--format", "json"]) == 1
    (finding,) = json.loads(capsys.readouterr().out)["results"][0]["findings"]
    assert finding["counterexample"]["shapes"] == {"x": [1, 4]}
    assert finding["before"]["results"] == {"result 0": "shape [1, 4]"}
    assert finding["after"]["outcome"] == "undefined"
    assert run(["equiv", str(before), str(before)]) == 0
    assert "tensor data is not compared" in capsys.readouterr().out


@needs_mlir
@pytest.mark.parametrize("path", FAULTS, ids=lambda path: path.stem)
def test_documented_compiler_faults(path):
    folded = subprocess.run(
        ["mlir-opt-22", "--canonicalize", path], capture_output=True, text=True, check=True
    )
    assert shapecheck.equiv(path, folded.stdout).verdict == "refuted"


@needs_corpus
def test_corpus_pairs():
    for before in (CORPUS / "pairs").glob("*.before.mlir"):
        verdict = shapecheck.equiv(before, str(before).replace(".before", ".after")).verdict
        assert verdict == ("proved" if before.name.startswith("right") else "refuted"), before
