"""Other solvers read the export, and never contradict `verify`."""

import json
import re

import pytest
import z3

import shapecheck
from shapecheck.cli import run
from shapecheck.reports.smt import as_text
from tests.support import CORPUS, needs_corpus

ADD = """
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>, %other: tensor<?xf32>) {
  %cast = tensor.cast %other : tensor<?xf32> to tensor<7xf32>
  %sa = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
  %sb = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
  %w = shape.cstr_eq %sa, %sb : tensor<1xindex>, tensor<1xindex>
  %v = shape.cstr_broadcastable %sa, %sb : tensor<1xindex>, tensor<1xindex>
  return
}
"""

SQUARE = """
func.func @square(%n: i32) {
  %zero = arith.constant 0 : i32
  %square = arith.muli %n, %n : i32
  %ok = arith.cmpi sge, %square, %zero : i32
  cf.assert %ok, "a square is not negative"
  return
}
"""


def cvc5_answers(stream):
    cvc5 = pytest.importorskip("cvc5")
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("rlimit-per", "20000")
    parser, output = cvc5.InputParser(solver), ""
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, stream, "export")
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, parser.getSymbolManager())
    assert "error" not in output
    return re.findall(r"^(?:sat|unsat|unknown)", output, re.M)


def z3_answers(stream):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), stream).split()


@pytest.mark.parametrize("answers", [cvc5_answers, z3_answers])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["sat", "sat", "unsat"]),
        ({"assume": "other.shape[0] == 7 and a.shape == b.shape"}, ["unsat"] * 3),
        ({"prove": ["a.shape == b.shape", "a.shape[0] >= 1"]}, ["sat", "sat", "unsat", "unsat", "sat"]),
        ({"assume_checks": True, "prove": "a.shape == b.shape"}, ["sat", "unsat"]),
    ],
)
def test_the_stream_gets_one_answer_for_each_query(answers, options, expected):
    assert answers(as_text(shapecheck.smt(ADD, **options))) == expected


def test_a_query_quotes_its_line_and_has_only_the_facts_that_bear_on_it():
    query = shapecheck.smt(ADD).queries[-1]
    assert (query.kind, query.op, query.place.line) == ("check", "shape.cstr_broadcastable", 7)
    assert "%v = shape.cstr_broadcastable %sa, %sb" in query.script
    assert "the check of shape.cstr_eq on line 6" in query.script
    assert "other" not in query.script


def test_what_has_no_query_is_said():
    (result,) = shapecheck.smt(ADD, inputs=["a: n", "b: n", "other: 7"]).results
    assert result.queries == ()
    assert "the check of shape.cstr_eq on line 6 folds to true, and needs no query" in result.notes
    (result,) = shapecheck.smt('func.func @f() {\n "my.op"() : () -> ()\n return }').results
    assert "no query covers what happens on line 2: my.op has no encoding" in result.notes


def test_a_check_that_only_an_overflow_trips_is_sat_on_wrapping_integers():
    export = shapecheck.smt(SQUARE)
    assert shapecheck.verify(SQUARE).verdict == "refuted"
    assert [query.wraps for query in export.queries if z3_answers(query.script) == ["sat"]] == [True]


def test_names_stay_comments():
    hostile = ADD.replace("@add", r'@"f\0A(assert false)\0D(assert false)"')
    assert z3_answers(as_text(shapecheck.smt(hostile))) == ["sat", "sat", "unsat"]


def test_contradictory_assumptions_are_refused():
    with pytest.raises(shapecheck.InputError, match="no input to @add satisfies"):
        shapecheck.smt(ADD, assume=["a.shape[0] > 3", "a.shape[0] < 2"])


def test_a_folder_gets_a_file_for_each_query(tmp_path, capsys):
    (program := tmp_path / "add.mlir").write_text(ADD)
    folder = tmp_path / "queries"
    for _ in range(2):
        assert run(["smt", str(program), "-o", f"{folder}/"]) == 0
    assert [z3_answers(file.read_text()) for file in sorted(folder.iterdir())] == [
        ["sat"],
        ["sat"],
        ["unsat"],
    ]
    assert "3 queries" in capsys.readouterr().out
    assert run(["smt", str(program), "--assume-checks", "-o", str(folder)]) == 2
    assert "query-002.smt2 is from another export" in capsys.readouterr().err


def test_json_lists_the_queries(tmp_path, capsys):
    (program := tmp_path / "add.mlir").write_text(ADD)
    assert run(["smt", str(program), "--format", "json"]) == 0
    queries = json.loads(capsys.readouterr().out)["results"][0]["queries"]
    assert [(query["kind"], query["line"]) for query in queries] == [
        ("obligation", 3),
        ("check", 6),
        ("check", 7),
    ]


def corpus_programs():
    if not CORPUS.is_dir():
        return []
    cases = re.split(r"(?m)^// -----\s*$", (CORPUS / "cases" / "cases.mlir").read_text())
    files = [*CORPUS.glob("redundant/*.mlir"), *CORPUS.glob("stablehlo/*.mlir"), *CORPUS.glob("onnx/*.onnx")]
    small = sorted(file for file in files if not file.stem.startswith(("swin", "deep")))
    return [
        *(pytest.param(case, id=re.search(r"case: (\w+)", case)[1]) for case in cases),
        *(pytest.param(file, id=file.name) for file in small),
    ]


@needs_corpus
@pytest.mark.parametrize("program", corpus_programs())
def test_cvc5_never_contradicts_verify(program):
    if str(program).endswith(".onnx"):
        pytest.importorskip("onnx")
    for verified, exported in zip(shapecheck.verify(program).results, shapecheck.smt(program).results):
        answers = [(query.place, *cvc5_answers(query.script)) for query in exported.queries]
        if verified.verdict == "proved":
            assert [place for place, answer in answers if answer == "sat"] == []
        for finding in verified.findings:
            if finding.verdict == "refuted":
                assert {answer for place, answer in answers if place == finding.place} - {"unsat"}
