"""The finite budget of slots: who holds them, and who lost them."""

import streamlit as st

from tokenizer_lab.analysis import slots
from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.explore import audit_tab
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.explore import slot_charts as charts

USES = {"uses": Metric("Uses", ",.0f", "Occurrences in the held-out text.")}
session = shell.session()

title = st.empty()
title.header("Who holds the slots?", anchor=False)
with widgets.row():
    tied = address.choice("tokenizer", session.tokenizer_names, CURRENT)
    name = st.selectbox("Tokenizer", width=300, **tied, **widgets.UNLABELLED)
    labels = {"owner": "By corpus", "script": "By script"}
    tied = address.pick("by", list(labels), "owner", labels.__getitem__)
    choice = st.container(width="content")
slot_tables = jobs.latest(
    "slots", (session.key, name), lambda: slots.SlotTables.of(session.compare(name))
)
if not slot_tables:
    st.stop()
now, before, baseline_name, is_estimate, has_owners = slot_tables
by = "script"
if has_owners:
    by = choice.segmented_control("Group by", required=True, **tied, **widgets.UNLABELLED)
groups = session.lab.collection.shown_groups
by = "group" if groups and by == "owner" else by
counts = slots.slot_counts(now, before, by)
gained, lost = slots.gained_and_lost(now, before)
if leader := slots.leader(counts):
    holder, held, held_before = leader
    holder = f"The {holder} group" if by == "group" else holder
    lead = (
        f"{holder} holds {held:,} of {len(now):,} slots, against {held_before:,} in the baseline."
    )
    title.header(escape_markdown(lead), anchor=False)
if by == "group":
    st.html(charts.group_bars(counts, slots.slot_counts(now, before, "owner"), groups))
else:
    st.html(charts.slot_bars(counts))
st.caption(charts.about_slots(counts, by=by, is_estimate=is_estimate))

changed, doubtful, everything = address.tabs(
    "tokens", ["Gained and pushed out", "Doubtful", "All tokens"]
)
if changed.open:
    columns = ["token", *(["owner"] if has_owners else []), "script", "uses"]
    sides = ((gained, "gained"), (lost, "pushed out"))
    for column, (table, what) in zip(changed.columns(2), sides, strict=True):
        with column:
            st.markdown(
                f"**{len(table):,} tokens {what}.** Baseline: {escape_markdown(baseline_name)}"
            )
            widgets.table(table, USES, column_order=columns, height=420)
if doubtful.open:
    with doubtful:
        audit_tab.draw(session, name)
if everything.open:
    with everything:
        query = st.text_input(
            "Search the tokens",
            live=True,
            placeholder="Part of a token",
            **address.text("find", ""),
        )
        widgets.table(slots.search(now, query or ""), USES, height=480)
