"""`verify --format html`. Each file is drawn in the process that verifies it."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from typing import Any

from shapecheck.analyses.pages.commands import verified_sections
from shapecheck.analyses.results import FunctionResult, Verification
from shapecheck.cli.many import for_each_file
from shapecheck.cli.output import write_report
from shapecheck.reports import html


def write_verified_page(arguments: Namespace, options: dict[str, Any]) -> Verification:
    files, errors = for_each_file(partial(_verified, options), arguments.paths)
    if files:
        write_report(
            html, html.Page("verify", [part for _, parts in files for part in parts], errors), arguments
        )
    return Verification(tuple(result for results, _ in files for result in results), tuple(errors))


def _verified(options: dict[str, Any], path: str) -> tuple[list[FunctionResult], list[html.Part]]:
    found = list(verified_sections(path, **options))
    return [result for result, _ in found], html.parts_of(section for _, section in found)
