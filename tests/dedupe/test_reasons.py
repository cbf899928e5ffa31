"""Why a check goes, and what a kept one catches."""

from itertools import product
from random import Random

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import shapecheck
from tests.dedupe.programs import broadcast, broadcastable, random_program
from tests.dedupe.writing import deduped, function


@pytest.mark.parametrize(
    ("body", "because"),
    [
        ("%u = E(a, b)\n%x = B(a, c)\n%v = E(b, c)\n%w = E(a, c) // goes", (2, 4)),
        ("%u = B(a, b)\n%r = broadcast(a, b)\n%w = B(r, a) // goes", (2,)),
        ("%u = B(a, b)\n%r = broadcast(a, b)\n%v = B(r, c)\n%w = B(c, r) // goes", (4,)),
        ("%u = B(a, b)\n%r = broadcast(a, b)\n%v = B(r, c)\n%w = B(b, c) // goes", (2, 4)),
        ("%u = B(a, b)\n%r = broadcast(a, b)\n%w = E(r, r) // goes", ()),
        ("%u = B(a, b) // goes\n%v = E(a, b)\n%w = shape.assuming_all %u, %v", (3,)),
    ],
)
def test_a_reason_cites_just_the_checks_that_it_needs(body, because):
    assert deduped(function(body)).removed[0].because == because


def test_a_reason_names_branches_and_assumptions():
    body = """
        %x = arith.cmpi slt, %m, %n : index
        cf.assert %x, "ordered"
        scf.if %p {
          %c1 = arith.constant 1 : index
          %y = arith.cmpi sgt, %n, %c1 : index
          %z = arith.andi %y, %p : i1
          cf.assert %z, "both" // goes
        }"""
    (removed,) = deduped(function(body), assume=["m >= 1", "q"]).removed
    assert (
        removed.reason
        == "it follows from the check on line 3, the assumption 'm >= 1' and the branch on line 4"
    )


def verdict_of(script):
    solver = z3.Solver()
    solver.set("timeout", 10_000)
    solver.from_string(script)
    return str(solver.check())


def test_certificates_are_unsat():
    results = [shapecheck.dedupe(random_program(Random(seed)).text, certificates=True) for seed in range(12)]
    verdicts = [verdict_of(check.certificate) for result in results for check in result.removed]
    assert set(verdicts) == {"unsat"}


def test_a_certificate_needs_its_fact():
    body = """
        %x = arith.cmpi slt, %m, %n : index
        cf.assert %x, "less"
        %y = arith.cmpi ne, %m, %n : index
        cf.assert %y, "unequal" // goes"""
    lines = deduped(function(body), certificates=True).removed[0].certificate.splitlines()
    cited = next(n for n in range(lines.index("; the check on line 3"), len(lines)) if lines[n][0] == "(")
    assert verdict_of("\n".join(lines)) == "unsat"
    assert verdict_of("\n".join(lines[:cited] + lines[cited + 1 :])) == "sat"


def test_a_kept_check_says_when_no_input_is_its_alone():
    weaker, stronger = deduped(function("%u = B(a, b)\n%v = E(a, b)")).kept
    assert (weaker.only, stronger.only) == (False, True)
    assert "later checks catch whatever it does" in weaker.reason
    values = stronger.counterexample.values
    assert broadcastable(values["a"], values["b"]) and values["a"] != values["b"]


def test_no_input_is_made_up_for_an_unknown_result():
    (kept,) = deduped(function('%x = "my.read"() : () -> i1\ncf.assert %x, "x"')).kept
    assert kept.counterexample is None
    assert "my.read on line 2" in kept.reason


def broadcast_network(random, arguments, steps):
    """The text, and the two operands of each step, whose result may be an operand of later ones."""
    ranks = {f"t{n}": random.randint(1, 3) for n in range(arguments)}
    header = ", ".join(f"%{name}: tensor<{'?x' * rank}f32>" for name, rank in ranks.items())
    lines = [
        f"%s{t} = shape.shape_of %{t} : tensor<{'?x' * r}f32> -> tensor<{r}xindex>" for t, r in ranks.items()
    ]
    ranks, operands = {f"s{name}": rank for name, rank in ranks.items()}, {}
    for step in range(steps):
        near = random.randrange(len(ranks))
        left, right = operands[f"r{step}"] = random.choices(list(ranks)[max(near - 3, 0) : near + 3], k=2)
        typed = f"%{left}, %{right} : tensor<{ranks[left]}xindex>, tensor<{ranks[right]}xindex>"
        rank = ranks[f"r{step}"] = max(ranks[left], ranks[right])
        lines.append(
            f"shape.cstr_broadcastable {typed} %r{step} = shape.broadcast {typed} -> tensor<{rank}xindex>"
        )
    return function("\n".join(lines), header), operands


@pytest.mark.parametrize(("arguments", "steps"), [(5, 30), (200, 300)])
def test_each_input_of_a_broadcast_network_is_caught_as_reported(arguments, steps):
    text, operands = broadcast_network(Random(1), arguments, steps)
    result = shapecheck.dedupe(text)
    kept = {check.line for check in result.kept}
    assert {check.base is not None for check in result.kept} == {arguments == 200}
    for check in result.kept:
        sizes = (check.base.shapes if check.base else {}) | check.counterexample.shapes
        shapes, catching = {f"s{name}": shape for name, shape in sizes.items()}, []
        for line, (name, pair) in enumerate(operands.items(), arguments + 2):
            catching += [] if broadcastable(*map(shapes.get, pair)) else [line]
            shapes[name] = broadcast(*map(shapes.get, pair))
        assert catching[0] == check.line
        assert not check.only or kept.intersection(catching) == {check.line}


@settings(max_examples=settings().max_examples // 2)
@given(
    st.lists(
        st.tuples(st.booleans(), st.lists(st.integers(0, 4), min_size=2, max_size=3)), min_size=1, max_size=9
    ),
    st.sampled_from(["tensor<?xindex>", "tensor<1xindex>"]),
)
def test_broadcast_and_equality_checks_agree_with_exhaustive_search(checks, type):
    lines = [
        f"shape.cstr_{'eq' if is_equality else 'broadcastable'} {', '.join(f'%s{n}' for n in operands)}"
        f" : {', '.join([type] * len(operands))}"
        for is_equality, operands in checks
    ]
    result = shapecheck.dedupe(function("\n".join(lines), ", ".join(f"%s{n}: {type}" for n in range(5))))

    def failing(shapes):
        holds = [
            all(shapes[n] == shapes[operands[0]] for n in operands)
            if is_equality
            else broadcastable(*(shapes[n] for n in operands))
            for is_equality, operands in checks
        ]
        return frozenset(line for line, passes in enumerate(holds, 2) if not passes)

    failures = {failing(shapes) for shapes in product([[1], [2], [3]], repeat=5)} - {frozenset()}
    kept = {min(lines) for lines in failures}
    assert {check.line for check in result.kept} == kept
    for check in result.removed:
        caught_by = [lines.intersection(check.because) for lines in failures if check.line in lines]
        assert all(caught_by) and all({line} in caught_by for line in check.because)
    for check in result.kept:
        catching = failing([check.counterexample.values.get(f"s{n}") for n in range(5)]) & kept
        assert min(catching) == check.line
        assert (
            check.only
            == (catching == {check.line})
            == any(lines & kept == {check.line} for lines in failures)
        )


def test_an_empty_tensor_is_preferred_to_one_that_overflows():
    body = """
        %c0 = arith.constant 0 : index
        %one = arith.constant 1 : i32
        %d = tensor.dim %t, %c0 : tensor<?xf32>
        %narrow = arith.index_cast %d : index to i32
        %x = arith.cmpi sge, %narrow, %one : i32
        cf.assert %x, "not empty" """
    assert deduped(function(body, "%t: tensor<?xf32>")).kept[0].counterexample.shapes == {"t": [0]}
