"""Candidates, algorithms and references side by side."""

from functools import partial

import streamlit as st

from tokenizer_lab.analysis.comparison import Comparison, compare
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.ui import jobs, saving, shell, widgets
from tokenizer_lab.ui.session import ON_CURRENT_MIX
from tokenizer_lab.ui.widgets import chart, literal
from tokenizer_lab.views import comparison as charts
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.columns import CODE_METRICS, OVERALL
from tokenizer_lab.workspace.edits import CURRENT

COVERAGE = Metric("Coverage", ".1%", "", lower_is_better=False)
session = shell.session()
state = st.session_state


def run(names: list[str]) -> Comparison:
    return compare(
        session.engine, {name: session.subject(name) for name in names}, session.baseline
    )


def add_algorithms() -> None:
    others = [name for name in session.tokenizer_names if name in ON_CURRENT_MIX]
    state.compared = list(dict.fromkeys([CURRENT, *others, *state.compared]))


st.header("Which tokenizer?", anchor=False)
if added := state.pop("newly_added", None):
    state.compared = list(dict.fromkeys([*state.get("compared", []), *added]))
default = [CURRENT, session.baseline_name, *session.settings.tokenizer_names[:4]]
names = widgets.choose_many("Tokenizers", session.tokenizer_names, default, "compared", wrap=True)
with st.container(horizontal=True):
    st.button("Train all four algorithms on the current mix", on_click=add_algorithms)
    saving.well_known_button(session)
if added := saving.added_references():
    state.newly_added = added
    st.rerun()
if not names:
    st.info("Choose the tokenizers to compare.")
    st.stop()
found = jobs.latest("comparison", (session.key, names), lambda: run(names))
if not found:
    st.stop()

by_corpus, fairness, scripts, code, overall = widgets.tabs(
    "view", ["By corpus", "Premium", "Script coverage", "Code", "Overall and digits"]
)
if by_corpus.open:
    with by_corpus:
        shown = set(found.by_corpus) - {"bytes", "characters"}
        labels = {name: metric.label for name, metric in METRICS.items() if name in shown}
        choice = partial(st.selectbox, index=list(labels).index("change"), width=300)
        column = widgets.linked(choice, "Metric", list(labels), "metric", format_func=labels.get)
        metric = METRICS[column]
        ranked = metric.style and column not in ("unknown_rate", "share", "repetition")
        winners = found.winners(column, metric.lower_is_better) if ranked else None
        st.caption(
            f"{metric.meaning} {metric.empty_when} Baseline: {literal(session.baseline_name)}. "
            "Blue is better, and ★ the best in its row."
        )
        chart(charts.heatmap(found.by_corpus, "corpus", column, metric, winners), "heatmap")
if fairness.open:
    with fairness:
        st.caption(f"{METRICS['premium'].meaning} {METRICS['premium'].empty_when}")
        if ginis := found.overall.set_index("tokenizer")["gini"].dropna().to_dict():
            chart(charts.premium_dots(found.by_corpus, ginis), "premium")
        else:
            st.info("Premium needs a parallel set. Add one on the Corpora page.")
if scripts.open:
    with scripts:
        st.caption(
            "Share of each script's held-out letters that are whole inside some token. The rest "
            "become bytes or unknowns."
        )
        if len(found.coverage):
            chart(charts.heatmap(found.coverage, "script", "coverage", COVERAGE), "coverage")
if code.open:
    with code:
        if len(found.code):
            widgets.table(charts.flagged(found.code), CODE_METRICS)
        else:
            st.info("No corpus is marked as code. Mark one on the Corpora page.")
if overall.open:
    with overall:
        widgets.table(charts.flagged(found.overall), OVERALL)
for name, lost in found.losses.items():
    widgets.warnings(worded(session.lab.changed_text(name) + lost, name))
if any(found.losses.values()):
    st.caption("A figure marked ⚠ never wins a ranking.")
if (sizes := found.overall["size"]).nunique() > 1:
    spread = f"Sizes differ, from {sizes.min():,} to {sizes.max():,}."
    widgets.warnings([f"{spread} A larger vocabulary packs better, and costs more memory."])
widgets.download_csv(found.by_corpus.to_dict("records"), "comparison.csv")
widgets.next_step("tradeoffs", "Find the trade-off")
