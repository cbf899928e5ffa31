from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.explain import explain, op_names
from shapecheck.cli.options import add_encodings_option, add_output_options
from shapecheck.cli.output import write, write_report
from shapecheck.reports import explain as report

EXAMPLES = [
    "shapecheck explain shape.broadcast",
    "shapecheck explain Conv --sample '[n, 3, h, w], [8, 3, 5, 5] {strides = [2, 2]}'",
    "shapecheck explain image.patches --encodings image_ops.py",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "op", nargs="?", metavar="OP", help="an op, with or without its dialect (default: list them all)"
    )
    parser.add_argument("--sample", metavar="USE", help="the operands and attributes to run the encoding on")
    add_encodings_option(parser)
    add_output_options(parser, ("text", "json", "markdown"))


def run(arguments: Namespace) -> int:
    if arguments.op is None and arguments.sample is None and arguments.format == "text":
        write(report.listing(op_names(arguments.encodings)) + "\n", arguments.output)
        return 0
    explanation = explain(arguments.op, sample=arguments.sample, encodings=arguments.encodings)
    if arguments.format == "markdown":
        write(report.as_markdown(explanation) + "\n", arguments.output)
    else:
        write_report(report, explanation, arguments)
    return 0
