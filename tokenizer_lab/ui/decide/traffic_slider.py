"""The traffic's slider on Trade-offs, with the break-even of the current recipe."""

from dataclasses import replace

import streamlit as st

from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.ui.decide import policy_editors
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.numbers import share
from tokenizer_lab.views.decide import searches


def draw(session: Session, what: str, group: list[str]) -> float | None:
    """Draws the slider, and returns its share, or None while it stands at the saved share."""
    policy = session.lab.policy
    candidate = session.candidate()
    shares = policy.traffic_shares(session.engine)
    saved_percent = round(100 * sum(shares[name] for name in group))
    chosen = st.slider(
        f"{escape_markdown(what)} in the traffic",
        *(0, 100, saved_percent),
        format="%d%%",
        key=f"traffic_{what}_{session.version}",
        help="The share of the bytes that the model will serve. The other corpora keep their "
        "proportions.",
    )
    if chosen != saved_percent:
        wanted = policy.traffic_with(session.engine, group, chosen)
        policy = policy.overridden(wanted, None)
        st.caption(f"Not saved. The gates and the searches still use {saved_percent}%.")
        if st.button("Save this traffic", disabled=session.read_only):
            session.save(lambda settings: replace(settings, traffic=wanted))
    inputs = session.key, what, chosen
    at_traffic = jobs.fresh("break_even", inputs, lambda: trial(policy, candidate, searching=True))
    if at_traffic and not at_traffic.is_baseline:
        in_mix = share(sum(candidate.shares[name] for name in group))
        subject = f"Your current training mix has {in_mix} {what}. That mix"
        break_even = searches.break_even(TrafficLine.of(at_traffic, group), subject, what)
        st.markdown(f"**{escape_markdown(break_even)}**")
        cost = sentences.more_or_fewer(at_traffic.traffic_change, digits=True)
        st.caption(
            escape_markdown(f"If {chosen}% of the traffic is {what}, your mix needs {cost}.")
        )
    with st.popover("Set all of the traffic"):
        policy_editors.traffic(session)
    return None if chosen == saved_percent else chosen / 100
