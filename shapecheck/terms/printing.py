"""Terms as Python expressions, written the way a person would."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from shapecheck.terms.division import divide, floor_div, floor_mod
from shapecheck.terms.intervals import contains
from shapecheck.terms.nodes import BINDERS, Int, IntTerm, Term, bounds, walk
from shapecheck.terms.polynomials import factors_of, from_parts, linear_parts, split_multiple

# Precedences. A quotient ranks below a product, so that it is bracketed as a factor.
_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _QUOTIENT, _PRODUCT, _ATOM = range(9)
_Text = tuple[str, int]
_Summand = tuple[int, _Text]
_CALLS = {"count": "prod", "take": "take_back", "drop": "drop_back"}
_LONGEST_TIDIED = 12
_LEVELS_KEPT = 6  # Of a term that is too long to print.


def show(x: Any, names: Mapping[Any, str] | None = None, limit: int | None = 20_000) -> str:
    """`x` as a Python expression, with `names` for the symbols' own. Past `limit` parts are `...`."""
    return _Printer(names or {}, limit).whole(x)


def _bracketed(text: _Text, least: int) -> str:
    return text[0] if text[1] >= least else f"({text[0]})"


class _Printer:
    def __init__(self, names: Mapping[Any, str], limit: int | None) -> None:
        self.names, self.limit = names, limit
        self.texts: dict[Term, _Text] = {}
        self.too_long: set[Term] = set()
        self.risks: dict[Any, int] = {}  # How deeply operations nest on which Python may raise.

    def whole(self, x: Any) -> str:
        return self.cut(self.listed(x) if isinstance(x, tuple) else self.text(x))[0]

    def cut(self, text: _Text) -> _Text:
        if self.limit is None or len(text[0]) <= self.limit:
            return text
        return text[0][: max(self.limit - 3, 0)] + "...", text[1]

    def text(self, x: Any) -> _Text:
        if not isinstance(x, Term):
            return str(x), _ATOM if x >= 0 else _PRODUCT
        for term in walk((x,), self.texts):
            self.risks[term] = _may_raise(term) + max(
                (self.risks.get(arg, 0) for arg in term.args), default=0
            )
            is_too_long = not self.too_long.isdisjoint(term.args)
            elided = is_too_long and term.height < x.height - _LEVELS_KEPT
            text = ("...", _ATOM) if elided else self.compose(term)
            self.texts[term] = self.cut(text)
            if is_too_long or self.texts[term] is not text:
                self.too_long.add(term)
        return self.texts[x]

    def at(self, x: Any, least: int = _CONDITIONAL) -> str:
        return _bracketed(self.text(x), least)

    def listed(self, items: Sequence[Any]) -> _Text:
        return f"[{', '.join(map(self.at, items))}]", _ATOM

    def compose(self, term: Any) -> _Text:
        kind, args, at = term.kind, term.args, self.at
        if kind in BINDERS:
            count, position, body = args
            if kind == "every":
                return f"all({at(body)} for {position.name} in range({at(count)}))", _ATOM
            return f"[{at(body)} for {position.name} in reversed(range({at(count)}))]", _ATOM
        match kind:
            case "symbol" | "extents":
                return self.names.get(term, term.name), _ATOM
            case "sum":
                return self.added(*self.summands(term))
            case "product":
                factors = sorted((at(arg, _PRODUCT) for arg in args), key=lambda text: (text[0] == "(", text))
                return "*".join(factors), _PRODUCT
            case "div":
                return self.divided(args[0], "//", args[1])
            case "ite" | "select":
                return f"{at(args[1], _OR)} if {at(args[0], _OR)} else {at(args[2])}", _CONDITIONAL
            case "stretched":
                return f"{at(args[1], _OR)} if {at(args[0], _SUM)} == 1 else {at(args[0])}", _CONDITIONAL
            case "compatible":
                a, b = sorted(at(arg, _SUM) for arg in args)
                return f"{a} == {b} or {a} == 1 or {b} == 1", _OR
            case "wrap":
                size, half = 1 << term.data[0], 0 if term.data[1] else 1 << term.data[0] >> 1
                return self.added([(1, self.divided(args[0] + half, "%", size))], -half)
            case "nonneg" | "zero":
                return self.compared(args[0], ">=" if kind == "nonneg" else "==")
            case "not" if args[0].kind == "zero":
                return self.compared(args[0].args[0], "!=")
            case "not":
                return f"not {at(args[0], _ATOM)}", _NOT
            case "and" | "or":
                # A guard such as `n == 0` must come before the division or the index that it protects.
                parts = sorted((self.risks[arg], at(arg, _NOT)) for arg in args)
                return f" {kind} ".join(text for _, text in parts), _AND if kind == "and" else _OR
            case "same":
                return " == ".join(sorted(at(arg, _SUM) for arg in args)), _COMPARISON
            case "at":
                return f"{at(args[0])}[{at(-1 - args[1])}]", _ATOM
            case "unknown":
                return self.text(args[1])
            case "literal":
                return self.listed(args)
        operands = list(map(at, reversed(args) if kind in ("take", "drop") else args))
        if kind in ("min", "max", "broadcastable"):
            operands.sort(key=lambda text: (text.lstrip("-").isdigit(), text))
        return f"{_CALLS.get(kind, kind)}({', '.join(operands)})", _ATOM

    def divided(self, dividend: Int, operator: str, divisor: Int) -> _Text:
        return f"{self.at(dividend, _QUOTIENT)} {operator} {self.at(divisor, _ATOM)}", _QUOTIENT

    def summands(self, x: Int, absorbs_constant: bool = True) -> tuple[list[_Summand], int]:
        """The parts of a sum, with remainders and whole quotients put back together."""
        summands: list[_Summand] = []
        while (remainder := _remainder_in(x)) is not None:
            weight, dividend, divisor, x = remainder
            summands.append((weight, self.divided(dividend, "%", divisor)))
        coefficients, constant = linear_parts(x)
        whole = _whole_quotient(x) if absorbs_constant else None
        if whole is not None:
            return [*summands, (1, self.divided(whole[0], "//", whole[1]))], 0
        return summands + [(weight, self.text(term)) for term, weight in coefficients.items()], constant

    def added(self, summands: list[_Summand], constant: int) -> _Text:
        summands = sorted(summands, key=lambda part: (part[0] < 0, part[1][1] != _PRODUCT, part[1][0]))
        pieces = [
            (
                weight,
                _bracketed(text, _QUOTIENT)
                if abs(weight) == 1
                else f"{abs(weight)}*{_bracketed(text, _PRODUCT)}",
            )
            for weight, text in summands
        ]
        if constant or not pieces:
            leads = constant > 0 and bool(pieces) and pieces[0][0] < 0
            pieces.insert(0 if leads else len(pieces), (constant, str(abs(constant))))
        (weight, first), *others = pieces
        if weight == -1 and summands:
            first = _bracketed(summands[0][1], _PRODUCT)
        first = f"-{first}" if weight < 0 else first
        if others:
            return first + "".join(f" {'-' if sign < 0 else '+'} {text}" for sign, text in others), _SUM
        return summands[0][1] if summands and weight == 1 else (first, _PRODUCT)

    def compared(self, p: IntTerm, operator: str) -> _Text:
        summands, constant = self.summands(p, absorbs_constant=False)
        left = [part for part in summands if part[0] > 0]
        right = [(-weight, text) for weight, text in summands if weight < 0]
        if operator == ">=" and p.low == -1 and constant == -1 and not right and " % " in left[0][1][0]:
            operator, constant = "!=", 0
        elif operator == ">=" and constant == -1 and left and right:
            operator, constant = ">", 0
        order: Callable[[list[_Summand]], object] = lambda side: (len(side), self.added(side, 0)[0])  # noqa: E731
        if not left or (right and order(right) < order(left)):  # type: ignore[operator]
            left, right, constant, operator = right, left, -constant, operator.replace(">", "<")
        sides = _bracketed(self.added(left, 0), _SUM), _bracketed(self.added(right, -constant), _SUM)
        return f" {operator} ".join(sides), _COMPARISON


def _may_raise(term: Term) -> bool:
    return term.kind == "at" or (term.kind == "div" and contains(bounds(term.args[1]), 0))


def _remainder_in(x: Int) -> tuple[int, Int, Int, Int] | None:
    """`(weight, dividend, divisor, rest)` with `x == weight * (dividend % divisor) + rest`, if shorter."""
    coefficients, _ = linear_parts(x)
    if not 1 < len(coefficients) <= _LONGEST_TIDIED:
        return None
    best = None
    shortest = (len(coefficients) - 1, False)
    for quotient in dict.fromkeys(chain.from_iterable(map(factors_of, coefficients))):
        if quotient.kind != "div":
            continue
        dividend, divisor = quotient.args
        multiple = split_multiple(x, (quotient,))[0]
        scale = floor_div(multiple, divisor) if isinstance(divisor, int) else divide(multiple, divisor)[0]
        candidates: list[tuple[Int, Int, Int]] = []
        if scale * divisor == multiple:
            candidates = [(-scale, dividend, divisor), (scale, divisor - 1 - dividend, divisor)]
        elif isinstance(multiple, int) and isinstance(divisor, int) and divisor % multiple == 0:
            candidates = [(1, floor_div(dividend, divisor // abs(multiple)), abs(multiple))]
        for weight, above, below in candidates:
            rest = x - weight * floor_mod(above, below)
            others, constant = linear_parts(rest)
            if isinstance(weight, int) and (len(others), constant != 0) < shortest:
                best, shortest = (weight, above, below, rest), (len(others), constant != 0)
    return best


def _whole_quotient(x: Int) -> tuple[Int, Int] | None:
    """`(dividend, divisor)` if `x` is a quotient and a constant that reads better inside it."""
    coefficients, constant = linear_parts(x)
    if len(coefficients) != 1 or not constant:
        return None
    ((quotient, weight),) = coefficients.items()
    if quotient.kind != "div" or abs(weight) != 1 or (bounds(quotient.args[1])[0] or 0) <= 0:
        return None
    dividend, divisor = quotient.args
    if weight > 0 and linear_parts(dividend)[1] == 0:
        return None
    inside = dividend if weight > 0 else divisor - 1 - dividend
    return inside + divisor * from_parts({}, constant), divisor
