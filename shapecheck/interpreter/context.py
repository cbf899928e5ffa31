"""The op being interpreted, as its encoding sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from shapecheck.errors import InputError
from shapecheck.interpreter.values import Tensor, Unsupported, either
from shapecheck.program import Attribute, Dense, SymbolRef, Type
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, Int, Shape, and_, bounds, ge, le, not_, symbols_of, wrap

if TYPE_CHECKING:
    from shapecheck.interpreter.machine import Machine
    from shapecheck.program import Op

Simplified = TypeVar("Simplified", Int, Bool)
State = list[Tensor]

_REQUIRED: Any = object()
_HUGE = 1 << 1024


class Context:
    __slots__ = ("machine", "source")

    def __init__(self, machine: Machine, source: Op) -> None:
        self.machine = machine
        self.source = source

    # The op as written

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def mnemonic(self) -> str:
        """The name without its dialect."""
        return self.source.name.partition(".")[2]

    @property
    def result_type(self) -> Type:
        return self.source.results[0].type

    @property
    def result_types(self) -> list[Type]:
        return [result.type for result in self.source.results]

    @property
    def operand_types(self) -> list[Type]:
        return [operand.type for operand in self.source.operands]

    def attribute(
        self, name: str, kind: type | tuple[type, ...] = object, default: Any = _REQUIRED
    ) -> Attribute:
        value = self.source.attributes.get(name)
        if value is None:
            self.expect(default is not _REQUIRED, f"needs the attribute '{name}'")
            return default
        self.expect(isinstance(value, kind), f"has the wrong kind of value for '{name}'")
        return value

    def integer(self, name: str, default: int = _REQUIRED) -> int:
        return int(self.attribute(name, int, default))

    def integers(self, name: str, default: Sequence[int] = _REQUIRED) -> tuple[int, ...]:
        value = self.attribute(name, (tuple, Dense), default)
        entries = tuple((value.elements() or ()) if isinstance(value, Dense) else value)
        self.expect(all(isinstance(entry, int) for entry in entries), f"needs integers in '{name}'")
        return entries

    def segments(self, operands: Sequence[Tensor], count: int) -> list[Sequence[Tensor]]:
        """All the operands, in the `count` groups of `operandSegmentSizes`."""
        sizes, groups = self.integers("operandSegmentSizes"), []
        fits = len(sizes) == count and sum(sizes) == len(operands) and min(sizes) >= 0
        self.expect(fits, "has operandSegmentSizes that do not match its operands")
        for size in sizes:
            groups.append(operands[:size])
            operands = operands[size:]
        return groups

    def expect(self, well_formed: object, problem: str) -> None:
        """Refuse an op that is malformed whatever the sizes. `problem` continues the op's name."""
        if not well_formed:
            raise self.malformed(problem)

    def malformed(self, problem: str) -> InputError:
        return InputError(f"{self.name} {problem}", self.machine.program.place(self.source))

    # Requirements

    def require(self, condition: Bool, complaint: str, /, *details: Any) -> None:
        """A precondition. If it is plainly false, this does not return."""
        if condition is not True:
            self.machine.record("obligation", self.source, (Requirement(condition, complaint, details),))

    def require_valid(self, *values: Tensor) -> None:
        """None of these is an error shape or poison."""
        for value in values:
            self.machine.require_valid(self.source, value)

    def check(self, requirements: Sequence[Requirement]) -> None:
        """The program stops here unless all of these hold."""
        self.machine.record("check", self.source, requirements)

    def erasable_check(self, requirements: Sequence[Requirement]) -> None:
        """A check that only the users of this op's result may rely on."""
        self.machine.record("erasable", self.source, requirements)
        self.machine.relies_on[self.source.results[0]] = self.machine.events[-1].condition

    def contract(self, requirements: Sequence[Requirement]) -> None:
        """A check by which the program declares what it accepts."""
        self.machine.record("contract", self.source, requirements)

    def spoil(self, value: Tensor, noun: str, unless: Sequence[Requirement], *sources: Tensor) -> Tensor:
        """The value, but invalid where a requirement fails or one of the sources is invalid."""
        valid = and_(value.valid, *[s.valid for s in sources], *[part.condition for part in unless])
        if valid is True:
            return value
        why = next((s.why_invalid for s in (value, *sources) if s.valid is False), "")
        if not why and (broken := [part for part in unless if part.condition is False]):
            line = self.machine.program.place(self.source).line
            why = f"{broken[0].sentence()} (the {noun} comes from {self.name} on line {line})"
        return value._replace(valid=valid, why_invalid=why)

    # Machine arithmetic

    @property
    def exact(self) -> bool:
        """Whether overflow and rounding are followed, rather than recorded as limits."""
        return self.machine.mode.exact

    def limit(self, holds: Bool, complaint: str, *details: Any) -> None:
        """The ideal result is the real one only where this holds. If `exact`, return the real one."""
        if not self.exact or holds is False:
            self.machine.record("limit", self.source, (Requirement(holds, complaint, details),))

    def fit(self, value: Int, type: Type) -> Int:
        """The result of integer arithmetic, as a value of that type holds it."""
        smallest, largest = type.limits
        low, high = bounds(value)
        if low is not None and high is not None and smallest <= low and high <= largest:
            return value
        fits = and_(ge(value, smallest), le(value, largest))
        if self.known(fits):
            return value
        unfollowed = any(unknown.origin in ("data", "opaque") for unknown in symbols_of(value))
        if type.bits >= 32 and not type.unsigned and not unfollowed:
            self.limit(fits, "{} overflows {}", value, type)
            # Repeated squaring would otherwise grow without end.
            if not self.exact and abs(low or 0) < _HUGE and abs(high or 0) < _HUGE:
                return value
        return wrap(value, type.bits, type.unsigned)

    # What is known

    def known(self, condition: Bool) -> bool:
        """Whether the condition obviously holds here. False means only that we do not see it."""
        return condition if isinstance(condition, bool) else self.machine.prover.obviously(condition)

    def simplify(self, term: Simplified) -> Simplified:
        """A simpler term with the same value here."""
        return term if isinstance(term, int) else self.machine.prover.simplify(term)

    def unknown_integer(self, low: int | None, high: int | None) -> Int:
        """A number that depends on tensor data. A failure that depends on it is no counterexample."""
        return self.machine.unknowns.integer(self.source, low, high, "data")

    def estimate(self, type: Type) -> Int:
        """A result that we can compute on plain integers but not on symbols. `define` may narrow it."""
        return self.machine.unknowns.integer(self.source, *type.limits, "estimate")

    def unknown_truth(self) -> Bool:
        return self.machine.unknowns.truth(self.source, "data")

    def unknown_value(self, type: Type) -> Tensor:
        return self.machine.unknowns.value(self.source, type, "data")

    def with_contents(self, value: Tensor) -> Tensor:
        """The value with new symbols for contents that are data, if there are few enough."""
        return self.machine.unknowns.with_contents(self.source, value, "data")

    def operand_with_contents(self, position: int) -> Tensor:
        """Like `with_contents`, but later uses of that operand see the same symbols."""
        return self.machine.with_contents(self.source, self.source.operands[position])

    def define(self, condition: Bool) -> None:
        """State what always holds of an unknown."""
        self.machine.record("definition", self.source, (Requirement(condition, "never happens"),))

    # Control flow

    def run(self, region: int, arguments: Sequence[Tensor] = ()) -> State:
        """Interpret a region, and return the operands of its terminator."""
        results = self.machine.run_region(self.source, self.source.regions[region], arguments)
        if results is None:
            raise Unsupported("its region does not simply yield")
        return results

    def call(self, symbol: SymbolRef, arguments: Sequence[Tensor]) -> State:
        machine, name = self.machine, "@" + "::@".join(symbol.path)
        callee = machine.program.resolve(symbol, machine.frame.function)
        if callee is None:
            raise self.malformed(f"calls {name}, which is not defined")
        wanted = len(callee.argument_attributes)
        self.expect(
            len(arguments) == wanted, f"passes {len(arguments)} values to {name}, which takes {wanted}"
        )
        if callee.body and not machine.is_running(callee):
            return machine.call(self.source, callee, arguments)
        if callee.body:
            machine.gap(self.source, f"{name} is recursive")
        elif not {name, self.name} & machine.mode.trusted:
            machine.gap(self.source, f"{name} is only declared")
        return [machine.unknowns.value(self.source, type, "opaque") for type in callee.result_types]

    def branch(self, condition: Bool, then: Callable[[], State], otherwise: Callable[[], State]) -> State:
        """Run each arm under its own condition, and merge what they give."""
        yes = self.machine.guarded(self.source, condition, then)
        no = self.machine.guarded(self.source, not_(condition), otherwise)
        if yes is None or no is None:
            if yes is None and no is None:
                self.define(False)
            return yes or no or []
        self.expect(len(yes) == len(no), "has branches that give different numbers of values")
        return [either(condition, *pair) for pair in zip(yes, no)]

    def repeat(
        self,
        trips: Int,
        initial: Sequence[Tensor],
        body: Callable[[Int, State], State],
        landmarks: Callable[[Int], Sequence[Int]] = lambda _: (),
    ) -> State:
        """The state after `state = body(k, state)` for each k below `trips`, which is not negative.

        `landmarks(k)` are numbers that may bound the carried ones, such as the loop variable.
        """
        from shapecheck.interpreter.invariants import Invariant
        from shapecheck.interpreter.loops import run_counted

        return run_counted(self, trips, list(initial), body, Invariant(self, list(initial), landmarks))

    def loop(
        self,
        initial: Sequence[Tensor],
        test: Callable[[State], tuple[Bool, State]],
        body: Callable[[State], State],
    ) -> State:
        """A while loop. `test` says whether to go on, and what to pass to the body or else to return."""
        from shapecheck.interpreter.loops import run_while

        return run_while(self, list(initial), test, body)

    def tabulate(self, shape: Sequence[Int], element: Callable[[Sequence[Int]], Tensor]) -> Shape | None:
        """Compute `element(index)` at every index of a shape, and return the contents if they are known."""
        from shapecheck.interpreter.loops import run_everywhere

        return run_everywhere(self, tuple(shape), element)
