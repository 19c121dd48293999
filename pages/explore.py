"""The home page: the mixing desk, with who gains and who pays."""

from functools import partial

import streamlit as st

from tokenizer_lab.analysis import more_text
from tokenizer_lab.analysis.exploration import explore
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.decide import optimising, presenting
from tokenizer_lab.ui.explore import desk
from tokenizer_lab.ui.frame import shell, starting_points, welcome
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.views.common.provenance import Provenance
from tokenizer_lab.views.explore import change_charts

DETAILS = ["Amount of text", "Table"]
session = shell.session()
recipe = session.recipe
traffic = partial(session.lab.policy.traffic_shares, session.engine)
welcome.draw(session)
presenting.draw(session)
place = st.container()
with st.container(key="desk_status"):
    sentence = desk.own_sentence()
    found = jobs.latest(
        "explore", (session.key, sentence), lambda: explore(session.compare(), traffic, sentence)
    )
with place:
    tried = optimising.latest_round(starting_points.SLOT)
    desk.draw(session, tried or found, is_old=not tried and jobs.is_old("explore"))
    desk.feed(session, None if tried or jobs.shows_unsettled() else found)
if not found:
    st.stop()
widgets.cautions(found.cautions)

details = [*DETAILS, *["Against BPE"] * (recipe.as_bpe() is not recipe)]
detail = st.pills("More detail", **address.pick("detail", details, None))
if detail == "Against BPE" and found.against_bpe:
    st.caption("What the algorithm does, apart from the mix: against BPE on the same mix and size.")
    st.html(change_charts.change_bars(found.against_bpe))
if detail == "Amount of text" and (
    trends := jobs.fresh("trend", session.key, lambda: [more_text.trend(session.compare())])
):
    if trend := trends[0]:
        st.caption(
            "The mix on less text, and its baseline too unless that is ready-made. A line that has "
            "gone flat has settled. The fans are the ranges to expect with more."
        )
        widgets.chart(
            change_charts.by_amount_of_text(trend, session.lab.policy.change_limit), "trend"
        )
    else:
        st.caption("This takes a mix that differs from the baseline's, and enough text to divide.")
if detail == "Table":
    first = ["corpus", "share", "change", "change_low", "change_high"]
    widgets.table(found.rows, METRICS, column_order=list(dict.fromkeys([*first, *found.rows[0]])))
    downloads.csv(found.rows, "scores", Provenance.of(session.candidate()))
