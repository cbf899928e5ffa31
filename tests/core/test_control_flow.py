import shapecheck
from tests.core.bodies import failing_input, is_proved, reason, verified

FIRST = """func.func private @first(%t: $V) -> f32 {
  %zero = arith.constant 0 : index
  %e = tensor.extract %t[%zero] : $V
  return %e : f32
}"""
LENGTH = "%n = tensor.dim %x, %c0 : $V\n"


def test_each_call_has_its_own_shapes():
    body = "%a = call @first(%x) : ($V) -> f32\n%b = call @first(%y) : ($V) -> f32"
    verification = verified("%x: $V, %y: $V", body, others=FIRST, assume="x.size > 0")
    assert failing_input(verification) == {"x": [1], "y": [0]}
    assert [place.line for place in verification.findings[0].calls] == [9]


def test_two_calls_on_data_give_different_results():
    others = """func.func private @size(%e: f32) -> i32 {
      %n = arith.fptosi %e : f32 to i32
      return %n : i32
    }"""
    body = """%m = call @size(%a) : (f32) -> i32
    %n = call @size(%b) : (f32) -> i32
    %same = arith.cmpi eq, %m, %n : i32
    cf.assert %same, "same" """
    assert "tensor data" in reason(verified("%a: f32, %b: f32", body, others=others))


def test_recursion_declarations_and_branches_are_unknown():
    assert "@f is recursive" in reason(verified("", "call @f() : () -> ()"))
    declared = {"arguments": "", "body": "call @g() : () -> ()", "others": "func.func private @g()"}
    assert "only declared" in reason(verified(**declared))
    assert is_proved(verified(**declared, trust_ops="@g"))
    assert "unstructured" in reason(verified("", "cf.br ^next\n^next:"))


def test_facts_stay_in_their_branch():
    guarded = (
        LENGTH
        + "%some = arith.cmpi sgt, %n, %c0 : index\nscf.if %some {\n%e = tensor.extract %x[%c0] : $V\n}"
    )
    assert is_proved(verified("%x: $V", guarded))
    assert failing_input(verified("%x: $V", guarded + "\n%g = tensor.extract %x[%c0] : $V")) == {"x": [0]}


def test_a_check_in_one_branch_does_not_guard_what_follows():
    body = (
        LENGTH
        + """%some = arith.cmpi sgt, %n, %c0 : index
    scf.if %flag {
      cf.assert %some, "not empty"
    }
    %e = tensor.extract %x[%c0] : $V"""
    )
    assert failing_input(verified("%x: $V, %flag: i1", body, assume_checks=True)) == {"x": [0], "flag": False}


def test_branches_may_give_different_ranks():
    body = """%r = scf.if %flag -> $U {
      %a = tensor.cast %x : $V to $U
      scf.yield %a : $U
    } else {
      %b = tensor.cast %y : $M to $U
      scf.yield %b : $U
    }"""
    assert is_proved(verified("%x: $V, %y: $M, %flag: i1", body, "$U", prove="r.ndim == (1 if flag else 2)"))


def test_the_loop_variable_has_its_range_and_step():
    body = (
        LENGTH
        + "scf.for %i = %c0 to %n step %c8 {\n%t = tensor.extract_slice %x[%i] [8] [1] : $V to tensor<8xf32>\n}"
    )
    assert failing_input(verified("%x: $V", body)) == {"x": [1]}
    assert is_proved(verified("%x: $V", body, assume="x.size % 8 == 0", prove="i % 8 == 0 and i < n"))


GROW = (
    LENGTH
    + """%r = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %y) -> $V {{
  %next = tensor.concat dim(0) %so_far, {} : ($V, $V) -> $V
  scf.yield %next : $V
}}"""
)


def test_a_shape_that_grows_steadily_is_known_exactly():
    assert is_proved(verified("%x: $V, %y: $V", GROW.format("%y"), "$V", prove="r.size == (n + 1) * y.size"))


def test_a_shape_that_doubles_keeps_its_bounds_and_is_never_guessed():
    doubling = GROW.format("%so_far")
    assert is_proved(verified("%x: $V, %y: $V", doubling, "$V", prove="r.size >= y.size"))
    given = failing_input(verified("%x: $V, %y: $V", doubling, "$V", prove="r.size <= 16 * y.size"))
    assert given["x"][0] > 4 and given["y"][0] > 0
    assert "iterations" in reason(
        verified("%x: $V, %y: $V", doubling, "$V", prove="r.size != 3 * y.size + 1 or y.size == 0")
    )


def test_a_failure_in_a_late_iteration_is_replayed():
    body = "%n = arith.constant 5000001 : index\nscf.for %i = %c0 to %n step %c1 {\n%e = tensor.extract %x[%i] : tensor<5000000xf32>\n}"
    assert "index 5000000 is outside" in verified("%x: tensor<5000000xf32>", body).findings[0].message


WHILE = (
    LENGTH
    + """%r = scf.while (%i = %c0) : (index) -> index {{
  %more = arith.cmpi {}, %i, %n : index
  scf.condition(%more) %i : index
}} do {{
^bb0(%j: index):
  %e = tensor.extract %x[%j] : $V
  %next = arith.addi %j, %c2 : index
  scf.yield %next : index
}}"""
)


def test_while_counts_its_trips():
    assert is_proved(verified("%x: $V", WHILE.format("slt"), "index", prove="r == n + n % 2"))
    assert failing_input(verified("%x: $V", WHILE.format("sle"), "index")) == {"x": [2]}
    assert failing_input(verified("%x: $V", WHILE.format("ne"), "index")) == {"x": [1]}


def test_nothing_after_an_endless_loop_is_a_counterexample():
    body = """scf.while : () -> () {
      %true = arith.constant true
      scf.condition(%true)
    } do {
      scf.yield
    }
    %t = tensor.cast %x : $V to tensor<1xf32>"""
    assert is_proved(verified("%x: $V", body))


def test_an_op_without_an_encoding():
    opaque = '%y = "mine.op"(%x) : ($V) -> $V\n'
    assert "mine.op has no encoding" in reason(verified("%x: $V", opaque))
    assert is_proved(verified("%x: $V", opaque, trust_ops="mine.op"))
    tainted = opaque + "%e = tensor.extract %y[%c0] : $V"
    assert "result of mine.op" in reason(verified("%x: $V", tainted, trust_ops="mine.op"))
    assert failing_input(verified("%x: $V", opaque + "%e = tensor.extract %x[%c0] : $V")) == {"x": [0]}
    unreachable = LENGTH + f"%never = arith.cmpi slt, %n, %c0 : index\nscf.if %never {{\n{opaque}}}"
    assert is_proved(verified("%x: $V", unreachable))


def test_the_region_of_a_trusted_op_is_still_checked():
    body = '"mine.op"() ({\n%e = tensor.extract %x[%c0] : $V\n"mine.yield"() : () -> ()\n}) : () -> ()'
    assert verified("%x: $V", body, trust_ops="mine.op").verdict == "unknown"
    assert is_proved(verified("%x: $V", body, trust_ops="mine.op", assume="x.size > 0"))


def call_tree(leaf, level):
    """Thirty functions, each of which calls the one below it twice."""
    bodies = [leaf] + [level.replace("@below", f"@level{depth}") for depth in range(30)]
    head = "func.func private @level{}(%x: $V, %flag: i1) -> $V {{\n{}\nreturn %r : $V\n}}\n"
    return "".join(head.format(depth, body) for depth, body in enumerate(bodies))


CALL_TOP = "%r = call @level30(%x, %flag) : ($V, i1) -> $V"
ONE_LONGER = (
    "%one = tensor.empty() : tensor<1xf32>\n%r = tensor.concat dim(0) %x, %one : ($V, tensor<1xf32>) -> $V"
)
IN_A_ROW = (
    "%y = func.call @below(%x, %flag) : ($V, i1) -> $V\n%r = func.call @below(%y, %flag) : ($V, i1) -> $V"
)
IN_BRANCHES = """%r = scf.if %flag -> $V {
  %y = func.call @below(%x, %flag) : ($V, i1) -> $V
  scf.yield %y : $V
} else {
  %y = func.call @below(%x, %flag) : ($V, i1) -> $V
  scf.yield %y : $V
}"""


def test_a_call_tree_that_doubles_is_summarised():
    arguments, in_a_row = "%x: $V, %flag: i1", call_tree(ONE_LONGER, IN_A_ROW)
    assert is_proved(verified(arguments, CALL_TOP, "$V", in_a_row, prove="r.size == x.size + 2**30"))
    assert failing_input(verified(arguments, CALL_TOP, "$V", in_a_row, prove="r.size < 2**30 + 5"))["x"] == [
        5
    ]
    assert is_proved(
        verified(arguments, CALL_TOP, "$V", call_tree(ONE_LONGER, IN_BRANCHES), prove="r.size > 0")
    )


def test_a_function_that_can_fail_is_never_summarised():
    others = """func.func private @step(%x: $V) -> $V {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c0 : $V
      %m = arith.subi %n, %c1 : index
      %r = tensor.empty(%m) : $V
      return %r : $V
    }"""
    body = "".join(f"%x{i + 1} = call @step(%x{i}) : ($V) -> $V\n" for i in range(60))
    assert failing_input(verified("%x0: $V", body, others=others, assume="x0.size >= 59")) == {"x0": [59]}


def test_forall_checks_every_tile():
    body = (
        LENGTH
        + """%r = scf.forall (%i) = (0) to (%n) step (4) shared_outs(%out = %x) -> $V {
      %tile = tensor.empty() : tensor<4xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %tile into %out[%i] [4] [1] : tensor<4xf32> into $V
      }
    }"""
    )
    assert failing_input(verified("%x: $V", body, "$V", assume="x.size > 8")) == {"x": [9]}
    assert is_proved(verified("%x: $V", body, "$V", assume="x.size % 4 == 0", prove="r.shape == x.shape"))


def test_a_call_tree_that_may_overflow_is_summarised_too():
    head = "func.func private @level{}(%n: index) -> index {{\n{}\nreturn %r : index\n}}\n"
    twice = "%m = call @level{0}(%n) : (index) -> index\n%r = call @level{0}(%m) : (index) -> index"
    bodies = [
        "%one = arith.constant 1 : index\n%r = arith.addi %n, %one : index",
        *map(twice.format, range(30)),
    ]
    others = "".join(head.format(depth, body) for depth, body in enumerate(bodies))
    assert is_proved(verified("%n: index", "%r = call @level30(%n) : (index) -> index", "index", others))


def test_a_foreign_terminator_is_not_taken_for_a_return():
    assert "mine.return ends a block" in reason(
        shapecheck.verify('func.func @f() {\n"mine.return"() : () -> ()\n}')
    )
    body = 'scf.if %flag {\n"mine.yield"() : () -> ()\n}'
    assert "mine.yield ends a block" in reason(verified("%flag: i1", body))
