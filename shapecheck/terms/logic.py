"""Comparisons and connectives in normal form.

A comparison is "nonneg" (`p >= 0`) or "zero" (`p == 0`). Negation is pushed through "and" and "or", so
"not" holds only a comparison or a statement about shapes.
"""

from collections.abc import Callable, Iterable
from math import gcd

from shapecheck.terms import polynomials
from shapecheck.terms.intervals import contains, is_nonnegative
from shapecheck.terms.nodes import Bool, BoolTerm, Int, IntTerm, bool_node, bounds, by_key, find, walk
from shapecheck.terms.polynomials import Coefficients, add, from_parts, linear_parts

# A longer conjunction or disjunction stays one operand of the next, so that building a chain is linear.
_MOST_FLATTENED = 24
# Rules that look inside a term apply only to low ones, which bounds their recursion.
_HIGHEST_OPENED = 24


def ge(a: Int, b: Int) -> Bool:
    if isinstance(a, int) and isinstance(b, int):
        return a >= b
    if isinstance(b, int) and not isinstance(a, int) and a.low is not None and a.low >= b:
        return True
    if isinstance(a, int) and not isinstance(b, int) and b.high is not None and b.high <= a:
        return True
    return a is b or nonnegative(add(a, b, -1))


def le(a: Int, b: Int) -> Bool:
    return ge(b, a)


def gt(a: Int, b: Int) -> Bool:
    return ge(a, b + 1) if isinstance(b, int) else ge(a - 1, b)


def lt(a: Int, b: Int) -> Bool:
    return gt(b, a)


def eq(a: Int, b: Int) -> Bool:
    if a == b:
        return True
    if isinstance(a, int) and isinstance(b, int):
        return False
    return zero(add(a, b, -1))


def ne(a: Int, b: Int) -> Bool:
    return not_(eq(a, b))


def nonnegative(p: Int) -> Bool:
    """`p >= 0`."""
    if isinstance(p, int):
        return p >= 0
    if p.low is not None and p.low >= 0:
        return True
    if p.high is not None and p.high <= 0:
        return p.high == 0 and zero(p)
    found: BoolTerm | None = find("nonneg", (p,))
    if found is not None:
        return found
    coefficients, constant = linear_parts(p)
    common = gcd(*coefficients.values())
    if common > 1:
        reduced = {term: weight // common for term, weight in coefficients.items()}
        return nonnegative(from_parts(reduced, constant // common))
    opened = _opened_inequality(p, coefficients, constant) if 1 < p.height <= _HIGHEST_OPENED else None
    return bool_node("nonneg", (p,)) if opened is None else opened


def _opened_inequality(p: IntTerm, coefficients: Coefficients, constant: int) -> Bool | None:
    quotients = [term for term in coefficients if term.kind == "div"]
    if len(quotients) == 1 and abs(coefficients[quotients[0]]) == 1:
        dividend, divisor = quotients[0].args
        if isinstance(divisor, int):
            sign = coefficients.pop(quotients[0])
            shifted = dividend if sign > 0 else divisor - 1 - dividend
            return nonnegative(shifted + divisor * from_parts(coefficients, constant))
    if not constant:
        factors = [factor for factor in polynomials.common_factors(coefficients) if (factor.low or 0) > 0]
        if factors:
            return nonnegative(polynomials.split_multiple(p, factors)[0])
    if len(coefficients) > 1:
        return None
    ((term, weight),) = coefficients.items()
    if term.kind == "product" and (weight, constant) == (1, -1):
        if all(is_nonnegative(bounds(factor)) for factor in term.args):
            return and_(*[ge(factor, 1) for factor in term.args])
    elif term.kind in ("min", "max") and len(term.args) == 2 and isinstance(term.args[1], int):
        join = and_ if (term.kind == "min") == (weight > 0) else or_
        return join(*[nonnegative(weight * arg + constant) for arg in term.args])
    return _by_cases(term, lambda arm: nonnegative(weight * arm + constant))


def _by_cases(term: IntTerm, compare: Callable[[Int], Bool]) -> Bool | None:
    """The comparison moved into the arms of a choice between constants, such as a sign or a truth value."""
    if term.kind != "ite" or not _has_constant_arms(term, 3):
        return None
    condition, then, otherwise = term.args
    return choose(condition, compare(then), compare(otherwise))


def _has_constant_arms(x: Int, depth: int) -> bool:
    if isinstance(x, int):
        return True
    return depth > 0 and x.kind == "ite" and all(_has_constant_arms(arm, depth - 1) for arm in x.args[1:])


def zero(p: Int) -> Bool:
    """`p == 0`."""
    if isinstance(p, int):
        return p == 0
    if not contains((p.low, p.high), 0):
        return False
    found: BoolTerm | None = find("zero", (p,))
    if found is not None:
        return found
    coefficients, constant = linear_parts(p)
    common = gcd(*coefficients.values())
    if constant % common:
        return False
    if p.kind == "sum" and p.data[0] < 0:
        common = -common
    if common != 1:
        reduced = {term: weight // common for term, weight in coefficients.items()}
        return zero(from_parts(reduced, constant // common))
    if not constant and (p.kind == "product" or len(coefficients) > 1):
        factors = polynomials.common_factors(coefficients)
        if factors and p.height <= _HIGHEST_OPENED:
            return or_(*map(zero, factors), zero(polynomials.split_multiple(p, factors)[0]))
    if len(coefficients) == 1:
        (term,) = coefficients
        if (cases := _by_cases(term, lambda arm: zero(arm + constant))) is not None:
            return cases
        if term.kind in ("min", "max") and len(term.args) == 2 and p.height <= _HIGHEST_OPENED:
            inner, limit = term.args
            if isinstance(limit, int):
                return (eq if limit != -constant else le if term.kind == "max" else ge)(inner, -constant)
    return bool_node("zero", (p,))


def not_(c: Bool) -> Bool:
    if isinstance(c, bool):
        return not c
    if c.kind == "nonneg":
        return nonnegative(add(-1, c.args[0], -1))
    if c.kind == "not":
        inner: Bool = c.args[0]
        return inner
    if c.kind == "zero" and (p := as_nonnegative(c)) is not None:
        return nonnegative(-1 - p)
    if c.kind not in ("and", "or"):
        return bool_node("not", (c,))
    if c.negation is None:
        for term in walk((c,), enters=_awaits_negation):
            if isinstance(term, BoolTerm) and _awaits_negation(term):
                term.negation = _connect("or" if term.kind == "and" else "and", map(not_, term.args))
    assert c.negation is not None
    return c.negation


def _awaits_negation(term: object) -> bool:
    return isinstance(term, BoolTerm) and term.kind in ("and", "or") and term.negation is None


def _connect(kind: str, conditions: Iterable[Bool]) -> Bool:
    decisive = kind == "or"
    operands: dict[BoolTerm, None] = {}
    for condition in conditions:
        if isinstance(condition, bool):
            if condition == decisive:
                return decisive
        elif condition.kind == kind and len(condition.args) <= _MOST_FLATTENED:
            operands.update(dict.fromkeys(condition.args))
        else:
            operands[condition] = None
    if len(operands) < 2:
        return next(iter(operands), not decisive)
    inequalities = [operand for operand in operands if operand.kind == "nonneg"]
    if len(inequalities) > 1 and _drop_parallel(inequalities, operands, decisive):
        return decisive
    for operand in list(operands):
        if operand.kind == "not" and operand.args[0] in operands:
            return decisive
        if operand.kind == "zero" and inequalities and not_(operand) in operands:
            return decisive
        if (
            operand.kind in ("and", "or")
            and operand.kind != kind
            and not operands.keys().isdisjoint(operand.args)
        ):
            del operands[operand]
    if len(operands) == 1:
        return next(iter(operands))
    return bool_node(kind, tuple(sorted(operands, key=by_key)))


def _drop_parallel(inequalities: list[BoolTerm], operands: dict[BoolTerm, None], weakest: bool) -> bool:
    """Keep one of the bounds that differ only in their constant. True if two opposite ones decide it all."""
    kept: dict[object, tuple[int, BoolTerm]] = {}
    for inequality in inequalities:
        p = inequality.args[0]
        monomials, (*weights, constant) = (p.args, p.data) if p.kind == "sum" else ((p,), (1, 0))
        opposite = kept.get((monomials, *[-weight for weight in weights]))
        if opposite is not None and (constant + opposite[0] >= -1 if weakest else constant + opposite[0] < 0):
            return True
        earlier = kept.get((monomials, *weights))
        if earlier is not None and (earlier[0] > constant) == weakest:
            del operands[inequality]
            continue
        if earlier is not None:
            del operands[earlier[1]]
        kept[(monomials, *weights)] = constant, inequality
    return False


def and_(*conditions: Bool) -> Bool:
    return _connect("and", conditions)


def or_(*conditions: Bool) -> Bool:
    return _connect("or", conditions)


def implies(a: Bool, b: Bool) -> Bool:
    if a is True or b is True:
        return b
    return a is b or or_(not_(a), b)


def iff(a: Bool, b: Bool) -> Bool:
    return a is b or choose(a, b, not_(b))


def choose(condition: Bool, then: Bool, otherwise: Bool) -> Bool:
    if then is otherwise:
        return then
    if then is True or otherwise is True:
        return or_(condition, otherwise) if then is True else or_(not_(condition), then)
    return or_(and_(condition, then), and_(not_(condition), otherwise))


def as_nonnegative(c: Bool) -> Int | None:
    """The `p` for which `c` is exactly `p >= 0`, if it has that form."""
    if isinstance(c, bool):
        return 0 if c else -1
    if c.kind not in ("nonneg", "zero"):
        return None
    p: IntTerm = c.args[0]
    return p if c.kind == "nonneg" or p.high == 0 else -p if p.low == 0 else None


def _operands(kind: str, c: BoolTerm) -> list[Bool]:
    if c.kind != kind:
        return [c]
    terms = walk((c,), enters=lambda term: term.kind == kind)
    return [term for term in terms if isinstance(term, BoolTerm) and term.kind != kind]


def conjuncts(c: Bool) -> list[Bool]:
    """The conditions whose conjunction is `c`: none for True."""
    return ([] if c else [c]) if isinstance(c, bool) else _operands("and", c)


def disjuncts(c: Bool) -> list[Bool]:
    """The conditions whose disjunction is `c`: none for False."""
    return ([c] if c else []) if isinstance(c, bool) else _operands("or", c)
