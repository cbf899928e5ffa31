from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from shapecheck.analyses.dedupe import Deduplication, dedupe
from shapecheck.analyses.rewrites import read_back
from shapecheck.cli.options import add_output_options, add_program_options, common_options
from shapecheck.cli.output import write, write_report, write_rewrite
from shapecheck.errors import InputError, Place
from shapecheck.program import Source
from shapecheck.readers.mlir.bytecode import is_bytecode
from shapecheck.reports import dedupe as report

EXAMPLES = [
    "shapecheck dedupe model.mlir -o lean.mlir",
    "shapecheck dedupe model.mlir --diff --assume 'x.shape[0] == y.shape[0]'",
    "shapecheck dedupe model.mlir --check",
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an MLIR file, or - for standard input")
    add = parser.add_argument
    add("--diff", action="store_true", help="give a unified diff in place of the program")
    add("--check", action="store_true", help="give only the report, and exit with 1 if a check can go")
    add("-i", "--in-place", action="store_true", help="replace the file, whole or not at all")
    add("--certificates", action="store_true", help="put each removal's proof in the report, as SMT-LIB 2")
    add("--certificate-dir", metavar="FOLDER", help="write each removal's proof to a file in this folder")
    add_program_options(parser)
    add_output_options(parser, ("text", "json", "sarif", "github", "html"))


def run(arguments: Namespace) -> int:
    if arguments.in_place:
        _refuse_unless_replaceable(arguments)
    certifies = arguments.certificates or bool(arguments.certificate_dir)
    result = dedupe(arguments.file, certificates=certifies, **common_options(arguments))
    if arguments.certificate_dir:
        _write_certificates(result, arguments.certificate_dir)
    shows_program = arguments.output in (None, "-") and not (arguments.check or arguments.in_place)
    shown = report.Report(result, shows_program, arguments.diff, arguments.certificates)
    if arguments.in_place and result.removed:
        read_back(result.text, Source(result.file, result.original), arguments.split_input_file)
        write(result.text, arguments.file)
    if arguments.diff:
        write_rewrite(shown.diff, report, shown, arguments)
    elif arguments.check or arguments.in_place:
        write_report(report, shown, arguments)
    else:
        write_rewrite(result.text, report, shown, arguments)
    return int(arguments.check and bool(result.removed))


def _refuse_unless_replaceable(arguments: Namespace) -> None:
    path = arguments.file
    if arguments.check or arguments.output:
        raise InputError(f"--in-place cannot go with {'--check' if arguments.check else '-o'}")
    if path == "-":
        raise InputError("--in-place needs a file, not standard input")
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            if is_bytecode(file.read(16)):
                raise InputError("--in-place would turn bytecode into text; write that with -o", Place(path))


def _write_certificates(result: Deduplication, folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as problem:
        raise InputError(f"cannot make this folder: {problem.strerror}", Place(folder)) from None
    stem = os.path.splitext(os.path.basename(result.file.strip("<>")))[0]
    for check in result.removed:
        write(check.certificate or "", os.path.join(folder, f"{stem}-{check.line}-{check.place.column}.smt2"))
