from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from fnmatch import filter as matching

from shapecheck.analyses.smt import Export, smt
from shapecheck.cli.options import add_output_options, add_verify_options, common_options
from shapecheck.cli.output import write, write_report
from shapecheck.errors import InputError, Place
from shapecheck.reports import smt as report

EXAMPLES = [
    "shapecheck smt model.mlir | z3 -in",
    "shapecheck smt model.onnx -o queries/    # a folder, with one file for each query",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an MLIR or ONNX file, or - for standard input")
    add_verify_options(parser)
    add_output_options(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.output
    is_folder = folder not in (None, "-") and (folder.endswith(("/", os.sep)) or os.path.isdir(folder))
    if is_folder and arguments.format == "json":
        raise InputError("--format json is one document, so -o must name a file", Place(folder))
    export = smt(
        arguments.file,
        prove=arguments.prove,
        assume_checks=arguments.assume_checks,
        overflow=arguments.overflow,
        **common_options(arguments),
    )
    if is_folder:
        _write_folder(export, folder)
    else:
        write_report(report, export, arguments)
    return 0


def _write_folder(export: Export, folder: str) -> None:
    files = report.as_files(export)
    try:
        os.makedirs(folder, exist_ok=True)
        stale = sorted(set(matching(os.listdir(folder), "query-*.smt2")) - set(files))
    except OSError as problem:
        raise InputError(f"cannot write here: {problem.strerror}", Place(folder)) from None
    if stale:
        raise InputError(
            f"{stale[0]} is from another export; empty this folder or name another", Place(folder)
        )
    for name, text in files.items():
        write(text, os.path.join(folder, name))
    write(report.summary(export) + "\n", None)
