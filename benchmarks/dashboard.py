"""The dashboard in Chromium: a drag and a release against a bare page, and five viewers at once."""

import math
import random
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import psutil

from benchmarks.sets import Sets, against, note
from benchmarks.speed import within
from tests.browser.driver import Server, Tab, find_chromium, launched, serving
from tokenizer_lab import Lab, LabError, Recipe

VIEWERS = 5
SECONDS = 600
PERCENTS = range(12, 68, 5)
# From a pointer's event until a frame has been drawn in which `shown` gives something new.
WATCH = """([kind, shown]) => {
    const bars = eval(shown), before = bars();
    window.took = null;
    document.addEventListener(kind, (event) => {
        const done = () => window.took = performance.now() - event.timeStamp;
        const look = () => bars() && bars() !== before
            ? setTimeout(done) : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, {once: true, capture: true});
}"""
PLOTLY_BARS = """() => {
    const plot = document.querySelector('.st-key-changes .js-plotly-plot');
    return plot?.querySelector('.bars .point path') && JSON.stringify(plot._fullData[0].x);
}"""
DESK_BARS = """() => [...document.querySelectorAll('%s output')].map(o => o.dataset.value).join()"""


def timed(tab: Tab, event: str, shown: str, action: Callable[[], object]) -> float:
    tab.page.evaluate(WATCH, [event, shown])
    action()
    return tab.page.wait_for_function("window.took", polling=100).json_value()


def release_ms(tab: Tab, shown: str) -> float:
    times = []
    for percent in PERCENTS:
        tab.page.wait_for_timeout(1200)
        tab.grab("Share of code").move_to(percent / 100).page.wait_for_timeout(200)
        if tab.page.locator(".desk.exact").count():  # On a stop, the release needs no retrain.
            tab.page.mouse.up()
        else:
            times.append(timed(tab, "pointerup", shown, tab.page.mouse.up))
    return statistics.median(times[1:])


def move_ms(tab: Tab) -> float:
    began = time.monotonic()
    tab.grab("Share of code").wait_for_frames("cCode", 101)
    note("  from the grab until every stop is there", time.monotonic() - began, "s", ".1f")
    moves = (partial(tab.move_to, percent / 100, steps=1) for percent in PERCENTS)
    times = [timed(tab, "pointermove", DESK_BARS % ".desk", move) for move in moves]
    tab.page.mouse.up()
    return statistics.median(times)


def report(what: str, ours: float, least: float, most: float) -> None:
    label = f"{what} ({ours:.0f} ms ÷ {least:.0f} ms)"
    against(label, ours / least, f"≤ {most}×", ours <= most * least, ".2f")


def bare_server(sets: Sets, page: str) -> AbstractContextManager[Server]:
    bare = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name(page))]
    bare += ["--browser.gatherUsageStats=false", "--server.address=localhost", "--server.port"]
    return serving(sets.scratch / "bare", command=bare)


def main(sets: Sets) -> None:
    if not find_chromium():
        raise LabError("This part needs Chromium. Put it on PATH, or name it in CHROMIUM.")
    with launched() as browser:
        with bare_server(sets, "bare_page.py") as server:
            tab = Tab(browser, server.url).go("")
            least = release_ms(tab, PLOTLY_BARS)
            tab.page.close()
        with serving(sets.workspace(sets.large())) as server:
            tab = Tab(browser, server.url).go("")
            report("pointer move to bars, large set", move_ms(tab), least, 0.3)
            tab.page.close()
        with serving(sets.scratch / "algorithms") as server:
            releases(partial(Tab, browser, server.url))
        with serving(sets.scratch / "served") as server:
            process = psutil.Process(server.process.pid)
            tabs = [Tab(browser, server.url).go("")]
            report("pointer move to bars, samples", move_ms(tabs[0]), least, 0.3)
            tabs[0].drag("Share of code", 0.7).settle()
            exact = release_ms(tabs[0], DESK_BARS % ".desk.exact")
            report("release to the exact result, samples", exact, least, 1.5)
            idle = process.memory_info().rss / 1e6
            against("the server's memory, MB", idle, "< 600", idle < 600, ".0f")

            alone = max(while_dragging(tabs, process, SECONDS / VIEWERS / 2))
            tabs += [Tab(browser, server.url).go("") for _ in range(VIEWERS - 1)]
            memory = while_dragging(tabs, process, SECONDS)
            lab = Lab(workspace=sets.scratch / "expected")
            right = sum(is_right(tab.settle(), lab) for tab in tabs)
            moves = VIEWERS * len(memory)
            against(
                f"viewers with the right chart after {moves} moves",
                right,
                f"{VIEWERS}",
                right == VIEWERS,
                "d",
            )
            most = max(memory)
            half = len(memory) // 2
            within("the server's peak against one viewer's, MB", most, alone, 1.4)
            within(
                "its later half against the earlier", max(memory[half:]), max(memory[:half]), 1.05
            )


def while_dragging(tabs: list[Tab], server: psutil.Process, seconds: float) -> list[float]:
    """The server's megabytes after each round of moves."""
    chance = random.Random(0)
    end = time.monotonic() + seconds
    memory = []
    while time.monotonic() < end:
        for tab in tabs:
            label = chance.choice(["Share of code", "Share of code", "Vocabulary size"])
            tab.drag(label, chance.random())
        memory.append(server.memory_info().rss / 1e6)
    return memory


def releases(new_tab: Callable[[], Tab]) -> None:
    times = {}
    for name in ("bpe", "mingram", "wordpiece", "superbpe"):
        tab = new_tab().go(f"?algorithm={name}")
        tab.drag("Share of code", 0.7).settle()
        times[name] = release_ms(tab, DESK_BARS % ".desk.exact")
        report(f"release to the exact result: {name} against bpe", times[name], times["bpe"], 3)
        tab.page.close()


def is_right(tab: Tab, lab: Lab) -> bool:
    size, code = (
        int(
            tab.page.get_by_role("slider", name=label)
            .get_attribute("aria-valuetext")
            .strip("%")
            .replace(",", "")
        )
        for label in ("Vocabulary size", "Share of code")
    )
    table = lab.score(Recipe(vocab_size=size, mix={"Code": code}), baseline=Recipe(vocab_size=size))
    shown = tab.changes()
    return all(
        math.isclose(shown[row.corpus], row.change, abs_tol=1e-9) for row in table.itertuples()
    )
