"""One self-contained page. Text from the input is escaped, and never reaches a script or a style."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from shapecheck.analyses.pages.sections import Section, Status
from shapecheck.errors import InputError
from shapecheck.reports.html.markup import badge, tag, text
from shapecheck.reports.html.section import section_body

_MOST_OPEN = 3


class Part(NamedTuple):
    """A section as markup, which unlike a section can pass between processes."""

    file: str
    function: str
    status: Status | None
    headline: str
    gist: str
    """The first finding, for as long as the section is closed."""
    body: str


class Page(NamedTuple):
    command: str
    parts: Sequence[Part]
    errors: Sequence[InputError] = ()


def parts_of(sections: Iterable[Section]) -> list[Part]:
    """For the sections of one file."""
    parts = []
    for number, section in enumerate(sections):
        prefix = f"s{sha256(section.file.encode(errors='backslashreplace')).hexdigest()[:8]}-{number}"
        first = next((each for each in section.remarks if each.status == section.status), None)
        is_on_line = first and first.key and section.rows[0].node is None
        gist = f"line {first.key}: " * bool(is_on_line) + first.message if first else ""
        parts.append(Part(*section[:4], gist, section_body(section, prefix)))
    return parts


def page_of(command: str, sections: Iterable[Section]) -> str:
    """For one file."""
    return as_html(Page(command, parts_of(sections)))


def as_html(page: Page) -> str:
    style, script = (files(__name__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    names = list(dict.fromkeys(part.file for part in page.parts))
    subject = names[0] if len(names) == 1 and not page.errors else f"{len(names) + len(page.errors)} files"
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        tag("title", text(f"shapecheck {page.command}: {subject}")),
        tag("style", style),
    ]
    errors = [
        tag("p", f"{badge('refuted', 'not read')} {text(str(error))}", class_="unread")
        for error in page.errors
    ]
    body = [
        _header(page, subject),
        tag("main", "\n".join([*errors, *_sections(page.parts)])),
        tag("script", script),
    ]
    return "\n".join(
        [
            "<!doctype html>",
            '<html lang="en">',
            tag("head", "\n".join(head)),
            tag("body", "\n".join(body)),
            "</html>",
        ]
    )


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _header(page: Page, subject: str) -> str:
    counts = Counter(part.status for part in page.parts if len(page.parts) > 1)
    totals = " ".join(f"{count}&nbsp;{badge(status)}" for status, count in counts.items() if status)
    title = tag("h1", f"{tag('span', text(f'shapecheck {page.command}'))} {text(subject)}")
    keys = tag("span", "<kbd>n</kbd> <kbd>p</kbd> next and previous finding", class_="keys")
    return tag("header", title + tag("span", totals, class_="totals") + keys)


def _sections(parts: Sequence[Part]) -> Iterable[str]:
    """What needs attention comes first. Many sections start closed, and so are their own index."""
    ranks = {"refuted": 0, "unknown": 1}
    urgent = sum(part.status in ranks for part in parts)
    several_files = len({part.file for part in parts}) > 1
    for at, part in enumerate(sorted(parts, key=lambda part: ranks.get(part.status or "", 2))):
        words = [
            badge(part.status) if part.status else "",
            tag("code", text(f"@{part.function}")) if part.function else "",
            text(part.headline),
            tag("small", text(part.file)) if several_files else "",
            tag("small", text(part.gist, 160), class_="gist"),
        ]
        summary = tag("summary", tag("h2", " ".join(filter(None, words))))
        is_open = len(parts) <= _MOST_OPEN or at < urgent <= _MOST_OPEN
        yield tag("details", summary + part.body, class_="section", open="" if is_open else None)
