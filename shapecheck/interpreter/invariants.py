"""Guess what a loop's carried values are in iteration k, and weaken the guess until it is inductive.

Each carried number is first taken to be constant, then a formula in k, and last an unknown that keeps
whichever simple bounds and equalities the body is proved to preserve.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from shapecheck.interpreter.context import Context, State
from shapecheck.interpreter.values import Tensor
from shapecheck.program import INDEX
from shapecheck.terms import (
    Bool,
    Int,
    Shape,
    Symbol,
    and_,
    eq,
    ge,
    implies,
    is_bool,
    ite,
    le,
    same_shape,
    substitute,
    symbols_of,
    unwrapped,
)

Path = tuple[object, ...]
"""Where a number or a sequence sits in the state: positions and field names."""
Numbers = dict[Path, Int]
Relation = Callable[[Numbers], Bool]


class Invariant:
    def __init__(self, op: Context, initial: State) -> None:
        self._op = op
        self._initial = initial
        self._start = dict(_numbers(initial))
        self._formulas: dict[Path, Callable[[Int], Int]] = {}
        self._probed: set[Path] = set()
        """Numbers that change in a way not yet looked at."""
        self._relations: dict[Path, list[Relation]] = {}
        self._forgotten: set[Path] = set()
        """Sequences that change their length, or change at an unknown length."""
        self._current: Numbers = {}
        self._older_symbols = 0

    @property
    def is_exact(self) -> bool:
        return not self._relations and all(path[-1] == "span" for path in self._forgotten)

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
            self._op.define(and_(*[relation(self._current) for relation in relations]))
        return state

    def survives(self, counter: Symbol, following: State) -> bool:
        """Whether the guess holds for the next iteration's state. If not, it is weakened."""
        self._op.expect(len(following) == len(self._initial), "yields the wrong number of values")
        if self._forget_changed_sequences(following):
            return False
        after, proves, kept = dict(_numbers(following)), self._op.machine.prover.proves, True
        for path, start in self._start.items():
            if path in self._probed:
                self._probed.remove(path)
                self._guess_formula(path, counter, after[path])
            elif path in self._relations:
                relations = self._relations[path]
                self._relations[path] = [relation for relation in relations if proves(relation(after))]
                if len(self._relations[path]) == len(relations):
                    continue
            elif path in self._formulas:
                if proves(eq(after[path], self._formulas[path](counter + 1))):
                    continue
                del self._formulas[path]
                self._guess_relations(path)
            elif proves(eq(after[path], start)):
                continue
            else:
                self._probed.add(path)
            kept = False
        return kept

    def _guess_formula(self, path: Path, counter: Symbol, after: Int) -> None:
        start, step = self._start[path], unwrapped(after) - self._current[path]
        if self.is_settled(step):
            self._formulas[path] = lambda k: start + k * step
        elif self.is_settled(after, counter):
            self._formulas[path] = lambda k: ite(eq(k, 0), start, substitute(after, {counter: k - 1}))
        else:
            self._guess_relations(path)

    def _guess_relations(self, path: Path) -> None:
        start = self._start[path]

        def compared(compare: Callable[[Int, Int], Bool], bound: Int) -> Relation:
            return lambda numbers: compare(numbers[path], bound)

        def equal_to(other: Path) -> Relation:
            return lambda numbers: eq(numbers[path], numbers[other])

        # Only intrinsic facts count for the start: those of this iteration may not hold at entry.
        candidates = [compared(ge, start), compared(le, start), compared(ge, 0), compared(ge, 1)]
        candidates += [equal_to(other) for other in self._start if other != path]
        self._relations[path] = [relation for relation in candidates if relation(self._start) is True]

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
                current = self._formulas[path](iteration)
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

        extents = (0, INDEX.limits[1])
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
