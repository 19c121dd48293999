"""The dashboard on the samples, in Chromium: one slider move, and five viewers at once."""

import math
import random
import statistics
import sys
import time
from pathlib import Path

import psutil

from benchmarks.sets import Sets, against, note
from tests.browser.driver import Tab, find_chromium, launched, serving
from tokenizer_lab import Lab, LabError, Recipe

VIEWERS, SECONDS = 5, 120
# From the release to the first frame in which the main chart has other bars.
WATCH = """() => {
    const bars = () => {
        const plot = document.querySelector('.st-key-changes .js-plotly-plot');
        return plot?.querySelector('.bars .point path') && JSON.stringify(plot._fullData[0].x);
    };
    const before = bars();
    window.took = null;
    document.addEventListener('pointerup', () => {
        const began = performance.now();
        const look = () => bars() && bars() !== before
            ? window.took = performance.now() - began : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true});
}"""


def redraw_ms(tab: Tab) -> float:
    times = []
    for percent in range(10, 68, 5):
        tab.page.wait_for_timeout(1200)
        tab.page.evaluate(WATCH)
        tab.drag("Share of code", percent / 100)
        times.append(tab.page.wait_for_function("window.took", polling=100).json_value())
    return statistics.median(times[1:])


def main(sets: Sets) -> None:
    if not find_chromium():
        raise LabError("This part needs Chromium. Put it on PATH, or name it in CHROMIUM.")
    bare = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))]
    bare += ["--browser.gatherUsageStats=false", "--server.address=localhost", "--server.port"]
    with launched() as browser:
        with serving(sets.scratch / "bare", command=bare) as server:
            tab = Tab(browser, server.url).go("")
            least = redraw_ms(tab)
            tab.page.close()
        with serving(sets.scratch / "served") as server:
            process, tabs = psutil.Process(server.process.pid), [Tab(browser, server.url).go("")]
            ours = redraw_ms(tabs[0])
            against(
                f"slider to chart ({ours:.0f} ms ÷ {least:.0f} ms)",
                ours / least,
                "≤ 2.5×",
                ours <= 2.5 * least,
                ".2f",
            )
            memory = [process.memory_info().rss / 1e6]
            against("the server's memory, MB", memory[0], "< 600", memory[0] < 600, ".0f")

            tabs += [Tab(browser, server.url).go("") for _ in range(VIEWERS - 1)]
            chance, end = random.Random(0), time.monotonic() + SECONDS
            while time.monotonic() < end:
                for tab in tabs:
                    tab.drag(
                        chance.choice(["Share of code", "Share of code", "Vocabulary size"]),
                        chance.random(),
                    )
                memory.append(process.memory_info().rss / 1e6)
            lab = Lab(workspace=sets.scratch / "expected")
            right = sum(is_right(tab.settle(), lab) for tab in tabs)
            moves = VIEWERS * (len(memory) - 1)
            against(
                f"viewers with the right chart after {moves} moves",
                right,
                f"{VIEWERS}",
                right == VIEWERS,
                "d",
            )
            note("the server's memory half-way, MB", memory[len(memory) // 2], "", ".0f")
            against(
                "the server's memory at most, MB", max(memory), "< 600", max(memory) < 600, ".0f"
            )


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
