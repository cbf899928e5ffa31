import json
import re

import pytest

import shapecheck
from shapecheck import terms
from shapecheck.analyses.values.extremes import with_fewer_extremes
from shapecheck.cli import run
from tests.support import CORPUS, needs_corpus

TILES = """
func.func @tiles(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %h = tensor.dim %x, %c0 : tensor<?x?xf32>
  %count = arith.divui %h, %c16 : index
  %before = arith.muli %count, %c16 : index
  %rest = arith.remui %h, %c16 : index
  %even = arith.cmpi eq, %rest, %c0 : index
  cf.assert %even, "ragged"
  %after = arith.muli %count, %c16 : index
  %row = func.call @row(%after) : (index) -> tensor<?xf32>
  %short = func.call @row(%count) : (index) -> tensor<?xf32>
  return %row : tensor<?xf32>
}
func.func private @row(%n: index) -> tensor<?xf32> {
  %made = tensor.empty(%n) : tensor<?xf32>
  return %made : tensor<?xf32>
}
"""
NAMED = {"x": "h, w"}

LOOP = """
func.func @grow(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<?xf32> {
    %size = tensor.dim %t, %c0 : tensor<?xf32>
    %more = arith.addi %size, %c1 : index
    %longer = tensor.empty(%more) : tensor<?xf32>
    scf.yield %longer : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
"""


def test_an_assertion_simplifies_only_what_follows_it():
    found = shapecheck.shapes(TILES, inputs=NAMED)
    assert found.value("before").contents == ["16*(h // 16)"]
    assert found.value("%after").contents == ["h"]
    assert (found.inputs, found.outputs) == ({"x": ["h", "w"]}, [["h"]])
    assert found.results[0].equal == (("h", ("x.shape[0]", "result.shape[0]")),)


@pytest.mark.parametrize("name", ["made", "@row:made", "@row:%made"])
def test_a_value_in_a_callee_has_a_case_for_each_call(name):
    (made,) = shapecheck.shapes(TILES, inputs=NAMED, value=name).results[0].values
    assert [case.shape for case in made.cases] == [["h"], ["h // 16"]]
    assert made.shape is None


def test_one_value_is_found_without_what_it_does_not_depend_on():
    text = TILES.replace(
        "  %count =", '  "mine.op"() : () -> ()\n  %bad = arith.divui %h, %c0 : index\n  %count ='
    )
    assert "arith.divui on line 7 always fails" in shapecheck.shapes(text).results[0].failure
    (result,) = shapecheck.shapes(text, inputs=NAMED, value="row").results
    assert (result.failure, result.notes, result.values[0].shape) == (None, (), ["h"])


def test_one_value_keeps_assumptions_about_others():
    found = shapecheck.shapes(TILES, value="before", assume="rest == 0 and count == 2")
    assert found.value("before").element().never(1)


def test_questions_about_a_dimension():
    found = shapecheck.shapes(TILES, inputs=NAMED)
    row, height = found.value("row").dim(0), found.value("x").dim(0)
    assert row.never(1) and row.never(-1) and not row.never(0)
    assert not height.never(1)
    assert row.equals(height) and not row.equals(found.value("x").dim(-1))
    assert row.constant is None
    assert found.value("made").dim(0).equals(found.value("n").element())
    assert not found.value("made").dim(0).equals(height)
    assert (
        shapecheck.shapes(TILES, inputs=NAMED, assume="100 < after*after < 1000").value("row").dim(0).constant
        == 16
    )
    with pytest.raises(shapecheck.InputError, match="x has no known axis 2"):
        found.value("x").dim(2)


def test_a_loop_is_described_by_its_last_pass_alone():
    found = shapecheck.shapes(LOOP, inputs={"x": "k"}, assume="0 <= n < 1000")
    assert found.outputs == [["k + n"]]
    (size,) = found.value("longer").shape
    (counter,) = set(re.findall(r"for_\d+", size))
    assert size == f"{counter} + k + 1"
    assert found.results[0].symbols[counter] == "depends on the iteration of scf.for on line 5"
    assert found.value("longer").dim(0).never(0)
    assert not found.value("longer").dim(0).equals(found.value("r").dim(0))


def test_a_size_from_data_gets_a_name_that_python_can_read():
    text = """func.func @f(%t: tensor<100x100xindex>, %i: index) -> tensor<?xf32> {
      %n = tensor.extract %t[%i, %i] : tensor<100x100xindex>
      %r = tensor.empty(%n) : tensor<?xf32>
      return %r : tensor<?xf32>
    }"""
    (result,) = shapecheck.shapes(text).results
    assert result.outputs == [["extract_1"]]
    assert result.symbols == {"extract_1": "depends on tensor data, by way of tensor.extract on line 2"}


def test_a_certain_overflow_shows_what_the_machine_computes():
    text = "func.func @f(%n: i32) {\n %square = arith.muli %n, %n : i32\n return\n}"
    assert shapecheck.shapes(text, inputs={"n": [65536]}).value("square").contents == [0]


def test_an_unknown_name_is_refused_with_a_suggestion():
    with pytest.raises(shapecheck.InputError, match="there is no value afetr; did you mean 'after'"):
        shapecheck.shapes(TILES, value="afetr")


def test_the_listing_and_json_of_a_file_saved_on_windows(tmp_path, capsys):
    path = tmp_path / "tiles.mlir"
    path.write_bytes(("\ufeff" + TILES.lstrip().replace("\n", "\r\n")).encode())
    assert run(["shapes", str(path), "--input", "x: h, w"]) == 0
    lines = capsys.readouterr().out.split("\n")
    assert lines[:2] == [
        "    1 | func.func @tiles(%x: tensor<?x?xf32>) -> tensor<?xf32> {",
        "      |   %x: [h, w]",
    ]
    assert "      |     %made: [h]; also: [h // 16]" in lines
    assert run(["shapes", str(path), "--value", "result", "--format", "json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert result["values"] == [{"name": "row", "function": "tiles", "line": 11, "shape": ["x_0"]}]
    assert run(["shapes", str(path), "--input", "x: 17, 1"]) == 1
    assert "cf.assert on line 9 always fails" in capsys.readouterr().out


def _expected_entries(check_lines):
    """Each entry's formula in our symbols, or None where the upstream analysis has only an opaque symbol."""
    entries = []
    for line in check_lines:
        if meaning := re.match(r"(s\d+) = (.*)", line):
            source = re.fullmatch(r"(?:shapeof\()?<block argument>.* index: (\d+)\)?\[(\d+)\]", meaning[2])
            entries[-1] = (
                source and entries[-1] and entries[-1].replace(meaning[1], f"arg{source[1]}_{source[2]}")
            )
        else:
            entries.append(line.removesuffix(" with"))
    return entries


@needs_corpus
def test_as_precise_as_every_check_of_the_shape_component_analysis():
    path = CORPUS / "upstream" / "mlir-hlo-2022" / "shape-component-analysis.mlir"
    text, found = path.read_text(), shapecheck.shapes(path, split_input_file=True)
    on_line = {line.number: line.values for result in found.results for line in result.lines}
    checks = list(re.finditer(r"// CHECK: +(Value|Shape) info.*\n((?: *// CHECK-NEXT:.*\n)+)", text))
    assert len(checks) == text.count(" info for ")
    point = {f"arg{i}_{j}": 101 + 17 * i + 5 * j * j for i in range(3) for j in range(4)}
    for check in checks:
        below, above = text.count("\n", 0, check.end()) + 1, text.count("\n", 0, check.start())
        (value,) = on_line[below] or on_line[above]
        expected = _expected_entries(re.findall(r"CHECK-NEXT: *(.*)", check[2]))
        ours = value.contents if check[1] == "Value" else value.shape
        assert len(ours) == len(expected), check[0]
        for entry, formula in zip(ours, expected):
            assert formula is None or eval(str(entry), dict(point)) == eval(formula, dict(point)), check[0]


@needs_corpus
@pytest.mark.parametrize("model", ["stablehlo/indexing.mlir", "stablehlo/unet.mlir", "onnx/swin_ts.onnx"])
def test_outputs_evaluate_to_what_real_runs_gave(model):
    if model.endswith(".onnx"):
        pytest.importorskip("onnx")
    truth = json.loads((CORPUS / model).with_suffix(".truth.json").read_text())
    found = shapecheck.shapes(CORPUS / model, entry="main")
    for trial in (trial for trial in truth["runs"] if trial["ok"]):
        given = zip(found.inputs.values(), trial["input_shapes"])
        names = {dim: size for pair in given for dim, size in zip(*pair) if isinstance(dim, str)}
        assert [[eval(str(dim), names) for dim in shape] for shape in found.outputs] == trial["output_shapes"]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ("n - max(n - 16, 0)", "min(n, 16)"),
        ("max(max(n - 4, 0) // 2 - 4, 0) // 2", "max(n - 12, 0) // 4"),
        ("20 - min(n, 8) // 2", None),
        ("max(n, 3) // -2 + 9*n", None),
        ("min(max(n - m, 0), 5) - 2*max(m, 2)", None),
    ],
)
def test_arithmetic_moves_into_min_and_max_where_that_is_shorter(size, expected):
    n, m = terms.symbol("n", 0, 99), terms.symbol("m", 0, 99)
    term = eval(size, {"n": n, "m": m, "min": terms.minimum, "max": terms.maximum})
    shown = terms.show(with_fewer_extremes(term))
    assert len(shown) <= len(expected or terms.show(term))
    for sizes in ({"n": n, "m": m} for n in range(40) for m in range(6)):
        assert eval(shown, {}, sizes) == eval(size, {}, sizes)


def test_of_two_equal_dimensions_the_named_one_is_used():
    vector = "tensor<?xf32>"
    text = f"func.func @f(%a: {vector}, %b: {vector}) -> {vector} {{ %r = stablehlo.add %a, %b : {vector} return %r : {vector} }}"
    for named in "ab":
        assert shapecheck.shapes(text, inputs={named: "size"}).outputs == [["size"]]


def test_an_export_has_its_own_names_on_every_argument():
    jax = pytest.importorskip("jax")
    scope = jax.export.SymbolicScope()
    specs = [
        jax.ShapeDtypeStruct(jax.export.symbolic_shape(dims, scope=scope), "float32")
        for dims in ("b, 2*k", "s, b", "b, s, s, 2*k")
    ]
    exported = jax.export.export(jax.jit(lambda x, y, z: z + y.T[:, :, None, None]))(*specs)
    inputs = {"arg0": ["b", "arg0_1"], "arg1": ["s", "b"], "arg2": ["b", "s", "s", "arg0_1"]}
    (found,), (needed,) = shapecheck.shapes(exported).results, shapecheck.requires(exported).results
    assert found.inputs == needed.inputs == inputs
    assert found.outputs == [inputs["arg2"]]
    assert needed.requires == "b >= 1 and arg0_1 >= 2 and arg0_1 % 2 == 0 and s >= 1"
    sizes = dict.fromkeys(needed.names, 2)
    assert terms.evaluate(needed.condition, sizes)
    assert not any(terms.evaluate(needed.condition, sizes | {size: 4}) for size in sizes)


def test_an_op_that_always_fails_does_not_make_an_assertion_contradictory():
    text = """func.func @main(%x: tensor<?xf32>, %i: tensor<?xf32>) {
      %one = arith.constant dense<1> : tensor<i32>
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
      %some = stablehlo.compare GE, %n, %one, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.custom_call @shape_assertion(%some) {error_message = "empty"} : (tensor<i1>) -> ()
      %y = tensor.concat dim(0) %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      %z = stablehlo.add %x, %y : tensor<?xf32>
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = tensor.dim %x, %c0 : tensor<?xf32>
      %r = scf.while (%k = %c0) : (index) -> index {
        %more = arith.cmpi ne, %m, %c0 : index
        scf.condition(%more) %k : index
      } do {
      ^bb0(%j: index):
        scf.yield %j : index
      }
      return
    }"""
    assert shapecheck.verify(text).findings[0].op == "stablehlo.add"
    assert list(shapecheck.shapes(text).results[0].inputs) == ["x", "i"]
