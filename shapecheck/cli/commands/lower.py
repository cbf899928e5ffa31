from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.lower import STAGES, lower
from shapecheck.cli.options import add_output_options
from shapecheck.cli.output import write_rewrite
from shapecheck.reports import lower as report

EXAMPLES = [
    "shapecheck lower model.mlir --to require",
    "shapecheck lower model.mlir --to assert -o lowered.mlir",
]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="an MLIR file, or - for standard input")
    add(
        "--to",
        required=True,
        choices=list(STAGES),
        help="stop at cstr_require of predicates, at loops over extents, or at cf.assert",
    )
    add("--split-input-file", action="store_true", help="read each '// -----' chunk as a program of its own")
    add_output_options(parser)


def run(arguments: Namespace) -> int:
    lowering = lower(arguments.file, to=arguments.to, split_input_file=arguments.split_input_file)
    write_rewrite(lowering.text, report, lowering, arguments)
    return 0
