"""The functions that a command starts from, each with its symbolic inputs and the user's statements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shapecheck.analyses.options import Options
from shapecheck.errors import InputError, Place, suggestion
from shapecheck.interpreter.dimensions import Entry
from shapecheck.interpreter.inputs import Domain, Inputs, symbolic_inputs
from shapecheck.interpreter.machine import Machine, Mode
from shapecheck.interpreter.trace import Trace
from shapecheck.program import Function, Program, SymbolRef, walk
from shapecheck.requirements import Requirement
from shapecheck.terms import symbol

if TYPE_CHECKING:
    from shapecheck.analyses.statements import Statement


class EntryPoint:
    def __init__(self, program: Program, function: Function, options: Options, anything: bool) -> None:
        self.program = program
        self.function = function
        self.options = options
        self.statements: list[Statement] = []
        smallest = int(program.format == "onnx") if options.min_dim is None else options.min_dim
        arguments = {argument.name for argument in function.arguments}
        given = {name: entries for name, entries in options.inputs.items() if name in arguments}
        plain = {name: [_plain(entry) for entry in entries] for name, entries in given.items()}
        self.inputs = symbolic_inputs(program, function, Domain(smallest, anything), plain)
        for name, entries in given.items():
            for axis, entry in enumerate(entries):
                if isinstance(entry, str):
                    self._name_dimension(name, axis, entry, arguments)

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def file(self) -> str:
        return self.program.source.name

    def mode(self, *, exact: bool = False) -> Mode:
        return Mode(exact=exact, trusted=self.options.trust_ops, budget=self.options.budget)

    def interpret(self, machine: Machine | None = None, inputs: Inputs | None = None) -> Trace:
        """Walk the function with the user's statements in place, by default on ideal symbols."""
        running = machine or Machine(self.program, self.function, self.mode())
        given = inputs or self.inputs
        watches = [statement.watch(running, given) for statement in self.statements]

        def start() -> None:
            for fact in given.facts:
                running.record("assumption", self.function.op, [Requirement(fact, "no such tensor exists")])
            for watch in watches:
                watch.start()

        def finish() -> None:
            for watch in watches:
                watch.finish()

        return running.run(given.arguments, start, finish)

    def _name_dimension(self, argument: str, axis: int, entry: str, arguments: set[str]) -> None:
        """A formula such as `16*h` brings its own symbols, and is an assumption about that axis."""
        names: Sequence[str] = [entry]
        if _plain(entry) is None:
            from shapecheck.analyses.statements import Names, Statement
            from shapecheck.readers.expressions import Expression

            names, domain = Expression(entry).names, self.inputs.domain
            for name in names:
                self.inputs.names.setdefault(name, symbol(name, domain.smallest, domain.largest, extent=True))
            equation = Expression(f'%"{argument}".shape[{axis}] == ({entry})')
            self.statements.append(Statement("assumption", equation, Names(self)))
        for name in arguments.intersection(names):
            raise InputError(f"--input names a dimension {name}, but that is the name of an argument")


def _plain(entry: Entry) -> Entry:
    return None if isinstance(entry, str) and not entry.isidentifier() else entry


def entry_points(
    programs: Sequence[Program], options: Options, claims: Sequence[str] = (), *, anything: bool = False
) -> list[EntryPoint]:
    """The public functions, or the one asked for. `anything` widens the domain to any tensor at all.

    An input, assumption or claim applies to each function that has its names, and some function must.
    """
    defined = [(program, function) for program in programs for function in program.functions if function.body]
    chosen = [(p, f) for p, f in defined if (f.name == options.entry if options.entry else f.public)]
    place = Place(programs[0].source.name) if programs else None
    if not chosen:
        names = [function.name for _, function in defined]
        if options.entry:
            raise InputError(
                f"there is no function @{options.entry}{suggestion(options.entry, names)}", place
            )
        hint = f"; name a private one, as in --entry {names[0]}" if names else ""
        raise InputError(f"there is no public function to start from{hint}", place)
    arguments = [argument.name for _, function in chosen for argument in function.arguments]
    for name in options.inputs:
        if name not in arguments:
            raise InputError(
                f"--input names {name}, which is no argument{suggestion(name, arguments)}", place
            )
    speaks_of_values = options.inputs or options.assume or claims
    reducers = _reducers(programs) if speaks_of_values and len(chosen) > 1 else set()
    plain = options._replace(inputs={}, assume=())
    entries = [EntryPoint(p, f, plain if f in reducers else options, anything) for p, f in chosen]
    if options.assume or claims:
        from shapecheck.analyses.statements import attach

        attach([entry for entry in entries if entry.function not in reducers], options.assume, claims)
    return entries


def _reducers(programs: Sequence[Program]) -> set[Function | None]:
    """JAX leaves the functions of its custom calls public, but `arg0` never means one of theirs."""
    return {
        program.resolve(symbol, function)
        for program in programs
        for function in program.functions
        for op in (walk(function.body) if function.body else ())
        if isinstance(symbols := op.attributes.get("called_computations"), tuple)
        for symbol in symbols
        if isinstance(symbol, SymbolRef) and symbol.path != (function.name,)
    }
