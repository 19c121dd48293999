"""The report as a presentation, opened from a file."""

import re

import pytest
from playwright.sync_api import expect
from support import PARALLEL, ready_made

from browser.driver import Tab
from tokenizer_lab import Lab, Recipe
from tokenizer_lab.views.report import plain

pytestmark = pytest.mark.xdist_group("working")
HEAVY = Recipe(vocab_size=2000, mix={"Code": 60})
PRICES = 'served_billions = 100\nprice_per_million = 2\ncurrency = "<i>€"\n'


@pytest.fixture
def opened(browser, tmp_path):
    tabs = []

    def opened(html, **screen):
        (tmp_path / "report.html").write_text(html, "utf-8")
        tabs.append(Tab(browser, tmp_path.as_uri(), **{"width": 1280, "height": 720} | screen))
        tabs[-1].page.goto((tmp_path / "report.html").as_uri())
        return tabs[-1].page

    yield opened
    for tab in tabs:
        tab.page.close()
        assert tab.problems == []


def walk(page):
    """Each step's id and text. Each must be short, and fit the screen's width."""
    steps = {}
    while (step := page.locator(".step:visible")).count():
        assert len(step.inner_text().split()) <= 160, step.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        steps[step.get_attribute("id")] = step.inner_text()
        page.keyboard.press("ArrowRight")
    return steps


def test_six_steps_explain_their_words_and_their_sliders_give_real_results(opened, workspace):
    workspace.file.write_text(f"version = 1\n[budget]\n{PRICES}", "utf-8")
    lab = Lab()
    page = opened(lab.report(HEAVY))
    steps = walk(page)
    assert list(steps) == ["answer", "tokens", "slots", "share", "traffic", "advice"]
    # The step on tokens explains them in its title.
    assert [name for name, text in steps.items() if plain.TOKENS not in text] == ["tokens"]
    assert not re.search("corp|baseline|held-out|BPE|your traffic", " ".join(steps.values()), re.I)
    assert "same sentence" in steps["tokens"]

    page.get_by_label("Step 4").click()
    before = page.locator("#share").inner_text()
    page.locator("#share input").fill("2")
    change = lab.score(Recipe(vocab_size=2000, mix={"Code": 30}), baseline=Recipe(vocab_size=2000))
    code = change.set_index("corpus")["change"]["Code"]
    expect(page.locator("#share .row", has_text="Code")).to_contain_text(f"{-code:.1%}")
    for part in (".legend", ".sentence b"):
        assert page.locator(f"#share {part}").inner_text() not in before
    page.mouse.click(900, 20)
    page.locator("#traffic input").fill("0")
    expect(page.locator(".result")).to_contain_text(re.compile("<i>€ more.* 200,000"))

    page.emulate_media(media="print")
    assert page.locator("section:visible").count() == 2
    assert page.locator(".summary").bounding_box()["height"] < 1000  # A4, within its margins.


def test_a_ready_made_tokenizer_gets_steps_that_apply_on_a_dark_phone(opened):
    lab = Lab({"<b>" + name: PARALLEL / f"{name}.txt" for name in ("English", "Thai", "Hindi")})
    theirs = ready_made(lab, lab.train(Recipe(mix={"<b>English": 90})))
    page = opened(lab.report(theirs), width=390, height=800, color_scheme="dark")
    steps = walk(page)
    assert list(steps) == ["answer", "tokens", "slots", "model", "traffic", "advice"]
    assert ("a sentence from each" in steps["tokens"], "<b>Thai" in steps["answer"]) == (True, True)
    assert "a year" not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 22, 29)")


def test_present_opens_the_report_on_the_current_recipe(server, visit):
    tab = visit(server, "?size=2000&code=60").click("Present")
    report = tab.page.frame_locator(".st-key-presentation iframe")
    expect(report.locator(".step:visible .asked")).to_contain_text("60% Code")
    tab.page.keyboard.press("ArrowRight")
    expect(report.locator(".step:visible")).to_have_id("tokens")
    tab.download("Download")
    tab.page.keyboard.press("ArrowRight")
    expect(report.locator(".step:visible")).to_have_id("slots")
    tab.click("Customise").fill("Title", "For the <b>board", key="Enter").click("Customise")
    expect(report.locator(".step:visible")).to_contain_text("For the <b>board")
    tab.page.keyboard.press("Escape")
    expect(tab.page.locator("iframe")).to_have_count(0)
    expect(tab.settle().click("Present").click("Close").page.locator("iframe")).to_have_count(0)
