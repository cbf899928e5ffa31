"""The snippets of the docs and the lessons, and how to run them.

In Markdown, a `console` block holds `$ commands` with their output, and the `python` blocks of a page run as
one script. In a lesson, the commands are the comments that are indented by four spaces. Blank lines do not
count, and `...` stands for any lines or, within a line, any text. Commands run in a scratch copy of the
checkout's root, or of examples/ for the files in there. Two comments steer a Markdown page:

    <!-- file: NAME -->     saves the next block under that name, and does not run it
    <!-- needs: MODULE -->  skips the rest of the section unless that module is installed

`python -m tests.transcripts FILE...` replaces each output that differs with the real one.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


class Snippet(NamedTuple):
    kind: str
    """command, python or file"""
    text: str
    line: int
    """The index of the first line of a command's output, or of a block."""
    shown: tuple[str, ...] = ()
    name: str = ""
    """A file's name, or what leads each line of a command."""
    needs: tuple[str, ...] = ()

    @property
    def can_run(self):
        return all(map(find_spec, self.needs))


def snippets_of(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return list(
        _in_markdown(lines)
        if path.suffix == ".md"
        else _in_lesson(lines, "#" if path.suffix == ".py" else "//")
    )


def _in_markdown(lines):
    level, needs, name, number = 1, {}, "", 0
    while number < len(lines):
        line, number = lines[number], number + 1
        if heading := re.match(r"#+ ", line):
            level = len(heading[0]) - 1
            needs = {module: depth for module, depth in needs.items() if depth < level}
        elif marker := re.fullmatch(r"<!-- needs: (.*) -->", line):
            needs = dict.fromkeys(marker[1].replace(",", " ").split(), level) | needs
        elif marker := re.fullmatch(r"<!-- file: (.*) -->", line):
            name = marker[1]
        elif fence := re.fullmatch(r"( *)```(\w*)", line):
            end = lines.index(fence[1] + "```", number)
            body = [text.removeprefix(fence[1]) for text in lines[number:end]]
            if name or fence[2] == "python":
                yield Snippet(
                    "file" if name else "python", "\n".join(body) + "\n", number, (), name, tuple(needs)
                )
            elif fence[2] == "console":
                yield from (c._replace(needs=tuple(needs)) for c in _commands(body, number, fence[1]))
            name, number = "", end + 1


def _in_lesson(lines, comment):
    lead = comment + " " * 5
    for block in re.finditer(rf"^{lead}\$ .*(\n({comment}\n)*{lead}.*)*", "\n".join(lines), re.MULTILINE):
        body = [line[len(lead) :] for line in block[0].split("\n")]
        yield from _commands(body, block.string.count("\n", 0, block.start()), lead)


def _commands(body, offset, lead):
    starts = [number for number, line in enumerate(body) if line.startswith("$ ")]
    assert starts[:1] == [0], f"the block on line {offset + 1} does not start with a command"
    for start, end in zip(starts, [*starts[1:], len(body)]):
        first = next(number for number in range(start, end) if not body[number].endswith("\\")) + 1
        yield Snippet(
            "command", "\n".join(body[start:first])[2:], offset + first, tuple(body[first:end]), lead
        )


def matches(shown, output):
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + "\n"
        for line in shown
        if line.strip()
    )
    return bool(
        re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in output.splitlines() if line.strip()))
    )


def differences(path, scratch):
    """Each snippet that does not do what the file shows, with its real output."""
    shutil.copytree(EXAMPLES, scratch / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    folder = scratch / "examples" if path.is_relative_to(EXAMPLES) else scratch
    snippets = [snippet for snippet in snippets_of(path) if snippet.can_run]
    script = ""
    for snippet in snippets:
        if snippet.kind == "file":
            (folder / snippet.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / snippet.name).write_text(snippet.text, encoding="utf-8")
        elif snippet.kind == "python":
            # Blank lines make a traceback's line numbers those of the page.
            script += "\n" * (snippet.line - script.count("\n")) + snippet.text
        elif not matches(snippet.shown, output := _run(["bash", "-c", snippet.text], folder).stdout):
            yield snippet, output
    if script:
        (folder / "page.py").write_text(script, encoding="utf-8")
        if (outcome := _run([sys.executable, "page.py"], folder)).returncode:
            yield Snippet("python", "the Python blocks", 0), outcome.stdout


def _run(words, folder):
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "PYTHONDONT", "HYPOTHESIS"))
    }
    for name in ("CI", "BUILD_NUMBER", "FORCE_COLOR", "PY_COLORS"):
        inherited.pop(name, None)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = inherited | {"PATH": path, "COLUMNS": "80", "PYTHONUNBUFFERED": "1"}
    return subprocess.run(
        words,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )


def update(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        found = list(differences(path, Path(scratch)))
    for snippet, output in reversed(found):
        print(f"{path}:{snippet.line}: {snippet.text}\n{output}")
        if snippet.kind == "command":
            real = [(snippet.name + line).rstrip() for line in output.rstrip().splitlines()]
            lines[snippet.line : snippet.line + len(snippet.shown)] = real
    if found:
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        update(Path(name).resolve())
