"""Undo and Redo for the changes to the workspace."""

from functools import partial

import streamlit as st

from tokenizer_lab.ui import widgets
from tokenizer_lab.views.corpora.change_names import about_change
from tokenizer_lab.workspace.history import Direction
from tokenizer_lab.workspace.settings import parse
from tokenizer_lab.workspace.store import Workspace

_DONE: dict[Direction, str] = {"undo": "Undid", "redo": "Redid"}


def draw(workspace: Workspace) -> None:
    """Draws Undo and Redo, each only if there is a step for it to reverse."""
    for direction, done in _DONE.items():
        if not workspace.read_only and (step := workspace.latest_step(direction)):
            texts = (step.before, step.after) if direction == "undo" else (step.after, step.before)
            what = _described(workspace, *texts)
            label = widgets.escape_markdown(f"{direction.capitalize()} {what}")
            # The key names the step, so a press can't reverse a step that someone took since.
            key = f"{direction}_{hash(step)}"
            icon = f":material/{direction}:"
            if st.button(label, key=key, icon=icon, type="tertiary", wrap=True):
                widgets.run_action(partial(workspace.reverse, direction, step), f"{done} {what}.")


@st.cache_data(max_entries=8, show_spinner=False)
def _described(workspace: Workspace, before: str, after: str) -> str:
    return about_change(parse(before, workspace.root), parse(after, workspace.root))
