"""The top of the Decide page: the verdict, its figures and its three questions."""

import streamlit as st

from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.decision.gate_table import Question
from tokenizer_lab.decision.verdict import Outcome, Verdict
from tokenizer_lab.ui import decide_tabs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import changes, decision, sentences, verdict

LOOKS = {
    Outcome.CONTINUE: ("blue", "check_circle"),
    Outcome.RETUNE: ("orange", "tune"),
    Outcome.ROLL_BACK: ("red", "undo"),
}


def meanwhile(rough: Exploration | None) -> None:
    """Shows a preview's changes until the first verdict comes. A preview decides nothing."""
    st.header("Is it good enough?", anchor=False)
    if rough:
        said = sentences.about_stand_in(rough.stands_in_for)
        said += sentences.who_gains_and_pays(rough.rows)
        st.markdown(f":orange-badge[Preview] {literal(said)}")
        st.html(changes.change_bars(rough.rows))


def headline(session: Session, found: Verdict) -> None:
    if word := found.outcome:
        colour, icon = LOOKS[word]
        if word is Outcome.CONTINUE and not found.is_ready:
            colour, icon = "orange", "pending"
        title = f":{colour}[:material/{icon}: {word.capitalize()}]"
        badge = " :gray-badge[A demonstration, on the samples]"
        st.title(title + badge if session.lab.collection.is_demonstration else title, anchor=False)
        st.markdown(f"**{verdict.recommendation(found)}**")
    else:
        st.header("No gates, so no verdict. Add one below.", anchor=False)
    st.caption(literal(verdict.measured_against(found)))
    for column, figure in zip(st.columns(4), decision.key_figures(found), strict=True):
        column.metric(
            figure.label,
            literal(figure.value),
            figure.against,
            "off" if figure.is_worse is None else "orange" if figure.is_worse else "blue",
            delta_arrow="off",
            help=f"Against the baseline. {figure.basis}",
            border=True,
        )
    if word:
        st.caption(literal(decision.assumptions(found.trial.policy.budget)))
        st.markdown(f"**Next step:** {literal(verdict.next_step(found))}")


def questions(session: Session, found: Verdict) -> None:
    for column, part in zip(st.columns([3, 4, 3], border=True), verdict.parts(found), strict=True):
        with column:
            st.markdown(
                f"**{part.asked}** :{'blue' if part.is_settled else 'orange'}-badge[{part.answer}]"
            )
            st.markdown("\n\n".join(f":small[{literal(line)}]" for line in part.lines))
            if part.question is Question.SIZE:
                _size_actions(session, found)
    widgets.warnings(verdict.other_cautions(found))


def _size_actions(session: Session, found: Verdict) -> None:
    decide_tabs.offer_shrinking(found.trial.candidate.name, found.size_to_shrink_to)
    if found.advice and found.advice.answer:
        decide_tabs.apply_size(session, found.advice.answer.recipe, "advice")
