"""The dimensions and elements that are proved constant, over every call and iteration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence

from shapecheck.analyses.values.dependencies import functions_named
from shapecheck.analyses.values.observing import Observation, Observer, assume_facts
from shapecheck.analyses.values.quantities import only_value
from shapecheck.interpreter.machine import Outcome
from shapecheck.interpreter.trace import EventKind
from shapecheck.interpreter.values import Tensor
from shapecheck.program import Block, Function, Op, Program, Type, Value, walk
from shapecheck.prover import Prover
from shapecheck.requirements import Requirement
from shapecheck.rewriting.types import common, is_static, tuple_of, with_dims
from shapecheck.terms import Bool, Int, Shape, eq, not_, rank, with_rank

CALLS = ("func.call", "stablehlo.composite", "mhlo.composite")
BRANCHES = ("scf.if", "scf.index_switch", "stablehlo.if", "stablehlo.case", "mhlo.if", "mhlo.case")
_HIGHEST_RANK = 64
_SHARE_OF_BUDGET = 10
"""Every size is asked about, and one that is constant is seldom hard to prove so."""


class EveryBranch(Observer):
    """Also walks a branch that is never taken, and past an endless loop: a compiler needs their types too."""

    def record(self, kind: EventKind, op: Op, parts: Sequence[Requirement], label: str = "") -> None:
        if not (kind == "definition" and op.name.endswith(".while") and parts[0].condition is False):
            super().record(kind, op, parts, label)

    def guarded(
        self, op: Op, condition: Bool, run: Callable[[], Outcome], iterates: bool = False
    ) -> Outcome | None:
        if op.name not in BRANCHES or not self.prover.obviously(not_(condition)):
            return super().guarded(op, condition, run, iterates)
        super().guarded(op, self.unknowns.truth(op, "opaque"), run)
        return None


class Constants:
    """Gathers the walks from the entry points of one program. Elements are looked at only where `wanted`."""

    def __init__(self, program: Program, wanted: Container[Value]) -> None:
        self.program = program
        self.reached: set[Op | Block] = set()
        """Ops that run to their end, and blocks that start, on some run."""
        self._wanted = wanted
        self._types: dict[Value, list[Type]] = defaultdict(list)
        self._contents: dict[Value, set[tuple[int | None, ...]]] = defaultdict(set)
        self._entered: set[int] = set()
        """The calls that a walk followed, by their attributes, which a repeated call shares."""
        self._unfollowed: set[Op] = set()
        self._entries: set[Function] = set()

    def type(self, value: Value) -> Type:
        return common(value.type, self._types.get(value, ()))

    def contents(self, value: Value) -> tuple[int, ...] | None:
        seen = self._contents.get(value, set())
        entries = next(iter(seen)) if len(seen) == 1 else (None,)
        return None if None in entries else tuple(entry for entry in entries if entry is not None)

    def add(self, observation: Observation, at_the_end: Prover) -> None:
        trace = observation.trace
        self._entries.add(trace.frames[0].function)
        self._entered.update(id(frame.call.attributes) for frame in trace.frames if frame.call)
        self._unfollowed.update(event.op for event in trace.events if event.kind == "gap")
        here, position = _Here(Prover(max(observation.budget // _SHARE_OF_BUDGET, 1)), at_the_end), 0
        for sighting in observation.sightings:
            if sighting.position > position:
                assume_facts(here.prover, trace.events[position : sighting.position])
                position = sighting.position
            here.guard = sighting.scope.guard
            if here.guard is not True and here.prover.proves(not_(here.guard)):
                continue
            self.reached.add(sighting.owner)
            for value, tensor in zip(sighting.values, sighting.tensors):
                if not is_static(value.type):
                    self._types[value].append(here.type(value.type, tensor))
                if value in self._wanted:
                    listed = tensor.contents if isinstance(tensor.contents, tuple) else None
                    self._contents[value].add((None,) if listed is None else tuple(map(here.number, listed)))

    def refinable(self, ops: Iterable[Op]) -> list[Function]:
        """The functions whose every use was followed. Others may be given shapes that no walk saw."""
        program = self.program
        fixed = [f for f in program.functions if f not in self._entries and not self._is_only_called(f)]
        callees: dict[Function, list[Function]] = defaultdict(list)
        outside = set(ops)
        for function in program.functions:
            for op in walk(function.body) if function.body else ():
                outside.discard(op)
                for callee in functions_named(program, op, function):
                    callees[function].append(callee)
                    is_followed = id(op.attributes) in self._entered and op not in self._unfollowed
                    if not (op.name in CALLS and op in self.reached and is_followed):
                        fixed.append(callee)
        for neighbour in {function.scope: function for function in program.functions}.values():
            fixed += (callee for op in outside for callee in functions_named(program, op, neighbour))
        left = dict.fromkeys(f for f in program.functions if f.op.name == "func.func")
        fixed += (f for f in program.functions if f not in left)
        for function in fixed:
            left.pop(function, None)
            fixed += callees.pop(function, ())
        return list(left)

    def _is_only_called(self, function: Function) -> bool:
        return not function.public and function.body is not None and function.body.blocks[0] in self.reached


class _Here:
    """Decides under the facts so far. The prover with all the facts rules out most terms once and for all."""

    def __init__(self, prover: Prover, at_the_end: Prover) -> None:
        self.prover = prover
        self.guard: Bool = True
        self._at_the_end = at_the_end
        self._candidates: dict[Int, int | None] = {}

    def number(self, term: Int) -> int | None:
        if isinstance(term, int):
            return term
        if self.guard is not True:
            return only_value(self.prover, term, self.guard)
        if term not in self._candidates:
            self._candidates[term] = only_value(self._at_the_end, term)
        candidate = self._candidates[term]
        return candidate if candidate is not None and self.prover.proves(eq(term, candidate)) else None

    def type(self, declared: Type, tensor: Tensor) -> Type:
        if declared.kind == "tuple":
            return tuple_of(self.type(*pair) for pair in zip(declared.members, tensor.members))
        shape: Shape = tensor.shape
        if not isinstance(shape, tuple):
            length = self.number(rank(shape))
            if length is None or length > _HIGHEST_RANK:
                return declared
            shape = with_rank(shape, length)
        sizes = (self.number(size) for size in shape)
        dims = tuple(size if size is not None and 0 <= size < 2**63 else None for size in sizes)
        if declared.dims is not None:
            dims = tuple(size if dim is None else dim for dim, size in zip(declared.dims, dims))
        return with_dims(declared, dims)
