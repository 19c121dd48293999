"""Save, reload and export candidates; add references; pin the baseline."""

from functools import partial

import streamlit as st

from tokenizer_lab.errors import listing
from tokenizer_lab.ui import jobs, saved, saving, shell, widgets
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import conventions
from tokenizer_lab.workspace import intake, references

session = shell.session()
workspace = session.lab.workspace


st.header("Save a recipe, and export its tokenizer", anchor=False)
st.caption(
    "A candidate is a saved recipe; a reference is someone else's tokenizer. Changes are measured "
    "against equal shares at the same size, until you pin one of them as the baseline."
)
current, others = st.columns(2)
with current, st.card("The current recipe"):
    st.markdown(literal(saved.in_short(session, session.recipe)))
    st.caption(saved.in_full(session, session.recipe))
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
            jobs.start("references", lambda: [references.add_model(workspace, model)])
    file = st.file_uploader(
        "Or a tokenizer.json, SentencePiece model, tiktoken file, tekken.json or vocab.json",
        key=f"file_{session.version}",
        max_upload_size=100,
        on_change=partial(jobs.clear_error, "references"),
        disabled=session.read_only,
    )
    if file:
        other = references.companion_of(file.name)
        second = st.file_uploader(f"Its {other}", max_upload_size=100) if other else None
        companion = second.getvalue() if second else None
        with widgets.row("bottom"):
            label = st.text_input("Reference name", file.name[:60]).strip()
            if st.button("Add the file"):
                upload = intake.Upload(file.name, file.getvalue(), label)
                jobs.start(
                    "references",
                    lambda: [references.add_tokenizer_file(workspace, upload, companion)],
                )
if added := saving.added_references():
    widgets.finish(f"Added {listing(added)}.")

for name in session.settings.tokenizer_names:
    saved.card(session, name)
