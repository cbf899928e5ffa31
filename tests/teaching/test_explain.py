import json
import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import shapecheck
from shapecheck.cli import run as command
from shapecheck.interpreter.registry import every_encoding, find
from shapecheck_encodings import DIALECTS
from shapecheck_encodings.samples import core, hlo, onnx
from tests.support import ROOT

BUILT_IN = [
    each.name for each in every_encoding() if each.rule.__module__.startswith("shapecheck_encodings.")
]


def sample_of(op, sample=None, **options):
    return shapecheck.explain(op, sample=sample, **options).ops[0].samples[0]


def test_every_op_has_words_and_a_sample_that_can_be_given_back(capsys):
    assert {name.partition(".")[0] for name in BUILT_IN} == set(DIALECTS)
    for name in BUILT_IN:
        assert command(["explain", name, "--format", "json"]) == 0, name
        (op,) = json.loads(capsys.readouterr().out)["ops"]
        assert op["description"] and op["samples"], name
        assert list(sample_of(name, op["samples"][0]["sample"]).gives) == op["samples"][0]["gives"], name


def test_every_listed_sample_is_of_an_op_that_exists():
    tables = core.TABLES | onnx.TABLES
    listed = [f"{dialect}.{op}" for dialect, table in tables.items() for ops in table for op in ops.split()]
    assert [name for name in listed if not find(name)] == []
    shared = [op for table in hlo.TABLES.values() for ops in table for op in ops.split()]
    assert [op for op in shared if not any(find(f"{dialect}.{op}") for dialect in hlo.TABLES)] == []


def test_the_op_reference_is_current():
    """In a process of its own, since other tests register ops."""

    words = [sys.executable, "-m", "shapecheck", "explain", "--format", "markdown"]
    is_current = subprocess.check_output(words, encoding="utf-8") == (ROOT / "docs" / "ops.md").read_text(
        "utf-8"
    )
    assert is_current, "run: shapecheck explain --format markdown -o docs/ops.md"


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("broadcast", ["shape.broadcast", "stablehlo.broadcast", "mhlo.broadcast"]),
        ("Conv", ["onnx.Conv"]),
        ("conv", ["onnx.Conv"]),
        ("mhlo.add", ["mhlo.add"]),
        ("shape.join", ["shape.meet"]),
        ("com.microsoft.QGemm", ["onnx.com.microsoft.QGemm"]),
    ],
)
def test_names(asked, found):
    assert [name for op in shapecheck.explain(asked).ops for name in op.names] == found


@pytest.mark.parametrize(("asked", "meant"), [("shape.brodcast", "shape.broadcast"), ("Covn", "Conv")])
def test_a_misspelling_gets_a_suggestion(asked, meant):
    with pytest.raises(shapecheck.InputError, match=f"did you mean '{meant}'"):
        shapecheck.explain(asked)


@pytest.mark.parametrize(
    ("op", "sample", "violation"),
    [
        ("shape.broadcast", "shape, shape", "error value"),
        ("shape.broadcast", "shape, shape -> tensor<?xindex>", "undefined"),
        ("shape.cstr_broadcastable", None, "abort"),
        ("arith.shrui", None, "poison"),
        ("arith.addi", None, "limit"),
        ("Add", None, "runtime error"),
    ],
)
def test_what_a_violation_does(op, sample, violation):
    assert [need.violation for need in sample_of(op, sample).requires] == [violation]


@pytest.mark.parametrize(("op", "numpy_op"), [("Add", np.add), ("MatMul", np.matmul)])
def test_the_formulas_are_python_that_agrees_with_numpy(op, numpy_op):
    sample = sample_of(op, "[p, m, k], [q, j, n]")
    for sizes in product((1, 2, 3), repeat=6):
        names = dict(zip("pmkqjn", sizes))
        try:
            expected = list(numpy_op(np.ones(sizes[:3]), np.ones(sizes[3:])).shape)
        except ValueError:
            expected = None
        accepted = all(eval(need.formula, names) for need in sample.requires)
        assert (eval(sample.gives[0].removeprefix("shape "), names) if accepted else None) == expected


def test_the_text_has_sample_formula_consequence_and_result(capsys):
    assert command(["explain", "Conv", "--sample", "[n, 3, h], [8, 3, 5] {strides = [2]}"]) == 0
    text = capsys.readouterr().out
    for part in ("x: [n, 3, h]", "h >= 5", "ONNX Runtime raises", "shape [n, 8, (h - 3) // 2]", "dilations"):
        assert part in text


def test_without_an_op_it_lists_them_all(capsys):
    assert command(["explain"]) == 0
    assert {name.partition(".")[2] for name in BUILT_IN} <= set(capsys.readouterr().out.split())


def test_an_op_of_your_own_gets_a_rank_and_attributes_that_work():
    sample = sample_of("image.patches", encodings=ROOT / "examples" / "own_ops" / "image_ops.py")
    assert sample.use.attributes == "size = 2"
    assert [need.formula for need in sample.requires] == ["image_0 % 2 == 0", "image_1 % 2 == 0"]


def test_an_op_for_which_no_sample_is_found_says_why_and_takes_one(tmp_path):
    path = tmp_path / "ops.py"
    path.write_text('''
from shapecheck.interpreter import Tensor, encoding

@encoding("explained.pick", "ranked -> ranked")
def pick(op, x):
    """One side."""
    return Tensor((x.dims[op.attribute("side", str) == "last"],))
''')
    (op,) = shapecheck.explain("explained.pick", encodings=path).ops
    assert (op.description, op.samples) == ("One side.", ())
    assert "attribute 'side'" in op.problem
    assert sample_of("explained.pick", '[m, n] {side = "last"}', encodings=path).gives == ("shape [n]",)


@pytest.mark.parametrize(
    "sample",
    [
        "[m, n",
        "[m + 1], [n]",
        "[m], [n] {axis",
        "[m]",
        "[2], [3]",
        "[-1], [n]",
        "[m], , [n]",
        "tensor<?xf32>, [n]",
        "[m]i64=[1], [n]",
        "[m]=[1], [*]i64=3",
        "x: [m], x: [n]",
        "[m]nonsense, [n]",
        "[m], [n] -> what",
        "[m], [n] do {",
    ],
)
def test_a_bad_sample_is_bad_input(sample, capsys):
    assert command(["explain", "stablehlo.add", "--sample", sample]) == 2
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("asked", "hint"), [("linalg.matmul", "lists the ops"), ("scf.yield", "ends a region")]
)
def test_an_op_without_an_encoding_gets_no_far_fetched_suggestion(asked, hint):
    with pytest.raises(shapecheck.InputError, match=hint):
        shapecheck.explain(asked)
