import json

import pytest

from shapecheck.cli import run
from tests.core.bodies import program

FAILING = program("%ok: i1", '  cf.assert %ok, "100% sure\\0A::error::forged"')


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a, b.mlir").write_text(FAILING)
    (tmp_path / "broken.mlir").write_text("func.func @")


def test_github_commands_keep_user_text_on_one_line(capsys):
    assert run(["verify", "a, b.mlir", "--format", "github"]) == 1
    assert capsys.readouterr().out == (
        "::error title=shapecheck%3A An input makes this fail,file=a%2C b.mlir,line=8,col=3"
        '::the check "100%25 sure%0A::error::forged" fails%0Ainput: ok = False%0Ait needs ok == 1\n'
    )


def test_sarif_has_failures_and_unreadable_files(capsys):
    assert run(["verify", ".", "--format", "sarif"]) == 2
    (only,) = json.loads(capsys.readouterr().out)["runs"]
    places = [(result["ruleId"], result["locations"][0]["physicalLocation"]) for result in only["results"]]
    assert [(rule, at["artifactLocation"]["uri"], at["region"]["startLine"]) for rule, at in places] == [
        ("bad-input", "broken.mlir", 1),
        ("refuted", "a%2C%20b.mlir", 8),
    ]
