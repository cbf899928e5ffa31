"""Terms as Python expressions, with readable names for the sizes that no input determines."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from shapecheck.analyses.conditions.ties import ties_of
from shapecheck.analyses.dimension_names import dimension_names
from shapecheck.analyses.entry_points import EntryPoint
from shapecheck.analyses.findings import where
from shapecheck.analyses.values.extremes import with_fewer_extremes
from shapecheck.analyses.values.results import Case, Written
from shapecheck.interpreter.trace import Trace
from shapecheck.interpreter.values import Tensor
from shapecheck.terms import show, substitute, walk

_ORIGINS = {
    "data": "depends on tensor data, by way of {}",
    "opaque": "comes from {}, which is not followed",
    "loop": "depends on the iteration of {}",
    "estimate": "is computed by {}, but has no formula",
}


class Wording:
    def __init__(self, entry: EntryPoint, trace: Trace) -> None:
        self._ties = ties_of(entry, trace)
        self.names: dict[Any, str] = dict(self._ties.renamed(dimension_names(entry)))
        self.legend: dict[str, str] = {}
        self._program = entry.program
        self._sources = trace.sources
        self._taken = set(self.names.values())
        self._counts: Counter[str] = Counter()
        self._texts: dict[Any, str] = {}

    def expression(self, term: Any) -> Any:
        """A constant stays as it is."""
        if isinstance(term, int):
            return term
        if term not in self._texts:
            for part in walk((term,)):
                if part in self._sources and part not in self.names:
                    self._name(part)
            self._texts[term] = show(with_fewer_extremes(substitute(term, self._ties.twins)), self.names)
        return self._texts[term]

    def written(self, entries: Any) -> Written:
        listed: Written = (
            list(map(self.expression, entries)) if isinstance(entries, tuple) else self.expression(entries)
        )
        return listed

    def case(self, tensor: Tensor) -> Case:
        return Case(
            self.written(tensor.shape),
            None if tensor.contents is None else self.written(tensor.contents),
            self.expression(tensor.valid),
            tuple(map(self.case, tensor.members)),
        )

    def _name(self, unknown: Any) -> None:
        op = self._sources[unknown]
        stem = re.sub(r"^(?=\d)|\W", "_", op.name.rpartition(".")[2].lower(), flags=re.ASCII)
        name = ""
        while not name or name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self.names[unknown] = name
        self.legend[name] = _ORIGINS[unknown.origin].format(f"{op.name} {where(self._program.place(op))}")
