"""The condition that `requires` prints is judged by brute force in Python."""

import itertools
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import shapecheck
from shapecheck.analyses.dimension_names import dimension_names, input_shapes, input_values
from shapecheck.cli import run
from shapecheck.terms import evaluate
from tests.required import accepts, only
from tests.running import entry_of


def stated(*conditions, **options):
    """What an empty program requires under these assumptions on its sizes a, b and c."""
    return only(
        "func.func @f(%x: tensor<?x?x?xf32>) { return }", inputs="x: a, b, c", assume=conditions, **options
    )


def function(body, arguments="%x: tensor<?xf32>"):
    constants = "".join(f"%c{value} = arith.constant {value} : index\n" for value in (0, 1, 2, 3, 8, 100))
    size = "%n = tensor.dim %x, %c0 : tensor<?xf32>" if arguments.startswith("%x: tensor<?xf32>") else ""
    return f"func.func @f({arguments}) {{\n{constants}{size}\n{body}\nreturn\n}}"


# Short forms


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["a % 2 == 0", "a // 2 % 2 == 0", "2 * (a // 8) == a // 4"], "a % 8 == 0"),
        (["a % 2 == 0", "a % 3 == 0"], "a % 6 == 0"),
        (["(a + 1) // 2 == 4"], "7 <= a <= 8"),
        (["(a + 1) // 2 == 20 or (a + 1) // 2 == 1"], "1 <= a <= 2 or 39 <= a <= 40"),
        (["min(a, 70000) == a", "max(b - 3, 0) * c >= 1"], "a <= 70000 and b >= 4 and c >= 1"),
        (["min(c, a + b) == a + b"], "c >= a + b"),
        (["(a + 1) % 4 == 0"], "a % 4 == 3"),
        (["(a + 1) % 2 == 0"], "a % 2 == 1"),
        (["a >= 5", "a // 2 <= 2"], "a == 5"),
        (["a * b == 8 * (a // 8) * b"], "a % 8 == 0 or b == 0"),
        (["a // 2 == a // 8 * 4", "a >= 100"], "a >= 104 and a % 8 <= 1"),
        (["a % b == 0"], "b >= 1 and a % b == 0"),
        (["a // b >= 1"], "b != 0 and a // b >= 1"),
        (["a + b >= 0"], "True"),
    ],
)
def test_a_condition_is_as_short_as_a_person_would_write_it(conditions, expected):
    result = stated(*conditions)
    assert (result.requires, result.exact) == (expected, True)


def test_a_far_exception_that_no_sample_hits_is_kept():
    result = stated("(a - 1234567) * (a - 1234567) * (a % 4) >= a % 4 * 1", "a % 2 == 1")
    assert [accepts(result, a=a) for a in (1234565, 1234567, 1234569)] == [True, False, True]


def numbers(depth):
    leaves = st.sampled_from("aabbc") | st.integers(0, 9).map(str)
    if not depth:
        return leaves
    inner = numbers(depth - 1)
    forms = st.sampled_from(["({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} % {})", "min({}, {})"])
    by_constant = st.builds("({} {} {})".format, inner, st.sampled_from(["//", "%"]), st.integers(2, 8))
    choice = st.builds("({} if {} == 1 else {})".format, inner, inner, inner)
    return leaves | st.builds(str.format, forms, inner, inner) | by_constant | choice


comparisons = st.builds("{} {} {}".format, numbers(2), st.sampled_from(["==", "!=", "<=", ">"]), numbers(2))


@given(st.lists(comparisons | st.builds("{} or {}".format, comparisons, comparisons), min_size=1, max_size=3))
def test_the_printed_condition_agrees_with_python(conditions):
    try:
        result = stated(*conditions, budget=50_000)
    except shapecheck.InputError:
        assume(False)
    assert result.exact
    written = compile(" and ".join(f"({condition})" for condition in conditions), "written", "eval")
    printed = compile(result.requires, "printed", "eval")
    for sizes in itertools.product((0, 1, 2, 3, 4, 7, 8, 16, 21), repeat=3):
        names = dict(zip("abc", sizes))
        try:
            expected = eval(written, names)
        except ZeroDivisionError:
            expected = False
        assert eval(printed, names) == expected, (result.requires, sizes)


# Loops, branches and data

TILE = "%tile = tensor.extract_slice %x[%i] [8] [1] : tensor<?xf32> to tensor<8xf32>"
READ_Y = "%e = tensor.extract %y[%i] : tensor<?xf32>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"scf.for %i = %c0 to %n step %c8 {{ {TILE} }}", "x_0 % 8 == 0"),
        (f"scf.for %i = %c0 to %c100 step %c1 {{ {TILE} }}", "x_0 >= 107"),
        (f"scf.for %i = %c0 to %n step %c1 {{ {READ_Y} }}", "x_0 <= y_0"),
        (
            f"scf.for %j = %c0 to %n step %c1 {{ scf.for %i = %c0 to %j step %c1 {{ {READ_Y} }} }}",
            "x_0 <= y_0 + 1",
        ),
        (
            "scf.for %i = %c0 to %n step %c1 { %d = arith.subi %i, %c100 : index\n"
            "%q = arith.divsi %n, %d : index }",
            "x_0 <= 100",
        ),
        (
            f"%g = tensor.generate %n {{ ^bb0(%i: index): {READ_Y}\n tensor.yield %e : f32 }} : tensor<?xf32>",
            "x_0 <= y_0",
        ),
        (
            "%big = arith.cmpi sgt, %n, %c3 : index\n"
            f"scf.if %big {{ %i = arith.constant 0 : index\n {TILE} }}",
            "x_0 <= 3 or x_0 >= 8",
        ),
        ("%bad = tensor.extract %x[%n] : tensor<?xf32>", "False"),
        (
            "%a = tensor.cast %x : tensor<?xf32> to tensor<3xf32>\n%i = arith.constant 0 : index\n" + TILE,
            "False",
        ),
    ],
)
def test_control_flow(body, expected):
    result = only(function(body, "%x: tensor<?xf32>, %y: tensor<?xf32>"))
    assert (result.requires, result.exact) == (expected, True)


bounds = st.sampled_from(["c0", "c1", "c3", "n", "n", "m"])
index_ops = {"addi": "+", "subi": "-", "muli": "*", "remui": "%", "divui": "//"}


@given(
    bounds,
    bounds,
    st.sampled_from(["c1", "c2", "c3", "c8"]),
    st.sampled_from(list(index_ops)),
    st.sampled_from(["c2", "c3", "m"]),
    st.sampled_from(["c0", "c3", "m"]),
    st.sampled_from([("ne", "!="), ("slt", "<"), ("sge", ">=")]),
)
def test_a_loop_requires_what_running_it_does(start, stop, step, op, operand, mark, comparison):
    body = f"""%m = tensor.dim %y, %c0 : tensor<?xf32>
        scf.for %j = %{start} to %{stop} step %{step} {{
          %wanted = arith.cmpi {comparison[0]}, %j, %{mark} : index
          scf.if %wanted {{
            %i = arith.{op} %j, %{operand} : index
            {READ_Y}
          }}
        }}"""
    result = only(function(body, "%x: tensor<?xf32>, %y: tensor<?xf32>"), min_dim=1, budget=200_000)
    indices = (
        f"[j {index_ops[op]} {operand} for j in range({start}, {stop}, {step}) if j {comparison[1]} {mark}]"
    )
    for n, m in itertools.product((1, 2, 3, 4, 5, 9, 12, 25), repeat=2):
        read = eval(indices, {"n": n, "m": m, "c0": 0, "c1": 1, "c2": 2, "c3": 3, "c8": 8})
        runs, accepted = all(0 <= i < m for i in read), accepts(result, x_0=n, y_0=m)
        assert accepted == runs if result.exact else accepted >= runs, (result.requires, n, m)


def test_an_iteration_that_may_never_come_adds_nothing():
    result = only(
        function("""
        %end = scf.while (%i = %c0) : (index) -> index {
          %more = arith.cmpi ne, %i, %n : index
          scf.condition(%more) %i : index
        } do { ^bb0(%i: index):
          %e = tensor.extract %x[%i] : tensor<?xf32>
          %next = arith.addi %i, %c1 : index
          scf.yield %next : index
        }""")
    )
    assert result.requires == "True"


@pytest.mark.parametrize(
    ("unknown", "reason"),
    [
        ('"my.op"() : () -> ()', "my.op has no encoding"),
        ('scf.for %j = %c0 to %n step %c1 { "my.op"() : () -> () }', "my.op has no encoding"),
        (
            '%e = tensor.extract %x[%c0] : tensor<?xf32>\n%ok = arith.cmpf oeq, %e, %e : f32\ncf.assert %ok, "nan"',
            "depends on tensor data",
        ),
    ],
)
def test_what_cannot_be_followed_leaves_a_necessary_condition(unknown, reason):
    result = only(function(f"{unknown}\n%i = arith.constant 0 : index\n{TILE}"))
    assert (result.requires, result.exact) == ("x_0 >= 8", False)
    assert reason in result.findings[0].message


def test_a_program_that_never_runs_is_exact_whatever_else_it_holds():
    result = only(function('"my.op"() : () -> ()\n%bad = tensor.extract %x[%n] : tensor<?xf32>'))
    assert (result.requires, result.exact) == ("False", True)


def test_an_overflow_that_trips_a_check_is_part_of_the_condition():
    body = """%one = arith.constant 1 : i32
        %next = arith.addi %k, %one : i32
        %ok = arith.cmpi sgt, %next, %k : i32
        cf.assert %ok, "grows" """
    result = only(function(body, "%k: i32"))
    assert (result.requires, result.exact) == ("k <= 2147483646", True)


# Scalars, shapes and names


def test_scalars_and_shape_arguments():
    result = only(function("%e = tensor.extract %x[%k] : tensor<?xf32>", "%x: tensor<?xf32>, %k: index"))
    assert (result.requires, result.values) == ("0 <= k < x_0", {"k": "k"})
    check = "%w = shape.cstr_broadcastable %s, %t : !shape.shape, !shape.shape"
    assert only(function(check, "%s: !shape.shape, %t: !shape.shape")).requires == "broadcastable(s, t)"


def test_a_chain_of_broadcasts_is_stated_on_the_inputs():
    def add(result, left, right):
        return f"%{result} = chlo.broadcast_add %{left}, %{right} : ({vector}, {vector}) -> {vector}\n"

    vector = "tensor<?xf32>"
    body = add("ab", "a", "b") + add("abc", "ab", "c") + add("cd", "c", "d")
    result = only(function(body, ", ".join(f"%{name}: {vector}" for name in "abcd")))
    assert result.requires == "broadcastable([a_0], [b_0], [c_0]) and (c_0 == d_0 or c_0 == 1 or d_0 == 1)"


def test_a_rank_is_tested_before_an_axis_is_read():
    result = only(function("%c = tensor.cast %u : tensor<*xf32> to tensor<?x4xf32>", "%u: tensor<*xf32>"))
    assert result.exact and result.inputs == {"u": "u_shape"}
    shapes = [[], [4], [3, 4], [4, 3], [1, 3, 4]]
    assert [shape for shape in shapes if accepts(result, u_shape=shape)] == [[3, 4]]


def test_a_formula_for_a_dimension_leaves_no_symbol_of_its_own():
    result = only(function("%e = tensor.extract %x[%c100] : tensor<?xf32>"), inputs="x: 16*h + 1")
    assert (result.requires, result.inputs) == ("x_0 >= 113 and x_0 % 16 == 1", {"x": ["x_0"]})


def test_names_are_distinct_identifiers():
    entry = entry_of(function("", "%a: tensor<?x?xf32>, %a_0: index, %min: i32, %0: tensor<?xf32>, %if: i1"))
    names = dimension_names(entry)
    assert input_shapes(entry, names) == {"a": ["a_0_", "a_1"], "0": ["x0_0"]}
    assert input_values(entry, names) == {"a_0": "a_0", "min": "min_", "if": "if_"}


def test_the_condition_is_kept_as_a_term():
    result = stated("a % 4 == 0")
    (a,) = (unknown for unknown, name in result.names.items() if name == "a")
    assert [size for size in range(9) if evaluate(result.condition, {a: size})] == [0, 4, 8]


# Ties and cases


def test_only_an_unconditional_assertion_gives_two_dimensions_one_name():
    sizes = """%n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
      %m = stablehlo.get_dimension_size %y, dim = 0 : (tensor<?xf32>) -> tensor<i32>
      %same = stablehlo.compare EQ, %n, %m : (tensor<i32>, tensor<i32>) -> tensor<i1>"""
    check = "stablehlo.custom_call @shape_assertion(%same) {has_side_effect = true} : (tensor<i1>) -> ()"
    arms = f'"stablehlo.if"(%p) ({{ {check} stablehlo.return }}, {{ stablehlo.return }}) : (tensor<i1>) -> ()'
    header = "func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>, %p: tensor<i1>)"
    always, sometimes = (only(f"{header} {{ {sizes}\n{body}\nreturn }}") for body in (check, arms))
    assert (always.inputs["y"], always.requires) == (["x_0"], "True")
    assert sometimes.inputs["y"] == ["y_0"]
    assert [accepts(sometimes, x_0=1, y_0=2, p=p) for p in (0, 1)] == [True, False]


def test_a_reshape_with_a_wildcard_is_stated_by_cases():
    check = "%w = mhlo.cstr_reshapable %n, %s : index, tensor<2xi32>"
    result = only(function(check, "%x: tensor<?xf32>, %s: tensor<2xi32>"))
    assert result.exact and " if " not in result.requires and len(result.requires) < 200
    for count, *target in itertools.product(range(7), range(-2, 7), range(-2, 7)):
        low, high = sorted(target)
        fits = low * high == count if low >= 0 else low == -1 < high and (high == 0 or count % high == 0)
        assert accepts(result, x_0=count, s_0=target[0], s_1=target[1]) == fits


def test_a_long_broadcast_gives_way_to_two_short_alternatives():
    body = """%c4 = arith.constant 4 : index
      %tripled = arith.muli %n, %c3 : index
      %down = arith.divui %tripled, %c4 : index
      %scaled = arith.muli %down, %c4 : index
      %up = arith.divui %scaled, %c3 : index
      %a = tensor.from_elements %n : tensor<1xindex>
      %b = tensor.from_elements %up : tensor<1xindex>
      %w = shape.cstr_broadcastable %a, %b : tensor<1xindex>, tensor<1xindex>"""
    assert (
        only(function(body), assume="x.shape[0] >= 2").requires == "x_0 >= 2 and (x_0 == 2 or x_0 % 4 == 0)"
    )


# The command


def test_each_part_names_its_op(tmp_path, capsys):
    body = (
        f"scf.for %i = %c0 to %n step %c8 {{\n{TILE} }}\n%z = tensor.cast %y : tensor<?xf32> to tensor<4xf32>"
    )
    (file := tmp_path / "tiles.mlir").write_text(function(body, "%x: tensor<?xf32>, %y: tensor<?xf32>"))
    assert run(["requires", str(file), "--format", "json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert result["inputs"] == {"x": ["x_0"], "y": ["y_0"]}
    assert [
        (p["requires"], c["op"], c["line"], c["example"]) for p in result["parts"] for c in p["causes"]
    ] == [
        ("x_0 % 8 == 0", "tensor.extract_slice", 10, {"x_0": 1}),
        ("y_0 == 4", "tensor.cast", 11, {"y_0": 1}),
    ]
    assert run(["requires", str(file)]) == 0
    assert (
        "x_0 % 8 == 0\n  for tensor.extract_slice on line 10\n    with x_0 = 1: " in capsys.readouterr().out
    )


def test_exit_statuses(tmp_path, capsys):
    (file := tmp_path / "f.mlir").write_text(function('"my.op"() : () -> ()'))
    assert run(["requires", str(file)]) == 3
    assert "not exact" in capsys.readouterr().out
    assert run(["requires", str(file), "--trust-op", "my.op"]) == 0
    assert run(["requires", str(file), "--assume", "x.shape[0] < 0"]) == 2
