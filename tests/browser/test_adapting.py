import json
import re
import zipfile

import pytest
from playwright.sync_api import expect
from support import PARALLEL

from tokenizer_lab import Lab, Recipe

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
    tab.settle().choose("Usage to extend it for", "Tamil").shows(
        "Extend it: that passes your gates"
    )
    tab.fill("Slots to add", "300").shows("the model's own width of 64")
    assert len(exported(tab, 1, "new_tokens")["tokens"]) == 300
    tab.page.get_by_role("button", name="Save").nth(1).click()
    tab.settle().click("Save as a candidate").shows("Extend it: that passes")

    limit = "[budget]\ncontext_tokens = 10\nmax_memory_mb = 0.85\n"
    workspace.file.write_text(workspace.text() + limit)
    tab.click("Next:", "link").shows("This tokenizer: Uploaded model, extended")
    tab.click("Shrink it", "link")
    size = int(tab.page.get_by_label("Slots to keep", exact=True).last.input_value())
    assert len(exported(tab.shows("Keeping it: Memory breaks"), 2, "id_map")["old_ids"]) == size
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
    tab.click("Phone").shows("8 bits a weight").navigate("Save and export")
    tab.main.get_by_role("button", name="More").click()
    tab.click("Delete")
    assert workspace.settings().saved == {}
    tab.click("Undo removing Theirs").shows("Unpin").download("Export", 1)
    assert tab.downloaded == "tokenizer-theirs.zip"
