"""The Verdict page's tabs on gates, size, cost, latency and downstream scores."""

from dataclasses import asdict
from functools import partial

import streamlit as st

from tokenizer_lab.candidates import EQUAL_SHARES
from tokenizer_lab.decision import downstream, latency
from tokenizer_lab.decision.sizing import size_to_shrink_to
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.decide import policy_editors, verdict_panel
from tokenizer_lab.ui.frame import navigation
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import chart, escape_markdown, table
from tokenizer_lab.views.decide import budget_charts as charts
from tokenizer_lab.views.decide import policy_tables, sizes
from tokenizer_lab.workspace import edits

CONTEXT = {
    "characters": Metric("Characters", ",.0f", "Characters that fit the context window."),
    "baseline": Metric("With the baseline", ",.0f", "Characters that fit with the baseline."),
    "words": Metric(
        "Words", ",.0f", "Words that fit the context window.", METRICS["tokens_per_word"].empty_when
    ),
    "content": Metric(
        "Content against the pivot", ".0%", "1 ÷ premium.", METRICS["premium"].empty_when
    ),
}
WAITS = {"first_token_ms": "First token, ms", "reply_ms": "Whole reply, ms"}
TIMINGS = {f"p{p}": Metric(f"p{p}", ".2f", "Milliseconds to encode.") for p in latency.PERCENTILES}
SLICES = {
    "baseline_score": Metric("Baseline", ".4g", "The baseline's score."),
    "score": Metric("This candidate", ".4g", "This candidate's score."),
    "gain": Metric(
        "Gain",
        "+.4g",
        "Positive where this candidate is better.",
        "Empty without a baseline score.",
    ),
    "change": Metric("Change in tokens", "+.1%", METRICS["change"].meaning),
}


def checks(verdict: Verdict) -> None:
    groups = verdict.trial.candidate.engine.collection.shown_groups
    table(policy_tables.gate_rows(verdict.trial.checks, groups), tints=policy_tables.STATUS_COLOURS)


def size(session: Session, verdict: Verdict) -> None:
    if not (advice := verdict.size_advice):
        st.caption("The lab advises on size only for a tokenizer that it can retrain.")
        navigation.link("adapt", "Compare other sizes on the Adapt page")
        return
    st.markdown(escape_markdown(" ".join([sizes.which_size(advice), *sizes.size_reasons(advice)])))
    verdict_panel.offer_size(session, verdict, "size_tab")
    figures = charts.size_charts(advice, verdict.trial.policy.memory_limit)
    for column, figure, key in zip(
        st.columns(3), figures, ("cost", "flops", "memory"), strict=True
    ):
        with column:
            chart(figure, key)
    st.caption(
        "The star is the best size on this text. Set the model's size in the Budget tab. "
        f"{sizes.FLOPS}"
    )
    columns = {
        m.label: st.column_config.TextColumn(m.label, help=m.meaning, alignment="right")
        for m in sizes.COLUMNS.values()
    }
    table(sizes.size_table(advice), column_config=columns)
    if advice.bytes_to_add:
        st.subheader(f"Text to add for {advice.judged_size:,} slots", anchor=False)
        table(sizes.text_to_add_rows(advice, session.lab.collection))


def budget(session: Session, verdict: Verdict) -> None:
    policy = verdict.trial.policy
    candidate, baseline = verdict.trial.comparison
    assumed = policy.budget
    parts = policy_tables.memory_parts(verdict.trial)
    if policy.missing_values:
        st.caption("Give the model's width, parameters and KV cache above to see its costs.")
        return
    with st.container(horizontal=True):
        st.metric("Memory, estimated", f"{sum(parts.values()):,.0f} MB")
        for part, size in parts.items():
            st.metric(part, f"{size:,.{0 if size >= 100 else 1}f} MB")

    def fitting_size_and_rows() -> tuple[int | None, list[Row]]:
        return None if baseline.recipe else size_to_shrink_to(policy, baseline), baseline.rows()

    inputs = session.verdict_key, policy, candidate.key
    if not (result := jobs.fresh("fit", inputs, fitting_size_and_rows)):
        return
    fitting_size, baseline_rows = result
    if fitting_size and candidate.live_recipe and baseline.name in session.settings.saved:
        label = f"Shrink {escape_markdown(baseline.name)} to {fitting_size:,} slots, which fits"
        navigation.link("adapt", label, frozen=baseline.name, shrink=str(fitting_size))
    st.subheader("Against the baseline, estimated")
    st.caption(f"Both tokenizers get the same text, in the traffic's proportions. {sizes.FLOPS}")
    table(policy_tables.cost_rows(verdict.trial))
    if not policy.is_on_device:
        with st.popover("Volume and price"):
            policy_editors.prices(session)
    st.subheader(f"What fits in {assumed.context_tokens:,} tokens of context")
    table(
        policy_tables.context_rows(verdict.trial.rows, baseline_rows, assumed.context_tokens),
        CONTEXT,
    )


def timings(session: Session, verdict: Verdict) -> None:
    assumed = verdict.trial.policy.budget
    candidate = verdict.trial.candidate

    def measure() -> tuple[list[latency.Latency], float | None]:
        rate = latency.cache_hit_rate(candidate, assumed.cached_words, verdict.trial.traffic_shares)
        return latency.latency_rows(candidate, assumed), rate

    if not (result := jobs.latest("latency", (session.key, assumed, candidate.key), measure)):
        return
    rows, hit_rate = result
    content = policy_tables.about_content(assumed, latency.assumed_lengths(session.lab.collection))
    st.caption(
        f"{escape_markdown(content)} Each wait is the time to encode, measured on this server, "
        "plus the model's time, estimated from the times per token in the Budget tab. A short line "
        "marks your time limit, if you set one."
    )
    for column, (metric, title) in zip(st.columns(2), WAITS.items(), strict=True):
        with column:
            limit = getattr(assumed, f"max_{metric}")
            st.html(charts.latency_bars(rows, metric, title, limit))
    st.subheader("Encoding a prompt, in milliseconds, measured")
    table(rows, TIMINGS, column_order=["corpus", *TIMINGS])
    if hit_rate:
        st.caption(
            f"The {assumed.cached_words:,} most frequent words make up {hit_rate:.0%} of the words "
            "served. An encoder that caches their tokens can skip merging them."
        )


def scores(session: Session, verdict: Verdict) -> None:
    results = session.settings.downstream
    if verdict.downstream_rows:
        table(verdict.downstream_rows, SLICES, column_order=["corpus", "task", *SLICES])
    else:
        st.caption(
            "This tokenizer has no downstream scores. To add some, save the tokenizer. Then "
            "import a file of scores, with the tokenizer's name in the column “candidate”."
        )
        navigation.link("candidates", "See the candidates and references")
    if results:
        with st.expander(f"All {len(results)} imported scores"):
            _all_scores(session)
    if session.read_only:
        return
    file = st.file_uploader(
        "Import a CSV or Excel file with the columns candidate, corpus, task, score and "
        f"higher\\_is\\_better. For the default baseline's scores, write “{EQUAL_SHARES}” as the "
        "candidate.",
        key=f"scores_{fingerprint(results)}",
    )
    if file and st.button("Import the scores", type="primary"):
        names = session.settings.saved
        corpora = session.lab.collection.known
        read = partial(downstream.parse, file.getvalue(), file.name, names, corpora)
        session.save(lambda now: edits.add_downstream(now, read()), "Scores imported.")


def _all_scores(session: Session) -> None:
    results = session.settings.downstream
    table([asdict(result) for result in results])
    with widgets.row("bottom"):
        labels = {f"{r.candidate} · {r.corpus} · {r.task}": r for r in results}
        chosen = [labels[label] for label in st.multiselect("Scores to delete", labels)]
        if st.button("Delete the scores", disabled=session.read_only or not chosen):
            session.save(lambda now: edits.remove_downstream(now, chosen), "Deleted.")
