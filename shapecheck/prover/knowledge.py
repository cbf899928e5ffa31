"""Facts in reduced form.

A range, an equality or a divisibility is absorbed into a definition: `h >= 1 and h % 16 == 0` defines `h` as
`16*k`, for a derived symbol `k >= 1`. Rewriting a term with the definitions lets the normal form use those
facts, and any values of the derived symbols satisfy them. Other facts stay, rewritten, as the residue.
"""

from collections.abc import Iterator
from math import gcd
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.facts import Unknown, in_order, nearest_first
from shapecheck.terms import Bool, BoolTerm, Int, IntTerm, Symbol, Term, intervals
from shapecheck.terms.polynomials import Coefficients
from shapecheck.terms.rewriting import Value

_ABSENT: Any = object()
# Defining a symbol rewrites the residue that mentions it, so a much-mentioned symbol is left alone.
_MOST_REWRITTEN = 256
_MOST_DEFINITIONS_PER_FACT = 32
_LARGEST_MODULUS = 1 << 64
_HIGHEST_DEFINITION = 12


class Knowledge:
    def __init__(self) -> None:
        self.definitions: dict[Symbol, Int] = {}
        self.meanings: dict[Symbol, Int] = {}  # Each derived symbol in terms of the original ones.
        self.residue: dict[BoolTerm, None] = {}
        self.unchecked: dict[BoolTerm, None] = {}  # Residue that no model has been checked against.
        self.touching: dict[Unknown, dict[BoolTerm, None]] = {}
        self.comparisons: dict[IntTerm, dict[BoolTerm, None]] = {}  # By each atom that they are linear in.
        self.contradictory = False
        self.settled: set[Term] = set()  # Tall terms that simplification has nothing more to do for.
        self.simplified: dict[object, dict[Term, Any]] = {}  # What it has done under exactly these facts.
        self._strongest: dict[object, BoolTerm] = {}
        self._users: dict[Unknown, dict[Symbol, None]] = {}
        self._serials: dict[Int, int] = {}
        self._reduced: dict[Term, Any] = {}
        self._trail: list[tuple[dict[Any, Any], Any, Any]] = []
        self._marks: list[tuple[int, bool, dict[Term, Any], dict[object, dict[Term, Any]]]] = []

    def push(self) -> None:
        self._marks.append((len(self._trail), self.contradictory, self._reduced, self.simplified))

    def pop(self) -> None:
        length, self.contradictory, self._reduced, self.simplified = self._marks.pop()
        while len(self._trail) > length:
            table, key, value = self._trail.pop()
            if value is _ABSENT:
                del table[key]
            else:
                table[key] = value
            if table is self.residue:
                self._mark_unchecked(key, value is not _ABSENT)

    def _mark_unchecked(self, fact: BoolTerm, present: bool) -> None:
        if present:
            self.unchecked[fact] = None
        else:
            self.unchecked.pop(fact, None)

    def _set(self, table: dict[Any, Any], key: Any, value: Any) -> None:
        if self._marks:
            self._trail.append((table, key, table.get(key, _ABSENT)))
        if value is _ABSENT:
            del table[key]
        else:
            table[key] = value

    def reduce(self, x: Value) -> Value:
        """`x` with the definitions applied."""
        definitions = self.definitions
        if not definitions or isinstance(x, int):
            return x
        defined = definitions.keys()
        reduced: Value = t.transform(
            x,
            lambda term, args: None if args else definitions.get(term),  # type: ignore[call-overload]
            self._reduced,
            lambda term: term.symbols is None or not defined.isdisjoint(term.symbols),
        )
        return reduced

    def restore(self, x: Value) -> Value:
        """A reduced term in the original symbols."""
        return t.substitute(x, self.meanings)

    def connected(self, goal: Bool) -> Iterator[BoolTerm]:
        return nearest_first(t.symbols_of(goal), lambda u: reversed(self.touching.get(u, {})), t.symbols_of)

    def suppose(
        self, fact: Bool, goal: Bool = True, most_rewritten: int = _MOST_REWRITTEN
    ) -> tuple[list[BoolTerm], Bool]:
        """Take in a reduced fact. Return what it adds to the residue, and the goal reduced further."""
        pending = t.conjuncts(fact)
        added: list[BoolTerm] = []
        allowance = _MOST_DEFINITIONS_PER_FACT + len(pending)
        while pending and not self.contradictory:
            condition = self._without_false_cases(pending.pop())
            if isinstance(condition, bool):
                self.contradictory = not condition
                continue
            if condition.kind == "and":
                pending += condition.args
                continue
            if condition in self.residue:
                continue
            self.simplified = {}
            definition = self._definition_from(condition) if allowance else None
            if definition is None or len(self.touching.get(definition[0], ())) > most_rewritten:
                pending += self._keep(condition)
                added.append(condition)
                continue
            allowance -= 1
            unknown, value = definition
            pending += [condition, *self._define(unknown, value)]
            pending = [t.substitute(other, {unknown: value}) for other in pending]
            goal = t.substitute(goal, {unknown: value})
            pending += _within_range(unknown, value)
        return [condition for condition in added if condition in self.residue], goal

    def split_into_digits(self, quotient: IntTerm, goal: Bool) -> Bool | None:
        """Define a symbol so that the dividend is `divisor*q + r`, and return the goal reduced further."""
        dividend, divisor = quotient.args
        for unknown in in_order(t.symbols_of(dividend) - t.symbols_of(divisor)):
            solved = t.linear_in(dividend, unknown) if isinstance(unknown, Symbol) else None
            if isinstance(unknown, Symbol) and solved and abs(solved[0]) == 1 and t.ge(divisor, 1) is True:
                whole = self._derived(unknown, self.restore(quotient), t.bounds(quotient), False)
                rest = self._derived(unknown, self.restore(dividend % divisor), (0, None), False)
                value = solved[0] * (divisor * whole + rest - solved[1])
                if unknown in t.symbols_of(value):
                    return None
                self.simplified = {}
                facts = [t.substitute(fact, {unknown: value}) for fact in self._define(unknown, value)]
                facts += [t.lt(rest, divisor), *_within_range(unknown, value)]
                return self.suppose(t.and_(*facts), t.substitute(goal, {unknown: value}))[1]
        return None

    def has_bound(self, c: Bool) -> bool:
        """Whether `c` is in the residue, or an inequality that differs from it by a smaller constant is."""
        if isinstance(c, bool) or c.kind != "nonneg":
            return c is True or c in self.residue
        direction, _, constant = _direction(c.args[0])
        rival = self._strongest.get(direction)
        return rival is not None and rival in self.residue and _direction(rival.args[0])[2] <= constant

    def remember(self, proved: Bool) -> None:
        """Let later proofs build on an inequality about choices, so that each link of a chain is one step."""
        if isinstance(proved, BoolTerm) and proved.kind == "nonneg":
            for atom in atoms_of(proved.args[0]):
                if atom.kind in ("ite", "min", "max", "stretched"):
                    self._set(self.comparisons.setdefault(atom, {}), proved, None)

    def _without_false_cases(self, condition: Bool) -> Bool:
        if isinstance(condition, bool) or condition.kind != "or" or not self.residue:
            return condition
        if any(case in self.residue for case in condition.args):
            return True
        return t.or_(*[case for case in condition.args if t.not_(case) not in self.residue])

    def _keep(self, fact: BoolTerm) -> list[Bool]:
        """Put a fact in the residue unless a stronger one is there, and return what follows from it."""
        consequences: list[Bool] = []
        if fact.kind == "nonneg":
            if self.has_bound(fact):
                return []
            p = fact.args[0]
            direction, opposite, constant = _direction(p)
            rival = self._strongest.get(direction)
            if rival is not None and rival in self.residue:
                self._index(rival, _ABSENT)
            self._set(self._strongest, direction, fact)
            facing = self._strongest.get(opposite)
            if facing is not None and facing in self.residue:
                width = constant + _direction(facing.args[0])[2]
                consequences = [] if width > 0 else [width == 0 and t.eq(p, 0)]
        elif fact.kind == "not" and fact.args[0] in self.residue:
            return [False]
        elif fact.kind == "same":
            consequences = [t.eq(*map(t.rank, fact.args))]
        elif fact.kind == "zero" and len(t.linear_parts(fact.args[0])[0]) == 1:
            sides = t.ge(fact.args[0], 0), t.le(fact.args[0], 0)
            consequences = [
                side for side in sides if t.as_nonnegative(side) not in (fact.args[0], -fact.args[0])
            ]
        self._index(fact, None)
        return consequences

    def _index(self, fact: BoolTerm, value: Any) -> None:
        self._set(self.residue, fact, value)
        self._mark_unchecked(fact, value is None)
        for unknown in t.symbols_of(fact):
            self._set(self.touching.setdefault(unknown, {}), fact, value)
        if fact.kind in ("nonneg", "zero"):
            for atom in atoms_of(fact.args[0]):
                self._set(self.comparisons.setdefault(atom, {}), fact, value)

    def _define(self, unknown: Symbol, value: Int) -> list[BoolTerm]:
        """Replace a symbol in the definitions, and take out the residue that mentions it."""
        users = [user for user in self._users.get(unknown, ()) if user in self.definitions]
        updated = {user: t.substitute(self.definitions[user], {unknown: value}) for user in users}
        if unknown not in self.meanings:
            updated[unknown] = value
        for user, definition in updated.items():
            self._set(self.definitions, user, definition)
        for mentioned in t.symbols_of(value):
            self._users.setdefault(mentioned, {}).update(dict.fromkeys(updated))
        self._reduced = {}
        stale = list(self.touching.get(unknown, ()))
        for fact in stale:
            self._index(fact, _ABSENT)
        return stale

    def _derived(self, parent: Symbol, meaning: Int, interval: intervals.Interval, extent: bool) -> Int:
        low, high = interval
        if low is not None and high is not None and low >= high:
            return low
        serial = self._serials.setdefault(meaning, len(self._serials))
        derived = t.symbol(parent.name, low, high, extent=extent, origin=f"derived {serial}")
        self.meanings[derived] = meaning
        return derived

    def _definition_from(self, fact: BoolTerm) -> tuple[Symbol, Int] | None:
        """A symbol, and a value for it that loses none of the fact's solutions."""
        if fact.kind not in ("nonneg", "zero"):
            return None
        p = fact.args[0]
        coefficients, constant = t.linear_parts(p)
        candidates = [term for term in coefficients if isinstance(term, Symbol)]
        if not candidates:
            return None
        if fact.kind == "nonneg":
            if len(coefficients) > 1:
                return None
            (unknown,) = candidates
            bound = (-constant, None) if coefficients[unknown] > 0 else (None, constant)
            narrower = intervals.meet(t.bounds(unknown), bound)
            return unknown, self._derived(
                unknown, self.meanings.get(unknown, unknown), narrower, unknown.extent
            )
        if p.height > _HIGHEST_DEFINITION:
            return None
        candidates = in_order(candidates)[::-1]  # type: ignore[assignment]
        candidates.sort(key=self._cost_of_defining)
        for unknown in candidates:
            if abs(coefficients[unknown]) == 1 and (solved := t.linear_in(p, unknown)) is not None:
                return unknown, -solved[0] * solved[1]
        for unknown in candidates:
            value = self._as_multiple(unknown, p, coefficients)
            if value is None:
                value = self._as_congruent(unknown, coefficients, constant)
            if value is not None:
                return unknown, value
        return None

    def _cost_of_defining(self, unknown: Symbol) -> tuple[bool, int]:
        """Inputs are kept in preference to other symbols, and so are symbols in much use."""
        meaning = self.meanings.get(unknown, unknown)
        is_input = not isinstance(meaning, Symbol) or meaning.origin == "input"
        uses = len(self._users.get(unknown, ())) + len(self.touching.get(unknown, ()))
        return is_input, uses // 8

    def _as_multiple(self, unknown: Symbol, p: IntTerm, coefficients: Coefficients) -> Int | None:
        """Solve `(unknown + rest) % m == 0`, for an `m` that is not constant."""
        for atom in atoms_of(p):
            if atom.kind != "div" or isinstance(atom.args[1], int) or unknown in t.symbols_of(atom.args[1]):
                continue
            dividend, divisor = atom.args
            solved = t.linear_in(dividend, unknown)
            if (
                solved
                and abs(solved[0]) == 1
                and p * coefficients[unknown] == solved[0] * (dividend % divisor)
            ):
                extent = unknown.extent and solved[1] == 0
                quotient = self._derived(unknown, self.restore(atom), t.bounds(atom), extent)
                return solved[0] * (t.product((divisor, quotient)) - solved[1])
        return None

    def _as_congruent(self, unknown: Symbol, coefficients: Coefficients, constant: int) -> Int | None:
        """Solve `weight * unknown + constant == 0` modulo what divides the other coefficients."""
        modulus = gcd(*[weight for term, weight in coefficients.items() if term is not unknown])
        # In a fact such as `n == 2*n*n`, each such step would invite another with a larger modulus.
        is_circular = any(term.kind == "product" and unknown in term.args for term in coefficients)
        if not 2 <= modulus <= _LARGEST_MODULUS or is_circular:
            return None
        offset = -constant * pow(coefficients[unknown], -1, modulus) % modulus
        low, high = unknown.low, unknown.high
        interval = (
            None if low is None else -((offset - low) // modulus),
            None if high is None else (high - offset) // modulus,
        )
        meaning = self.meanings.get(unknown, unknown) // modulus
        return modulus * self._derived(unknown, meaning, interval, unknown.extent and not offset) + offset


def _within_range(unknown: Symbol, value: Int) -> list[Bool]:
    low, high = unknown.low, unknown.high
    return [low is None or t.ge(value, low), high is None or t.le(value, high)]


def atoms_of(p: Int) -> list[IntTerm]:
    """The factors of the monomials of a polynomial, once each."""
    if isinstance(p, int):
        return []
    monomials = p.args if p.kind == "sum" else (p,)
    return list({factor: None for monomial in monomials for factor in t.factors_of(monomial)})


def _direction(p: IntTerm) -> tuple[object, object, int]:
    """Keys for the linear part of `p` and for its negation, and the constant of `p`."""
    monomials, (*weights, constant) = (p.args, p.data) if p.kind == "sum" else ((p,), (1, 0))
    return (monomials, *weights), (monomials, *[-weight for weight in weights]), constant
