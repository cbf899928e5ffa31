from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.shapes import shapes
from shapecheck.cli.options import add_output_options, add_program_options, common_options
from shapecheck.cli.output import STATUS, write_report
from shapecheck.reports import shapes as report

EXAMPLES = [
    "shapecheck shapes model.mlir --input 'x: batch, 3, height, width'",
    "shapecheck shapes model.mlir --value y --value @attention:scores",
    "shapecheck shapes model.onnx --format json",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an MLIR or ONNX file, or - for standard input")
    parser.add_argument(
        "--value",
        action="append",
        default=[],
        metavar="NAME",
        help="show only this value; @function:NAME is one in a called function (repeatable)",
    )
    add_program_options(parser)
    add_output_options(parser, ("text", "json", "html"))


def run(arguments: Namespace) -> int:
    found = shapes(arguments.file, value=arguments.value, **common_options(arguments))
    write_report(report, found, arguments)
    return STATUS["refuted" if any(result.failure for result in found.results) else "proved"]
