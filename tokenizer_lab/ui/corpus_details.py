"""One corpus: a preview, what reading found, and what can be changed."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import streamlit as st

from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.reading.model import KINDS, Corpus, Notes
from tokenizer_lab.runtime.jobs import Work
from tokenizer_lab.ui import adding, jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.tab import tab
from tokenizer_lab.ui.widgets import attempt, finish, literal
from tokenizer_lab.views import reading
from tokenizer_lab.workspace import edits, intake

Role = Literal["held_out", "glossary"]
ROLES: dict[Role, tuple[str, str]] = {
    "held_out": (
        "Own held-out file",
        "Scored instead of a part of the corpus, all of which is then trained on.",
    ),
    "glossary": ("Glossary", "A list or table of terms that matter. They become its rare terms."),
}


def preview(corpus: Corpus, survey: Survey) -> None:
    st.code(survey.opening[:1200], language=None, wrap_lines=True, height=190)
    st.caption(literal(f"Read as {reading.read_as(survey.notes)}"))
    if survey.notes.skipped:
        st.caption(literal(f"Skipped: {reading.skipped_files(survey.notes, 12)}"))
    if survey.glossary:
        st.caption(literal(f"Its glossary has {reading.about_glossary(survey)}."))
    if corpus.credit:
        st.caption(literal(corpus.credit))


def editor(session: Session, corpus: Corpus, survey: Survey | None) -> None:
    workspace, name = session.lab.workspace, corpus.name
    columns = list(dict.fromkeys([*corpus.text_columns, *(survey.notes.columns if survey else ())]))
    with st.form(f"edit_{corpus}", border=False), widgets.row("bottom"):
        wanted: dict[str, Any] = {
            "name": st.text_input("Rename", name).strip(),
            "kind": st.selectbox("Mark as", KINDS, KINDS.index(corpus.kind)),
            "encoding": adding.encoding_field(corpus.encoding),
        }
        if len(columns) > 1 or not survey:
            chosen = st.multiselect(
                widgets.TEXT_COLUMNS,
                columns,
                corpus.text_columns,
                placeholder="The evident one",
                accept_new_options=not survey,
                select_all=False,
            )
            wanted["text_column"] = replace(corpus, text_column=tuple(chosen)).text_column
        is_replaced = st.checkbox(widgets.REPLACE, bool(corpus.encoding_errors))
        wanted["encoding_errors"] = "replace" if is_replaced else None
        if st.form_submit_button("Save changes"):
            changes = {key: value for key, value in wanted.items() if getattr(corpus, key) != value}
            _edit(str(wanted["name"]), lambda: intake.change(workspace, name, **changes))
    for column, role in zip(st.columns(2), ROLES, strict=True):
        with column:
            _attachment(session, corpus, role)
            if role == "glossary" and survey and reading.has_glossary_choice(survey):
                _glossary_column(session, corpus, survey.glossary_notes)
    if done := jobs.finished("editing"):
        tab().new_corpus = done.result[1]
        finish("Saved.")
    with st.container(horizontal=True):
        if st.button(
            "Switch off" if corpus.enabled else "Switch on",
            help="A corpus that is off is kept, but not used.",
        ):
            attempt(lambda: intake.change(workspace, name, enabled=not corpus.enabled))
        if not corpus.path and st.button("Train on it", help="A part of it stays held out."):
            attempt(lambda: intake.change(workspace, name, path=corpus.held_out, held_out=None))
        with st.popover("Remove…", key=f"remove_{name}"):
            st.caption(
                "You can undo this. An uploaded copy is kept for that, in the workspace's history. "
                "Saved tokenizers stay as they are. Gates and traffic that name it stay too, as "
                "not measured, until you edit them."
            )
            if st.button("Remove the corpus", type="primary"):
                session.save(
                    lambda now: edits.remove_corpus(now, name),
                    f"Removed {name}. Verdicts no longer cover it.",
                )


def _attachment(session: Session, corpus: Corpus, role: Role) -> None:
    workspace, (label, meaning) = session.lab.workspace, ROLES[role]
    if path := getattr(corpus, role):
        st.markdown(f"{label}: {literal(path.name)}")
        if corpus.path and st.button(f"Remove the {label.lower().removeprefix('own ')}"):
            _edit(corpus.name, lambda: intake.detach(workspace, corpus.name, role))
        return
    key = f"{role}_{corpus.name}_{session.version}"

    def attach() -> None:
        jobs.clear_error("editing")
        if file := st.session_state[key]:
            upload = intake.Upload(file.name, file.getvalue())
            _edit(corpus.name, lambda: intake.attach(workspace, corpus.name, role, upload))

    st.file_uploader(label, help=meaning, key=key, on_change=attach)


def _glossary_column(session: Session, corpus: Corpus, notes: Notes) -> None:
    key, columns = f"terms_{corpus}", list(notes.columns)

    def choose() -> None:
        change = partial(intake.change, glossary_column=st.session_state[key])
        _edit(corpus.name, partial(change, session.lab.workspace, corpus.name))

    taken = columns.index(next(iter(notes.text_columns)))
    st.selectbox("Column of the terms", columns, taken, key=key, on_change=choose, width=260)


def _edit(new_name: str, change: Work) -> None:
    jobs.start("editing", lambda: (change(), new_name))
