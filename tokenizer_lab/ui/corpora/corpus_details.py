"""One corpus: a preview, notes on how it was read, and the forms that change it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.corpus import languages
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.errors import listing
from tokenizer_lab.reading.corpus_model import KINDS, Corpus, Notes
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.corpora import adding
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown, finish, run_action
from tokenizer_lab.views.corpora import corpus_notes
from tokenizer_lab.workspace import changing, intake
from tokenizer_lab.workspace.changing import Role

ROLES: dict[Role, tuple[str, str]] = {
    "held_out": (
        "Own held-out file",
        "This file is scored instead of a part of the corpus, so the whole corpus is trained on.",
    ),
    "glossary": (
        "Glossary",
        "A list or table of terms that matter. The figures for rare terms then measure these "
        "terms, instead of rare words from the held-out text.",
    ),
}


def preview(corpus: Corpus, survey: Survey) -> None:
    st.code(survey.opening[:1200], language=None, wrap_lines=True, height=190)
    st.caption(escape_markdown(f"Read as {corpus_notes.read_as(survey.notes)}"))
    if survey.notes.skipped:
        st.caption(escape_markdown(f"Skipped: {corpus_notes.skipped_files(survey.notes, 12)}"))
    if survey.glossary:
        st.caption(escape_markdown(f"Its glossary has {corpus_notes.about_glossary(survey)}."))
    if corpus.added:
        st.caption(
            escape_markdown(f"Added text: {listing(text.path.name for text in corpus.added)}.")
        )
    if corpus.credit:
        st.caption(escape_markdown(corpus.credit))


def editor(session: Session, corpus: Corpus, survey: Survey | None) -> None:
    """Every key holds the corpus's id, so a late or a double click can't fall on another corpus."""
    change = partial(changing.change, session.lab.workspace, [corpus.id])
    _fields(session, corpus, survey)
    more, *others = st.columns(3)
    about = "The file can be added to this corpus's text, or replace that text."
    file = more.file_uploader("New text", help=about, key=f"more_{corpus.id}_{tab().adding_round}")
    for column, role in zip(others, ROLES, strict=True):
        with column:
            _attachment(session, corpus, role)
            if role == "glossary" and survey and corpus_notes.has_glossary_choice(survey):
                _glossary_column(session, corpus, survey.glossary_notes)
    with st.container():
        adding.form(session, [file] if file else [], into=corpus)
    if jobs.finished("editing"):
        finish("Saved.")
    with st.container(horizontal=True):
        label = "Switch off" if corpus.enabled else "Switch on"
        about = "A corpus that is switched off is kept, but not used."
        if st.button(label, key=f"{label}_{corpus.id}", help=about):
            run_action(lambda: change(enabled=not corpus.enabled))
        about = "A part of the text stays held out."
        if not corpus.path and st.button("Train on it", key=f"train_{corpus.id}", help=about):
            run_action(lambda: change(path=corpus.held_out, held_out=None))
        remove_button(session, [corpus], "Remove the corpus")


def remove_button(session: Session, corpora: Sequence[Corpus], label: str) -> None:
    ids = [corpus.id for corpus in corpora]
    key = f"{label}_{fingerprint(ids)}"
    with st.popover("Remove…", key=key):
        st.caption(
            "You can undo this, because uploaded files are kept in the workspace's history. "
            "Saved tokenizers stay as they are. Gates and traffic that name a removed corpus also "
            "stay, and count as not measured until you edit them."
        )
        if st.button(label, key=f"{key}_sure", type="primary"):
            done = f"Removed {listing((corpus.name for corpus in corpora), 3)}."
            run_action(partial(changing.remove, session.lab.workspace, ids), done)


def _fields(session: Session, corpus: Corpus, survey: Survey | None) -> None:
    collection = session.lab.collection
    columns = list(dict.fromkeys([*corpus.text_columns, *(survey.notes.columns if survey else ())]))
    language = languages.name_of(collection.language_of(corpus.name)) or ""
    size = str(corpus.full_size or "")
    with st.form(f"edit_{corpus}", border=False), widgets.row("bottom"):
        wanted: dict[str, Any] = {
            "name": st.text_input("Rename", corpus.name).strip(),
            "kind": st.selectbox("Mark as", KINDS, KINDS.index(corpus.kind)),
        }
        typed_language = st.text_input("Language", language, placeholder="A name or a code")
        usual = "" if corpus.group else collection.group_of(corpus.name)
        wanted["group"] = (
            st.text_input("Group", corpus.group or "", placeholder=usual).strip() or None
        )
        about = "How much such text you have in all. Natural and temperature mixes use this size."
        typed_size = st.text_input(
            "Full size", size, placeholder="Such as 5 TB", help=about
        ).strip()
        wanted["full_size"] = corpus.full_size if typed_size == size else typed_size or None
        wanted["encoding"] = adding.encoding_field(corpus.encoding)
        if len(columns) > 1 or not survey:
            chosen = st.multiselect(
                widgets.TEXT_COLUMNS,
                columns,
                corpus.text_columns,
                placeholder="Auto-detect",
                accept_new_options=not survey,
                select_all=False,
            )
            wanted["text_column"] = replace(corpus, text_column=tuple(chosen)).text_column
        is_replaced = st.checkbox(widgets.REPLACE, bool(corpus.encoding_errors))
        wanted["encoding_errors"] = "replace" if is_replaced else None

        def save() -> None:
            changes = {key: value for key, value in wanted.items() if getattr(corpus, key) != value}
            if typed_language != language:
                changes["language_tag"] = languages.typed_tag(typed_language)
                if changes["language_tag"] != languages.UNKNOWN:
                    changes.setdefault("kind", "language")
            changing.change(session.lab.workspace, [corpus.id], **changes)

        if st.form_submit_button("Save changes"):
            jobs.start("editing", save)


def _attachment(session: Session, corpus: Corpus, role: Role) -> None:
    workspace = session.lab.workspace
    label, meaning = ROLES[role]
    key = f"{role}_{corpus.id}_{session.version}"
    if path := getattr(corpus, role):
        st.markdown(f"{label}: {escape_markdown(path.name)}")
        removal = f"Remove the {label.lower().removeprefix('own ')}"
        if corpus.path and st.button(removal, key=f"remove_{key}"):
            jobs.start("editing", partial(changing.detach, workspace, corpus.id, role))
        return

    def attach() -> None:
        jobs.clear_error("editing")
        if file := st.session_state[key]:
            upload = intake.Upload(file.name, file.getvalue())
            jobs.start("editing", partial(changing.attach, workspace, corpus.id, role, upload))

    st.file_uploader(label, help=meaning, key=key, on_change=attach)


def _glossary_column(session: Session, corpus: Corpus, notes: Notes) -> None:
    key = f"terms_{corpus}"
    columns = list(notes.columns)

    def choose() -> None:
        change = partial(changing.change, session.lab.workspace, [corpus.id])
        jobs.start("editing", partial(change, glossary_column=st.session_state[key]))

    current_index = columns.index(next(iter(notes.text_columns)))
    st.selectbox(
        "Column of the terms", columns, current_index, key=key, on_change=choose, width=260
    )
