"""The top of the Adapt page: whose tokenizer, and for what usage."""

import shlex
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from tokenizer_lab.adapting import steps
from tokenizer_lab.candidates import CURRENT, Candidate, Origin
from tokenizer_lab.errors import LabError
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.corpora import adding
from tokenizer_lab.ui.decide import policy_editors
from tokenizer_lab.ui.ship import save_forms
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.workspace import changing


def base_and_usage(session: Session) -> tuple[Candidate, list[str], list[str]]:
    """Asks for the base and the usage. Returns both, and the usage's scripts, once they load."""
    engine = session.engine
    news = st.container()
    corpora = [name for name, corpus in engine.collection.known.items() if corpus.path]
    usual = session.settings.baseline or _last_model(session)
    example = steps.least_trained_corpus(engine, session.recipe)
    with widgets.row("bottom"):
        bases = address.choice("frozen", session.tokenizer_names, usual)
        name = st.selectbox("The model's tokenizer", **bases)
        if not session.read_only:
            with st.popover("Add a model", key=f"base_{session.version}"):
                save_forms.add_form(session)
        usages = address.choices("usage", corpora, [example])
        about = (
            "The usage is the text from which extending learns its new tokens. Shrinking looks "
            "at all your corpora instead, and keeps the tokens that they need."
        )
        usage = st.multiselect("Usage to extend it for", placeholder=example, help=about, **usages)
        usage = usage or [example]
        if not session.read_only:
            with st.popover("Upload usage", key=f"usage_{session.stamp}"):
                adding.form(session, adding.uploader(), is_usage=True)
    with news:
        _select_additions(is_saved=name in session.settings.saved)

    def load() -> tuple[Candidate, list[str], list[str]]:
        base = session.candidate(name)
        # Asking for these trains or loads the tokenizer, or says why that fails.
        _ = base.model, base.why_not_adaptable, base.formats
        return base, usage, engine.only(usage).collection.scripts

    with st.container():
        if name == CURRENT and not address.get("usage"):
            st.markdown(
                ":blue-badge[A worked example] :small[Here the current recipe stands in for a "
                f"model's tokenizer, and {escape_markdown(example)} for a language that the "
                "model should now serve. Choose your own model above, and then the corpora that "
                "its new tokens should be learned from.]"
            )
        if off := [each for each in usage if each not in engine.collection.corpora]:
            _offer_switching_on(session, off[0])
        return jobs.fresh("base", (session.key, name, usage), load) or st.stop()


def policy_editor(session: Session) -> None:
    more = st.expander(
        "Set the traffic, the gates and the budget", key="adapt_policy", on_change="rerun"
    )
    if more.open:
        with more:
            st.caption("If the model's files give its shape, the lab ignores the shape set here.")
            policy_editors.budget(session)
            policy_editors.traffic_and_gates(session)


def show_resize_command(session: Session, origin: Origin) -> None:
    """Shows the command that fits the model to an export, with all that the page knows of it."""
    entry = session.settings.saved.get(origin.name)
    model = (entry and entry.model) or "MODEL"
    command = ["tokenizer-lab", "resize", model, "EXPORT.zip", "--out", "FOLDER"]
    if not session.read_only:  # A public lab keeps its paths to itself.
        command += ["--workspace", str(session.lab.workspace.root)]
    st.caption("To fit the model's weights to an export, install PyTorch and run this command.")
    st.code(shlex.join(command), language=None, wrap_lines=True)


def offer_pinning(session: Session, origin: Origin) -> None:
    """Offers to pin the base and put its model in the budget, so that other pages agree."""
    settings = session.settings
    if origin.name not in settings.saved or session.read_only:
        return
    is_budgeted = settings.budget.for_model(origin.shape) == settings.budget
    if settings.baseline == origin.name and is_budgeted:
        return
    about = "Pins the model's tokenizer as the baseline"
    if origin.shape:
        about += ", and puts the model's shape in the budget"
    if st.button("Make this model the baseline on every page", help=f"{about}."):
        session.update(lambda now: replace(now, budget=now.budget.for_model(origin.shape)))
        save_forms.pin(session, origin.name)


def _last_model(session: Session) -> str:
    """The last reference that was not itself made on this page, or else the current recipe."""
    for name, entry in reversed(session.settings.saved.items()):
        with suppress(LabError):
            if not entry.recipe and not (entry.path and session.candidate(name).origin):
                return name
    return CURRENT


def _select_additions(*, is_saved: bool) -> None:
    """What was just added on this page becomes the page's choice."""
    usage = tab().new_corpus if tab().added_on == tab().page else None
    if usage:
        tab().new_corpus = None
        address.put("usage", [usage])
        # An unsaved base is trained on the mix, and stands for a model that never saw the usage.
        if not is_saved and usage in tab().controls.shares:
            tab().controls = tab().controls.moved([usage], 0)
    if models := save_forms.added_references():
        address.put("frozen", models)
    if usage or models:
        st.rerun()


def _offer_switching_on(session: Session, usage: str) -> None:
    with widgets.row():
        st.caption(
            f"{escape_markdown(usage)} is switched off, so it is outside the traffic and the "
            "gates, and a new tokenizer doesn't learn from it.",
            width="content",
        )
        if not session.read_only and st.button("Switch it on"):
            ids = [session.lab.collection.known[usage].id]
            widgets.run_action(partial(changing.change, session.lab.workspace, ids, enabled=True))
