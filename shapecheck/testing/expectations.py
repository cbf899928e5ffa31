"""MLIR files as tests: the verdict that each chunk's comments expect, against the one that it gets."""

from __future__ import annotations

import os
import re
import shlex
from argparse import ArgumentError, ArgumentParser, Namespace
from difflib import get_close_matches
from typing import NamedTuple

from shapecheck.analyses.entry_points import entry_points
from shapecheck.analyses.loading import load
from shapecheck.analyses.options import Options, parse_options
from shapecheck.analyses.results import Verification
from shapecheck.analyses.verifier import Verifier
from shapecheck.cli.commands.verify import add_arguments
from shapecheck.cli.options import common_options
from shapecheck.errors import InputError, Place, suggestion
from shapecheck.reports.verify import as_text

VERDICTS = ("proved", "refuted", "unknown", "error")

_DIRECTIVES = [*VERDICTS, "options"]
_COMMENT = re.compile(r'(?:[^"/]|"(?:[^"\\]|\\.)*"|/(?!/))*+(//.*)')
_LEAD = re.compile(r"//+\s*(?=(?P<name>\w+(?:-\w+)*)(?P<mark>\s*[:;=,]|)(?P<rest>.*))")


class Chunk(NamedTuple):
    path: str
    line: int
    """Where it starts."""
    text: str
    verdict: str
    failing_lines: frozenset[int]
    words: tuple[str, ...]
    """Options, as on the command line."""

    @property
    def name(self) -> str:
        """That of its first function."""
        found = re.search(r"^[^/\n]*\bfunc\b[^@\n]*@([\w.$]+)", self.text, re.MULTILINE)
        return found[1] if found else "chunk"


def chunks_of(path: str) -> list[Chunk]:
    """One for each part between `// -----` lines that has more than comments."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        lines = file.read().split("\n")
    starts = [0, *(number for number, line in enumerate(lines) if line.strip() == "// -----")]
    chunks = (_chunk(path, start, lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)]))
    if found := [chunk for chunk in chunks if chunk]:
        return found
    raise InputError("this file holds no program", Place(path))


def _chunk(path: str, start: int, lines: list[str]) -> Chunk | None:
    verdicts, failing, words = set[str](), set[int](), list[str]()
    code = [number for number, line in enumerate(lines, start + 1) if line.strip()[:2] not in ("", "//")]
    for number, line in enumerate(lines, start + 1):
        place = Place(path, number)
        if (directive := _directive(line, place)) is None:
            continue
        word, *rest = directive
        if not code:
            raise InputError("this directive has no program in its chunk", place)
        if word == "options":
            _arguments(rest, place)
            words += rest
        elif word not in VERDICTS:
            hint = suggestion(word, _DIRECTIVES) or f"; write one of {', '.join(_DIRECTIVES)}"
            raise InputError(f"there is no directive '{word}'{hint}", place)
        elif rest and (rest != ["here"] or word == "proved"):
            raise InputError(f"'{' '.join(rest)}' cannot follow '{word}'", place)
        elif rest and number > code[-1]:
            raise InputError("'here' means this line or the next one of code, and there is none", place)
        else:
            verdicts.add(word)
            failing.update([next(later for later in code if later >= number)] if rest else [])
        if len(verdicts) > 1:
            raise InputError(f"this chunk expects both {' and '.join(sorted(verdicts))}", place)
    if not code:
        return None
    # Blank lines keep the chunk's line numbers those of the file.
    text = "\n" * start + "\n".join(lines) + "\n"
    return Chunk(path, code[0], text, next(iter(verdicts), "proved"), frozenset(failing), tuple(words))


def _directive(line: str, place: Place) -> list[str] | None:
    comment = _COMMENT.match(line) if "//" in line else None
    for lead in _LEAD.finditer(comment[1] if comment else ""):
        if lead["name"] == "shapecheck" and lead["mark"].strip() == ":":
            try:
                return shlex.split(lead["rest"]) or [""]
            except ValueError:
                raise InputError("a quotation in this directive is not closed", place) from None
        if _is_meant_as_directive(lead["name"].lower(), lead["mark"].strip(), lead["rest"].split()):
            raise InputError("a directive starts with '// shapecheck:'", place)
    return None


def _is_meant_as_directive(name: str, mark: str, words: list[str]) -> bool:
    """As against a sentence that starts with our name."""
    if name == "shape" and words and words[0].lower() == "check:":
        return True
    if not name.startswith("shapecheck-") and not get_close_matches(name, ["shapecheck"], cutoff=0.85):
        return False
    first, second, *_ = [*words, "", ""]
    if (
        mark == ":"
        or first.rstrip(":") in _DIRECTIVES
        or first.startswith("--")
        or name.partition("-")[2] in _DIRECTIVES
    ):
        return True
    return bool(get_close_matches(first, _DIRECTIVES, cutoff=0.8)) and (
        second in ("", "here") or second[0] == "-"
    )


def _arguments(words: list[str], place: Place) -> Namespace:
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_arguments(parser)
    try:
        arguments, extra = parser.parse_known_args([place.file, *words])
    except ArgumentError as problem:
        raise InputError(str(problem), place) from None
    extra += (
        arguments.paths[1:] + ["--format"] * (arguments.format != "text") + ["-o"] * bool(arguments.output)
    )
    if extra:
        raise InputError(f"'{extra[0]}' is no option of a test", place)
    return arguments


def mismatch(chunk: Chunk) -> str | None:
    """How the outcome differs from what the chunk expects, if it does."""
    arguments = _arguments(list(chunk.words), Place(chunk.path, chunk.line))
    arguments.encodings = [os.path.join(os.path.dirname(chunk.path), file) for file in arguments.encodings]
    try:
        options = parse_options(common_options(arguments))
    except InputError as problem:
        # This is no fault of the chunk, so it does not meet `error`.
        return f"the options of this test are wrong: {problem}"
    try:
        verification = _verify(chunk, arguments, options)
    except InputError as problem:
        lines = {(problem.place and problem.place.line) or 0}
        verdict, report = "error", str(problem)
    else:
        verdict, report = verification.verdict, as_text(verification)
        lines = {finding.line or 0 for finding in verification.findings if finding.verdict == verdict}
    if verdict != chunk.verdict:
        return f"expected {chunk.verdict}, but got {verdict}\n\n{report}"
    if chunk.failing_lines and lines != chunk.failing_lines:
        expected, got = (", ".join(map(str, sorted(each))) for each in (chunk.failing_lines, lines))
        return f"expected {verdict} on line {expected}, but got it on line {got}\n\n{report}"
    return None


def _verify(chunk: Chunk, arguments: Namespace, options: Options) -> Verification:
    try:
        programs = load(chunk.text)
    except InputError as problem:
        raise InputError(problem.message, problem.place and problem.place._replace(file=chunk.path)) from None
    programs[0].source.name = chunk.path
    entries = entry_points(programs, options, arguments.prove)
    overflow_fails = arguments.overflow == "error"
    return Verification(tuple(Verifier(e, arguments.assume_checks, overflow_fails).result() for e in entries))
