from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from shapecheck.analyses.options import parse_options
from shapecheck.analyses.results import Verification
from shapecheck.analyses.verify import verify
from shapecheck.cli.many import for_each_file
from shapecheck.cli.options import add_output_options, add_verify_options, common_options
from shapecheck.cli.output import BAD_INPUT, STATUS, complain, write_report
from shapecheck.reports import verify as report

EXAMPLES = [
    "shapecheck verify model.mlir",
    "shapecheck verify add.mlir --input 'a: n, 4' --input 'b: n, 1' --prove 'result.shape == [n, 4]'",
    "shapecheck verify models/ --assume-checks --format json",
    "shapecheck verify model.onnx --format html -o report.html",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="an MLIR or ONNX file, a folder of them, or - for standard input",
    )
    add_verify_options(parser)
    add_output_options(parser, ("text", "json", "sarif", "github", "html"))


def run(arguments: Namespace) -> int:
    common = common_options(arguments)
    parse_options(common)  # A bad option is one error, not one for each file.
    asked = {
        "prove": arguments.prove,
        "assume_checks": arguments.assume_checks,
        "overflow": arguments.overflow,
    }
    if arguments.format == "html":
        from shapecheck.cli.pages import write_verified_page

        verification = write_verified_page(arguments, {**asked, **common})
    else:
        parts, errors = for_each_file(partial(verify, **asked, **common), arguments.paths)
        verification = Verification(tuple(result for part in parts for result in part.results), tuple(errors))
        if parts or arguments.format in ("sarif", "github"):
            write_report(report, verification, arguments)
    for error in {str(error): error for error in verification.errors}.values():
        complain(error)
    return BAD_INPUT if verification.errors else STATUS[verification.verdict]
