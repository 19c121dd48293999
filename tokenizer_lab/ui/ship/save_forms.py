"""Saving, exporting and pinning a tokenizer, and adding other people's tokenizers."""

from dataclasses import replace
from typing import Any

import streamlit as st

from tokenizer_lab.analysis.sampling import sampling_plan
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.candidates.resolve import CURRENT_MODELS
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import TokenizerFiles
from tokenizer_lab.tokenizer.exporting.export import MIX, zipped
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.frame import navigation
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.views.common import recipe_words
from tokenizer_lab.views.common.provenance import Provenance
from tokenizer_lab.views.ship.readme import about_missing_full_sizes, about_repeats


def save_form(session: Session, candidate: Candidate, key: str, name: str = "") -> None:
    """Draws a form that saves the candidate under a name. Follow it with `show_progress`."""

    def save() -> str:
        session.lab.saver.save(name, candidate)
        return f"Saved {name}."

    with st.form(key, border=False), widgets.row("bottom"):
        name = st.text_input("Candidate name", name, placeholder="Such as: Phone, 32k").strip()
        if st.form_submit_button("Save as a candidate", type="primary", disabled=session.read_only):
            jobs.start("saving", save)
            if candidate.origin:  # The controls can't show an adapted tokenizer, so name it.
                address.put("judge", [name], page="decide")


def pin(session: Session, source: str) -> None:
    """Starts pinning a tokenizer as the baseline. Follow it with `show_progress`."""
    saver = session.lab.saver
    jobs.start("saving", lambda: f"Pinned {saver.pin(source, allow_path=False)} as the baseline.")


def show_progress() -> None:
    """Shows the progress of saving, pinning or retraining, and then the result."""
    if done := jobs.finished("saving"):
        widgets.finish(done.result)


def export_button(
    session: Session,
    source: Candidate | str,
    key: str,
    label: str = "Export the tokenizer",
    **look: Any,
) -> None:
    """Offers the export as a zip. A saved name is looked up only when the button is pressed."""
    lab = session.lab
    recipe = session.settings.recipes.get(source) if isinstance(source, str) else source.recipe
    notes = []
    if recipe and not isinstance(recipe.like, str):
        notes = recipe_words.pitfalls(recipe.conventions) + recipe_words.about_consumers(recipe)
    provenance = Provenance(source, source) if isinstance(source, str) else Provenance.of(source)

    def make() -> downloads.File:
        candidate = lab.resolver(source, allow_path=False)
        files = lab.files(candidate)
        if candidate.recipe and not (candidate.files or candidate.origin):
            session.remember(candidate.recipe)
        return provenance.file("tokenizer", "zip"), zipped(files)

    downloads.button(
        label,
        make,
        key,
        help="A folder for AutoTokenizer.from\\_pretrained, with a README, a manifest and mix.csv; "
        f"tiktoken ranks for BPE; the model file for SentencePiece. "
        f"{widgets.escape_markdown(' '.join(notes))}",
        **look,
    )


def offer_mix_file(session: Session, candidate: Candidate) -> None:
    """Offers an export's `mix.csv` by itself, beside the total that it divides up."""
    st.caption(
        "mix.csv says how much of each corpus to sample for training the final tokenizer, which "
        "takes some gigabytes in all. It is not a mix for pretraining the model."
    )
    with widgets.row("bottom"):
        _mix_total_field(session)
        mix_file_button(session, candidate, "mix", "Download mix.csv")
    if candidate.live_recipe:
        plan = sampling_plan(candidate, session.lab.mix_total_bytes)
        widgets.warnings(list(filter(None, [about_repeats(plan)])))
    if lacking := session.lab.collection.without_full_size:
        widgets.warnings([about_missing_full_sizes(lacking)])


def mix_file_button(session: Session, candidate: Candidate, key: str, label: str) -> None:
    def make() -> downloads.File:
        return MIX, session.lab.files(candidate)[MIX]

    downloads.button(label, make, key)


def _mix_total_field(session: Session) -> None:
    now = str(session.settings.mix_total)
    typed = st.text_input(
        "Total text for mix.csv",
        now,
        key=f"total_{now}",
        width=180,
        disabled=session.read_only,
    )
    if typed != now:
        session.save(lambda settings: replace(settings, mix_total=typed.strip()))


def add_form(session: Session) -> None:
    """Draws a form that adds a reference, by its model id or files. Follow it with `added`."""
    lab = session.lab

    def add() -> list[str]:
        if not contents:
            return [lab.saver.add(lab.resolver(model, allow_path=False))]
        files = TokenizerFiles.of(contents, lab.engine.cache)
        return [lab.saver.add(Candidate.read(lab.engine, files, name or files.main))]

    with st.form(f"reference_{session.version}", border=False):
        example = "HuggingFaceTB/SmolLM2-135M-Instruct"
        model = st.text_input("Hugging Face model id or address", placeholder=example).strip()
        uploads = st.file_uploader(
            "Or its files",
            help="Upload the files in the model's folder, without the weights. Or upload one file: "
            "a tokenizer.json, a SentencePiece model, a tiktoken file, a tekken.json, or the zip "
            "of an export.",
            accept_multiple_files=True,
            max_upload_size=100,
            disabled=session.read_only,
        )
        with widgets.row("bottom"):
            name = st.text_input("Name for the files", placeholder="The file's own name").strip()
            if st.form_submit_button("Add the tokenizer", disabled=session.read_only):
                contents = {file.name: file.getvalue() for file in uploads}
                jobs.start("references", add)


def well_known_button(session: Session) -> None:
    """Offers to add the tokenizers in `CURRENT_MODELS` that are missing. Follow it with `added`."""
    missing = well_known_missing(session)
    source = f"Downloads {listing(missing)} from the Hugging Face Hub."
    if missing and not session.read_only and st.button("Add well-known tokenizers", help=source):
        start_adding(session, missing)


def start_adding(session: Session, sources: list[str]) -> None:
    """Starts adding models by name or id, and skips any that can't be fetched."""

    def add() -> list[str]:
        names, problems = session.lab.saver.add_each(sources)
        if problems:
            state.left_out = f"Left out {listing(problems)}. {next(iter(problems.values()))}"
        return names

    state = tab()
    state.left_out = ""
    jobs.start("references", add)


def added_references() -> list[str]:
    """Shows the progress of adding references, and returns their names once."""
    done = jobs.finished("references")
    widgets.warnings(filter(None, [tab().left_out]))
    return list(done.result) if done else []


def pin_buttons(session: Session, place: str = "") -> None:
    """Offers tokenizers to pin, downloaded if need be. Follow it with `show_progress`."""
    settings = session.settings
    names = [name for name in reversed(settings.saved) if name != settings.baseline]
    with widgets.row():
        offered = list(dict.fromkeys([*names[:6], *well_known_missing(session)]))
        pressed = [
            name
            for name in offered
            if st.button(
                f"Pin {widgets.escape_markdown(name)}",
                f"pin{place}_{name}",
                disabled=session.read_only,
            )
        ]
        if settings.baseline and st.button("Unpin", f"unpin{place}", disabled=session.read_only):
            session.save(lambda now: replace(now, baseline=None))
    with st.form(f"pin{place}", border=False), widgets.row("bottom"):
        label = "Or a Hugging Face model id, or a saved name"
        typed = st.text_input(label, placeholder="HuggingFaceTB/SmolLM2-135M", width=380).strip()
        if st.form_submit_button("Pin it", disabled=session.read_only):
            pressed = [typed]
    navigation.link("candidates", "Add a tokenizer file")
    if pressed:
        pin(session, pressed[0])


def well_known_missing(session: Session) -> list[str]:
    present = {entry.model for entry in session.settings.saved.values()}
    return [name for name, model in CURRENT_MODELS.items() if model not in present]
