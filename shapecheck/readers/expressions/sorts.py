"""The sorts of value in an expression, and how Python converts and compares them."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from shapecheck import terms
from shapecheck.readers.expressions.limits import Refusal
from shapecheck.terms import Bool, Int, IntTerm, Shape, Unranked, is_bool, ite, ne, not_

_ORDERINGS = {ast.Lt: terms.lt, ast.LtE: terms.le, ast.Gt: terms.gt, ast.GtE: terms.ge}


class NamedTensor(NamedTuple):
    """What a name stands for when it is a program's tensor."""

    shape: Shape
    contents: Int | Bool | Shape | None


class Pair(NamedTuple):
    """What `split_at` gives."""

    head: Shape
    tail: Shape


def is_shape(value: object) -> bool:
    return isinstance(value, tuple | Unranked)


def as_condition(value: Any) -> Bool:
    return value if is_bool(value) else ne(terms.rank(value) if is_shape(value) else value, 0)


def as_integer(value: Any) -> Int:
    if is_bool(value):
        return ite(value, 1, 0)
    if not isinstance(value, int | IntTerm):
        raise Refusal("an integer is needed here, not a shape")
    return value


def as_shape(value: Any) -> Shape:
    if isinstance(value, Pair):
        raise Refusal("split_at gives two shapes, [0] and [1]")
    if not isinstance(value, tuple | Unranked):
        raise Refusal("a shape is needed here (in prove, --shape NAME makes a name a shape)")
    return value


def choice(test: Bool, yes: Any, no: Any) -> Any:
    if is_bool(yes) and is_bool(no):
        return ite(test, yes, no)
    if is_shape(yes):
        return terms.select_shape(test, as_shape(yes), as_shape(no))
    return ite(test, as_integer(yes), as_integer(no))


def comparison(operator: ast.cmpop, left: Any, right: Any) -> Bool:
    if isinstance(operator, ast.In | ast.NotIn):
        entry, among = as_integer(left), as_shape(right)
        absent = terms.every_position(
            terms.rank(among), lambda at: ne(terms.extent_from_back(among, at), entry)
        )
        return not_(absent) if isinstance(operator, ast.In) else absent
    if isinstance(operator, ast.Eq | ast.NotEq):
        if is_shape(left) != is_shape(right):
            raise Refusal("this compares a shape with an integer")
        if is_shape(left):
            same = terms.same_shape(as_shape(left), as_shape(right))
        elif is_bool(left) and is_bool(right):
            same = terms.iff(left, right)
        else:
            same = terms.eq(as_integer(left), as_integer(right))
        return same if isinstance(operator, ast.Eq) else not_(same)
    if type(operator) not in _ORDERINGS:
        raise Refusal("write == or != in place of 'is'")
    return _ORDERINGS[type(operator)](as_integer(left), as_integer(right))
