"""What the page says of each line, of a failing run, and of sizes."""

from pathlib import Path

import numpy as np
import pytest

import shapecheck
from shapecheck.analyses.pages.commands import (
    deduplicated_section,
    required_section,
    shapes_section,
    verified_sections,
)
from shapecheck.cli import run as command
from tests.running import entry_of, run
from tests.support import CORPUS, needs_corpus
from tests.teaching.programs import BIAS_ADD, TWICE_CHECKED, adds


def section_of(source, **options):
    ((_, section),) = verified_sections(source, **options)
    return section


def statuses(source, **options):
    return {row.key: row.status for row in section_of(source, **options).rows if row.status}


def outcomes(plot):
    return {
        (y, x): cell.outcome for y, row in zip(plot.rows, plot.cells) for x, cell in zip(plot.columns, row)
    }


def test_lines_after_a_failing_check_are_proved_by_it():
    assert statuses(BIAS_ADD) == {line: "refuted" if line == 5 else "proved" for line in range(3, 11)}
    assert statuses(BIAS_ADD, assume_checks=True)[5] == "assumed"


def test_lines_past_the_end_of_the_search_are_not_proved():
    assert list(statuses(adds(8)).values()) == ["refuted"] * 5 + ["unjudged"] * 3


def test_each_use_of_an_op_without_an_encoding_is_unknown_or_assumed():
    program = """func.func @main(%x: tensor<?xf32>) {
      "my.op"(%x) : (tensor<?xf32>) -> ()
      "my.op"(%x) : (tensor<?xf32>) -> ()
      return
    }"""
    assert statuses(program) == {2: "unknown", 3: "unknown"}
    assert statuses(program, trust_ops="my.op") == {2: "assumed", 3: "assumed"}


def test_a_call_is_not_proved_while_its_callee_is_not():
    program = """func.func @main(%x: tensor<?xf32>) {
      call @inner(%x) : (tensor<?xf32>) -> ()
      call @inner(%x) : (tensor<?xf32>) -> ()
      return
    }
    func.func private @inner(%y: tensor<?xf32>) {
      "my.op"(%y) : (tensor<?xf32>) -> ()
      return
    }"""
    assert statuses(program) == {2: "unjudged", 3: "unjudged", 7: "unknown"}


def test_nothing_is_proved_of_a_function_that_recurses_with_other_arguments():
    program = """func.func @main() {
      %one = index.constant 1
      call @down(%one) : (index) -> ()
      return
    }
    func.func private @down(%n: index) {
      %q = index.divs %n, %n
      %m = index.sub %n, %q
      call @down(%m) : (index) -> ()
      return
    }"""
    assert "proved" not in statuses(program).values()


def test_a_line_that_fails_only_after_an_overflow_is_not_plainly_proved():
    program = """func.func @main(%x: tensor<?xf32>) {
      %c0 = arith.constant 0 : index
      %n = tensor.dim %x, %c0 : tensor<?xf32>
      %i = arith.index_cast %n : index to i32
      %twice = arith.addi %i, %i : i32
      %m = arith.index_cast %twice : i32 to index
      %y = tensor.empty(%m) : tensor<?xf32>
      return
    }"""
    assert statuses(program) == {
        2: "proved",
        3: "proved",
        4: "proved",
        5: "limit",
        6: "bounded",
        7: "bounded",
    }
    assert statuses(program, overflow="error")[7] == "refuted"


def test_lines_that_no_run_reaches_have_no_verdict():
    program = """func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) {
      %no = arith.constant false
      cf.assert %no, "stop"
      %z = stablehlo.add %x, %y : tensor<?xf32>
      return
    }"""
    assert statuses(program) == {2: "proved", 3: "refuted"}


def test_a_false_claim_blames_no_line():
    section = section_of(BIAS_ADD, assume_checks=True, prove="x.shape[0] == 1")
    assert section.status == "refuted"
    assert [(remark.key, remark.status) for remark in section.remarks] == [(None, "refuted")]
    assert "refuted" not in {row.status for row in section.rows}


def test_a_run_has_plain_values_up_to_the_failure_and_the_rows_that_feed_it():
    (remark,) = section_of(BIAS_ADD).remarks
    shapes = remark.example.shapes
    assert {
        key: [value.contents or value.shape for value in values] for key, values in remark.run.values.items()
    } == {
        2: [shapes["x"], shapes["bias"]],
        3: [shapes["x"]],
        4: [shapes["bias"]],
    }
    assert remark.run.path == {2, 3, 4}


def test_the_map_of_a_broadcast_is_numpys():
    def numpy_says(a, b):
        try:
            np.broadcast_shapes((a,), (b,))
        except ValueError:
            return "rejected"
        return "accepted"

    for section in (section_of(BIAS_ADD), required_section(shapecheck.requires(BIAS_ADD).results[0])):
        (plot,) = section.maps
        assert (plot.down, plot.across) == ("x_1", "bias_0")
        assert outcomes(plot) == {place: numpy_says(*place) for place in outcomes(plot)}


def test_one_symbol_gives_a_strip_with_what_is_assumed_set_apart():
    program = """func.func @main(%x: tensor<?xf32>) {
      %y = tensor.expand_shape %x [[0, 1]] : tensor<?xf32> into tensor<?x4xf32>
      return
    }"""
    (plot,) = section_of(program, inputs="x: n", assume="n >= 6").maps
    assert plot.down is None
    assert outcomes(plot) == {
        (0, n): "excluded" if n < 6 else "rejected" if n % 4 else "accepted" for n in range(96)
    }


def test_no_size_is_accepted_past_an_op_that_is_not_followed():
    program = adds(1).replace("return", '"my.op"() : () -> ()\n return')
    (plot,) = section_of(program).maps
    assert outcomes(plot) == {(y, x): "undecided" if x == y else "rejected" for y, x in outcomes(plot)}


def test_removed_checks_and_their_reasons_link_both_ways():
    section = deduplicated_section(shapecheck.dedupe(TWICE_CHECKED))
    assert [(remark.key, remark.status, list(remark.links)) for remark in section.remarks] == [
        (2, "kept", [("justifies removing", 3)]),
        (3, "removed", [("follows from", 2)]),
    ]


def test_shapes_claims_no_verdict():
    section = shapes_section(shapecheck.shapes(BIAS_ADD).results[0])
    assert {section.status, *(row.status for row in section.rows)} == {None}
    assert section.headline.startswith("gives [x_0, ")


def test_nodes_after_one_that_is_not_followed_are_not_proved():
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 20, "my": 1]>
    g (float[n, 4] x) => (float[n, 4] z) { r = Relu(x)  y = my.Thing(r)  z = MatMul(y, x) }""")
    rows = section_of(model).rows
    assert [(row.text.strip(), row.status) for row in rows[1:4]] == [
        ("r = Relu(x)", "proved"),
        ("y = my.Thing(r)", "unknown"),
        ("z = MatMul(y, x)", "unjudged"),
    ]


def test_the_page_keeps_the_exit_status_and_lists_every_file(tmp_path, capsys):
    (tmp_path / "adds.mlir").write_bytes(b"\xef\xbb\xbf" + adds(1).replace("\n", "\r\n").encode())
    assert command(["verify", str(tmp_path), BIAS_ADD, "--format", "html"]) == 1
    page = capsys.readouterr().out
    assert "@main" in page and "@bias_add" in page and "\r" not in page and "\ufeff" not in page
    (tmp_path / "broken.mlir").write_text("func.func @")
    assert command(["verify", str(tmp_path), "--format", "html"]) == 2
    assert "not read" in capsys.readouterr().out


@needs_corpus
@pytest.mark.parametrize("name", ["unet_ts", "window_partition_ts", "resnet_dynamo"])
def test_the_maps_of_real_models_agree_with_runs_on_plain_integers(name):
    pytest.importorskip("onnx")
    path = CORPUS / "onnx" / f"{name}.onnx"
    entry, section = entry_of(path), section_of(path)
    (inputs,) = (result.inputs for result in shapecheck.shapes(path).results)
    assert bool(section.maps) == (section.status == "refuted")
    for plot in section.maps[:1]:
        for (y, x), outcome in outcomes(plot).items():
            if outcome == "accepted" or (x + y) % 11 == 0:
                sizes = {**plot.fixed, plot.down: y, plot.across: x}
                shapes = {
                    n: [d if isinstance(d, int) else sizes.get(d, 1) for d in dims]
                    for n, dims in inputs.items()
                }
                assert outcome == ("rejected" if run(entry, shapes).failure else "accepted")


@pytest.mark.parametrize(("name", "shown"), [("shapes", "= [x_0, x_1]"), ("requires", "rejected at line 5")])
def test_other_commands_write_the_page(name, shown, capsys):
    assert command([name, BIAS_ADD, "--format", "html"]) == 0
    page = capsys.readouterr().out
    assert page.startswith("<!doctype html>") and shown in page


def test_a_failure_late_in_a_long_loop_still_has_its_path():
    program = """func.func @main(%x: tensor<50000xf32>, %n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step %c1 {
        %e = tensor.extract %x[%i] : tensor<50000xf32>
      }
      return
    }"""
    (remark,) = section_of(program).remarks
    assert (remark.key, remark.run.path) == (5, {1, 2, 3, 4})


def test_a_walk_that_is_cut_short_proves_no_line_and_draws_no_map(monkeypatch):
    monkeypatch.setattr("shapecheck.analyses.pages.listing._MOST_STEPS_SHOWN", 1)
    twice = "  %c0 = arith.constant 0 : index\n  %c1 = arith.constant 1 : index\n  %c2 = arith.constant 2 : index\n"
    twice += "  scf.for %i = %c0 to %c2 step %c1 {\n    %j = arith.addi %i, %c1 : index\n  }\n  %x_shape ="
    section = section_of(Path(BIAS_ADD).read_text().replace("  %x_shape =", twice))
    assert {row.key: row.status for row in section.rows}[3] == "unjudged"
    assert not section.maps and "too many ops" in section.notes[-1]
