"""The ways to add a corpus: files, pasted text, and real text. Every page shares these forms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.errors import listing, numbered
from tokenizer_lab.reading import catalogue
from tokenizer_lab.reading.columns import language_column
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.formats import FORMATS
from tokenizer_lab.reading.model import KINDS
from tokenizer_lab.reading.parallel import DOCUMENT_IDS
from tokenizer_lab.reading.sniffing import Sniffed, sniff
from tokenizer_lab.ui import jobs, real_text, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.tab import tab
from tokenizer_lab.ui.widgets import finish, literal
from tokenizer_lab.views.reading import about_split, about_uses, read_as
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.intake import Added, Upload

_clear_errors = partial(jobs.clear_error, "adding")


def draw(session: Session) -> None:
    files, paste, real = st.tabs(["Upload files", "Paste text", "Real text in one click"])
    with files:
        form(session, uploader())
    with paste:
        _paste(session)
    with real:
        real_text.draw(session.lab.workspace)
    show_progress()


def start(work: Callable[[], Added]) -> None:
    """Starts adding, and redraws, since its progress stands above the page."""
    jobs.start("adding", work)
    st.rerun()


def show_progress() -> None:
    """Shows the progress of adding, and then what it came to."""
    if not (done := jobs.finished("adding", once=False)):
        return
    added: Added = done.result
    if added.corpora and tab().announced is not done:
        _announce(added, done)
    for problem in added.problems:
        widgets.error(problem)
    for note in added.notes:
        st.caption(literal(widgets.naming_controls(note)))
    jobs.of_tab().mark_told("adding")


def _announce(added: Added, job: object) -> None:
    """Says what was added. A refused file stays, so that it can be set up and added again."""
    state = tab()
    files = st.session_state.get(f"files_{state.adding_round}") or ()
    state.added_files |= {file.file_id for file in files if file.name in added.files}
    state.adding_round += not added.problems
    state.announced, state.new_corpus = job, added.corpora[0]
    refused = f" Refused: {len(added.problems)}, as the page says." * bool(added.problems)
    finish(f"Added {listing(added.corpora, 5)}.{refused}")


def uploader(**look: Any) -> list[Any]:
    """Draws a place to drop files, and returns those that are not added yet, for `form`."""
    files = st.file_uploader(
        literal(f"Text, {', '.join(format.name for format in FORMATS)}")
        + "; also compressed, or in a zip or tar. Each file becomes a corpus.",
        accept_multiple_files=True,
        key=f"files_{tab().adding_round}",
        on_change=_clear_errors,
        **look,
    )
    return [file for file in files if file.file_id not in tab().added_files]


def form(session: Session, files: list[Any], *, is_usage: bool = False) -> None:
    """Asks how to read the files, and offers to add them."""
    if not files:
        return
    listed = st.container()
    ids = [file for file in files if file.name.lower() == DOCUMENT_IDS.lower()]
    with widgets.row():
        encoding = encoding_field(None, width=200, on_change=_clear_errors, **widgets.UNLABELLED)
        is_replaced = st.checkbox(widgets.REPLACE, on_change=_clear_errors)
        label = None if is_usage else _parallel_label(session, is_likely=bool(ids))
    files = [file for file in files if not (label and file in ids)]
    reading = Reading(encoding, "replace" if is_replaced else None)
    with listed:
        names = catalogue.default_names([file.name for file in files])
        if is_usage:
            names = [
                numbered(f"{name[:48]} (usage)", session.lab.collection.known) for name in names
            ]
        uploads = [
            _described(file, name, reading, labelled=file is files[0], may_split=not is_usage)
            for file, name in zip(files, names, strict=True)
        ]
    names = [each.name for each in uploads]
    uploads += [Upload(file.name, file.getvalue(), file.name) for file in ids if label]
    add = partial(intake.add_uploads, session.lab.workspace, uploads, label)
    if label and (there := intake.namesakes(names, session.settings)):
        uses = about_uses(there, names, label)
        question = literal(
            f"You have {listing(c.name for c in there)} already. What is the set for?"
        )
        meanings = [literal(meaning) for _, meaning in uses.values()]
        if not (use := st.radio(question, uses, None, lambda use: uses[use][0], captions=meanings)):
            return
        add = partial(add, use=use)
    with widgets.row():
        what = f"Add {len(files)} files" if len(files) > 1 else "Add the file"
        _add_buttons(session, st.button, what, add, can_replace=not is_usage)


def encoding_field(now: str | None, **look: Any) -> str | None:
    typed = st.text_input(widgets.ENCODING, now or "", placeholder="Encoding: detect", **look)
    return typed.strip() or None


def _parallel_label(session: Session, *, is_likely: bool) -> str | None:
    key = f"parallel_{tab().adding_round}_{is_likely}"
    if not st.checkbox("These are line-by-line translations of each other", is_likely, key=key):
        return None
    new = catalogue.unused_label("Parallel set", session.lab.collection.known.values())
    joins = "To add to a set that is there, give its label."
    typed = st.text_input("Parallel set", new, label_visibility="collapsed", width=200, help=joins)
    return typed.strip() or new


def _described(
    file: Any, name: str, reading: Reading, *, labelled: bool, may_split: bool
) -> Upload:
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
        taken = () if chosen == evident else tuple(chosen)
        reading = replace(reading, text_columns=taken, language_column=language_column(columns))
        is_mixed = may_split and len(_sniff(key, reading, file).notes.languages) > 1
        by = fourth.selectbox(
            "Split by column",
            ["", *columns],
            1 + columns.index(str(reading.language_column)) if is_mixed else 0,
            lambda column: column or "Don't split",
            key=f"by_{key}_{is_mixed}",
            help="Makes a corpus of each value in a language column.",
        )
        reading = replace(reading, language_column=by or None)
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
    if seen.notes.languages:
        st.markdown(f"**{literal(about_split(seen.notes, is_whole=seen.is_whole))}**")


@st.cache_data(max_entries=500, show_spinner=False, hash_funcs={Reading: repr})
def _sniff(file_id: str, reading: Reading, _file: Any) -> Sniffed:
    return sniff(_file.getvalue(), _file.name, reading)


def _add_buttons(
    session: Session, button: Any, label: str, add: Callable[..., Added], *, can_replace: bool
) -> None:
    if button(label, type="primary"):
        start(partial(add, keep_samples=True))
    if can_replace and session.settings.shows_samples and button("Add, and replace the samples"):
        start(partial(add, keep_samples=False))


def _paste(session: Session) -> None:
    with st.form(f"paste_{tab().adding_round}", border=False):
        text = st.text_area("Text", height=160, required=True).encode("utf-8", "replace")
        with widgets.row("bottom"):
            name = st.text_input("Corpus name", "Pasted text").strip()
            kind = st.selectbox("Kind of text", KINDS)
            upload = Upload("Pasted text.txt", text, name, kind, "utf-8")
            add = partial(intake.add_uploads, session.lab.workspace, [upload])
            _add_buttons(session, st.form_submit_button, "Add the text", add, can_replace=True)
