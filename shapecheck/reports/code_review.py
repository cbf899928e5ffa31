"""Findings for code review: SARIF 2.1.0, and GitHub's workflow commands."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from shapecheck.errors import Place
from shapecheck.version import VERSION

Rule = Literal["refuted", "unknown", "limit", "redundant", "bad-input"]

_RULES: dict[Rule, tuple[str, str]] = {
    "refuted": ("error", "An input makes this fail"),
    "unknown": ("warning", "This is neither proved nor refuted"),
    "limit": ("note", "This is proved only up to an overflow or a rounding"),
    "redundant": ("warning", "This check can never fail"),
    "bad-input": ("error", "This file cannot be read"),
}


class Remark(NamedTuple):
    rule: Rule
    place: Place | None
    message: str
    related: tuple[Place, ...] = ()


def as_sarif(remarks: Iterable[Remark]) -> str:
    rules = [{"id": rule, "shortDescription": {"text": text}} for rule, (_, text) in _RULES.items()]
    results = [
        {
            "ruleId": remark.rule,
            "level": _RULES[remark.rule][0],
            # Braces would be placeholders, and brackets links.
            "message": {"text": remark.message.translate({123: "{{", 125: "}}", 91: "\\[", 93: "\\]"})},
            "locations": [_location(remark.place)] if remark.place else [],
            "relatedLocations": [{"id": i, **_location(place)} for i, place in enumerate(remark.related)],
        }
        for remark in remarks
    ]
    driver = {"name": "shapecheck", "version": VERSION, "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]})


def _location(place: Place) -> dict[str, Any]:
    path = PurePath(place.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if place.line:
        physical["region"] = {"startLine": place.line, "startColumn": place.column or 1}
    nodes = {} if place.node is None else {"logicalLocations": [{"name": place.node}]}
    return {"physicalLocation": physical, **nodes}


def as_github(remarks: Iterable[Remark]) -> str:
    lines = []
    for rule, place, message, _ in remarks:
        level, title = _RULES[rule]
        fields: dict[str, object] = {"title": f"shapecheck: {title}"}
        if place:
            fields |= {"file": PurePath(place.file).as_posix(), "line": place.line, "col": place.column}
        written = [
            f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in fields.items()
            if value is not None
        ]
        node = f"node {place.node}: " if place and place.node else ""
        lines.append(f"::{level.replace('note', 'notice')} {','.join(written)}::{_escaped(node + message)}")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
