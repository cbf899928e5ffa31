"""The text of the loops that decide whether extent tensors are equal, or broadcast."""

from __future__ import annotations

from collections.abc import Hashable, MutableMapping, Sequence
from functools import reduce
from typing import NamedTuple

from shapecheck.program import Type
from shapecheck.rewriting.edits import FreshNames

_EXTENT_TENSOR = "tensor<?xindex>"


class Extents(NamedTuple):
    name: str
    type: str
    rank: str


class LoopWriter:
    """Writes one loop, less its result's name. `available` names what dominates it, by its text."""

    def __init__(self, names: FreshNames, available: MutableMapping[Hashable, str]) -> None:
        self.preamble: list[str] = []
        self._body: list[str] = []
        self._names = names
        self._available = available

    def extents(self, name: str, type: Type) -> Extents:
        text = type.text
        if type.kind == "shape":
            text = _EXTENT_TENSOR
            name = self._before("extents", f"shape.to_extent_tensor {name} : {type} -> {text}")
        return Extents(name, text, self._before("rank", f"tensor.dim {name}, {self._index(0)} : {text}"))

    def equal(self, shapes: Sequence[Extents]) -> list[str]:
        if len(shapes) < 2:
            return ["arith.constant true"]
        first, *others = shapes
        ranks = [self._before("same_rank", _compare("eq", first.rank, other.rank)) for other in others]
        same_rank = reduce(lambda a, b: self._before("same_rank", f"arith.andi {a}, {b} : i1"), ranks)
        header, axis, so_far = self._header(shapes, "minui", same_rank)
        wanted, *found = (self._inside("extent", _extract(shape, axis)) for shape in shapes)
        for extent in found:
            so_far = self._both(so_far, self._inside("same", _compare("eq", wanted, extent)))
        return self._loop(header, so_far)

    def broadcastable(self, shapes: Sequence[Extents]) -> list[str]:
        if len(shapes) < 2:
            return ["arith.constant true"]
        one = self._index(1)
        header, axis, so_far = self._header(shapes, "maxui", self._before("true", "arith.constant true"))
        back = self._inside("back", f"arith.addi {axis}, {one} : index")
        merged, *others = (self._extent_or_one(shape, back) for shape in shapes)
        for extent in others:
            stretches = self._inside("is_one", _compare("eq", merged, one))
            is_one = self._inside("is_one", _compare("eq", extent, one))
            same = self._inside("same", _compare("eq", merged, extent))
            either = self._inside("stretches", f"arith.ori {stretches}, {is_one} : i1")
            so_far = self._both(so_far, self._inside("fits", f"arith.ori {either}, {same} : i1"))
            if extent != others[-1]:
                merged = self._inside("merged", f"arith.select {stretches}, {extent}, {merged} : index")
        return self._loop(header, so_far)

    def _extent_or_one(self, shape: Extents, back: str) -> str:
        """The extent `back` places from the end, or 1 past the front."""
        exists = self._inside("has_axis", _compare("ule", back, shape.rank))
        extent = self._inside("extent", f"scf.if {exists} -> (index) {{")
        position, found = self._name("position"), self._name("found")
        self._body += [
            f"  {position} = arith.subi {shape.rank}, {back} : index",
            f"  {found} = {_extract(shape, position)}",
            f"  scf.yield {found} : index",
            "} else {",
            f"  scf.yield {self._index(1)} : index",
            "}",
        ]
        return extent

    def _header(self, shapes: Sequence[Extents], pick: str, initial: str) -> tuple[str, str, str]:
        ranks = [shape.rank for shape in shapes]
        count = reduce(lambda a, b: self._before("axes", f"arith.{pick} {a}, {b} : index"), ranks)
        axis, so_far = self._name("axis"), self._name("so_far")
        steps = f"{axis} = {self._index(0)} to {count} step {self._index(1)}"
        return f"scf.for {steps} iter_args({so_far} = {initial}) -> (i1) {{", axis, so_far

    def _loop(self, header: str, holds: str) -> list[str]:
        return [header, *(f"  {line}" for line in self._body), f"  scf.yield {holds} : i1", "}"]

    def _both(self, left: str, right: str) -> str:
        return self._inside("holds", f"arith.andi {left}, {right} : i1")

    def _index(self, number: int) -> str:
        return self._before(f"c{number}", f"arith.constant {number} : index")

    def _before(self, hint: str, text: str) -> str:
        if text not in self._available:
            self._available[text] = self._name(hint)
            self.preamble.append(f"{self._available[text]} = {text}")
        return self._available[text]

    def _inside(self, hint: str, text: str) -> str:
        name = self._name(hint)
        self._body.append(f"{name} = {text}")
        return name

    def _name(self, hint: str) -> str:
        return f"%{self._names.new(hint)}"


def _compare(predicate: str, left: str, right: str) -> str:
    return f"arith.cmpi {predicate}, {left}, {right} : index"


def _extract(shape: Extents, position: str) -> str:
    return f"tensor.extract {shape.name}[{position}] : {shape.type}"
