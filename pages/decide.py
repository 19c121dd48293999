"""The verdict, what it rests on, and the files to leave with."""

import streamlit as st

from tokenizer_lab.decision.assessment import assess
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import decide_tabs, jobs, optimising, policy_editors, saving, shell, widgets
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import decision, sentences
from tokenizer_lab.views.report import report_html
from tokenizer_lab.views.style import percent
from tokenizer_lab.workspace.edits import CURRENT

LOOKS = {
    "continue": ("blue", "check_circle"),
    "retune": ("orange", "tune"),
    "roll back": ("red", "undo"),
}
session = shell.session()
lab, engine, recipe = session.lab, session.engine, session.recipe

found = None
with st.container():
    try:
        key = session.key, st.session_state.get("probes_finished")
        found = jobs.latest(
            "verdict", key, lambda: assess(engine, lab.policy, recipe, lab.name_of(recipe))
        )
    except LabError as error:  # The editors below are where it is put right.
        st.error(literal(error))
    if found and found.verdict:
        colour, icon = LOOKS[found.verdict.word]
        demonstration = " :gray-badge[A demonstration, on the samples]" * lab.is_demonstration
        st.title(
            f":{colour}[:material/{icon}: {found.verdict.word.capitalize()}]{demonstration}",
            anchor=False,
        )
        st.markdown("\n".join(f"- {literal(reason)}" for reason in found.verdict.reasons))
        st.markdown(f"**Next step:** {literal(found.verdict.next_step)}")
    elif found:
        st.header("No gates, so no verdict. Add one below.", anchor=False)
    if found:
        traffic = sentences.describe_mix(lab.policy.traffic_shares(engine))
        about = sentences.describe(recipe, engine.shares(recipe), engine.size_of(recipe))
        st.caption(
            literal(
                f"{about}, against: {session.baseline_name}. Traffic ({traffic}) costs "
                f"{percent(found.trial.traffic_change)}."
            )
        )
        widgets.cautions(found.cautions)

optimising.draw(session)
with st.container(horizontal=True, vertical_alignment="center"):
    saving.export_button(session, recipe, "export")
    if st.button("Write the report", icon=":material/description:", disabled=not found):
        jobs.start(
            "report",
            lambda: report_html(lab, recipe, lab.policy, lab.name_of(recipe) or CURRENT),
            key=session.key,
        )
    if (job := jobs.finished("report")) and job.key == session.key:
        st.download_button(
            "Download the report",
            job.result,
            "tokenizer-report.html",
            "text/html",
            on_click="ignore",
            type="primary",
        )

gates, editors, budget, latency, scores = widgets.tabs(
    "view", ["Gates", "Edit traffic and gates", "Budget", "Latency", "Downstream scores"]
)
if gates.open and found and found.checks:
    with gates:
        widgets.table(decision.gate_rows(found.checks), tints=decision.STATUS_COLOURS)
if editors.open:
    for column, (heading, draw) in zip(
        editors.columns(2, gap="large"),
        (("Traffic", policy_editors.traffic), ("Gates", policy_editors.gates)),
        strict=True,
    ):
        with column:
            st.subheader(heading, anchor=False)
            draw(session)
if budget.open and found:
    with budget:
        decide_tabs.budget(session, found)
if latency.open and found:
    with latency:
        decide_tabs.timings(session)
if scores.open and found:
    with scores:
        decide_tabs.scores(session, found)
widgets.next_step("probe", "See what it does to a model")
