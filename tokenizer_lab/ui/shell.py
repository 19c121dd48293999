"""What surrounds every page: navigation, the controls, the URL, and errors."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from tokenizer_lab.errors import BaselineError, LabError
from tokenizer_lab.ui import address, corpus_details, jobs, navigation, server, sidebar, widgets
from tokenizer_lab.ui.session import Session
from tokenizer_lab.ui.widgets import literal
from tokenizer_lab.views import gate_chart, grid, sentences, tokens

_HERE = Path(__file__).parent
_CSS = tokens.CSS + gate_chart.CSS + grid.CSS + (_HERE / "shell.css").read_text("utf-8")
_session: ContextVar[Session | None] = ContextVar("session", default=None)


def session() -> Session:
    """Every page's first call. On a deep link Streamlit skips `app.py`, so this runs the shell."""
    current = _session.get()
    if not current:
        run()
        st.stop()
    return current


def run() -> None:
    server.start_up()
    st.set_page_config(page_icon=str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "icon.svg"), size="large")
    name, page = navigation.route()
    st.html(f"<style>{_CSS}{navigation.css(name)}</style>")
    st.set_page_config(page_title=f"{page.title} · Tokenizer Lab")
    if message := st.session_state.pop("toast", ""):
        st.toast(literal(message))
    # Each part keeps its place, whatever the others hold and wherever the page stops.
    path, body, end = st.container(), st.container(), st.container()
    with body:
        with (notices := st.container(key="notices")):
            address.follow(name)
        with path:
            navigation.draw()
        with end:
            navigation.next_step(name)
        try:
            with jobs.drawing():
                with notices:
                    current = _prepare(name)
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


def _prepare(page: str) -> Session | None:
    """None if the page can't be drawn. The Corpora page always can: corpora are mended there."""
    current = Session.open(st.session_state.controls)
    if current.has_a_visitors_pattern():
        st.warning("A read-only lab takes no split pattern, so the link's was left out.")
        st.session_state.controls = current.controls.split_by("default", None).like(None)
        current = Session.open(address.follow(page))
    corpus_details.finish_edit(show_progress=False)
    jobs.board().set_inputs((current.version, current.controls))
    try:
        surveys = jobs.fresh("reading", current.stamp, lambda: current.lab.collection.surveys)
    except LabError as error:
        if page == "corpora":
            return current
        st.info(literal(widgets.naming_controls(error)), icon=":material/info:")
        navigation.link("corpora", "Go to Corpora")
        return None
    if surveys:
        with st.sidebar:
            _announce_default_size(current)
            sidebar.draw(current, has_desk=page == navigation.HOME)
            if current.read_only:
                st.caption("Read-only: nothing here changes the server.")
            if page != "probe":
                jobs.probe_progress()
    return current if surveys or page == "corpora" else None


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
        else:
            state.pop("size_news", None)
