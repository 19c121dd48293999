"""From a key to its tokens on the Inspect page, against a bare page that only echoes the text."""

import statistics
from functools import partial

from benchmarks.dashboard import bare_server, report, timed
from benchmarks.sets import Sets
from tests.browser.driver import Tab, launched, serving
from tokenizer_lab import Lab

KEYS = "thequickbrownfoxjumpsoverthelazydog"
TEXT_OF = "() => document.querySelector('%s')?.textContent"


def key_ms(tab: Tab, selector: str) -> float:
    tab.page.get_by_label("Text", exact=True).click()
    times = []
    for key in KEYS:
        press = partial(tab.page.keyboard.press, key)
        times.append(timed(tab, "keydown", TEXT_OF % selector, press))
    return statistics.median(times[1:])


def main(sets: Sets) -> None:
    workspace = sets.workspace(sets.small())
    lab = Lab(workspace=workspace)
    public = [lab.saver.add(lab.resolver(name)) for name in sets.public]
    chosen = ["Current recipe", "Equal shares", *public]
    link = "inspect?size=32000&code=50" + "".join(f"&tokenizer={name}" for name in chosen)
    with launched() as browser:
        with bare_server(sets, "bare_typing.py") as server:
            least = key_ms(Tab(browser, server.url).go(""), ".stText")
        with serving(workspace) as server:
            ours = key_ms(Tab(browser, server.url).go(link), ".typing .results")
    report(f"a key to its tokens, with {len(chosen)} tokenizers", ours, least, 1.5)
