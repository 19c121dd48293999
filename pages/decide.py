"""The verdict, what it rests on, and the files to leave with."""

import streamlit as st

from tokenizer_lab.decision.verdict import Outcome
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import decide_tabs, jobs, optimising, policy_editors, saving, shell, widgets
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import decision
from tokenizer_lab.views.verdict import verdict_of
from tokenizer_lab.workspace.edits import CURRENT

LOOKS = {
    Outcome.CONTINUE: ("blue", "check_circle"),
    Outcome.RETUNE: ("orange", "tune"),
    Outcome.ROLL_BACK: ("red", "undo"),
}
session = shell.session()
lab, recipe = session.lab, session.recipe

found = None
with st.container():
    try:
        key = session.key, st.session_state.get("probes_finished")
        found = jobs.latest("verdict", key, lambda: lab.assess(recipe))
    except LabError as error:  # The editors below are where it is put right.
        st.error(literal(error))
    if found and (verdict := verdict_of(found)):
        colour, icon = LOOKS[verdict.word]
        title = f":{colour}[:material/{icon}: {verdict.word.capitalize()}]"
        badge = " :gray-badge[A demonstration, on the samples]"
        st.title(title + badge if lab.collection.is_demonstration else title, anchor=False)
        st.markdown("\n".join(f"- {literal(reason)}" for reason in verdict.reasons))
        st.markdown(f"**Next step:** {literal(verdict.next_step)}")
    elif found:
        st.header("No gates, so no verdict. Add one below.", anchor=False)
    if found:
        st.caption(literal(decision.about_assessment(found)))
        widgets.cautions(found.cautions)

optimising.draw(session)
with widgets.row():
    saving.export_button(session, recipe, "export")
    if st.button("Write the report", icon=":material/description:", disabled=not found):
        jobs.start("report", lambda: lab.report(recipe, lab.name_of(recipe) or CURRENT), tied=True)
    if done := jobs.finished("report", once=False):
        label, name = "Download the report", "tokenizer-report.html"
        st.download_button(label, done.result, name, "text/html", on_click="ignore", type="primary")

gates, editors, budget, latency, scores = widgets.tabs(
    "view", ["Gates", "Edit traffic and gates", "Budget", "Latency", "Downstream scores"]
)
if gates.open and found and found.checks:
    with gates:
        widgets.table(decision.gate_rows(found.checks), tints=decision.STATUS_COLOURS)
if editors.open:
    left, right = editors.columns(2, gap="large")
    with left:
        policy_editors.traffic(session)
    with right:
        policy_editors.gates(session)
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
