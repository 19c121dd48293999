"""The pages, as one path from corpora to an export. Every link carries the controls."""

from typing import Any, NamedTuple

import streamlit as st

from tokenizer_lab.reading.ready_corpora import DASHBOARD
from tokenizer_lab.ui.state import address


class PageEntry(NamedTuple):
    title: str
    invitation: str  # The text of the "Next" link that leads to this page.


PAGES = {
    "1 Bring text": {"corpora": PageEntry("Corpora", "Bring more text")},
    "2 Explore": {
        "explore": PageEntry("Mix and size", "Move the mix and the size"),
        "inspect": PageEntry("Inspect", "See how the text itself splits"),
        "vocabulary": PageEntry("Vocabulary", "See who holds the slots"),
        "compare": PageEntry("Compare", "Compare mixes, algorithms and public tokenizers"),
    },
    "3 Decide": {
        "tradeoffs": PageEntry("Trade-offs", "Find the trade-off"),
        "probe": PageEntry("Probe", "See what it does to a model"),
        "decide": PageEntry("Verdict", "Set traffic and gates, and get a verdict"),
    },
    "4 Ship": {
        "candidates": PageEntry("Save and export", "Save the recipe, and export its tokenizer"),
        "adapt": PageEntry("Adapt", "Adapt the tokenizer of a model that you have"),
    },
}
STEPS = {name: step for steps in PAGES.values() for name, step in steps.items()}
HOME = "explore"


def route() -> tuple[str, Any]:
    """The page that the address names, and its script."""
    # Home is listed twice. A link to the default page has no path, so in a new tab it would open
    # the page that the link stands on. Links therefore go to the second entry.
    bare = st.Page(_script(HOME), title=STEPS[HOME].title, url_path="home", default=True)
    page = st.navigation([bare, *map(_page, STEPS)], position="hidden")
    return page.url_path or HOME, page


def draw() -> None:
    with st.container(horizontal=True, key="path", gap="small"):
        for stage, steps in PAGES.items():
            with st.container(horizontal=True, gap=None, width="content", key=f"stage_{stage[0]}"):
                for name, step in steps.items():
                    st.page_link(_page(name), label=step.title, query_params=address.query(name))


def css(current: str) -> str:
    """The CSS that puts each stage's name above its links, and marks the current page."""
    names = "".join(f'.st-key-stage_{s[0]}::before {{ content: "{s}"; }}' for s in PAGES)
    here = f'.st-key-path a:is([href="{current}"], [href^="{current}?"])'
    return f"{names}{here} {{ box-shadow: inset 0 -2px #4f8fe6; background: #8c96a526; }}"


def link(page: str, label: str, **view: str) -> None:
    """Draws a link to a page. `view` sets what that page shows."""
    query = address.query(page) | {key: [value] for key, value in view.items()}
    arrow: Any = {"icon": ":material/arrow_forward:", "icon_position": "right"}
    st.page_link(_page(page), label=label, query_params=query, **arrow)


def next_step(current: str) -> None:
    names = list(STEPS)
    following = [*names, "decide"][names.index(current) + 1]  # What was adapted needs a verdict.
    with st.container(key="next_step"):
        link(following, f"**Next:** {STEPS[following].invitation}")


def _page(name: str) -> Any:
    return st.Page(_script(name), title=STEPS[name].title, url_path=name)


def _script(name: str) -> Any:
    return DASHBOARD / "pages" / f"{name}.py"
