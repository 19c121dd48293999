import json
import random
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from support import PARALLEL, SAMPLES

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.analysis import more_text
from tokenizer_lab.analysis.audit import Finding
from tokenizer_lab.recipe import mix
from tokenizer_lab.ui.explore import desk
from tokenizer_lab.ui.frame.navigation import STEPS
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.explore.audit_words import FINDINGS
from tokenizer_lab.views.explore.desk_frames import BARS_JS
from tokenizer_lab.workspace import intake

pytestmark = pytest.mark.xdist_group("working")
# Text with a digit that its own box, a chart's frame or the screen cuts off, or that overprints.
CLIPPED = """() => {
    const main = document.querySelector('.stMain'), clipped = [], inCharts = [];
    const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode, holder = node.parentElement, range = new Range();
        range.selectNode(node);
        const box = range.getBoundingClientRect();
        if (!/\\d/.test(node.data) || holder.closest('canvas')) continue;
        if (!holder.checkVisibility()) continue;
        for (let frame = holder; frame && !frame.matches('.stApp'); frame = frame.parentElement) {
            const overflow = getComputedStyle(frame).overflowX;
            const edge = frame.getBoundingClientRect();
            if (overflow === 'auto' && !frame.matches('.stMain, .strips')) break;
            const isOut = box.left < edge.left - 1 || box.right > edge.right + 1;
            if (overflow !== 'visible' && isOut) clipped.push(node.data);
        }
        if (holder.closest('.js-plotly-plot') && holder.matches('text:not([transform*=rotate])')) {
            const overlaps = (b) => Math.min(b.right, box.right) - Math.max(b.left, box.left) > 2
                && Math.min(b.bottom, box.bottom) - Math.max(b.top, box.top) > box.height / 3;
            if (inCharts.some(overlaps)) clipped.push(node.data);
            inCharts.push(box);
        }
    }
    return clipped;
}"""

MOVED = """(cases) => JSON.stringify(JSON.parse(cases).map(([shares, group, percent, locked]) =>
    Object.fromEntries(moved(new Map(Object.entries(shares)), group, percent, new Set(locked)))
))"""


def expected(samples, column="change", **options):
    table = samples.score(Recipe(**options), baseline=Recipe(**options | {"mix": {}}))
    return pytest.approx(table.set_index("corpus")[column].dropna().to_dict())


def state(tab):
    return tab.page.locator(".desk").get_attribute("class").split()[-1]


@pytest.fixture
def few(workspace):
    """A lab of four corpora. The desk retrains each new mix dozens of times, ahead of need."""
    languages = [
        Corpus(name, PARALLEL / f"{name}.txt", parallel="set")
        for name in ("English", "Hindi", "Thai")
    ]
    code = Corpus("Code", SAMPLES / "Code", kind="code")
    intake.register(workspace, [*languages, code], keep_samples=False)
    return Lab()


def test_the_bars_and_the_sentence_follow_a_drag_with_no_round_trip(server, visit, samples):
    tab = visit(server)
    title = sentences.who_gains_and_pays(samples.compare(Recipe(mix={"Code": 70})).rows())
    assert tab.shows(title).changes() == expected(samples, mix={"Code": 70})
    tab.grab("Share of Code").wait_for_frames("cCode", 101)
    tab.page.evaluate(
        "() => { window.send = WebSocket.prototype.send;"
        " WebSocket.prototype.send = () => window.sent = true }"
    )
    assert (tab.move_to(0.1).changes(), state(tab)) == (
        expected(samples, mix={"Code": 10}),
        "exact",
    )
    at_10, at_33 = tab.changes(), tab.move_to(0.33).shows("33% Code").shows("Preview").changes()
    assert at_33["Code"] < at_10["Code"]
    tab.shows(re.compile(f"Code[a-z ]+{-at_33['Code']:.0%} fewer"))
    assert not tab.page.evaluate("() => window.sent")
    tab.page.mouse.up()
    tab.page.wait_for_function("window.sent")  # The release is lost, and has to be sent again.
    tab.page.evaluate("() => { WebSocket.prototype.send = window.send }")
    assert (tab.settle().changes(), state(tab)) == (expected(samples, mix={"Code": 33}), "exact")

    tab.wait_for_frames("size", 18).grab("Vocabulary size").move_to(3 / 17)
    smaller = expected(samples, mix={"Code": 33}, vocab_size=2000)
    assert (tab.changes(), state(tab)) == (smaller, "exact")
    tab.page.mouse.up()
    assert tab.settle().page.url.endswith("?size=2000&code=33")


def test_a_swipe_that_starts_on_a_slider_scrolls_and_moves_no_share(server, visit):
    tab = visit(server, width=390, height=600)
    before, device = tab.shares(), tab.page.context.new_cdp_session(tab.page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    slider = tab.page.get_by_role("slider", name="Share of Hindi")

    def swipe(right, down):
        slider.evaluate("input => input.scrollIntoView({block: 'center'})")
        box = slider.bounding_box()
        x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
        for step in range(11):
            point = {"x": x + right * step / 10, "y": y + down * step / 10}
            kind = "touchMove" if step else "touchStart"
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return tab.settle().shares()

    assert swipe(0, -150) == before
    assert swipe(-60, 0)["Hindi"] > 30


def test_a_name_does_not_reorder_the_figures_beside_it(server, visit, command):
    names = ["a\u202eb", "עברית"]
    command(
        "add",
        *(f"{n}={PARALLEL / f}" for n, f in zip(names, ("Thai.txt", "Hindi.txt"), strict=True)),
    )
    for name in names:
        tab = visit(server, f"?weight={quote(name)}:0.05")
        figure = tab.page.locator(".desk dd").first
        lefts = figure.evaluate(
            """dd => [...dd.textContent].map((_, place) => {
                const range = new Range();
                range.setStart(dd.firstChild, place), range.setEnd(dd.firstChild, place + 1);
                return range.getBoundingClientRect().left;
            })"""
        )
        sign = figure.text_content().index("+")
        assert lefts[sign:] == sorted(lefts[sign:])
        assert max(lefts[:sign]) <= lefts[sign]
        assert "\u202e" not in tab.navigate("Verdict").page.locator("body").inner_text()


def test_an_optional_number_can_be_emptied(server, visit):
    tab = visit(server, "?size=500").click_text("More options").fill("Longest token, in bytes", "8")
    with_limit = tab.page.url
    tab = visit(server, with_limit.removeprefix(f"{server.url}/")).click_text("More options")
    assert tab.page.get_by_role("spinbutton", name="Longest token, in bytes").input_value() == "8"
    assert (
        tab.fill("Longest token, in bytes", "").page.url == f"{server.url}/?size=500" != with_limit
    )


def test_a_drag_under_mingram_shows_its_own_stops(server, visit, command):
    command("add", PARALLEL / "English.txt", PARALLEL / "Hindi.txt")
    tab = visit(server, "?algorithm=mingram&size=600").grab("Share of Hindi")
    tab.wait_for_frame("cHindi", 70).move_to(0.7).shows("MinGram, 600 slots, 70% Hindi")
    at_70 = {"mix": {"Hindi": 70}, "vocab_size": 600}
    assert (tab.changes(), state(tab)) == (expected(Lab(), algorithm="mingram", **at_70), "exact")
    assert tab.changes() != expected(Lab(), **at_70)
    assert "weight" not in tab.page.url  # It is still in hand, so the server has not been told.


def test_the_javascript_moves_shares_as_python_does(browser):
    draw, cases = random.Random(0), []
    for _ in range(2000):
        names = list("abcdef")[: draw.randint(1, 6)]
        weights = {name: draw.choice([0, 0, 1, draw.random(), 1e-6]) for name in names}
        shares = mix.normalised(weights | {draw.choice(names): 1})
        group = draw.sample(names, draw.choice([1, draw.randint(1, len(names))]))
        locked = [name for name in names if draw.random() < 0.3]
        cases.append((shares, group, draw.choice([0, 1, draw.uniform(-0.1, 1.1)]), locked))
    source = Path(desk.__file__).with_suffix(".js").read_text("utf-8")
    with browser.new_page() as page:
        page.add_script_tag(content=BARS_JS + source + "window.moved = moved", type="module")
        page.wait_for_function("'moved' in window")
        sent = [(mix.percentages(s), group, 100 * to, locked) for s, group, to, locked in cases]
        in_browser = json.loads(page.evaluate(MOVED, json.dumps(sent)))
    for case, percents in zip(cases, in_browser, strict=True):
        assert percents == pytest.approx(mix.percentages(mix.moved(*case)), abs=0.001), case


def test_a_typed_share_a_lock_a_group_and_the_keyboard(server, visit, few):
    tab = visit(server)
    tab.page.get_by_role("slider", name="Share of Thai").focus()  # Its stops keep messages coming.
    tab.fill("Hindi, percent", "30", "Enter").click("Lock Hindi")
    before = mix.with_group_share(few.engine.shares(Recipe(mix={"Code": 70})), ["Hindi"], 0.3)
    languages = list(few.collection.pivots)
    wanted = mix.percentages(mix.moved(before, languages, 0.6, ["Hindi"]))
    shares = tab.drag("Share of All languages", 0.6).settle().shares()
    assert {name: shares[name] for name in wanted} == pytest.approx(wanted, abs=0.006)
    assert (shares["Hindi"], tab.changes()) == (30, expected(few, mix=wanted))

    tab.fill("Code, percent", "90", "Enter").page.keyboard.press("Tab")  # The lock leaves 70.
    assert tab.settle().shares() == shares
    slider = tab.fill("Code, percent", "70").page.get_by_role("slider", name="Share of Code")
    for _ in range(3):
        slider.press("ArrowLeft")
    tab.shows("67% Code").settle().click_text("Equal").page.reload()
    assert tab.settle().changes() == expected(few, mix={"Hindi": 30})
    expect(tab.page.get_by_role("button", name="Lock Hindi")).to_have_attribute(
        "aria-pressed", "true"
    )


def test_a_finger_moves_a_share_and_no_number_is_clipped_on_a_phone(server, visit):
    tab = visit(server, width=390, height=800)
    slider, touch = (
        tab.page.get_by_role("slider", name="Share of Code"),
        tab.page.context.new_cdp_session(tab.page),
    )
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    for kind, part in (
        ("touchStart", 0.7),
        ("touchMove", 0.5),
        ("touchMove", 0.2),
        ("touchEnd", 0),
    ):
        point = {"x": box["x"] + 10 + part * (box["width"] - 20), "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point] * bool(part)})
    assert tab.shows("20% Code").settle().page.url.endswith("?code=20")
    for step in STEPS.values():
        assert (step.title, tab.navigate(step.title).page.evaluate(CLIPPED)) == (step.title, [])


def test_the_desk_shows_the_range_the_levels_and_a_sentence(server, visit, samples):
    comparison = samples.compare(Recipe(mix={"Code": 70}))
    ranges = more_text.ranges(comparison)
    low, high = max(ranges.values(), key=lambda ends: ends[1])
    tab = visit(server).shows(f"{low:+.1%} to {high:+.1%}")
    expect(tab.page.locator(".desk .ahead:visible")).to_have_count(len(ranges))

    assert tab.click("Premium").changes() == expected(samples, "premium", mix={"Code": 70})
    tab.page.get_by_role("button", name="Spanish", exact=True).hover()
    lines = tab.shows("sentence of Spanish").page.locator(".example .tokens")
    sentence = "".join(lines.last.locator("bdi").all_inner_texts()).replace("␣", " ")
    then, now = (len(samples.train(Recipe(mix=m)).encode(sentence)) for m in ({}, {"Code": 70}))
    tab.shows(f"Baseline: {then}").shows(f"Now: {now} (+").click("Thai")
    tab.page.reload()
    title = sentences.highest_and_lowest(comparison.rows(), comparison.baseline.rows(), "premium")
    assert "English" in title
    tab.settle().shows(title).shows("of Thai").click("Change")
    tab.fill("Vocabulary size, exactly", "16000", "Enter")
    supported = more_text.supported_sizes(samples.engine, Recipe(), 16_000)
    lacking = more_text.bytes_to_add(samples.engine, supported, 16_000)
    assert lacking
    tab.shows(sentences.too_little_text(16_000, lacking))


def test_links_carry_the_mix_and_back_goes_one_step(server, visit, open_page, few):
    tab = visit(server).click_text("Temperature").drag("Exponent (temperature 3.3)", 0.5).settle()
    changes = tab.changes()
    tab.navigate("Vocabulary").click("Doubtful", "tab").navigate("Inspect").navigate("Vocabulary")
    home = tab.page.get_by_role("link", name="Mix and size").evaluate("link => link.href")
    other = open_page(home.removeprefix(f"{server.url}/"))
    assert other.changes() == pytest.approx(changes)
    assert other.find("Exponent", "slider").label == "Exponent (temperature 2)"
    doubtful = FINDINGS[Finding.PARTIAL_CHARACTER].label
    tab.shows(doubtful)
    for text in ("Ids and bytes", doubtful, "tokens pushed out", "Pays most"):
        tab.page.go_back()
        tab.settle().shows(text)
    assert tab.changes() == changes
    tab.page.go_back()
    expect(tab.page.get_by_text("Exponent (temperature 3.3)")).to_be_visible()
