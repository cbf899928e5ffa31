"""Terms as SMT-LIB 2 text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import Unknown, symbols_in
from shapecheck.prover.quantifiers import ground_terms, is_opaque
from shapecheck.terms import Bool, BoolTerm, Extents, IntTerm, Symbol, Term

_FUNCTIONS = {
    "min": "(define-fun min2 ((a Int) (b Int)) Int (ite (<= a b) a b))",
    "max": "(define-fun max2 ((a Int) (b Int)) Int (ite (>= a b) a b))",
    "stretched": "(define-fun stretched ((a Int) (b Int)) Int (ite (= a 1) b a))",
    "compatible": "(define-fun compatible ((a Int) (b Int)) Bool (or (= a b) (= a 1) (= b 1)))",
    "floor_div": "(define-fun floor_div ((a Int) (b Int)) Int"
    " (ite (> b 0) (div a b) (ite (< b 0) (div (- a) (- b)) 0)))",
}
# Solvers recurse on nested text, so a chain is cut by a constant at every this many levels.
_DEEPEST_NESTING = 64


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _call(operator: str, operands: Sequence[str], empty: str = "0") -> str:
    return f"({operator} {' '.join(operands)})" if len(operands) > 1 else operands[0] if operands else empty


def within_range(text: str, term: IntTerm | Extents) -> str:
    chain = [x if isinstance(x, str) else _number(x) for x in (term.low, text, term.high) if x is not None]
    return _call("<=", chain) if len(chain) > 1 else "true"


class Writer:
    """Writes formulas with short generated names, for a solver. `lines` collects the commands."""

    def __init__(self, names_quotients: bool = False) -> None:
        self.lines: list[str] = []
        self.texts: dict[Term, str] = {}
        self.applications: list[tuple[Extents, str, str]] = []  # With the names of the position and value.
        self._names_quotients = names_quotients
        self._functions: set[str] = set()

    def declare(self, formulas: Sequence[Bool]) -> None:
        """Write what the formulas' texts need."""
        terms = [term for term in ground_terms(formulas) if term not in self.texts]
        uses = Counter(arg for term in terms for arg in term.args)
        for term in terms:
            self.texts[term] = self._compose(term, uses[term] > 1)
        for unknown in sorted(symbols_in(filter(is_opaque, terms)), key=lambda u: u.key):
            if unknown not in self.texts:
                self.texts[unknown] = self._unknown(unknown)

    def text(self, x: Any) -> str:
        if isinstance(x, Term):
            return self.texts[x]
        return str(x).lower() if isinstance(x, bool) else _number(x)

    def name(self, term: Term) -> str:
        return f"v{len(self.lines)}"

    def _constant(self, term: Term, value: str | None = None) -> str:
        name = self.name(term)
        self.lines.append(f"(declare-const {name} {'Bool' if isinstance(term, BoolTerm) else 'Int'})")
        if value is not None:
            self.lines.append(f"(assert (= {name} {value}))")
        return name

    def _bounded(self, text: str, term: IntTerm | Extents) -> str:
        if (limits := within_range(text, term)) != "true":
            self.lines.append(f"(assert {limits})")
        return text

    def _unknown(self, unknown: Unknown) -> str:
        if isinstance(unknown, Symbol):
            return self._bounded(self._constant(unknown), unknown)
        name = self.name(unknown)
        self.lines.append(f"(declare-fun {name} (Int) Int)")
        return name

    def _compose(self, term: Term, shared: bool) -> str:
        if isinstance(term, Symbol | Extents):
            return self._unknown(term)
        if is_opaque(term):
            return (
                self._bounded(self._constant(term), term)
                if isinstance(term, IntTerm)
                else self._constant(term)
            )
        args = list(map(self.text, term.args))
        if term.kind == "at":
            return self._application(term, *args)
        if term.kind == "div" and self._names_quotients and not isinstance(term.args[1], int):
            return self._quotient(term, *args)  # type: ignore[arg-type]
        text = self.operation(term, args)
        if term.height % _DEEPEST_NESTING == 0 or len(text) > 100_000:
            return self._constant(term, text)
        if shared and len(text) > 40:
            name = self.name(term)
            self.lines.append(
                f"(define-fun {name} () {'Bool' if isinstance(term, BoolTerm) else 'Int'} {text})"
            )
            return name
        return text

    def _application(self, term: Term, function: str, position: str) -> str:
        named_position = self._constant(term, position)
        value = self._bounded(self._constant(term, f"({function} {position})"), term.args[0])
        self.applications.append((term.args[0], named_position, value))
        return value

    def _quotient(self, term: IntTerm, dividend: str, divisor: str) -> str:
        """A constant with the inequalities that define it, whose products match those of the normal form."""
        name = self.texts[term] = self._bounded(self._constant(term), term)
        remainder = f"(- {dividend} (* {divisor} {name}))"
        positive = f"(and (<= 0 {remainder}) (< {remainder} {divisor}))"
        if t.ge(term.args[1], 1) is not True:
            negative = f"(and (>= 0 {remainder}) (> {remainder} {divisor}))"
            positive = f"(ite (> {divisor} 0) {positive} (ite (< {divisor} 0) {negative} (= {name} 0)))"
        self.lines.append(f"(assert {positive})")
        return name

    def _function(self, key: str) -> str:
        if key not in self._functions:
            self._functions.add(key)
            self.lines.append(_FUNCTIONS[key])
        return _FUNCTIONS[key].split()[1]

    def operation(self, term: Term, args: list[str]) -> str:
        match term.kind:
            case "sum":
                positive, negative = self._sides(term)
                return f"(- {positive} {negative})" if negative != "0" else positive
            case "nonneg" | "zero":
                return f"({'=' if term.kind == 'zero' else '>='} {' '.join(self._sides(term.args[0]))})"
            case "product":
                return _call("*", args)
            case "div":
                return _call("div" if t.ge(term.args[1], 1) is True else self._function("floor_div"), args)
            case "min" | "max":
                function = self._function(term.kind)
                while len(args) > 1:
                    args = [_call(function, args[index : index + 2]) for index in range(0, len(args), 2)]
                return args[0]
            case "wrap":
                size, half = 1 << term.data[0], 0 if term.data[1] else 1 << term.data[0] >> 1
                return f"(- (mod (+ {args[0]} {half}) {size}) {half})" if half else f"(mod {args[0]} {size})"
            case "stretched" | "compatible":
                return _call(self._function(term.kind), args)
        return f"({term.kind} {' '.join(args)})"

    def _sides(self, p: Any) -> tuple[str, str]:
        """What a polynomial adds, and what it subtracts."""
        coefficients, constant = t.linear_parts(p)
        sides: tuple[list[str], list[str]] = [], []
        for monomial, weight in coefficients.items():
            text = self.texts[monomial]
            sides[weight < 0].append(text if abs(weight) == 1 else f"(* {abs(weight)} {text})")
        if constant:
            sides[constant < 0].append(str(abs(constant)))
        return _call("+", sides[0]), _call("+", sides[1])
