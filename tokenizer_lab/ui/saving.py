"""Keeping a recipe, taking it away, and adding the well-known references."""

import streamlit as st

from tokenizer_lab import progress
from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer.loading import WELL_KNOWN
from tokenizer_lab.ui import jobs, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.workspace import edits, intake


def save_form(session: Session) -> None:
    with st.form("save_candidate", border=False), widgets.row("bottom"):
        name = st.text_input("Candidate name", placeholder="Such as: Phone, 32k").strip()
        if st.form_submit_button("Save as a candidate", type="primary", disabled=session.read_only):
            settled = session.engine.settled(session.recipe)
            session.save(lambda now: edits.add_tokenizer(now, name, settled), f"Saved {name}.")


def export_button(session: Session, recipe: Recipe, key: str) -> None:
    widgets.download_tokenizer(
        "Export the tokenizer",
        lambda: session.lab.files(recipe),
        key=key,
        icon=":material/download:",
        help="A folder for AutoTokenizer.from\\_pretrained, with a manifest; tiktoken ranks for "
        "BPE; the model file for SentencePiece.",
    )


def well_known_button(session: Session) -> None:
    """Follow it with `added_references`."""
    present = {reference.model for reference in session.settings.references.values()}
    missing = {name: model for name, model in WELL_KNOWN.items() if model not in present}

    def add() -> list[str]:
        for done, (name, model) in enumerate(missing.items()):
            progress.report(done / len(missing), f"Downloading {name}")
            intake.add_model(session.lab.workspace, name, model)
        return list(missing)

    offered, source = missing and not session.read_only, "Downloads them from the Hugging Face Hub."
    if offered and st.button(f"Add {listing(missing)}", help=source):
        jobs.start("references", add)


def added_references() -> list[str]:
    """Shows the progress of adding references, and returns their names once."""
    done = jobs.finished("references")
    return list(done.result) if done else []
