"""Does a program accept at least these sizes?

Nothing that the program declares is taken as given here: a size that its types or its shape assertions
exclude is a size that it rejects.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from operator import index
from typing import Any, Literal, TypeAlias, Unpack

from shapecheck import terms as t
from shapecheck.analyses.entry_points import EntryPoint, entry_points
from shapecheck.analyses.loading import ProgramSource, load
from shapecheck.analyses.options import is_overflow_error, parse_options
from shapecheck.analyses.results import Verification
from shapecheck.analyses.verifier import Verifier
from shapecheck.errors import InputError
from shapecheck.interpreter.inputs import Domain
from shapecheck.prover import Prover
from shapecheck.readers.expressions import Expression, NamedTensor
from shapecheck.requirements import Requirements
from shapecheck.symbolic import Dim
from shapecheck.symbolic.values import is_sequence
from shapecheck.testing.conditions import Several, as_texts
from shapecheck.testing.frames import hides_frames
from shapecheck.testing.programs import ReadingOptions, failure_text, in_text

__tracebackhide__ = __unittest = True

Size: TypeAlias = int | range | set[int] | frozenset[int] | str | Dim | None
"""A number, several, a name or a formula, or None for whatever the type allows."""


class StrictVerifier(Verifier):
    """Counts a shape assertion as a failure, where `verify` takes it as given."""

    contract = Verifier.contract - {"contract"}


@hides_frames
def assert_accepts(
    source: ProgramSource,
    sizes: Mapping[str, Size | Sequence[Size]] | None = None,
    *,
    where: Several = (),
    overflow: Literal["limit", "error"] = "error",
    **options: Unpack[ReadingOptions],
) -> None:
    """The program runs on every input that `sizes` and `where` describe.

    `sizes` gives an argument a list with a size for each axis, and an integer argument or a named dimension
    one size. An overflow is a failure too, unless `overflow` is "limit".
    """
    overflow_fails = is_overflow_error(overflow)
    for name in {"assume", "inputs"}.intersection(options):
        raise TypeError(f"there is no option '{name}' here; describe the inputs with sizes and where")
    wish, parsed = _Wish(sizes or {}, as_texts(where)), parse_options(in_text(options))
    programs = load(source, parsed.split_input_file)
    ranks: Any = {name: [None] * len(sizes) for name, sizes in wish.shapes.items()}
    for declared in entry_points(programs, parsed._replace(inputs=ranks)):
        _expect_fit(declared, wish)
    entries = entry_points(programs, parsed._replace(inputs=wish.inputs(), assume=tuple(wish.conditions)))
    verification = Verification(
        tuple(StrictVerifier(e, overflow_fails=overflow_fails).result() for e in entries)
    )
    if verification.verdict != "proved":
        raise AssertionError(failure_text(verification))


class _Wish:
    """The sizes that are asked for, as formulas for axes and conditions on them."""

    def __init__(self, sizes: Mapping[str, Any], conditions: list[str]) -> None:
        self.conditions = conditions
        self.shapes: dict[str, list[Any]] = {}
        self.numbers: dict[str, Collection[int]] = {}
        """The extremes of each size that is given in numbers, by the expression for it."""
        for written, given in sizes.items():
            name = written.removeprefix("%")
            subject = name if name.isidentifier() else f'%"{name}"'
            if (
                isinstance(given, str)
                and len(row := parse_options({"inputs": {name: given}}).inputs[name]) > 1
            ):
                given = row
            if is_sequence(given) and not isinstance(given, range):
                self.shapes[name] = [self._axis(f"{subject}.shape[{i}]", s) for i, s in enumerate(given)]
            elif isinstance(given, str | Dim):
                self.conditions.append(f"{subject} == ({given})")
            else:
                self._restrict(subject, given)

    def inputs(self) -> dict[str, list[int | str | None]]:
        return {name: [s if isinstance(s, str) else None for s in row] for name, row in self.shapes.items()}

    def _axis(self, subject: str, size: Any) -> Any:
        if isinstance(size, str | Dim):
            return None if str(size).strip() in ("?", "_") else str(size).strip()
        if size is not None:
            self._restrict(subject, size)
        return None if size is None else ...

    def _restrict(self, subject: str, size: Any) -> None:
        if isinstance(size, range) and size:
            low, high = sorted((size[0], size[-1]))
            step = f" and {subject} % {abs(size.step)} == {low % abs(size.step)}" * (abs(size.step) > 1)
            self.conditions.append(f"{low} <= {subject} <= {high}{step}")
            self.numbers[subject] = low, high
            return
        if isinstance(size, bool) or not (
            isinstance(size, range | set | frozenset) or hasattr(size, "__index__")
        ):
            raise TypeError(f"{subject} needs a number, a range, a set or a formula, not {size!r}")
        numbers = sorted(map(index, size)) if isinstance(size, Collection) else [index(size)]
        if not numbers:
            raise InputError(f"{subject} is given {size!r}, which is empty")
        self.conditions.append(" or ".join(f"{subject} == {number}" for number in numbers))
        self.numbers[subject] = numbers[0], numbers[-1]


def _expect_fit(entry: EntryPoint, wish: _Wish) -> None:
    """An assumption would quietly drop the sizes that the arguments' types exclude, so look for one."""
    domain, needs, prover = entry.inputs.domain, Requirements(), Prover(entry.options.budget)
    meanings: dict[str, Any] = {}
    asked: dict[Any, tuple[str, t.Int]] = {}

    def meaning(name: str) -> Any:
        return meanings.setdefault(name, t.symbol(name, domain.smallest, domain.largest, extent=True))

    def fit(subject: str, size: t.Int, declared: t.Int) -> None:
        if isinstance(declared, int):
            needs(t.eq(size, declared), "{} is {}, but is declared to be {}", subject, size, declared)
            return
        if declared.high != domain.largest:
            needs(
                t.le(size, declared.high or 0), "{} is {}, past its bound of {}", subject, size, declared.high
            )
        first, earlier = asked.setdefault(declared, (subject, size))
        complaint = "{} is {} and {} is {}, but they are declared to be equal"
        needs(t.eq(size, earlier), complaint, first, earlier, subject, size)

    for argument, value in zip(entry.function.arguments, entry.inputs.arguments):
        name = argument.name
        if name in wish.shapes:
            if argument.type.kind != "tensor":
                raise InputError(f"{name} is a {argument.type}, so describe it in where, or by one size")
            row: list[t.Int] = []
            for axis, (size, declared) in enumerate(zip(wish.shapes[name], value.dims)):
                subject = f"{name}.shape[{axis}]"
                row.append(declared if size is None else meaning(subject))
                if isinstance(size, str):
                    for part in Expression(size).names:
                        meaning(part)
                    formula = Expression(f'%"{subject}" == ({size})')
                    prover.assume(formula.requirements(meanings.__getitem__).condition)
                if size is not None:
                    fit(subject, row[-1], declared)
            meanings[name] = NamedTensor(tuple(row), None)
        elif argument.type.kind == "tensor":
            meanings[name] = NamedTensor(value.shape, None)
        elif argument.type.kind in ("int", "size") and not argument.type.is_bool:
            meanings[name] = value.item
    for name, declared in entry.inputs.names.items():
        if name in meanings or name in wish.numbers:
            fit(name, meaning(name), declared)
        meanings.setdefault(name, asked.get(declared, (name, declared))[1])
    for subject, extremes in wish.numbers.items():
        _expect_in_domain(subject, extremes, meanings, domain)
    for condition in map(Expression, wish.conditions):
        if all(name in meanings for name in condition.names):
            try:
                prover.assume(condition.requirements(meanings.__getitem__).condition)
            except InputError:
                continue  # It is about a tensor's contents, or the verifier reports what is wrong with it.
    for need in needs:
        if (answer := prover.decide(need.condition)).verdict != "proved":
            model = prover.counterexample(need.condition)
            reason = f"unknown: {answer.reason}" if model is None else need.sentence(model)
            raise AssertionError(f"the declared inputs of @{entry.name} in {entry.file} differ: {reason}")


def _expect_in_domain(
    subject: str, extremes: Collection[int], meanings: dict[str, Any], domain: Domain
) -> None:
    for number in extremes:
        equation = Expression(f"{subject} == {number}")
        (name,) = equation.names
        if isinstance(meanings.get(name), NamedTensor) and subject.removesuffix('"').endswith(name):
            continue  # An integer tensor's contents.
        if name not in meanings and subject.endswith("]"):
            continue  # An argument of another function.
        size = meanings.get(name, t.symbol(name, domain.smallest, domain.largest))
        if equation.requirements({name: size}.__getitem__).condition is False and not isinstance(size, int):
            hint = f"; pass min_dim={number}" * (0 <= number < domain.smallest)
            raise InputError(f"{subject} is given {number}, outside the domain ({domain}){hint}")
