"""The top of the Verdict page: the answer, the next step, its reasons, and the advice."""

from dataclasses import replace
from functools import partial
from typing import Literal

import streamlit as st

from tokenizer_lab.decision.gate_table import Source
from tokenizer_lab.decision.gates import Check, Gap
from tokenizer_lab.decision.next_step import Action, NextStep, next_step
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Outcome, Verdict
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.decide import policy_editors
from tokenizer_lab.ui.frame import navigation
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.decide import gate_chart
from tokenizer_lab.views.decide import verdict_words as words
from tokenizer_lab.views.decide.next_step_words import proposed_change, step_sentence

CHART_LINES = 13  # What fits beside the reasons on a small screen.
SIGNS = {
    Outcome.CONTINUE: ":blue[:material/check_circle:]",
    Outcome.RETUNE: ":orange[:material/tune:]",
    Outcome.REJECT: ":red[:material/cancel:]",
    Outcome.UNKNOWN: ":gray[:material/help:]",
}


def draw(session: Session, verdict: Verdict) -> None:
    trial = verdict.trial
    with st.container(key="verdict", gap="xsmall"):
        st.subheader(
            f"{SIGNS[verdict.outcome]} {escape_markdown(words.headline(verdict))}", anchor=False
        )
        with st.container():
            if not jobs.shows_unsettled():
                _next_step(session, verdict)
        reasons, chart = st.columns(2, gap="medium")
        with reasons, st.container(gap="xsmall"):
            st.markdown("\n".join(f"- {escape_markdown(line)}" for line in words.reasons(verdict)))
            _advice(session, verdict)
        if trial.checks:
            groups = session.lab.collection.shown_groups
            chart.html(gate_chart.gate_chart(trial.checks, CHART_LINES, groups))
            chart.caption(gate_chart.CAPTION)
        badge = ":gray-badge[On the samples] " if session.lab.collection.is_demonstration else ""
        st.caption(badge + escape_markdown(words.measured_against(trial)))


def offer_size(session: Session, verdict: Verdict, key: str) -> None:
    """Draws a button for the size to take, if there is one."""
    advice = verdict.size_advice
    recipe = verdict.trial.candidate.live_recipe
    if advice and recipe and (size := advice.size_to_take):
        _offer_recipe(session, f"Use {size:,} slots", recipe.at_size(size), key)


def _advice(session: Session, verdict: Verdict) -> None:
    if not (advice := words.advice(verdict)):
        return
    st.caption("Advice, which does not change the verdict")
    widgets.warnings(advice)
    with widgets.row():
        if verdict.trial.passes:  # Otherwise the next step offers the size.
            offer_size(session, verdict, "advised_size")
        if recipe := verdict.recipe_with_coverage:
            _offer_recipe(session, "Set that coverage", recipe, "advised_coverage")


def _next_step(session: Session, verdict: Verdict) -> None:
    trial = verdict.trial
    locked = session.controls.locks_kept_by(trial.candidate.shares)
    inputs = session.verdict_key, trial.candidate.key, trial.candidate.name, locked
    if step := jobs.fresh("next_step", inputs, partial(next_step, verdict, locked)):
        st.markdown(f"**Next step:** {escape_markdown(step_sentence(step, trial))}")
        with widgets.row():
            _offer(session, step, trial)


def _offer(session: Session, step: NextStep, trial: Trial) -> None:
    """The next step's button."""
    candidate = trial.candidate
    match step:
        case NextStep(Action.USE | Action.KEEP_BASELINE | Action.LOOSEN, Trial() as proposal):
            _offer_proposal(session, step, proposal, trial)
        case NextStep(Action.MEASURE, check=Check() as check):
            _offer_to_measure(session, check, trial)
        case NextStep(Action.SHRINK):
            navigation.link("adapt", "Shrink it", frozen=candidate.name, shrink=str(step.size))
        case NextStep(Action.ADAPT):
            navigation.link("adapt", "Go to Adapt", frozen=(candidate.origin or candidate).name)
        case NextStep(Action.PIN):
            with st.popover("Pin a baseline", type="primary"):
                save_forms.pin_buttons(session, "next")
        case NextStep(Action.SET_TRAFFIC):
            with st.popover("Set the traffic", type="primary"):
                policy_editors.traffic(session, "next", may_be_empty=False)
        case NextStep(Action.SET_GATES):
            _edit_gates(session)
        case NextStep(Action.EXPORT):
            save_forms.export_button(session, candidate, "next", "Export it", type="primary")
        case _:
            navigation.link("corpora", "Add text")


def _offer_proposal(session: Session, step: NextStep, proposal: Trial, trial: Trial) -> None:
    def take() -> None:
        if step.looser:
            looser = session.lab.policy.loosened(step.looser)
            session.update(lambda now: replace(now, gates=(*looser.gates,), budget=looser.budget))
        candidate = proposal.candidate
        if candidate.name in session.settings.saved:
            address.put("judge", [candidate.name])
        elif candidate.recipe:
            _adopt_and_judge(session, candidate.recipe)

    labels = {Action.KEEP_BASELINE: "Keep the baseline", Action.LOOSEN: "Loosen the limits"}
    if proposed_change(proposal, trial):
        labels[Action.LOOSEN] = "Loosen the limits, and use that tokenizer"
    is_disabled = bool(step.looser) and session.read_only
    if st.button(labels.get(step.action, "Use it"), type="primary", disabled=is_disabled):
        widgets.run_action(take)
    if step.action is Action.KEEP_BASELINE and step.check:  # A looser limit is the other way on.
        _edit_gates(session, "secondary")


def _offer_to_measure(session: Session, check: Check, trial: Trial) -> None:
    kind = check.gate.kind
    gap = check.measure.gap
    if gap is Gap.UNKNOWN_MODEL:
        with st.popover("Give the model's size", type="primary"):
            policy_editors.model_size(session, trial.policy)
    elif gap is Gap.SEEN_TEXT and trial.candidate.files:
        navigation.link("candidates", "Retrain it")
    elif gap in (Gap.CORPUS_OFF, Gap.NO_PIVOT, Gap.FEW_PASSAGES, Gap.SEEN_TEXT, Gap.UNLIKE_TEXT):
        navigation.link("corpora", "Go to Corpora")
    elif kind.has_task:
        _open_tab("Import scores", "Downstream scores")
    elif kind.is_on_size:
        _open_tab("Edit the budget", "Budget")
    elif kind.source is Source.PROBE and gap is not Gap.LOST_TEXT:
        navigation.link("probe", "Go to Probe")
    else:
        _edit_gates(session)


def _open_tab(label: str, name: str) -> None:
    st.button(label, type="primary", on_click=address.put, args=("view", [name]))


def _edit_gates(session: Session, look: Literal["primary", "secondary"] = "primary") -> None:
    with st.popover("Edit the gates", type=look):
        policy_editors.gates(session, "next")


def _offer_recipe(session: Session, label: str, recipe: Recipe, key: str) -> None:
    st.button(
        label,
        key,
        on_click=_adopt_and_judge,
        args=(session, recipe),
        disabled=jobs.shows_unsettled(),
    )


def _adopt_and_judge(session: Session, recipe: Recipe) -> None:
    session.adopt(recipe)
    address.put("judge", None)
