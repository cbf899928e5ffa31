from __future__ import annotations

from argparse import ArgumentParser, Namespace

from shapecheck.analyses.prove import prove
from shapecheck.cli.options import add_output_options, add_solver_options
from shapecheck.cli.output import STATUS, write_report
from shapecheck.reports import prove as report

EXAMPLES = [
    "shapecheck prove '(h + 7) // 8 * 8 == h' --assume 'h % 8 == 0'",
    "shapecheck prove 'broadcastable(a, b) == broadcastable(b, a)' --shape a --shape b",
]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("claim", metavar="CLAIM", help="a Python condition, in which each name is an integer from 0")
    add("--shape", action="append", default=[], metavar="NAME", help="make this name a shape of any rank")
    add("--needed", action="store_true", help="say which assumptions the proof needs")
    add_solver_options(parser)
    add_output_options(parser)


def run(arguments: Namespace) -> int:
    proof = prove(
        arguments.claim,
        assume=arguments.assume,
        shapes=arguments.shape,
        needed=arguments.needed,
        budget=arguments.budget,
    )
    write_report(report, proof, arguments)
    return STATUS[proof.verdict]
