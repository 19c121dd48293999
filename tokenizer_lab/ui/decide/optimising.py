"""The buttons that search for a mix, and apply what they find."""

from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.decision import optimiser
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime.background import show_meanwhile
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.decide import searches
from tokenizer_lab.views.explore import change_charts

GOALS = {
    "cost": "Lowest traffic cost within the gates",
    "fairness": "Fairest across parallel languages",
}


@dataclass(frozen=True)
class Proposal:
    summary: str
    recipe: Recipe | None  # None where there is nothing to apply.
    passes: bool
    optimum: optimiser.Optimum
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
    if not session.recipe.traits.every_size_from_one_run:
        label = session.recipe.traits.label
        st.caption(f"A search retrains a dozen times or more, which can take minutes with {label}.")
    if search:
        jobs.start("search", partial(_best_mix, session, goal, session.recipe), tied=True)
    show(session, "search")


def start_from_the_best_mix(session: Session, slot: str) -> None:
    """Starts the search for the goal last chosen. Follow it with `show`."""
    goal = st.session_state.get("goal", "cost")
    jobs.start(
        slot, partial(_best_mix, session, goal, session.recipe, even_the_baseline=True), tied=True
    )


def show(session: Session, slot: str, *, with_bars: bool = True) -> None:
    """Shows the search's rounds, then its answer, or what was applied."""
    with st.container():
        if done := jobs.finished(slot, once=False):
            _offer(session, done.result, slot)
        elif (so_far := jobs.so_far(slot)) and (optimum := so_far.optimum):
            st.caption(escape_markdown(searches.about_round(optimum)))
            if with_bars:
                groups = session.lab.collection.shown_groups
                limit = session.lab.policy.change_limit
                st.html(change_charts.steady_bars(optimum.rounds[-1].rows, groups, limit))
        elif applied := tab().applied.get(slot):
            state_when_applied, proposal = applied
            if state_when_applied == (session.controls, session.lab.workspace.text()):
                st.success(
                    escape_markdown(f"The sliders are now set to this result. {proposal.summary}")
                )
                _offer_cheaper(session, proposal, slot)


def latest_round(slot: str) -> Exploration | None:
    """The last mix that a running search tried, which the desk shows instead of the controls'."""
    if not (so_far := jobs.so_far(slot)):
        return None
    return replace(Exploration.of(so_far.optimum.rounds[-1].comparison), is_preview=True)


def _offer_cheaper(session: Session, proposal: Proposal, slot: str) -> None:
    if cheaper := proposal.optimum.passes_now:
        use = partial(session.adopt, cheaper.recipe)
        st.button(
            "Use the cheaper mix, which may fail with more text", key=f"now_{slot}", on_click=use
        )


def _best_mix(
    session: Session, goal: str, start: Recipe, *, even_the_baseline: bool = False
) -> Proposal:
    locked = session.controls.locks_kept_by(session.engine.shares(start))
    for optimum in optimiser.search(session.engine, session.lab.policy, start, goal, locked):
        proposal = Proposal(
            searches.about_optimum(optimum), None, not optimum.answer.unmet, optimum=optimum
        )
        if size := optimum.larger_size:
            proposal = replace(proposal, recipe=start.at_size(size), label=f"Use {size:,} slots")
        elif not optimum.has_answer:
            proposal = replace(proposal, recipe=optimum.recipe, label="Use the closest mix")
        elif optimum.result is optimiser.Result.BETTER_MIX or even_the_baseline:
            proposal = replace(proposal, recipe=optimum.recipe)
        show_meanwhile(replace(proposal, summary=searches.about_stopping(optimum)))
    return proposal


def _offer(session: Session, proposal: Proposal, slot: str) -> None:
    """A mix that passes is applied at once. Any other waits for its button."""

    def apply(recipe: Recipe) -> None:
        session.adopt(recipe)
        address.put("judge", None, page="decide")
        jobs.of_tab().forget(slot)
        tab().applied[slot] = (tab().controls, session.lab.workspace.text()), proposal

    if proposal.recipe and proposal.passes:
        widgets.run_action(partial(apply, proposal.recipe))
    (st.info if proposal.passes else st.warning)(escape_markdown(proposal.summary))
    _offer_cheaper(session, proposal, slot)
    if proposal.recipe and st.button(proposal.label, key=f"apply_{slot}"):
        widgets.run_action(partial(apply, proposal.recipe))
