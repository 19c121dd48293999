"""The files that pages offer. None is offered beside an old result, and each names its recipe."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from tokenizer_lab.ui import jobs
from tokenizer_lab.views.recipes import Provenance
from tokenizer_lab.views.text_table import as_csv


def button(label: str, data: Any, file_name: str, **more: Any) -> None:
    if jobs.shows_unsettled():
        more |= {"disabled": True, "help": "The result on this page is not up to date."}
    st.download_button(label, data, file_name, on_click="ignore", **more)


def csv(rows: Sequence[Mapping[Any, Any]], what: str, source: Provenance) -> None:
    """Offers rows as CSV with a `recipe` column. Rows of several tokenizers bring their own."""
    data = as_csv([{**row, "recipe": row.get("recipe", source.words)} for row in rows])
    button("Download CSV", data.encode("utf-8-sig"), source.file(what, "csv"), mime="text/csv")
