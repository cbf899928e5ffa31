"""Which value each `%name` means."""

from __future__ import annotations

from shapecheck.errors import suggestion
from shapecheck.program import UNDECLARED, Type, Value
from shapecheck.readers.mlir.cursor import Malformed
from shapecheck.readers.mlir.types import same_type


class Extent:
    """What is known of the region being read."""

    __slots__ = (
        "block_start",
        "entry_end",
        "hidden",
        "ordered",
        "outer",
        "shadow_before",
        "start",
        "visible",
    )

    def __init__(self, outer: Extent | None, start: int, visible: int, ordered: bool, shadow_before: int):
        self.outer = outer
        self.start = self.block_start = start
        self.entry_end = 0
        """Where the second block starts, once there is one."""
        self.visible = visible
        """How many names were defined outside."""
        self.ordered = ordered
        """Whether definitions must come before uses, as they need not in a graph region."""
        self.shadow_before = shadow_before
        """Values defined before this offset may be redefined: an unknown op may be isolated from above."""
        self.hidden: list[tuple[str, Value]] = []


class Scope:
    """The names in one function, or in one module outside its functions."""

    __slots__ = ("awaited", "extent", "values")

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}
        """In order of definition. The first of several results is here both as `r` and as `r#0`."""
        self.awaited: dict[str, tuple[Value, list[int]]] = {}
        """Values that have been used, at these offsets, but not yet defined."""
        self.extent = Extent(None, 0, 0, False, 0)

    def enter(self, start: int, ordered: bool, may_shadow: bool) -> None:
        shadow_before = start if may_shadow else self.extent.shadow_before
        self.extent = Extent(self.extent, start, len(self.values), ordered, shadow_before)

    def leave(self) -> None:
        extent, values = self.extent, self.values
        for _ in range(len(values) - extent.visible):
            values.popitem()
        if extent.hidden:
            values.update(extent.hidden)
        self.extent = extent.outer or extent

    def start_block(self, offset: int) -> None:
        self.extent.block_start = offset
        self.extent.entry_end = self.extent.entry_end or offset

    def find(self, name: str) -> Value | None:
        return self.values.get(name) or self.values.get(name.removesuffix("#0"))

    def use(self, name: str, offset: int, type: Type | None) -> Value:
        """The value of that name, checked against the type that the use gives it, if any."""
        value = self.find(name)
        if value is None:
            value, offsets = self.awaited.setdefault(name.removesuffix("#0"), (Value(name, UNDECLARED), []))
            offsets.append(offset)
        if type is not None and value.type is not type:
            _settle(value, type, offset)
        return value

    def define(self, name: str, type: Type, start: int) -> Value:
        key = name.removesuffix("#0")
        extent = self.extent
        if earlier := self.values.get(key):
            if earlier.start >= extent.shadow_before:
                raise Malformed(f"%{key} is already defined", start)
            extent.hidden.append((key, earlier))
            if key != name and name in self.values:
                extent.hidden.append((name, self.values[name]))
        value = self._fulfil(key, name, type, start) if key in self.awaited else Value(name, type, start)
        self.values[key] = self.values[name] = value
        return value

    def close(self) -> None:
        for name, (_, offsets) in self.awaited.items():
            group = name.partition("#")[0]
            if group != name and group in self.values:
                raise Malformed(f"%{group} has no result #{name.partition('#')[2]}", offsets[0])
            # A suggestion among thousands of names is slow and rarely right, as is one for a number.
            known = [f"%{other}" for other in self.values] if len(self.values) < 500 else []
            hint = "" if group.isdigit() else suggestion(f"%{name}", known)
            raise Malformed(f"%{name} is not defined{hint}", offsets[0])

    def _fulfil(self, key: str, name: str, type: Type, start: int) -> Value:
        value, offsets = self.awaited.pop(key)
        extent = self.extent
        for offset in offsets:
            if offset < extent.start or (
                extent.ordered and not extent.entry_end <= offset < extent.block_start
            ):
                raise Malformed(f"%{key} is used before its definition", offset)
        written, value.name, value.type, value.start = value.type, name, type, start
        if written is not UNDECLARED:
            _settle(value, written, offsets[0])
        return value


def _settle(value: Value, written: Type, offset: int) -> None:
    if value.type is UNDECLARED:
        value.type = written
    elif not same_type(value.type, written):
        raise Malformed(f"%{value.name} is used as {written}, but its type is {value.type}", offset)
