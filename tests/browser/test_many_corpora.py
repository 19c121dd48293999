import pytest
from playwright.sync_api import expect
from support import PARALLEL, change, lines

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.workspace import intake

pytestmark = pytest.mark.xdist_group("working")


def test_a_double_or_a_late_click_removes_only_its_own_corpus(server, visit, command, workspace):
    command("add", *(PARALLEL / f"{name}.txt" for name in ("English", "Hindi", "Thai", "Tamil")))
    tab = visit(server, "corpora").choose("Corpus to preview", "Thai").click("Remove…")
    tab.page.get_by_role("button", name="Remove the corpus").dblclick()
    tab.settle().choose("Corpus to preview", "Tamil").click("Remove…")
    assert list(workspace.settings().corpora) == ["English", "Hindi", "Tamil"]
    change(workspace, "Tamil", name="Renamed")
    tab.click("Remove the corpus")
    assert list(workspace.settings().corpora) == ["English", "Hindi"]


def test_groups_fit_the_screen_open_and_move_and_many_rows_go_in_one_step(
    server, visit, workspace, write
):
    names = [path.stem for path in sorted(PARALLEL.iterdir())]
    texts = {
        f"{name} {part}": "\n".join(lines(name)[part::9]) for name in names for part in range(3)
    }
    corpora = [Corpus(name, write(f"{name}.txt", text)) for name, text in texts.items()]
    intake.register(workspace, corpora, keep_samples=False)
    tab = visit(server, "?size=600", width=1280, height=720)
    rows = tab.page.locator(".desk .strips .strip:visible")
    expect(rows).to_have_count(7)
    expect(rows.last).to_be_in_viewport(ratio=0.9)
    tab.fill("Indic, percent", "60", "Enter").click("Indic group")
    expect(rows).to_have_count(13)
    table = Lab().score(
        Recipe(vocab_size=600, mix={"group:Indic": 60}), baseline=Recipe(vocab_size=600)
    )
    changes = table.set_index("corpus")["change"]
    assert tab.changes()["Indic"] == pytest.approx(changes.filter(regex="Hindi|Tamil").mean())
    strip = tab.page.locator(".shares")
    indic = strip.locator("[title*=Indic]").bounding_box()
    assert indic["width"] / strip.bounding_box()["width"] == pytest.approx(0.6, abs=0.002)

    grid = tab.navigate("Corpora").page.get_by_test_id("stDataFrame")
    grid.scroll_into_view_if_needed()
    grid.click(position={"x": 18, "y": 18})
    tab.shows("36 ticked").settle().click("Remove…").click("Remove 36 corpora")
    assert not workspace.settings().corpora
    tab.click("Undo removing")
    assert list(workspace.settings().corpora) == list(texts)
