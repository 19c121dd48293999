"""Ties a widget to the tab's controls."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from tokenizer_lab.ui.controls import Controls

Change = Callable[[Controls, Any], Controls]


def bound(name: str, value: Any, change: Change | None = None) -> dict[str, Any]:
    """Makes a widget show `value`, and on a change set the control `name` or apply `change`."""
    key = f"control_{name}"

    def changed() -> None:
        controls, new = st.session_state.controls, st.session_state[key]
        st.session_state.controls = (
            change(controls, new) if change else replace(controls, **{name: new})
        )

    if st.session_state.get(key) != value:
        st.session_state[key] = value
    return {"key": key, "on_change": changed}
