"""Refuting `g >= 0` by eliminating its atoms one at a time.

Each step adds to `g` a non-negative multiple of a known inequality, chosen to cancel one atom, until the
interval of what is left lies below 0. The multiples may be polynomials, so products of sizes need no solver.
"""

from collections.abc import Iterator
from itertools import islice
from math import gcd

from shapecheck import terms as t
from shapecheck.prover.knowledge import Knowledge, atoms_of
from shapecheck.terms import BoolTerm, Int, IntTerm, polynomials
from shapecheck.terms.division import divide

_MOST_FACTS_PER_ATOM = 8
_MOST_ATOMS = 16
_DEEPEST = 20


class Elimination:
    """One search, which gives up after `steps` steps."""

    __slots__ = ("_depth", "_failed", "_knowledge", "steps")

    def __init__(self, knowledge: Knowledge, steps: int) -> None:
        self._knowledge, self.steps, self._depth = knowledge, steps, 0
        self._failed: set[IntTerm] = set()

    def is_negative(self, g: Int, used: tuple[Int, ...] = ()) -> bool:
        """Whether `g < 0` follows from the facts, without the inequalities already `used` on this path."""
        if isinstance(g, int):
            return g < 0
        if g.high is not None and g.high < 0:
            return True
        if (g.low is not None and g.low >= 0) or self.steps <= 0 or g in self._failed:
            return False
        self._failed.add(g)
        atoms = atoms_of(g)
        if len(atoms) > _MOST_ATOMS:
            return False
        weights = {atom: _weight_of(atom, g) for atom in atoms}
        atoms.sort(key=lambda atom: (-atom.height, _difficulty(weights[atom])))
        for atom in atoms:
            if self._eliminates(g, atom, weights[atom], used):
                self._failed.discard(g)
                return True
        return False

    def _eliminates(self, g: IntTerm, atom: IntTerm, weight: Int, used: tuple[Int, ...]) -> bool:
        facts = self._knowledge.comparisons.get(atom)
        if not facts and not atom.args and g.height <= 1 and g.kind != "product":
            return False
        sign = self._sign(weight)
        if not sign:
            return False
        repeats = 2 if atom in atoms_of(weight) else 1
        for row in self._rows(atom, sign):
            if used.count(row) >= repeats or self.steps <= 0:
                continue
            opposing = _weight_of(atom, row) * -sign
            if t.ge(opposing, 0) is True and self._step(
                _cancel(g, sign * weight, row, opposing), (*used, row)
            ):
                return True
        if atom.kind in ("ite", "stretched") or atom.kind == ("max" if sign > 0 else "min"):
            arms = atom.args[1:] if atom.kind == "ite" else atom.args
            if all(self._step(g + weight * (arm - atom), used) for arm in arms):
                return True
        limit = atom.high if sign > 0 else atom.low
        if limit is None or isinstance(weight, int) or abs(limit) > 1 << 20:
            return False
        return self._step(g + weight * (limit - atom), used)

    def _step(self, g: Int, used: tuple[Int, ...]) -> bool:
        self.steps -= 1
        self._depth += 1
        is_negative = self._depth <= _DEEPEST and self.is_negative(_tightened(g), used)
        self._depth -= 1
        return is_negative

    def _sign(self, weight: Int) -> int:
        """1 if the weight is never negative, -1 if it is never positive, and 0 if neither is known."""
        low, high = t.bounds(weight)
        if low is not None and low >= 0:
            return 1
        if high is not None and high <= 0:
            return -1
        return 1 if self._step(-weight - 1, ()) else -1 if self._step(weight - 1, ()) else 0

    def _rows(self, atom: IntTerm, sign: int) -> Iterator[Int]:
        """Polynomials that are never negative, and may bound the atom from above (1) or below (-1)."""
        for fact in self._facts_about(atom):
            yield fact.args[0]
            if fact.kind == "zero":
                yield -fact.args[0]
        if atom.kind == "div" and (t.ge(atom.args[1], 1) is True or self._step(-atom.args[1], ())):
            dividend, divisor = atom.args
            if not isinstance(divisor, int):
                yield from self._quotient_bounds(atom, sign)
            remainder = dividend - divisor * atom
            yield remainder if sign > 0 else divisor - 1 - remainder
            if not isinstance(divisor, int) and self.is_negative(-dividend - 1):
                yield dividend - atom if sign > 0 else atom
        elif atom.kind == ("min" if sign > 0 else "max"):
            for arm in atom.args:
                yield sign * (arm - atom)

    def _quotient_bounds(self, quotient: IntTerm, sign: int) -> Iterator[Int]:
        """From a bound on the dividend that divides out: `y <= p*n - 1` gives `y // p <= n - 1`."""
        dividend, divisor = quotient.args
        for atom in atoms_of(dividend)[:_MOST_FACTS_PER_ATOM]:
            for fact in self._facts_about(atom):
                bound = t.floor_div(dividend + sign * fact.args[0], divisor)
                if not any(
                    other.kind == "div" and other.height >= quotient.height for other in atoms_of(bound)
                ):
                    yield sign * (bound - quotient)

    def _facts_about(self, atom: IntTerm) -> Iterator[BoolTerm]:
        return islice(reversed(self._knowledge.comparisons.get(atom, {})), _MOST_FACTS_PER_ATOM)


def _weight_of(atom: IntTerm, p: Int) -> Int:
    if p is atom or isinstance(p, int):
        return int(p is atom)
    if p.kind == "sum" and not any(term.kind == "product" and atom in term.args for term in p.args):
        return p.data[p.args.index(atom)] if atom in p.args else 0
    return polynomials.split_multiple(p, (atom,))[0]


def _difficulty(weight: Int) -> int:
    """Atoms of simple and positive weight go first, which takes an index apart from its last digit."""
    if isinstance(weight, int):
        return 0
    size = sum(len(t.factors_of(term)) for term in t.linear_parts(weight)[0])
    return size if weight.low is not None and weight.low >= 0 else 100 + size


def _cancel(g: IntTerm, weight: Int, row: Int, opposing: Int) -> Int:
    """A non-negative combination of `g` and `row`, in which an atom of these opposite weights cancels."""
    if isinstance(opposing, int):
        if isinstance(weight, int):
            coefficients: polynomials.Coefficients = {}
            constant = polynomials.accumulate(coefficients, g, opposing)
            constant += polynomials.accumulate(coefficients, row, weight)
            return t.from_parts(coefficients, constant)
    else:
        multiple, rest = divide(weight, opposing)
        if rest == 0 and t.ge(multiple, 0) is True:
            return g + multiple * row
    return opposing * g + weight * row


def _tightened(g: Int) -> Int:
    """A polynomial that is negative exactly when `g` is, with no common factor."""
    if isinstance(g, int) or g.kind != "sum":
        return g
    common = gcd(*g.data[:-1])
    if common > 1:
        return t.from_parts(
            {term: weight // common for term, weight in zip(g.args, g.data)}, g.data[-1] // common
        )
    if g.data[-1] == 0 and len(g.args) > 1:
        factors = [factor for factor in polynomials.common_factors(g.args) if (factor.low or 0) > 0]
        if factors:
            return polynomials.split_multiple(g, factors)[0]
    return g
