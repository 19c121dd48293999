"""One share from 0 to 100%, and the search for the best mix."""

from functools import partial

import streamlit as st

from tokenizer_lab.decision import sweep as sweeps
from tokenizer_lab.decision.gates import change_limit
from tokenizer_lab.ui import address, jobs, navigation, optimising, shell, widgets
from tokenizer_lab.ui.widgets import chart, literal
from tokenizer_lab.views import searches
from tokenizer_lab.views import tradeoffs as charts

session = shell.session()
lab, engine, recipe = session.lab, session.engine, session.recipe
limit, groups = change_limit(session.settings.gates), sweeps.groups(engine)
title = st.empty()
title.header("What does a larger share cost the others?", anchor=False)
if not groups:
    st.info("A trade-off takes two corpora. Add another.")
    navigation.link("corpora", "Go to Corpora")
    st.stop()
what = st.selectbox(
    "Vary the share of", width=300, **address.choice("vary", [*groups], next(iter(groups)))
)
group = groups[what]
now = 100 * sum(engine.shares(recipe)[name] for name in group)
step, asked = sweeps.usual_step(recipe), (session.key, what)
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
            chart(charts.sweep_lines(rough, what, now, limit), "outline")


if result:
    title.header(literal(searches.about_sweep(result, what)), anchor=False)
    st.markdown(literal(" ".join(searches.sweep_notes(result, lab.policy))))
    with widgets.row():
        named = [result.cheapest, result.largest] if result.largest else []
        for percent, answer in dict(named).items():
            st.button(f"Use {percent:.3g}%", on_click=partial(session.adopt, answer.recipe))
    curve, by_size = address.tabs("view", ["Curves", "Share against size"])
    if curve.open:
        with curve:
            lines = charts.sweep_lines(result.points, what, now, limit, result.largest_passing)
            chart(lines, "curves")
            st.caption(
                f"Each point is a real retrain, against: {literal(session.baseline_name)}. "
                "Hover over a grey line for its name. "
                "A share passes when its intervals clear the gates on tokens."
            )
    if by_size.open:
        with by_size:
            work = partial(sweeps.gate_map, engine, lab.policy, recipe, group)
            if cells := jobs.fresh("map", asked, work):
                st.html(charts.gate_map(cells, what))
                st.caption(
                    "Each cell shows the worst corpus's change. ✓ passes the gates on tokens."
                )
    widgets.cautions(result.cautions)
optimising.draw(session)
