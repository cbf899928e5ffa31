"""Every lesson and every snippet in the docs runs, and prints what it shows. See transcripts.py."""

import pytest

from tests.transcripts import EXAMPLES, ROOT, differences, matches, snippets_of

LESSONS = sorted(EXAMPLES.glob("[0-9][0-9]_*.*"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(EXAMPLES.glob("*.md"))]


@pytest.mark.parametrize(
    "path",
    [path for path in PAGES + LESSONS if snippets_of(path)],
    ids=lambda path: str(path.relative_to(ROOT)),
)
def test_snippets_do_what_they_show(path, tmp_path):
    wrong = [
        f"{path}:{snippet.line}: {snippet.text}\n{output}" for snippet, output in differences(path, tmp_path)
    ]
    assert not wrong, "\n".join(wrong)
    if missing := {
        module for snippet in snippets_of(path) if not snippet.can_run for module in snippet.needs
    }:
        pytest.skip(f"some snippets need {', '.join(sorted(missing))}")


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.name)
def test_a_lesson_is_listed_and_has_a_command_and_a_solved_exercise(lesson):
    assert snippets_of(lesson)
    assert "Exercise" in lesson.read_text()
    assert f"]({lesson.name})" in (EXAMPLES / "README.md").read_text()
    assert f"\n## {int(lesson.name[:2])}. " in (EXAMPLES / "solutions.md").read_text()


def test_only_the_dots_are_loose():
    assert matches(["a", "...", "d in ...s"], "a\n\nb\nc\nd in 0.1s\n")
    assert not matches(["a"], "a\nb\n")
    assert not matches(["a.c"], "abc\n")
    assert not matches([], "error\n")


def test_a_stale_output_and_a_broken_script_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```console\n$ echo 1\n1\n$ echo 2\n3\n```\n\n```python\nassert False\n```\n")
    assert [snippet.text for snippet, _ in differences(page, tmp_path / "run")] == [
        "echo 2",
        "the Python blocks",
    ]
