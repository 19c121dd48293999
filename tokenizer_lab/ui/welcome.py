"""What the home page offers a newcomer: real text, and the mix of last time."""

from functools import partial

import streamlit as st

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.reading import catalogue, ntrex
from tokenizer_lab.reading.formats import Reading
from tokenizer_lab.reading.sniffing import sniff
from tokenizer_lab.ui import address, jobs, navigation, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import sentences
from tokenizer_lab.workspace import fetching, intake, last_recipe
from tokenizer_lab.workspace.store import Workspace

_REAL_TEXT = (
    f"Downloads NTREX-128 news in {len(ntrex.USUAL)} languages from GitHub, and adds Python's "
    "standard library as code. They take the samples' place."
)


def draw(session: Session) -> None:
    with st.container(key="welcome"):
        if address.is_bare():
            _offer_the_last_mix(session)
        if session.lab.collection.is_demonstration:
            _about_the_samples(session)
        if "welcome" in jobs.board().started:
            _show_adding()


def _offer_the_last_mix(session: Session) -> None:
    engine = session.engine
    if not (recipe := last_recipe.load(session.lab.workspace)):
        return
    try:
        if engine.key(recipe) == engine.key(session.recipe):
            return
    except LabError:  # Its corpora are gone.
        return
    words = sentences.describe(recipe, engine.shares(recipe), engine.size_of(recipe))
    with widgets.row():
        st.markdown(f":small[Last applied or saved: {literal(words)}.]", width="stretch")
        st.button("Go on from there", on_click=session.adopt, args=(recipe,), size="small")


def _about_the_samples(session: Session) -> None:
    workspace, key = session.lab.workspace, f"dropped_{session.stamp}"

    def add_dropped() -> None:
        if files := [(file.name, file.getvalue()) for file in st.session_state[key]]:
            jobs.start("welcome", partial(_add, workspace, files))

    with st.container(horizontal=True, vertical_alignment="center", key="samples_line"):
        said = (
            "The samples are small and model-written, and overstate what a mix does to real text."
        )
        st.markdown(f":orange[:material/science:] :small[{said}]", width="stretch")
        if not session.read_only:
            if st.button("Fetch real text", help=_REAL_TEXT):
                jobs.start("welcome", partial(_fetch, workspace))
            st.file_uploader(
                "Your own text",
                accept_multiple_files=True,
                key=key,
                on_change=add_dropped,
                label_visibility="collapsed",
                width=200,
            )


def _show_adding() -> None:
    if done := jobs.finished("welcome"):
        widgets.finish(f"Added {listing(done.result, 5)}.")
    if jobs.board().started["welcome"].state.error:
        navigation.link("corpora", "Add text on the Corpora page, which has those settings")


def _fetch(workspace: Workspace) -> list[str]:
    added = fetching.fetch_ntrex(workspace, ntrex.USUAL)
    if fetching.STANDARD_LIBRARY not in workspace.settings().corpora:
        added += fetching.fetch_standard_library(workspace, keep_samples=False)
    return added


def _add(workspace: Workspace, files: list[tuple[str, bytes]]) -> list[str]:
    """Several files take the samples' place. One alone has nothing to be mixed with but them."""
    names = catalogue.default_names([file_name for file_name, _ in files])
    uploads = [
        intake.Upload(file_name, content, name, sniff(content, file_name, Reading()).kind)
        for (file_name, content), name in zip(files, names, strict=True)
    ]
    return intake.add_uploads(workspace, uploads, keep_samples=len(files) == 1)
