"""Casts between a value's new type and the one that an op needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shapecheck.program import Op, Type, Value
from shapecheck.rewriting.edits import Edits, FreshNames
from shapecheck.rewriting.types import are_compatible, signature


class Casts:
    def __init__(self, ops: Sequence[Op], edits: Edits, names: FreshNames) -> None:
        self.count = 0
        self._ops = ops
        self._edits = edits
        self._names = names
        self._dialects = {op.name.partition(".")[0] for op in ops}
        self._hlo = "mhlo" if "mhlo" in self._dialects else "stablehlo"
        self._followers: dict[Value, Op] = {}
        self._as_declared: dict[Value, str] = {}

    def name_as(self, value: Value, has: Type, needed: Type, user: Op) -> str:
        """The name under which an op gets a value at the type that it needs."""
        if has.text == needed.text:
            return value.name
        if needed.text == value.type.text:
            return self._declared(value, has)
        if value.type.kind == "tuple" or not are_compatible(has, needed):
            # Code that never runs may be handed any shape, and only a cast from `?` is always well typed.
            name, has = self.name_as(value, has, value.type, user), value.type
        else:
            name = value.name
        return self._insert(user, name, has, needed)

    def _declared(self, value: Value, has: Type) -> str:
        """Forgetting a size is always right, so one cast at the definition serves every user."""
        if value not in self._as_declared:
            self._followers = self._followers or dict(_followers(self._ops))
            self._as_declared[value] = self._insert(self._followers[value], value.name, has, value.type)
        return self._as_declared[value]

    def _insert(self, before: Op, name: str, has: Type, needed: Type) -> str:
        lines: list[str] = []
        result = self._write(lines, name, has, needed)
        self._edits.insert_before(before, lines)
        self.count += 1
        return result

    def _write(self, lines: list[str], name: str, has: Type, needed: Type) -> str:
        def define(text: str) -> str:
            result = self._names.new(f"{name}_cast")
            lines.append(f"%{result} = {text}")
            return result

        if has.text == needed.text:
            return name
        if has.kind == "tuple":
            parts = []
            for index, (old, new) in enumerate(zip(has.members, needed.members)):
                part = define(f"{self._hlo}.get_tuple_element %{name}[{index}] : {signature([has], [old])}")
                parts.append(f"%{self._write(lines, part, old, new)}")
            return define(f"{self._hlo}.tuple {', '.join(parts)} : {needed}")
        # Those who run HLO may not know the tensor dialect.
        is_pure_hlo = self._hlo in self._dialects and "tensor" not in self._dialects
        if is_pure_hlo and has.scalar.text != "index" and None not in (has.dims, needed.dims):
            return define(f"{self._hlo}.convert %{name} : {signature([has], [needed])}")
        return define(f"tensor.cast %{name} : {has} to {needed}")


def _followers(ops: Sequence[Op]) -> Iterator[tuple[Value, Op]]:
    """Each value with the first op that can use it."""
    for block in (block for op in ops for region in op.regions for block in region.blocks):
        for values, follower in zip([block.arguments, *(op.results for op in block.ops)], block.ops):
            yield from ((value, follower) for value in values)
