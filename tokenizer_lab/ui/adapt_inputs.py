"""The top of the Adapt page: whose tokenizer, and for what usage."""

from dataclasses import replace
from functools import partial

import streamlit as st

from tokenizer_lab.adapting import steps
from tokenizer_lab.tokenizer.frozen import Frozen
from tokenizer_lab.tokenizer.origin import Origin
from tokenizer_lab.ui import address, jobs, policy_editors, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.workspace import edits, intake, references


def base_and_usage(session: Session) -> tuple[Frozen, str, list[str]]:
    """With the scripts of the usage. The page stops here until they are loaded."""
    engine = session.engine
    with st.container():
        _take_up_additions()
    corpora = [name for name, corpus in engine.collection.known.items() if corpus.path]
    usual = session.settings.baseline or [edits.CURRENT, *session.settings.references][-1]
    example = steps.neglected(engine, session.recipe)
    with widgets.row("bottom"):
        bases = address.choice("frozen", session.tokenizer_names, usual)
        name = st.selectbox("The model's tokenizer", **bases)
        if not session.read_only:
            _add_base(session)
        usage = st.selectbox("Usage to extend it for", **address.choice("usage", corpora, example))
        if not session.read_only:
            _add_usage(session)

    def load() -> tuple[Frozen, str, list[str]]:
        return session.frozen(name), usage, engine.only([usage]).collection.scripts

    with st.container():
        if name == edits.CURRENT and not address.get("usage"):
            st.markdown(
                ":blue-badge[A worked example] :small[Suppose that a model has this tokenizer, and "
                f"that its users turn to {literal(usage)}. Choose your own model and usage above.]"
            )
        if usage not in engine.collection.corpora:
            _offer_switching_on(session, usage)
        return jobs.fresh("base", (session.key, name, usage), load) or st.stop()


def policy_editor(session: Session) -> None:
    more = st.expander(
        "Set the traffic, the gates and the budget", key="adapt_policy", on_change="rerun"
    )
    if more.open:
        with more:
            st.caption("Where the model's config gives its shape, that replaces the budget's.")
            policy_editors.budget(session)
            policy_editors.traffic_and_gates(session)


def offer_pinning(session: Session, origin: Origin) -> None:
    """The other pages give this page's figures once they have its baseline and its model."""
    settings = session.settings
    if origin.name not in settings.tokenizer_names or session.read_only:
        return
    if (
        settings.baseline == origin.name
        and settings.budget.for_model(origin.shape) == settings.budget
    ):
        return
    about = "Pins it as the baseline" + ", and puts its model in the budget" * bool(origin.shape)
    if st.button("Measure against it on every page", help=f"{about}."):
        session.save(
            lambda now: replace(
                now, baseline=origin.name, budget=now.budget.for_model(origin.shape)
            ),
            f"Pinned {origin.name} as the baseline.",
        )


def _take_up_additions() -> None:
    """What was just added becomes the page's choice."""
    for key in ("frozen", "usage"):
        if done := jobs.finished(key):
            address.put(key, [done.result])
            st.rerun()


def _add_base(session: Session) -> None:
    workspace, settings = session.lab.workspace, session.settings
    key = f"base_{session.version}"
    with st.popover("Add a model", key=key), st.form(f"{key}_form", border=False):
        example = "Such as HuggingFaceTB/SmolLM2-135M-Instruct"
        model = st.text_input(
            "Hugging Face model id", placeholder="owner/model", help=example
        ).strip()
        label = "Or its tokenizer.json, with tokenizer\\_config.json and config.json"
        files = st.file_uploader(label, accept_multiple_files=True, max_upload_size=100)
        if not st.form_submit_button("Add the model", type="primary"):
            return
    if files:
        contents = {file.name: file.getvalue() for file in files}
        name = edits.free_name(settings, "Uploaded model")
        jobs.start("frozen", lambda: references.add_tokenizer_folder(workspace, name, contents))
    else:
        jobs.start("frozen", lambda: references.add_model(workspace, model))
    st.rerun()


def _add_usage(session: Session) -> None:
    key = f"usage_{session.stamp}"
    with st.popover("Upload usage", key=key), st.form(f"{key}_form", border=False):
        file = st.file_uploader("Text like what the model is asked, or will be")
        name = st.text_input("Name", placeholder="After the file").strip()
        encoding = st.text_input(widgets.ENCODING, placeholder="Detected").strip()
        column = st.text_input(widgets.TEXT_COLUMNS, placeholder="The evident one").strip()
        errors = st.checkbox(widgets.REPLACE)
        if not (st.form_submit_button("Add the usage", type="primary") and file):
            return
    upload = intake.Upload(
        file.name,
        file.getvalue(),
        name,
        encoding=encoding or None,
        text_column=column or None,
        encoding_errors="replace" if errors else None,
    )
    jobs.start("usage", lambda: intake.add_usage(session.lab.workspace, upload))
    st.rerun()


def _offer_switching_on(session: Session, usage: str) -> None:
    with widgets.row():
        st.caption(
            f"{literal(usage)} is switched off, so it is outside the traffic and the gates, and a "
            "new tokenizer doesn't learn from it.",
            width="content",
        )
        if not session.read_only and st.button("Switch it on"):
            widgets.attempt(partial(intake.change, session.lab.workspace, usage, enabled=True))
