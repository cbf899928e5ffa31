"""What counts as the same behaviour, one rule at a time."""

import pytest

import shapecheck

ARGUMENTS = "%x: tensor<?xf32>, %y: tensor<?xf32>, %n: index, %m: index"
PRELUDE = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %positive = arith.cmpi sgt, %n, %c0 : index
  %nonzero = arith.cmpi ne, %n, %c0 : index
  %ordered = arith.cmpi slt, %n, %m : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
"""
POSITIVE, NONZERO, ORDERED = (f'cf.assert %{name}, "no"\n' for name in ("positive", "nonzero", "ordered"))
DIVIDE = "%q = arith.divui %m, %n : index\n"
READ = "%e = tensor.extract %x[%i] : tensor<?xf32>\n"
IN_RANGE = '%ok = arith.cmpi slt, %i, %length : index\ncf.assert %ok, "no"\n'
RESHAPABLE = """%s = tensor.from_elements %m : tensor<1xindex>
  %w = "mhlo.cstr_reshapable"(%length, %s) : (index, tensor<1xindex>) -> !shape.witness\n"""
USE = "shape.assuming %w {\n}\n"
FOREVER = "scf.while : () -> () {\n scf.condition(%nonzero)\n} do {\n scf.yield\n}\n"
EFFECT = '%{} = "my.op"(%{}) : (tensor<?xf32>) -> index\n'.format
COUNT = """%r = scf.for %i = %c0 to %length step %c1 iter_args(%sum = %c0) -> index {{
  %e = tensor.extract %x[%i] : tensor<?xf32>
  %nan = arith.cmpf {}, %e, %e : f32
  %one = arith.select %nan, %c1, %c0 : index
  %next = arith.addi %sum, %one : index
  scf.yield %next : index
}}\n""".format
FIRST = """%e = tensor.extract %{}[%c0] : tensor<?xf32>
  %bits = arith.fptosi %e : f32 to i32
  %r = arith.index_cast %bits : i32 to index\n""".format


def function(body, result="c0"):
    return f"func.func @f({ARGUMENTS}) -> index {{{PRELUDE}{body}\nreturn %{result} : index\n}}"


def loop(body, stop="n"):
    return f"scf.for %i = %c0 to %{stop} step %c1 {{\n{body}}}\n"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (POSITIVE + ORDERED, ORDERED + POSITIVE, "proved"),
        (POSITIVE + NONZERO, POSITIVE, "proved"),
        (POSITIVE + NONZERO, NONZERO, "refuted"),
        ("", POSITIVE, "refuted"),
        (DIVIDE, "", "proved"),
        (DIVIDE, NONZERO, "proved"),
        ("", DIVIDE, "refuted"),
        (NONZERO + DIVIDE, DIVIDE + NONZERO, "refuted"),
        (DIVIDE + NONZERO, NONZERO + DIVIDE, "proved"),
        (ORDERED + DIVIDE, DIVIDE + ORDERED, "refuted"),
        (DIVIDE + ORDERED, ORDERED + DIVIDE, "proved"),
        (loop(READ), loop(READ) + POSITIVE.replace("positive", "true"), "proved"),
        (loop(READ), loop(READ, "m"), "refuted"),
        (ORDERED + loop(READ, "m"), ORDERED + loop(READ), "proved"),
        (loop(IN_RANGE + READ), loop(IN_RANGE + IN_RANGE.replace("%ok", "%k") + READ), "proved"),
        (loop(IN_RANGE + READ), loop(READ + IN_RANGE), "refuted"),
        (loop(IN_RANGE + READ), loop(READ) + loop(IN_RANGE), "refuted"),
        (loop(IN_RANGE + READ), loop(IN_RANGE) + loop(READ), "proved"),
        (loop(IN_RANGE), loop(IN_RANGE, "m"), "refuted"),
        (loop(IN_RANGE), "", "refuted"),
        (loop(ORDERED), ORDERED, "refuted"),
        (POSITIVE + loop(ORDERED), POSITIVE + ORDERED, "proved"),
        (loop(IN_RANGE) + DIVIDE, DIVIDE + loop(IN_RANGE), "proved"),
        (loop(IN_RANGE, "m") + DIVIDE, DIVIDE + loop(IN_RANGE, "m"), "refuted"),
        ("", FOREVER, "unknown"),
        (FOREVER + POSITIVE + NONZERO, FOREVER + POSITIVE, "proved"),
        (RESHAPABLE, "", "proved"),
        (RESHAPABLE + USE, "", "refuted"),
        ("", RESHAPABLE + USE, "refuted"),
        (RESHAPABLE + USE + POSITIVE, POSITIVE + RESHAPABLE + USE, "proved"),
        (EFFECT("a", "x") + POSITIVE + NONZERO, EFFECT("a", "x") + POSITIVE, "proved"),
        (EFFECT("a", "x"), EFFECT("a", "y"), "unknown"),
        (EFFECT("a", "x"), "", "unknown"),
        (EFFECT("a", "x") + EFFECT("b", "x"), EFFECT("a", "x"), "unknown"),
        (POSITIVE + EFFECT("a", "x"), EFFECT("a", "x") + POSITIVE, "unknown"),
    ],
)
def test_the_first_failure_decides(before, after, verdict):
    assert shapecheck.equiv(function(before), function(after)).verdict == verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (FIRST("x"), "%unused = arith.addi %n, %m : index\n" + FIRST("x"), "proved"),
        (FIRST("x"), FIRST("y").replace("%e =", "%f =").replace("%e ", "%f "), "refuted"),
        (FIRST("y").split("\n")[0].replace("%e", "%f") + "\n" + FIRST("x"), FIRST("y"), "unknown"),
        (POSITIVE + NONZERO + COUNT("uno"), POSITIVE + COUNT("uno"), "proved"),
        (COUNT("uno"), COUNT("ord"), "unknown"),
        ("%r = arith.addi %n, %n : index", "%r = arith.shli %n, %c1 : index", "proved"),
        ("%r = arith.addi %n, %c1 overflow<nsw> : index", "%r = arith.addi %n, %c1 : index", "proved"),
        ("%r = arith.addi %n, %c1 : index", "%r = arith.addi %n, %c1 overflow<nsw> : index", "refuted"),
    ],
)
def test_returned_integers(before, after, verdict):
    assert shapecheck.equiv(function(before, "r"), function(after, "r")).verdict == verdict


@pytest.mark.parametrize(("flags", "verdict"), [("overflow<nsw>", "proved"), ("", "refuted")])
def test_overflow_is_undefined_only_under_nsw(flags, verdict):
    grows = f"""%next = arith.addi %n, %c1 {flags} : index
      %grows = arith.cmpi sgt, %next, %n : index
      cf.assert %grows, "wraps" """
    assert shapecheck.equiv(function(grows), function("")).verdict == verdict


def test_a_failure_in_a_late_iteration_is_replayed():
    late = (
        '%far = arith.constant 1000000 : index\n%ok = arith.cmpi ne, %i, %far : index\ncf.assert %ok, "no"\n'
    )
    result = shapecheck.equiv(function(loop(late)), function(""))
    assert result.counterexample.values["n"] == 1_000_001


def test_a_repeated_call_with_an_unknown_op_is_not_lost():
    callee = 'func.func private @g(%t: tensor<?xf32>) {\n"my.op"(%t) : (tensor<?xf32>) -> ()\nreturn\n}\n'
    call = "func.call @g(%{}) : (tensor<?xf32>) -> ()\n".format
    before, after = (callee + function(body) for body in (call("x"), call("x") + call("x")))
    assert shapecheck.equiv(before, after).verdict == "unknown"


def returning(type, body):
    return f"func.func @f(%a: {type}, %b: {type}) -> {type} {{\n%r = {body}\nreturn %r : {type}\n}}"


@pytest.mark.parametrize(
    ("element", "ops", "verdict"),
    [
        ("f32", ("addf", "mulf"), "proved"),
        ("i32", ("addi", "muli"), "proved"),
        ("index", ("addi", "muli"), "refuted"),
    ],
)
def test_extents_are_compared_but_data_is_not(element, ops, verdict):
    type = f"tensor<2x{element}>"
    assert (
        shapecheck.equiv(*[returning(type, f"arith.{op} %a, %b : {type}") for op in ops]).verdict == verdict
    )


def test_an_error_shape_is_a_result():
    meet = "shape.meet %{}, %{} : !shape.shape, !shape.shape -> !shape.shape".format
    before = returning("!shape.shape", meet("a", "b"))
    assert shapecheck.equiv(before, returning("!shape.shape", meet("b", "a"))).verdict == "proved"
    lost = shapecheck.equiv(before, returning("!shape.shape", meet("a", "a")))
    assert lost.difference.before.results == {"result 0": "an error"}


def test_a_tensor_that_cannot_exist_is_undefined():
    pad = """%{} = tensor.pad %{} low[%{}] high[0] {{
      ^bb0(%i: index):
        tensor.yield %zero : f32
      }} : tensor<?xf32> to tensor<?xf32>\n""".format
    start, end = (
        POSITIVE + ORDERED + "%zero = arith.constant 0.0 : f32\n",
        "%r = tensor.dim %p, %c0 : tensor<?xf32>",
    )
    twice = start + pad("o", "x", "n") + pad("p", "o", "m") + end
    once = start + "%both = arith.addi %n, %m : index\n" + pad("p", "x", "both") + end
    assert shapecheck.equiv(function(twice, "r"), function(once, "r")).verdict == "proved"
