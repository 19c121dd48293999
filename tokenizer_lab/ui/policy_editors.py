"""Forms for the traffic, the gates and the budget. They save to `lab.toml`."""

from dataclasses import fields, replace
from functools import partial
from itertools import groupby
from typing import Any

import pandas as pd
import streamlit as st

from tokenizer_lab import mix
from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import attempt, literal
from tokenizer_lab.views import decision


def traffic(session: Session) -> None:
    st.subheader("Traffic", anchor=False)
    names, given = list(session.lab.collection.corpora), session.settings.traffic
    st.caption(
        "Each corpus's share of the bytes that you will serve. Those left empty share the rest "
        "equally."
    )
    with st.form(f"traffic_{session.version}", border=False):
        with (
            st.container(height=420 if len(names) > 24 else "content", border=False),
            st.grid(min_column_width=130),
        ):
            typed = {
                name: _optional(st, f"{literal(name)}, %", given.get(name), "rest")
                for name in names
            }
        if st.form_submit_button("Save traffic", disabled=session.read_only):
            wanted = {name: percent for name, percent in typed.items() if percent is not None}

            def save() -> None:
                mix.from_percentages(wanted, names, "traffic")
                session.update(lambda now: replace(now, traffic=wanted))

            attempt(save, "Traffic saved.")


def gates(session: Session) -> None:
    st.subheader("Gates", anchor=False)
    st.caption(
        "Limits that must hold. A gate without a corpus holds for each. Add a row at the bottom."
    )
    kinds = {"metric": object, "corpus": object, "task": object, "min": float, "max": float}
    rows = pd.DataFrame(decision.editable_gates(session.settings.gates), columns=list(kinds))
    metrics, corpora = list(decision.GATE_LABELS.values()), list(session.lab.collection.known)
    config = st.column_config
    with st.form(f"gates_{session.version}", border=False):
        edited = st.data_editor(
            rows.astype(kinds),
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            column_config={
                "metric": config.SelectboxColumn("Metric", options=metrics),
                "corpus": config.SelectboxColumn("Corpus", options=corpora),
                "task": config.TextColumn("Task", help="For downstream scores only."),
                "min": config.NumberColumn("At least"),
                "max": config.NumberColumn("At most"),
            },
        )
        if st.form_submit_button("Save gates", disabled=session.read_only):
            typed = edited.to_dict("records")
            session.save(
                lambda now: replace(now, gates=decision.edited_gates(typed)), "Gates saved."
            )


def budget(session: Session) -> None:
    current = session.settings.budget
    with widgets.row():
        for name, preset in PRESETS.items():
            icon = ":material/check:" if preset == current else None
            if st.button(name, icon=icon, disabled=session.read_only):
                session.save(partial(replace, budget=preset))
    with st.expander("Assumptions and limits"), st.form(f"budget_{session.version}", border=False):
        typed: dict[str, Any] = {}
        groups = groupby(fields(Budget), key=lambda field: field.metadata["group"])
        for column, (group, members) in zip(st.columns(4), groups, strict=True):
            column.markdown(f"**{group}**")
            for field in members:
                typed[field.name] = _input(
                    column, field.metadata["label"], getattr(current, field.name), field.default
                )
        if st.form_submit_button("Save budget", disabled=session.read_only):
            session.save(lambda now: replace(now, budget=Budget(**typed)), "Budget saved.")


def _input(place: Any, label: str, value: Any, default: Any) -> Any:
    if isinstance(default, bool):
        return place.checkbox(label, value)
    if default is None:
        return _optional(place, label, value, "no limit")
    return place.number_input(
        label, value=type(default)(value), format="%g" if isinstance(default, float) else None
    )


def _optional(place: Any, label: str, value: float | None, when_empty: str) -> float | None:
    """A number input can be emptied only if its default is empty, so `value` goes in by its key."""
    key = f"optional_{label}_{value}"
    st.session_state.setdefault(key, value)
    return place.number_input(
        label, value=None, step=1.0, format="%g", placeholder=when_empty, key=key
    )
