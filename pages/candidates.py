"""Save, reload and export candidates; add references; pin the baseline."""

from dataclasses import replace
from functools import partial
from typing import cast

import streamlit as st

from tokenizer_lab.errors import LabError, listing
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.ui import jobs, navigation, saving, shell, widgets
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import conventions, sentences
from tokenizer_lab.views.adapting import about_origin
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.recipes import whole_recipe
from tokenizer_lab.workspace import edits, intake

session = shell.session()
engine, settings, workspace = session.engine, session.settings, session.lab.workspace


def describe(recipe: Recipe) -> str:
    is_known = engine.has_scores(recipe)  # Then the size that it reaches is.
    size = engine.scores(recipe).vocab_size if is_known else engine.size_of(recipe)
    return sentences.describe(recipe, engine.shares(recipe), size)


def in_full(recipe: Recipe) -> str:
    parts = whole_recipe(recipe, engine.shares(recipe))
    return "  \n".join(f"**{heading}:** {literal(text)}" for heading, text in parts.items())


def draw_saved(name: str) -> None:
    recipe, pinned = settings.candidates.get(name), name == settings.baseline
    try:
        if recipe:
            about = describe(recipe := cast(Recipe, session.lab.saved(name)))
        elif origin := session.lab.origin(name):
            about = about_origin(origin)
        else:
            about = f"Reference: {settings.references[name].model or 'a file'}"
    except LabError as error:
        recipe, about = None, str(error)
    badge = " :blue-badge[Baseline]" if pinned else ""
    if changed := session.lab.changed_text(name):
        about += f". {worded(changed, 'It')[0]}"
    card = st.container(border=True, gap="xsmall")
    actions = card.container(horizontal=True, vertical_alignment="center")
    if recipe:
        card.caption(in_full(recipe))
    with actions:
        st.markdown(f"**{literal(name)}**{badge}  \n:small[{literal(about)}]", width="stretch")
        if recipe:
            load = partial(session.adopt, recipe, name)
            st.button("Load", key=f"load_{name}", on_click=load, help="Into the controls.")
            saving.export_button(session, recipe, f"export_{name}")
        elif name in settings.references:
            navigation.link("decide", "Verdict and report", judge=name)
            saving.export_saved_button(session, name, f"export_{name}")
        if session.read_only:
            return
        scored = any(each.candidate == name for each in settings.downstream)
        label = "Accept the new text and delete its scores" if scored else "Accept the new text"
        label = label if changed else "Record its text"
        is_due = changed or name not in settings.trained_on
        if recipe and is_due and st.button(label, key=f"accept_{name}"):
            marks = session.lab.collection.marks(engine.settled(recipe).mix)
            session.save(lambda now: edits.record_text(now, name, marks))
        if st.button("Unpin" if pinned else "Pin as baseline", key=f"pin_{name}"):
            session.save(lambda now: replace(now, baseline=None if pinned else name))
        with st.popover("More", key=f"more_{name}"):
            new = st.text_input("New name", name, key=f"name_{name}").strip()
            if st.button("Rename", key=f"rename_{name}"):
                session.save(lambda now: edits.rename_tokenizer(now, name, new))
            after = "Verdicts are against equal shares again." if pinned else ""
            if pinned:
                st.caption("Deleting it unpins it, which changes every verdict.")
            if st.button("Delete", key=f"delete_{name}", icon=":material/delete:"):
                session.save(
                    lambda now: edits.remove_tokenizer(now, name), f"Deleted {name}. {after}"
                )


st.header("Save a recipe, and export its tokenizer", anchor=False)
st.caption(
    "A candidate is a saved recipe; a reference is someone else's tokenizer. Changes are measured "
    "against equal shares at the same size, until you pin one of them as the baseline."
)
current, others = st.columns(2)
with current, st.card("The current recipe"):
    st.markdown(literal(describe(session.recipe)))
    st.caption(in_full(session.recipe))
    facts = conventions.about_consumers(session.recipe)
    st.caption(literal(" ".join([*facts, "Change these under More options."])))
    widgets.warnings(conventions.pitfalls(session.recipe.conventions))
    saving.save_form(session)
    saving.export_button(session, session.recipe, "export")
with others, st.card("Add a reference"):
    saving.well_known_button(session)
    with st.form("model", border=False), widgets.row("bottom"):
        model = st.text_input(
            "Hugging Face model id or address", placeholder="google-t5/t5-small"
        ).strip()
        if st.form_submit_button("Download", disabled=session.read_only):
            jobs.start("references", lambda: [intake.add_model(workspace, model)])
    file = st.file_uploader(
        "Or a tokenizer.json, SentencePiece model, tiktoken file, tekken.json or vocab.json",
        key=f"file_{session.version}",
        max_upload_size=100,
        on_change=partial(jobs.clear_error, "references"),
        disabled=session.read_only,
    )
    if file:
        other = intake.companion_of(file.name)
        second = st.file_uploader(f"Its {other}", max_upload_size=100) if other else None
        companion = second.getvalue() if second else None
        with widgets.row("bottom"):
            label = st.text_input("Reference name", file.name[:60]).strip()
            if st.button("Add the file"):
                upload = intake.Upload(file.name, file.getvalue(), label)
                jobs.start(
                    "references", lambda: [intake.add_tokenizer_file(workspace, upload, companion)]
                )
if added := saving.added_references():
    widgets.finish(f"Added {listing(added)}.")

for saved in settings.tokenizer_names:
    draw_saved(saved)
