"""The buttons that search for a mix or a size, and apply what they find."""

from dataclasses import replace
from functools import partial

import streamlit as st

from tokenizer_lab.decision import optimiser
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.ui import jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import searches

GOALS = {
    "cost": "Lowest traffic cost within the gates",
    "fairness": "Fairest across parallel languages",
}


def draw(session: Session) -> None:
    lab, recipe = session.lab, session.recipe

    def best_mix() -> tuple[Recipe | None, str]:
        found = optimiser.optimise(lab.engine, lab.policy, recipe, goal)
        summary = f"{searches.about_optimum(found, lab.policy)} ({found.retrains} retrains)"
        return found.recipe if found.found else None, summary

    def smallest() -> tuple[Recipe | None, str]:
        found = optimiser.smallest_size(lab.engine, lab.policy, recipe)
        sized = replace(recipe, vocab_size=found.size) if found.size else None
        return sized, searches.about_smallest(found)

    with widgets.row():
        search = st.button("Find the best mix", type="primary", icon=":material/tune:")
        cancel = partial(jobs.board().forget, "search")
        goal = widgets.choose(
            "Goal", list(GOALS), "goal", format_func=GOALS.get, on_change=cancel, width=320
        )
        shrink = st.button(
            "Find the smallest vocabulary",
            help="That passes the gates on tokens, against the baseline as it is now.",
        )
    if search or shrink:
        jobs.start("search", best_mix if search else smallest, tied=True)
    state = st.session_state
    if done := jobs.finished("search"):
        answer, summary = done.result
        if answer:
            session.adopt(answer)
            summary = f"Applied to the controls. {summary}"
        state.search_summary = state.controls, session.version, answer, summary
        st.rerun()
    controls, version, answer, summary = state.get("search_summary", (None,) * 4)
    with st.container():
        if (controls, version) == (session.controls, session.version):
            (st.success if answer else st.warning)(literal(summary))
