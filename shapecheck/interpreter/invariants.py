"""Guess what a loop's carried values are in iteration k, and weaken the guess until it is inductive.

Each carried number is first taken to be constant, then a formula in k, and last an unknown that keeps
whichever simple bounds and equalities the body is proved to preserve.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from shapecheck.interpreter.context import Context, State
from shapecheck.interpreter.values import Tensor
from shapecheck.program import INDEX
from shapecheck.terms import (
    Bool,
    Int,
    IntTerm,
    Shape,
    Symbol,
    and_,
    bounds,
    eq,
    every_position,
    ge,
    implies,
    is_bool,
    ite,
    le,
    ne,
    rebuild,
    same_shape,
    substitute,
    symbols_of,
    unwrapped,
    walk,
)

Path = tuple[object, ...]
"""Where a number or a sequence sits in the state: positions and field names."""
Numbers = dict[Path, Int]
Relation = Callable[[Numbers, Int], Bool]
"""Something that holds of the numbers in an iteration."""
Formula = Callable[[Int], Int]
Comparison = Callable[[Int, Int], Bool]
Landmarks = Callable[[Int], Sequence[Int]]
"""Numbers that carried values are likely to be bounded by in an iteration, such as the loop variable."""

_MOST_COMPARED = 24


class Invariant:
    def __init__(self, op: Context, initial: State, landmarks: Landmarks = lambda _: ()) -> None:
        self._landmarks = landmarks
        self._op = op
        self._initial = initial
        self._start = dict(_numbers(initial))
        self._formulas: dict[Path, list[Formula]] = {}
        """The current guess, then those to fall back on."""
        self._candidates: dict[Path, list[Relation]] = {}
        self._probed: set[Path] = set()
        """Numbers that change in a way not yet looked at."""
        self._relations: dict[Path, list[Relation]] = {}
        self._forgotten: set[Path] = set()
        """Sequences that change their length, or change at an unknown length."""
        self._current: Numbers = {}
        self._older_symbols = 0

    @property
    def is_exact(self) -> bool:
        has_formulas = self._relations.keys() <= self._formulas.keys()
        return has_formulas and all(path[-1] == "span" for path in self._forgotten)

    def new_counter(self, most: int | None) -> Symbol:
        """Begin a pass over the body, and return the number of its iteration."""
        unknowns = self._op.machine.unknowns
        self._older_symbols = len(unknowns.sources)
        counter = self._op.machine.scope.counter = unknowns.integer(self._op.source, 0, most, "loop")
        return counter

    def is_settled(self, term: Int | Bool, *allowed: Symbol) -> bool:
        """Whether the term has no symbol from this pass but the allowed ones."""
        sources = self._op.machine.unknowns.sources
        newer = islice(reversed(sources), len(sources) - self._older_symbols)
        return symbols_of(term).difference(allowed).isdisjoint(newer)

    def state_at(self, iteration: Int) -> State:
        self._current = {}
        state = [self._value_at(iteration, value, (index,)) for index, value in enumerate(self._initial)]
        for path, relations in self._relations.items():
            self._op.define(implies(eq(iteration, 0), eq(self._current[path], self._start[path])))
            self._op.define(and_(*[relation(self._current, iteration) for relation in relations]))
        return state

    def survives(self, counter: Symbol, following: State) -> bool:
        """Whether the guess holds for the next iteration's state. If not, it is weakened."""
        self._op.expect(len(following) == len(self._initial), "yields the wrong number of values")
        if self._forget_changed_sequences(following):
            return False
        after, proves, kept = dict(_numbers(following)), self._op.machine.prover.proves, True
        for path, relations in self._relations.items():
            self._relations[path] = [holds for holds in relations if proves(holds(after, counter + 1))]
            kept &= len(self._relations[path]) == len(relations)
        guesses = {
            path: self._guess_latch(path, counter, after[path])
            + self._guess_formulas(path, counter, after[path])
            for path in self._probed
        }
        for path, start in self._start.items():
            if path in guesses:
                # One that depends on another may get its formula once the other has one.
                if guesses[path] or not any(guesses.values()):
                    self._probed.remove(path)
                    self._try_formulas(path, guesses[path])
            elif path in self._formulas:
                if proves(eq(after[path], self._formulas[path][0](counter + 1))):
                    continue
                self._try_formulas(path, self._formulas.pop(path)[1:])
            elif path in self._relations or proves(eq(after[path], start)):
                continue
            else:
                self._probed.add(path)
            kept = False
        return kept

    def adopt_candidates(self) -> None:
        """Keep the new relations that hold at the start. Call outside the loop, whose facts do not count."""
        for path, candidates in self._candidates.items():
            holding = [holds for holds in candidates if self._op.machine.prover.proves(holds(self._start, 0))]
            self._relations[path] = self._relations.get(path, []) + holding
        self._candidates = {}

    def guess_bounds_from(self, test: Bool) -> bool:
        """Propose what a while loop's test compares each number with. False if that is nothing."""
        sides = [term.args[0] for term in walk([test]) if term.kind in ("nonneg", "zero")]
        for path in {**self._formulas, **self._relations}:
            ends = [sign * side + self._current[path] for side in sides for sign in (1, -1)]
            near = [end + offset for end in ends if self.is_settled(end) for offset in (-1, 0, 1)]
            if near:
                self._candidates[path] = [
                    _bounded(path, compare, end) for end in near for compare in (le, ge)
                ]
        return bool(self._candidates)

    def _guess_latch(self, path: Path, counter: Symbol, after: Int) -> list[Formula]:
        """A bit that stays once it is cleared, or set, tells whether any earlier iteration did that."""
        start, probe = self._start[path], self._current[path]
        if not isinstance(probe, Symbol) or bounds(probe) != (0, 1):
            return []
        stuck = 0 if substitute(after, {probe: 0}) == 0 else 1
        free = substitute(after, {probe: 1 - stuck})
        is_latch = substitute(after, {probe: stuck}) == stuck
        if not is_latch or not self.is_settled(free, counter) or counter not in symbols_of(free):
            return []

        def is_spared(iteration: Int) -> Bool:
            return ne(substitute(free, {counter: iteration}), stuck)

        return [lambda k: ite(and_(ne(start, stuck), every_position(k, is_spared)), 1 - stuck, stuck)]

    def _guess_formulas(self, path: Path, counter: Symbol, after: Int) -> list[Formula]:
        start, step = self._start[path], unwrapped(after) - self._current[path]
        if self.is_settled(step):
            formulas: list[Formula] = [lambda k: start + k * step]
            if isinstance(after, IntTerm) and after.kind == "wrap":
                formulas.append(lambda k: rebuild(after, [start + k * step]))
            return formulas
        # It may depend on the iteration alone, or change only in the first.
        probe = self._current[path]
        first = substitute(after, {probe: start}) if isinstance(probe, Symbol) else after
        if self.is_settled(first, counter):
            return [lambda k: ite(eq(k, 0), start, substitute(first, {counter: k - 1}))]
        return []

    def _try_formulas(self, path: Path, formulas: list[Formula]) -> None:
        if formulas:
            self._formulas[path] = formulas
            return
        start, landmarks = self._start[path], self._landmarks

        def against_landmark(compare: Comparison, which: int) -> Relation:
            return lambda numbers, k: compare(numbers[path], landmarks(k)[which])

        def against_number(compare: Comparison, other: Path) -> Relation:
            return lambda numbers, k: compare(numbers[path], numbers[other])

        others = [other for other in self._start if other != path][:_MOST_COMPARED]
        candidates = [_bounded(path, ge, 0), _bounded(path, ge, 1)]
        for compare in (le, ge):
            candidates.append(_bounded(path, compare, start))
            candidates += [against_landmark(compare, which) for which in range(len(landmarks(0)))]
            candidates += [against_number(compare, other) for other in others]
        candidates.append(lambda numbers, k: le(numbers[path], start + k))
        candidates.append(lambda numbers, k: ge(numbers[path], start - k))
        self._candidates[path] = candidates

    def _forget_changed_sequences(self, following: State) -> bool:
        before, after = dict(_sequences(self._initial)), dict(_sequences(following))
        changed = {
            path
            for path, sequence in before.items()
            if path not in self._forgotten and not self._has_same_form(sequence, after.get(path))
        }
        if changed:
            self._forgotten |= changed
            self._start = {path: n for path, n in self._start.items() if path[:-1] not in self._forgotten}
            self._formulas, self._probed, self._relations = {}, set(), {}
        return bool(changed)

    def _has_same_form(self, before: Any, after: Any) -> bool:
        if before is None or after is None:
            return before is None
        if isinstance(before, tuple):
            return isinstance(after, tuple) and len(before) == len(after)
        return self._op.machine.prover.proves(same_shape(before, after))

    def _value_at(self, iteration: Int, value: Tensor, at: Path) -> Tensor:
        unknowns, source = self._op.machine.unknowns, self._op.source

        def number(path: Path, limits: tuple[int, int]) -> Int:
            if path in self._formulas:
                current = self._formulas[path][0](iteration)
            elif path in self._probed or path in self._relations:
                current = unknowns.integer(source, *limits, "loop")
            else:
                current = self._start[path]
            self._current[path] = current
            return current

        def sequence(field: str, entries: Any, limits: tuple[int, int]) -> Any:
            if (*at, field) in self._forgotten:
                return None
            if not isinstance(entries, tuple):
                return entries
            return tuple(
                eq(number((*at, field, i), (0, 1)), 1) if is_bool(entry) else number((*at, field, i), limits)
                for i, entry in enumerate(entries)
            )

        extents = unknowns.carried_extents
        shape: Shape | None = sequence("shape", value.shape, extents)
        if shape is None:
            shape = unknowns.sequence(source, None, *extents, "loop")
        limits = (value.element if value.element.kind == "int" else INDEX).limits
        follows = value.element.kind != "float"
        current = value._replace(
            shape=shape,
            contents=sequence("contents", value.contents, limits) if follows else None,
            span=sequence("span", value.span, limits) if follows else None,
            valid=sequence("valid", (value.valid,), (0, 1))[0],
            members=tuple(self._value_at(iteration, m, (*at, i)) for i, m in enumerate(value.members)),
        )
        forgotten = (*at, "contents") in self._forgotten
        return unknowns.with_contents(source, current, "loop") if forgotten else current


def _bounded(path: Path, compare: Comparison, bound: Int) -> Relation:
    return lambda numbers, _: compare(numbers[path], bound)


def _sequences(state: State | tuple[Tensor, ...], at: Path = ()) -> Iterator[tuple[Path, Any]]:
    for index, value in enumerate(state):
        yield (*at, index, "shape"), value.shape
        yield (*at, index, "valid"), (value.valid,)
        if value.element.kind != "float":
            yield (*at, index, "contents"), value.contents
            yield (*at, index, "span"), value.span
        yield from _sequences(value.members, (*at, index))


def _numbers(state: State) -> Iterator[tuple[Path, Int]]:
    for path, sequence in _sequences(state):
        if isinstance(sequence, tuple):
            for position, entry in enumerate(sequence):
                yield (*path, position), ite(entry, 1, 0) if is_bool(entry) else entry
