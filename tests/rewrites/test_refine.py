import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapecheck
from shapecheck.cli import run
from tests.oracle import Call, run_calls
from tests.rewrites.judges import as_saved_on_windows, generic, through_mlir_opt
from tests.rewrites.tensor_programs import T, random_program
from tests.support import needs_mlir

V = "tensor<?xf32>"

CHECKED = """\
!matrix = tensor<?x?xf32>
func.func @f(%x: !matrix {my.note = "tensor<?x?xf32>"}) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !matrix // tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : !matrix
  %early = tensor.empty(%columns, %rows) : !matrix
  %thin = arith.cmpi eq, %columns, %c1 : index
  cf.assert %thin, "one column"
  %late = tensor.empty(%columns, %rows) : !matrix loc("late")
  return %late : !matrix
}
"""

CALLING = f"""\
func.func @f(%x: {V}, %y: {V}) -> ({V}, {V}) {{
  %a = func.call @g(%x) : ({V}) -> {V}
  %b = func.call @g(%y) : ({V}) -> {V}
  return %a, %b : {V}, {V}
}}
func.func private @g(%t: {V}) -> {V} {{
  return %t : {V}
}}
"""


def refined(text, **options):
    return shapecheck.refine(text, **options).text


def test_a_dimension_is_static_from_where_it_is_proved():
    assert refined(CHECKED, inputs={"x": "8, ?"}).splitlines()[1:] == [
        'func.func @f(%x: tensor<8x?xf32> {my.note = "tensor<?x?xf32>"}) -> tensor<1x8xf32> {',
        "  %c0 = arith.constant 0 : index",
        "  %c1 = arith.constant 1 : index",
        "  %rows = tensor.dim %x, %c0 : tensor<8x?xf32> // tensor<?x?xf32>",
        "  %columns = tensor.dim %x, %c1 : tensor<8x?xf32>",
        "  %early = tensor.empty(%columns) : tensor<?x8xf32>",
        "  %thin = arith.cmpi eq, %columns, %c1 : index",
        '  cf.assert %thin, "one column"',
        '  %late = tensor.empty() : tensor<1x8xf32> loc("late")',
        "  return %late : tensor<1x8xf32>",
        "}",
    ]


@pytest.mark.parametrize("assumption", ["x.shape[0] == 8", "50 < x.shape[0] * x.shape[0] < 80"])
def test_an_assumption_does_what_an_input_does_and_line_endings_stay(assumption):
    expected = as_saved_on_windows(refined(CHECKED, inputs={"x": "8, ?"}))
    assert refined(as_saved_on_windows(CHECKED), assume=assumption) == expected


def test_a_size_that_is_constant_only_without_overflow_stays_dynamic():
    text = f"""func.func @f(%n: i32) -> {V} {{
      %one = arith.constant 1 : i32
      %next = arith.addi %n, %one : i32
      %grows = arith.cmpi sgt, %next, %n : i32
      %size = arith.index_castui %grows : i1 to index
      %r = tensor.empty(%size) : {V}
      return %r : {V}
    }}"""
    assert refined(text) == text
    assert "tensor.empty() : tensor<1xf32>" in refined(text, assume="n < 100")


def test_a_function_is_refined_as_far_as_its_calls_agree():
    assert refined(CALLING, inputs={"x": [2], "y": [2]}) == CALLING.replace("?", "2")
    text = refined(CALLING, inputs={"x": [2], "y": [3]})
    assert text.endswith(CALLING[CALLING.index("func.func private") :])
    assert "-> (tensor<2xf32>, tensor<3xf32>)" in text


@pytest.mark.parametrize(
    "text",
    [
        CALLING.replace("private ", ""),
        CALLING + '"my.table"() {entries = [@g]} : () -> ()\n',
        CALLING + f"func.func private @h(%u: {V}) {{\n %r = call @g(%u) : ({V}) -> {V}\n return\n}}\n",
        CALLING.replace("  return %t", f"  %r = call @g(%t) : ({V}) -> {V}\n  return %t"),
    ],
    ids=["public", "named elsewhere", "called from dead code", "recursive"],
)
def test_a_function_that_others_may_call_keeps_its_types(text):
    assert f"@g(%t: {V}) -> {V}" in refined(text, inputs={"x": [2], "y": [2]}, entry="f")


@needs_mlir
def test_unknown_ops_and_dead_branches_see_the_types_that_they_had():
    text = f"""func.func @f(%x: {V}, %y: {V}, %z: tensor<*xf32>) -> {V} {{
      "my.op"(%x, %z) : ({V}, tensor<*xf32>) -> ()
      %no = arith.constant false
      %r = scf.if %no -> {V} {{
        %sum = arith.addf %x, %y : {V}
        scf.yield %y : {V}
      }} else {{
        scf.yield %x : {V}
      }}
      return %r : {V}
    }}"""
    result = shapecheck.refine(text, inputs={"x": [2], "y": [3], "z": [4, "k"]})
    assert result.results[0].arguments["z"] == "tensor<4x?xf32>"
    assert result.results[0].result_types == ("tensor<2xf32>",)
    assert f"scf.if %no -> {V}" in result.text
    assert f'"my.op"(%x_cast, %z_cast) : ({V}, tensor<*xf32>)' in result.text
    through_mlir_opt(result.text)


@needs_mlir
def test_an_empty_slice_at_the_very_end_keeps_a_dynamic_source():
    text = f"""func.func @f(%x: {V}) -> tensor<0xf32> {{
      %r = tensor.extract_slice %x[4] [0] [1] : {V} to tensor<0xf32>
      return %r : tensor<0xf32>
    }}"""
    assert "(%arg0: tensor<4xf32>)" in through_mlir_opt(refined(text, inputs={"x": [4]}))


def test_each_of_several_like_assuming_regions_is_refined():
    regions = "".join(
        f"  %r{i} = shape.assuming %w -> ({V}) {{\n    shape.assuming_yield %x : {V}\n  }}\n"
        for i in range(3)
    )
    text = f"func.func @f(%x: {V}, %w: !shape.witness) {{\n{regions}  return\n}}"
    assert refined(text, inputs={"x": [4]}) == text.replace("?", "4")


def test_a_declared_size_is_kept_and_checked():
    text = f"func.func @f(%x: {V}) {{\n %r = tensor.cast %x : {V} to tensor<4xf32>\n return\n}}"
    result = shapecheck.refine(text)
    assert result.text == text
    assert [(finding.verdict, finding.line) for finding in result.results[0].findings] == [("refuted", 2)]


def test_a_program_that_always_fails_is_reported_and_not_written(tmp_path, capsys):
    path, out = tmp_path / "in.mlir", tmp_path / "out.mlir"
    path.write_text(CHECKED)
    assert run(["refine", str(path), "--input", "x: 2, 3", "-o", str(out)]) == 1
    assert 'the check "one column" fails' in capsys.readouterr().out
    assert run(["refine", str(path), "--assume", "x.shape[1] > 1", "-o", str(out)]) == 1
    assert "@f is not refined" in capsys.readouterr().out
    assert not out.exists()
    assert run(["refine", str(path), "--input", "x: 2, 1", "-o", str(out), "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["result_types"] == ["tensor<1x2xf32>"]
    assert "?" not in re.sub(r'//.*|".*"|!matrix =.*', "", out.read_text())


def with_argument_names(printed):
    """MLIR's print numbers the arguments of `@f`, which comes last."""
    head, marker, body = printed.rpartition('"func.func"')
    for number, name in zip(re.findall(r"%arg\d+", body), "xyn"):
        body = re.sub(rf"{number}\b", f"%{name}", body)
    return head + marker + body


@needs_mlir
@settings(max_examples=settings().max_examples // 20)
@given(st.integers(0, 2**32))
def test_generated_programs_give_the_same_shapes_in_real_mlir(seed):
    random = Random(seed)
    text = random_program(random)
    sizes = {"x": [2, 3], "y": [random.randint(1, 3), 3]}
    inputs = {name: [random.choice([size, size, None]) for size in shape] for name, shape in sizes.items()}
    inputs |= {"n": [2]} if random.random() < 0.6 else {}
    result = shapecheck.refine(text, inputs=inputs, assume="1 <= n <= 3", budget=20_000)
    from_generic = refined(
        with_argument_names(generic(text)), inputs=inputs, assume="1 <= n <= 3", budget=20_000
    )
    assert generic(from_generic) == generic(result.text)
    (after,) = result.results
    values = [sizes["x"], sizes["y"], 2]
    calls = [
        Call("f", list(zip([T, T, "index"], values)), [T] * 3),
        Call("f_after", list(zip(after.arguments.values(), values)), after.result_types),
    ]
    before, now = run_calls(text + re.sub(r"@([fg])\(", r"@\1_after(", result.text), calls)
    assert before == now
    assert shapecheck.verify(result.text, assume="n == 2", inputs=sizes).verdict != "refuted"
