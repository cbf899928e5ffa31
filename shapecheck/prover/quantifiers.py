"""Lemmas that let a quantifier-free solver reason about shapes of every rank.

The solver takes a quantified statement for an unknown Boolean and an element count for an unknown integer.
Each lemma is true, or names a position where a false statement fails, so `unsat` holds for every rank. A
model may break a statement at a position that no lemma mentions, so it must be checked.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from shapecheck import terms as t
from shapecheck.prover.facts import in_order
from shapecheck.prover.sampling import rank_unknowns
from shapecheck.terms import Bool, BoolTerm, Int, IntTerm, Shape, Term, Unranked
from shapecheck.terms.shapes import QUANTIFIED, holds_at, plain

_PROBE = t.symbol("position", 0, origin="probe")
_ROUNDS = 3
_MOST_POSITIONS = 24
_MOST_PAIRS = 28
_LONGEST_SPELLED_OUT = 8
_MOST_POSITIONS_SPELLED_OUT = 256


def is_opaque(term: Term) -> bool:
    return term.kind in QUANTIFIED or term.kind == "count"


def ground_terms(formulas: Sequence[Bool]) -> list[Term]:
    """The terms that the solver sees."""
    return t.walk(formulas, enters=lambda term: not is_opaque(term))


def lemmas(formulas: Sequence[Bool], highest_rank: int | None = None) -> list[Bool]:
    """Lemmas for the formulas. With `highest_rank` they bound every rank instead, and are exact."""
    if highest_rank is not None:
        return _spelled_out(formulas, highest_rank)
    return _Instances(formulas).saturate() if any(map(is_opaque, ground_terms(formulas))) else []


def _length(term: Term) -> Int:
    return term.args[0] if term.kind == "every" else t.maximum(*map(t.rank, term.args))


def _spelled_out(formulas: Sequence[Bool], highest_rank: int) -> list[Bool]:
    found: list[Bool] = []
    seen: set[Term] = set()
    for rank in in_order(rank_unknowns(t.walk(formulas))):
        if isinstance(rank, IntTerm):
            found.append(t.le(rank, highest_rank + max(rank.low or 0, 0)))
    while new := [term for term in ground_terms([*formulas, *found]) if is_opaque(term) and term not in seen]:
        seen.update(new)
        for term in new:
            limit = highest_rank + max(t.bounds(_length(term))[0] or 0, 0)
            if limit > _MOST_POSITIONS_SPELLED_OUT:
                continue
            found.append(t.le(_length(term), limit))
            if isinstance(term, BoolTerm):
                found.append(t.iff(term, t.and_(*[holds_at(term, position) for position in range(limit)])))
            elif isinstance(term, IntTerm):
                found.append(t.eq(term, _product_of_last(term.args[0], limit)))
    return found


def _product_of_last(shape: Shape, count: int) -> Int:
    return t.product(t.extent_from_back(shape, position) for position in range(count))


class _Instances:
    def __init__(self, formulas: Sequence[Bool]) -> None:
        self.formulas = formulas
        self.found: dict[Bool, None] = {}
        self.positions: dict[BoolTerm, dict[Int, None]] = {}
        self.witnesses: dict[BoolTerm, Int] = {}
        self.counted: dict[Unranked, IntTerm] = {}

    def saturate(self) -> list[Bool]:
        self._count_lemmas()
        self._factor_lemmas()
        for _ in range(_ROUNDS):
            asserted, denied = _polarities([*self.formulas, *self.found])
            for statement in denied:
                if statement not in self.witnesses:
                    witness = t.symbol(f"failing position {len(self.witnesses)}", 0, origin="witness")
                    self.witnesses[statement] = witness
                    self.found[t.or_(statement, t.not_(holds_at(statement, witness)))] = None
            applications = [term for term in ground_terms([*self.formulas, *self.found]) if term.kind == "at"]
            for statement in asserted:
                self._instantiate(statement, applications)
        return list(self.found)

    def _instantiate(self, statement: BoolTerm, applications: list[Term]) -> None:
        """State it at each position where it speaks of an extent that is mentioned elsewhere."""
        wanted: list[Int] = []
        for pattern in ground_terms([holds_at(statement, _PROBE)]):
            solved = t.linear_in(pattern.args[1], _PROBE) if pattern.kind == "at" else None
            if solved is not None and abs(solved[0]) == 1:
                matches = [term.args[1] for term in applications if term.args[0] is pattern.args[0]]
                wanted += [solved[0] * (position - solved[1]) for position in matches]
        if statement.kind == "every" or not wanted or any(s.kind != "unknown" for s in statement.args):
            wanted += [*self.witnesses.values(), 0, *_edges(statement)]
        positions = self.positions.setdefault(statement, {})
        for position in wanted:
            if position not in positions and len(positions) < _MOST_POSITIONS:
                positions[position] = None
                self.found[t.implies(statement, holds_at(statement, position))] = None

    def _factor_lemmas(self) -> None:
        """An element count is a multiple of each extent, and of the count of what was broadcast to it."""
        terms = ground_terms(self.formulas)
        for shape, count in self.counted.items():
            for divisor in [term.args[1] for term in terms if term.kind == "div" and term.args[0] is count]:
                positions = [term.args[1] for term in ground_terms([divisor]) if term.kind == "at"]
                is_extent = t.or_(*[t.eq(divisor, t.extent_from_back(shape, p)) for p in positions])
                self.found[t.implies(is_extent, t.eq(count % divisor, 0))] = None
                if shape.kind == "broadcast" and divisor in (t.element_count(arg) for arg in shape.args):
                    fits = t.broadcastable(*map(plain, shape.args))
                    self.found[t.implies(fits, t.eq(count % divisor, 0))] = None

    def _count_lemmas(self) -> None:
        for _ in range(_ROUNDS):
            terms = ground_terms([*self.formulas, *self.found])
            counts = [term for term in terms if isinstance(term, IntTerm) and term.kind == "count"]
            for count in counts:
                if count.args[0] not in self.counted:
                    self.counted[count.args[0]] = count
                    self.found.update(dict.fromkeys(_about_count(count.args[0], count)))
            for term in t.walk(self.formulas) if counts else ():
                if isinstance(term, BoolTerm) and term.kind == "same":
                    self.found[t.implies(term, t.eq(*map(t.element_count, term.args)))] = None
        for (a, a_count), (b, b_count) in islice(combinations(self.counted.items(), 2), _MOST_PAIRS):
            if not t.symbols_of(a).isdisjoint(t.symbols_of(b)) or len(self.counted) <= 4:
                self.found[t.implies(t.same_shape(a, b), t.eq(a_count, b_count))] = None
                if "built" in (a.kind, b.kind):
                    self.found[t.implies(t.same_shape(a, t.reverse(b)), t.eq(a_count, b_count))] = None


def _edges(statement: BoolTerm) -> Iterator[Int]:
    """The positions of the extents that a statement's shapes hold as written, and its last position."""
    yield _length(statement) - 1
    for shape in statement.args if statement.kind != "every" else ():
        offset: Int = 0
        while shape.kind == "concat":
            shape, back = shape.args
            yield from (offset + index for index in range(len(back.args) if back.kind == "literal" else 0))
            offset += back.rank
        yield from (offset + index for index in range(len(shape.args) if shape.kind == "literal" else 0))


def _about_count(shape: Unranked, count: IntTerm) -> Iterator[Bool]:
    length = shape.rank
    longest = t.bounds(length)[1]
    if longest is not None and longest <= _LONGEST_SPELLED_OUT:
        yield t.eq(count, _product_of_last(shape, longest))
    else:
        yield t.implies(t.le(length, 2), t.eq(count, _product_of_last(shape, 2)))
        yield t.iff(t.ne(count, 0), t.every_position(length, lambda p: t.ne(t.extent_from_back(shape, p), 0)))
        ones = t.every_position(length, lambda p: t.eq(t.extent_from_back(shape, p), 1))
        yield t.implies(ones, t.eq(count, 1))
        valid = t.every_position(length, lambda p: t.ge(t.extent_from_back(shape, p), 0))
        within = t.every_position(length, lambda p: t.le(t.extent_from_back(shape, p), count))
        yield t.implies(valid, t.and_(t.ge(count, 0), t.or_(t.eq(count, 0), within)))
    operands = [plain(arg) if isinstance(arg, Unranked) else arg for arg in shape.args]
    if shape.kind in ("take", "drop"):
        size, whole = operands
        parts = t.take_back(whole, size), t.drop_back(whole, size)  # type: ignore[arg-type]
        yield t.eq(t.element_count(whole), t.product(map(t.element_count, parts)))
    elif shape.kind == "select":
        yield t.eq(count, t.ite(shape.args[0], *[t.element_count(plain(arg)) for arg in shape.args[1:]]))
    elif shape.kind == "broadcast" and shape.low is not None and shape.low >= 0:
        a, b = map(plain, shape.args)
        first, second = t.element_count(a), t.element_count(b)
        yield t.implies(t.ge(second, 1), t.and_(t.ge(count, first), t.le(count, first * second)))
        yield t.implies(t.and_(t.broadcastable(a, b), t.ge(first, 1)), t.ge(count, second))


def _polarities(formulas: Sequence[Bool]) -> tuple[list[BoolTerm], list[BoolTerm]]:
    """The quantified statements whose truth the formulas may rely on, and those whose falsity they may."""
    sides: dict[Term, int] = {formula: 1 for formula in formulas if not isinstance(formula, bool)}
    terms = ground_terms(formulas)
    for term in reversed(terms):
        side = sides[term]
        side = side if term.kind in ("and", "or") else (0, 2, 1, 3)[side] if term.kind == "not" else 3
        for arg in () if is_opaque(term) else term.args:
            sides[arg] = sides.get(arg, 0) | side
    statements = [term for term in terms if isinstance(term, BoolTerm) and term.kind in QUANTIFIED]
    return [s for s in statements if sides[s] & 1], [s for s in statements if sides[s] & 2]
