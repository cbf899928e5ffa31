"""An op while it is being read."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.program import Attribute, Region, Type
from shapecheck.readers.mlir.cursor import Malformed, Use, counted


class Draft:
    __slots__ = (
        "attributes",
        "bound",
        "guesses",
        "name",
        "operand_types",
        "regions",
        "result_count",
        "result_types",
        "segments",
        "start",
        "successors",
        "types",
        "uses",
    )

    def __init__(self, name: str, start: int, result_count: int) -> None:
        self.name = name
        self.start = start
        self.result_count = result_count
        """How many results the text names."""
        self.uses: list[Use] = []
        self.operand_types: list[Type | str | None] = []
        """For each use: its type, the form's name for that type, or None if the text does not say."""
        self.segments: list[int] = []
        """The size of each group of operands."""
        self.types: dict[str, Type | Sequence[Type]] = {}
        """The types read so far, by the form's names for them."""
        self.result_types: Sequence[Type] = ()
        self.guesses: Sequence[Type] = ()
        """An opaque op's likely result types, which any typed use overrules."""
        self.attributes: dict[str, Attribute] = {}
        self.regions: list[Region] = []
        self.successors: list[Use] = []
        self.bound: list[Use] = []
        """Names that the header introduces for a region."""

    def add(self, uses: list[Use], type: Type | str | None) -> None:
        """Add a group of operands that share a type."""
        self.uses += uses
        self.operand_types += [type] * len(uses)
        self.segments.append(len(uses))

    def add_typed(self, uses: list[Use], types: Sequence[Type]) -> None:
        """Add a group of operands that have a type each."""
        self.check_count(len(uses), types)
        self.uses += uses
        self.operand_types += types
        self.segments.append(len(uses))

    def check_count(self, operands: int, types: Sequence[Type]) -> None:
        if operands != len(types):
            raise self.fault(f"has {counted(operands, 'operand')} but {counted(len(types), 'type')} for them")

    def fault(self, complaint: str) -> Malformed:
        return Malformed(f"{self.name} {complaint}", self.start)
