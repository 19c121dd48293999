"""Keeping a recipe, taking it away, and adding the well-known references."""

from dataclasses import replace
from functools import partial

import streamlit as st

from tokenizer_lab.errors import listing
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer.loading import WELL_KNOWN
from tokenizer_lab.ui import downloads, jobs, navigation, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.views import conventions
from tokenizer_lab.views.recipes import Named
from tokenizer_lab.workspace import references

EXPORT, DOWNLOAD = "Export the tokenizer", ":material/download:"


def save_form(session: Session) -> None:
    with st.form("save_candidate", border=False), widgets.row("bottom"):
        name = st.text_input("Candidate name", placeholder="Such as: Phone, 32k").strip()
        if st.form_submit_button("Save as a candidate", type="primary", disabled=session.read_only):
            st.session_state.loaded = name
            widgets.attempt(lambda: session.lab.save(name, session.recipe), f"Saved {name}.")


def export_button(session: Session, recipe: Recipe, key: str, label: str = EXPORT) -> None:
    notes = conventions.pitfalls(recipe.conventions) + conventions.about_consumers(recipe)
    downloads.tokenizer(
        label,
        lambda: session.lab.files(recipe),
        Named.of(session.engine, recipe),
        key=key,
        icon=DOWNLOAD,
        help="A folder for AutoTokenizer.from\\_pretrained, with a README and a manifest; tiktoken "
        f"ranks for BPE; the model file for SentencePiece. {widgets.literal(' '.join(notes))}",
    )


def export_saved_button(session: Session, name: str, key: str) -> None:
    """For a reference, which is loaded only when the button is pressed."""
    files = partial(session.lab.files_of, name)
    downloads.tokenizer(EXPORT, files, Named(name, name), key=key, icon=DOWNLOAD)


def well_known_button(session: Session) -> None:
    """Follow it with `added_references`."""
    missing = _well_known_missing(session)

    def add() -> list[str]:
        for done, (name, model) in enumerate(missing.items()):
            progress.report(done / len(missing), f"Downloading {name}")
            references.add_model(session.lab.workspace, model, name)
        return list(missing)

    offered, source = missing and not session.read_only, "Downloads them from the Hugging Face Hub."
    if offered and st.button(f"Add {listing(missing)}", help=source):
        jobs.start("references", add)


def added_references() -> list[str]:
    """Shows the progress of adding references, and returns their names once."""
    done = jobs.finished("references")
    return list(done.result) if done else []


def pin_buttons(session: Session) -> None:
    """Each downloads a tokenizer if need be, and makes it the baseline."""
    settings, workspace = session.settings, session.lab.workspace
    names = [
        name for name in [*settings.references, *settings.candidates] if name != settings.baseline
    ]
    with widgets.row():
        offered = list(dict.fromkeys([*names[:6], *_well_known_missing(session)]))
        pressed = [
            n for n in offered if st.button(f"Pin {widgets.literal(n)}", disabled=session.read_only)
        ]
        if settings.baseline and st.button("Unpin", disabled=session.read_only):
            session.save(lambda now: replace(now, baseline=None))
    with st.form("pin", border=False), widgets.row("bottom"):
        label = "Or a Hugging Face model id, or a saved name"
        typed = st.text_input(label, placeholder="HuggingFaceTB/SmolLM2-135M", width=380).strip()
        if st.form_submit_button("Pin it", disabled=session.read_only):
            pressed = [typed]
    navigation.link("candidates", "Add a tokenizer file")
    if pressed:
        jobs.start("pinning", lambda: references.pin(workspace, pressed[0]))


def _well_known_missing(session: Session) -> dict[str, str]:
    present = {reference.model for reference in session.settings.references.values()}
    return {name: model for name, model in WELL_KNOWN.items() if model not in present}
