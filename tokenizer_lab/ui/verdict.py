"""The top of the Verdict page: one sentence, the next step, the questions and the gates' chart."""

from functools import partial

import streamlit as st

from tokenizer_lab.analysis.audit import quick_audit
from tokenizer_lab.candidates import Way
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.measures import Gap
from tokenizer_lab.decision.verdict import Outcome, Step, Verdict
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.ui import address, jobs, navigation, optimising, policy_editors, saving, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import audit, gate_chart, verdict

CHART_LINES = 13  # What fits beside the questions on a small screen.


def draw(session: Session, found: Verdict) -> None:
    sign = ":blue[:material/check_circle:]" if found.is_ready else ":orange[:material/pending:]"
    sign = ":red[:material/cancel:]" if found.outcome is Outcome.REJECT else sign
    with st.container(key="verdict", gap="xsmall"):
        st.subheader(f"{sign} {literal(verdict.headline(found))}", anchor=False)
        with widgets.row():
            st.markdown(f"**Next step:** {literal(verdict.next_step(found))}", width="content")
            _offer(session, found)
        optimising.show(session, "search")
        questions, chart = st.columns(2, gap="medium")
        with questions, st.container(gap="xsmall"):
            for part in verdict.parts(found):
                _question(session, found, part)
        if found.trial.checks:
            groups = session.lab.collection.shown_groups
            chart.html(gate_chart.gate_chart(found.trial.checks, CHART_LINES, groups))
            chart.caption(gate_chart.CAPTION)
        badge = ":gray-badge[On the samples] " * session.lab.collection.is_demonstration
        st.caption(badge + literal(verdict.measured_against(found.trial)))


def _question(session: Session, found: Verdict, part: verdict.Part) -> None:
    badge = f":{'blue' if part.is_settled else 'orange'}-badge[{part.answer}]"
    label = f"**{part.asked}** {badge}  \n{literal(part.line)}"
    reasons = st.expander(label, key=f"why_{part.question}", on_change="rerun")
    if not reasons.open:
        return
    with reasons:
        st.markdown("\n\n".join(f":small[{literal(line)}]" for line in part.reasons))
        if part.question is Question.SIZE and found.advice and found.step is not Step.RESIZE:
            offer_size(session, found, found.advice.size_to_take, "secondary")
        if part.question is Question.VOCABULARY:
            candidate = found.trial.candidate
            asked = session.key, candidate.key
            if audited := jobs.fresh("audit", asked, partial(quick_audit, candidate)):
                st.caption(literal(audit.summary(audited)))


def _offer(session: Session, found: Verdict) -> None:
    """The next step's button."""
    candidate, check = found.trial.candidate, found.obstacle
    metric = check.gate.metric if check else ""
    match found.step:
        case Step.RESIZE:
            offer_size(session, found, found.new_size, "primary")
        case Step.FIND_MIX if candidate.live_recipe:
            _search(session, found, "primary")
        case Step.HOLD:
            navigation.link("corpora", "Add text")
            _search(session, found, "primary")
        case Step.SHRINK:
            navigation.link("adapt", "Shrink it", frozen=candidate.name, shrink=str(found.new_size))
        case Step.ADAPT:
            navigation.link("adapt", "Go to Adapt", frozen=(candidate.origin or candidate).name)
            if candidate.origin and Way.SHRINK in candidate.origin.ways:
                _edit_gates(session)
        case Step.MEND_CAUTION if recipe := found.mended_recipe:
            _apply(session, "Set that coverage", recipe, "primary")
        case Step.PIN:
            with st.popover("Pin a baseline", type="primary"):
                saving.pin_buttons(session)
            if found.can_search:
                _search(session, found, "secondary")
        case Step.SET_TRAFFIC:
            with st.popover("Set the traffic", type="primary"):
                policy_editors.traffic(session, "next")
        case Step.EXPORT:
            saving.export_button(session, candidate, "next", "Export it", type="primary")
        case Step.MEND_GATE if metric == "bits_per_byte_change":
            navigation.link("probe", "Go to Probe")
        case Step.MEND_GATE if check and check.gate.kind.has_task and check.is_due:
            scores = "view", ["Downstream scores"]
            st.button("Import scores", type="primary", on_click=address.put, args=scores)
        case Step.MEND_GATE if check and check.measure.gap is Gap.UNKNOWN_MODEL:
            with st.popover("Give the model's size", type="primary"):
                policy_editors.model_size(session, found.trial.policy)
        case Step.MEND_GATE | Step.SET_GATES:
            _edit_gates(session)
        case _:
            navigation.link("corpora", "Go to Corpora")


def offer_size(
    session: Session, found: Verdict, size: int | None, look: widgets.Look, key: str | None = None
) -> None:
    if size and (recipe := found.trial.candidate.live_recipe):
        _apply(session, f"Use {size:,} slots", recipe.at_size(size), look, key)


def _edit_gates(session: Session) -> None:
    with st.popover("Edit the gates", type="primary"):
        policy_editors.gates(session, "next")


def _search(session: Session, found: Verdict, look: widgets.Look) -> None:
    if st.button("Find the best mix", type=look, disabled=jobs.shows_unsettled()):
        optimising.find_the_best_mix(session, "search", found.trial.recipe)


def _apply(
    session: Session, label: str, recipe: Recipe, look: widgets.Look, key: str | None = None
) -> None:
    def apply() -> None:
        session.adopt(recipe)
        address.put("judge", None)

    st.button(label, key, type=look, on_click=apply, disabled=jobs.shows_unsettled())
