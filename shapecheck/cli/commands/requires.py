from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.requires import requires
from shapecheck.cli.options import add_output_options, add_program_options, common_options
from shapecheck.cli.output import STATUS, write_report
from shapecheck.reports import requires as report

EXAMPLES = [
    "shapecheck requires model.onnx",
    "shapecheck requires model.mlir --input 'x: batch, 3, height, width' --min-dim 1",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an MLIR or ONNX file, or - for standard input")
    add_program_options(parser)
    add_output_options(parser, ("text", "json", "html"))


def run(arguments: Namespace) -> int:
    conditions = requires(arguments.file, **common_options(arguments))
    write_report(report, conditions, arguments)
    return STATUS["proved" if conditions.exact else "unknown"]
