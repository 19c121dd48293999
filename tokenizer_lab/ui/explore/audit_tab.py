"""The Vocabulary page's doubtful tokens, each finding with its cure."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from tokenizer_lab.analysis.audit import Audit, Finding, audit
from tokenizer_lab.analysis.option_costs import changes_against
from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common.provenance import Provenance
from tokenizer_lab.views.explore import audit_words as words


class Cure(NamedTuple):
    """A recipe that removes a finding, and what it does to each corpus's tokens."""

    recipe: Recipe
    changes: dict[str, float]


def draw(session: Session, name: str) -> None:
    def audit_and_notes() -> tuple[Audit, list[str]]:
        candidate = session.candidate(name)
        notes = session.lab.option_costs(candidate)
        recipe = candidate.live_recipe
        if recipe and (applied := words.applied_cures(recipe)):
            notes.insert(0, applied)
        return audit(candidate, with_text=bool(recipe)), notes

    inputs = session.verdict_key, name
    if not (result := jobs.fresh("audit", inputs, audit_and_notes)):
        return
    audited, notes = result
    st.markdown(f"**{escape_markdown(words.summary(audited))}**")
    for note in notes:
        st.markdown(f":small[{escape_markdown(note)}]")
    cures = (
        jobs.fresh("cures", inputs, partial(_cures, session, audited)) if name == CURRENT else {}
    )
    for finding in filter(audited.doubtful, audited.ids):
        about = words.FINDINGS[finding]
        ids = audited.doubtful(finding)
        explanation, token_list = st.container(border=True).columns([2, 3], gap="medium")
        with explanation:
            st.markdown(f"**{len(ids):,} {about.label}**  \n{about.meaning}")
            if cure := (cures or {}).get(finding):
                st.caption(escape_markdown(f"{about.cure} {words.about_cure(cure.changes)}"))
                st.button(about.button, on_click=session.adopt, args=(cure.recipe,))
            else:
                st.caption(about.cure)
        with token_list:
            texts = [readable.visible(readable.spelled(audited.pieces[index])) for index in ids]
            widths = {"id": st.column_config.Column("Id", width=60, pinned=True)}
            height = 213 if len(ids) > 5 else "content"
            widgets.table({"id": ids, "text": texts}, height=height, column_config=widths)
    if records := audited.records():
        downloads.csv(records, "audit", Provenance.of(session.candidate(name)))


def _cures(session: Session, audited: Audit) -> dict[Finding, Cure]:
    cures = {}
    for finding in filter(audited.doubtful, audited.ids):
        if recipe := audited.recipe_without(session.recipe, finding):
            changes = changes_against(session.lab.resolver(recipe), session.candidate())
            cures[finding] = Cure(recipe, changes)
    return cures
