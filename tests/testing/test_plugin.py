import subprocess
import sys

import pytest

from shapecheck import InputError
from shapecheck.testing.expectations import chunks_of, mismatch
from tests.support import ROOT
from tests.testing.programs import NO_ENCODING, READS_AT

SAFE = "func.func @safe() {\n  return\n}\n"
HERE = READS_AT.replace("  %v =", "  // shapecheck: refuted here\n  %v =")


def outcomes(tmp_path, text):
    path = tmp_path / "case.mlir"
    path.write_bytes(text.encode())
    return [mismatch(chunk) for chunk in chunks_of(str(path))]


@pytest.mark.parametrize(
    "text",
    [
        SAFE,
        f"// shapecheck: proved\n// RUN: shapecheck verify %s\n// shapecheck proves this: surely\n{SAFE}",
        f"//shapecheck:refuted\n{READS_AT}",
        f"// shapecheck: unknown\n{NO_ENCODING}",
        f"// shapecheck: options --trust-op mystery.op\n{NO_ENCODING}",
        f"// shapecheck: options --input 'x: n'\n// shapecheck: options --assume '0 <= i < n'\n{READS_AT}",
        f"// shapecheck: options --prove 'i > 0' --assume '0 <= i < x.size'\n// shapecheck: refuted\n{READS_AT}",
        "func.func @f() {\n  return %nothing : index // shapecheck: error here\n}",
        'func.func @f() attributes {note = "// shapecheck: refuted"} { return }',
        "\ufeff" + f"// A header.\n// -----\n{SAFE}// -----\n{HERE}\n// -----\n".replace("\n", "\r\n"),
    ],
)
def test_expectations_that_are_met(tmp_path, text):
    assert set(outcomes(tmp_path, text)) == {None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (READS_AT, "expected proved, but got refuted"),
        (NO_ENCODING, "expected proved, but got unknown"),
        (f"// shapecheck: refuted\n{SAFE}", "expected refuted, but got proved"),
        (f"// shapecheck: refuted\n{NO_ENCODING}", "expected refuted, but got unknown"),
        (f"// shapecheck: refuted\n{READS_AT} oops", "expected refuted, but got error"),
        (f"{SAFE}// -----\n// shapecheck: refuted here\n{READS_AT}", "on line 6, but got it on line 7"),
        (f"{SAFE}// -----\n{READS_AT}", "case.mlir:6:3: error"),
    ],
)
def test_expectations_that_are_not(tmp_path, text, message):
    assert message in outcomes(tmp_path, text)[-1]


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("shapecheck: refutde", "did you mean 'refuted'"),
        ("shapecheck:", "write one of"),
        ("shapechek: refuted", "starts with"),
        ("SHAPECHECK: refuted", "starts with"),
        ("shapecheck refuted", "starts with"),
        ("shapecheck-options: --min-dim 1", "starts with"),
        ("shapecheck: refuted hear", "cannot follow"),
        ("shapecheck: proved here", "cannot follow"),
        ("shapecheck: options --asume x", "'--asume' is no option"),
        ("shapecheck: options --assume x > 1", "'>' is no option"),
        ("shapecheck: options --min-dim", "expected one argument"),
        ("shapecheck: options --assume 'x", "not closed"),
        ("shapecheck: proved\n// shapecheck: refuted", "expects both"),
        ("shapecheck: refuted\n// -----", "no program in its chunk"),
    ],
)
def test_a_wrong_directive_is_an_error(tmp_path, comment, message):
    with pytest.raises(InputError, match=message):
        outcomes(tmp_path, f"// {comment}\n{SAFE}")


def run_pytest(folder, *words):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_files_are_collected_once_configured_and_run_under_xdist(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nshapecheck_files = cases/*.mlir\n")
    (tmp_path / "cases").mkdir()
    (tmp_path / "other.mlir").write_text(READS_AT)
    (tmp_path / "cases" / "a.mlir").write_text(f"{SAFE}// -----\n{HERE}\n// -----\n{READS_AT}")
    own = ROOT / "examples" / "own_ops"
    (tmp_path / "cases" / "ops.py").write_text((own / "image_ops.py").read_text())
    (tmp_path / "cases" / "b.mlir").write_text(
        "// shapecheck: options --encodings ops.py --input 'image: 16, 32'\n"
        + (own / "patches.mlir").read_text()
    )
    (tmp_path / "test_claim.py").write_text(
        "from shapecheck.testing import assert_holds\ndef test_it():\n    assert_holds('h % 2 == 0')\n"
    )
    output = run_pytest(tmp_path, "-n", "2")
    assert "2 failed, 3 passed" in output
    assert "FAILED cases/a.mlir::f-2" in output
    assert "input: h = 1" in output


def test_an_unconfigured_suite_loads_only_the_plug_in(tmp_path):
    (tmp_path / "a.mlir").write_text(READS_AT)
    (tmp_path / "test_modules.py").write_text(
        "import sys\ndef test_it():\n"
        "    assert {m for m in sys.modules if m.startswith(('shapecheck', 'z3'))} == {'shapecheck', 'shapecheck.pytest_plugin'}\n"
    )
    assert "1 passed in" in run_pytest(tmp_path)


@pytest.mark.parametrize(
    "comment",
    [
        "shapecheck = refuted",
        "shapecheck; refuted",
        "shapecheck refutd",
        "shapecheck --prove False",
        "shapecheck option -x",
    ],
)
def test_a_garbled_directive_is_not_taken_for_prose(tmp_path, comment):
    with pytest.raises(InputError, match="a directive starts with"):
        outcomes(tmp_path, f"// {comment}\n{SAFE}")


def test_a_directive_after_another_comment(tmp_path):
    assert outcomes(tmp_path, f"// A known bug. // shapecheck: refuted\n{READS_AT}") == [None]


def test_wrong_options_are_not_the_expected_error(tmp_path):
    (problem,) = outcomes(tmp_path, f"// shapecheck: error\n// shapecheck: options --encodings no.py\n{SAFE}")
    assert "options of this test are wrong" in problem


def test_patterns_as_people_write_them(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nshapecheck_files = ./a/*.mlir b/**/*.mlir c d/\n")
    for folder in "abcde":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "case.mlir").write_text(SAFE)
    assert "4 passed" in run_pytest(tmp_path)
