"""The table of corpora, and the changes to many of them at once."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.errors import listing
from tokenizer_lab.reading.corpus_model import KINDS, Corpus
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.corpora import corpus_details
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown, run_action
from tokenizer_lab.views.corpora.corpus_notes import COLUMNS, about_import, corpus_row
from tokenizer_lab.workspace import changing, corpus_table

_SIZES = {"text_bytes": "Size", "full_bytes": "Full size", "held_out_bytes": "Held out"}
_TABLE_COLUMNS = {
    "group": "Group or family",
    "full_size": "Full size",
    "traffic": "Traffic",
    "kind": "Kind",
    "language_tag": "Language tag",
}
_EXAMPLE = "corpus,group,full size,traffic\nHindi,Indic,120 GB,8%\nCode,,3 TB,25%"


def draw(session: Session, surveys: Mapping[str, Survey]) -> None:
    collection = session.lab.collection
    corpora = [collection.known[name] for name in surveys]
    # Streamlit selects by row number, so a new key clears the selection when the corpora change.
    key = f"corpora_{fingerprint([corpus.id for corpus in corpora])}"

    def preview() -> None:
        if len(rows := st.session_state[key].selection.rows) == 1:
            jobs.clear_error("editing")
            tab().previewed = corpora[rows[0]].id

    tools = st.container()
    rows = [
        {"use": "on" if corpus.enabled else "off"} | corpus_row(collection, name, surveys[name])
        for name, corpus in zip(surveys, corpora, strict=True)
    ]
    event = widgets.table(
        rows,
        COLUMNS,
        key=key,
        selection_mode="multi-row",
        on_select=preview,
        height="content" if len(rows) <= 16 else 420,
        sizes=_SIZES,
        column_config={
            name: st.column_config.Column(name.title(), width=120) for name in ("language", "group")
        },
    )
    if not session.read_only:
        with tools:
            _tools(session, [corpora[row] for row in event.selection.rows])


def _tools(session: Session, chosen: Sequence[Corpus]) -> None:
    with widgets.row():  # One line either way, so that the rows don't move under the pointer.
        if chosen:
            _actions(session, chosen)
        else:
            st.caption("Tick rows to switch off, group or remove many at once.", width="stretch")
            with st.popover(
                "Groups, sizes and traffic from a table", key=f"table_{session.version}"
            ):
                _table_form(session)
    if done := jobs.finished("importing", once=False):
        if tab().announced is not done:
            tab().announced = done
            st.rerun()
        st.info("  \n".join(map(escape_markdown, about_import(done.result))))
        jobs.of_tab().mark_shown("importing")


def _actions(session: Session, chosen: Sequence[Corpus]) -> None:
    ids = [corpus.id for corpus in chosen]
    names = listing((c.name for c in chosen), 2)
    key = fingerprint(ids)
    change = partial(changing.change, session.lab.workspace, ids)
    st.markdown(f"**{len(chosen)} ticked**", width="stretch")
    if any(corpus.name not in session.settings.corpora for corpus in chosen):
        st.caption("Samples can be removed, but not changed.", width="content")
    else:
        for label, is_on in (("Switch off", False), ("Switch on", True)):
            would_change = any(corpus.enabled != is_on for corpus in chosen)
            if st.button(label, key=f"{label}_{key}", disabled=not would_change):
                run_action(partial(change, enabled=is_on), f"Switched {label.split()[1]} {names}.")
        with (
            st.popover("Group…", key=f"group_{key}_{session.version}"),
            st.form(f"group_{key}", border=False),
        ):
            group = st.text_input("Group", placeholder="Empty: by script or kind").strip()
            if st.form_submit_button("Set the group", type="primary"):
                run_action(partial(change, group=group or None), f"Grouped {names}.")
        with st.popover("Kind…", key=f"kind_{key}_{session.version}"):
            for kind in KINDS:
                if st.button(f"Mark as {kind}", key=f"{kind}_{key}", type="tertiary"):
                    run_action(partial(change, kind=kind), f"Marked {names} as {kind}.")
    label = f"Remove {len(chosen)} corpora" if chosen[1:] else f"Remove {escape_markdown(names)}"
    corpus_details.remove_button(session, chosen, label)


def _table_form(session: Session) -> None:
    with st.form(f"table_form_{session.version}", border=False, width=480):
        label = "Paste the table. Name each row's corpus, or give its language code"
        pasted = st.text_area(label, placeholder=_EXAMPLE, height=100)
        file = st.file_uploader("Or a CSV or Excel file")
        columns = st.pills(
            "Columns to take, where the table has them",
            _TABLE_COLUMNS,
            selection_mode="multi",
            default=list(_TABLE_COLUMNS),
            format_func=_TABLE_COLUMNS.__getitem__,
        )
        if st.form_submit_button("Apply the table", type="primary"):
            content = file.getvalue() if file else pasted.encode("utf-8-sig", "replace")
            name = file.name if file else "The pasted table"
            jobs.start(
                "importing",
                partial(corpus_table.import_table, session.lab.workspace, content, name, columns),
            )
