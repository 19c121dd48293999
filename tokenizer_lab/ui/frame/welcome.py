"""The home page's offer of real text, and every page's offer to resume the last recipe."""

from functools import partial

import streamlit as st

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.downloading import ntrex
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.corpora import adding
from tokenizer_lab.ui.state import address
from tokenizer_lab.ui.state.controls import Controls
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.corpora.corpus_notes import about_collection
from tokenizer_lab.workspace import fetching, last_recipe
from tokenizer_lab.workspace.intake import Added
from tokenizer_lab.workspace.store import Workspace

_REAL_TEXT = (
    f"Downloads NTREX-128 news in {len(ntrex.USUAL)} languages from GitHub, and adds Python's "
    "standard library as code. These corpora replace the samples."
)


def draw(session: Session) -> None:
    with st.container(key="welcome"):
        if session.lab.collection.is_demonstration or not session.read_only:
            _text_line(session)


def offer_the_last_recipe(session: Session) -> None:
    """Offers to resume where a bare address opened on another recipe, as it does on the samples."""
    engine = session.engine
    corpora = tab().corpora
    if not (address.is_bare() and (last := last_recipe.load(session.lab.workspace, corpora))):
        return
    recipe = Controls.resuming(last, corpora).recipe(engine)
    if engine.key(recipe) == engine.key(session.recipe):
        return
    words = sentences.describe(Candidate(engine, recipe), engine.size_of(recipe))
    with widgets.row():
        st.markdown(f":small[Last applied or saved: {escape_markdown(words)}.]", width="stretch")
        st.button("Go on from there", on_click=session.adopt, args=(recipe,), size="small")


def _text_line(session: Session) -> None:
    """Says what the text is, beside a place to drop more."""
    files = []
    collection = session.lab.collection
    with st.container(horizontal=True, vertical_alignment="center", key="samples_line"):
        if collection.is_demonstration:
            caveat = (
                "The samples are small and model-written. Real effects may be larger or smaller."
            )
            st.markdown(f":orange[:material/science:] :small[{caveat}]", width="stretch")
        else:
            st.caption(about_collection(collection), width="stretch")
        if not session.read_only:
            if collection.is_demonstration and st.button("Fetch real text", help=_REAL_TEXT):
                adding.start(partial(_fetch, session.lab.workspace))
            files = adding.uploader(width=200, **widgets.UNLABELLED)
    if files:
        with st.container(border=True):
            adding.form(session, files)


def _fetch(workspace: Workspace) -> Added:
    news = fetching.fetch_ntrex(workspace, ntrex.USUAL)
    added = list(news.corpora)
    if fetching.STANDARD_LIBRARY not in workspace.settings().corpora:
        added += fetching.fetch_standard_library(workspace, keep_samples=False)
    return news._replace(corpora=added)
