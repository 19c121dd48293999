"""The report's options, and the Present button, which opens it over the whole window."""

from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.decision.evidence import (
    LONGEST_SENTENCE,
    LONGEST_TITLE,
    MOST_FEATURED,
    ReportOptions,
)
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.explore import desk
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.views.common.provenance import Provenance

KEY = "present"
# Escape closes the report. After a click outside it, the report gets the keyboard's focus back.
_KEYBOARD_SCRIPT = """<script>if (!window.hasPresentKeys) {
  window.hasPresentKeys = true;
  const frame = () => document.querySelector(".st-key-presentation iframe");
  const close = () => document.querySelector(".st-key-present_close button")?.click();
  const hasOpenForm = () => document.querySelector("[data-testid=stPopoverBody]");
  addEventListener("keydown", ({ key }) => key === "Escape" && !hasOpenForm() && close(), true);
  addEventListener("message", ({ source, data }) => {
    if (source === frame()?.contentWindow && data === "close the report") close();
  });
  addEventListener("click", ({ target }) => {
    const isInAForm = target.closest("[data-testid^=stPopover], [role=listbox]");
    if (!isInAForm) setTimeout(() => frame()?.focus());
  });
}</script>"""


def options(session: Session) -> ReportOptions:
    """What the user has chosen for the report. It is kept in the address of every page."""
    featured = [
        name for name in address.get("featured") or () if name in session.engine.collection.corpora
    ]
    return ReportOptions(
        title=address.get_text("title")[:LONGEST_TITLE],
        featured=tuple(featured[:MOST_FEATURED]),
        sentence=desk.own_sentence(),
        locked=session.controls.locked,
    )


def offer_options(session: Session, label: str, **look: Any) -> None:
    with st.popover(label, icon=":material/edit:", key="report_options", **look):
        st.text_input("Title", max_chars=LONGEST_TITLE, **address.text("title", ""))
        st.multiselect(
            "Languages to feature",
            max_selections=MOST_FEATURED,
            placeholder="Those that gain and lose most",
            **address.choices("featured", list(session.engine.collection.corpora), []),
        )
        st.text_input(
            "A sentence of your own, to show in tokens",
            max_chars=LONGEST_SENTENCE,
            **address.text("sentence", ""),
        )


def draw(session: Session) -> None:
    if not address.get(KEY):
        with st.container(key="present_button"):
            why = "Opens this recipe's report as slides that you can show to a stakeholder."
            start = KEY, ["1"]
            st.button(
                "Present", icon=":material/slideshow:", help=why, on_click=address.put, args=start
            )
        return
    with st.container(key="presentation"):
        tools = st.container(horizontal=True, horizontal_alignment="right", key="present_tools")
        tools.html(_KEYBOARD_SCRIPT, unsafe_allow_javascript=True, width="content")
        with tools:
            offer_options(session, "Customise", type="tertiary")
        html = None
        try:
            chosen = options(session)
            make = partial(session.lab.report, session.candidate(), chosen)
            html = jobs.fresh("present", (session.verdict_key, chosen), make)
        except LabError as error:
            widgets.error(error)
        if html:
            st.iframe(html, height="stretch", alt="The report")
            name = Provenance.of(session.candidate()).file("report", "html")
            with tools:
                downloads.button("Download", lambda: (name, html.encode()), KEY, type="tertiary")
        tools.button(
            "Close",
            key="present_close",
            icon=":material/close:",
            type="tertiary",
            on_click=address.put,
            args=(KEY, None),
        )
