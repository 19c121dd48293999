"""The home page: who gains and who pays under the current mix and size."""

from functools import partial

import streamlit as st

from tokenizer_lab.analysis.exploration import explore, size_curves
from tokenizer_lab.decision.gates import change_limit
from tokenizer_lab.jobs import show_meanwhile
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import is_flattered, premium_gini
from tokenizer_lab.ui import jobs, shell, widgets
from tokenizer_lab.ui.widgets import chart, literal
from tokenizer_lab.views import changes, sentences
from tokenizer_lab.views.numbers import percent

session = shell.session()
engine, recipe = session.engine, session.recipe
found = jobs.latest(
    "explore", session.key, lambda: explore(engine, recipe, session.baseline, show_meanwhile)
)
if not found:
    st.skeleton(height=520)
    st.stop()
rows, before = found.rows, found.baseline_rows

st.header(literal(sentences.who_gains_and_pays(rows)), anchor=False)
mix = sentences.describe(found.recipe, {row["corpus"]: row["share"] for row in rows}, found.size)
preview = ":blue-badge[Preview, from the frequent words] " if found.is_preview else ""
samples = " These are model-written samples; add your own under Set up."
samples = samples if engine.collection.is_demonstration else ""
st.caption(
    preview + literal(f"{mix}. Scored on held-out text against: {session.baseline_name}.{samples}")
)

main, figures = st.columns([4, 1], gap="medium")
with main:
    limit = change_limit(session.settings.gates)
    chart(changes.change_bars(rows, limit, before), "changes")
with figures:
    flag = sentences.flag(any(map(is_flattered, [*rows, *before])))
    ranked = sorted(rows, key=lambda row: row["change"] or 0)
    for label, row in (("Pays most", ranked[-1]), ("Gains most", ranked[0])):
        if row["change"] and (row["change"] > 0) == (label == "Pays most"):
            label += f": {literal(row['corpus'])}"
            st.metric(label, percent(row["change"]) + flag, help=METRICS["change"].meaning)
    if limit is not None:
        over = f"{sum((row['change'] or 0) > limit for row in rows)} of {len(rows)}{flag}"
        st.metric(f"Over the {100 * limit:.3g}% limit", over, help="Set the limit under Decide.")
    if (gini := premium_gini(rows)) is not None:
        st.metric(
            "Inequality (Gini)",
            f"{gini:.3f}{flag}",
            f"baseline {premium_gini(before) or 0:.3f}",
            "off",
            delta_arrow="off",
            help="How unequal the parallel languages' tokens are for the same content. 0 is equal.",
        )
widgets.cautions(found.cautions)

fragmentation, by_size, everything = widgets.tabs(
    "detail", ["Fragmentation", "Vocabulary size", "Table"]
)
if fragmentation.open:
    with fragmentation:
        choice = partial(st.segmented_control, default="tokens_per_word", required=True)
        labels = {name: METRICS[name].label for name in changes.FRAGMENTATION}
        column = widgets.linked(choice, "Measure", list(labels), "measure", format_func=labels.get)
        st.caption(
            f"{METRICS[column].meaning} {METRICS[column].empty_when} The baseline is in grey."
        )
        if any(row.get(column) is not None for row in rows):
            chart(changes.fragmentation(rows, before, column, session.colours), "fragmentation")
if by_size.open:
    with by_size:
        curves = jobs.fresh("sizes", session.key, lambda: size_curves(engine, recipe))
        st.caption("Held-out tokens at each size, on this mix. Lines go flat where merges run out.")
        if curves:
            chart(changes.size_curves(*curves, engine.size_of(recipe), session.colours), "sizes")
if everything.open:
    with everything:
        first = ["corpus", "share", "repetition", "change", "change_low", "change_high"]
        widgets.table(rows, METRICS, column_order=list(dict.fromkeys([*first, *rows[0]])))
        widgets.download_csv(rows, "scores.csv", disabled=found.is_preview)
widgets.next_step("inspect", "See how the text itself splits")
