"""Traffic cost against the worst corpus, for a sweep and the named recipes. A click adopts one."""

from contextlib import suppress

import streamlit as st

from tokenizer_lab.decision.sweep import Sweep
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.ui import jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.views import tradeoffs
from tokenizer_lab.workspace.edits import CURRENT


def draw(session: Session, swept: Sweep, what: str, limit: float | None) -> None:
    shown = jobs.fresh("front", (session.key, what), lambda: _points(session, swept, what))
    if not shown:
        return

    def adopt() -> None:
        for point in st.session_state[key].selection.points:
            chosen = shown[point["point_index"]][1].subject if point["curve_number"] == 1 else None
            if isinstance(chosen, Recipe):
                session.adopt(chosen)

    key = f"front_{session.key}"
    widgets.chart(tradeoffs.pareto(shown, limit), key, on_select=adopt, selection_mode="points")
    st.caption(
        "Lower left is better. Rings mark the Pareto front, diamonds are named recipes, and blue "
        "passes. Click a point to adopt it."
    )


def _points(session: Session, swept: Sweep, what: str) -> list[tuple[str, Trial, bool]]:
    """Each with its label, and whether it is a named recipe."""
    points = [
        (f"{percent:.3g}% {what}", point, False)
        for percent, point in swept.points.items()
        if 0 < percent <= tradeoffs.SHOWN_UP_TO
    ]
    for name in [CURRENT, *session.settings.candidates]:
        with suppress(LabError):  # A candidate whose corpora are gone.
            tried = trial(session.engine, session.lab.policy, session.subject(name))
            points.append((name, tried, True))
    return points
