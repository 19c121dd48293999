"""Forms for the traffic, the gates and the budget. They save to `lab.toml`."""

from dataclasses import Field, fields, replace
from functools import partial
from itertools import groupby
from typing import Any

import pandas as pd
import streamlit as st

from tokenizer_lab.decision.budget import PRESETS, Budget
from tokenizer_lab.decision.policy import Policy, preset_traffic
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.selection import GROUP, KIND, is_several, label_in
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import escape_markdown, run_action
from tokenizer_lab.views.decide import policy_tables
from tokenizer_lab.workspace.settings import Settings

PRICES = ("served_billions", "price_per_million", "currency")


def traffic_and_gates(session: Session) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("Traffic", anchor=False)
        traffic(session)
    with right:
        st.subheader("Gates", anchor=False)
        gates(session)


def traffic(session: Session, place: str = "", *, may_be_empty: bool = True) -> None:
    """Draws the traffic's presets and its form. `place` keeps two such forms' keys apart."""
    collection = session.lab.collection
    saved_traffic = session.settings.traffic
    groups = [GROUP + group for group, members in collection.shown_groups.items() if members[1:]]
    # Among many corpora, those that are a group by themselves, and the pivots, come next.
    alone = [members[0] for members in collection.shown_groups.values() if not members[1:]]
    pivots = [name for name in collection.pivots.values() if groups and name in collection.corpora]
    several = [*groups, *filter(is_several, saved_traffic)]
    # A corpus that is off keeps its share.
    in_order = [*several, *alone, *pivots, *collection.corpora, *saved_traffic]
    names = list(dict.fromkeys(in_order))
    st.caption(
        "Each corpus's share of the bytes that you will serve. Fields that you leave blank share "
        "the rest"
        + (". If you fill in a group, its members divide that share." if groups else " equally.")
    )
    with widgets.row():
        st.caption("Start from", width="content")
        for preset in mix.PRESETS:
            if st.button(
                preset.capitalize(), key=f"traffic{place}_{preset}", disabled=session.read_only
            ):
                wanted = preset_traffic(collection, preset)
                session.save(partial(replace, traffic=wanted), "Traffic saved.")
    with st.form(key := _key(f"traffic{place}", saved_traffic), border=False):
        with (
            st.container(height=420 if len(names) > 24 else "content", border=False),
            st.grid(min_column_width=130),
        ):
            typed = {name: _traffic_field(session, key, name) for name in names}
        if st.form_submit_button("Save traffic", disabled=session.read_only):

            def save() -> None:
                wanted = {name: _number(text) for name, text in typed.items() if text}
                if not (wanted or may_be_empty):
                    raise LabError("Give at least one share, or start from Equal.")
                spread = collection.roster(collection.known).spread(wanted)
                mix.from_percentages(spread, {*collection.corpora, *spread}, "traffic")
                session.update(lambda now: replace(now, traffic=wanted))

            run_action(save, "Traffic saved.")


def _traffic_field(session: Session, form: str, name: str) -> str:
    corpus = session.lab.collection.known.get(name)
    title = f"All of {label_in(name)}" if is_several(name) else name
    label = f"{escape_markdown(title)}{' (off)' if corpus and not corpus.enabled else ''}, %"
    key = f"{form}_{corpus.id if corpus else name}"
    return _optional(st, key, label, session.settings.traffic.get(name), "rest")


def gates(session: Session, place: str = "") -> None:
    st.caption(
        "Limits that must hold. A gate on a group applies to each member, and a gate that names no "
        "corpus applies to every corpus. To add a gate, fill in the bottom row."
    )
    column_types = {"metric": object, "corpus": object, "task": object, "min": float, "max": float}
    rows = pd.DataFrame(
        policy_tables.editable_gates(session.settings.gates), columns=list(column_types)
    )
    metrics = list(policy_tables.GATE_LABELS.values())
    named = [g.corpus for g in session.settings.gates]
    collection = session.lab.collection
    roster = collection.roster(collection.corpora)
    several = [
        *(GROUP + group for group in sorted(roster.groups)),
        *(KIND + kind for kind in roster.kinds.values()),
    ]
    if collection.shown_groups:
        offered = [*several, *collection.known]
    else:
        offered = [*collection.known, *several]
    corpora = list(dict.fromkeys(filter(None, [*offered, *named])))
    config = st.column_config
    with st.form(key := _key(f"gates{place}", session.settings.gates), border=False):
        edited = st.data_editor(
            rows.astype(column_types),
            key=f"{key}_rows",
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            column_config={
                "metric": config.SelectboxColumn("Metric", options=metrics, width=150),
                "corpus": config.SelectboxColumn("Corpus or group", options=corpora, width=125),
                "task": config.TextColumn("Task", width=50, help="For downstream scores only."),
                "min": config.NumberColumn("At least", width=70),
                "max": config.NumberColumn("At most", width=70),
            },
        )
        if st.form_submit_button("Save gates", disabled=session.read_only):
            typed = edited.to_dict("records")
            session.save(
                lambda now: replace(now, gates=policy_tables.edited_gates(typed)), "Gates saved."
            )


def budget(session: Session) -> None:
    current = session.settings.budget
    with widgets.row():
        for name, preset in PRESETS.items():
            icon = ":material/check:" if current.with_preset(preset) == current else None
            if st.button(name, icon=icon, disabled=session.read_only):
                session.save(
                    partial(_with_preset, preset), policy_tables.about_kept_values(current)
                )
    key = _key("budget", current)
    with st.expander("Assumptions and limits"), st.form(key, border=False):
        typed: dict[str, Any] = {}
        groups = groupby(fields(Budget), key=lambda field: field.metadata["group"])
        for column, (group, members) in zip(st.columns(4), groups, strict=True):
            column.markdown(f"**{group}**")
            for field in members:
                typed[field.name] = _input(column, key, field, getattr(current, field.name))
        if st.form_submit_button("Save budget", disabled=session.read_only):
            session.save(lambda now: replace(now, budget=Budget(**_values(typed))), "Budget saved.")


def prices(session: Session) -> None:
    """Draws a form for the volume, the price and the currency behind the money per year."""
    current = session.settings.budget
    price_fields = [field for field in fields(Budget) if field.name in PRICES]
    key = _key("prices", [getattr(current, field.name) for field in price_fields])
    with st.form(key, border=False):
        typed = {
            field.name: _input(st, key, field, getattr(current, field.name))
            for field in price_fields
        }
        if st.form_submit_button("Save volume and price", disabled=session.read_only):
            session.save(
                lambda now: replace(now, budget=replace(now.budget, **_values(typed))), "Saved."
            )


def model_size(session: Session, policy: Policy) -> None:
    """Draws a form for the figures on a model's size that its files don't give."""
    st.caption("The model's files lack some figures needed to estimate its memory. Give them here.")
    with st.form(key := _key("model_size", policy.budget), border=False), widgets.row("bottom"):
        lacking = [field for field in fields(Budget) if field.name in policy.missing_values]
        typed = {
            f.name: _optional(st, f"{key}_{f.name}", f.metadata["label"], None, "") for f in lacking
        }
        if st.form_submit_button("Save the model's size", disabled=session.read_only):

            def change(now: Settings) -> Settings:
                numbers: dict[str, Any] = {name: _number(text) for name, text in typed.items()}
                return replace(now, budget=replace(policy.budget, **numbers))

            session.save(change, "Saved.")


def _with_preset(preset: Budget, now: Settings) -> Settings:
    return replace(now, budget=now.budget.with_preset(preset))


def _key(form: str, saved: object) -> str:
    """A form's key. It changes only with what the form edits, so saving one leaves the others."""
    return f"{form}_{fingerprint(saved)}"


def _input(place: Any, form: str, field: Field[Any], value: Any) -> Any:
    label = field.metadata["label"]
    default = field.default
    key = f"{form}_{field.name}"
    if isinstance(default, bool):
        return place.checkbox(label, value, key=key)
    if default is None:
        return _optional(
            place, key, label, value, "no limit" if "max_" in field.name else "not given"
        )
    number_format = "%g" if isinstance(default, float) else None
    return place.number_input(
        label, value=float(value) if number_format else int(value), format=number_format, key=key
    )


def _optional(place: Any, key: str, label: str, value: float | str | None, empty: str) -> str:
    """A text input, because a number input that starts with a value can't be emptied."""
    shown = "" if value is None else str(value).removesuffix(".0")
    return str(place.text_input(label, shown, placeholder=empty, key=key)).strip()


def _values(typed: dict[str, Any]) -> dict[str, Any]:
    """The form's values, with numbers for the texts that stand for them."""
    texts = {name: text for name, text in typed.items() if type(text) is str}
    return typed | {
        name: (text if name == "currency" else _number(text)) if text else None
        for name, text in texts.items()
    }


def _number(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise LabError(f'"{text}" is not a number. Write it like 1500 or 2.5.') from None
