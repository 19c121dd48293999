"""Jobs on a page: their progress, their Cancel button and their result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import streamlit as st

from tokenizer_lab.runtime.background import Job, JobState, SharedJob, TabJobs, Work
from tokenizer_lab.ui import widgets
from tokenizer_lab.ui.frame import server
from tokenizer_lab.ui.state.tab import tab
from tokenizer_lab.ui.widgets import escape_markdown
from tokenizer_lab.workspace import history

T = TypeVar("T")
PATIENCE_SECONDS = 1.2  # Work that ends sooner shows no progress bar.
FIRST_PATIENCE_SECONDS = 0.5  # With nothing to show meanwhile, the page's frame comes sooner.
POLL_SECONDS = 0.4
RELOAD_SECONDS = 60
_drawing: ContextVar[int | None] = ContextVar("drawing", default=None)
_unsettled: ContextVar[dict[str, JobState]] = ContextVar("unsettled")


@st.cache_resource(show_spinner=False)
def probe_job() -> SharedJob:
    """The server's one probe job, which every tab shows."""
    return SharedJob(RELOAD_SECONDS)


def of_tab() -> TabJobs:
    return _tab_and_probe_jobs()[0]


def _close(both: tuple[TabJobs, SharedJob]) -> None:
    tab_jobs, probe_job = both
    tab_jobs.close()
    probe_job.leave(tab_jobs)


@st.cache_resource(scope="session", on_release=_close, show_spinner=False)
def _tab_and_probe_jobs() -> tuple[TabJobs, SharedJob]:
    """This tab's jobs and the probe's. Streamlit releases them when the tab closes."""
    tab_jobs = TabJobs()
    probe_job().join(tab_jobs)
    return tab_jobs, probe_job()


@contextmanager
def drawing() -> Iterator[None]:
    """Marks one drawing of a whole page. At the end, jobs that the page did not ask for stop."""
    jobs = of_tab()
    number = jobs.begin_drawing()
    token = _drawing.set(number)
    _unsettled.set({})
    try:
        yield
    finally:
        _drawing.reset(token)
        jobs.end_drawing(number)


def latest(slot: str, inputs: object, work: Callable[[], T], *, keep_old: bool = True) -> T | None:
    """The result of `work` for `inputs`; until then, the slot's last result, marked as old."""
    job = of_tab().want(_drawing.get(), slot, inputs, work, keep_old) or st.stop()
    job.wait(PATIENCE_SECONDS if job.state.is_old else FIRST_PATIENCE_SECONDS)
    state = job.state
    status = st.container()
    if state.error:
        job.drop()
        raise state.error
    if state.result is not None and not state.succeeded:
        _unsettled.get()[slot] = state
    if job.cancelled and not state.succeeded:
        with status, widgets.row():
            shown = f" {_stand_in_label(state)}." if state.result is not None else ""
            st.caption(f"Cancelled.{shown}", width="content")
            st.button("Run again", key=f"{slot}_again", on_click=job.drop)
    elif state.running:
        with status:
            _progress(slot, job, state)
    return state.result


def fresh(slot: str, inputs: object, work: Callable[[], T]) -> T | None:
    """The result of `work` for `inputs`, as `latest` gives it, but never an old one."""
    return latest(slot, inputs, work, keep_old=False)


def shows_unsettled() -> bool:
    """Whether the page so far shows a result that is old, or a preview."""
    return bool(_unsettled.get())


def is_old(slot: str) -> bool:
    """Whether what `latest` gave for the slot belongs to earlier inputs."""
    return slot in _unsettled.get() and _unsettled.get()[slot].is_old


def start_ahead(slot: str, inputs: object, work: Work) -> JobState:
    """Starts work ahead of need, and returns its state. No progress or error is shown."""
    job = of_tab().want(_drawing.get(), slot, inputs, work, keep_old=False) or st.stop()
    return job.state


def on_request(slot: str, inputs: object, label: str, about: str) -> bool:
    """Whether the user has asked for slow work on these `inputs`. If not, draws its button."""
    if tab().requested.get(slot) == inputs:
        return True
    with widgets.row():
        st.button(label, type="primary", on_click=lambda: tab().requested.update({slot: inputs}))
        st.caption(escape_markdown(about))
    return False


def start(slot: str, work: Work, *, tied: bool = False) -> None:
    """Starts work that the user asked for. One Undo reverses all that it changes.

    If `tied`, it stops when the controls or the settings change, or the tab closes. Work that is
    not tied holds the user's input, such as an upload, so new work for its slot is refused
    instead of cancelling it.
    """
    job = of_tab().started.get(slot)
    if not tied and job and job.state.running and not job.cancelled:
        st.toast("That was not started. Wait for the work that is under way, or cancel it.")
        return
    of_tab().start(slot, history.one_step()(work), tied=tied).wait(PATIENCE_SECONDS)


def finished(slot: str, *, once: bool = True) -> JobState | None:
    """Shows a started job's progress or error. Returns its state when it has succeeded, or
    was stopped with a result to keep."""
    job = of_tab().started.get(slot)
    status = st.container()
    if not job:
        return None
    if (state := job.state).error:
        with status:
            widgets.error(state.error)
        of_tab().mark_shown(slot)
    elif state.running and not job.cancelled:
        with status:
            _progress(slot, job, state, keeps=state.result is not None)
    elif once:
        of_tab().forget(slot)
    return state if state.succeeded or (job.cancelled and state.result is not None) else None


def so_far(slot: str) -> Any:
    """The interim result of a started job that is still running, or None."""
    job = of_tab().started.get(slot)
    return job.state.result if job and job.state.running and not job.cancelled else None


def clear_error(slot: str) -> None:
    """Forgets a finished job's error or result. A job that is still running goes on."""
    if (job := of_tab().started.get(slot)) and not job.state.running:
        of_tab().forget(slot)


def probe_progress() -> None:
    """Shows the probe's progress, and redraws the page when it ends."""
    if (job := probe_job().job) and (state := job.state).running and not job.cancelled:
        _progress("probe", job, state)


def _stand_in_label(state: JobState) -> str:
    return "Old result shown" if state.is_old else "Preview shown"


@st.fragment(run_every=POLL_SECONDS)
def _progress(slot: str, job: Job, shown: JobState, *, keeps: bool = False) -> None:
    if job.cancelled or job.state is not shown:
        st.rerun()
    with widgets.row("bottom"):
        compiling = server.start_up()
        news = compiling.news if compiling.state.running else job.news
        shows_stand_in = shown.result is not None and not keeps
        badge = f" :orange-badge[{_stand_in_label(shown)}]" if shows_stand_in else ""
        done = max(float(news.done), 0.0)  # Streamlit would read a whole number as a percentage.
        st.progress(done, f"{escape_markdown(news.doing)}…{badge}")
        st.button(
            "Stop, and keep the best" if keeps else "Cancel",
            key=f"{slot}_cancel",
            on_click=job.cancel,
        )
