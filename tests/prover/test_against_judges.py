"""On random facts and claims, plain Python, plain Z3 and cvc5 never contradict the prover."""

from itertools import pairwise
from unittest.mock import patch

import pytest
import z3
from hypothesis import given, settings

from shapecheck import terms as t
from shapecheck.prover import Prover, script, search
from tests.terms.expressions import PYTHON, TERMS, Generator, plain_values, randoms, read, z3_functions

BUDGET = 100_000


class Problem:
    """Facts that one point satisfies, and a claim that holds at several, so that many claims are true."""

    def __init__(self, random, shapes=False):
        self.generator = generator = Generator(random, shapes)
        self.unknowns = generator.unknowns()
        points = [generator.point(self.unknowns) for _ in range(120)]
        self.facts = []
        for _ in range(random.randint(0, 3)):
            fact = generator.condition(random.randint(0, 2))
            fact = fact if read(fact, PYTHON, points[0][0]) else f"not_({fact})"
            points = [point for point in points if read(fact, PYTHON, point[0])]
            self.facts.append(fact)
        self.points = points
        for _ in range(20):
            self.claim = generator.condition(random.randint(1, 2 if shapes else 3))
            if self.term(self.claim) is not True and all(read(self.claim, PYTHON, v) for v, _ in points[:5]):
                break

    def term(self, text):
        return read(text, TERMS, self.unknowns)

    def prover(self, facts=None):
        prover = Prover(BUDGET)
        for fact in self.facts if facts is None else facts:
            prover.assume(self.term(fact), fact)
        return prover

    def __repr__(self):
        ranges = {name: (unknown.low, unknown.high) for name, unknown in self.unknowns.items()}
        return f"{self.facts} => {self.claim} with {ranges}"


@pytest.mark.parametrize("shapes", [False, True])
@given(randoms)
def test_verdicts_and_counterexamples_agree_with_python(shapes, random):
    # A low limit makes a few facts take the path that is meant for thousands.
    with patch.object(search, "_NEARBY", random.choice([1, 48])):
        check_against_python(Problem(random, shapes))


def check_against_python(problem):
    prover, claim = problem.prover(), problem.term(problem.claim)
    obvious, verdict = prover.obviously(claim), prover.decide(claim).verdict
    assert prover.consistent() is not False, problem
    if obvious or verdict == "proved":
        assert all(read(problem.claim, PYTHON, values) for values, _ in problem.points), problem
    elif verdict == "refuted" and prover.consistent():
        values = plain_values(problem.unknowns, prover.counterexample(claim))
        assert all(read(fact, PYTHON, values) for fact in problem.facts), (problem, values)
        assert not read(problem.claim, PYTHON, values), (problem, values)


@pytest.mark.parametrize("shapes", [False, True])
@given(randoms)
def test_simplifying_keeps_the_value_where_the_facts_hold(shapes, random):
    problem = Problem(random, shapes)
    prover = problem.prover()
    for text in (problem.claim, problem.generator.integer(3), problem.generator.integer(2)):
        simplified = prover.simplify(problem.term(text))
        assert t.symbols_of(simplified) <= set(problem.points[0][1])
        for values, model in problem.points[:15]:
            assert t.evaluate(simplified, model) == read(text, PYTHON, values), (problem, text, values)


@given(randoms)
def test_plain_z3_finds_no_counterexample_to_a_proof(random):
    problem = Problem(random)
    prover, claim = problem.prover(), problem.term(problem.claim)
    if not prover.proves(claim):
        return
    functions, symbols = z3_functions(z3), {name: z3.Int(name) for name in problem.unknowns}
    solver = z3.SimpleSolver()
    solver.set("rlimit", BUDGET, "timeout", 300, "arith.nl.nra", False)
    for name, unknown in problem.unknowns.items():
        solver.add(unknown.low is None or symbols[name] >= unknown.low)
        solver.add(unknown.high is None or symbols[name] <= unknown.high)
    solver.add(*[read(fact, functions, symbols) for fact in prover.needed(claim)])
    assert solver.check(z3.Not(read(problem.claim, functions, symbols))) != z3.sat, problem


@given(randoms)
def test_scopes_leave_no_trace(random):
    problem = Problem(random)
    prover, claim = problem.prover(problem.facts[:1]), problem.term(problem.claim)
    for fact in problem.facts[1:]:
        with prover.scope():
            prover.assume(problem.term(problem.generator.condition(1)))
            prover.simplify(claim)
            with prover.scope():
                prover.assume(claim)
                assert prover.proves(claim)
            prover.counterexample(claim)
        prover.push()
        prover.assume(problem.term(fact))
    verdicts = {prover.decide(claim).verdict, problem.prover().decide(claim).verdict}
    assert verdicts != {"proved", "refuted"}, problem


def cvc5_answer(text):
    cvc5 = pytest.importorskip("cvc5")
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("tlimit-per", "100")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "claim")
    output = ""
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, parser.getSymbolManager())
    assert "error" not in output
    return output.split()[0]


@pytest.mark.parametrize("shapes", [False, True])
@settings(max_examples=settings().max_examples // 3)
@given(randoms)
def test_cvc5_never_contradicts_the_export(shapes, random):
    problem = Problem(random, shapes)
    claim = problem.term(problem.claim)
    answer = cvc5_answer(script([(problem.term(fact), fact) for fact in problem.facts], claim, "random"))
    assert (problem.prover().decide(claim).verdict, answer) not in [
        ("proved", "sat"),
        ("refuted", "unsat"),
    ], problem


def test_names_and_comments_stay_text():
    names = ["x|y", "x\\y", "x_y", "div", "and", "größe", "a\n(assert false)", ""]
    symbols = [t.symbol(name, 0) for name in names] + [t.symbol("div", 1)]
    hostile = "line\n(assert false)\r(assert false)\x0b(assert false)"
    distinct = t.and_(*[t.lt(a, b) for a, b in pairwise(symbols)])
    assert cvc5_answer(script([(distinct, hostile)], t.le(symbols[0], 5), hostile)) == "sat"
    assert cvc5_answer(script([(distinct, hostile)], t.ge(symbols[-1], 8), hostile)) == "unsat"


def test_cvc5_proves_an_exported_law_for_every_rank():
    a, b = t.shape_symbol("a"), t.shape_symbol("b")
    commutes = t.same_shape(t.broadcast(a, b), t.broadcast(b, a))
    assert cvc5_answer(script([(t.broadcastable(a, b), "checked")], commutes, "commutes")) == "unsat"


def test_an_element_count_under_a_quantifier_is_exported_with_its_meaning():
    s = t.shape_symbol("s")
    tails = t.every_position(
        t.rank(s), lambda p: t.le(t.element_count(t.take_back(s, p // 2 + 1)), t.extent_from_back(s, p // 2))
    )
    assert cvc5_answer(script([(t.eq(t.rank(s), 1), "rank")], tails, "tails")) in ("unsat", "unknown")
