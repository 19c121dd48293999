"""One share from 0 to 100%, and the search for the best mix."""

from functools import partial

import streamlit as st

from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.decision import sweep as sweeps
from tokenizer_lab.runtime.background import show_meanwhile
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.decide import optimising, traffic_slider
from tokenizer_lab.ui.frame import navigation, shell
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.widgets import chart, escape_markdown
from tokenizer_lab.views.decide import searches
from tokenizer_lab.views.decide import sweep_charts as charts

session = shell.session()
lab = session.lab
engine = session.engine
recipe = session.recipe
groups = sweeps.groups(engine)
title = st.empty()
title.header("What does a larger share cost the others?", anchor=False)
if not groups:
    st.info("A trade-off takes two corpora. Add another.")
    navigation.link("corpora", "Go to Corpora")
    st.stop()
usual = next(iter(groups))
tools = widgets.row("bottom")
what = tools.selectbox("Vary the share of", width=220, **address.choice("vary", [*groups], usual))
group = groups[what]
walk = Walk.of(engine, recipe, group)
inputs = (session.key, what)
curves = partial(
    charts.sweep_lines,
    walk=walk,
    what=what,
    gates=session.settings.gates,
    groups=engine.collection.shown_groups,
)


def sweep() -> sweeps.Sweep | charts.Points:
    return sweeps.sweep(engine, lab.policy, recipe, group, on_points=show_meanwhile)


result = None
cost = "The sweep finds the largest share that passes the gates, in a dozen retrains or more."
if session.candidate().is_quick or jobs.on_request("sweep", inputs, "Run the sweep", cost):
    result = jobs.fresh("sweep", inputs, sweep)
if isinstance(result, sweeps.Sweep):
    title.header(escape_markdown(searches.about_sweep(result, what)), anchor=False)
    st.caption(escape_markdown(" ".join(searches.sweep_notes(result, what, lab.policy))))
    with tools:
        offered = [result.cheapest, result.largest] if result.largest else [result.within_limits]
        for percent, answer in dict(filter(None, offered)).items():
            st.button(f"Use {percent:.3g}%", on_click=partial(session.adopt, answer.recipe))
        if size := result.larger_size:
            st.button(f"Use {size:,} slots", on_click=partial(session.adopt, recipe.at_size(size)))
        holds_button_place = st.container(width="content")
    plot, beside = st.columns([5, 2], gap="medium")
    with beside:
        served = traffic_slider.draw(session, what, group)
    with plot:
        chart(curves(result.points, largest=result.largest_passing, served=served), "curves")
    st.caption(
        f"Each dot is a real retrain. Baseline: {escape_markdown(session.baseline_name)}. "
        "The curves between the dots are estimates. "
        "The Overall line is the change in tokens for all your traffic. "
        "Hover over a grey line for its name."
        + (" A group's line follows its worst member." if engine.collection.shown_groups else "")
    )
    widgets.cautions(result.cautions)
    with holds_button_place:
        find = partial(sweeps.share_that_holds, result)
        holds = jobs.fresh("holds", inputs, lambda: [find()])
        if holds and (share := holds[0]):
            label = f"Use {share.percent:.3g}%, which is safer if you train on more text"
            st.button(label, type="primary", on_click=partial(session.adopt, share.answer.recipe))
elif result:
    chart(curves(result), "first_curves")
optimising.draw(session)
