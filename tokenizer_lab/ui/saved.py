"""The card of a saved candidate or reference."""

from dataclasses import replace
from functools import partial
from typing import cast

import streamlit as st

from tokenizer_lab.errors import LabError
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.ui import navigation, saving
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import sentences
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.recipes import whole_recipe
from tokenizer_lab.workspace import edits


def in_short(session: Session, recipe: Recipe) -> str:
    engine = session.engine
    is_known = engine.has_scores(recipe)  # Then the size that it reaches is.
    size = engine.scores(recipe).vocab_size if is_known else engine.size_of(recipe)
    return sentences.describe(recipe, engine.shares(recipe), size)


def in_full(session: Session, recipe: Recipe) -> str:
    parts = whole_recipe(recipe, session.engine.shares(recipe))
    return "  \n".join(f"**{heading}:** {literal(text)}" for heading, text in parts.items())


def card(session: Session, name: str) -> None:
    recipe, about = _looked_up(session, name)
    badge = " :blue-badge[Baseline]" if name == session.settings.baseline else ""
    if changed := session.lab.changed_text(name):
        about += f". {worded(changed, 'It')[0]}"
    frame = st.container(border=True, gap="xsmall")
    actions = frame.container(horizontal=True, vertical_alignment="center")
    if recipe:
        frame.caption(in_full(session, recipe))
    with actions:
        st.markdown(f"**{literal(name)}**{badge}  \n:small[{literal(about)}]", width="stretch")
        if recipe:
            load = partial(session.adopt, recipe, name)
            st.button("Load", key=f"load_{name}", on_click=load, help="Into the controls.")
            saving.export_button(session, recipe, f"export_{name}")
        elif name in session.settings.references:
            navigation.link("decide", "Verdict and report", judge=name)
            saving.export_saved_button(session, name, f"export_{name}")
        if session.read_only:
            return
        if recipe and (changed or name not in session.settings.trained_on):
            _record_text(session, name, recipe, has_changed=bool(changed))
        _pin_rename_delete(session, name)


def _looked_up(session: Session, name: str) -> tuple[Recipe | None, str]:
    """Nothing is downloaded for this."""
    try:
        if reference := session.settings.references.get(name):
            origin, plain = session.lab.origin(name), f"Reference: {reference.model or 'a file'}"
            return None, f"{origin.name}, {sentences.steps_taken(origin)}" if origin else plain
        recipe = cast(Recipe, session.lab.saved(name))
        return recipe, in_short(session, recipe)
    except LabError as error:
        return None, str(error)


def _record_text(session: Session, name: str, recipe: Recipe, *, has_changed: bool) -> None:
    scored = any(each.candidate == name for each in session.settings.downstream)
    label = "Accept the new text and delete its scores" if scored else "Accept the new text"
    if st.button(label if has_changed else "Record its text", key=f"accept_{name}"):
        marks = session.lab.collection.marks(session.engine.settled(recipe).mix)
        session.save(lambda now: edits.record_text(now, name, marks))


def _pin_rename_delete(session: Session, name: str) -> None:
    pinned = name == session.settings.baseline
    if st.button("Unpin" if pinned else "Pin as baseline", key=f"pin_{name}"):
        session.save(lambda now: replace(now, baseline=None if pinned else name))
    with st.popover("More", key=f"more_{name}"):
        new = st.text_input("New name", name, key=f"name_{name}").strip()
        if st.button("Rename", key=f"rename_{name}"):
            session.save(lambda now: edits.rename_tokenizer(now, name, new))
        after = "Verdicts are against equal shares again." if pinned else ""
        if pinned:
            st.caption("Deleting it unpins it, which changes every verdict.")
        reference = session.settings.references.get(name)
        is_sure = not (reference and reference.path) or st.checkbox(
            "It can go for good", key=f"sure_{name}"
        )
        if st.button(
            "Delete", key=f"delete_{name}", icon=":material/delete:", disabled=not is_sure
        ):
            session.save(lambda now: edits.remove_tokenizer(now, name), f"Deleted {name}. {after}")
