"""The card of a saved candidate or reference."""

from dataclasses import replace
from functools import partial

import streamlit as st

from tokenizer_lab.analysis.by_group import totals
from tokenizer_lab.analysis.cautions import about_text
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.collection import FEW
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.frame import navigation
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.provenance import whole_recipe
from tokenizer_lab.workspace import edits


def in_short(candidate: Candidate) -> str:
    """What a candidate is, in a line. Nothing is trained or loaded for this."""
    if candidate.recipe:
        is_scored = not (candidate.files or candidate.awaits_training)
        size = candidate.scores.vocab_size if is_scored else candidate.size
        return sentences.describe(candidate, size)
    return sentences.steps_taken(candidate.origin) if candidate.origin else "Reference: a file"


def in_full(candidate: Candidate) -> str:
    shares = candidate.shares
    collection = candidate.engine.collection
    if len(shares) > FEW and collection.corpora and (groups := collection.shown_groups):
        shares = totals(shares, groups)
    parts = whole_recipe(candidate.recipe, shares) if candidate.recipe else {}
    return "  \n".join(f"**{heading}:** {escape_markdown(text)}" for heading, text in parts.items())


def card(session: Session, name: str) -> None:
    entry = session.settings.saved[name]
    candidate = None
    try:
        candidate = session.candidate(name) if entry.path or not entry.model else None
        if candidate and not entry.model:
            about = in_short(candidate)
        else:
            about = f"Reference: {entry.model}"
    except LabError as error:
        about = str(error)
    badges = " :blue-badge[Baseline]" if name == session.settings.baseline else ""
    if not entry.path and not entry.model:
        badges += " :gray-badge[Not stored: it follows the current text]"
    with st.container(border=True, gap="xsmall"):
        with widgets.row():
            st.markdown(
                f"**{escape_markdown(name)}**{badges}  \n:small[{escape_markdown(about)}]",
                width="stretch",
            )
            if candidate and (recipe := candidate.live_recipe):
                load = partial(session.adopt, recipe)
                meaning = "Sets the controls to this recipe."
                st.button("Load", key=f"load_{name}", on_click=load, help=meaning)
            navigation.link("decide", "Verdict and report", judge=name)
            if candidate or entry.model:
                save_forms.export_button(session, name, f"export_{name}", "Export")
            if not session.read_only:
                _actions(session, name, candidate)
        if candidate and candidate.recipe:
            st.caption(in_full(candidate))
            widgets.warnings(caution_sentences([*candidate.cautions, *about_text(candidate)], "It"))


def _actions(session: Session, name: str, candidate: Candidate | None) -> None:
    pinned = name == session.settings.baseline
    saver = session.lab.saver
    if st.button("Unpin" if pinned else "Pin as baseline", key=f"pin_{name}"):
        if pinned:
            session.save(lambda now: replace(now, baseline=None))
        else:
            save_forms.pin(session, name)
    with st.popover("More", key=f"more_{name}_{session.version}"):
        if candidate and candidate.live_recipe:
            save_forms.mix_file_button(session, candidate, f"mix_{name}", "Download its mix.csv")
        about = "If retraining changes the tokenizer, the old one is kept too, with its scores."
        label = "Retrain on the current text"
        if name in session.settings.recipes and st.button(label, key=f"retrain_{name}", help=about):
            jobs.start("saving", lambda: sentences.about_retraining(name, saver.retrain(name)))
        new = st.text_input("New name", name, key=f"name_{name}").strip()
        if st.button("Rename", key=f"rename_{name}"):
            session.save(lambda now: edits.rename_tokenizer(now, name, new))
        after = "Verdicts are against equal shares again." if pinned else ""
        if pinned:
            st.caption("Deleting this tokenizer unpins the baseline, which changes every verdict.")
        if st.button("Delete", key=f"delete_{name}", icon=":material/delete:"):
            session.save(lambda now: edits.remove_tokenizer(now, name), f"Deleted {name}. {after}")
