"""Symbolic integers, conditions and shapes, with Python's operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from keyword import iskeyword
from numbers import Integral
from typing import Any, NoReturn, SupportsIndex, TypeAlias, overload

from shapecheck import terms
from shapecheck.errors import InputError
from shapecheck.requirements import Require, Requirements
from shapecheck.symbolic.nodes import Form, Node, Rule, SymbolicError, recording, run, undecided
from shapecheck.terms import Int, Unranked, and_, eq, ge, is_bool, ite, lt, ne

DimLike: TypeAlias = "int | Dim"
ConditionLike: TypeAlias = "bool | Condition"
ShapeLike: TypeAlias = "Sequence[DimLike] | Shape"

_LARGEST_EXPONENT = 64
_NO_TRUTH = (
    "'{}' depends on symbols, so Python cannot choose by it. In place of `if` write where(condition, a, b); "
    "of `assert` or `raise`, require(condition); of `and`, `or`, `not` and `a < b < c`, &, | and ~; "
    "of max and min, maximum and minimum; of `in`, any_of(...); of == on tuples, same_shape(a, b)"
)


def apply(rule: Rule, form: Form, *operands: Any) -> Any:
    """Run a rule at once on plain values, and otherwise give a symbolic value that remembers it."""
    needs = Requirements()
    term = run(rule, [o.term if isinstance(o, Node) else o for o in operands], needs)
    if not any(isinstance(operand, Node) for operand in operands):
        return term
    kind = Condition if is_bool(term) else Shape if isinstance(term, tuple | Unranked) else Dim
    node = kind(term, form, rule, operands)
    if needs:
        node.note_requirement()
    return node


def total(function: Callable[..., Any]) -> Rule:
    """The rule of a function that has no requirement."""
    return lambda _, *operands: function(*operands)


def as_dim(value: object) -> DimLike:
    if isinstance(value, Dim):
        return value
    if isinstance(value, Condition):
        number: Dim = apply(lambda _, holds: ite(holds, 1, 0), Form("int({})"), value)
        return number
    if isinstance(value, SupportsIndex):
        return int(operator.index(value))
    raise SymbolicError(f"an integer or a dimension is needed, not {value!r}")


def is_plain_truth(value: object) -> bool:
    """Python's bool or NumPy's."""
    return type(value).__name__ in ("bool", "bool_")


def is_sequence(value: object) -> bool:
    """A shape in any form, such as a tuple or a NumPy vector."""
    return not isinstance(value, str) and (
        isinstance(value, Sequence | Shape) or getattr(value, "ndim", 0) == 1
    )


def as_condition(value: object) -> ConditionLike:
    if isinstance(value, Condition | bool):
        return value
    if is_plain_truth(value):
        return bool(value)
    raise SymbolicError(f"a condition is needed, not {value!r}")


def as_shape(value: Any) -> tuple[int, ...] | Shape:
    if isinstance(value, Shape):
        return value
    if not is_sequence(value):
        raise SymbolicError(f"a shape is needed, such as a tuple of dimensions, not {value!r}")
    form = Form(f"[{', '.join(['{}'] * len(value))}]")
    shape: Shape = apply(lambda _, *extents: extents, form, *map(as_dim, value))
    return shape


class _Value(Node):
    __slots__ = ()
    __array_ufunc__ = None  # NumPy's integers then leave an operation to us.

    def __hash__(self) -> NoReturn:
        raise undecided(
            f"'{self}' depends on symbols, so it cannot be looked up in a dict, a set or a cache; "
            "write where(key == 1, a, b)"
        )

    def _constant(self, term: Any, problem: str) -> Any:
        """A plain value may be handed to Python, unless that would lose a requirement."""
        if not isinstance(term, int):
            raise undecided(problem.format(self))
        if self.can_fail and recording.get().nodes is None:
            raise SymbolicError(f"'{self}' has requirements that this would lose; write prove(lambda: ...)")
        return term


def _dividing(divide: Callable[[Int, Int], Int]) -> Rule:
    def rule(require: Require, dividend: Int, divisor: Int) -> Int:
        require(ne(divisor, 0), "division by zero: {} is divided by {}", dividend, divisor)
        return divide(dividend, divisor)

    return rule


def _operators(sign: str, precedence: int, rule: Rule, convert: Callable[[object], Any]) -> tuple[Any, Any]:
    """An operator's method, and its reflection."""
    form = Form(f"{{}} {sign} {{}}", precedence)

    def forward(self: object, other: object) -> Any:
        return apply(rule, form, convert(self), convert(other))

    return forward, lambda self, other: forward(other, self)


class _Number(_Value):
    """As in Python, a condition counts as 0 or 1."""

    __slots__ = ()
    _Arithmetic: TypeAlias = Callable[[Any, "DimLike | Condition"], "Dim"]
    _Ordering: TypeAlias = Callable[[Any, DimLike], "Condition"]

    __add__: _Arithmetic
    __radd__: _Arithmetic
    __sub__: _Arithmetic
    __rsub__: _Arithmetic
    __floordiv__: _Arithmetic
    __rfloordiv__: _Arithmetic
    __mod__: _Arithmetic
    __rmod__: _Arithmetic
    __mul__: _Arithmetic
    __rmul__: _Arithmetic
    __add__, __radd__ = _operators("+", 4, total(operator.add), as_dim)
    __sub__, __rsub__ = _operators("-", 4, total(operator.sub), as_dim)
    __mul__, __rmul__ = _operators("*", 5, total(operator.mul), as_dim)
    __floordiv__, __rfloordiv__ = _operators("//", 5, _dividing(terms.floor_div), as_dim)
    __mod__, __rmod__ = _operators("%", 5, _dividing(terms.floor_mod), as_dim)
    __lt__: _Ordering = _operators("<", 3, total(lt), as_dim)[0]
    __le__: _Ordering = _operators("<=", 3, total(terms.le), as_dim)[0]
    __gt__: _Ordering = _operators(">", 3, total(terms.gt), as_dim)[0]
    __ge__: _Ordering = _operators(">=", 3, total(ge), as_dim)[0]

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        return self._compared(eq, "==", other)

    def __ne__(self, other: object) -> Condition:  # type: ignore[override]
        return self._compared(ne, "!=", other)

    __hash__ = _Value.__hash__

    def _compared(self, relation: Callable[[Int, Int], Any], sign: str, other: object) -> Condition:
        if other is None or isinstance(other, str):
            return NotImplemented  # type: ignore[no-any-return]
        condition: Condition = apply(
            total(relation), Form(f"{{}} {sign} {{}}", 3), as_dim(self), as_dim(other)
        )
        return condition

    def __truediv__(self, other: object) -> NoReturn:
        raise undecided("/ gives a float; write a // b to round down, or -(-a // b) to round up")

    __rtruediv__ = __truediv__

    def __neg__(self) -> Dim:
        negated: Dim = apply(total(operator.neg), Form("-{}", 6), as_dim(self))
        return negated


class Dim(_Number):
    """An integer that depends on symbols."""

    __slots__ = ()

    def __pos__(self) -> Dim:
        return self

    __round__ = __floor__ = __ceil__ = __trunc__ = __pos__

    def __invert__(self) -> Dim:
        return -self - 1

    def __and__(self, mask: int) -> Dim:
        """For the masks that align a size: `7` keeps the low bits, and `~7` clears them."""
        low_bits = None if isinstance(mask, Node) else max(mask, ~mask)
        if low_bits is None or low_bits & (low_bits + 1):
            raise undecided(
                f"& on '{self}' takes only a mask such as 7 or ~7; for conditions, write (a > 0) & (b > 0)"
            )
        return self % (low_bits + 1) if mask >= 0 else self // (low_bits + 1) * (low_bits + 1)

    __rand__ = __and__

    def __abs__(self) -> Dim:
        size: Dim = apply(total(terms.absolute), Form("abs({})"), self)
        return size

    def __pow__(self, exponent: int) -> Dim:
        if not isinstance(exponent, Integral) or not 0 <= (exponent := int(exponent)) <= _LARGEST_EXPONENT:
            raise undecided(f"an exponent must be a plain integer from 0 to {_LARGEST_EXPONENT}")
        power: Dim = apply(lambda _, base, n: terms.product([base] * n), Form("{}**{}", 7), self, exponent)
        return power

    def __lshift__(self, bits: int) -> Dim:
        return self * (1 << operator.index(bits))

    def __rshift__(self, bits: int) -> Dim:
        return self // (1 << operator.index(bits))

    def __divmod__(self, other: DimLike) -> tuple[Dim, Dim]:
        return self // other, self % other

    def __rdivmod__(self, other: DimLike) -> tuple[Dim, Dim]:
        return other // self, other % self

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        problem = (
            "'{}' depends on symbols, so it cannot be a count for range, an index into a tuple, an int or a "
            "float; keep such a number plain, write a formula with // and %, or index concat(the_tuple)"
        )
        return int(self._constant(self.term, problem))


class Condition(_Number):
    """A truth value that depends on symbols. Combine these with `&`, `|` and `~`."""

    __slots__ = ()
    _Connective: TypeAlias = Callable[[Any, ConditionLike], "Condition"]

    __and__: _Connective
    __rand__: _Connective
    __or__: _Connective
    __ror__: _Connective
    __and__, __rand__ = _operators("and", 1, total(and_), as_condition)
    __or__, __ror__ = _operators("or", 0, total(terms.or_), as_condition)

    def __xor__(self, other: ConditionLike) -> Condition:
        return self != as_condition(other)

    __rxor__ = __xor__

    def __invert__(self) -> Condition:
        negation: Condition = apply(total(terms.not_), Form("not {}", 2), self)
        return negation

    def __bool__(self) -> bool:
        return bool(self._constant(self.term, _NO_TRUTH))


def _extent_at(require: Require, shape: terms.Shape, index: Int) -> Int:
    length = terms.rank(shape)
    require(and_(ge(index, -length), lt(index, length)), "index {} is outside {}", index, shape)
    return terms.extent(shape, ite(lt(index, 0), length + index, index))


def _between(_: Require, shape: terms.Shape, start: Int, stop: Int) -> terms.Shape:
    kept, dropped = (ite(lt(index, 0), -index, terms.rank(shape) - index) for index in (start, stop))
    return terms.drop_back(terms.take_back(shape, kept), dropped)


class Shape(_Value):
    """A sequence of dimensions, whose rank may depend on symbols too. It behaves as a tuple does."""

    __slots__ = ()
    _Join: TypeAlias = Callable[[Any, ShapeLike], "Shape"]

    __add__: _Join
    __radd__: _Join
    __add__, __radd__ = _operators("+", 4, total(terms.concat), as_shape)

    def __mul__(self, times: int) -> Shape:
        return reduce(operator.add, [self] * operator.index(times), self[:0])

    __rmul__ = __mul__

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        if other is None:
            return NotImplemented
        same: Condition = apply(total(terms.same_shape), Form("{} == {}", 3), self, as_shape(other))
        return same

    def __ne__(self, other: object) -> Condition:  # type: ignore[override]
        return NotImplemented if other is None else ~(self == other)

    __hash__ = _Value.__hash__

    @property
    def rank(self) -> Dim:
        length: Dim = apply(total(terms.rank), Form("len({})"), self)
        return length

    def __len__(self) -> int:
        if not isinstance(self.term, tuple):
            raise undecided(
                f"'{self}' has any rank, so Python cannot count, unpack or loop over it; write rank(s) for "
                "len(s), prod(s) for math.prod(s), s + (a, b) for (*s, a, b), and s[:-1], s[-1] for its parts"
            )
        return len(self.term)

    def __iter__(self) -> Iterator[Dim]:
        return iter([self[axis] for axis in range(len(self))])

    def __contains__(self, extent: object) -> bool:
        return extent in tuple(self)

    def __bool__(self) -> bool:
        return bool(self.rank)

    @overload
    def __getitem__(self, index: DimLike) -> Dim: ...
    @overload
    def __getitem__(self, index: slice) -> Shape: ...
    def __getitem__(self, index: DimLike | slice) -> Any:
        if not isinstance(index, slice):
            return apply(_extent_at, Form("{}[{}]", 8), self, as_dim(index))
        if index.step is None or index.step == 1:
            start = 0 if index.start is None else as_dim(index.start)
            stop = self.rank if index.stop is None else as_dim(index.stop)
            return apply(
                _between, Form("{}[{}:]" if index.stop is None else "{}[{}:{}]", 8), self, start, stop
            )
        if isinstance(self.term, tuple):
            cut = slice(*index.indices(len(self)))
            picked = range(cut.start, cut.stop, cut.step)
            return apply(
                lambda _, shape: tuple(shape[i] for i in picked), Form(f"{{}}[::{cut.step}]", 8), self
            )
        if index != slice(None, None, -1):
            raise SymbolicError("on a shape of any rank, the only slice with a step is [::-1]")
        return apply(total(terms.reverse), Form("{}[::-1]", 8), self)


def _checked_name(name: str) -> str:
    if not name.isidentifier() or iskeyword(name):
        raise InputError(f"'{name}' cannot name a symbol: a name must be a Python identifier")
    return name


def dims(names: str) -> tuple[Dim, ...]:
    """A symbol for each name, as in `b, h = dims("b h")`. Each stands for any integer from 0."""
    listed = [_checked_name(name) for name in names.replace(",", " ").split()]
    if len(set(listed)) < len(listed):
        raise InputError(f"'{names}' repeats a name, and symbols of one name are the same symbol")
    return tuple(Dim(terms.symbol(name, 0, extent=True), Form(name)) for name in listed)


def any_shape(name: str) -> Shape:
    """A symbol for a shape of any rank."""
    return Shape(terms.shape_symbol(_checked_name(name)), Form(name))
