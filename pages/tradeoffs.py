"""One share from 0 to 100%, and the search for the best mix."""

from functools import partial

import streamlit as st

from tokenizer_lab.decision import sweep as sweeps
from tokenizer_lab.ui import address, jobs, navigation, optimising, shell, traffic, widgets
from tokenizer_lab.ui.widgets import chart, literal
from tokenizer_lab.views import searches
from tokenizer_lab.views import tradeoffs as charts

session = shell.session()
lab, engine, recipe = session.lab, session.engine, session.recipe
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
now = 100 * sum(engine.shares(recipe)[name] for name in group)
step, asked = sweeps.usual_step(recipe), (session.key, what)
curves = partial(
    charts.sweep_lines,
    what=what,
    now=now,
    gates=session.settings.gates,
    groups=engine.collection.shown_groups,
)
result = None
if known := jobs.fresh("is_quick", asked, lambda: [sweeps.is_quick(engine, recipe, group)]):
    cost = f"It finds the largest share that passes, in {100 // step + 1} retrains or more."
    if known[0] or jobs.on_request("sweep", asked, "Run the exact sweep", cost):
        result = jobs.fresh(
            "sweep", asked, lambda: sweeps.sweep(engine, lab.policy, recipe, group, step)
        )
    if not (known[0] or result) and session.candidate().is_quick:
        rough = jobs.fresh(
            "outline", asked, lambda: sweeps.outline(engine, lab.policy, recipe, group)
        )
        if rough:
            st.caption(f":orange-badge[Preview] {len(rough)} retrains on the frequent words.")
            chart(curves(rough), "outline")


if result:
    title.header(literal(searches.about_sweep(result, what)), anchor=False)
    st.caption(literal(" ".join(searches.sweep_notes(result, lab.policy))))
    with tools:
        named = [result.cheapest, result.largest] if result.largest else [result.within_limits]
        for percent, answer in dict(filter(None, named)).items():
            st.button(f"Use {percent:.3g}%", on_click=partial(session.adopt, answer.recipe))
        if size := result.larger_size:
            st.button(f"Use {size:,} slots", on_click=partial(session.adopt, recipe.at_size(size)))
        safe = st.container(width="content")
    plot, beside = st.columns([5, 2], gap="medium")
    with plot:
        chart(curves(result.points, largest=result.largest_passing), "curves")
    with beside:
        traffic.draw(session, what, group)
    st.caption(
        f"Each point is a real retrain, against: {literal(session.baseline_name)}. "
        "Overall is the cost of the traffic. Hover over a grey line for its name."
        + (" A group's line follows its worst member." if engine.collection.shown_groups else "")
    )
    widgets.cautions(result.cautions)
    with safe:
        find = partial(sweeps.share_that_holds, result, group)
        holds = jobs.fresh("holds", asked, lambda: [find()])
        if holds and (share := holds[0]):
            label = f"Use {share.percent:.3g}%, which holds with more text"
            st.button(label, type="primary", on_click=partial(session.adopt, share.answer.recipe))
optimising.draw(session)
