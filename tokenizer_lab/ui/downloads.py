"""The files that pages offer. Each is made from what the page shows, and names its recipe.

A download button of Streamlit's would hand out its file before the server has seen a field that
was still being typed in. So ours is a plain button, whose press arrives with that field. The file
is made once the page is up to date, and a hidden download button is then clicked for the user.
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.views.common.provenance import Provenance
from tokenizer_lab.views.common.text_table import as_csv

File = tuple[str, bytes]  # Its name and its content.
_SLOT = "download_"
_CLICK_ONCE = """<script>(function click() {
  const button = document.querySelector(".st-key-KEY button");
  if (window.KEY) return;
  button ? ((window.KEY = true), button.click()) : setTimeout(click, 50);
})()</script>"""


def button(label: str, make: Callable[[], File], key: str, **more: Any) -> None:
    """Offers the file that `make` gives, but not beside an old result or a preview."""

    def ask() -> None:
        tab().download_wanted = key
        tab().last_drawn = None

    if jobs.shows_unsettled():
        more |= {"disabled": True, "help": "The result on this page is not up to date."}
    st.button(label, key=_SLOT + key, on_click=ask, icon=":material/download:", **more)
    if tab().download_wanted == key and not more.get("disabled"):
        tab().download_wanted = None
        jobs.start(f"{_SLOT}{uuid.uuid4().hex}", make, tied=True)
        st.rerun()


def csv(rows: Sequence[Mapping[Any, Any]], what: str, source: Provenance) -> None:
    """Offers rows as CSV with a `recipe` column. Rows of several tokenizers bring their own."""

    def make() -> File:
        text = as_csv([{**row, "recipe": row.get("recipe", source.words)} for row in rows])
        return source.file(what, "csv"), text.encode("utf-8-sig")

    button("Download CSV", make, what)


def forget_if_passed_over() -> None:
    """Drops a download that still waits when the user goes on, say after an error."""
    state = tab()
    if state.last_drawn not in (None, (state.page, state.controls)):
        state.download_wanted = None
    state.last_drawn = state.page, state.controls


def deliver() -> None:
    """Shows the progress of each file that is being made, and hands over those that are ready."""
    own = jobs.of_tab()
    for slot in [slot for slot in own.started if slot.startswith(_SLOT)]:
        if done := jobs.finished(slot, once=False):
            name, content = done.result
            with st.container(key=f"ready_{slot}"):
                st.download_button(
                    name, content, name, key=slot, on_click=partial(own.forget, slot)
                )
                st.html(_CLICK_ONCE.replace("KEY", slot), unsafe_allow_javascript=True)
