"""Where a frozen tokenizer overspends on real usage, and what more merges would save."""

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.analysis import adaptation
from tokenizer_lab.analysis.losses import losses
from tokenizer_lab.caution import Caution
from tokenizer_lab.corpus.catalogue import default_name
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.ui import address, downloads, jobs, shell, widgets
from tokenizer_lab.ui.widgets import chart, literal
from tokenizer_lab.views import changes, modelling, readme
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.recipes import Named
from tokenizer_lab.workspace import intake
from tokenizer_lab.workspace.edits import CURRENT

SHIFTS = {
    "share": Metric("Share of tokens", ".1%", "In the usage."),
    "share_before": Metric("Before", ".1%", "In the held-out text of the other corpora."),
    "cost": Metric("Tokens per letter", ".2f", "In the usage."),
    "cost_before": Metric("Before ", ".2f", "In the held-out text.", "Empty for a new script."),
    "uses": Metric("Uses", ",.0f", "In the usage sample."),
    "tokens": Metric("Tokens", ".1f", "For one use."),
    "extra": Metric(
        "Extra per 100 KB", ",.0f", "Tokens spent on it, beyond what was spent before."
    ),
}
EXAMPLE_BYTES = limits.MB
QUICK_HELD_OUT_BYTES = 3 * limits.MB
session = shell.session()
engine, state, known = session.engine, st.session_state, session.lab.collection.known


def shift(name: str, usage: str) -> adaptation.Drift:
    others = [corpus for corpus in engine.collection.corpora if corpus != usage] or [usage]
    return adaptation.drift(
        engine.tokenizer(session.subject(name)), engine.only([usage]), engine.only(others)
    )


def extension(name: str, usage: str, count: int) -> adaptation.Adaptation:
    most_bytes = EXAMPLE_BYTES if is_example else adaptation.USAGE_BYTES
    frozen = engine.tokenizer(session.subject(name))
    return adaptation.adapt(frozen, engine.only([usage]), count, most_bytes)


def effects(extended: Tokenizer) -> tuple[list[Row], list[Caution]]:
    return engine.rows(extended, session.subject(name)), losses(engine, extended)


def store_upload(key: str) -> None:
    jobs.clear_error("usage")
    if file := state[key]:
        upload = intake.Upload(
            file.name, file.getvalue(), f"Usage: {default_name(file.name)[:50]}", enabled=False
        )
        jobs.start("usage", lambda: intake.add_uploads(session.lab.workspace, [upload]))


st.header("Has your usage moved on?", anchor=False)
st.caption(
    "Once a vocabulary is frozen, new merges can still be added. Every old id keeps its meaning, "
    "so a trained model only gains embedding rows."
)
if done := jobs.finished("usage"):
    address.put("usage", done.result[:1])
    st.rerun()
first, second, third, fourth = st.columns([3, 3, 2, 4], vertical_alignment="bottom")
name = first.selectbox(
    "Frozen tokenizer", **address.choice("frozen", session.tokenizer_names, CURRENT)
)
example = adaptation.neglected(engine, session.recipe)
corpora = [corpus for corpus in known if known[corpus].path]
usage = second.selectbox("Sample of real usage", **address.choice("usage", corpora, example))
count = third.number_input("Merges to add", **address.number("add", 2000, 1, limits.VOCAB_SIZE))
if not session.read_only:
    key = f"usage_file_{session.stamp}"
    label = "Or upload usage, kept as a corpus that is off"
    fourth.file_uploader(label, key=key, on_change=store_upload, args=(key,))
is_example = not address.get("usage")
if is_example:
    st.caption(
        f":blue-badge[A worked example] Suppose that the usage turns to {literal(usage)}. "
        "It learns from up to "
        f"{limits.readable_size(EXAMPLE_BYTES)} of that. Choose or upload your own above."
    )

asked = session.key, name, usage, count, is_example
extended = jobs.fresh("extension", asked, lambda: extension(name, usage, count))
if not extended:
    st.stop()
adapted: adaptation.Adaptation = extended
base = Named.of(engine, session.subject(name), name)
budget, learned = session.settings.budget, adapted.extension
with widgets.row():
    st.metric(f"Tokens on held-out {literal(usage)}", percent(adapted.change))
    st.metric("New tokens", f"{adapted.added:,}")
    width = f"Embedding rows at the budget's width of {budget.width:,}."
    st.metric(
        "Added memory, estimated", f"{budget.embedding_mb(adapted.added):,.1f} MB", help=width
    )
    holds = "With the old ids that make up each new token, to initialise its row."
    downloads.tokenizer(
        "Export the extended tokenizer",
        lambda: readme.extension_files(adapted),
        Named("", f"{base.stem} plus {adapted.added} for {usage[:24]}"),
        type="primary",
        help=holds,
    )
widgets.cautions(adapted.cautions)
saving, others = st.columns([2, 3], gap="medium")
with saving:
    st.markdown("**The saving on the usage**")
    fewest = learned.held_out_pre_tokens if adapted.is_capped else None
    chart(modelling.saving_curve(learned.held_out_tokens, fewest), "saving")
with others:
    st.markdown("**The effect on every corpus**")
    is_quick = (
        sum(len(s.held_out.data) for s in engine.collection.surveys.values()) < QUICK_HELD_OUT_BYTES
    )
    why = "It encodes all the held-out text, and also shows where the usage costs more."
    if not (is_quick or jobs.on_request("effects", asked, "Measure it", why)):
        st.stop()
    if effect := jobs.fresh("effects", asked, lambda: effects(learned.tokenizer)):
        st.html(changes.change_bars(effect[0]))
        widgets.cautions(effect[1])

if drift := jobs.fresh("drift", (session.key, name, usage), lambda: shift(name, usage)):
    st.subheader(
        f"The usage takes {drift.tokens_per_byte:.3f} tokens per byte, where held-out text took "
        f"{drift.tokens_per_byte_before:.3f}.",
        anchor=False,
    )
    by_script, by_term = st.columns(2)
    with by_script:
        order = ["script", "share", "share_before", "cost", "cost_before"]
        widgets.table(drift.by_script, SHIFTS, column_order=order)
    with by_term:
        widgets.table(drift.by_term, SHIFTS, height=280)
