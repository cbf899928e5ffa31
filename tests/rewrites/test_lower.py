import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapecheck
from shapecheck.cli import run
from tests.dedupe.programs import PARAMETERS, random_arguments, random_program
from tests.oracle import Call, run_calls
from tests.rewrites.judges import as_saved_on_windows, generic, through_mlir_opt
from tests.support import needs_mlir

STAGES = ("require", "loops", "assert")
E = "tensor<?xindex>"

NESTED = f"""\
func.func @f(%a: {E}, %b: {E}, %p: i1) -> {E} {{
  %w = shape.cstr_broadcastable %a, %b : {E}, {E} loc("here") // why
  %mine = shape.cstr_require %p, "my \\"own\\" words"
  %all = shape.assuming_all %w, %mine
  %r = shape.assuming %all -> {E} {{
    // inside
    %again = shape.cstr_broadcastable %b, %a : {E}, {E}
    %pair:2 = shape.assuming %again -> ({E}, {E}) {{
      %s = shape.broadcast %a, %b : {E}, {E} -> {E}
      shape.assuming_yield %a, %s : {E}, {E}
    }}
    shape.assuming_yield %pair#1 : {E}
  }}
  %s = shape.concat %r, %a : {E}, {E} -> {E}
  return %s : {E}
}}
"""


def lowered(text, to):
    return shapecheck.lower(text, to=to).text


def function(arguments, body):
    return f"func.func @f({arguments}) {{\n{body}\n  return\n}}\n"


def test_require_shares_predicates_and_leaves_other_text():
    first = f'%w = shape.cstr_broadcastable %a, %b : {E}, {E} loc("here")'
    check = 'shape.cstr_require %broadcastable, "required broadcastable shapes"'
    expected = NESTED.replace(
        first, f'%broadcastable = shape.is_broadcastable %a, %b : {E}, {E}\n  %w = {check} loc("here")'
    ).replace(f"shape.cstr_broadcastable %b, %a : {E}, {E}", check)
    assert lowered(NESTED, "require") == expected


def test_assert_inlines_regions_and_renames_only_what_clashes():
    text = lowered(NESTED, "assert")
    assert text.count("scf.for") == 1
    assert text[text.index("  cf.assert") :].splitlines() == [
        '  cf.assert %broadcastable, "required broadcastable shapes" loc("here") // why',
        '  cf.assert %p, "my \\"own\\" words"',
        "  // inside",
        '  cf.assert %broadcastable, "required broadcastable shapes"',
        f"  %s_1 = shape.broadcast %a, %b : {E}, {E} -> {E}",
        f"  %s = shape.concat %s_1, %a : {E}, {E} -> {E}",
        f"  return %s : {E}",
        "}",
    ]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_keeps_line_endings_and_is_done_after_one_run(stage):
    text = lowered(NESTED, stage)
    assert lowered(as_saved_on_windows(NESTED), stage) == as_saved_on_windows(text)
    assert lowered(text, stage) == text


@needs_mlir
@pytest.mark.parametrize("stage", STAGES)
def test_other_spellings_lower_to_the_same_program(stage):
    one_line = " ".join(re.sub("//.*", "", NESTED).split())
    expected = generic(lowered(NESTED, stage))
    assert generic(lowered(generic(NESTED), stage)) == generic(lowered(one_line, stage)) == expected


def test_a_predicate_in_a_branch_or_outside_an_unknown_region_is_not_shared():
    check = f"shape.cstr_eq %a, %b : {E}, {E}"
    body = f'scf.if %p {{ %0 = {check} }}\n%1 = {check}\nscf.if %p {{ %2 = {check} }}\n"my.op"() ({{ %3 = {check} }}) : () -> ()'
    text = lowered(function(f"%a: {E}, %b: {E}, %p: i1", body), "require")
    assert re.findall(r"cstr_require %(\w+)", text) == ["equal", "equal_1", "equal_1", "equal_2"]


@pytest.mark.parametrize("stage", STAGES)
def test_two_error_shapes_still_fail_a_check_of_equality(stage):
    body = f"""%e = shape.broadcast %a, %b : {E}, {E} -> !shape.shape
      %w = shape.cstr_eq %e, %e : !shape.shape, !shape.shape"""
    result = shapecheck.lower(function(f"%a: {E}, %b: {E}", body), to=stage)
    assert "to_extent_tensor" not in result.text
    assert bool(result.kept) == (stage != "require")
    assert shapecheck.verify(result.text).verdict == "refuted"


def test_a_shape_that_cannot_be_an_error_is_looped_over():
    body = """%s = shape.shape_of %x : tensor<?xf32> -> !shape.shape
      %four = shape.const_shape [4] : !shape.shape
      %w = shape.cstr_eq %s, %four : !shape.shape, !shape.shape"""
    text = lowered(function("%x: tensor<?xf32>", body), "assert")
    assert "shape_eq" not in text
    assert shapecheck.verify(text, inputs={"x": [4]}).verdict == "proved"
    assert shapecheck.verify(text, inputs={"x": [5]}).verdict == "refuted"


def test_a_false_witness_aborts_where_it_is_assumed():
    body = "%no = shape.const_witness false\nscf.if %p {\n shape.assuming %no {\n }\n}"
    text = lowered(function("%p: i1", body), "assert")
    assert "shape." not in text
    assert shapecheck.verify(text).counterexample.values == {"p": True}


@pytest.mark.parametrize(
    "witness",
    [
        "%w = mhlo.cstr_reshapable %n, %s : (index, tensor<2xi32>) -> !shape.witness",
        "%no = shape.const_witness false\n%w = arith.select %p, %no, %given : !shape.witness",
    ],
)
def test_a_region_stays_guarded_by_a_witness_that_no_assertion_checks(witness):
    body = f'{witness}\n%v = shape.cstr_require %p, "p"\n%all = shape.assuming_all %w, %v\nshape.assuming %all {{\n}}'
    text = lowered(function("%n: index, %s: tensor<2xi32>, %p: i1, %given: !shape.witness", body), "assert")
    assert '%v = shape.const_witness true\ncf.assert %p, "p"' in text
    assert "shape.assuming %all" in text


def test_the_command_writes_the_program_and_reports_apart(tmp_path, capsys):
    path, out = tmp_path / "in.mlir", tmp_path / "out.mlir"
    path.write_text(NESTED)
    assert run(["lower", str(path), "--to", "require"]) == 0
    assert capsys.readouterr() == (
        lowered(NESTED, "require"),
        f"{path}: lowered 2 shape.cstr_broadcastable\n",
    )
    assert run(["lower", str(path), "--to", "loops", "-o", str(out), "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["program"] == out.read_text() == lowered(NESTED, "loops")
    with pytest.raises(shapecheck.InputError, match="the stage must be"):
        lowered(NESTED, "llvm")


@needs_mlir
@settings(max_examples=settings().max_examples // 25)
@given(st.integers(0, 2**32))
def test_generated_programs_behave_the_same_in_real_mlir_after_each_stage(seed):
    random = Random(seed)
    program = random_program(random)
    failures = program.runner()
    trials = sorted((random_arguments(random) for _ in range(200)), key=lambda trial: len(failures(trial)))
    arguments = [
        [(type, value) for (_, type), value in zip(PARAMETERS, t)] for t in trials[:3] + trials[20::60]
    ]
    # MLIR's own print numbers the values of each region afresh, so that inlined names clash.
    printed = "\n".join(through_mlir_opt(program.text).strip().splitlines()[1:-1]) + "\n"
    texts = {"": program.text} | {f"_{stage}": lowered(printed, stage) for stage in STAGES}
    assert not re.search(r"shape\.(cstr|assuming|is_broadcastable|shape_eq|witness)", texts["_assert"])
    together = "".join(re.sub(r"@([fg])\(", rf"@\1{suffix}(", text) for suffix, text in texts.items())
    outcomes = run_calls(
        together, [Call(f"f{suffix}", each, ["index"]) for suffix in texts for each in arguments]
    )
    assert outcomes == outcomes[: len(arguments)] * len(texts)


@settings(max_examples=settings().max_examples // 25)
@given(st.integers(0, 2**32), st.sampled_from(STAGES))
def test_equiv_never_refutes_a_stage(seed, stage):
    text = random_program(Random(seed)).text
    verdict = shapecheck.equiv(text, lowered(text, stage), budget=20_000).verdict
    assert verdict != "refuted"
