"""The facts as they were assumed, and the check that a model satisfies them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from shapecheck.terms import (
    Bool,
    Extents,
    Model,
    Symbol,
    Term,
    conjuncts,
    default_value,
    evaluate,
    symbols_of,
)

Unknown = Symbol | Extents
Item = TypeVar("Item")


class Fact:
    """An assumption, which is `live` until its scope ends."""

    __slots__ = ("condition", "index", "label", "live")

    def __init__(self, condition: Bool, label: object, index: int) -> None:
        self.condition, self.label, self.index, self.live = condition, label, index, True


Part = tuple[Bool, Fact]  # One conjunct of a fact.


def in_order(unknowns: Iterable[Unknown]) -> list[Unknown]:
    return sorted(unknowns, key=lambda unknown: (unknown.name, unknown.key))


def symbols_in(formulas: Iterable[Any]) -> set[Unknown]:
    return set(symbols_of(tuple(formulas)))


def simplest(unknown: Unknown) -> Any:
    """What a model means by leaving an unknown out."""
    return {} if isinstance(unknown, Extents) else default_value(unknown)


def nearest_first(
    start: Iterable[Unknown],
    touching: Callable[[Unknown], Iterable[Item]],
    unknowns_of: Callable[[Item], Iterable[Unknown]],
) -> Iterator[Item]:
    """The items that shared unknowns connect to `start`, breadth first."""
    queue = in_order(start)
    seen_unknowns = set(queue)
    seen: set[Item] = set()
    for unknown in queue:
        for item in touching(unknown):
            if item not in seen:
                seen.add(item)
                yield item
                if new := [other for other in unknowns_of(item) if other not in seen_unknowns]:
                    seen_unknowns.update(new)
                    queue += in_order(new)


class Facts:
    """A stack of facts, indexed by symbol when first needed."""

    __slots__ = ("_checked", "_checked_model", "_indexed", "_parts", "stack")

    def __init__(self) -> None:
        self.stack: list[Fact] = []
        self._parts: dict[Unknown, list[Part]] = {}
        self._indexed = self._checked = 0
        self._checked_model: Model = {}

    def truncate(self, count: int) -> None:
        while len(self.stack) > count:
            fact = self.stack.pop()
            fact.live = False
            if fact.index < self._indexed:
                for unknown in symbols_of(fact.condition):
                    parts = self._parts[unknown]
                    while parts and parts[-1][1] is fact:
                        parts.pop()
        self._indexed, self._checked = min(self._indexed, count), min(self._checked, count)

    def touching(self, unknown: Unknown) -> list[Part]:
        if self._indexed < len(self.stack):
            for fact in self.stack[self._indexed :]:
                for conjunct in conjuncts(fact.condition):
                    for mentioned in symbols_of(conjunct):
                        self._parts.setdefault(mentioned, []).append((conjunct, fact))
            self._indexed = len(self.stack)
        return self._parts.get(unknown, [])

    def connected(self, claim: Bool) -> Iterator[Part]:
        return nearest_first(symbols_of(claim), self.touching, lambda part: symbols_of(part[0]))

    def falsified_by(self, claim: Bool, model: Model) -> bool:
        """Whether the model is in range, satisfies every fact and falsifies the claim.

        Facts are evaluated again only where the model differs from the last one that passed.
        """
        earlier = self._checked_model
        changed = [unknown for unknown in {*model, *earlier} if model.get(unknown) != earlier.get(unknown)]
        if not all(_in_range(unknown, model[unknown]) for unknown in changed if unknown in model):
            return False
        conditions = [fact.condition for fact in self.stack[self._checked :]]
        if self._checked:
            conditions += [conjunct for unknown in changed for conjunct, _ in self.touching(unknown)]
        values: dict[Term, Any] = {}
        if evaluate(claim, model, values) or not all(evaluate(c, model, values) for c in conditions):
            return False
        self._checked, self._checked_model = len(self.stack), dict(model)
        return True


def _in_range(unknown: Unknown, value: Any) -> bool:
    low, high = unknown.low, unknown.high
    values = (value,) if isinstance(unknown, Symbol) else value.values()
    return all((low is None or low <= v) and (high is None or v <= high) for v in values)
