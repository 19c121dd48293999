import csv

import pytest
from playwright.sync_api import expect

from tokenizer_lab import Recipe
from tokenizer_lab.ui.session import ON_CURRENT_MIX

pytestmark = pytest.mark.xdist_group("exploring")


def test_impossible_settings_get_a_message_and_can_be_undone(server, visit):
    tab = visit(server, "?size=7").shows("vocabulary of 7 is impossible")
    tab.click_text("More options").fill("Exact vocabulary size", "257").shows("257 is impossible")
    tab.fill("Exact vocabulary size", "200000").shows("Merges ran out")


def test_a_preview_is_marked_and_has_no_download_and_a_new_one_names_its_recipe(server, visit):
    tab = visit(server, "?size=3000&detail=Table")
    tab.page.get_by_role("combobox", name="Algorithm").click()
    tab.page.get_by_role("option", name="Unigram").click()
    tab.shows("Preview").shows("BPE stands in until Unigram").click("Cancel").shows("Cancelled")
    expect(tab.page.get_by_role("button", name="Download CSV").first).to_be_disabled()
    file = tab.click("Run again").shows("Unigram, 3,000").download("Download CSV")
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    assert {row["corpus"]: float(row["change"]) for row in rows} == pytest.approx(tab.changes())
    assert rows[0]["recipe"].startswith("Unigram, 3,000 slots; 70% Code; 2.1% each ")
    assert tab.downloaded.startswith("scores-unigram-3000-70-code-")


def test_inspect_splits_what_is_typed_and_a_term_that_is_clicked(server, visit, samples):
    text = "<s>ᚠ\u200b harvest"
    tab = (
        visit(server, "inspect").shows("A held-out sentence of Swahili").click_text("Ids and bytes")
    )
    tab.fill("Text", text)
    tab.shows(
        f"Current recipe · {len(samples.train(Recipe(mix={'Code': 70})).encode(text))} tokens"
    )
    tab.shows("becomes one at a vocabulary of").shows("U+200B zero width space")
    expect(tab.page.locator(".tokens .token").first).to_have_text("<s>2")
    expect(tab.page.locator(".tokens .broken").first).to_contain_text("ᚠE1 | 9A | A0")
    expect(tab.page.get_by_role("combobox", name="Corpus", exact=True)).to_have_value("Swahili")
    tab.fill("Text", "with,").shows("after a space, it is one token")
    tab.choose("Corpus", "Hindi").page.locator(".stDataFrame").click(position={"x": 40, "y": 55})
    assert "\u0900" < tab.settle().page.locator("textarea").input_value().strip() < "\u0980"
    tab.fill("Text", "long input " * 15_000).page.reload()
    tab.settle().shows("counted but not shown")


def test_vocabulary_shows_owners_and_searches(server, visit):
    tab = visit(server, "vocabulary").shows("Code holds").shows("entries pushed out")
    assert "Latin" in tab.click_text("By script").grid()[1]
    tab.click("All tokens", "tab").fill("Search the tokens", " return")
    expect(tab.page.locator(".stDataFrame td", has_text="␣return").first).to_be_attached()


def test_compare_trains_every_algorithm(server, visit):
    tab = visit(server, "compare").shows("mix needs the fewest tokens overall")
    assert tab.grid()[0] == ["Current recipe", "Natural mix", "Temperature mix"]
    tab.click("Train every algorithm").page.reload()
    assert tab.settle().grid()[0] == [*ON_CURRENT_MIX, "Natural mix", "Temperature mix"]
    tab.shows("⚠").click("Premium", "tab").shows("Gini")
    assert "Ethiopic" in tab.click("Script coverage", "tab").grid()[1]
    tab.click("Code", "tab").shows("Tokens per identifier")
    tab.click("Overall and digits", "tab").shows("Rényi efficiency")


def test_trade_offs_name_what_is_in_the_way(server, visit, workspace):
    tab = visit(server, "tradeoffs").shows("% with every corpus within 5%")
    tab.shows("70% Code pays only if more than").drag("Code in the traffic", 0.8).settle()
    tab.shows("The largest share of Code that passes").shows("fewer tokens for your traffic")
    assert workspace.settings().traffic == {"Code": 80}
    tab.click("Share against size", "tab").shows("✓")


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("?detail=Vocabulary+size", "Held-out tokens at each size"),
        ("?measure=Premium", "The fair way to rank languages"),
        ("vocabulary?by=By+script&tokens=Unused", "Latin holds"),
        ("vocabulary?tokens=Unused", "never used in the held-out text"),
        ("compare?metric=Premium", "The fair way to rank languages"),
        ("compare?view=Script+coverage", "each script's held-out letters"),
        ("tradeoffs?vary=Hindi&view=Scrubber", "Pays most"),
        ("decide?view=Budget", "Against the baseline, estimated"),
    ],
)
def test_released_links_open_the_same_view(server, visit, link, text):
    visit(server, link).shows(text)


def test_a_slower_algorithm_stands_beside_bpe_and_warns_of_a_long_search(server, visit):
    tab = visit(server, "compare?algorithm=superbpe&size=1000")
    assert tab.grid()[0][:2] == ["Current recipe", "BPE, current mix"]
    tab.page.goto(f"{server.url}/tradeoffs?algorithm=superbpe&size=1000")
    tab.shows("takes minutes with SuperBPE").navigate("Mix and size").shows("SuperBPE against BPE")
