"""From the tree of an expression to terms, with the conditions under which Python would not raise."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from shapecheck import terms
from shapecheck.readers.expressions import functions
from shapecheck.readers.expressions.limits import DEEPEST_EXPRESSION, HIGHEST_DEGREE, Meter, Refusal
from shapecheck.readers.expressions.loops import Loop
from shapecheck.readers.expressions.sorts import (
    NamedTensor,
    Pair,
    as_condition,
    as_integer,
    as_shape,
    choice,
    comparison,
    is_shape,
)
from shapecheck.readers.expressions.syntax import Syntax
from shapecheck.requirements import Requirement, Requirements
from shapecheck.terms import Bool, Int, Shape, and_, ge, is_bool, lt, ne, not_

Lookup = Callable[[str], "Int | Bool | Shape | NamedTensor"]


def requirements_of(syntax: Syntax, lookup: Lookup, is_replay: bool) -> Requirements:
    builder, tree = _Builder(syntax, lookup, is_replay), syntax.tree
    complaint = "{} is false"
    sides: tuple[Any, ...] = ()
    try:
        if isinstance(tree, ast.Compare) and len(tree.ops) == 1:
            complaint += ": the left side is {} and the right side is {}"
            sides = builder.plain(tree.left), builder.plain(tree.comparators[0])
            condition = comparison(tree.ops[0], *sides)
        else:
            condition = builder.condition(tree)
    except Refusal as refusal:
        raise syntax.error(str(refusal)) from None
    builder.needs.append(Requirement(condition, complaint, (syntax.line, *sides)))
    return builder.needs


class _Builder:
    def __init__(self, syntax: Syntax, lookup: Lookup, is_replay: bool) -> None:
        self._syntax = syntax
        self._lookup = lookup
        self._is_replay = is_replay
        self._meter = Meter(is_replay)
        self._reached: Bool = True
        self._depth = 0
        self._bound: dict[str, Int] = {}
        self.needs = Requirements()

    def _need(self, condition: Bool, complaint: str, /, *details: Any) -> None:
        self.needs(terms.implies(self._reached, condition), complaint, *details)

    def _only_if(self, condition: Bool, node: ast.expr) -> Any:
        """Python evaluates this part only where the condition holds, so only there must it be defined."""
        outer, self._reached = self._reached, and_(self._reached, condition)
        value = self.plain(node)
        self._reached = outer
        return value

    def plain(self, node: ast.expr) -> Any:
        return self.value(node, _contents)

    def condition(self, node: ast.expr) -> Bool:
        return as_condition(self.plain(node))

    def integer(self, node: ast.expr) -> Any:
        return self.value(node, lambda value: as_integer(_contents(value)))

    def shape(self, node: ast.expr) -> Any:
        return self.value(node, lambda value: as_shape(_contents(value)))

    def value(self, node: ast.expr, convert: Callable[[Any], Any]) -> Any:
        self._depth += 1
        try:
            if self._depth > DEEPEST_EXPRESSION:
                raise Refusal(f"an expression may nest at most {DEEPEST_EXPRESSION} deep")
            value = convert(self._value(node))
            if not isinstance(node, ast.Name):
                self._meter.check(value)
        except Refusal as refusal:
            raise self._syntax.error(str(refusal), node) from None
        self._depth -= 1
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() as number):
                return number
            case ast.Name():
                name = self._syntax.name_of(node)
                value = self._bound[name] if name in self._bound else self._lookup(name)
                self._meter.exempt(value)
                return value
            case ast.BinOp():
                return self._chain(node)
            case ast.List(elts=entries) | ast.Tuple(elts=entries):
                parts = [
                    self.shape(x.value) if isinstance(x, ast.Starred) else (self.integer(x),) for x in entries
                ]
                return functions.call("concat", [(), *parts], self._need)
            case ast.UnaryOp(op=ast.Not()):
                return not_(self.condition(node.operand))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self.integer(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BoolOp():
                return self._connective(node)
            case ast.Compare():
                return self._comparisons(node)
            case ast.IfExp():
                test = self.condition(node.test)
                return choice(test, self._only_if(test, node.body), self._only_if(not_(test), node.orelse))
            case ast.Attribute():
                return _attribute(self.value(node.value, lambda owner: owner), node.attr)
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call(
                func=ast.Name(id="all" | "any" as name), args=[ast.GeneratorExp() as loop], keywords=[]
            ):
                return (Loop.all_hold if name == "all" else Loop.any_holds)(self._loop(loop), self._need)
            case ast.Call(func=ast.Name(), keywords=[]):
                return functions.call(self._syntax.part(node.func), self._arguments(node), self._need)
            case ast.ListComp() | ast.GeneratorExp():
                return self._loop(node).as_list(self._need)
        raise Refusal("only integers, shapes and conditions on them can be written here")

    def _chain(self, node: ast.BinOp) -> Any:
        """`a + b + ...` leans left, and its length is no nesting."""
        steps, first = [node], node.left
        while isinstance(first, ast.BinOp):
            steps.append(first)
            first = first.left
        value = self.plain(first)
        for step in reversed(steps):
            if not isinstance(step.op, ast.Add | ast.Sub):
                self._meter.check(value)
            value = self._arithmetic(step, value, self.plain(step.right))
        return value

    def _arithmetic(self, node: ast.BinOp, first: Any, second: Any) -> Any:
        if isinstance(node.op, ast.Add) and is_shape(first):
            return terms.concat(as_shape(first), as_shape(second))
        if isinstance(node.op, ast.Mult) and is_shape(first) != is_shape(second):
            shape, times = (first, second) if is_shape(first) else (second, first)
            return functions.repeated(as_shape(shape), as_integer(times))
        left, right = as_integer(first), as_integer(second)
        match node.op:
            case ast.Add():
                return left + right
            case ast.Sub():
                return left - right
            case ast.Mult():
                return left * right
            case ast.FloorDiv() | ast.Mod():
                self._need(
                    ne(right, 0), "division by zero: the divisor {} is 0", self._syntax.part(node.right)
                )
                return (terms.floor_div if isinstance(node.op, ast.FloorDiv) else terms.floor_mod)(
                    left, right
                )
            case ast.Pow():
                return self._power(left, right)
        hint = "; write // for integer division" if isinstance(node.op, ast.Div) else ""
        raise Refusal(f"the operators are + - * // % and **{hint}")

    def _power(self, base: Int, exponent: Int) -> Int:
        if not isinstance(exponent, int) or not 0 <= exponent <= HIGHEST_DEGREE:
            raise Refusal(f"an exponent must be a number from 0 to {HIGHEST_DEGREE}")
        power: Int = 1
        for _ in range(exponent):
            power *= base
            self._meter.check(power)
        return power

    def _connective(self, node: ast.BoolOp) -> Any:
        is_and, values = isinstance(node.op, ast.And), []
        goes_on: Bool = True
        for part in node.values:
            values.append(self._only_if(goes_on, part))
            truth = as_condition(values[-1])
            goes_on = and_(goes_on, truth if is_and else not_(truth))
        if all(map(is_bool, values)):
            return goes_on if is_and else not_(goes_on)
        result = values.pop()
        for value in reversed(values):
            truth = as_condition(value)
            result = choice(not_(truth) if is_and else truth, value, result)
        return result

    def _comparisons(self, node: ast.Compare) -> Bool:
        holds: Bool = True
        left = self.plain(node.left)
        for operator, part in zip(node.ops, node.comparators):
            right = self._only_if(holds, part)
            holds = and_(holds, comparison(operator, left, right))
            left = right
        return holds

    def _subscript(self, node: ast.Subscript) -> Any:
        if isinstance(node.slice, ast.Slice):
            return self._slice(self.shape(node.value), node.slice)
        owner, index = self.plain(node.value), self.integer(node.slice)
        if isinstance(owner, Pair) and index in (0, 1, -1, -2):
            return owner[index]
        shape = as_shape(owner)
        length = terms.rank(shape)
        inside = and_(ge(index, -length), lt(index, length))
        if inside is False and self._reached is True and not self._is_replay and not self._bound:
            raise self._syntax.error(f"index {index} is outside a shape of rank {length}", node.slice)
        self._need(inside, "index {} is outside {}", index, shape)
        return terms.extent_from_back(shape, functions.count_from(shape, index) - 1)

    def _slice(self, shape: Shape, cut: ast.Slice) -> Shape:
        if cut.step is not None:
            if cut.lower or cut.upper or self.integer(cut.step) != -1:
                raise self._syntax.error("the only slice with a step is [::-1]", cut.step)
            return terms.reverse(shape)
        rest = (
            terms.take_back(shape, functions.count_from(shape, self.integer(cut.lower)))
            if cut.lower
            else shape
        )
        return terms.drop_back(rest, functions.count_from(shape, self.integer(cut.upper)) if cut.upper else 0)

    def _arguments(self, node: ast.Call) -> list[Any]:
        values: list[Any] = []
        for argument in node.args:
            given = self.plain(argument.value if isinstance(argument, ast.Starred) else argument)
            if isinstance(argument, ast.Starred) and not isinstance(given, tuple):
                raise self._syntax.error("only split_at and shapes of known rank can be unpacked", argument)
            values += given if isinstance(argument, ast.Starred) else [given]
        return values

    def _loop(self, node: ast.GeneratorExp | ast.ListComp) -> Loop:
        (loop, *others) = node.generators
        if others or self._bound or loop.ifs or loop.is_async or not isinstance(loop.target, ast.Name):
            raise Refusal("a loop is one 'for NAME in', with no 'if' and no other loop in it")
        length, entry = self._entries(loop.iter)
        if isinstance(length, int):
            self._meter.check_length(length)

        def step(back: Int) -> tuple[Any, Requirements]:
            outer = self.needs, self._reached
            self._bound = {self._syntax.name_of(loop.target): entry(back)}
            self.needs, self._reached = Requirements(), lt(back, length)
            self._meter.spend(len(self._syntax.part(node.elt)) // 4)
            result = self.plain(node.elt), self.needs
            self._bound, (self.needs, self._reached) = {}, outer
            return result

        return Loop(self._syntax.part(node), length, step)

    def _entries(self, node: ast.expr) -> tuple[Int, Callable[[Int], Int]]:
        """The length of what a `for` runs over, and each entry by its position from the back."""
        match node:
            case ast.Call(func=ast.Name(id="reversed"), args=[inner], keywords=[]):
                count, entry = self._entries(inner)
                return count, lambda back: entry(count - 1 - back)
            case ast.Call(func=ast.Name(id="range"), args=[_] | [_, _], keywords=[]):
                start, stop = [0, *map(self.integer, node.args)][-2:]
                return stop - start, lambda back: stop - 1 - back
        shape = self.shape(node)
        return terms.rank(shape), lambda back: terms.extent_from_back(shape, back)


def _contents(value: Any) -> Any:
    if not isinstance(value, NamedTensor):
        return value
    if value.contents is None:
        raise Refusal("the elements of this tensor are not followed; did you mean its .shape?")
    return value.contents


def _attribute(owner: Any, name: str) -> Any:
    if not is_shape(owner):
        raise Refusal(f"an integer has no .{name}")
    shape = owner.shape if isinstance(owner, NamedTensor) else as_shape(owner)
    if name not in ("shape", "ndim", "size"):
        raise Refusal(f"a tensor has .shape, .ndim and .size, but no .{name}")
    return shape if name == "shape" else terms.rank(shape) if name == "ndim" else terms.element_count(shape)
