"""Where reports and programs go, and what the exit status is."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from types import ModuleType
from typing import TextIO

from shapecheck.cli.progress import progress
from shapecheck.errors import InputError, Place
from shapecheck.reports.terminal import PLAIN, Style, error_text

STATUS = {"proved": 0, "refuted": 1, "unknown": 3}
BAD_INPUT = 2
OUR_FAULT = 4


def style_for(stream: TextIO) -> Style:
    return Style(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def complain(error: InputError) -> None:
    progress.stop()
    print(error_text(error, style_for(sys.stderr)), file=sys.stderr)


def rendered(report: ModuleType, result: object, format: str, style: Style) -> str:
    """A result, through its module in `shapecheck.reports`."""
    if format == "json":
        import json

        return json.dumps(report.as_json(result)) + "\n"
    text: str
    if format in ("sarif", "github"):
        from shapecheck.reports import code_review

        text = (code_review.as_sarif if format == "sarif" else code_review.as_github)(
            report.as_remarks(result)
        )
    else:
        text = report.as_html(result) if format == "html" else report.as_text(result, style)
    return text + "\n" if text else ""


def write_report(report: ModuleType, result: object, arguments: Namespace) -> None:
    """To the file of `-o`, or else to standard output."""
    style = style_for(sys.stdout) if arguments.output in (None, "-") else PLAIN
    write(rendered(report, result, arguments.format, style), arguments.output)


def write_rewrite(program: str, report: ModuleType, result: object, arguments: Namespace) -> None:
    """With `-o`, the program goes to the file and the report to standard output.

    Without it, standard output gets the program and standard error the report; JSON comes alone.
    """
    to_file = arguments.output not in (None, "-")
    if to_file or arguments.format == "text":
        write(program, arguments.output)
    if to_file or arguments.format != "text":
        write(rendered(report, result, arguments.format, style_for(sys.stdout)), None)
    else:
        sys.stderr.write(rendered(report, result, arguments.format, style_for(sys.stderr)))


def write(text: str, path: str | None) -> None:
    """A file is replaced whole or not at all."""
    progress.stop()
    try:
        if path is None or path == "-":
            sys.stdout.write(text)
            sys.stdout.flush()
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.write(text.encode(errors="backslashreplace"))
        else:
            _replace(os.path.realpath(path), text.encode(errors="backslashreplace"))
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise InputError(f"cannot write here: {problem.strerror}", Place(path or "<stdout>")) from None


def _replace(path: str, data: bytes) -> None:
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "xb") as file:
            file.write(data)
        if os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)
