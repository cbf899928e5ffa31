"""Rewrites of loops and of code that calls out, right and wrong."""

import shutil
import subprocess

import pytest

import shapecheck
from tests.dedupe.writing import S, expand

ARGUMENTS = f"%a: {S}, %b: {S}, %c: {S}, %m: index, %n: index"
CONSTANTS = "".join(f"%c{number} = arith.constant {number} : index\n" for number in range(4))
CALL = "func.call @use() : () -> ()\n"
DECLARATIONS = "func.func private @use()\nfunc.func private @panic()"


def function(body, result="n", type="index"):
    text = f"func.func @f({ARGUMENTS}) -> {type} {{\n{CONSTANTS}{body}\nreturn %{result} : {type}\n}}\n"
    return expand(text + DECLARATIONS)


def fold(step, first="c1", stop="n"):
    header = f"%r = scf.for %i = %c0 to %{stop} step %c1 iter_args(%old = %{first}) -> index"
    return f"{header} {{\n{step}\nscf.yield %new : index\n}}"


def check(left, predicate, right):
    return f'%ok = arith.cmpi {predicate}, %{left}, %{right} : index\ncf.assert %ok, ""\n'


def verdict(before, after):
    return shapecheck.equiv(before, after).verdict


@pytest.mark.parametrize("constraint", ["E(a, b)", "B(a, b)", "B(a, b, c)"])
def test_a_predicate_of_any_rank_equals_its_loop(constraint):
    before = function(f"%w = {constraint}")
    after = shapecheck.lower(before, to="loops").text
    assert (verdict(before, after), verdict(after, before)) == ("proved", "proved")
    assert verdict(before, after.replace("cmpi eq", "cmpi sle")) == "refuted"


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
def test_an_element_count_equals_its_loop():
    before = function(f"%r = shape.num_elements %a : {S} -> index", "r")
    passes = ["mlir-opt-22", "--shape-to-shape-lowering", "--convert-shape-to-std"]
    after = subprocess.run(passes, input=before, capture_output=True, text=True, check=True).stdout
    assert verdict(before, after) == "proved"
    assert verdict(before, after.replace("extract %arg0", "extract %arg1")) == "refuted"


TRIPLE = "%new = arith.muli %old, %c3 : index"
BY_ADDING = "%two = arith.addi %old, %old : index\n%new = arith.addi %two, %old : index"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (fold(TRIPLE), fold(BY_ADDING), "proved"),
        (fold(check("old", "ne", "m") + TRIPLE), fold(check("m", "ne", "old") + BY_ADDING), "proved"),
        (fold(check("old", "ne", "m") + TRIPLE), fold(BY_ADDING + "\n" + check("m", "ne", "new")), "refuted"),
        (fold(TRIPLE), fold(TRIPLE.replace("c3", "c2")), "refuted"),
        (fold(TRIPLE), fold(BY_ADDING, first="c2"), "refuted"),
        (fold(TRIPLE), fold(BY_ADDING, stop="m"), "refuted"),
    ],
)
def test_loops_without_a_closed_form_agree_if_they_start_and_step_alike(before, after, expected):
    assert verdict(function(before, "r"), function(after, "r")) == expected


def test_loops_that_carry_different_data_are_not_alike():
    pair = "tensor<2xindex>"
    text = f"""func.func @f(%n: index, %x: tensor<2xf32>, %y: tensor<2xf32>, %first: {pair}) -> {pair} {{
      {CONSTANTS}%r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> {pair} {{
        %new = "my.round"(%x) : (tensor<2xf32>) -> {pair}
        scf.yield %new : {pair}
      }}
      return %r : {pair}
    }}"""
    assert shapecheck.equiv(text, text.replace("(%x)", "(%y)"), trust_ops=["my.round"]).verdict == "unknown"


@pytest.mark.parametrize(("predicate", "expected"), [("sle", "proved"), ("slt", "refuted")])
def test_a_bounds_check_may_be_hoisted_as_that_of_the_last_iteration(predicate, expected):
    length = f"%length = tensor.dim %a, %c0 : {S}\n"
    before = f"{length}scf.for %i = %c0 to %n step %c1 {{\n{check('i', 'slt', 'length')}}}"
    assert verdict(function(before), function(length + check("n", predicate, "length"))) == expected


def test_a_declared_function_does_not_excuse_a_lost_check():
    result = shapecheck.equiv(function(f"{CALL}%w = B(a, b)\n{CALL}"), function(CALL + CALL))
    assert result.verdict == "refuted"
    assert result.results[0].notes == ("calls of what is only declared are taken to return: @use",)


def test_a_new_call_may_be_what_aborts():
    after = "%bad = arith.cmpi eq, %n, %m : index\nscf.if %bad {\nfunc.call @panic() : () -> ()\n}"
    assert verdict(function(check("n", "ne", "m")), function(after)) == "unknown"
