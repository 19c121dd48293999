"""The home page: the mixing desk, with who gains and who pays."""

import streamlit as st

from tokenizer_lab.analysis.exploration import explore, size_curves
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.runtime.jobs import show_meanwhile
from tokenizer_lab.ui import address, desk, downloads, jobs, shell, welcome, widgets
from tokenizer_lab.views import changes
from tokenizer_lab.views.recipes import Provenance

DETAILS = ["Vocabulary size", "Table"]
session = shell.session()
engine, recipe = session.engine, session.recipe
welcome.draw(session)
place = st.container()
with st.container(key="desk_status"):
    found = jobs.latest("explore", session.key, lambda: explore(session.compare(), show_meanwhile))
with place:
    desk.draw(session, found, is_old=jobs.is_old("explore"))
    desk.feed(session, None if jobs.shows_unsettled() else found)
if not found:
    st.stop()
widgets.cautions(found.cautions)

detail = st.pills("More detail", **address.pick("detail", DETAILS, None))
if detail == "Vocabulary size":
    curves = jobs.fresh("sizes", session.key, lambda: size_curves(engine, recipe))
    st.caption(
        "Held-out tokens at each size, on this mix. The corpora that gain most and least from a "
        "larger size are named. Lines go flat where merges run out."
    )
    if curves:
        widgets.chart(changes.size_curves(*curves, engine.size_of(recipe)), "sizes")
if detail == "Table":
    first = ["corpus", "share", "change", "change_low", "change_high"]
    widgets.table(found.rows, METRICS, column_order=list(dict.fromkeys([*first, *found.rows[0]])))
    downloads.csv(found.rows, "scores", Provenance.of(session.candidate()))
