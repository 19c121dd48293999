"""The picker of tokenizers on Inspect and Compare, which can also add one to the workspace."""

from collections.abc import Sequence

import streamlit as st

from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import address
from tokenizer_lab.ui.state.session import Session

KEY = "tokenizer"


def choose(session: Session, default: Sequence[str], most: int | None = None) -> list[str]:
    """Draws the picker and its "Add a tokenizer" button in a row. Follow it with `take_added`."""
    available = session.tokenizer_names

    def store(chosen: list[str]) -> None:
        address.put(KEY, [name for name in chosen if name in available])
        if new := [name.strip() for name in chosen if name not in available]:
            save_forms.start_adding(session, new)

    tied = address.choices(KEY, available, default, store)
    tied["default"] = tied["default"][:most]
    if not session.read_only:
        tied["options"] = list(dict.fromkeys([*available, *save_forms.well_known_missing(session)]))
    names = st.multiselect(
        "Tokenizers",
        wrap=True,
        max_selections=most,
        placeholder="Choose a tokenizer, or type a model id",
        accept_new_options=not session.read_only,
        **tied,
        **widgets.UNLABELLED,
    )
    if not session.read_only:
        with st.popover("Add a tokenizer"):
            save_forms.well_known_button(session)
            save_forms.add_form(session)
    return [name for name in names if name in available]


def take_added(names: Sequence[str]) -> None:
    """Shows the progress of adding, and then selects `names` and the added tokenizers."""
    if added := save_forms.added_references():
        address.put(KEY, [*names, *added])
        st.rerun()
