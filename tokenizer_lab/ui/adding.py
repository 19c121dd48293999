"""The ways to add a corpus: files, pasted text, and real text in one click."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.reading import catalogue
from tokenizer_lab.reading.decoding import ENCODINGS
from tokenizer_lab.reading.formats import Reading
from tokenizer_lab.reading.model import KINDS
from tokenizer_lab.reading.sniffing import Sniffed, sniff
from tokenizer_lab.runtime import progress
from tokenizer_lab.ui import jobs, real_text, widgets
from tokenizer_lab.ui.outcome import Outcome
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import finish, literal
from tokenizer_lab.views.reading import read_as
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.intake import Upload
from tokenizer_lab.workspace.store import Workspace

_clear_errors = partial(jobs.clear_error, "adding")


def draw(session: Session) -> None:
    # A new round gives the inputs new keys, which empties them.
    round_ = st.session_state.setdefault("adding_round", 0)
    files, paste, real = st.tabs(["Upload files", "Paste text", "Real text in one click"])
    with files:
        _upload(session, round_)
    with paste:
        _paste(session, round_)
    with real:
        real_text.draw(session.lab.workspace)
    if done := jobs.finished("adding", once=False):
        outcome: Outcome = done.result
        if outcome.added and st.session_state.get("announced") is not done:
            _announce(outcome, round_, done)
        for problem in outcome.problems:
            widgets.error(problem)
        for note in outcome.notes:
            st.caption(literal(widgets.naming_controls(note)))


def _announce(outcome: Outcome, round_: int, job: object) -> None:
    """A file that was refused stays, so that its controls can be set and it can be added again."""
    state = st.session_state
    files = state.get(f"files_{round_}") or ()
    added = [file.file_id for file in files if file.name in outcome.added_files]
    state.added_files = {*state.get("added_files", ()), *added}
    state.adding_round = round_ if outcome.problems else round_ + 1
    state.update(announced=job, shown_corpus=outcome.added[0])
    finish(f"Added {listing(outcome.added, 5)}.")


def _upload(session: Session, round_: int) -> None:
    files = st.file_uploader(
        "Text, JSON, JSON Lines, CSV, TSV, Parquet or Arrow; also compressed, or in a zip or tar. "
        "Each file becomes a corpus.",
        accept_multiple_files=True,
        key=f"files_{round_}",
        on_change=_clear_errors,
    )
    files = [file for file in files if file.file_id not in st.session_state.get("added_files", ())]
    if not files:
        return
    listed = st.container()
    with widgets.row():
        encoding = st.selectbox(
            widgets.ENCODING,
            ENCODINGS,
            None,
            placeholder="Encoding: detect",
            accept_new_options=True,
            label_visibility="collapsed",
            width=200,
            on_change=_clear_errors,
        )
        is_replaced = st.checkbox(widgets.REPLACE, on_change=_clear_errors)
        label = _parallel_label(session, round_)
    reading = Reading(encoding, "replace" if is_replaced else None)
    with listed:
        names = catalogue.default_names([file.name for file in files])
        uploads = [
            _described(file, name, reading, labelled=file is files[0])
            for file, name in zip(files, names, strict=True)
        ]
    with widgets.row():
        what = f"Add {len(files)} files" if len(files) > 1 else "Add the file"
        _add_buttons(
            session, st.button, what, [uploads] if label else [[u] for u in uploads], label
        )


def _parallel_label(session: Session, round_: int) -> str | None:
    if not st.checkbox(
        "These are line-by-line translations of each other", key=f"parallel_{round_}"
    ):
        return None
    new = catalogue.unused_label("Parallel set", session.lab.collection.known.values())
    joins = "To add to a set that is there, give its label."
    typed = st.text_input("Parallel set", new, label_visibility="collapsed", width=200, help=joins)
    st.caption("A set whose files are named like your corpora becomes their held-out text.")
    return typed.strip() or new


def _described(file: Any, name: str, reading: Reading, *, labelled: bool) -> Upload:
    seen, key = _sniff(file.file_id, reading, file), file.file_id
    columns, evident = list(seen.notes.columns), list(seen.notes.text_columns)
    shown: Any = {"label_visibility": "visible" if labelled or columns else "collapsed"}
    first, second, third, fourth = st.columns([3, 2, 3, 2])
    name = first.text_input("Name", name, key=f"name_{key}_{name}", **shown)
    kind = second.selectbox("Kind", KINDS, KINDS.index(seen.kind), key=f"kind_{key}", **shown)
    if len(columns) > 1:
        chosen = third.multiselect(
            widgets.TEXT_COLUMNS,
            columns,
            evident,
            placeholder="Which holds the text?",
            select_all=False,
            help="Choose several to join them, in that order.",
            key=f"text_{key}",
            on_change=_clear_errors,
        )
        by = fourth.selectbox(
            "Split by column",
            columns,
            None,
            placeholder="Don't split",
            key=f"by_{key}",
            help="Makes a corpus of each value in a language column.",
        )
        taken = () if chosen == evident else tuple(chosen)
        reading = replace(reading, text_columns=taken, language_column=by)
    _preview(_sniff(file.file_id, reading, file))
    return Upload(
        file.name,
        file.getvalue(),
        name.strip(),
        kind,
        reading.encoding,
        reading.text_columns,
        reading.language_column,
        encoding_errors="replace" if reading.encoding_errors else None,
    )


def _preview(seen: Sniffed) -> None:
    if seen.problem:
        widgets.warnings([widgets.naming_controls(seen.problem)])
    elif seen.notes.formats:
        part = "It reads" if seen.is_whole else "Its start reads"
        opening = f" “{seen.opening[:120].strip()}…”" if seen.opening else ""
        st.caption(literal(f"{part} as {read_as(seen.notes)}{opening}"))


@st.cache_data(max_entries=500, show_spinner=False, hash_funcs={Reading: repr})
def _sniff(file_id: str, reading: Reading, _file: Any) -> Sniffed:
    return sniff(_file.getvalue(), _file.name, reading)


def _add_buttons(
    session: Session, button: Any, label: str, batches: list[list[Upload]], parallel: str | None
) -> None:
    add = partial(_add_each, session.lab.workspace, batches, parallel)
    if button(label, type="primary"):
        jobs.start("adding", partial(add, keep_samples=True))
    if session.settings.shows_samples and button("Add, and replace the samples"):
        jobs.start("adding", partial(add, keep_samples=False))


def _add_each(
    workspace: Workspace, batches: list[list[Upload]], parallel: str | None, *, keep_samples: bool
) -> Outcome:
    added, problems, files = [], [], []
    for done, batch in enumerate(batches):
        with progress.step(done, len(batches), batch[0].file_name):
            try:
                added += intake.add_uploads(workspace, batch, parallel, keep_samples=keep_samples)
                files += [upload.file_name for upload in batch]
            except LabError as error:
                problems.append(str(error))
    return Outcome(added, problems, added_files=files)


def _paste(session: Session, round_: int) -> None:
    with st.form(f"paste_{round_}", border=False):
        text = st.text_area("Text", height=160).encode("utf-8", "replace")
        with widgets.row("bottom"):
            name = st.text_input("Corpus name", "Pasted text").strip()
            kind = st.selectbox("Kind of text", KINDS)
            upload = Upload("Pasted text.txt", text, name, kind, "utf-8")
            _add_buttons(session, st.form_submit_button, "Add the text", [[upload]], None)
