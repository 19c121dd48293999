"""The finite budget of slots: who holds them, and who lost them."""

from functools import partial

import pandas as pd
import streamlit as st

from tokenizer_lab.analysis import slots
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.ui import audit, jobs, shell, widgets
from tokenizer_lab.ui.widgets import chart, literal
from tokenizer_lab.views import style
from tokenizer_lab.views import vocabulary as charts

USES = {"uses": Metric("Uses", ",.0f", "Occurrences in the held-out text.")}
session = shell.session()
engine = session.engine


def tables(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    subject = session.subject(name)
    baseline = session.lab.policy.baseline(engine, subject)
    return slots.slots(engine, subject), slots.slots(engine, baseline)


title = st.empty()
title.header("Who holds the slots?", anchor=False)
with widgets.row():
    name = widgets.choose("Tokenizer", session.tokenizer_names, "vocabulary_of", width=300)
    labels = {"owner": "By corpus", "script": "By script"}
    choice = partial(st.segmented_control, default="owner", required=True, format_func=labels.get)
    by = widgets.linked(choice, "Group by", list(labels), "by")
found = jobs.latest("slots", (session.key, name), lambda: tables(name))
if not found:
    st.stop()
now, before = found
counts, (gained, lost) = slots.counted(now, before, by), slots.against(now, before)
if leader := slots.leader(counts):
    holder, held, held_before = leader
    lead = f"{holder} holds {held:,} of {len(now):,} slots; in the baseline, {held_before:,}."
    title.header(literal(lead), anchor=False)
colours = session.colours if by == "owner" else style.colours(sorted(counts["name"]))
left, right = st.columns(2, gap="medium")
with left:
    bars = charts.slot_bars(counts, colours)
    chart(bars, "slots")
    st.caption(
        "The tick is the baseline. A corpus owns a token when it supplied two thirds of its "
        "weighted count; for tokenizers other than our BPE, that is estimated from a sample."
    )
with right:
    height = min(bars.layout.height, 620)
    chart(charts.order_areas(slots.along_order(now, by), colours, height), "order")
    st.caption("Along the merge order: how a vocabulary that stopped there would be divided.")

unused = now[(now["uses"] == 0) & (now["owner"] != slots.BASE)]
changed, doubtful, idle, everything = widgets.tabs(
    "tokens", ["Gained and pushed out", "Doubtful", "Unused", "All tokens"]
)
if changed.open:
    sides = ((gained, "gained"), (lost, "pushed out"))
    for column, (table, what) in zip(changed.columns(2), sides, strict=True):
        with column:
            st.markdown(
                f"**{len(table):,} tokens {what}**, against: {literal(session.baseline_name)}"
            )
            widgets.table(
                table, USES, column_order=["token", "owner", "script", "uses"], height=420
            )
if doubtful.open:
    with doubtful:
        audit.draw(session, name)
if idle.open:
    with idle:
        st.markdown(
            f"**{len(unused):,} tokens ({len(unused) / len(now):.0%})** never occur in the "
            "held-out text."
        )
        st.caption(
            "Some are only steps to longer tokens, and a small held-out text misses many useful "
            "ones."
        )
        widgets.table(unused, column_order=["id", "token", "owner", "script"], height=420)
if everything.open:
    with everything:
        query = st.text_input(
            "Search the tokens", live=True, key="token_query", placeholder="Part of a token"
        )
        widgets.table(slots.search(now, query), USES, height=480)
widgets.next_step("compare", "Compare algorithms and public tokenizers")
