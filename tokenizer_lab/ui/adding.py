"""The ways to add a corpus: files, pasted text, and real text in one click."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from tokenizer_lab import progress
from tokenizer_lab.corpus import catalogue, ntrex
from tokenizer_lab.corpus.decoding import ENCODINGS
from tokenizer_lab.corpus.model import KINDS
from tokenizer_lab.corpus.sniffing import Sniffed, sniff
from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.ui import jobs, widgets
from tokenizer_lab.ui.widgets import finish, literal
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.intake import Upload
from tokenizer_lab.workspace.store import Workspace

Outcome = tuple[list[str], list[str]]  # The names added, and a message for each file refused.


def draw(workspace: Workspace) -> None:
    # A new round gives the inputs new keys, which empties them.
    round_ = st.session_state.setdefault("adding_round", 0)
    files, paste, real = st.tabs(["Upload files", "Paste text", "Real text in one click"])
    with files:
        _upload(workspace, round_)
    with paste:
        _paste(workspace, round_)
    with real:
        _real_text(workspace)
    if done := jobs.finished("adding", once=False):
        added, problems = done.result
        if added and st.session_state.get("announced") is not done:
            st.session_state.update(announced=done, adding_round=round_ + 1, shown_corpus=added[0])
            finish(f"Added {listing(added, 5)}.")
        for problem in problems:
            st.error(literal(problem))


def _upload(workspace: Workspace, round_: int) -> None:
    files = st.file_uploader(
        "Text, JSON, JSON Lines, CSV, TSV or Parquet; also as gzip, zstd, zip or tar. Each file "
        "becomes a corpus.",
        accept_multiple_files=True,
        key=f"files_{round_}",
    )
    if not files:
        return
    uploads = [_described(file, labelled=file is files[0]) for file in files]
    with widgets.row():
        pressed = st.button(
            f"Add {len(files)} files" if len(files) > 1 else "Add the file", type="primary"
        )
        parallel = st.checkbox(
            "These are line-by-line translations of each other", key=f"parallel_{round_}"
        )
        label = (
            st.text_input(
                "Parallel set",
                "Parallel set",
                label_visibility="collapsed",
                width=200,
                help="Files given the same label form one set.",
            )
            if parallel
            else None
        )
        encoding = st.selectbox(
            "Encoding",
            ENCODINGS,
            None,
            placeholder="Encoding: detect",
            accept_new_options=True,
            label_visibility="collapsed",
            width=200,
        )
    if pressed:
        uploads = [replace(upload, encoding=encoding) for upload in uploads]
        batches = [uploads] if parallel else [[upload] for upload in uploads]
        jobs.start(
            "adding",
            lambda: _add_each(workspace, batches, (label or "Parallel set") if parallel else None),
        )


def _described(file: Any, *, labelled: bool) -> Upload:
    seen, key = _sniff(file.file_id, file), file.file_id
    shown: Any = {"label_visibility": "visible" if labelled or seen.columns else "collapsed"}
    first, second, third, fourth = st.columns([3, 2, 2, 2])
    name = first.text_input("Name", catalogue.default_name(file.name), key=f"name_{key}", **shown)
    kind = second.selectbox("Kind", KINDS, KINDS.index(seen.kind), key=f"kind_{key}", **shown)
    text_column = language_column = None
    if len(seen.columns) > 1:
        evident = seen.columns.index(seen.text_column) if seen.text_column else None
        chosen = third.selectbox(
            "Text column",
            seen.columns,
            evident,
            placeholder="Which holds the text?",
            key=f"text_{key}",
        )
        text_column = None if chosen == seen.text_column else chosen
        language_column = fourth.selectbox(
            "Split by column",
            seen.columns,
            None,
            placeholder="Don't split",
            key=f"by_{key}",
            help="Makes a corpus of each value in a language column.",
        )
    return Upload(
        file.name, file.getvalue(), name.strip(), kind, None, text_column, language_column
    )


@st.cache_data(max_entries=500, show_spinner=False)
def _sniff(file_id: str, _file: Any) -> Sniffed:
    return sniff(_file.getvalue(), _file.name)


def _add_each(
    workspace: Workspace, batches: list[list[Upload]], parallel: str | None = None
) -> Outcome:
    added, problems = [], []
    for done, batch in enumerate(batches):
        with progress.step(done, len(batches), batch[0].file_name):
            try:
                added += intake.add_uploads(workspace, batch, parallel)
            except LabError as error:
                problems.append(str(error))
    return added, problems


def _paste(workspace: Workspace, round_: int) -> None:
    with st.form(f"paste_{round_}", border=False):
        text = st.text_area("Text", height=160)
        with widgets.row("bottom"):
            name = st.text_input("Corpus name", "Pasted text")
            kind = st.selectbox("Kind of text", KINDS)
            if st.form_submit_button("Add the text", type="primary"):
                upload = Upload(
                    "Pasted text.txt", text.encode("utf-8", "replace"), name.strip(), kind, "utf-8"
                )
                jobs.start("adding", lambda: _add_each(workspace, [[upload]]))


def _real_text(workspace: Workspace) -> None:
    def fetch(action: Callable[[], list[str]]) -> None:
        jobs.start(
            "adding",
            lambda: (added := action(), [] if added else ["The workspace has them already."]),
        )

    news, code = st.columns([2, 1], gap="large")
    with news:
        chosen = st.multiselect(
            "NTREX-128: the same news in 128 languages",
            list(ntrex.languages()),
            ntrex.USUAL,
            wrap=True,
        )
        if st.button(
            "Download from GitHub", disabled=not chosen, help="It takes the samples' place."
        ):
            fetch(lambda: intake.fetch_ntrex(workspace, chosen))
        st.caption(ntrex.CREDIT)
    with code:
        st.markdown("Real code, with no download")
        if st.button("Add Python's standard library"):
            fetch(lambda: intake.fetch_standard_library(workspace, keep_samples=True))
        st.caption(catalogue.STANDARD_LIBRARY_CREDIT)
