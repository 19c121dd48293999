"""The ways to add a corpus: files, pasted text, and real text. Every page shares these forms."""

import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from tokenizer_lab.corpus import joining, languages
from tokenizer_lab.corpus.collection import FEW
from tokenizer_lab.corpus.joining import Matches, Use
from tokenizer_lab.errors import LabError, listing, numbered
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.corpus_model import KINDS, Corpus
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.formats import FORMATS
from tokenizer_lab.reading.parallel import DOCUMENT_IDS
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.corpora import real_text
from tokenizer_lab.ui.corpora.file_row import clear_errors, file_row, sniffed_start
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown, finish
from tokenizer_lab.views.corpora.corpus_notes import (
    about_matches,
    about_uses,
    matches_text,
)
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.intake import Added, Upload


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
    """Starts adding, and redraws, since the progress bar is drawn before the page."""
    tab().added_on = tab().page
    jobs.start("adding", work)
    st.rerun()


def show_progress() -> None:
    """Shows the progress of adding, and then the result."""
    if not (done := jobs.finished("adding", once=False)):
        return
    added: Added = done.result
    if added.corpora and tab().announced is not done:
        _announce(added, done)
    for problem in added.problems:
        widgets.error(problem)
    for note in (*about_matches(added.matches, added.use), *added.notes):
        st.caption(escape_markdown(widgets.with_control_names(note)))
    jobs.of_tab().mark_shown("adding")


def _announce(added: Added, job: object) -> None:
    """Says what was added. A refused file stays, so that it can be set up and added again."""
    state = tab()
    files = st.session_state.get(f"files_{state.adding_round}") or ()
    state.added_files |= {file.file_id for file in files if file.name in added.files}
    if not added.problems:
        state.adding_round += 1
    state.announced = job
    state.new_corpus = added.corpora[0]
    changed = {c.name for c in added.matches.values()} if added.use != "training" else set()
    new = [name for name in added.corpora if name not in changed]
    message = f"Added {listing(new, 5)}." if new else f"Updated {listing(added.corpora, 5)}."
    if added.problems:
        message += f" Refused: {len(added.problems)}. The page says why."
    finish(message)


def uploader(**look: Any) -> list[Any]:
    """Draws a place to drop files, and returns those that are not added yet, for `form`."""
    files = st.file_uploader(
        escape_markdown(f"Text, {', '.join(format.name for format in FORMATS)}")
        + "; also compressed, or in a zip or tar. Each file becomes a corpus.",
        accept_multiple_files=True,
        key=f"files_{tab().adding_round}",
        on_change=_take_files,
        **look,
    )
    return [file for file in files if file.file_id not in tab().added_files]


def _take_files() -> None:
    clear_errors()
    tab().is_drawn = False  # Files may come with a poll, which redraws only the desk's feed.


def form(
    session: Session, files: list[Any], *, is_usage: bool = False, into: Corpus | None = None
) -> None:
    """Asks how to read the files, and offers to add them: as corpora, or `into` one."""
    if not files:
        return
    file_rows = st.container()
    id_files = [file for file in files if file.name.lower() == DOCUMENT_IDS.lower()]
    place = into.id if into else ""
    is_single = is_usage or bool(into)
    with widgets.row():
        look = {"on_change": clear_errors, **widgets.UNLABELLED}
        encoding = encoding_field(None, width=200, key=f"encoding_{place}", **look)
        is_replaced = st.checkbox(widgets.REPLACE, key=f"damaged_{place}", on_change=clear_errors)
        as_is = _as_is_box(key=f"as_is_{place}", on_change=clear_errors)
        set_label = None if is_single else _parallel_label(session, is_likely=bool(id_files))
        is_joined = len(files) > 1 and not (set_label or into) and _joining_box(files)
    if is_joined:
        files = [_Archive.of(files)]
    files = [file for file in files if not (set_label and ready_corpora.is_set_metadata(file.name))]
    reading = Reading(encoding, "replace" if is_replaced else None)
    is_long = len(files) > 5
    with file_rows, st.container(height=360 if is_long else "content", border=is_long):
        names = _names(session, files, is_usage=is_usage)
        described = [
            file_row(
                file,
                name,
                reading,
                into,
                is_first=file is files[0],
                is_in_set=bool(set_label),
                may_split=not is_single,
            )
            for file, name in zip(files, names, strict=True)
        ]
    uploads = [replace(upload, as_is=as_is) for upload, _ in described]
    uploads += [Upload(file.name, file.getvalue(), file.name) for file in id_files if set_label]
    scripts = {name: script for _, own_scripts in described for name, script in own_scripts.items()}
    add = partial(intake.add_uploads, session.lab.workspace, uploads, set_label)
    button_label = f"Add {len(files)} files" if len(files) > 1 else "Add the file"
    if is_joined:
        button_label = "Add them as one corpus"
    try:
        matches = {} if is_usage else _matches(session, scripts)
        use = (
            _ask_for_use(matches, list(scripts), place, is_set=bool(set_label)) if matches else None
        )
        intake.check_distinct_names(
            [each.corpus_name for each in uploads if not each.language_column], use
        )
    except LabError as error:
        widgets.error(error)
        return
    if use or not matches:
        with widgets.row():
            button = partial(_keyed_button, f"{place}_{tab().adding_round}")
            _add_buttons(
                session, button, button_label, partial(add, use=use), can_replace=not is_single
            )


def _joining_box(files: list[Any]) -> bool:
    """It is ticked at first for a folder's worth of source files, which are one body of code."""
    is_likely = (
        len(files) > FEW and sniffed_start(files[0].file_id, Reading(), files[0]).kind == "code"
    )
    key = f"joined_{tab().adding_round}_{is_likely}"
    return st.checkbox("Join the files into one corpus", is_likely, key=key)


class _Archive(NamedTuple):
    """Several uploaded files, which stand in the form as one zip."""

    name: str
    file_id: str
    files: list[Any]

    @classmethod
    def of(cls, files: list[Any]) -> "_Archive":
        is_code = sniffed_start(files[0].file_id, Reading(), files[0]).kind == "code"
        file_id = fingerprint([file.file_id for file in files])
        return cls("Code.zip" if is_code else "Joined files.zip", file_id, files)

    def getvalue(self) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for number, file in enumerate(self.files):  # Two files may have the same name.
                archive.writestr(zipfile.ZipInfo(f"{number:05}/{file.name}"), file.getvalue())
        return packed.getvalue()


def _as_is_box(**look: Any) -> bool:
    about = (
        "Unless you tick this, text that is mostly tags, counts or garbled characters is refused."
    )
    return st.checkbox(widgets.AS_IS, help=about, **look)


def _keyed_button(key: str, label: str, **look: Any) -> bool:
    return st.button(label, key=f"{label}_{key}", **look)


def _names(session: Session, files: list[Any], *, is_usage: bool) -> list[str]:
    """A name to propose for each file, no two alike."""
    names: list[str] = []
    for name in ready_corpora.default_names([file.name for file in files]):
        taken = [*names, *session.lab.collection.known] if is_usage else names
        names.append(numbered(f"{name[:48]} (usage)" if is_usage else name, taken))
    return names


def _matches(session: Session, scripts: Mapping[str, str | None]) -> Matches:
    """The workspace's corpora that match new corpora with these names and scripts."""

    def script_of(corpus: Corpus) -> str | None:
        return _script_in(corpus, session.stamp) if corpus.id else scripts[corpus.name]

    new = [Corpus(name, Path(name)) for name in scripts]
    return joining.match_corpora(new, session.settings.corpora.values(), script_of)


@st.cache_data(max_entries=500, show_spinner=False, hash_funcs={Corpus: repr})
def _script_in(corpus: Corpus, stamp: str) -> str | None:
    return languages.script_in(corpus)


def _ask_for_use(matches: Matches, names: list[str], into: str, *, is_set: bool) -> Use | None:
    """Asks what the new text is for, given that it matches corpora in the workspace."""
    uses = about_uses(matches, names, is_set=is_set)
    question = f"You have {matches_text(matches)} already. What is the new text for?"
    if into:
        question = "What is the new text for?"
        del uses["training"]
    meanings = [escape_markdown(meaning) for _, meaning in uses.values()]
    ids = [corpus.id for corpus in matches.values()]
    key = f"use_{fingerprint(into, tab().adding_round, list(uses), ids)}"
    return st.radio(
        escape_markdown(question), uses, None, lambda use: uses[use][0], key, captions=meanings
    )


def encoding_field(now: str | None, **look: Any) -> str | None:
    typed = st.text_input(widgets.ENCODING, now or "", placeholder="Encoding: detect", **look)
    return typed.strip() or None


def _parallel_label(session: Session, *, is_likely: bool) -> str | None:
    key = f"parallel_{tab().adding_round}_{is_likely}"
    if not st.checkbox("These are line-by-line translations of each other", is_likely, key=key):
        return None
    new = ready_corpora.unused_label("Parallel set", session.lab.collection.known.values())
    joins = "To add to an existing parallel set, type that set's label."
    typed = st.text_input("Parallel set", new, label_visibility="collapsed", width=200, help=joins)
    return typed.strip() or new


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
            about = "To add the text to an existing corpus, type that corpus's name."
            name = st.text_input(
                "Corpus name", numbered("Pasted text", session.settings.corpora), help=about
            ).strip()
            kind = st.selectbox("Kind of text", KINDS)
            upload = Upload("Pasted text.txt", text, name, kind, "utf-8", as_is=_as_is_box())
            use: Use | None = (
                "append" if name.casefold() in map(str.casefold, session.settings.corpora) else None
            )
            add = partial(intake.add_uploads, session.lab.workspace, [upload], use=use)
            _add_buttons(session, st.form_submit_button, "Add the text", add, can_replace=True)
