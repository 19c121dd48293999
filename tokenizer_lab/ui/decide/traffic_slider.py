"""The traffic's slider on Trade-offs, with the break-even of the current recipe."""

from dataclasses import replace

import streamlit as st

from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.ui.decide import policy_editors
from tokenizer_lab.ui.state import jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views.common import sentences
from tokenizer_lab.views.common.numbers import share
from tokenizer_lab.views.decide import searches


def draw(session: Session, what: str, group: list[str]) -> float | None:
    """Returns the share that the slider is tried at, unless that is the saved one."""
    policy = session.lab.policy
    candidate = session.candidate()
    shares = policy.traffic_shares(session.engine)
    now = round(100 * sum(shares[name] for name in group))
    chosen = st.slider(
        f"{literal(what)} in the traffic",
        *(0, 100, now),
        format="%d%%",
        key=f"traffic_{what}_{session.version}",
        help="Of the bytes that the model will serve. The other corpora keep their proportions.",
    )
    if chosen != now:
        policy = policy.overridden(
            wanted := policy.traffic_with(session.engine, group, chosen), None
        )
        st.caption(f"Not saved. The gates and the searches still take {now}%.")
        if st.button("Save this traffic", disabled=session.read_only):
            session.save(lambda settings: replace(settings, traffic=wanted))
    asked = session.key, what, chosen
    tried = jobs.fresh("break_even", asked, lambda: trial(policy, candidate, searching=True))
    if tried and not tried.is_baseline:
        subject = f"{share(sum(candidate.shares[name] for name in group))} {what}"
        st.markdown(
            f"**{literal(searches.break_even(TrafficLine.of(tried, group), subject, what))}**"
        )
        st.caption(literal(sentences.about_trial(tried)))
    with st.popover("Set all of the traffic"):
        policy_editors.traffic(session)
    return None if chosen == now else chosen / 100
