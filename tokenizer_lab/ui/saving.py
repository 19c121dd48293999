"""Keeping a recipe, taking it away, and adding the well-known references."""

import streamlit as st

from tokenizer_lab import progress
from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer import export
from tokenizer_lab.tokenizer.loading import WELL_KNOWN
from tokenizer_lab.ui import jobs
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import attempt
from tokenizer_lab.workspace import edits, intake


def save_form(session: Session) -> None:
    with (
        st.form("save_candidate", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Candidate name", placeholder="Such as: Phone, 32k").strip()
        if st.form_submit_button("Save as a candidate", type="primary", disabled=session.read_only):
            settled = session.engine.settled(session.recipe)
            attempt(
                lambda: session.update(lambda now: edits.add_tokenizer(now, name, settled)),
                f"Saved {name}.",
            )


def export_button(session: Session, recipe: Recipe, key: str) -> None:
    st.download_button(
        "Export the tokenizer",
        lambda: export.zipped(session.lab.files(recipe)),
        "tokenizer.zip",
        "application/zip",
        key=key,
        on_click="ignore",
        icon=":material/download:",
        help=(
            "A folder for AutoTokenizer.from\\_pretrained, with a manifest; tiktoken ranks for "
            "BPE; the model file for SentencePiece."
        ),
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

    if (
        missing
        and not session.read_only
        and st.button(f"Add {listing(missing)}", help="Downloads them from the Hugging Face Hub.")
    ):
        jobs.start("references", add)


def added_references() -> list[str]:
    """Shows the progress of adding references, and returns their names once."""
    done = jobs.finished("references")
    return list(done.result) if done else []
