"""The verdict, what it rests on, and the files to leave with."""

import streamlit as st

from tokenizer_lab.candidates import CURRENT
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.decide import decide_tabs, policy_editors, presenting, verdict_panel
from tokenizer_lab.ui.frame import shell
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.views.common.provenance import Provenance

session = shell.session()
lab = session.lab
judged = CURRENT
tied = address.choice("judge", [CURRENT, *session.settings.saved], CURRENT)
if session.settings.saved:
    judged = st.selectbox("Verdict on", width=420, **tied, **widgets.UNLABELLED)
is_current = judged == CURRENT
verdict_key = (session.verdict_key, judged)
options = presenting.options(session)


def report() -> downloads.File:
    candidate = session.candidate(judged)
    html = lab.report(candidate, options)
    return Provenance.of(candidate).file("report", "html"), html.encode()


verdict = None
with st.container():
    try:
        verdict = jobs.latest(
            "verdict", verdict_key, lambda: lab.verdict(session.candidate(judged))
        )
        if not verdict:
            st.subheader("Is it good enough?", anchor=False)
    except LabError as error:  # Go on, since the editors below can put it right.
        widgets.error(error)
    if verdict:
        verdict_panel.draw(session, verdict)
with widgets.row():
    with st.popover("Change the baseline", key=f"baseline_{session.baseline_name}"):
        save_forms.pin_buttons(session)
    save_forms.export_button(session, session.candidate() if is_current else judged, "export")
    downloads.button("Download the report", report, "report", disabled=not verdict)
    presenting.offer_options(session, "Customise the report")
with st.container():
    save_forms.show_progress()

gates, size, editors, budget, latency, scores = address.tabs(
    "view", ["Gates", "Size", "Edit traffic and gates", "Budget", "Latency", "Downstream scores"]
)
if gates.open and verdict and verdict.trial.checks:
    with gates:
        decide_tabs.checks(verdict)
if size.open and verdict:
    with size:
        decide_tabs.size(session, verdict)
if editors.open:
    with editors:
        policy_editors.traffic_and_gates(session)
if budget.open:
    with budget:
        policy_editors.budget(session)
        if verdict:
            decide_tabs.budget(session, verdict)
if latency.open and verdict:
    with latency:
        decide_tabs.timings(session, verdict)
if scores.open and verdict:
    with scores:
        decide_tabs.scores(session, verdict)
