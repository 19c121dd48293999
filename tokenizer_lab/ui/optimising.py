"""The buttons that search for a mix or a size, and apply what they find."""

from dataclasses import replace

import streamlit as st

from tokenizer_lab.decision import optimiser
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.ui import jobs
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal

GOALS = {
    "cost": "Lowest traffic cost within the gates",
    "fairness": "Fairest across parallel languages",
}


def draw(session: Session) -> None:
    lab, recipe = session.lab, session.recipe

    def best_mix() -> tuple[Recipe | None, str]:
        found = optimiser.optimise(lab.engine, lab.policy, recipe, goal)
        return found.recipe if found.found else None, f"{found.summary} ({found.retrains} retrains)"

    def smallest() -> tuple[Recipe | None, str]:
        size, summary = optimiser.smallest_size(lab.engine, lab.policy, recipe)
        return replace(recipe, vocab_size=size) if size else None, summary

    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.button("Find the best mix", type="primary", icon=":material/tune:")
        goal = st.selectbox(
            "Goal",
            list(GOALS),
            format_func=GOALS.__getitem__,
            key="goal",
            persist_state="session",
            label_visibility="collapsed",
            width=320,
        )
        shrink = st.button(
            "Find the smallest vocabulary",
            help="That passes the gates on tokens, against the baseline as it is now.",
        )
    if search or shrink:
        jobs.start("search", best_mix if search else smallest)
    if job := jobs.finished("search"):
        answer, summary = job.result
        jobs.forget("search")
        if answer:
            session.adopt(answer)
        st.session_state.search_summary = (
            st.session_state.controls,
            session.version,
            bool(answer),
            summary,
        )
        st.rerun()
    controls, version, applied, summary = st.session_state.get("search_summary", (None,) * 4)
    with st.container():
        if (controls, version) == (session.controls, session.version):
            (st.success if applied else st.warning)(
                literal("Applied to the controls. " * applied + summary)
            )
