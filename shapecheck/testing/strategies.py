"""Hypothesis strategies for the sizes that a program, or a set of constraints, accepts or rejects."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import lru_cache, partial
from operator import index
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack

from hypothesis import reject
from hypothesis import strategies as st

from shapecheck import terms as t
from shapecheck.analyses.conditions.iterations import is_about_inputs
from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.analyses.options import Texts, parse_options, texts
from shapecheck.analyses.replay import as_counterexample, concrete_inputs, replay
from shapecheck.analyses.requires import input_condition
from shapecheck.errors import InputError
from shapecheck.interpreter.inputs import named
from shapecheck.prover import Prover
from shapecheck.testing.acceptance import StrictVerifier
from shapecheck.testing.conditions import Reading, Several, Stated, condition_of, meanings, read_all
from shapecheck.testing.frames import hides_frames
from shapecheck.testing.programs import ProgramOptions, in_text
from shapecheck.testing.solutions import Bounds, Solutions

__all__ = ["Sizes", "accepted_inputs", "rejected_inputs", "satisfying", "violating"]
__tracebackhide__ = True

Drawn = TypeVar("Drawn")

_MOST_CASES = 32


class Sizes(NamedTuple):
    """One input of a program."""

    shapes: dict[str, tuple[int, ...]]
    """The shape of each tensor argument, in order."""
    values: dict[str, Any]
    """Integer arguments, and the contents of the shapes and integer tensors that matter."""
    dimensions: dict[str, int]
    """The size of each named dimension."""


class Limits(TypedDict, total=False):
    max_dim: int
    max_rank: int
    max_elements: int


class ConstraintOptions(Limits, total=False):
    assume: Several
    shapes: Texts
    min_dim: int


class InputOptions(ProgramOptions, Limits, total=False):
    pass


def satisfying(
    *constraints: Stated, **options: Unpack[ConstraintOptions]
) -> st.SearchStrategy[dict[str, Any]]:
    """An integer or a shape for each name, such that all the constraints hold."""
    return st.deferred(lambda: _for_constraints(constraints, dict(options), True))


def violating(
    *constraints: Stated, **options: Unpack[ConstraintOptions]
) -> st.SearchStrategy[dict[str, Any]]:
    """An integer or a shape for each name, such that the assumptions hold and some constraint does not."""
    return st.deferred(lambda: _for_constraints(constraints, dict(options), False))


def accepted_inputs(source: ProgramSource, **options: Unpack[InputOptions]) -> st.SearchStrategy[Sizes]:
    """Inputs on which the program runs, and passes its shape assertions."""
    return st.deferred(lambda: _for_program(source, dict(options), True))


def rejected_inputs(source: ProgramSource, **options: Unpack[InputOptions]) -> st.SearchStrategy[Sizes]:
    """Inputs of the declared types, within the assumptions, on which the program fails."""
    return st.deferred(lambda: _for_program(source, dict(options), False))


@hides_frames
def _for_constraints(constraints: Sequence[Stated], options: Any, accepted: bool) -> st.SearchStrategy[Any]:
    demands, assumptions = read_all(constraints), read_all(options.pop("assume", ()))
    keeps_zeros = "min_dim" not in options
    shapes, smallest, bounds = texts(options.pop("shapes", ())), options.pop("min_dim", 1), _bounds(options)
    for name in options:
        raise TypeError(f"there is no option '{name}'")
    symbols = meanings([*demands, *assumptions], shapes, smallest)
    if keeps_zeros:
        symbols |= _from_zero([*demands, *assumptions], shapes)
    for name in set(shapes).difference(symbols):
        raise InputError(f"{name} is declared a shape, but nothing mentions it")
    if not symbols:
        raise InputError("the constraints have no names to draw values for")
    tensors: list[t.Shape] = [s for s in symbols.values() if isinstance(s, t.Unranked)]
    tensors.append(tuple(s for s in symbols.values() if isinstance(s, t.Symbol)))

    def checked(model: t.Model) -> dict[str, Any] | None:
        values = {name: t.evaluate(meaning, model) for name, meaning in symbols.items()}
        outcome = condition_of(assumptions, values, True), condition_of(demands, values, True)
        return values if outcome[0] is True and outcome[1] is accepted else None

    parts = t.conjuncts(condition_of(demands, symbols))
    cases = _cases(condition_of(assumptions, symbols), parts, accepted)
    if accepted:
        # Draws favour small values, and would never reach an alternative such as `or h > 500`.
        alternatives = [t.not_(no) for part in t.conjuncts(cases[0]) for no in t.conjuncts(t.not_(part))]
        cases = list(dict.fromkeys([*cases, *(t.and_(cases[0], way) for way in alternatives)]))[:_MOST_CASES]
    subject = f"{'satisfies' if accepted else 'violates'} {', '.join(d.text for d in demands)}"
    spaces = [Solutions(case, tensors, tensors, bounds) for case in cases]
    return _drawing(_inhabited(spaces, subject, smallest, bounds), checked)


def _from_zero(readings: Sequence[Reading], shapes: Collection[str]) -> dict[str, t.Symbol]:
    """The names that the constraints themselves start at 0, as in `0 <= i < n`."""
    usual = meanings(readings, shapes, 0)
    free = {name: t.symbol(name) for name, meaning in usual.items() if isinstance(meaning, t.Symbol)}
    parts, found = t.conjuncts(condition_of(readings, usual | free)), {}
    for name, unknown in free.items():
        own = t.and_(*[part for part in parts if t.symbols_of(part) == {unknown}])
        if t.substitute(own, {unknown: 0}) is True and Prover().proves(t.implies(own, t.ge(unknown, 0))):
            found[name] = usual[name]
    return found


@hides_frames
def _for_program(source: ProgramSource, options: Any, accepted: bool) -> st.SearchStrategy[Sizes]:
    bounds = _bounds(options)
    parsed = parse_options({"min_dim": 1, **in_text(options)})
    entries = entry_points(load(source, parsed.split_input_file), parsed)
    # JAX leaves some helpers public beside its `main`.
    entry, *others = [entry for entry in entries if entry.name == "main"] or entries
    if others:
        raise InputError(f"{entry.file} has several entry points; choose one, as in entry='{entry.name}'")
    required, events = input_condition(entry), entry.interpret().events
    given = t.and_(*[e.holds for e in events if e.kind == "assumption" and is_about_inputs(e.holds)])
    relevant = t.symbols_of(tuple[Any, ...](event.holds for event in events))
    tensors = [value.shape for _, value in named(entry.function, entry.inputs.arguments)]
    wanted = [*tensors, *_contents(entry, relevant), tuple(entry.inputs.names.values())]
    cases = _cases(given, [part.condition for part in required.parts], accepted)
    subject = f"is {'accepted' if accepted else 'known to be rejected'} by @{entry.name} in {entry.file}"
    spaces = [Solutions(case, wanted, tensors, bounds) for case in cases]
    spaces = _inhabited(spaces, subject, entry.inputs.domain.smallest, bounds)
    verdict_on = lru_cache(maxsize=1024)(partial(_verdict_on, entry))

    def checked(model: t.Model) -> Sizes | None:
        inputs = concrete_inputs(entry, model, relevant)
        verdict = verdict_on(tuple(inputs.arguments), tuple(inputs.names.items()))
        if verdict != ("proved" if accepted else "refuted"):
            return None
        shapes, values, dimensions = as_counterexample(entry, inputs)
        return Sizes({name: tuple(shape) for name, shape in shapes.items()}, values, dimensions)

    if accepted and not required.exact:
        smallest = spaces[0].draw(_Smallest())
        if smallest is None or checked(smallest) is None:
            doubt = required.findings[0]
            raise InputError(f"no input is certain to be accepted: {doubt.message}", doubt.place)
    return _drawing(spaces, checked)


def _contents(entry: EntryPoint, relevant: frozenset[Any]) -> list[t.Shape]:
    """Those of scalars and shapes, and of the other integer tensors that the program's sizes depend on."""
    shapes = {a.name for a in entry.function.arguments if a in entry.inputs.shapes or a.type.kind == "shape"}
    found = []
    for name, value in named(entry.function, entry.inputs.arguments):
        contents = value.contents or () if not isinstance(value.contents, t.Unranked) else value.contents
        own = t.symbols_of(contents) - t.symbols_of(value.shape)
        if value.shape == () or name in shapes or not own.isdisjoint(relevant):
            found.append(contents)
    return found


def _verdict_on(entry: EntryPoint, arguments: tuple[Any, ...], names: tuple[Any, ...]) -> str:
    """Run the program on plain integers, whatever its condition says."""
    inputs = entry.inputs._replace(arguments=list(arguments), names=dict(names))
    trace = replay(entry, inputs)
    if trace.results is not None and all(event.holds is True for event in trace.events):
        return "proved"
    # A long loop or a data-dependent size needs a proof even now.
    fixed = copy(entry)
    fixed.inputs = inputs
    try:
        return StrictVerifier(fixed, overflow_fails=True).result().verdict
    except InputError:
        return "outside the assumptions"


def _bounds(options: dict[str, Any]) -> Bounds:
    given = (options.pop(name, None) for name in Bounds._fields)
    return Bounds(*(None if bound is None else index(bound) for bound in given))


def _cases(given: t.Bool, parts: Sequence[t.Bool], accepted: bool) -> list[t.Bool]:
    """A random rejected input breaks the easiest part, so each part also gets inputs that break only it."""
    if accepted:
        return [t.and_(given, *parts)]
    near_misses = (
        t.and_(given, *parts[:i], t.not_(part), *parts[i + 1 :]) for i, part in enumerate(parts[:_MOST_CASES])
    )
    return list(dict.fromkeys([t.and_(given, t.not_(t.and_(*parts))), *near_misses]))


def _inhabited(spaces: list[Solutions], subject: str, smallest: int, bounds: Bounds) -> list[Solutions]:
    """The first space holds all the others."""
    if found := [space for space in spaces if space.draw(_Smallest()) is not None]:
        return found
    prover = Prover()
    prover.assume(spaces[0].condition)
    limits = [
        f"{name}={n}" for name, n in (("min_dim", smallest), *bounds._asdict().items()) if n is not None
    ]
    lead = "no input" if prover.consistent() is False else "the solver found no input that"
    raise InputError(f"{lead} {subject} ({', '.join(limits)})")


class _Smallest:
    def number(self, largest: int) -> int:
        return 0

    def order(self, symbols: Sequence[t.Symbol]) -> Sequence[t.Symbol]:
        return symbols


class _Drawing:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def number(self, largest: int) -> int:
        return self._draw(st.integers(0, largest)) if largest else 0

    def order(self, symbols: Sequence[t.Symbol]) -> Sequence[t.Symbol]:
        # Hypothesis compares and prints what it draws, which terms are not made for.
        return [symbols[i] for i in self._draw(st.permutations(range(len(symbols))))]


def _drawing(spaces: list[Solutions], checked: Callable[[t.Model], Drawn | None]) -> st.SearchStrategy[Drawn]:
    @st.composite
    def solved(draw: st.DrawFn) -> Drawn:
        chooser = _Drawing(draw)
        model = spaces[chooser.number(len(spaces) - 1)].draw(chooser)
        if model is None or (drawn := checked(model)) is None:
            reject()
        return drawn

    return solved()
