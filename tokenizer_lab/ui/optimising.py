"""The buttons that search for a mix or a size, and apply what they find."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision import optimiser, sizing
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.ui import address, jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.tab import tab
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import searches, sizes

GOALS = {
    "cost": "Lowest traffic cost within the gates",
    "fairness": "Fairest across parallel languages",
}


@dataclass(frozen=True)
class Proposal:
    summary: str
    recipe: Recipe | None  # None where there is nothing to apply.
    passes: bool
    to_pin: Candidate | None = None
    label: str = "Apply anyway"


def draw(session: Session) -> None:
    with widgets.row():
        search = st.button("Find the best mix", type="primary", icon=":material/tune:")
        cancel = partial(jobs.of_tab().forget, "search")
        goal = st.selectbox(
            "Goal",
            list(GOALS),
            format_func=GOALS.__getitem__,
            key="goal",
            on_change=cancel,
            width=320,
            persist_state="session",
            label_visibility="collapsed",
        )
        shrink = st.button(
            "Find the smallest vocabulary", help="Against the baseline as it is now."
        )
    if not session.recipe.traits.every_size_from_one_run:
        label = session.recipe.traits.label
        st.caption(f"A search retrains a dozen times or more, which can take minutes with {label}.")
    if search or shrink:
        work = (
            partial(_best_mix, session, goal, session.recipe)
            if search
            else partial(_smallest, session)
        )
        jobs.start("search", work, tied=True)
    show(session, "search")


def find_the_best_mix(session: Session, slot: str, recipe: Recipe) -> None:
    """Starts the search for the lowest cost. Follow it with `show`."""
    jobs.start(slot, partial(_best_mix, session, "cost", recipe), tied=True)


def start_from_the_best_mix(session: Session, slot: str) -> None:
    """Starts the search for the goal last chosen. Follow it with `show`."""
    goal = st.session_state.get("goal", "cost")
    jobs.start(
        slot, partial(_best_mix, session, goal, session.recipe, even_the_baseline=True), tied=True
    )


def show(session: Session, slot: str, *, sums_up: bool = True) -> None:
    """Shows the search's progress, then its answer, and if it `sums_up`, what was applied."""
    with st.container():
        if done := jobs.finished(slot, once=False):
            _offer(session, done.result, slot)
        elif sums_up and (applied := tab().applied.get(slot)):
            when, summary = applied
            if when == (session.controls, session.lab.workspace.text()):
                st.success(literal(f"Applied to the controls. {summary}"))


def _best_mix(
    session: Session, goal: str, start: Recipe, *, even_the_baseline: bool = False
) -> Proposal:
    policy = session.lab.policy
    found = optimiser.optimise(session.engine, policy, start, goal)
    summary = f"{searches.about_optimum(found)} ({found.retrains} retrains)"
    if size := found.larger_size:
        return Proposal(summary, start.at_size(size), False, label=f"Use {size:,} slots")
    is_new = found.result is optimiser.Result.BETTER_MIX or (even_the_baseline and found.found)
    return Proposal(summary, found.recipe if is_new else None, not found.answer.unmet)


def _smallest(session: Session) -> Proposal:
    found = sizing.smallest_size(session.engine, session.lab.policy, session.recipe)
    recipe = found.answer.recipe if found.found else None
    return Proposal(sizes.about_smallest(found), recipe, not found.answer.unmet, found.to_pin)


def _offer(session: Session, proposal: Proposal, slot: str) -> None:
    """What gets Continue and changes only the controls is applied at once. The rest is asked."""
    recipe, to_pin = proposal.recipe, proposal.to_pin

    def apply() -> None:
        if to_pin:
            session.lab.saver.pin(replace(to_pin, name=f"{to_pin.name}, {to_pin.size:,}"))
        if recipe:
            session.adopt(recipe)
            address.put("judge", None, page="decide")
        jobs.of_tab().forget(slot)
        tab().applied[slot] = (tab().controls, session.lab.workspace.text()), proposal.summary

    if recipe and proposal.passes and not to_pin:
        widgets.attempt(apply)
    (st.info if proposal.passes else st.warning)(literal(proposal.summary))
    label = "Pin that baseline and apply" if to_pin else proposal.label
    if recipe and st.button(
        label, key=f"apply_{slot}", disabled=bool(to_pin) and session.read_only
    ):
        widgets.attempt(apply)
