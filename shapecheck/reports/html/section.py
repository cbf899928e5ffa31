"""One section: its findings and maps, beside its rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from shapecheck.analyses.pages.sections import Key, Remark, Row, Section
from shapecheck.analyses.values.results import ValueShape
from shapecheck.reports.html.maps import maps_panel
from shapecheck.reports.html.markup import STATUSES, badge, tag, text
from shapecheck.reports.shapes import describe
from shapecheck.reports.verify import input_text

_ROWS_IN_A_CHUNK = 100
_MOST_CARDS = 40
_MOST_LINKS = 30
_MOST_VALUES = 16
_LONGEST_MESSAGE = 4000
_NOTEWORTHY = ("refuted", "unknown", "unjudged", "limit", "required", "kept", "removed")


def section_body(section: Section, prefix: str) -> str:
    """`prefix` starts each id, and no other section has it."""
    return _Writer(section, prefix).body()


class _Writer:
    def __init__(self, section: Section, prefix: str) -> None:
        self._section = section
        self._prefix = prefix
        self._rows = {row.key: row for row in section.rows}
        self._runs = [(at, remark.run) for at, remark in enumerate(section.remarks) if remark.run]
        self._remarks: dict[Key | None, list[Remark]] = defaultdict(list)
        for remark in section.remarks:
            self._remarks[remark.key].append(remark)

    def body(self) -> str:
        section = self._section
        listed = [(at, each) for at, each in enumerate(section.remarks) if each.status != "kept"]
        cards = [self._card(at, remark) for at, remark in listed[:_MOST_CARDS]]
        if len(listed) > _MOST_CARDS:
            cards.append(
                tag("p", f"{len(listed) - _MOST_CARDS} more are shown on their rows.", class_="quiet")
            )
        notes = tag("ul", "".join(tag("li", text(note)) for note in section.notes), class_="notes")
        panels = [
            *cards[:1],
            maps_panel(section.maps, self._id, self._name),
            *cards[1:],
            self._legend(),
            notes,
        ]
        return tag(
            "div",
            tag("aside", "".join(panels)) + tag("div", self._tools() + self._listing(), class_="program"),
            class_="body",
        )

    def _id(self, key: Key) -> str:
        return f"{self._prefix}-{key}"

    def _name(self, key: Key) -> str:
        node = self._rows[key].node if key in self._rows else None
        return f"line {key}" if node is None else f"node {node}"

    def _link(self, key: Key) -> str:
        name = text(self._name(key))
        return tag("a", name, href=f"#{self._id(key)}") if key in self._rows else name

    def _card(self, number: int, remark: Remark) -> str:
        title = badge(remark.status) + " " + ("" if remark.key is None else self._link(remark.key))
        if remark.run:
            title += tag("button", "show its values", type="button", data_run=number, aria_pressed="false")
        return tag(
            "div", tag("div", title, class_="title") + self._account(remark), class_=f"card {remark.status}"
        )

    def _account(self, remark: Remark) -> str:
        lines = [tag("p", text(remark.message, _LONGEST_MESSAGE))]
        if remark.example:
            lines.append(
                tag(
                    "p",
                    "input " + tag("code", text(input_text(remark.example), _LONGEST_MESSAGE)),
                    class_="quiet",
                )
            )
        lines += [tag("p", text(detail), class_="quiet") for detail in remark.details]
        for words, links in groupby(remark.links, key=lambda link: link[0]):
            keys = [key for _, key in links]
            more = f" and {len(keys) - _MOST_LINKS} more" * (len(keys) > _MOST_LINKS)
            lines.append(
                tag(
                    "p",
                    f"{text(words)} {', '.join(map(self._link, keys[:_MOST_LINKS]))}{more}",
                    class_="quiet",
                )
            )
        return "".join(lines)

    def _legend(self) -> str:
        used = {row.status for row in self._section.rows}
        entries = [
            tag("li", f"{tag('i', mark, class_=f'mark {status}')} {tag('b', name)}: {meaning}")
            for status, (mark, name, meaning) in STATUSES.items()
            if status in used
        ]
        return tag("ul", "".join(entries), class_="legend")

    def _tools(self) -> str:
        def switch(name: str, label: str, is_on: bool) -> str:
            return tag("label", f'<input type="checkbox" data-switch="{name}"{" checked" * is_on}> {label}')

        rows = self._section.rows
        tools = [switch("shapes", "shapes", True)] if any(row.values for row in rows) else []
        if self._section.remarks:
            tools.append(switch("brief", "only findings and their paths", False))
        tools.append('<input type="search" placeholder="filter rows" aria-label="filter rows">')
        return tag("div", "".join(tools) + tag("output"), class_="tools")

    def _listing(self) -> str:
        """In chunks, which the browser lays out only when they come into view."""
        rows = list(map(self._row, self._section.rows))
        chunks = ("\n".join(rows[at : at + _ROWS_IN_A_CHUNK]) for at in range(0, len(rows), _ROWS_IN_A_CHUNK))
        return tag(
            "div", "".join(tag("div", chunk, class_="chunk") for chunk in chunks), class_="listing shapes"
        )

    def _row(self, row: Row) -> str:
        mark, name, _ = STATUSES[row.status] if row.status else ("", None, "")
        code = row.text.lstrip()
        content = [tag("code", text(code))]
        if row.node is not None:
            content.insert(0, tag("small", text(row.node)))
        symbolic = list(_descriptions(row, row.values))
        content += [tag("span", text(words), class_="shape") for words in symbolic]
        for number, run in self._runs:
            concrete = (
                words for words in _descriptions(row, run.values.get(row.key, ())) if words not in symbolic
            )
            content += [tag("span", text(words), class_="value", data_of=number) for words in concrete]
        remarks = self._remarks.get(row.key, ())
        for remark in remarks:
            is_told = remark.status not in ("kept", "removed")
            account = tag("p", text(remark.message, _LONGEST_MESSAGE)) if is_told else self._account(remark)
            content.append(tag("div", badge(remark.status) + account, class_=f"remark {remark.status}"))
        classes = ["row", row.status, "noted" if remarks or row.status in _NOTEWORTHY else None]
        indent = row.text[: min(len(row.text) - len(code), 40)].expandtabs(4)
        return tag(
            "div",
            tag("span", str(row.key), class_="number")
            + tag("i", mark, class_=f"mark {row.status or ''}", title=name)
            + tag("span", text(indent), class_="indent")
            + tag("div", "".join(content)),
            id=self._id(row.key),
            class_=" ".join(filter(None, classes)),
            data_path=" ".join(str(number) for number, run in self._runs if row.key in run.path) or None,
        )


def _is_static(value: ValueShape) -> bool:
    return all(isinstance(size, int) for case in value.cases for size in case.shape)


def _descriptions(row: Row, values: Sequence[ValueShape]) -> Iterator[str]:
    sigil = "%" if row.node is None else ""
    if len(values) > _MOST_VALUES:
        # A model's weights are arguments too, and would drown the sizes that matter.
        shown = sorted(values, key=_is_static)[:_MOST_VALUES]
        yield from _descriptions(row, shown)
        yield f"and {len(values) - len(shown)} more"
        return
    for value in values:
        # The length of a vector goes without saying beside its contents.
        if description := re.sub(r": \[\d*\] = ", " = ", describe(value)):
            # The row itself starts with the name of its only result.
            is_plain = len(values) == 1 and row.text.lstrip().startswith(f"{sigil}{value.name} = ")
            yield description.lstrip(": ") if is_plain else f"{sigil}{value.name}{description}"
