"""The Decide page's tabs on cost, latency and downstream scores."""

from dataclasses import asdict
from functools import partial

import streamlit as st

from tokenizer_lab.analysis.exploration import size_curves
from tokenizer_lab.decision import downstream, latency
from tokenizer_lab.decision.assessment import Assessment
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.ui import jobs, policy_editors, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import chart, literal, table
from tokenizer_lab.views import budget as charts
from tokenizer_lab.views import decision, verdict
from tokenizer_lab.workspace import edits

CONTEXT = {
    "characters": Metric("Characters", ",.0f", "That fit the context window."),
    "baseline": Metric("With the baseline", ",.0f", "Characters that fit with the baseline."),
    "words": Metric(
        "Words", ",.0f", "That fit the context window.", METRICS["tokens_per_word"].empty_when
    ),
    "content": Metric(
        "Content against English", ".0%", "1 ÷ premium.", METRICS["premium"].empty_when
    ),
}
WAITS = {"first_token_ms": "First token, ms", "reply_ms": "Whole reply, ms"}
_TIMED = "Milliseconds to encode a prompt."
TIMINGS = {f"p{p}": Metric(f"p{p}", ".2f", _TIMED) for p in latency.PERCENTILES} | {
    f"cached_p{p}": Metric(f"p{p} with cache", ".2f", _TIMED, "Empty without a cache.")
    for p in latency.PERCENTILES
}
SLICES = {
    "baseline_score": Metric("Baseline", ".4g", "The baseline's score."),
    "score": Metric("This candidate", ".4g", "This candidate's score."),
    "gain": Metric(
        "Gain", "+.4g", "Positive where it is better.", "Empty without a baseline score."
    ),
    "change": Metric("Change in tokens", "+.1%", METRICS["change"].meaning),
}


def budget(session: Session, found: Assessment) -> None:
    lab, engine, assumed = session.lab, session.engine, session.settings.budget
    policy_editors.budget(session)
    parts = decision.memory_parts(found)
    with st.container(horizontal=True):
        st.metric("Memory, estimated", f"{sum(parts.values()):,.0f} MB")
        for part, size in parts.items():
            st.metric(part, f"{size:,.{0 if size >= 100 else 1}f} MB")
    st.markdown(literal(verdict.what_fits(assumed, found.file_bytes_per_token)))

    def costs() -> tuple[list[int], list[float], list[Row]]:
        sizes, curves = size_curves(engine, session.recipe)
        traffic = lab.policy.traffic_shares(engine)
        per_byte = {
            name: share / engine.texts[name].held_out_bytes for name, share in traffic.items()
        }
        totals = [sum(per_byte[n] * curves[n][i] for n in curves) for i in range(len(sizes))]
        return sizes, totals, engine.rows(session.baseline)

    if not (result := jobs.fresh("costs", session.key, costs)):
        return
    sizes, totals, baseline_rows = result
    figures = charts.memory_and_cost(
        sizes, totals, assumed, found.file_bytes_per_token, found.vocab_size
    )
    for column, figure, key in zip(st.columns(2), figures, ("memory", "cost"), strict=True):
        with column:
            chart(figure, key)
    st.subheader("The training run, estimated")
    st.caption(
        "The same text for both, in the traffic's proportions. FLOPs are 6 × (body + vocabulary "
        "× width) × tokens."
    )
    table(decision.training_rows(found))
    st.subheader(f"What fits in {assumed.context_tokens:,} tokens of context")
    table(decision.context_rows(found.trial.rows, baseline_rows, assumed.context_tokens), CONTEXT)
    if sum(row["premium"] is not None for row in found.trial.rows) > 1:
        st.subheader("Translation: output tokens for each input token")
        chart(charts.translation_ratios(found.trial.rows, engine.collection.pivots), "translation")


def timings(session: Session) -> None:
    lab, engine, assumed = session.lab, session.engine, session.settings.budget

    def measure() -> tuple[list[latency.Latency], dict[str, list[float]]]:
        traffic = lab.policy.traffic_shares(engine)
        rows = latency.latency_rows(engine, session.recipe, assumed, traffic)
        return rows, latency.hit_rates(engine, session.recipe, traffic)

    if not (result := jobs.latest("latency", session.key, measure)):
        return
    rows, rates = result
    st.caption(
        f"A prompt of {assumed.prompt_bytes:,} bytes and a reply of {assumed.reply_bytes:,}; "
        "parallel languages get the same content as English. Solid is measured on this server. "
        "Hatched rests on the model's times per token, which you set under Budget."
    )
    for column, (metric, title) in zip(st.columns(2), WAITS.items(), strict=True):
        with column:
            chart(
                charts.latency_bars(rows, metric, title, getattr(assumed, f"max_{metric}")), metric
            )
    st.subheader("Encoding a prompt, in milliseconds, measured")
    table(rows, TIMINGS, column_order=["corpus", *TIMINGS])
    if rates:
        st.subheader("The cache of frequent words")
        chart(charts.hit_rate_lines(rates, assumed.cached_words, session.colours), "hits")


def scores(session: Session, found: Assessment) -> None:
    results = session.settings.downstream
    if found.downstream_rows:
        table(found.downstream_rows, SLICES, column_order=["corpus", "task", *SLICES])
    else:
        st.caption(
            "Scores are filed under a saved candidate's name. Load such a candidate to see its "
            "slices here."
        )
        widgets.next_step("candidates", "Candidates and references")
    if results:
        with st.expander(f"All {len(results)} imported scores"):
            table([asdict(result) for result in results])
    if session.read_only:
        return
    file = st.file_uploader(
        "Import a CSV with the columns candidate, corpus, task, score and higher\\_is\\_better. "
        f"Name the default baseline “{downstream.EQUAL_SHARES}”.",
        key=f"scores_{session.version}",
    )
    if file and st.button("Import the scores", type="primary"):
        names, corpora = session.settings.tokenizer_names, session.lab.collection.known
        read = partial(downstream.parse, file.getvalue(), file.name, names, corpora)
        session.save(lambda now: edits.add_downstream(now, read()), "Scores imported.")
