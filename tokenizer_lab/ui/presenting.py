"""The Present button, which opens the report on the current recipe over the whole window."""

import streamlit as st

from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import address, jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.views.recipes import Provenance

KEY = "present"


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
            icon=":material/close:",
            type="tertiary",
            on_click=address.put,
            args=(KEY, None),
        )
