import pytest
from playwright.sync_api import expect
from support import needs

from tokenizer_lab.decision.gates import Gate

pytestmark = pytest.mark.xdist_group("exploring")
EDITORS = "decide?view=Edit+traffic+and+gates"


def set_first_gates_max(tab, percent):
    grid = tab.page.locator(".stDataFrame").last
    grid.scroll_into_view_if_needed()
    selected = grid.locator("td[aria-selected=true]")
    for _ in range(3):  # A grid that was just drawn anew takes the first click only as focus.
        grid.click(position={"x": grid.bounding_box()["width"] - 30, "y": 53})
        if tab.settle() and selected.count():
            break
    expect(selected).to_have_count(1)
    tab.settle().page.keyboard.press("Enter")
    editor = tab.page.locator("#portal input")
    editor.fill(percent)
    editor.press("Enter")
    tab.settle()


def test_the_verdict_fits_a_small_screen_and_its_forms_are_saved_in_either_order(
    server, visit, workspace
):
    tab = visit(server, f"{EDITORS}&size=1000", width=1280, height=720).shows("Verdict: do not use")
    box = tab.page.locator(".st-key-verdict").bounding_box()
    assert box["y"] + box["height"] <= 720
    tab.page.set_viewport_size({"width": 1440, "height": 1600})  # No toast covers the gates.
    tab.settle()
    for percent, order in ((7, ("gates", "traffic")), (8, ("traffic", "gates"))):
        set_first_gates_max(tab.fill("Code, %", str(percent)), str(percent))
        for form in order:
            tab.click(f"Save {form}")
        saved = workspace.settings()
        assert saved.traffic == {"Code": percent}
        assert saved.gates[0] == Gate("change", max=percent / 100)


@needs("torch")
def test_the_probe_survives_a_reload_and_can_be_cancelled(server, visit, workspace):
    workspace.file.write_text("version = 1\n[probe]\nsteps = 100000\nseeds = 2\n")
    tab = visit(server, "probe?size=500")
    run = tab.page.get_by_role("button", name="Run the probe").locator("visible=true")
    run.click()
    tab.shows("Training the probe").page.reload()
    tab.shows("Training the probe").click("Cancel")
    expect(tab.main).not_to_contain_text("Training the probe")
