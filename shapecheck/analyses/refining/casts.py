"""Casts between a value's new type and the one that an op needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from shapecheck.analyses.rewrites import blocks_of
from shapecheck.program import Block, Op, Type, Value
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
        self._made: dict[tuple[Value, str, Block | None], str] = {}

    def name_as(self, value: Value, has: Type, needed: Type, user: Op) -> str:
        """The name under which an op gets a value at the type that it needs. Ask in the text's order.

        Forgetting sizes is always right, so one cast at the definition serves every user. A cast that adds
        sizes is proved only from its first user on, and serves the rest of that block.
        """
        if has.text == needed.text:
            return value.name
        forgets = needed.text == value.type.text
        key = value, needed.text, None if forgets else self._blocks[user]
        if key not in self._made:
            name = value.name
            if not are_compatible(has, needed):
                name, has = self.name_as(value, has, value.type, user), value.type
            self._made[key] = self._insert(self._followers[value] if forgets else user, name, has, needed)
        return self._made[key]

    @cached_property
    def _blocks(self) -> dict[Op, Block]:
        return {inner: block for op in self._ops for block in blocks_of(op) for inner in block.ops}

    @cached_property
    def _followers(self) -> dict[Value, Op]:
        """The first op that can use each value."""
        return {
            value: follower
            for block in dict.fromkeys(self._blocks.values())
            for values, follower in zip([block.arguments, *(op.results for op in block.ops)], block.ops)
            for value in values
        }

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
