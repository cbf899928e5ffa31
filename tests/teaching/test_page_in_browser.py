"""The page as Chromium shows it."""

import pytest

from shapecheck.cli import run as command
from tests.support import CORPUS, needs_corpus
from tests.teaching.browser import CHROMIUM, Browser
from tests.teaching.programs import BIAS_ADD, TWICE_CHECKED, adds

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

MARKUP = "</script></style><img src=x onerror=document.title='run'><!--&amp;"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def browser(chromium):
    """No test may leave an error in the console, or a request for anything but the page."""
    yield chromium
    assert chromium.seen("Runtime.exceptionThrown") + chromium.seen("Log.entryAdded") == []
    assert len(chromium.seen("Network.requestWillBeSent")) == 1


@pytest.fixture
def show(browser, tmp_path):
    def verified(source, *options, name="program.mlir"):
        if "{" in str(source):
            (tmp_path / name).write_text(source)
            source = tmp_path / name
        command(["verify", str(source), *options, "--format", "html", "-o", str(tmp_path / "page.html")])
        browser.open(tmp_path / "page.html")

    return verified


def is_in_view(browser, selector):
    return 0 <= browser.on(selector, "getBoundingClientRect().top") < 760


def test_the_counterexample_is_shown_at_first_and_can_be_put_away(browser, show):
    show(BIAS_ADD)
    assert browser.texts(".row.refuted .number") == ["5"]
    assert browser.texts(".on-path .number") == ["2", "3", "4"]
    assert len(browser.texts(".value")) == 4
    assert "= [x_0, x_1]" in browser.texts(".shape")
    browser.on("button", "focus()")
    browser.press("Enter")
    assert browser.texts(".value, .on-path") == []
    browser.on("[data-switch=shapes]", "click()")
    assert browser.texts(".shape") == []


def test_keys_step_through_findings_far_down_a_long_program(browser, show):
    show(adds(2, padding=3000))
    for key, line in (("n", "3002"), ("n", "3003"), ("n", "3002"), ("p", "3003")):
        browser.press(key)
        assert browser.texts(".current .number") == [line]
        assert is_in_view(browser, ".current")
    browser.on("[data-switch=brief]", "click()")
    assert browser.texts(".number") == ["1", "3002", "3003"]


def test_the_map_is_read_with_the_arrow_keys(browser, show):
    show(BIAS_ADD)
    browser.on(".maps table", "focus()")
    browser.press("ArrowRight", "ArrowLeft", "ArrowUp")
    assert browser.texts(".maps output") == ["x_1 = 0, bias_0 = 0: accepted"]
    browser.press("ArrowRight", "ArrowRight", "Enter")
    assert browser.texts(".maps output") == ["x_1 = 0, bias_0 = 2: rejected at line 5"]
    assert browser.texts(".current .number") == ["5"]


def test_another_pair_of_symbols_can_be_chosen(browser, show):
    show(adds(2))
    (before,) = browser.texts("figcaption")
    browser.on("select", "selectedIndex = 1")
    browser.on("select", "dispatchEvent(new Event('input', {bubbles: true}))")
    (after,) = browser.texts("figcaption")
    assert before != after


def test_a_removed_check_leads_to_the_one_that_justifies_it(browser, tmp_path):
    (path := tmp_path / "twice.mlir").write_text(TWICE_CHECKED)
    assert (
        command(["dedupe", str(path), "--check", "--format", "html", "-o", str(tmp_path / "page.html")]) == 1
    )
    browser.open(tmp_path / "page.html")
    browser.on(".row.removed a", "click()")
    assert browser.texts(".current.kept .number") == ["2"]


def test_it_follows_the_colour_scheme_and_fits_a_phone(browser, show):
    show(BIAS_ADD)
    papers = []
    for scheme in ("dark", "light"):
        browser.prefer(scheme)
        papers.append(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert papers == ["rgb(18, 22, 28)", "rgb(255, 255, 255)"]
    browser.resize(400, 760)
    width = browser.evaluate("document.documentElement.scrollWidth")
    browser.resize(1280, 760)
    assert width == 400


def assert_is_only_text(browser):
    assert browser.evaluate(
        "[document.scripts.length, document.images.length, document.styleSheets.length]"
    ) == [1, 0, 1]
    assert browser.evaluate("document.querySelectorAll('[onerror], [autofocus]').length") == 0
    assert browser.evaluate("document.title").startswith("shapecheck verify")


def test_markup_in_mlir_stays_text(browser, show):
    program = f"""func.func @"{MARKUP}"(%p: i1) {{ // {MARKUP}
      cf.assert %p, "{MARKUP}"
      "my.{MARKUP}"() : () -> ()
      return
    }}"""
    show(program, name="<img src=x>\" autofocus '.mlir")
    assert_is_only_text(browser)
    for selector in ("h2", ".card.refuted", ".card.unknown", ".row code", ".remark"):
        assert MARKUP in browser.texts(selector)[0]


def test_markup_in_onnx_names_stays_text(browser, show, tmp_path):
    onnx = pytest.importorskip("onnx")
    name, helper = f'" autofocus {MARKUP}', onnx.helper
    inputs = [helper.make_tensor_value_info(f"{name}{n}", 1, [f"{name}{n}"]) for n in "ab"]
    node = helper.make_node("Add", [each.name for each in inputs], [name], name=name)
    graph = helper.make_graph([node], name, inputs, [helper.make_tensor_value_info(name, 1, None)])
    onnx.save(helper.make_model(graph), tmp_path / "model.onnx")
    show(tmp_path / "model.onnx")
    assert_is_only_text(browser)
    assert browser.texts(".card a") == [f"node {name}"]
    assert browser.on("td.rejected", "title").endswith(f"rejected at node {name}")


@needs_corpus
def test_every_row_of_a_large_model_is_there_and_can_be_filtered(browser, show):
    path = CORPUS / "stablehlo" / "deep_transformer_grad.mlir"
    show(path)
    assert browser.evaluate("document.querySelectorAll('.row').length") > 13_000
    browser.on("input[type=search]", "focus()")
    browser.send("Input.insertText", text="stablehlo.dot_general")
    assert len(browser.texts(".row")) == path.read_text().count("stablehlo.dot_general")
