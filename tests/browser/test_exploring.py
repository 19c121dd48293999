import csv
import json
import zipfile

import pytest
from playwright.sync_api import expect

from tokenizer_lab import Recipe

pytestmark = pytest.mark.xdist_group("exploring")


def expected(samples, **options):
    baseline = Recipe(**options | {"mix": {}})
    table = samples.score(Recipe(**options), baseline=baseline)
    return pytest.approx(dict(zip(table["corpus"], table["change"], strict=True)))


def test_explore_opens_on_a_result_and_follows_the_sliders(server, visit, samples):
    tab = visit(server).shows("corpora pay for it")
    assert tab.changes() == expected(samples, mix={"Code": 70})
    tab.drag("Share of code", 0.9).drag("Share of code", 0.3).settle()
    assert tab.changes() == expected(samples, mix={"Code": 30})
    tab.drag("Vocabulary size", 3 / 17).settle()
    assert tab.changes() == expected(samples, mix={"Code": 30}, vocab_size=2000)
    tab.click("Vocabulary size", "tab").shows("now: 2,000").click("Table", "tab")
    rows = csv.DictReader(tab.download("Download CSV").read_text("utf-8-sig").splitlines())
    assert {row["corpus"]: float(row["change"]) for row in rows} == pytest.approx(tab.changes())


def test_the_controls_follow_every_page_and_a_link(server, visit, samples):
    tab = visit(server).click_text("Natural").click_text("Weight of each corpus")
    assert tab.changes() == expected(samples, mix="natural")
    changes = tab.drag("Hindi", 0).settle().changes()
    assert max(changes, key=changes.get) == "Hindi"
    tab.navigate("Decide", "Verdict and report").shows("Hindi (+")
    link = visit(server, tab.page.url.removeprefix(f"{server.url}/"))
    assert link.navigate("Explore", "Mix and size").changes() == pytest.approx(changes)


def test_impossible_settings_get_a_message_and_can_be_undone(server, visit):
    tab = visit(server, "?size=7").shows("vocabulary of 7 is impossible")
    tab.click_text("More options").fill("Exact vocabulary size", "257").shows("257 is impossible")
    tab.fill("Exact vocabulary size", "200000").shows("Merges ran out")


def test_slow_training_leaves_the_old_result_marked_and_can_be_cancelled(server, visit):
    tab = visit(server, "?size=3000")
    tab.page.get_by_role("combobox", name="Algorithm").click()
    tab.page.get_by_role("option", name="Unigram").click()
    tab.shows("Old result").shows("BPE, 3,000").click("Cancel").shows("Cancelled")
    tab.click("Run again").shows("Unigram, 3,000")


def test_inspect_splits_what_is_typed_and_a_term_that_is_clicked(server, visit, samples):
    text = "<b>ᚠ harvest"
    tab = visit(server, "inspect").fill("Text", text)
    tab.shows(
        f"Current recipe · {len(samples.train(Recipe(mix={'Code': 70})).encode(text))} tokens"
    )
    tab.shows("becomes one at a vocabulary of")
    expect(tab.page.locator(".tokens .broken").first).to_contain_text("ᚠE1 | 9A | A0")
    tab.choose("Corpus", "Hindi").page.locator(".stDataFrame").click(position={"x": 40, "y": 55})
    assert "\u0900" < tab.settle().page.locator("textarea").input_value().strip() < "\u0980"
    tab.fill("Text", "long input " * 15_000).shows("counted but not shown")


def test_vocabulary_shows_owners_and_searches(server, visit):
    tab = visit(server, "vocabulary").shows("Code holds").shows("tokens pushed out")
    assert "Latin" in tab.click_text("By script").chart("slots")["y"]
    tab.click("All tokens", "tab").fill("Search the tokens", " return")
    expect(tab.page.locator(".stDataFrame td", has_text="␣return").first).to_be_attached()


def test_compare_trains_all_four_algorithms(server, visit):
    tab = visit(server, "compare").click("Train all four algorithms")
    assert len(tab.chart("heatmap")["x"]) == 5
    tab.shows("⚠").click("Premium", "tab").shows("Gini")
    assert "Ethiopic" in tab.click("Script coverage", "tab").chart("coverage")["y"]
    tab.click("Code", "tab").shows("Tokens per identifier")
    tab.click("Overall and digits", "tab").shows("Rényi efficiency")


def test_trade_offs_scrub_and_adopt_a_point(server, visit):
    tab = visit(server, "tradeoffs").shows("No share of Code passes every gate")
    tab.shows("only the gate on traffic cost is in the way")
    before = tab.click("Scrubber", "tab").chart("scrubber")["x"]
    tab.page.locator(".slider-grip-rect").hover()
    tab.page.mouse.down()
    tab.page.mouse.move(600, tab.page.locator(".slider-grip-rect").bounding_box()["y"] + 5, steps=4)
    tab.page.wait_for_timeout(300)
    assert max(tab.chart("scrubber")["x"]) < max(before)  # Before the button is released.
    tab.page.mouse.up()
    tab.click("Share against size", "tab").shows("✓").click("Cost against the worst", "tab")
    tab.page.locator(".scatterlayer .trace").nth(1).locator(".point").nth(-5).click(force=True)
    assert "code=75" in tab.settle().page.url


def test_adapt_extends_and_exports(server, visit):
    tab = visit(server, "adapt").choose("Sample of real usage", "Tamil")
    tab.shows("Tokens on held-out Tamil").shows("tokens per byte")
    with zipfile.ZipFile(tab.download("Export the extended tokenizer")) as export:
        assert len(json.loads(export.read("tokenizer/new_tokens.json"))["tokens"]) == 2000
    tab.choose("Frozen tokenizer", "WordPiece").shows("Only byte-level BPE can be extended")


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("?detail=Vocabulary+size", "Held-out tokens at each size"),
        ("?measure=Premium", "The fair way to rank languages"),
        ("vocabulary?by=By+script&tokens=Unused", "Latin holds"),
        ("vocabulary?tokens=Unused", "never occur in the held-out text"),
        ("compare?metric=Premium", "The fair way to rank languages"),
        ("compare?view=Script+coverage", "each script's held-out letters"),
        ("tradeoffs?vary=Hindi&view=Scrubber", "Share of Hindi:"),
        ("decide?view=Budget", "The training run, estimated"),
    ],
)
def test_released_links_open_the_same_view(server, visit, link, text):
    visit(server, link).shows(text)
