"""Inputs for kept checks, where all are broadcast or equality checks of the inputs that every run reaches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, TypeVar

from shapecheck.analyses.redundancy.judge import Visit
from shapecheck.analyses.redundancy.pairs import PairGraph, Pairs, sizes
from shapecheck.program import Op
from shapecheck.terms import Model, conjuncts, symbols_of

Item = TypeVar("Item")


class PairExamples(NamedTuple):
    base: dict[Any, Any]
    """A model that passes every check. The others are changes to it."""
    alone: dict[Op, Model]
    first: dict[Op, Model]


def pair_examples(graph: PairGraph, visits: Sequence[Visit]) -> PairExamples | None:
    """None if the visits, which are those of the kept checks, are not all of that kind."""
    pairs: dict[Visit, Pairs] = {}
    for visit in visits:
        its = graph.pairs(visit.condition) if visit.event.scope.guard is True else None
        if not its or any(graph.guards(part) is None for part in conjuncts(visit.condition)):
            return None
        pairs[visit] = its
    coverage = Counter(pair for its in pairs.values() for pair in its)
    sources = {source for pair in coverage for source in pair}
    is_independent = all(sources.isdisjoint(source.args) for source in sources)
    is_input = all(unknown.origin == "input" for source in sources for unknown in symbols_of(source))
    if not is_independent or not is_input or len({visit.op for visit in visits}) < len(visits):
        return None

    others = PairGraph()

    @contextmanager
    def covering(half: Sequence[Visit]) -> Iterator[None]:
        mark = others.mark()
        for visit in half:
            others.cover(pairs[visit], visit)
        yield
        others.undo(mark)

    found = PairExamples(sizes(sources, 1), {}, {})
    has_equalities = any(True in its.values() for its in pairs.values())
    for visit in each_without_itself(visits, covering) if has_equalities else visits:
        # Without equalities, it is enough to count the checks that cover a pair.
        its = (
            pairs[visit] if has_equalities else {pair: False for pair in pairs[visit] if coverage[pair] == 1}
        )
        if changes := others.breaking(its):
            found.alone[visit.op] = changes
    for visit in visits if len(found.alone) < len(visits) else ():
        if visit.op not in found.alone and (changes := others.breaking(pairs[visit])):
            found.first[visit.op] = changes
        others.cover(pairs[visit], visit)
    return found


def each_without_itself(
    items: Sequence[Item], assuming: Callable[[Sequence[Item]], AbstractContextManager[None]]
) -> Iterator[Item]:
    """Each item, while all the others are assumed. Halving makes that n log n assumptions."""
    if len(items) == 1:
        yield items[0]
    elif items:
        halves = items[: len(items) // 2], items[len(items) // 2 :]
        for these, others in (halves, halves[::-1]):
            with assuming(others):
                yield from each_without_itself(these, assuming)
