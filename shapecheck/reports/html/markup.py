"""The only way from text to markup."""

from __future__ import annotations

from html import escape

from shapecheck.analyses.pages.sections import Status
from shapecheck.reports.terminal import printable

_LONGEST_TEXT = 600

STATUSES: dict[Status, tuple[str, str, str]] = {
    "refuted": ("✗", "refuted", "an input makes it fail"),
    "unknown": ("?", "unknown", "neither proved nor refuted"),
    "unjudged": ("·", "not proved", "it or a function that it calls may fail, but no input is shown"),
    "limit": ("!", "limit", "an overflow or a rounded float here can lead to a failure"),
    "bounded": ("◇", "proved up to a limit", "safe as long as no size overflows or is rounded"),
    "assumed": ("≡", "assumed", "taken as given"),
    "proved": ("✓", "proved", "cannot fail once the ops before it have passed"),
    "required": ("§", "required", "a part of the condition comes from here"),
    "kept": ("●", "kept", "the check stays"),
    "removed": ("×", "removed", "the check can never fail"),  # noqa: RUF001
}
"""The mark, the name and the meaning of each."""


def text(plain: object, longest: int = _LONGEST_TEXT) -> str:
    """A line that holds a tensor's weights is cut short."""
    whole = str(plain)
    return escape(printable(whole[:longest])) + " …" * (len(whole) > longest)


def tag(name: str, markup: str = "", /, **attributes: object) -> str:
    """`class_` is `class`, `data_x` is `data-x`, and None leaves an attribute out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{text(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{markup}</{name}>"


def badge(status: Status, label: str = "") -> str:
    return tag("span", text(label or STATUSES[status][1]), class_=f"badge {status}")
