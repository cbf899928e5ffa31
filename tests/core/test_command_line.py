import json
import subprocess
import sys

import pytest

from shapecheck.cli import COMMANDS, run
from tests.core.bodies import program
from tests.support import ROOT

CHECKED = program(
    "%a: tensor<?x4xf32>, %b: tensor<?x1xf32>",
    """  %sa = shape.shape_of %a : tensor<?x4xf32> -> $E
  %sb = shape.shape_of %b : tensor<?x1xf32> -> $E
  %w = shape.cstr_broadcastable %sa, %sb : $E, $E""",
)
SAFE = program("", "")
OPAQUE = program("", '"mine.op"() : () -> ()')


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"checked": CHECKED, "safe": SAFE, "opaque": OPAQUE}.items():
        (tmp_path / f"{name}.mlir").write_text(text)
    return tmp_path


def test_a_failure_reads_like_a_compilers(folder, capsys):
    assert run(["verify", "checked.mlir", "--assume", "a.size < b.size * 4"]) == 1
    assert capsys.readouterr().out.splitlines()[:6] == [
        "checked.mlir:10:3: error: cannot broadcast [2, 4] with [3, 1]: axis -2 is 2 against 3",
        "   10 |   %w = shape.cstr_broadcastable %sa, %sb : tensor<?xindex>, tensor<?xindex>",
        "      |   ^",
        "  input: a: [2, 4], b: [3, 1]",
        "  where: 2 is a.shape[0], through %sa on line 8",
        "         3 is b.shape[0], through %sb on line 9",
    ]


def test_json_and_output_file(folder):
    assert run(["verify", "checked.mlir", "--format", "json", "-o", "out.json"]) == 1
    (result,) = json.loads((folder / "out.json").read_text())["results"]
    (finding,) = result["findings"]
    assert (result["file"], result["function"], result["limits"]) == ("checked.mlir", "f", [])
    assert (finding["op"], finding["line"], finding["verdict"]) == ("shape.cstr_broadcastable", 10, "refuted")
    assert sorted(shape[0] for shape in finding["counterexample"]["shapes"].values()) == [2, 3]


@pytest.mark.parametrize(
    ("paths", "status"),
    [(["safe.mlir"], 0), (["safe.mlir", "opaque.mlir"], 3), (["."], 1), ([".", "missing.mlir"], 2)],
)
def test_exit_statuses_rank(folder, paths, status):
    assert run(["verify", *paths]) == status


def test_a_bad_file_does_not_hide_the_others(folder, capsys):
    (folder / "broken.mlir").write_text("func.func @f() {\n  %x = arith.addi %y, %y : i32\n}")
    (folder / "long.mlir").write_text(
        SAFE + "// padding, so that the files are shared among processes\n" * 4000
    )
    assert run(["verify", ".", "--format", "json"]) == 2
    captured = capsys.readouterr()
    report = json.loads(captured.out)
    assert [result["verdict"] for result in report["results"]] == ["refuted", "proved", "unknown", "proved"]
    assert report["errors"][0]["line"] == 2
    assert captured.err.startswith("./broken.mlir:2:19: error:")


@pytest.mark.parametrize("data", [b"", b"// nothing\n", b"func.func private @f()\n", b"\xff\xfe\x00\x01"])
def test_a_file_with_nothing_to_verify_is_bad_input(folder, capsys, data):
    (folder / "odd.mlir").write_bytes(data)
    assert run(["verify", "odd.mlir"]) == 2
    assert capsys.readouterr().err.startswith("odd.mlir")


def test_crlf_and_a_bom_change_nothing(folder, capsys):
    run(["verify", "checked.mlir"])
    clean = capsys.readouterr().out
    (folder / "checked.mlir").write_bytes(("\ufeff" + CHECKED.replace("\n", "\r\n")).encode())
    run(["verify", "checked.mlir"])
    assert capsys.readouterr().out == clean


def test_chunks_keep_the_files_line_numbers(folder, capsys):
    (folder / "both.mlir").write_text(f"{SAFE}// -----\n// only a comment\n// -----\n{CHECKED}")
    assert run(["verify", "both.mlir", "--split-input-file"]) == 1
    assert "both.mlir:23:3: error" in capsys.readouterr().out


def test_an_unwritable_output_is_bad_input(folder, capsys):
    assert run(["verify", "safe.mlir", "-o", "no/such/folder.txt"]) == 2
    assert "cannot write here" in capsys.readouterr().err


def test_a_fault_of_ours_has_its_own_status(folder, monkeypatch):
    monkeypatch.setattr("shapecheck.analyses.verifier.Verifier.result", lambda self: 1 / 0)
    assert run(["verify", "safe.mlir"]) == 4


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, capsys):
    assert run([command, "--help"]) == 0
    assert f"\n  shapecheck {command} " in capsys.readouterr().out


def test_standard_input_and_a_closed_pipe():
    command = [sys.executable, "-m", "shapecheck", "verify", "-"]
    done = subprocess.run(command, input=CHECKED, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 1 and done.stdout.startswith("<stdin>:10:3: error")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
        process.stdout.close()
        process.stdin.write(CHECKED.encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_slow_work_shows_progress_on_a_terminal():
    import os
    import pty

    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "shapecheck", "verify", "-"]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {**os.environ, "TERM": "xterm"}}
    with subprocess.Popen(command, stderr=terminal, cwd=ROOT, **options) as process:
        # It waits for its input, which comes only once progress has shown.
        assert os.read(screen, 100).startswith(b"\r\x1b[Kworking, ")
        assert process.communicate(SAFE.encode())[0].startswith(b"proved")
    assert os.read(screen, 1000).endswith(b"\r\x1b[K")
    os.close(screen)
    os.close(terminal)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), ("2>&-", 0), ("<&-", 0), (">/dev/full", 2)])
def test_closed_and_full_streams(folder, monkeypatch, redirection, status):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    line = f'"$0" -m shapecheck verify safe.mlir {redirection}'
    done = subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
