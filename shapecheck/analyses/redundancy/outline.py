"""What the text alone says of a program's checks: where they are, who calls them, what they depend on."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from shapecheck.analyses.redundancy.blocks import FlowGraph
from shapecheck.analyses.redundancy.op_kinds import (
    CHECKS,
    CUSTOM_CALLS,
    ERASABLE_CHECK,
    is_check,
    is_control_flow,
    is_plain_assuming,
    is_pure,
)
from shapecheck.program import Block, Function, Op, Program, Region, SymbolRef, Value
from shapecheck.readers.mlir.cursor import STRING

_NOTABLE = CHECKS | CUSTOM_CALLS | {"func.call", "shape.assuming_all"}
_SYMBOL_OR_SKIPPED = re.compile(rf'@(?:([\w$.-]++)|"([\w$.-]++)")|{STRING}|//.*', re.ASCII)


def _stops_in_place(op: Op) -> bool:
    return is_check(op) and op.name != ERASABLE_CHECK


class Site(NamedTuple):
    """A block, and the way out from it."""

    function: Function
    block: Block
    region: Region
    owner: Op | None = None
    outer: Site | None = None


class Outline:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.ops: list[Op] = []
        self.sites: dict[Op, Site] = {}
        """Of checks, calls and `shape.assuming_all` ops."""
        self.checks: dict[Function, list[Op]] = {function: [] for function in program.functions}
        self.callees: dict[Op, Function] = {}
        self.graphs: dict[Region, FlowGraph] = {}
        for function in program.functions:
            if function.body:
                self._read(function, function.body, None, None)
        self.definers = {result: op for op in self.ops for result in op.results}
        self.calls_from: dict[Function, list[Op]] = {function: [] for function in program.functions}
        self.calls_to: dict[Function, list[Op]] = {function: [] for function in program.functions}
        for call, callee in self.callees.items():
            self.calls_from[self.sites[call].function].append(call)
            self.calls_to[callee].append(call)

        self.holders: set[Op] = set()
        """Ops that have a check in their regions, or a call that leads to one."""
        self.relevant: set[Op] = set()
        """The ops that can bear on a check. No others need be interpreted."""
        self.needed: set[Value] = set()
        self.plain_assumings: set[Op] = set()
        self.checked = self.reaching(function for function, checks in self.checks.items() if checks)
        """The functions that lead to a check."""
        self._include_checks()

        self.followed_closely: set[Op] = set()
        """Checks from which only pure ops and checks lead to a later input of a `shape.assuming_all`."""
        for op in self.sites:
            if op.name == "shape.assuming_all":
                self._find_runs(op)

    def _read(self, function: Function, region: Region, owner: Op | None, outer: Site | None) -> None:
        if len(region.blocks) > 1 and FlowGraph.is_known(region) and (not owner or is_control_flow(owner)):
            self.graphs[region] = FlowGraph(region)
        for block in region.blocks:
            site = Site(function, block, region, owner, outer)
            self.ops += block.ops
            for op in block.ops:
                if op.name in _NOTABLE:
                    self.sites[op] = site
                    if is_check(op):
                        self.checks[function].append(op)
                    elif op.name == "func.call" and isinstance(
                        symbol := op.attributes.get("callee"), SymbolRef
                    ):
                        callee = self.program.resolve(symbol, function)
                        if callee and callee.body:
                            self.callees[op] = callee
                elif op.regions:
                    for inner in op.regions:
                        self._read(function, inner, op, site)

    # Calls

    def reached_from(self, functions: Iterable[Function]) -> dict[Function, None]:
        """These functions, and all that they call."""
        found = dict.fromkeys(functions)
        pending = list(found)
        for function in pending:
            new = {self.callees[call]: None for call in self.calls_from[function]}
            pending += [callee for callee in new if callee not in found]
            found |= new
        return found

    def reaching(self, functions: Iterable[Function]) -> set[Function]:
        """These functions, and all that call them."""
        pending = list(functions)
        found = set(pending)
        for function in pending:
            new = {self.sites[call].function for call in self.calls_to[function]} - found
            found |= new
            pending += new
        return found

    def escaping(self, start: int, end: int) -> list[Function]:
        """The functions that may be entered other than by a `func.call` or as an entry point.

        This span of the text is the judge, since an op that we cannot read may name a symbol too.
        """
        text, functions = self.program.source.text, self.program.functions
        # The generic form gives a function's name as a string, and a call may name it through an alias.
        expected = Counter(function.name for function in functions if text[function.op.start] != '"')
        expected.update(f.name for call, f in self.callees.items() if "@" in text[call.start : call.end])
        mentions = expected
        if text.count("@", start, end) != expected.total():
            mentions = Counter(
                found[1] or found[2] for found in _SYMBOL_OR_SKIPPED.finditer(text, start, end)
            )
        return [
            function
            for function in functions
            if function in self.checked
            and (
                mentions[function.name] != expected[function.name]
                or function.op.attributes.get("sym_visibility") == "nested"
                or (mentions is not expected and not re.fullmatch(r"[\w$.-]+", function.name, re.ASCII))
            )
        ]

    # What the checks depend on

    def _include_checks(self) -> None:
        calls = [call for call, callee in self.callees.items() if callee in self.checked]
        starts = [*chain.from_iterable(self.checks.values()), *calls]
        for op in starts:
            site: Site | None = self.sites[op]
            while site and site.owner and site.owner not in self.holders:
                self.holders.add(site.owner)
                site = site.outer
        ends = [block.ops[-1] for region in self.graphs for block in region.blocks]
        self.include([*starts, *self.holders, *(op for op in ends if op.successors)])

    def include(self, ops: Iterable[Op] = (), values: Iterable[Value] = ()) -> None:
        """Make ops and values relevant, with all that they depend on."""
        relevant, needed, definers = self.relevant, self.needed, self.definers
        waiting, wanted = list(ops), list(values)
        while waiting or wanted:
            for value in wanted:
                if value not in needed and (definer := definers.get(value)):
                    needed.add(value)
                    waiting.append(definer)
                    if definer.regions or definer in self.callees or "decomposition" in definer.attributes:
                        waiting += self._terminators(definer)
            wanted = []
            for op in waiting:
                if op not in relevant:
                    relevant.add(op)
                    wanted += op.operands
                    if op.regions and is_plain_assuming(op):
                        self.plain_assumings.add(op)
                    elif op.regions:
                        waiting += self._terminators(op)
            waiting = []

    def _terminators(self, op: Op) -> Iterator[Op]:
        """Those that give the op's results."""
        bodies = [self.callees[op].body] if op in self.callees else op.regions
        if isinstance(symbol := op.attributes.get("decomposition"), SymbolRef):
            bodies = [*bodies, *(f.body for f in self.program.functions if f.name == symbol.path[-1])]
        return (block.ops[-1] for body in bodies if body for block in body.blocks if block.ops)

    # Inputs of one assuming_all

    @cached_property
    def users(self) -> dict[Op, list[Op]]:
        """The ops that use each check's witness."""
        found: dict[Op, list[Op]] = {check: [] for checks in self.checks.values() for check in checks}
        checks = {witness: check for check in found for witness in check.results}
        for op in self.ops:
            if not checks.keys().isdisjoint(op.operands):
                for check in {checks[value] for value in op.operands if value in checks}:
                    found[check].append(op)
        return found

    def _find_runs(self, join: Op) -> None:
        definers = [self.definers.get(witness) for witness in join.operands]
        inputs = sorted({op for op in definers if op and _stops_in_place(op)}, key=lambda op: op.start)
        is_open = False
        for earlier, later in pairwise(inputs):
            between = self._harmless_between(earlier, later)
            is_open = between is not None and (is_open or self.users[earlier] == [join])
            if is_open:
                self.followed_closely.update([earlier, *filter(is_check, between or ())])
                # Whether they can fail is for the walk to find out.
                self.include(between or ())

    def is_beside(self, check: Op, join: Op) -> bool:
        """Whether a check shares a block with an `assuming_all` or an input of it."""
        others = [join, *map(self.definers.get, join.operands)]
        return any(
            op in self.sites and self.sites[op].block is self.sites[check].block for op in others if op
        )

    def _harmless_between(self, earlier: Op, later: Op) -> list[Op] | None:
        ops = self.sites[earlier].block.ops
        if self.sites[later].block.ops is not ops:
            return None
        first = position = bisect_right(ops, earlier.start, key=lambda op: op.start)
        while (op := ops[position]) is not later:
            if not is_pure(op) and not _stops_in_place(op):
                return None
            position += 1
        return ops[first:position]

    # Scope

    def is_visible(self, check: Op, at: Op) -> bool:
        """Whether the witness of a check may be used by an op that has a site."""
        if not check.results or not check.results[0].name or check.start >= at.start:
            return False
        block = self.sites[check].block
        site: Site | None = self.sites[at]
        while site and not self._dominates(block, site):
            site = site.outer if site.owner and is_control_flow(site.owner) else None
        return site is not None

    def _dominates(self, block: Block, site: Site) -> bool:
        graph = self.graphs.get(site.region)
        return graph.dominates(block, site.block) if graph else block in (site.block, site.region.blocks[0])

    def fingerprint(self, value: Value, depth: int = 3) -> object:
        """Equal for values that the same pure ops compute from the same values."""
        op = self.definers.get(value)
        if op is None or not depth or len(op.results) > 1 or len(op.operands) > 8 or not is_pure(op):
            return value
        return (
            op.name,
            id(op.attributes),
            value.type.text,
            *[self.fingerprint(v, depth - 1) for v in op.operands],
        )
