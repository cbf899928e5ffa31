"""Claims and assumptions: Python expressions about integers and shapes, parsed and never evaluated."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from shapecheck import terms
from shapecheck.errors import InputError, Place, suggestion
from shapecheck.requirements import Requirement, Requirements
from shapecheck.terms import Bool, Int, IntTerm, Shape, Unranked, and_, eq, ge, is_bool, ite, le, lt, ne, not_

LONGEST_EXPRESSION = 20_000
DEEPEST_EXPRESSION = 200
LARGEST_BITS = 1024
LARGEST_EXPONENT = 64

# `%0` or `%"odd.name"` where an operand is due, and `r#1`, which Python would take for a comment.
_VALUE_NAME = re.compile(
    r"""(?P<lead>(?:^|[-+*/%(\[,:<>=]|\b(?:and|or|not|if|else|in)\b)\s*)%(?:"(?P<quoted>[^"]+)"|(?P<plain>[\w$]+(?:\#\d+)?))"""
    r"""|(?P<numbered>\b[^\W\d]\w*\#\d+)"""
)
_ORDERINGS = {ast.Lt: lt, ast.LtE: le, ast.Gt: terms.gt, ast.GtE: ge}


class NamedTensor(NamedTuple):
    """What a name stands for when it is a program's tensor."""

    shape: Shape
    contents: Int | Bool | Shape | None


class _Pair(NamedTuple):
    """What `split_at` gives."""

    head: Shape
    tail: Shape


Lookup = Callable[[str], "Int | Bool | Shape | NamedTensor"]


class Expression:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        if len(text) > LONGEST_EXPRESSION:
            raise InputError(f"an expression may have at most {LONGEST_EXPRESSION:,} characters")
        self._line = re.sub(r"\s", " ", self.text)
        self._spelled: dict[str, str] = {}
        source = _VALUE_NAME.sub(self._stand_in, self._line)
        self._source = source.encode(errors="replace")
        if odd := re.search(r"[#\\'\"]", source):
            raise self.error(f"an expression cannot hold {odd[0]}", odd.start())
        try:
            self._tree = ast.parse(source, mode="eval").body
        except SyntaxError as problem:
            hint = "; write == to compare" if re.search(r"(?<![=!<>])=(?!=)", source) else ""
            raise self.error(f"this is not an expression{hint}", max((problem.offset or 1) - 1, 0)) from None
        except (RecursionError, MemoryError, ValueError):
            raise self.error("this is nested too deeply, or is not text") from None
        self.names = tuple(dict.fromkeys(map(self.name_of, _names_in(self._tree))))
        """The names that it uses, in order of appearance."""

    def _stand_in(self, found: re.Match[str]) -> str:
        """An identifier as long as the name that it replaces, so that columns stay."""
        lead = found["lead"] or ""
        stand_in = chr(0x4E00 + len(self._spelled)).ljust(len(found[0]) - len(lead), "_")
        self._spelled[stand_in] = found["quoted"] or found["plain"] or found["numbered"]
        return lead + stand_in

    def name_of(self, node: ast.Name) -> str:
        return self._spelled.get(node.id, node.id)

    def column(self, offset: int | None) -> int:
        """The parser counts bytes."""
        return len(self._source[:offset].decode(errors="replace"))

    def part(self, node: ast.expr) -> str:
        return self._line[self.column(node.col_offset) : self.column(node.end_col_offset)]

    def error(self, problem: str, column: int = 0) -> InputError:
        place = Place("<expression>", 1, min(column, len(self._line)) + 1, self._line)
        return InputError(
            f"in '{self._line if len(self._line) < 80 else self._line[:77] + '...'}': {problem}", place
        )

    def requirements(self, lookup: Lookup, is_replay: bool = False) -> Requirements:
        """What must hold for the expression to be true: that each part of it is defined, then itself."""
        builder = _Builder(self, lookup, is_replay)
        tree, complaint = self._tree, "{} is false"
        sides: tuple[Any, ...] = ()
        if isinstance(tree, ast.Compare) and len(tree.ops) == 1:
            complaint += ": the left side is {} and the right side is {}"
            sides = builder.plain(tree.left), builder.plain(tree.comparators[0])
            condition = builder.comparison(tree, tree.ops[0], *sides)
        else:
            condition = builder.condition(tree)
        builder.needs.append(Requirement(condition, complaint, (self._line, *sides)))
        return builder.needs


def _names_in(tree: ast.expr) -> list[ast.Name]:
    """The names of values, leaving out those of functions, from left to right."""
    nodes: list[Any] = [tree]
    for node in nodes:
        if isinstance(node, ast.BinOp):
            nodes += node.left, node.right
        elif isinstance(node, ast.Call):
            nodes += node.args
        elif not isinstance(node, ast.Name | ast.Constant):
            nodes += [child for child in ast.iter_child_nodes(node) if child._fields]
    return sorted((node for node in nodes if isinstance(node, ast.Name)), key=lambda node: node.col_offset)


class _Builder:
    def __init__(self, expression: Expression, lookup: Lookup, is_replay: bool) -> None:
        self._expression = expression
        self._lookup = lookup
        self._is_replay = is_replay
        self._reached: Bool = True
        self._depth = 0
        self.needs = Requirements()

    def _error(self, node: ast.expr, problem: str) -> InputError:
        return self._expression.error(problem, self._expression.column(node.col_offset))

    def _need(self, condition: Bool, complaint: str, *details: Any) -> None:
        self.needs(terms.implies(self._reached, condition), complaint, *details)

    def _only_if(self, condition: Bool, build: Callable[[ast.expr], Any], node: ast.expr) -> Any:
        """Python evaluates this part only where the condition holds, so only there must it be defined."""
        outer, self._reached = self._reached, and_(self._reached, condition)
        try:
            return build(node)
        finally:
            self._reached = outer

    # Values of one sort

    def plain(self, node: ast.expr) -> Any:
        value = self.value(node)
        if not isinstance(value, NamedTensor):
            return value
        if value.contents is None:
            raise self._error(node, "the elements of this tensor are not followed; did you mean its .shape?")
        return value.contents

    def condition(self, node: ast.expr) -> Bool:
        return self._truth(self.plain(node))

    def integer(self, node: ast.expr) -> Int:
        return self._as_integer(node, self.plain(node))

    def shape(self, node: ast.expr) -> Shape:
        return self._as_shape(node, self.plain(node))

    @staticmethod
    def _truth(value: Any) -> Bool:
        return value if is_bool(value) else ne(terms.rank(value) if _is_shape(value) else value, 0)

    def _as_integer(self, node: ast.expr, value: Any) -> Int:
        if is_bool(value):
            return ite(value, 1, 0)
        if not isinstance(value, int | IntTerm):
            raise self._error(node, "an integer is needed here, not a shape")
        return value

    def _as_shape(self, node: ast.expr, value: Any) -> Shape:
        if not _is_shape(value) or isinstance(value, _Pair):
            hint = " (in prove, --shape NAME makes a name a shape)" if isinstance(node, ast.Name) else ""
            raise self._error(node, f"a shape is needed here{hint}")
        return value  # type: ignore[no-any-return]

    # Syntax

    def value(self, node: ast.expr) -> Any:
        self._depth += 1
        if self._depth > DEEPEST_EXPRESSION:
            raise self._error(node, f"an expression may nest at most {DEEPEST_EXPRESSION} deep")
        try:
            value = self._value(node)
        finally:
            self._depth -= 1
        return self._within_limit(node, value)

    def _within_limit(self, node: ast.expr, value: Any) -> Any:
        for number in (
            value.data if isinstance(value, IntTerm) else (value,) if isinstance(value, int) else ()
        ):
            if number.bit_length() > LARGEST_BITS and not self._is_replay:
                raise self._error(node, f"a number may have at most {LARGEST_BITS} bits")
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() as number):
                return number
            case ast.Name():
                return self._lookup(self._expression.name_of(node))
            case ast.List(elts=entries) | ast.Tuple(elts=entries):
                return self._literal(entries)
            case ast.UnaryOp(op=ast.Not()):
                return not_(self.condition(node.operand))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self.integer(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BinOp():
                return self._chain(node)
            case ast.BoolOp():
                return self._connective(node)
            case ast.Compare():
                return self._comparisons(node)
            case ast.IfExp():
                test = self.condition(node.test)
                yes = self._only_if(test, self.plain, node.body)
                return self._choice(node, test, yes, self._only_if(not_(test), self.plain, node.orelse))
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(node, name)
        raise self._error(node, "only integers, shapes and conditions on them can be written here")

    def _literal(self, entries: list[ast.expr]) -> Shape:
        shape: Shape = ()
        for entry in entries:
            more = self.shape(entry.value) if isinstance(entry, ast.Starred) else (self.integer(entry),)
            shape = terms.concat(shape, more)
        return shape

    def _chain(self, node: ast.BinOp) -> Any:
        """`a + b + ...` leans left, and its length is no nesting."""
        steps, first = [node], node.left
        while isinstance(first, ast.BinOp):
            steps.append(first)
            first = first.left
        value = self.plain(first)
        for step in reversed(steps):
            value = self._within_limit(step, self._arithmetic(step, value))
        return value

    def _arithmetic(self, node: ast.BinOp, first: Any) -> Any:
        if isinstance(node.op, ast.Add) and _is_shape(first):
            return terms.concat(self._as_shape(node.left, first), self.shape(node.right))
        left, right = self._as_integer(node.left, first), self.integer(node.right)
        match node.op:
            case ast.Add():
                return left + right
            case ast.Sub():
                return left - right
            case ast.Mult():
                return left * right
            case ast.FloorDiv() | ast.Mod():
                self._need(
                    ne(right, 0), "division by zero: the divisor {} is 0", self._expression.part(node.right)
                )
                return (terms.floor_div if isinstance(node.op, ast.FloorDiv) else terms.floor_mod)(
                    left, right
                )
            case ast.Pow():
                if not isinstance(right, int) or not 0 <= right <= LARGEST_EXPONENT:
                    raise self._error(
                        node.right, f"an exponent must be a number from 0 to {LARGEST_EXPONENT}"
                    )
                return terms.product([left] * right)
        hint = "; write // for integer division" if isinstance(node.op, ast.Div) else ""
        raise self._error(node, f"the operators are + - * // % and **{hint}")

    def _connective(self, node: ast.BoolOp) -> Any:
        is_and, values = isinstance(node.op, ast.And), []
        goes_on: Bool = True
        for part in node.values:
            values.append(self._only_if(goes_on, self.plain, part))
            truth = self._truth(values[-1])
            goes_on = and_(goes_on, truth if is_and else not_(truth))
        if all(map(is_bool, values)):
            return goes_on if is_and else not_(goes_on)
        result = values.pop()
        for value in reversed(values):
            truth = self._truth(value)
            result = self._choice(node, not_(truth) if is_and else truth, value, result)
        return result

    def _choice(self, node: ast.expr, test: Bool, yes: Any, no: Any) -> Any:
        if is_bool(yes) and is_bool(no):
            return ite(test, yes, no)
        if _is_shape(yes):
            return terms.select_shape(test, self._as_shape(node, yes), self._as_shape(node, no))
        return ite(test, self._as_integer(node, yes), self._as_integer(node, no))

    def _comparisons(self, node: ast.Compare) -> Bool:
        holds: Bool = True
        left = self.plain(node.left)
        for operator, part in zip(node.ops, node.comparators):
            right = self._only_if(holds, self.plain, part)
            holds = and_(holds, self.comparison(node, operator, left, right))
            left = right
        return holds

    def comparison(self, node: ast.expr, operator: ast.cmpop, left: Any, right: Any) -> Bool:
        if isinstance(operator, ast.In | ast.NotIn):
            entry, among = self._as_integer(node, left), self._as_shape(node, right)
            absent = terms.every_position(
                terms.rank(among), lambda at: ne(terms.extent_from_back(among, at), entry)
            )
            return not_(absent) if isinstance(operator, ast.In) else absent
        if isinstance(operator, ast.Eq | ast.NotEq):
            if _is_shape(left) != _is_shape(right):
                raise self._error(node, "this compares a shape with an integer")
            if _is_shape(left):
                same = terms.same_shape(self._as_shape(node, left), self._as_shape(node, right))
            elif is_bool(left) and is_bool(right):
                same = terms.iff(left, right)
            else:
                same = eq(self._as_integer(node, left), self._as_integer(node, right))
            return same if isinstance(operator, ast.Eq) else not_(same)
        if type(operator) not in _ORDERINGS:
            raise self._error(node, "write == or != in place of 'is'")
        return _ORDERINGS[type(operator)](self._as_integer(node, left), self._as_integer(node, right))

    def _attribute(self, node: ast.Attribute) -> Any:
        owner = self.value(node.value)
        if not isinstance(owner, NamedTensor) and not _is_shape(owner):
            raise self._error(node, f"an integer has no .{node.attr}")
        shape = owner.shape if isinstance(owner, NamedTensor) else self._as_shape(node, owner)
        if node.attr == "shape":
            return shape
        if node.attr not in ("ndim", "size"):
            raise self._error(node, f"a tensor has .shape, .ndim and .size, but no .{node.attr}")
        return terms.rank(shape) if node.attr == "ndim" else terms.element_count(shape)

    def _subscript(self, node: ast.Subscript) -> Any:
        owner = self.plain(node.value)
        if isinstance(node.slice, ast.Slice):
            return self._slice(self._as_shape(node.value, owner), node.slice)
        index = self.integer(node.slice)
        if isinstance(owner, _Pair):
            if index not in (0, 1, -1, -2):
                raise self._error(node.slice, "split_at gives two shapes, [0] and [1]")
            return owner[index]
        shape = self._as_shape(node.value, owner)
        length = terms.rank(shape)
        inside = and_(ge(index, -length), lt(index, length))
        if inside is False and self._reached is True and not self._is_replay:
            raise self._error(node.slice, f"index {index} is outside a shape of rank {length}")
        self._need(inside, "index {} is outside {}", index, shape)
        return terms.extent_from_back(shape, ite(lt(index, 0), -1 - index, length - 1 - index))

    def _slice(self, shape: Shape, cut: ast.Slice) -> Shape:
        length = terms.rank(shape)
        if cut.step is not None:
            if cut.lower or cut.upper or self.integer(cut.step) != -1:
                raise self._error(cut.step, "the only slice with a step is [::-1]")
            return terms.build_shape(length, lambda back: terms.extent(shape, back))

        def from_back(node: ast.expr) -> Int:
            """How many extents stand at or after an index. Taking and dropping clamp it as Python does."""
            index = self.integer(node)
            return ite(lt(index, 0), -index, length - index)

        stop = from_back(cut.upper) if cut.upper else 0
        return terms.drop_back(terms.take_back(shape, from_back(cut.lower)) if cut.lower else shape, stop)

    def _call(self, node: ast.Call, name: str) -> Any:
        if name not in _FUNCTIONS:
            raise self._error(node, f"there is no function {name}{suggestion(name, list(_FUNCTIONS))}")
        values: list[Any] = []
        for argument in node.args:
            given = self.plain(argument.value if isinstance(argument, ast.Starred) else argument)
            if isinstance(argument, ast.Starred) and not isinstance(given, tuple):
                raise self._error(argument, "only split_at and shapes of known rank can be unpacked")
            values += given if isinstance(argument, ast.Starred) else [given]
        if name in ("min", "max") and len(values) == 1 and isinstance(values[0], tuple):
            values = list(values[0])
        sorts, function = _FUNCTIONS[name]
        wanted = sorts[0] * max(len(values), 1) if sorts.endswith("+") else sorts
        if len(values) != len(wanted):
            raise self._error(node, f"{name} takes {len(wanted)} argument{'s' * (len(wanted) > 1)}")
        convert = {"i": self._as_integer, "s": self._as_shape}
        return function(self._need, *[convert[sort](node, value) for sort, value in zip(wanted, values)])


def _is_shape(value: object) -> bool:
    return isinstance(value, tuple | Unranked)


Need = Callable[..., None]


def _broadcast(need: Need, *shapes: Shape) -> Shape:
    need(terms.broadcastable(*shapes), "cannot broadcast " + " with ".join(["{}"] * len(shapes)), *shapes)
    return terms.broadcast(*shapes)


def _concat(_: Need, *shapes: Shape) -> Shape:
    joined: Shape = ()
    for shape in shapes:
        joined = terms.concat(joined, shape)
    return joined


def _last(part: Callable[[Shape, Int], Shape]) -> Callable[[Need, Shape, Int], Shape]:
    def function(need: Need, shape: Shape, count: Int) -> Shape:
        need(
            and_(ge(count, 0), le(count, terms.rank(shape))), "{} does not have {} last extents", shape, count
        )
        return part(shape, count)

    return function


def _split_at(need: Need, shape: Shape, index: Int) -> _Pair:
    length = terms.rank(shape)
    need(and_(ge(index, -length), le(index, length)), "cannot split {} at {}", shape, index)
    tail = ite(lt(index, 0), -index, length - index)
    return _Pair(terms.drop_back(shape, tail), terms.take_back(shape, tail))


# The sorts of the arguments (integer or shape, + for one or more), and the function.
_FUNCTIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "min": ("i+", lambda _, *values: terms.minimum(*values)),
    "max": ("i+", lambda _, *values: terms.maximum(*values)),
    "abs": ("i", lambda _, value: terms.absolute(value)),
    "len": ("s", lambda _, shape: terms.rank(shape)),
    "rank": ("s", lambda _, shape: terms.rank(shape)),
    "prod": ("s", lambda _, shape: terms.element_count(shape)),
    "broadcast": ("s+", _broadcast),
    "broadcastable": ("s+", lambda _, *shapes: terms.broadcastable(*shapes)),
    "concat": ("s+", _concat),
    "take_back": ("si", _last(terms.take_back)),
    "drop_back": ("si", _last(terms.drop_back)),
    "split_at": ("si", _split_at),
}
