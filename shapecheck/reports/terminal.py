"""The pieces that text reports are made of."""

from __future__ import annotations

from shapecheck.errors import InputError, Place

_WIDEST_SOURCE = 160
_COLOURS = {"proved": "1;32", "refuted": "1;31", "error": "1;31", "unknown": "1;33", "limit": "1;33"}
_COLOURS |= {"note": "1;36", "bold": "1", "dim": "2"}
# Text from a file must not steer the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd")


class Style:
    def __init__(self, coloured: bool = False) -> None:
        self._coloured = coloured

    def __call__(self, text: str, role: str | None = None) -> str:
        """The text in the colour of a role, by default its own: a verdict, note, bold or dim."""
        text = printable(text)
        return f"\x1b[{_COLOURS[role or text]}m{text}\x1b[0m" if self._coloured else text


PLAIN = Style()


def printable(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)


def diagnostic(place: Place | None, label: str, message: str, style: Style, quote: bool = True) -> list[str]:
    """`file:line:column: label: message`, then the source line with a caret."""
    lead = f"{style(str(place), 'bold')}: " if place and place.file != "<expression>" else ""
    lines = [f"{lead}{style(label)}: {style(message, 'bold')}"]
    if quote and place and place.text.strip() and place.column:
        start = max(place.column - 1 - _WIDEST_SOURCE // 2, 0)
        text = place.text[start : start + _WIDEST_SOURCE].replace("\t", " ").replace("\ufeff", " ")
        more = " ..." if len(place.text) > start + _WIDEST_SOURCE else ""
        number = f"{place.line:>5}" if lead else " " * 5
        lines.append(f"{style(number + ' |', 'dim')} {printable(text)}{more}")
        lines.append(
            f"{style(' ' * len(number) + ' |', 'dim')} {' ' * (place.column - 1 - start)}{style('^', label)}"
        )
    return lines


def labelled(label: str, entries: list[str] | tuple[str, ...]) -> list[str]:
    """Indented lines, with the label before the first."""
    return [
        f"  {label + ':' if i == 0 else '':<{len(label) + 1}} {printable(e)}" for i, e in enumerate(entries)
    ]


def error_text(error: InputError, style: Style) -> str:
    return "\n".join(diagnostic(error.place, "error", error.message, style))
