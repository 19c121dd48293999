"""Real text in one click: from the Hub, from NTREX, and from Python's own library."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.downloading import datasets, ntrex
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.views.corpora.corpus_notes import about_bibles, about_fetch
from tokenizer_lab.workspace import fetching
from tokenizer_lab.workspace.intake import Added
from tokenizer_lab.workspace.store import Workspace


def draw(workspace: Workspace) -> None:
    hub, small = st.columns(2, gap="large")
    with hub:
        _from_the_hub(workspace)
    with small:
        _small_sets(workspace)


def _from_the_hub(workspace: Workspace) -> None:
    def fetch(sources: Callable[[], list[datasets.Dataset]], *, as_is: bool = False) -> None:
        def work() -> Added:
            fetched = fetching.fetch_datasets(workspace, sources(), megabytes, as_is=as_is)
            return Added(list(fetched.notes), notes=about_fetch(fetched))

        jobs.start("adding", work)

    st.markdown("**To train on**, from the Hugging Face Hub")
    languages = st.multiselect(
        "FineWeb: web pages in each language",
        datasets.fineweb_languages(),
        ["English", "Hindi", "Swahili"],
        accept_new_options=True,
        select_all=False,
        help="For any other language, type its subset's name, like hat\\_Latn.",
    )
    with suppress(LabError):  # A name that is wrong is reported by the fetch.
        widgets.warnings(about_bibles(map(datasets.fineweb, languages)))
    with widgets.row("bottom"):
        most = limits.FETCH_BYTES // limits.MB
        megabytes = st.number_input("MB each", 1, most, datasets.MEGABYTES, 10, width=130)
        if st.button("Fetch the languages", type="primary", disabled=not languages):
            fetch(lambda: list(map(datasets.fineweb, languages)))
        if st.button("Fetch code", help=datasets.CODE.about):
            fetch(lambda: [datasets.CODE])
    with st.form("dataset", border=False), widgets.row("bottom"):
        address = st.text_input(
            "Or any dataset's file", placeholder="hf://datasets/OWNER/NAME/FILE"
        )
        column = st.text_input(widgets.TEXT_COLUMNS, placeholder="Auto-detect", width=130)
        as_is = st.checkbox(widgets.AS_IS)
        if st.form_submit_button("Fetch the file"):
            columns = tuple(filter(None, [column.strip()]))
            fetch(lambda: [datasets.at(address, columns)], as_is=as_is)
    st.caption(
        "A fetch takes text from all over a dataset's file, not only from its start. The text "
        "replaces the samples. FineWeb is by Hugging Face, under ODC-By 1.0. For a language "
        "that NTREX-128 (below) covers, the lab also fetches NTREX's news, and scores on that news."
    )


def _small_sets(workspace: Workspace) -> None:
    def fetch_ntrex() -> Added:
        added = fetching.fetch_ntrex(workspace, chosen)
        return added._replace(
            notes=[] if added.corpora else ["The workspace already has this text."]
        )

    st.markdown("**Smaller sets**, for a quick look")
    label = "NTREX-128: the same news in 128 languages"
    chosen = st.multiselect(label, ntrex.usable(), ntrex.USUAL, wrap=True)
    with widgets.row():
        if st.button(
            "Download from GitHub", disabled=not chosen, help="NTREX replaces the samples."
        ):
            jobs.start("adding", fetch_ntrex)
        if st.button("Add Python's standard library", help="Real code, with no download."):
            library = partial(fetching.fetch_standard_library, workspace, keep_samples=True)
            jobs.start("adding", lambda: Added(library()))
    st.caption(f"{ntrex.CREDIT} {ready_corpora.STANDARD_LIBRARY_CREDIT}")
