"""Finding a minimal set of facts that proves a claim."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from shapecheck.prover.facts import Fact


def minimal_core(nearest: Iterator[Fact], suffices: Callable[[Sequence[Fact]], bool]) -> list[Fact] | None:
    """Labelled facts that suffice beside the unlabelled ones, none of which can go. None if all do not."""
    tried: dict[Fact, None] = {}
    size = 8
    while True:
        more = list(islice(nearest, size))
        tried.update(dict.fromkeys(more))
        if suffices(list(tried)):
            break
        if len(more) < size:
            return None
        size *= 4
    # The nearest facts may prove it with a labelled one that unlabelled facts further off make needless.
    tried.update((fact, None) for fact in islice(nearest, 16 * size) if fact.label is None)
    free = [fact for fact in tried if fact.label is None]
    labelled = sorted((fact for fact in tried if fact.label is not None), key=lambda fact: fact.index)
    return [] if not labelled or suffices(free) else _split(free, labelled, suffices)


def _split(
    given: list[Fact], candidates: list[Fact], suffices: Callable[[Sequence[Fact]], bool]
) -> list[Fact]:
    """QuickXplain, for candidates that suffice beside `given`, which does not suffice alone."""
    if len(candidates) == 1:
        return candidates
    early, late = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    late = [] if suffices(given + early) else _split(given + early, late, suffices)
    early = [] if late and suffices(given + late) else _split(given + late, early, suffices)
    return early + late
