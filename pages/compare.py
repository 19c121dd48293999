"""Mixes, candidates, algorithms and references side by side."""

import streamlit as st

from tokenizer_lab.analysis.option_costs import under_each_rule
from tokenizer_lab.analysis.ranking import details, rank
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.candidates.resolve import ON_CURRENT_MIX
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.explore import picker
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.provenance import Provenance
from tokenizer_lab.views.common.table_columns import CODE_METRICS, OVERALL
from tokenizer_lab.views.explore import compare_grids as view

session = shell.session()
engine = session.engine
policy = session.lab.policy


def comparisons() -> dict[str, Comparison]:
    return {name: session.compare(name) for name in names}


title = st.empty()
title.header("Which tokenizer?", anchor=False)
with widgets.row():
    names = picker.choose(session, session.worth_comparing)
    st.button(
        "Train every algorithm",
        on_click=address.put,
        args=(picker.KEY, list(ON_CURRENT_MIX)),
        help="Trains each on the current mix. Unigram takes a minute or more on real text.",
    )
picker.take_added(names)
if not names:
    st.info("Choose the tokenizers to compare.")
    st.stop()
inputs = session.key, names
ranking = jobs.latest("comparison", inputs, lambda: rank(comparisons()))
if not ranking:
    st.stop()
traffic = policy.traffic_shares(engine)
best = view.which_is_best(ranking, traffic, is_set=policy.has_traffic)
title.header(escape_markdown(best), anchor=False)

by_corpus, scripts, code, overall, rules = address.tabs(
    "view", ["By corpus", "Script coverage", "Code", "Overall and digits", "Split rules"]
)
against = escape_markdown(view.about_baselines(ranking))
if by_corpus.open:
    with by_corpus:
        with widgets.row():
            columns = [
                n for n in METRICS if n in ranking.by_corpus and n not in ("bytes", "characters")
            ]
            # Changes against different baselines can't be read across a row.
            usual = "change" if ranking.has_one_baseline else "tokens_per_byte"
            tied = address.choice("metric", columns, usual, lambda name: METRICS[name].label)
            column = st.selectbox("Metric", width=220, **tied, **widgets.UNLABELLED)
            meaning = f"{METRICS[column].meaning} {METRICS[column].empty_when}"
            if column == "premium" and (pivots := ranking.by_corpus["pivot"].dropna()).size:
                meaning = f"**Against {escape_markdown(listing(pivots.unique(), 3))}.** {meaning}"
            st.caption(f"{meaning} {against} ★ is the best in its row.")
        notes = view.ginis(ranking) if column == "premium" else view.descriptions(ranking)
        st.html(view.by_corpus(ranking, column, notes, engine.collection.shown_groups))
detail_tables = None
if scripts.open or code.open or overall.open:
    detail_tables = jobs.fresh("details", inputs, lambda: details(comparisons(), traffic))
if scripts.open and detail_tables:
    with scripts:
        st.caption(
            "Share of each script's held-out letters that appear whole in at least one token. "
            f"The other letters become bytes or unknown tokens. {view.COVERAGE_KEY}"
        )
        if len(detail_tables.coverage):
            st.html(view.coverage(detail_tables.coverage))
if code.open and detail_tables:
    with code:
        if len(detail_tables.code):
            widgets.table(view.with_flags(detail_tables.code), CODE_METRICS)
        else:
            st.info("No corpus is marked as code. Mark one on the Corpora page.")
if overall.open and detail_tables:
    with overall:
        widgets.table(view.with_flags(detail_tables.overall), OVERALL)
if rules.open:
    with rules:
        st.caption(view.RULES_KEY)
        by_rule = jobs.fresh("rules", session.key, lambda: under_each_rule(session.candidate()))
        if by_rule:
            st.html(view.split_rules(by_rule, traffic))

for name, cautions in ranking.cautions.items():
    widgets.warnings(caution_sentences(cautions, name))
if ranking.by_corpus["flattered"].any():
    st.caption("A figure marked ⚠ never wins a ranking.")
if len(sizes := set(ranking.sizes.values())) > 1:
    spread = f"Sizes differ, from {min(sizes):,} to {max(sizes):,}."
    widgets.warnings([f"{spread} A larger vocabulary packs better, and costs more memory."])
words = {name: Provenance.of(each.candidate).words for name, each in ranking.comparisons.items()}
rows = ranking.by_corpus.assign(recipe=ranking.by_corpus["tokenizer"].map(words)).to_dict("records")
downloads.csv(rows, "comparison", Provenance("", " vs ".join(name[:24] for name in names[:4])))
