import pytest

from tests.core.bodies import failing_input, is_proved, verified

GROWS = """%one = arith.constant 1 : {0}
%next = arith.addi %n, %one : {0}
%grows = arith.cmpi sgt, %next, %n : {0}
cf.assert %grows, "grows" """

SQUARE = """%square = arith.muli %n, %n : i32
%size = arith.index_cast %square : i32 to index
%t = tensor.empty(%size) : $V"""


@pytest.mark.parametrize(("type", "largest"), [("i8", 127), ("i32", 2**31 - 1), ("index", 2**63 - 1)])
def test_overflow_that_trips_a_check_refutes(type, largest):
    assert failing_input(verified(f"%n: {type}", GROWS.format(type))) == {"n": largest}


def test_overflow_that_reaches_a_hidden_check_refutes():
    body = """%zero = arith.constant 0 : i32
    %n = tensor.dim %x, %c0 : $V
    %wide = arith.muli %n, %c2 : index
    %narrow = arith.index_cast %wide : index to i32
    %negative = arith.cmpi slt, %narrow, %zero : i32
    scf.if %negative {
      %false = arith.constant false
      cf.assert %false, "too long"
    }"""
    assert failing_input(verified("%x: $V", body)) == {"x": [2**30]}


def test_another_failure_that_needs_overflow_is_a_limit():
    verification = verified("%n: i32", SQUARE)
    assert verification.verdict == "proved"
    assert [abs(limit.counterexample.values["n"]) for limit in verification.limits] == [46341]
    assert abs(failing_input(verified("%n: i32", SQUARE, overflow="error"))["n"]) == 46341
    assert is_proved(verified("%n: i32", SQUARE, assume="0 <= n <= 46340"))


def test_harmless_overflow_is_not_reported():
    assert is_proved(verified("%a: i32, %b: i32", "%r = arith.muli %a, %b : i32", "i32"))


def test_an_unrelated_overflow_does_not_hide_a_failure():
    body = """%big = arith.constant 2147483647 : i32
    %hash = arith.muli %big, %big : i32
    %t = tensor.cast %x : $V to tensor<1xf32>"""
    assert failing_input(verified("%x: $V", body)) == {"x": [2]}


def test_the_smallest_integer_cannot_be_divided_by_minus_one():
    divide = "%q = arith.divsi %a, %b : i8"
    assert failing_input(verified("%a: i8, %b: i8", divide))["b"] == 0
    assert failing_input(verified("%a: i8, %b: i8", divide, assume="b != 0")) == {"a": -128, "b": -1}


def test_select_ignores_poison_in_the_other_arm():
    body = """%width = arith.constant 8 : i8
    %shifted = arith.shrui %a, %n : i8
    %fits = arith.cmpi ult, %n, %width : i8
    %r = arith.select %fits, {} : i8"""
    assert is_proved(verified("%a: i8, %n: i8", body.format("%shifted, %a"), "i8"))
    assert failing_input(verified("%a: i8, %n: i8", body.format("%a, %shifted"), "i8"))["n"] not in range(8)


def test_a_mask_rounds_down():
    body = "%mask = arith.constant -8 : index\n%r = arith.andi %n, %mask : index"
    assert is_proved(verified("%n: index", body, "index", prove="r == n // 8 * 8"))


def test_an_estimated_result_is_still_refuted_by_running_it():
    body = '%both = arith.andi %a, %b : i32\n%ok = arith.cmpi eq, %both, %a : i32\ncf.assert %ok, "subset"'
    given = failing_input(verified("%a: i32, %b: i32", body))
    assert given["a"] & given["b"] != given["a"]


def test_affine_division_needs_a_positive_divisor():
    body = "%r = affine.apply affine_map<()[a, b] -> (a ceildiv b)>()[%a, %b]"
    assert failing_input(verified("%a: index, %b: index", body, "index"))["b"] <= 0
    assert is_proved(
        verified("%a: index, %b: index", body, "index", assume="b == 2", prove="r == (a + 1) // 2")
    )


def test_math_keeps_shapes_and_follows_integers():
    assert is_proved(verified("%x: $M", "%r = math.exp %x : $M", "$M", prove="r.shape == x.shape"))
    given = failing_input(verified("%x: $V, %y: $V", "%r = math.powf %x, %y : $V"))
    assert given["x"] != given["y"]
    body = "%a = math.absi %n : i32\n%two = arith.constant 2 : i32\n%r = math.ipowi %a, %two : i32"
    assert is_proved(verified("%n: i32", body, "i32", assume="-99 < n < 99", prove="r == n * n"))


def test_an_unrelated_overflow_does_not_hide_a_doubt():
    body = """%big = arith.constant 2147483647 : i32
    %hash = arith.muli %big, %big : i32
    %i = arith.fptosi %e : f32 to i32
    %n = arith.index_cast %i : i32 to index
    %t = tensor.empty(%n) : $V"""
    assert verified("%e: f32", body).verdict == "unknown"
