"""The Present button, which opens the report on the current recipe over the whole window."""

import streamlit as st

from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import address, jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.views.recipes import Provenance

KEY = "present"
# The keys go to the report, and come back to it after a click on a button around it.
_KEYS = """<script>if (!window.hasPresentKeys) {
  window.hasPresentKeys = true;
  const frame = () => document.querySelector(".st-key-presentation iframe");
  const close = () => document.querySelector(".st-key-present_close button")?.click();
  addEventListener("keydown", ({ key }) => key === "Escape" && close());
  addEventListener("message", ({ source, data }) => {
    if (source === frame()?.contentWindow && data === "close the report") close();
  });
  addEventListener("click", () => setTimeout(() => frame()?.focus()));
}</script>"""


def draw(session: Session) -> None:
    if not address.get(KEY):
        with st.container(key="present_button"):
            why = "Opens the report on this recipe, in steps for a stakeholder."
            start = KEY, ["1"]
            st.button(
                "Present", icon=":material/slideshow:", help=why, on_click=address.put, args=start
            )
        return
    with st.container(key="presentation"):
        tools = st.container(horizontal=True, horizontal_alignment="right", key="present_tools")
        tools.html(_KEYS, unsafe_allow_javascript=True, width="content")
        html = None
        try:
            html = jobs.fresh(
                "present", session.evidence, lambda: session.lab.report(session.candidate())
            )
        except LabError as error:
            widgets.error(error)
        if html:
            st.iframe(html, height="stretch", alt="The report")
            name = Provenance.of(session.candidate()).file("report", "html")
            tools.download_button(
                "Download", html, name, icon=":material/download:", type="tertiary"
            )
        tools.button(
            "Close",
            key="present_close",
            icon=":material/close:",
            type="tertiary",
            on_click=address.put,
            args=(KEY, None),
        )
