"""The Vocabulary page's doubtful tokens, each finding with its cure."""

import streamlit as st

from tokenizer_lab.analysis.audit import Audit, audit
from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.ui import downloads, jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.tab import tab
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import audit as words
from tokenizer_lab.views.conventions import LABELS
from tokenizer_lab.views.recipes import Provenance


def draw(session: Session, name: str) -> None:
    def find() -> tuple[Audit, list[str]]:
        candidate = session.candidate(name)
        costs, recipe = session.lab.option_costs(candidate), candidate.live_recipe
        return audit(candidate, with_text=bool(recipe)), costs

    if not (result := jobs.fresh("audit", (session.evidence, name), find)):
        return
    found, costs = result
    st.markdown(f"**{literal(words.summary(found))}**")
    for cost in costs:
        st.markdown(f":small[{literal(cost)}]")
    for finding in filter(found.ids.get, found.ids):
        about, ids = words.FINDINGS[finding], found.ids[finding]
        told, listed = st.container(border=True).columns([2, 3], gap="medium")
        with told:
            st.markdown(f"**{len(ids):,} {about.label}**  \n{about.meaning}")
            st.caption(about.cure)
            if about.option and name == CURRENT and (value := found.cure(about.option)):
                _cure_button(session, about.option, value)
        with listed:
            texts = [readable.visible(readable.spelled(found.pieces[index])) for index in ids]
            widths = {"id": st.column_config.Column("Id", width=60, pinned=True)}
            height = 213 if len(ids) > 5 else "content"
            widgets.table({"id": ids, "text": texts}, height=height, column_config=widths)
    if records := found.records():
        downloads.csv(records, "audit", Provenance.of(session.candidate(name)))


def _cure_button(session: Session, option: str, value: float) -> None:
    def apply() -> None:
        tab().controls = session.controls.with_option(option, value)

    if session.recipe.options.get(option) != value and option not in session.recipe.traits.lacks:
        label = LABELS[option] if value is True else f"{LABELS[option]}: {value}"
        st.button(f"Apply “{label}”", on_click=apply)
