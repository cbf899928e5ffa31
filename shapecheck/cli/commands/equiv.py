from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.equiv import equiv
from shapecheck.cli.options import add_output_options, add_program_options, common_options
from shapecheck.cli.output import STATUS, write_report
from shapecheck.reports import equiv as report

EXAMPLES = [
    "shapecheck equiv model.onnx optimized.onnx",
    "mlir-opt --canonicalize f.mlir | shapecheck equiv f.mlir -",
    "shapecheck equiv dynamic.mlir static.mlir --input 'x: 8, 224, 224'",
]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("before", metavar="BEFORE", help="the original MLIR or ONNX file, whose names the options use")
    add("after", metavar="AFTER", help="the rewritten one; either may be - for standard input")
    add_program_options(parser)
    add_output_options(parser)


def run(arguments: Namespace) -> int:
    result = equiv(arguments.before, arguments.after, **common_options(arguments))
    write_report(report, result, arguments)
    return STATUS[result.verdict]
