import re
from urllib.parse import quote_plus

import pytest
from playwright.sync_api import expect

from tokenizer_lab import Recipe
from tokenizer_lab.analysis.word_history import history
from tokenizer_lab.views.report.report_steps import OWN

pytestmark = pytest.mark.xdist_group("exploring")


HEAVY = Recipe(mix={"Code": 70})


def test_inspect_splits_what_is_typed_and_a_term_that_is_clicked(server, visit, samples):
    text = "<s>ᚠ\u200b harvest"
    tab = visit(server, "inspect").shows("sentence of Swahili").click_text("Ids and bytes")
    tab.fill("Text", text)
    tab.shows(f"Current recipe · {len(samples.train(HEAVY).encode(text))} tokens")
    whole_at = history(samples.resolver(HEAVY), " harvest").whole_at
    tab.shows(re.compile(f"harvest”.* {whole_at:,}"))
    tab.shows("U+200B zero width space")
    expect(tab.page.locator(".tokens .token").first).to_have_text("<s>2")
    expect(tab.page.locator(".tokens .broken").first).to_contain_text("ᚠE1 | 9A | A0")
    expect(tab.page.get_by_role("combobox", name="Corpus", exact=True)).to_have_value("Swahili")
    tab.choose("Corpus", "Hindi").page.locator(".stDataFrame").click(position={"x": 40, "y": 55})
    assert "\u0900" < tab.settle().page.locator("textarea").input_value().strip() < "\u0980"
    tab.choose("Example", "A line of Thai")
    expect(tab.page.get_by_role("combobox", name="Example")).to_have_value("")
    tab.fill("Text", "long input " * 15_000).page.reload()
    tab.settle().shows("not shown")


def test_the_tokens_follow_the_keys_and_leave_the_caret_alone(server, visit, samples):
    tab = visit(server, "inspect?text=%F0%9F%99%82+ends")
    box, page = tab.page.get_by_label("Text", exact=True), tab.page
    box.focus()
    box.evaluate("box => box.setSelectionRange(2, 2)")
    for typed in (" the", " government"):
        page.keyboard.type(typed)
        expect(page.locator(".typing .tokens").first).to_contain_text(typed[1:])
    input_method = page.context.new_cdp_session(page)
    composing = {"text": "に", "selectionStart": 1, "selectionEnd": 1}
    input_method.send("Input.imeSetComposition", composing)
    page.get_by_label("Ids and bytes").evaluate("box => box.click()")  # Python draws it anew.
    expect(page.locator(".typing .token small").first).to_be_visible()
    input_method.send("Input.insertText", {"text": "日本"})
    text = "🙂 the government日本 ends"
    assert tab.settle().shows("Copy ids") and box.input_value() == text
    assert quote_plus(text) in page.url

    page.locator(".typing .token", has_text="␣the").first.hover()
    expect(page.locator(".mirror mark")).to_have_text(" the")
    expect(page.locator(".typing section").last.locator(".pointed").first).to_contain_text("t")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.click("Copy ids")
    ids = page.evaluate("navigator.clipboard.readText()")
    assert ids == str(samples.train(HEAVY).encode(text))
    tab.click("Ids", "radio").fill("Ids", ids)
    expect(page.locator(".decoded").first).to_have_text(text)


def test_your_own_sentence_follows_a_drag_and_goes_into_the_link_and_the_report(
    server, visit, samples
):
    text = "Serikali imetangaza kwamba"
    tab = visit(server).fill("Your own sentence", text)
    example = tab.page.locator(".desk .example")
    expect(example).to_contain_text(text.replace(" ", "␣"))
    tab.grab("Share of code").wait_for_frame("cCode", 99).wait_for_frame("cCode", 1)
    for percent in (99, 1):
        count = len(samples.train(Recipe(mix={"Code": percent})).encode(text))
        tab.move_to(percent / 100)
        expect(example).to_contain_text(f"Now: {count}")
    tab.page.mouse.up()
    tab.settle().page.reload()
    expect(tab.settle().page.get_by_label("Your own sentence")).to_have_value(text)
    tab.click("Present")
    expect(tab.page.frame_locator("iframe").locator("#tokens")).to_contain_text(OWN)
    tab.click("Customise").choose("Languages to feature", "Thai")
    expect(tab.page.frame_locator("iframe").locator("#tokens")).to_contain_text("Thai")
