"""The text that comes out, and the command line."""

import json
import shutil
import subprocess

import pytest

from shapecheck.cli import run
from tests.dedupe.writing import deduped, function

REWRITES = {
    "one witness takes over": (
        "  %u = E(a, b)\n  %w = B(a, b) // goes\n  shape.assuming %w {}",
        "  %u = E(a, b)\n  // goes\n  shape.assuming %u {}",
    ),
    "several take over, at the same location": (
        '  %u = E(a, b)\n  %v = E(b, c)\n  %w = E(a, c) loc("x") // goes\n  shape.assuming %w {}',
        '  %u = E(a, b)\n  %v = E(b, c)\n  %w = shape.assuming_all %u, %v loc("x") // goes\n  shape.assuming %w {}',
    ),
    "a witness out of scope does not": (
        "  scf.execute_region {\n%u = E(a, b)\nscf.yield\n}\n  %w = B(a, b) // goes\n  shape.assuming %w {}",
        "  scf.execute_region {\n%u = E(a, b)\nscf.yield\n}\n  %w = shape.const_witness true // goes\n"
        "  shape.assuming %w {}",
    ),
    "an input that gives way leaves the list": (
        "  %u = B(a, b) // goes\n  %v = E(a, b)\n  %w = shape.assuming_all %u, %v",
        "  // goes\n  %v = E(a, b)\n  %w = shape.assuming_all %v",
    ),
    "only predicates left unused go": (
        '  %idle = fits(b, c)\n  %u = E(a, b)\n  %x = fits(a, b)\n  %y = arith.ori %x, %p : i1\n  cf.assert %y, "y" // goes',
        "  %idle = fits(b, c)\n  %u = E(a, b)\n  // goes",
    ),
    "an op that may have an effect stays": (
        '  %x = "my.read"() : () -> index\n  %y = arith.cmpi eq, %x, %x : index\n  cf.assert %y, "y" // goes',
        '  %x = "my.read"() : () -> index\n  // goes',
    ),
}


@pytest.mark.parametrize("name", REWRITES)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_the_text(name, saved):
    before, after = (saved(function(body)) for body in REWRITES[name])
    assert deduped(before).text == after


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "twice.mlir"
    path.write_text(function("  %u = B(a, b)\n  %w = B(b, a)\n  shape.assuming %w {}").rstrip())
    return path


def test_check_fails_until_the_file_is_rewritten_in_place(program, capsys):
    before = program.read_text()
    assert run(["dedupe", str(program), "--check"]) == 1
    assert (
        "twice.mlir:3:3: removed shape.cstr_broadcastable: it follows from the check on line 2"
        in capsys.readouterr().out
    )
    assert program.read_text() == before
    assert run(["dedupe", str(program), "--in-place"]) == 0
    assert run(["dedupe", str(program), "--check"]) == 0
    assert (program.read_text().count("cstr_"), list(program.parent.iterdir())) == (1, [program])


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
def test_patch_makes_the_rewritten_program_from_the_diff(program, capsys):
    run(["dedupe", str(program)])
    rewritten = capsys.readouterr().out
    run(["dedupe", str(program), "--diff"])
    subprocess.run(["patch", "-s", program], input=capsys.readouterr().out, text=True, check=True)
    assert program.read_text() == rewritten


def test_json_and_certificate_files(program, tmp_path, capsys):
    assert (
        run(["dedupe", str(program), "--format", "json", "--certificate-dir", str(tmp_path / "proofs")]) == 0
    )
    report = json.loads(capsys.readouterr().out)
    (removed,), (kept,) = (report["results"][0][key] for key in ("removed", "kept"))
    assert (removed["line"], removed["because"], kept["line"], kept["only"]) == (3, [2], 2, True)
    assert (tmp_path / "proofs" / "twice-3-3.smt2").read_text() == removed["certificate"]
    assert report["program"].count("cstr_") == 1


def test_annotations_point_at_the_checks_that_can_go(program, capsys):
    assert run(["dedupe", str(program), "--check", "--format", "github"]) == 1
    assert "line=3,col=3::shape.cstr_broadcastable can go" in capsys.readouterr().out


@pytest.mark.parametrize("more", [["--check"], ["-o", "other.mlir"], ["--assume", "nothing > 1"]])
def test_a_refused_run_leaves_the_file_alone(program, more, capsys):
    before = program.read_text()
    assert run(["dedupe", str(program), "--in-place", *more]) == 2
    assert (program.read_text(), capsys.readouterr().out) == (before, "")
