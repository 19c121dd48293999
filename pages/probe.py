"""A tiny language model under each tokenizer."""

from dataclasses import replace

import streamlit as st

from tokenizer_lab.analysis.cautions import losses
from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.probe import results, runs
from tokenizer_lab.tokenizer import Caution
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.widgets import chart, escape_markdown
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.table_columns import PROBE
from tokenizer_lab.views.decide import probe_chart

session = shell.session()
engine = session.engine
probe = jobs.probe_job()


def stored(
    names: list[str], settings: runs.ProbeSettings
) -> dict[str, tuple[list[results.ProbeRow], list[Caution]]]:
    by_name = {}
    for name in names:
        ours, theirs = comparison = session.compare(name)
        if rows := results.stored_rows(comparison, settings, session.lab.workspace.probe_runs):
            by_name[name] = rows, losses(ours) + losses(theirs, of_baseline=True)
    return by_name


def run(names: list[str], settings: runs.ProbeSettings) -> None:
    candidates = [side for name in names for side in session.compare(name)]
    runs.run_all(candidates, settings, session.lab.workspace.probe_runs)
    if not session.read_only:  # Gates look for the runs with these settings, which now exist.
        session.update(lambda now: replace(now, probe=settings))


st.header("Does the model get worse, too?", anchor=False)
st.caption(
    "Tokens are cost, not quality. The probe trains the same tiny transformer under each "
    "tokenizer, on the same text for the same steps, and compares bits per byte on held-out text: "
    "lower is better."
)
if not runs.is_installed():
    st.info(escape_markdown(runs.HOW_TO_INSTALL))
    st.stop()
with widgets.row("bottom"):
    label = "Tokenizers to compare with their baselines"
    options = session.tokenizer_names
    names = st.multiselect(label, **address.choices("tokenizer", options, [CURRENT]))
    settings = runs.ProbeSettings(
        steps=st.number_input("Steps", 1, 100_000, session.settings.probe.steps, 100, width=150),
        seeds=st.number_input("Seeds", 2, 20, session.settings.probe.seeds, width=130),
    )
    slow = "Takes minutes. You can use the other pages meanwhile."
    if st.button(
        "Run the probe", type="primary", disabled=not names or probe.is_running, help=slow
    ):
        probe.start(lambda: run(names, settings))
        st.rerun()
with st.container():
    jobs.probe_progress()
    if probe.job and (error := probe.job.state.error):
        widgets.error(error)
widgets.cautions(results.cautions(engine, settings))

key = session.verdict_key, names, settings
probed = jobs.fresh("probed", key, lambda: stored(names, settings)) or {}
for name, (rows, loss_cautions) in probed.items():
    st.subheader(escape_markdown(f"{name}: {sentences.about_probe(rows)}"), anchor=False)
    widgets.cautions(loss_cautions)
    if any(row["finding"] for row in rows):
        chart(probe_chart.tokens_against_bits(rows), f"bits_{name}")
    widgets.table(rows, PROBE, column_order=["corpus", "finding", *PROBE])
st.caption(f"{sentences.PROBE_LIMITS} Token perplexity is not comparable between tokenizers.")
