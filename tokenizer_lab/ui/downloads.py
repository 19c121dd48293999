"""The files that pages offer. Each is made from what the page shows, and names its recipe.

Streamlit's download button would hand out its file before the server has seen the text of a field
that is still being typed in. So we draw a plain button, whose press arrives together with that
text. The file is made once the page is up to date, and a script then clicks a hidden download
button for the user.
"""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.tab import Delivery, tab
from tokenizer_lab.views.common.provenance import Provenance
from tokenizer_lab.views.common.text_table import as_csv

File = tuple[str, bytes]  # Its name and its content.
# Streamlit deletes a file once its button is gone, and the browser may be slow to fetch the file.
OFFERED_SECONDS = 60
_SLOT_PREFIX = "download_"
_CLICK_ONCE = """<script>(function click() {
  const button = document.querySelector(".st-key-KEY button");
  if (window.KEY) return;
  button ? ((window.KEY = true), button.click()) : setTimeout(click, 50);
})()</script>"""


def button(label: str, make: Callable[[], File], key: str, **arguments: Any) -> None:
    """Offers the file that `make` gives, unless the page shows an old result or a preview."""

    def ask() -> None:
        tab().download_wanted = key
        tab().last_drawn = None

    if jobs.shows_unsettled():
        arguments |= {"disabled": True, "help": "The result on this page is not up to date."}
    st.button(label, key=_SLOT_PREFIX + key, on_click=ask, icon=":material/download:", **arguments)
    if tab().download_wanted == key and not arguments.get("disabled"):
        tab().download_wanted = None
        jobs.start(f"{_SLOT_PREFIX}{uuid.uuid4().hex}", make, tied=True)
        st.rerun()


def csv(rows: Sequence[Mapping[Any, Any]], what: str, source: Provenance) -> None:
    """Offers rows as CSV with a `recipe` column, which `source` fills where a row has none."""

    def make() -> File:
        text = as_csv([{**row, "recipe": row.get("recipe", source.words)} for row in rows])
        return source.file(what, "csv"), text.encode("utf-8-sig")

    button("Download CSV", make, what)


def drop_stale_request() -> None:
    """Drops a download that is still waiting once the user changes the page or the controls."""
    state = tab()
    if state.last_drawn not in (None, (state.page, state.controls)):
        state.download_wanted = None
    state.last_drawn = state.page, state.controls


def deliver() -> None:
    """Shows the progress of each file that is being made, and hands over those that are ready."""
    state = tab()
    now = time.monotonic()
    for slot in [slot for slot in jobs.of_tab().started if slot.startswith(_SLOT_PREFIX)]:
        if done := jobs.finished(slot):
            name, content = done.result
            state.deliveries[slot] = Delivery(name, content, until=now + OFFERED_SECONDS)
    state.deliveries = {slot: each for slot, each in state.deliveries.items() if each.until > now}
    for slot, (name, content, _) in state.deliveries.items():
        with st.container(key=f"ready_{slot}"):
            st.download_button(name, content, name, key=slot, on_click="ignore")
            st.html(_CLICK_ONCE.replace("KEY", slot), unsafe_allow_javascript=True)
