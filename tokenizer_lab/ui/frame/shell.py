"""What surrounds every page: navigation, the controls, the URL, and errors."""

from contextvars import ContextVar
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokenizer_lab.errors import BaselineError, LabError
from tokenizer_lab.lab import Lab
from tokenizer_lab.ui import downloads, widgets
from tokenizer_lab.ui.corpora import adding
from tokenizer_lab.ui.frame import more_options, navigation, server, sidebar, undo, welcome
from tokenizer_lab.ui.state import address, jobs
from tokenizer_lab.ui.state.session import Session, settings_of
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.views.common import grid, sentences, tokens
from tokenizer_lab.views.decide import gate_chart
from tokenizer_lab.workspace.settings import Settings
from tokenizer_lab.workspace.store import Workspace

_HERE = Path(__file__).parent
_CSS = (
    tokens.CSS
    + gate_chart.CSS
    + grid.CSS
    + grid.OPENER_CSS
    + (_HERE / "shell.css").read_text("utf-8")
)
_REDRAW_SCRIPT = """<script>document.onvisibilitychange = () => {
  if (!document.hidden) document.querySelector(".st-key-redraw button")?.click();
}</script>"""
_session: ContextVar[Session | None] = ContextVar("session", default=None)


def session() -> Session:
    """The page's `Session`. Call it first: a deep link skips `app.py`, so it runs the shell."""
    current = _session.get()
    if not current:
        run()
        st.stop()
    return current


def run() -> None:
    server.start_up()
    tab().is_drawn = True
    st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "icon.svg"), size="large")
    name, page = navigation.route()
    st.html(f"<style>{_CSS}{navigation.css(name)}</style>")
    st.set_page_config(page_title=f"{page.title} · Tokenizer Lab")
    if message := tab().toast:
        tab().toast = ""
        st.toast(escape_markdown(message))
    # Each part keeps its place, whatever the others hold and wherever the page stops.
    path = st.container()
    body = st.container()
    end = st.container()
    controls = st.sidebar.container()
    history = st.sidebar.container(gap=None)
    with body:
        notices = st.container(key="notices")
        try:
            server.check_access()
            workspace = Workspace.find()
            settings = settings_of(workspace, workspace.text())
            with notices:
                address.follow(name, settings)
            downloads.drop_stale_request()
            with path:
                navigation.draw()
            with end:
                navigation.next_step(name)
                _redraw_on_return()
            with history:
                undo.draw(workspace)
            with jobs.drawing():
                with notices:
                    is_upgraded = _is_upgraded(workspace, settings)
                    current = _prepare(name, controls) if is_upgraded else None
                    if current and name != "corpora" and "adding" in jobs.of_tab().started:
                        with st.container(key="adding_status"):  # Shown on every page.
                            adding.show_progress()
                with end, st.container(key="deliveries"):
                    downloads.deliver()
                if current:
                    token = _session.set(current)
                    try:
                        page.run()
                    finally:
                        _session.reset(token)
        except LabError as error:
            widgets.error(error)
            if isinstance(error, BaselineError):
                navigation.link("candidates", "See the candidates and references")


def _redraw_on_return() -> None:
    """Redraws the page when the user comes back to it, as another tab may have changed the lab."""
    with st.container(key="redraw"):
        st.button("Redraw")
        st.html(_REDRAW_SCRIPT, unsafe_allow_javascript=True)


def _is_upgraded(workspace: Workspace, settings: Settings) -> bool:
    """Whether tokenizers saved only as recipes have been stored, which opening a `Lab` does."""
    is_due = settings.has_due_tokenizers and not workspace.read_only
    return not is_due or bool(
        jobs.fresh("upgrade", workspace, partial(Lab, workspace=workspace.root))
    )


def _prepare(page: str, controls: DeltaGenerator) -> Session | None:
    """Draws the sidebar, and returns the session, or None if the page can't be drawn.

    The Corpora page is drawn even where the corpora can't be read, since they are mended there.
    """
    current = Session.open(tab().controls)
    if current.has_untrusted_pattern():
        tab().controls = current.controls.like(None).split_by(None, None)
        address.notify("This link's custom split pattern is ignored, because the lab is read-only.")
        st.rerun()
    jobs.of_tab().text = current.stamp
    jobs.of_tab().set_inputs((current.version, current.controls), page)
    try:
        surveys = jobs.fresh("reading", current.stamp, lambda: current.lab.collection.surveys)
    except LabError as error:
        if page == "corpora" or (page == "candidates" and not current.lab.collection.corpora):
            return current
        st.info(escape_markdown(widgets.with_control_names(error)), icon=":material/info:")
        navigation.link("corpora", "Go to Corpora")
        return None
    if surveys:
        welcome.offer_the_last_recipe(current)
        with controls:
            _announce_default_size(current)
            sidebar.draw(current, has_desk=page == navigation.HOME)
            if current.read_only:
                st.caption("Read-only: nothing here changes the server.")
            if page != "probe":
                jobs.probe_progress()
    if not surveys and page != "corpora":
        return None
    return current if more_options.fetch_conventions(current) else None


def _announce_default_size(current: Session) -> None:
    """Says that the default size has changed, until the controls move."""
    state = tab()
    size = current.engine.default_size
    before = state.default_size or size
    state.default_size = size
    if before != size and not current.controls.size:
        state.size_news = current.controls, sentences.about_default_size(before, size)
    with st.container():
        if state.size_news and state.size_news[0] == current.controls:
            st.info(state.size_news[1])
        else:
            state.size_news = None
