import json
import re
import zipfile

import pytest
from playwright.sync_api import expect
from support import PARALLEL

from tokenizer_lab import Lab, Recipe
from tokenizer_lab.candidates import Way
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.views.decide.checks import reasons
from tokenizer_lab.views.decide.sizes import about_width
from tokenizer_lab.views.decide.verdict_words import measured_against
from tokenizer_lab.views.ship.way_words import WAYS

pytestmark = pytest.mark.xdist_group("exploring")


def exported(tab, card, name):
    with zipfile.ZipFile(tab.download("Export", card)) as export:
        return json.loads(export.read(f"tokenizer/{name}.json"))


def test_a_model_is_extended_then_shrunk_for_the_budget_and_judged(
    server, visit, workspace, tmp_path
):
    Lab().export(Recipe(mix={"Tamil": 0}, max_length=77), tmp_path)
    (tmp_path / "config.json").write_text(
        '{"model_type": "gpt2", "n_embd": 64, "n_layer": 2, "n_head": 2}'
    )
    workspace.file.write_text("version = 1\n[traffic]\nTamil = 50\n")
    tab = visit(server, "adapt", height=1300).shows("A worked example").click("Add a model")
    tab.upload(*tmp_path.glob("*config.json"), tmp_path / "tokenizer.json")
    tab.fill("Name for the files", "Uploaded model").click("Add the tokenizer")
    tab.page.get_by_role("combobox", name="Usage to extend it for").press("Backspace")
    tab.settle().choose("Usage to extend it for", "Tamil")
    advice = tab.main.locator("h3", has_text=re.compile(f"{WAYS[Way.EXTEND].title}.*Tamil"))
    expect(advice).to_be_visible()
    own = Budget(width=64, tied_embeddings=True)
    tab.fill("Slots to add", "300").shows(about_width(own, is_the_bases=True))
    assert len(exported(tab, 1, "new_tokens")["tokens"]) == 300
    tab.page.get_by_role("button", name="Save").nth(1).click()
    tab.settle().click("Save as a candidate")
    expect(advice).to_be_visible()
    saved = "Uploaded model extended"
    assert Lab().verdict(saved).trial.passes

    limit = "[budget]\ncontext_tokens = 10\nmax_memory_mb = 0.85\n"
    workspace.file.write_text(workspace.text() + limit)
    judged = Lab().verdict(saved).trial
    tab.click("Next:", "link").shows(measured_against(judged))
    tab.click("Shrink it", "link")
    size = int(tab.page.get_by_label("Slots to keep", exact=True).last.input_value())
    tab.shows(f"{WAYS[Way.KEEP].doing.capitalize()}: {reasons(judged.checks)[0]}")
    assert len(exported(tab, 2, "id_map")["old_ids"]) == size
    assert exported(tab, 2, "tokenizer_config")["model_max_length"] == 77


def test_usage_files_may_share_a_name(server, visit):
    tab = visit(server, "adapt?frozen=WordPiece%2C+current+mix&shrink=3900")
    for name in ("Thai (usage)", "Thai (usage) 2"):
        tab.click("Upload usage").upload(PARALLEL / "Thai.txt").click("Add the file")
        tab.shows(f"{name}: 0.0%")
    assert re.search(r"weight=Thai\+%28usage%29\+%23\w+%3A0", tab.page.url)
    expect(tab.page.get_by_role("button", name="Export")).to_have_count(4)


def test_the_budget_is_set_on_the_page_and_a_deleted_tokenizer_comes_back(
    server, visit, command, workspace, tmp_path
):
    command("train", "--out", tmp_path / "Theirs")
    command("pin", tmp_path / "Theirs")
    tab = visit(server, "adapt").click_text("Set the traffic, the gates and the budget")
    tab.click("Phone").shows("8 bits").navigate("Save and export")
    tab.main.get_by_role("button", name="More").click()
    tab.click("Delete")
    assert workspace.settings().saved == {}
    tab.click("Undo removing Theirs").shows("Unpin").download("Export", 1)
    assert tab.downloaded == "tokenizer-theirs.zip"
