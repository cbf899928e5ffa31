"""Which dimensions of the arguments are the same, and what they are called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from shapecheck.errors import InputError
from shapecheck.program import INDEX, Program, Value
from shapecheck.terms import Int, symbol

Entry = int | str | None
"""A dimension that is fixed, named or left open."""

_SYMBOLIC_SHAPES = ("rt.symbolic_shape", "jitrt.symbolic_shape")


class Dimensions:
    """Dimensions, joined where types, attributes and the user give them the same name or number."""

    def __init__(self, program: Program, smallest: int, largest: int) -> None:
        self._program = program
        self._smallest = smallest
        self._largest = largest
        self._leader: dict[int | str, int | str] = {}
        self._bounds: dict[str, tuple[int, Value]] = {}
        self._sizes: dict[int | str, Int] = {}
        self.names: dict[str, None] = {}

    def declare(
        self, argument: Value, attributes: Mapping[str, object], given: Sequence[Entry] | None
    ) -> list[str] | None:
        """A key for each dimension of the argument, or None if its rank is open."""
        type = argument.type
        lists: list[tuple[str, Sequence[Entry]]] = []
        if type.kind == "tensor" and type.dims is not None:
            lists.append((f"its type {type}", type.dims))
        for key in (*_SYMBOLIC_SHAPES, "dimension_names"):
            if isinstance(entries := attributes.get(key), tuple) and type.kind == "tensor":
                lists.append((key, [self._entry(argument, key, entry) for entry in entries]))
        if given is not None:
            if type.kind not in ("tensor", "shape", "value_shape", "size", "int") or type.is_bool:
                raise self._error(
                    argument, f"has the type {type}, which has no dimensions for --input to give"
                )
            if type.kind in ("size", "int"):
                largest = (type if type.kind == "int" else INDEX).limits[1]
                if len(given) != 1 or not isinstance(given[0], int) or given[0] > largest:
                    raise self._error(
                        argument, f"has the type {type}, so --input must give it one number that fits"
                    )
            lists.append(("--input", given))
        if not lists:
            return None
        places = [f"{argument.name}.shape[{axis}]" for axis in range(len(lists[0][1]))]
        for source, entries in lists:
            if len(entries) != len(places):
                problem = f"has {len(places)} dimensions by {lists[0][0]}, but {len(entries)} by {source}"
                raise self._error(argument, problem)
            for axis, entry in enumerate(entries):
                if entry is not None:
                    self._join(argument, axis, places[axis], entry, source)
        for place, bound in zip(places, type.bounds or ()):
            if bound is not None:
                self._bounds[place] = bound, argument
        return places

    def size(self, key: str) -> Int:
        """Call only once every argument is declared."""
        leader = self._find(key)
        if leader not in self._sizes:
            low = leader if isinstance(leader, int) else self._smallest
            high = leader if isinstance(leader, int) else self._largest
            for place, (bound, argument) in self._bounds.items():
                if self._find(place) == leader:
                    if bound < low:
                        raise self._error(
                            argument, f"has a dimension of {low} or more, but a bound of {bound}"
                        )
                    high = min(high, bound)
            is_fixed = isinstance(leader, int)
            self._sizes[leader] = low if is_fixed else symbol(str(leader), low, high, extent=True)
        return self._sizes[leader]

    def is_free(self, key: str) -> bool:
        """Whether nothing names, fixes, bounds or shares this dimension."""
        return key not in self._leader and key not in self._bounds and key not in self._leader.values()

    def _entry(self, argument: Value, key: str, entry: object) -> Entry:
        if key not in _SYMBOLIC_SHAPES:
            return entry if isinstance(entry, str) else None
        if not isinstance(entry, int):
            raise self._error(argument, f"needs integers in {key}")
        return entry if entry >= 0 else None if entry == -1 else f"#{-entry}"

    def _join(self, argument: Value, axis: int, place: str, entry: int | str, source: str) -> None:
        if isinstance(entry, str) and not entry.startswith("#"):
            self.names[entry] = None
        old, new = self._find(place), self._find(entry)
        if old == new:
            return
        if isinstance(old, int) and isinstance(new, int):
            raise self._error(argument, f"has {old} on axis {axis}, but {source} makes that {new}")
        # A number beats a name, the user's name beats the program's, and a name beats a position.
        new_leads = isinstance(new, int) or (
            not isinstance(old, int)
            and not new.startswith("#")
            and (old not in self.names or source == "--input")
        )
        winner, loser = (new, old) if new_leads else (old, new)
        self._leader[loser] = winner

    def _find(self, key: int | str) -> int | str:
        while key in self._leader:
            key = self._leader[key]
        return key

    def _error(self, argument: Value, problem: str) -> InputError:
        place = self._program.source.place(argument.start) if self._program.format == "mlir" else None
        return InputError(f"argument {argument.name} {problem}", place)
