"""The choice of tokenizers on Inspect and Compare, which also takes those that are not here yet."""

from collections.abc import Sequence

import streamlit as st

from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import address
from tokenizer_lab.ui.state.session import Session

KEY = "tokenizer"


def choose(session: Session, default: Sequence[str], most: int | None = None) -> list[str]:
    """Draws the picker and the way to add a file, for a row. Follow it with `take_added`."""
    here = session.tokenizer_names

    def store(chosen: list[str]) -> None:
        address.put(KEY, [name for name in chosen if name in here])
        if new := [name.strip() for name in chosen if name not in here]:
            save_forms.start_adding(session, new)

    tied = address.choices(KEY, here, default, store)
    tied["default"] = tied["default"][:most]
    if not session.read_only:
        tied["options"] = list(dict.fromkeys([*here, *save_forms.todays_missing(session)]))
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
            save_forms.todays_button(session)
            save_forms.add_form(session)
    return [name for name in names if name in here]


def take_added(names: Sequence[str]) -> None:
    """Shows the progress of adding, and then chooses what was added, after the `names`."""
    if added := save_forms.added():
        address.put(KEY, [*names, *added])
        st.rerun()
