"""One uploaded file in the form that adds it: its name, its kind, its columns and a preview."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tokenizer_lab.corpus import languages
from tokenizer_lab.corpus.misreads import misread_in
from tokenizer_lab.reading import ready_corpora
from tokenizer_lab.reading.columns import language_column
from tokenizer_lab.reading.corpus_model import KINDS, Corpus
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.sniffing import Sniffed, sniff
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.corpora.corpus_notes import (
    about_split,
    read_as,
)
from tokenizer_lab.workspace.intake import Upload

clear_errors = partial(jobs.clear_error, "adding")


def file_row(
    file: Any,
    name: str,
    reading: Reading,
    into: Corpus | None,
    *,
    is_first: bool,
    is_in_set: bool,
    may_split: bool,
) -> tuple[Upload, dict[str, str | None]]:
    """Draws a file's row. Returns its upload, and the script of each corpus that it makes."""
    sniffed = sniffed_start(file.file_id, reading, file)
    key = file.file_id
    columns = list(sniffed.notes.columns)
    evident = list(sniffed.notes.text_columns)
    label_look: Any = {"label_visibility": "visible" if is_first or columns else "collapsed"}
    first, second, third, fourth = st.columns([3, 2, 3, 2])
    if into:
        name = into.name
        third = first
    else:
        name = first.text_input("Name", name, key=f"name_{key}_{name}", **label_look).strip()
    if len(columns) > 1:
        chosen = third.multiselect(
            widgets.TEXT_COLUMNS,
            columns,
            evident,
            placeholder="Which holds the text?",
            select_all=False,
            help="Choose several to join them, in that order.",
            key=f"text_{key}",
            on_change=clear_errors,
        )
        text_columns = () if chosen == evident else tuple(chosen)
        reading = replace(
            reading, text_columns=text_columns, language_column=language_column(columns)
        )
        is_mixed = may_split and len(sniffed_start(key, reading, file).notes.languages) > 1
        split_column = fourth.selectbox(
            "Split by column",
            ["", *columns],
            1 + columns.index(str(reading.language_column)) if is_mixed else 0,
            lambda column: column or "Don't split",
            key=f"by_{key}_{is_mixed}",
            help="Makes a corpus of each value in a language column.",
        )
        reading = replace(reading, language_column=split_column or None)
    sniffed = sniffed_start(file.file_id, reading, file)
    name = name or ready_corpora.default_name(file.name)
    script = languages.main_script(sniffed.opening)
    kind = sniffed.kind
    if kind != "code" and not (is_in_set or reading.language_column):
        kind = "code" if name.lower() == "code" else languages.guessed_kind(name, script)
    if not into:
        kind = second.selectbox(
            "Kind", KINDS, KINDS.index(kind), key=f"kind_{key}_{kind}", **label_look
        )
    _preview(sniffed)
    if kind != "code" and (cause := misread_in(sniffed.opening, sniffed.notes)):
        widgets.warnings([f"The start of this file is not running text. {cause}"])
    upload = Upload(
        file.name,
        file.getvalue(),
        name,
        kind,
        reading.encoding,
        reading.text_columns,
        reading.language_column,
        encoding_errors="replace" if reading.encoding_errors else None,
    )
    values = map(ready_corpora.tidy_name, sniffed.notes.languages)
    return upload, dict.fromkeys(values) if reading.language_column else {name: script}


def _preview(sniffed: Sniffed) -> None:
    if sniffed.problem:
        widgets.warnings([widgets.with_control_names(sniffed.problem)])
    elif sniffed.notes.formats:
        part = "It reads" if sniffed.is_whole else "The start of the file reads"
        opening = f" “{sniffed.opening[:120].strip()}…”" if sniffed.opening else ""
        st.caption(escape_markdown(f"{part} as {read_as(sniffed.notes)}{opening}"))
    if sniffed.notes.languages:
        st.markdown(f"**{escape_markdown(about_split(sniffed.notes, is_whole=sniffed.is_whole))}**")


@st.cache_data(max_entries=500, show_spinner=False, hash_funcs={Reading: repr})
def sniffed_start(file_id: str, reading: Reading, _file: Any) -> Sniffed:
    return sniff(_file.getvalue(), _file.name, reading)
