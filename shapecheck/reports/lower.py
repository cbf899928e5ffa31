"""The report of `lower`."""

from __future__ import annotations

from typing import Any

from shapecheck.analyses.lower import Lowering
from shapecheck.reports.terminal import PLAIN, Style, labelled


def as_json(lowering: Lowering) -> dict[str, Any]:
    kept = [{"reason": reason, "count": count} for reason, count in lowering.kept.items()]
    result = {"file": lowering.file, "to": lowering.stage, "lowered": lowering.lowered, "kept": kept}
    return {"results": [result], "program": lowering.text}


def as_text(lowering: Lowering, style: Style = PLAIN) -> str:
    counts = ", ".join(f"{count} {name}" for name, count in lowering.lowered.items())
    headline = f"{style(lowering.file, 'bold')}: " + (
        f"lowered {counts}" if counts else "nothing was lowered"
    )
    return "\n".join([headline, *labelled("kept", [f"{n} {reason}" for reason, n in lowering.kept.items()])])
