"""Programs that invite a wrong removal, each beside one from which the check does go."""

import pytest

import shapecheck
from tests.dedupe.writing import S, deduped, function

T = "tensor<?xf32>"
ARGUMENTS = f"%x: {T}, %y: {T}, %m: index, %n: index"
CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"
FROM_M = f"%t = tensor.empty(%m) : {T}\n"
FROM_X = f"%t = arith.negf %x : {T}\n"
UNKNOWN = f'%r = "my.op"(%t) : ({T}) -> {T}\n'
LOOP = f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%u = %t) -> {T} {{{{
  %old = tensor.dim %u, %c0 : {T}
  %new = arith.{{}} %old, %c1 : index
  %v = tensor.empty(%new) : {T}
  scf.yield %v : {T}
}}}}\n""".format
CALL = f"%r = func.call @{{}}(%m) : (index) -> {T}\n".format
CALLEES = f"""func.func private @declared(index) -> {T}
func.func private @jumping(%m: index) -> {T} {{
  cf.br ^next
^next:
  {FROM_M}return %t : {T}
}}"""
JOINED = f"%r = tensor.concat dim(0) %x, %y : ({T}, {T}) -> {T}\n"
LENGTH = f"%length = tensor.dim %r, %c0 : {T}\n"


def check(left, predicate, right, goes=False):
    name = f"%{left}_{predicate}_{right}"
    return f'{name} = arith.cmpi {predicate}, %{left}, %{right} : index\ncf.assert {name}, ""{" // goes" * goes}\n'


@pytest.mark.parametrize(
    ("making", "goes"),
    [
        (FROM_M + UNKNOWN, False),
        (FROM_X + UNKNOWN, True),
        (check("m", "sgt", "c0") + FROM_M + UNKNOWN, True),
        (FROM_X + LOOP("subi"), False),
        (FROM_M + LOOP("shrsi"), False),
        (FROM_X + LOOP("shrsi"), True),
        (CALL("jumping"), False),
        (CALL("declared"), True),
        (f'%r = "my.region"() ({{\n{FROM_M}"my.yield"(%t) : ({T}) -> ()\n}}) : () -> {T}\n', False),
        (JOINED, False),
    ],
)
def test_a_length_is_not_negative_only_if_the_tensor_could_exist(making, goes):
    deduped(function(CONSTANTS + making + LENGTH + check("length", "sge", "c0", goes), ARGUMENTS, CALLEES))


def test_the_length_of_a_concatenation_wraps_as_a_sum_does():
    total = (
        f"%i = tensor.dim %x, %c0 : {T}\n%j = tensor.dim %y, %c0 : {T}\n%sum = arith.addi %i, %j : index\n"
    )
    deduped(function(CONSTANTS + JOINED + LENGTH + total + check("length", "eq", "sum", True), ARGUMENTS))


def test_equal_shapes_have_equal_ranks():
    ranks = f"%i = shape.rank %a : {S} -> index\n%j = shape.rank %b : {S} -> index\n"
    deduped(function("%w = E(a, b)\n" + ranks + check("i", "eq", "j", True)))
    deduped(function("%w = B(a, b)\n" + ranks + check("i", "eq", "j")))


@pytest.mark.parametrize(("count", "removed"), [("n", [4]), ("m", [])])
def test_a_reshape_check_of_unknown_length_implies_only_its_repeat(count, removed):
    reshapable = f'"mhlo.cstr_reshapable"(%{{}}, %a) : (index, {S}) -> !shape.witness'.format
    text = function(f"%w = {reshapable('n')}\nshape.assuming %w {{\n%v = {reshapable(count)}\n}}")
    assert [check.line for check in shapecheck.dedupe(text).removed] == removed


def test_a_guard_is_not_cited_beside_checks_that_imply_it():
    body = "%w = B(a, b)\n%r = broadcast(a, b)\n%v = E(a, c)\n%u = E(c, b)\n%t = E(r, a) // goes"
    assert deduped(function(body)).removed[0].because == (4, 5)


def test_a_check_that_fails_late_in_a_loop_has_an_input():
    loop = f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%power = %c1) -> index {{
      {check("power", "ne", "m")}%twice = arith.addi %power, %power : index
      scf.yield %twice : index
    }}"""
    body = CONSTANTS + check("m", "sgt", "c1") + loop
    values = deduped(function(body, "%m: index, %n: index")).kept[1].counterexample.values
    assert values["m"] in [2**i for i in range(1, min(values["n"], 63))]


def test_a_check_that_is_all_that_ends_a_loop_has_an_input():
    loop = f"""%r = scf.while (%i = %m) : (index) -> index {{
      %goes_on = arith.cmpi ne, %i, %n : index
      scf.condition(%goes_on) %i : index
    }} do {{
    ^body(%j: index):
      {check("j", "slt", "n")}%next = arith.addi %j, %c1 : index
      scf.yield %next : index
    }}"""
    values = deduped(function(CONSTANTS + loop, "%m: index, %n: index")).kept[0].counterexample.values
    assert values["m"] > values["n"]
