"""`prove` beside plain Z3, on the corpus's claims and on the hard ones of the tests."""

import ast
import operator
import os
import statistics
import sys
import time

import z3
from timing import CORPUS, ROOT, Row, print_rows

import shapecheck

sys.path.append(str(ROOT))
from tests.prover.claims import corpus_claims, hard_claims

Z3_MILLISECONDS = 2000


def _floored(divide, negated):
    """SMT division floors only for a positive divisor."""

    def function(a, b):
        if z3.is_int_value(b):
            return divide(a, b) if b.as_long() > 0 else negated(divide(-a, -b))
        return z3.If(b > 0, divide(a, b), negated(divide(-a, -b)))

    return function


_FUNCTIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: _floored(operator.truediv, lambda x: x),
    ast.Mod: _floored(operator.mod, operator.neg),
    ast.USub: operator.neg,
    ast.Not: z3.Not,
    ast.And: z3.And,
    ast.Or: z3.Or,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    "min": lambda a, b: z3.If(a <= b, a, b),
    "max": lambda a, b: z3.If(a >= b, a, b),
}


def _encoded(node, symbols):
    match node:
        case ast.Constant(value):
            return z3.IntVal(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(value)):
            return z3.IntVal(-value)
        case ast.Name(name):
            return symbols[name] if name in symbols else symbols.setdefault(name, z3.Int(name))
        case ast.IfExp(test, body, orelse):
            function, operands = z3.If, (test, body, orelse)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            function, operands = _FUNCTIONS[type(op)], (left, right)
        case ast.UnaryOp(op, operand):
            function, operands = _FUNCTIONS[type(op)], (operand,)
        case ast.BoolOp(op, operands):
            function = _FUNCTIONS[type(op)]
        case ast.Call(ast.Name(name), operands):
            function = _FUNCTIONS[name]
    return function(*[_encoded(operand, symbols) for operand in operands])


def plain_z3(claim, assumptions):
    symbols = {}
    goal, *facts = [_encoded(ast.parse(text, mode="eval").body, symbols) for text in (claim, *assumptions)]
    solver = z3.Solver()
    solver.set(timeout=Z3_MILLISECONDS)
    solver.add(*[symbol >= 0 for symbol in symbols.values()], *facts, z3.Not(goal))
    return {"sat": "refuted", "unsat": "proved", "unknown": "unknown"}[str(solver.check())]


def ours(claim, assumptions):
    return shapecheck.prove(claim, assume=assumptions).verdict


def _cpu_seconds():
    """Counts the processes that the prover starts, too."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _measure(decide, claims):
    """The total and median CPU time, and how many claims were decided."""
    decide("a <= a + b", [])
    seconds, decided = [], 0
    for claim, assumptions, expected in claims:
        start = _cpu_seconds()
        verdict = decide(claim, assumptions)
        seconds.append(_cpu_seconds() - start)
        assert verdict in (expected, "unknown"), (decide.__name__, claim)
        decided += verdict == expected
    return sum(seconds), statistics.median(seconds) * 1000, decided


def _rows(name, claims, total_target=None, median_target=None):
    mine, theirs = _measure(ours, claims), _measure(plain_z3, claims)
    work = f"prove, {len(claims)} {name}"
    return [
        Row(f"{work}: total", mine[0], "plain Z3", theirs[0], total_target),
        Row(f"{work}: median", mine[1], "plain Z3", theirs[1], median_target, "ms"),
        Row(f"{work}: decided", mine[2], "plain Z3", theirs[2], unit="claims"),
    ]


def rows():
    return _rows("corpus claims", list(corpus_claims(CORPUS)), 0.1, 0.25) + _rows(
        "hard claims", list(hard_claims())
    )


if __name__ == "__main__":
    print_rows(rows())
