"""The command line. Only the module of the command that is asked for gets imported."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from shapecheck.cli.output import BAD_INPUT, OUR_FAULT, complain
from shapecheck.cli.progress import progress
from shapecheck.errors import InputError
from shapecheck.version import VERSION

COMMANDS = {
    "verify": "Can this program fail on shapes? Do my claims about it hold?",
    "prove": "Does this claim about dimensions always hold?",
    "shapes": "What is the shape of each value, in the inputs' symbols?",
    "requires": "Exactly which input sizes does this program accept?",
    "refine": "Print the program with every provably constant dimension made static.",
    "dedupe": "Which checks can go, and why?",
    "lower": "Print the program with its constraints lowered.",
    "equiv": "Did a rewrite keep the shape behaviour?",
    "smt": "Print the obligations as SMT-LIB 2.",
    "explain": "How is this op encoded?",
}

_EXIT_STATUSES = "exit status: 0 proved, 1 refuted, 2 bad usage or input, 3 unknown, 4 a fault in shapecheck"
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def main() -> NoReturn:
    # A program is millions of objects that live until exit, so collecting or freeing them is wasted time.
    gc.set_threshold(10_000_000, 50, 100)
    sys.setrecursionlimit(20_000)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # This has been reported. Python flushes again at exit, which would change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def run(words: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        arguments = _parser(words).parse_args(words)
        if "-" not in words or not sys.stdin.isatty():
            progress.start()
        try:
            status: int = arguments.run(arguments)
        finally:
            progress.stop()
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else BAD_INPUT
    except InputError as error:
        complain(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _CLOSED_PIPE
    except Exception:
        import traceback

        traceback.print_exc()
        print("shapecheck: this is a fault in shapecheck, not a verdict on your input", file=sys.stderr)
        return OUR_FAULT
    return status


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="shapecheck",
        description="Prove tensor shapes right for every input size, or get a small input that breaks them.",
        epilog=f"example:\n  shapecheck verify model.mlir\n\n{_EXIT_STATUSES}",
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"shapecheck {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    chosen = words[0] if words and words[0] in COMMANDS else None
    for name in [chosen] if chosen else COMMANDS:
        command = commands.add_parser(
            name, help=COMMANDS[name], description=COMMANDS[name], formatter_class=layout
        )
        if chosen:
            module = import_module(f"shapecheck.cli.commands.{name}")
            command.epilog = "examples:\n" + "".join(f"  {example}\n" for example in module.EXAMPLES)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
