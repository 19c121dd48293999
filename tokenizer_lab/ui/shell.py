"""What surrounds every page: navigation, the controls, the URL, and errors."""

import threading
from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from tokenizer_lab.corpus.catalogue import DASHBOARD
from tokenizer_lab.errors import BaselineError, LabError
from tokenizer_lab.metrics.held_out_words import warm_up
from tokenizer_lab.ui import corpus_details, jobs, link_options, sidebar, widgets
from tokenizer_lab.ui.controls import URL_KEYS, Controls
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal, next_step
from tokenizer_lab.views import gate_chart, sentences, tokens
from tokenizer_lab.workspace.store import Workspace

PAGES = {
    "Set up": {"corpora": "Corpora", "candidates": "Candidates and references"},
    "Explore": {
        "explore": "Mix and size",
        "inspect": "Inspect",
        "vocabulary": "Vocabulary",
        "compare": "Compare",
    },
    "Decide": {
        "tradeoffs": "Trade-offs",
        "decide": "Verdict and report",
        "probe": "Quality probe",
        "adapt": "Adapt to usage",
    },
}
HOME = "explore"
_HERE = Path(__file__).parent
_CSS = """
.stMainBlockContainer { padding: 4.6rem 2.5rem 3rem; max-width: 1500px; }
.shares { display: flex; height: 14px; border-radius: 7px; overflow: hidden; margin-bottom: 4px; }
/* The tables' own download would let a spreadsheet take users' text for formulas. */
.stDataFrame div:has(> * > [aria-label="Download as CSV"]) { display: none; }
.quiet { opacity: 0.65; display: block; line-height: 1.35; }
"""
_session: ContextVar[Session | None] = ContextVar("session", default=None)


def session() -> Session:
    """Every page's first call. On a deep link Streamlit skips `app.py`, so this runs the shell."""
    current = _session.get()
    if not current:
        run()
        st.stop()
    return current


def run() -> None:
    _warm_up()
    st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "icon.svg"), size="large")
    st.html(f"<style>{_CSS}{tokens.CSS}{gate_chart.CSS}</style>")
    groups = {
        group: [
            st.Page(
                DASHBOARD / "pages" / f"{name}.py", title=title, url_path=name, default=name == HOME
            )
            for name, title in pages.items()
        ]
        for group, pages in PAGES.items()
    }
    page = st.navigation(groups, position="top")
    st.set_page_config(page_title=f"{page.title} · Tokenizer Lab")
    if message := st.session_state.pop("toast", ""):
        st.toast(literal(message))
    try:
        with jobs.drawing():
            current = Session.open(_controls())
            if current.has_a_visitors_pattern():
                st.warning("A read-only lab takes no split pattern, so the link's was left out.")
                st.session_state.controls = current.controls.split_by("default", None).like(None)
                current = Session.open(_controls())
            corpus_details.finish_edit(show_progress=False)
            jobs.board().set_inputs((current.version, current.controls))
            if _draw_controls(current, needed=page.url_path != "corpora"):
                if page.url_path != "probe":
                    with st.sidebar:
                        jobs.probe_progress()
                token = _session.set(current)
                try:
                    page.run()
                finally:
                    _session.reset(token)
    except LabError as error:
        widgets.error(error)
        if isinstance(error, BaselineError):
            next_step("candidates", "Candidates and references")


def _controls() -> Controls:
    """Read from the URL when the tab opens, and written to it from then on."""
    state, query = st.session_state, st.query_params
    if "controls" not in state:
        try:
            given = {key: query.get_all(key) for key in URL_KEYS}
            state.controls = Controls.from_url(given, _long_options)
        except LabError as error:
            state.controls = Controls()
            st.warning(literal(f"The settings in this link were ignored. {error}"))
    controls: Controls = state.controls
    wanted = controls.to_url()
    for key in URL_KEYS:
        if key not in wanted:
            query.pop(key, None)
        elif query.get_all(key) != wanted[key]:
            query[key] = wanted[key]
            if key == "options" and wanted[key][0].startswith(link_options.BY_HASH):
                text = link_options.as_json(controls.options)
                Workspace.find().cache.put(("options", wanted[key][0]), text)
    return controls


def _long_options(value: str) -> str | None:
    """Those that a link names by their hash: a candidate's, or ones that were seen here lately."""
    workspace = Workspace.find()
    saved = (recipe.options for recipe in workspace.settings().candidates.values())
    found = next((options for options in saved if link_options.packed(options) == value), None)
    return link_options.as_json(found) if found else workspace.cache.find(("options", value))


def _draw_controls(current: Session, *, needed: bool) -> bool:
    """Whether the page can be drawn. The Corpora page always can: corpora are mended there."""
    try:
        surveys = jobs.fresh("reading", current.stamp, lambda: current.lab.collection.surveys)
    except LabError as error:
        if needed:
            st.info(literal(widgets.naming_controls(error)), icon=":material/info:")
            next_step("corpora", "Go to Corpora")
        return not needed
    if surveys:
        with st.sidebar:
            _announce_default_size(current)
            sidebar.draw(current)
            if current.read_only:
                st.caption("Read-only: nothing here changes the server.")
    return bool(surveys) or not needed


def _announce_default_size(current: Session) -> None:
    """It stays until the controls move."""
    state, size = st.session_state, current.engine.default_size
    before, state.default_size = state.get("default_size", size), size
    if before != size and not current.controls.size:
        state.size_news = current.controls, sentences.about_default_size(before, size)
    controls, news = state.get("size_news", (None, ""))
    with st.container():
        if controls == current.controls:
            st.info(news)


@st.cache_resource(show_spinner=False)
def _warm_up() -> None:
    threading.Thread(target=warm_up, daemon=True).start()
