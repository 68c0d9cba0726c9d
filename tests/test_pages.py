"""The HTML reports, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from r2f_jax.cli import main
from rsln_jax import results

HOSTILE = '</script><img src=x onerror="document.title=1"> &amp; {{ 1 }}'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser):
    page, problems = browser.new_page(), []
    page.on("request", lambda request: problems.append(request.url))
    page.on("pageerror", problems.append)

    def load(html):
        page.set_content(html)
        return page

    yield load
    assert not problems and not page.locator("img").count()


def test_choosing_a_claim_by_keyboard_marks_its_evidence(show, tiny):
    passages = ["😀 Ann sold the farm. It rained.", f"Bob bought a boat.\n\n{HOSTILE}"]
    result = tiny.check(passages, f"Bob bought boats. Ann sold farms.\n\n{HOSTILE}", HOSTILE)
    page = show(result.to_html())
    assert page.locator(".source .text").all_text_contents() == passages
    for key, sentence in zip(["Enter", "ArrowDown", "ArrowDown"], result.sentences, strict=True):
        if key == "Enter":
            page.keyboard.press("Tab")
        page.keyboard.press(key)
        chosen = page.locator('[aria-pressed="true"]').text_content()
        assert sentence.verdict in chosen and chosen.endswith(sentence.text)
        assert page.locator("mark.chosen").all_text_contents() == [item.text for item in sentence.evidence]


def test_a_notebook_shows_the_same_view(show, tiny):
    frame = show(tiny.check(f"Ann won. {HOSTILE}", "Ann won.")._repr_html_()).frame_locator("iframe")
    assert frame.locator("mark.chosen").text_content() == "Ann won."


def test_an_event_report_shades_the_kept_words(show):
    kept = results.Sentence("It never shut.", 5, 19, True, 1.0, [results.Token(8, 13, 0.8), results.Token(14, 18, 0.2)])
    dropped = results.Sentence(HOSTILE, 20, 20 + len(HOSTILE), False, 0.0, [])
    page = show(results.Result("CT-", {"CT-": 1.0}, [kept, dropped], HOSTILE).to_html())
    assert page.locator("mark").all_text_contents() == ["never", "shut"]
    assert [mark.get_attribute("style") for mark in page.locator("mark").all()] == ["--share: 1.0", "--share: 0.25"]
    assert page.locator(".sentence").last.text_content() == f"dropped{HOSTILE}"


def test_an_evaluation_has_the_confusion_matrix_and_the_worst_errors(show, tiny_model, write_rows, tmp_path):
    right = {"premise": "Ann won.", "hypothesis": "Ann won.", "label": "entailment"}
    rows = write_rows([right, right, {**right, "id": HOSTILE, "premise": ""}])
    assert main(["evaluate", str(rows), "--html", str(tmp_path / "page"), "--model", str(tiny_model)]) == 0
    page = show((tmp_path / "page").read_text("utf-8"))
    assert page.locator(".confusion td").all_text_contents() == ["2", "1", "0", "0"]
    assert page.locator("summary").text_content() == f"Row {HOSTILE}: gold entailment, predicted not_entailment"
    assert "0-150" in page.locator("th").all_text_contents()
