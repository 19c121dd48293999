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
    exploration = jobs.latest(
        "explore", (session.key, sentence), lambda: explore(session.compare(), traffic, sentence)
    )
with place:
    search_round = optimising.latest_round(starting_points.SLOT)
    desk.draw(
        session, search_round or exploration, is_old=not search_round and jobs.is_old("explore")
    )
    desk.feed(session, None if search_round or jobs.shows_unsettled() else exploration)
if not exploration:
    st.stop()
widgets.cautions(exploration.cautions)

details = DETAILS if recipe.as_bpe() is recipe else [*DETAILS, "Against BPE"]
detail = st.pills("More detail", **address.pick("detail", details, None))
if detail == "Against BPE" and exploration.against_bpe:
    st.caption(
        "The effect of the algorithm alone: the change against BPE at the same mix and size."
    )
    st.html(change_charts.change_bars(exploration.against_bpe))
if detail == "Amount of text" and (
    trends := jobs.fresh("trend", session.key, lambda: [more_text.trend(session.compare())])
):
    if trend := trends[0]:
        st.caption(
            "The lab retrains your mix on less and less text. It retrains the baseline too, if it "
            "can. Where a line has gone flat, the change has settled. The shaded area at the end "
            "of a line is the range to expect with more text."
        )
        widgets.chart(
            change_charts.by_amount_of_text(trend, session.lab.policy.change_limit), "trend"
        )
    else:
        st.caption(
            "This chart needs a mix that differs from the baseline's, and enough text to retrain "
            "on parts of it."
        )
if detail == "Table":
    first = ["corpus", "share", "change", "change_low", "change_high"]
    widgets.table(
        exploration.rows, METRICS, column_order=list(dict.fromkeys([*first, *exploration.rows[0]]))
    )
    downloads.csv(exploration.rows, "scores", Provenance.of(session.candidate()))
