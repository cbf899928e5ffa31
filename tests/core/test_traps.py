"""Programs on which a plausible encoding gives the wrong verdict."""

import pytest

from tests.core.bodies import failing_input, is_proved, verified

LENGTH = "%n = tensor.dim %x, %c0 : $V\n"
ERROR = """%a = shape.const_shape [2] : $S
%b = shape.const_shape [3] : $S
%e = shape.broadcast %a, %b : $S, $S -> $S
"""


def test_a_zero_divisor_is_found_at_any_length():
    body = "%s = shape.shape_of %x : $U -> $E\n%q = arith.divui %s, %s : $E"
    assert failing_input(verified("%x: $U", body)) == {"x": [0]}
    body = LENGTH + "%z = tensor.splat %c0[%n] : $E\n%q = arith.divui %z, %z : $E"
    assert failing_input(verified("%x: $V", body)) == {"x": [1]}


def test_extent_tensors_are_followed_at_any_length():
    body = """%q = tensor.concat dim(0) %a, %b : ($E, $E) -> $E
    %t = shape.concat %a, %b : $E, $E -> $E
    %w = shape.cstr_eq %q, %t : $E, $E"""
    assert is_proved(verified("%a: $E, %b: $E", body))


def test_assuming_a_check_does_not_excuse_poison():
    body = '%v = arith.shli %c1, %n : index\n%p = arith.cmpi sgt, %v, %c0 : index\ncf.assert %p, "positive"'
    assert failing_input(verified("%n: index", body, assume="n >= 0", assume_checks=True))["n"] >= 64


def test_a_narrow_loop_variable_may_wrap():
    body = """%zero = arith.constant 0 : i8
    %step = arith.constant 100 : i8
    scf.for %i = %zero to %n step %step : i8 {
      %p = arith.cmpi sge, %i, %zero : i8
      cf.assert %p, "not negative"
    }"""
    assert failing_input(verified("%n: i8", body))["n"] > 100


def test_only_the_argument_that_reaches_a_shape_op_is_a_shape():
    body = """%no = arith.constant false
    %r:2 = scf.while (%u = %a, %v = %b) : ($E, $E) -> ($E, $E) {
      scf.condition(%no) %v, %u : $E, $E
    } do {
    ^bb0(%p: $E, %q: $E):
      scf.yield %q, %p : $E, $E
    }
    %k = shape.rank %r#0 : $E -> index
    %e = tensor.extract %a[%c0] : $E
    %t = tensor.empty(%e) : $V"""
    assert failing_input(verified("%a: $E, %b: $E", body, inputs={"a": "1"}))["a"] == [-1]


def test_an_assumption_on_a_later_dimension_covers_earlier_ops():
    assert is_proved(verified("%x: $V", "%e = tensor.extract %x[%c0] : $V\n" + LENGTH, assume="n > 0"))


def test_a_check_after_an_endless_loop_is_not_refuted():
    body = """%seven = arith.constant 7 : index
    %r = scf.while (%a = %c1) : (index) -> index {
      %more = arith.cmpi ne, %a, %c3 : index
      scf.condition(%more) %a : index
    } do {
    ^bb0(%b: index):
      %twice = arith.muli %b, %c2 : index
      %next = arith.remui %twice, %seven : index
      scf.yield %next : index
    }
    %no = arith.constant false
    cf.assert %no, "unreachable" """
    assert verified("", body).verdict != "refuted"


@pytest.mark.parametrize(("step", "shortest"), [("%a", 31), ("%two", 2**30)])
def test_an_overflow_in_a_loop_trips_a_check(step, shortest):
    body = f"""{LENGTH}%one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %one) -> i32 {{
      %b = arith.addi %a, {step} : i32
      scf.yield %b : i32
    }}
    %p = arith.cmpi sge, %r, %one : i32
    cf.assert %p, "positive" """
    assert failing_input(verified("%x: $V", body))["x"][0] >= shortest


def test_a_carried_index_stays_below_the_loop_variable():
    body = f"""{LENGTH}%r = scf.for %i = %c1 to %n step %c1 iter_args(%best = %c0) -> index {{
      %new = tensor.extract %x[%i] : $V
      %old = tensor.extract %x[%best] : $V
      %better = arith.cmpf ogt, %new, %old : f32
      %next = arith.select %better, %i, %best : index
      scf.yield %next : index
    }}"""
    assert is_proved(verified("%x: $V", body))


@pytest.mark.parametrize(
    ("op", "result"),
    [
        ("shape.rank %e : $S -> $Z", "$Z"),
        ("shape.get_extent %e, %c8 : $S, index -> $Z", "$Z"),
        ("shape.any %a, %e : $S, $S -> $S", "$S"),
        ("shape.meet %a, %e : $S, $S -> $S", "$S"),
        ("shape.max %e, %a : $S, $S -> $S", "$S"),
    ],
)
def test_an_error_fails_only_once_it_is_returned(op, result):
    assert is_proved(verified("", f"{ERROR}%r = {op}"))
    assert verified("", f"{ERROR}%r = {op}", result).verdict == "refuted"
