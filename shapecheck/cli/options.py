"""The options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from shapecheck.analyses.options import CommonOptions
from shapecheck.prover import DEFAULT_BUDGET


def add_solver_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--assume",
        action="append",
        default=[],
        metavar="EXPR",
        help="take this condition as given (repeatable)",
    )
    add(
        "--budget",
        type=int,
        default=DEFAULT_BUDGET,
        metavar="STEPS",
        help="the solver's steps for each query, after which the answer is unknown (default: %(default)s)",
    )


def add_program_options(parser: ArgumentParser) -> None:
    add_solver_options(parser)
    add = parser.add_argument
    add(
        "--input",
        action="append",
        default=[],
        metavar="SHAPE",
        help="name or fix an argument's dimensions, as in 'x: batch, 3, ?, ?' (repeatable)",
    )
    add("--entry", metavar="NAME", help="start from this function (default: each public one)")
    add("--min-dim", type=int, metavar="N", help="the smallest extent (default: 0 in MLIR, 1 in ONNX)")
    add("--split-input-file", action="store_true", help="read each '// -----' chunk as a program of its own")
    add(
        "--trust-op",
        action="append",
        default=[],
        metavar="NAME",
        help="take an op without an encoding, or a declared @function, at its declared types (repeatable)",
    )
    add_encodings_option(parser)


def add_verify_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--prove", action="append", default=[], metavar="EXPR", help="also prove this claim (repeatable)")
    add("--assume-checks", action="store_true", help="ask only whether the rest is safe once the checks pass")
    add(
        "--overflow",
        choices=("limit", "error"),
        default="limit",
        help="whether a failure that needs an integer overflow is a stated limit (default) or refutes",
    )
    add_program_options(parser)


def add_encodings_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encodings",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this Python file, which encodes ops of your own (repeatable)",
    )


def add_output_options(parser: ArgumentParser, formats: Sequence[str] = ("text", "json")) -> None:
    parser.add_argument("--format", choices=formats, default=formats[0], help="the form of the report")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file, not to standard output")


def common_options(arguments: Namespace) -> CommonOptions:
    return CommonOptions(
        assume=arguments.assume,
        inputs=arguments.input,
        entry=arguments.entry,
        min_dim=arguments.min_dim,
        split_input_file=arguments.split_input_file,
        trust_ops=arguments.trust_op,
        encodings=arguments.encodings,
        budget=arguments.budget,
    )
