import pytest
from playwright.sync_api import expect
from support import PARALLEL

from tokenizer_lab.decision.gates import Gate

pytestmark = pytest.mark.xdist_group("exploring")
EDITORS = "decide?view=Edit+traffic+and+gates"


def set_first_gates_max(tab, percent):
    grid = tab.page.locator(".stDataFrame").last
    grid.scroll_into_view_if_needed()
    grid.dblclick(position={"x": grid.bounding_box()["width"] - 30, "y": 53})
    editor = tab.page.locator("#portal input")
    editor.fill(percent)
    editor.press("Enter")
    tab.settle()


@pytest.mark.parametrize("order", [("Save gates", "Save traffic"), ("Save traffic", "Save gates")])
def test_both_forms_are_saved_in_either_order(server, visit, workspace, order):
    workspace.file.write_text("version = 1\n[traffic]\nThai = 5\n")
    tab = visit(server, EDITORS).fill("Code, %", "25")
    set_first_gates_max(tab, "7")
    for button in order:
        tab.click(button)
    saved = workspace.settings()
    assert (saved.traffic, saved.gates[0]) == ({"Thai": 5, "Code": 25}, Gate("change", max=0.07))


def test_saving_traffic_keeps_the_share_of_a_corpus_that_is_off(server, visit, workspace, command):
    command("add", *(PARALLEL / f"{name}.txt" for name in ("English", "Hindi", "Thai")))
    workspace.file.write_text(workspace.text() + "enabled = false\n[traffic]\nThai = 20\n")
    tab = visit(server, EDITORS).fill("Hindi, %", "30").click("Save traffic")
    assert workspace.settings().traffic == {"Thai": 20, "Hindi": 30}
    tab.click_text("Is the mix acceptable?")
    tab.shows("switched off or was removed").fill("Thai (off), %", "").click("Save traffic")
    assert workspace.settings().traffic == {"Hindi": 30}


def test_an_empty_pass_leads_to_a_pinned_baseline_and_a_size(server, visit, command, workspace):
    command("train", "--vocab-size", 1000, "--save", "Today")
    tab = visit(server, "decide").click_text("Equal").shows("is its own baseline")
    tab.click("Pin a baseline").click("Pin Today").shows("Measured against: Today")
    expect(tab.shows("Only more text can").main).not_to_contain_text("freeze")
    workspace.file.write_text(workspace.text() + "[budget]\nbody_millions = 1\nwidth = 128\n")
    tab.page.reload()
    tab.settle().click("Use 2,048 slots").shows("Go ahead").shows("freeze it")
    assert "size=2048" in tab.page.url


def test_the_smallest_size_is_applied_with_its_baseline_and_then_stays(server, visit, workspace):
    workspace.file.write_text("version = 1\n[traffic]\nCode = 80\n")
    tab = visit(server, "tradeoffs?code=12").click("Find the smallest vocabulary")
    url = tab.click("Pin that baseline and apply").shows("Applied").page.url
    assert tab.click("Find the smallest vocabulary").page.url == url
    tab.navigate("Verdict").shows("Equal shares, 4,000 (").shows("Not yet: it")


def test_the_verdict_fits_a_small_screen_and_its_steps_lead_to_a_mix_that_holds(
    server, visit, workspace
):
    tab = visit(server, "decide?size=1000", width=1280, height=720).shows("Do not use it")
    box = tab.page.locator(".st-key-verdict").bounding_box()
    assert box["y"] + box["height"] <= 720
    tab.click("Set the traffic").fill("Code, %", "80").click("Save traffic")
    tab.click("Find the best mix").shows("it passes now, but with more text")
    tab.click("Use the nearest mix").shows("Is the mix acceptable? Yes")


def test_a_search_does_not_undo_what_was_moved_meanwhile(server, visit):
    tab = visit(server, "tradeoffs")
    tab.page.get_by_role("button", name="Find the best mix").click()
    tab.shows("Searching").drag("Share of code", 0.2).settle().shows("20% Code")
    expect(tab.main).not_to_contain_text("No mix was found")


def test_a_rename_keeps_the_weight_in_the_url(server, visit, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Hindi.txt")
    tab = visit(server, "corpora?weight=English:3").fill("Rename", "Eng").click("Save changes")
    assert "weight=Eng%3A3" in tab.page.url
    tab.click_text("Use the model-written samples")
    expect(tab.page.get_by_text("default vocabulary size went from 1,000 to 4,000")).to_be_visible()
