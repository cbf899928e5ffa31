"""The op behind each clause, with sizes at which it is the first to fail."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from shapecheck.analyses import findings
from shapecheck.analyses.conditions.needs import Clause, Need
from shapecheck.analyses.dimension_names import Names
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.errors import Place
from shapecheck.interpreter.trace import Event
from shapecheck.prover import Prover
from shapecheck.prover.facts import in_order
from shapecheck.terms import Model, Symbol, Unranked, and_, eq, evaluate, not_, or_, show, symbols_of, walk

_MOST_EXAMPLES = 3
"""For each clause. Its further causes are only named."""
_MOST_HELD = 12
_SHARE_OF_BUDGET = 20


class Cause(NamedTuple):
    op: str
    """The op's name, or `--assume`."""
    place: Place
    message: str
    """What goes wrong at the example, or empty if there is none."""
    example: dict[str, int | list[int]]
    """Values of the symbols that matter here."""
    calls: tuple[Place, ...]
    """The calls that lead to the op, innermost first."""


def causes_of(
    entry: EntryPoint, clauses: Sequence[Clause], needs: Sequence[Need], names: Names
) -> list[tuple[Cause, ...]]:
    """For each clause, one cause for each op that it comes from, in program order."""
    budget = max(entry.options.budget // _SHARE_OF_BUDGET, 1)
    explained: dict[int, list[int]] = defaultdict(list)
    for index, clause in enumerate(clauses):
        for position in {need.position for need in clause.sources}:
            explained[position].append(index)
    failures: list[dict[object, tuple[Need, Model | None]]] = [{} for _ in clauses]
    prover, accepted = Prover(budget), _accepted_sizes(clauses, needs, budget)
    for position, group in groupby(needs, lambda need: need.position):
        own = list(group)
        for index in explained.get(position, ()):
            found, key = failures[index], (own[0].event.op, own[0].event.label)
            if len(found) >= _MOST_EXAMPLES:
                found.setdefault(key, (own[0], None))
            elif key not in found and (failure := _failure_of(own, clauses[index], accepted, prover)):
                found[key] = failure
        for need in own:
            prover.assume(need.condition)
    return [
        tuple(
            _cause(entry, clause, need, model, names)
            for need, model in found.values() or _earlier_failure(clause, clauses, needs, budget)
        )
        for clause, found in zip(clauses, failures)
    ]


def _accepted_sizes(clauses: Sequence[Clause], needs: Sequence[Need], budget: int) -> dict[Symbol, int]:
    prover, condition = Prover(budget), and_(*[clause.condition for clause in clauses])
    used = {unknown for need in needs for unknown in symbols_of(need.condition)}
    unknowns = [unknown for unknown in in_order(used) if isinstance(unknown, Symbol)]
    model = prover.counterexample(not_(condition)) if len(unknowns) <= _MOST_HELD else None
    return {} if model is None else {unknown: evaluate(unknown, model) for unknown in unknowns}


def _failure_of(
    needs: list[Need], clause: Clause, accepted: dict[Symbol, int], prover: Prover
) -> tuple[Need, Model | None] | None:
    """One that breaks the clause too, and if it can, keeps the other symbols at accepted sizes."""
    held = [
        eq(unknown, size) for unknown, size in accepted.items() if unknown not in symbols_of(clause.condition)
    ]
    for given in dict.fromkeys((and_(*held), True)):
        with prover.scope():
            prover.assume(given)
            for need in needs:
                if not prover.proves(claim := or_(clause.condition, need.condition)):
                    return need, prover.counterexample(claim)
    return None


def _earlier_failure(
    clause: Clause, clauses: Sequence[Clause], needs: Sequence[Need], budget: int
) -> list[tuple[Need, Model | None]]:
    """For a clause whose sources are never the first to fail."""
    prover = Prover(budget)
    for other in clauses:
        prover.assume(other is clause or other.condition)
    model = prover.counterexample(clause.condition)
    if model is None:
        return [(need, None) for need in clause.sources[:1]]
    return [(next(need for need in needs if not evaluate(need.condition, model)), model)]


def plain_cause(entry: EntryPoint, event: Event) -> Cause:
    found = findings.finding(entry, event, "refuted", "")
    if event.kind == "assumption":
        return Cause("--assume", found.place, event.label, {}, ())
    return Cause(found.op, found.place, "", {}, found.calls)


def _cause(entry: EntryPoint, clause: Clause, need: Need, model: Model | None, names: Names) -> Cause:
    cause = plain_cause(entry, need.event)
    if model is None or need.event.kind == "assumption":
        return cause
    try:
        message, example = _described(entry, clause, need, model, names)
    except OverflowError:
        return cause
    return cause._replace(message=message, example=example)


def _described(
    entry: EntryPoint, clause: Clause, need: Need, model: Model, names: Names
) -> tuple[str, dict[str, Any]]:
    values = dict(model)
    for index, value in need.iteration:
        values[index] = evaluate(value, values)
    broken = next((part for part in need.event.requirements if not evaluate(part.condition, values)), None)
    shown = symbols_of(need.condition) | symbols_of(clause.condition)
    if broken:
        shown |= symbols_of(tuple(walk(_flattened(broken.details))))  # type: ignore[arg-type]
    arguments = entry.inputs.arguments
    lists = [x for value in arguments for x in (value.shape, value.contents) if isinstance(x, Unranked)]
    example: dict[str, Any] = {
        name: evaluate(unknown, values)
        for unknown, name in names.items()
        if unknown in shown and isinstance(unknown, Symbol) and name.isidentifier()
    }
    unlisted = {unknown for unknown in shown if names.get(unknown) not in example}
    example |= {show(x, names): list(evaluate(x, values)) for x in lists if symbols_of(x) & unlisted}
    is_certain = all(u.origin == "input" or u in dict(need.iteration) for u in shown)
    return broken.sentence(values) if broken and is_certain else "", example


def _flattened(details: Any) -> list[object]:
    is_nested = type(details) in (tuple, list)
    return [part for detail in details for part in _flattened(detail)] if is_nested else [details]
