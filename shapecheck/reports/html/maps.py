"""Maps of accepted and rejected sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapecheck.analyses.pages.sections import Cell, Key, Outcome, SizeMap
from shapecheck.reports.html.markup import tag, text

_COLUMNS = 24
_TICK = 4
_MOST_FIXED = 12
_OUTCOMES: dict[Outcome, str] = {
    "accepted": "accepted",
    "rejected": "rejected",
    "excluded": "outside what is assumed",
    "undecided": "not decided",
}


def maps_panel(maps: Sequence[SizeMap], id_of: Callable[[Key], str], name_of: Callable[[Key], str]) -> str:
    if not maps:
        return ""

    def cell(at: str, found: Cell) -> str:
        by = "" if found.key is None else f" at {name_of(found.key)}"
        row = None if found.key is None else id_of(found.key)
        return tag("td", class_=found.outcome, title=f"{at}: {_OUTCOMES[found.outcome]}{by}", data_row=row)

    titles = [" and ".join(filter(None, (each.down, each.across))) for each in maps]
    chooser = text(titles[0])
    if len(maps) > 1:
        chooser = tag("select", "".join(tag("option", text(title)) for title in titles), aria_label="symbols")
    figures = [
        tag("figure", _table(each, cell) + _caption(each), hidden="" if at else None)
        for at, each in enumerate(maps)
    ]
    readout = tag("output", "Point at a size, or use the arrow keys.", class_="quiet")
    return tag(
        "div",
        tag("div", f"<b>Sizes</b> by {chooser}", class_="title") + "".join(figures) + readout,
        class_="card maps",
    )


def _table(plot: SizeMap, cell: Callable[[str, Cell], str]) -> str:
    lines = []
    if plot.down is None:
        # A strip wraps like text, with the size that each line starts at.
        for start in range(0, len(plot.columns), _COLUMNS):
            pairs = list(zip(plot.columns, plot.cells[0]))[start : start + _COLUMNS]
            cells = "".join(cell(f"{plot.across} = {x}", found) for x, found in pairs)
            lines.append(tag("tr", tag("th", str(pairs[0][0])) + cells))
    else:
        lines.append(
            tag("tr", tag("th") + "".join(tag("th", _tick(x)) for x in plot.columns), class_="ticks")
        )
        for y, row in zip(plot.rows, plot.cells):
            places = (f"{plot.down} = {y}, {plot.across} = {x}" for x in plot.columns)
            lines.append(tag("tr", tag("th", _tick(y)) + "".join(map(cell, places, row))))
    return tag("table", "".join(lines), tabindex=0, aria_label="accepted and rejected sizes")


def _tick(size: int) -> str:
    return "" if size % _TICK else tag("span", str(size))


def _caption(plot: SizeMap) -> str:
    seen = {cell.outcome for row in plot.cells for cell in row}
    swatches = [tag("i", class_=outcome) + words for outcome, words in _OUTCOMES.items() if outcome in seen]
    axes = f"{plot.across} across" + ("" if plot.down is None else f", {plot.down} down")
    fixed = [f"{name} = {size}" for name, size in plot.fixed.items()]
    fixed[_MOST_FIXED:] = [f"and {len(fixed) - _MOST_FIXED} more"] * (len(fixed) > _MOST_FIXED)
    others = f"; {', '.join(fixed)}" if fixed else ""
    return tag("figcaption", tag("p", " ".join(swatches)) + tag("p", text(axes + others), class_="quiet"))
