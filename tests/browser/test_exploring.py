import pytest
from playwright.sync_api import expect

from tokenizer_lab import Recipe

pytestmark = pytest.mark.xdist_group("exploring")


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
