from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.refine import refine
from shapecheck.cli.options import add_output_options, add_program_options, common_options
from shapecheck.cli.output import STATUS, write_report, write_rewrite
from shapecheck.reports import refine as report

EXAMPLES = [
    "shapecheck refine model.mlir --input 'x: 8, 224, 224, 3' -o static.mlir",
    "shapecheck refine model.mlir --assume 'x.shape[1] == 128'",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an MLIR file, or - for standard input")
    add_program_options(parser)
    add_output_options(parser)


def run(arguments: Namespace) -> int:
    refinement = refine(arguments.file, **common_options(arguments))
    if refinement.text is None:
        write_report(report, refinement, Namespace(format=arguments.format, output=None))
    else:
        write_rewrite(refinement.text, report, refinement, arguments)
    return STATUS["refuted" if any(result.always_fails for result in refinement.results) else "proved"]
