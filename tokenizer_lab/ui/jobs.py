"""Slow work on a thread, with progress and cancel, while the page stays usable."""

import logging
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from tokenizer_lab import progress
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.ui.widgets import literal

T = TypeVar("T")
PATIENCE_SECONDS = 1.2  # Work that ends sooner shows no progress bar.
POLL_SECONDS = 0.4


@dataclass
class Job:
    key: object
    follows_controls: bool
    result: Any = None
    is_old: bool = False  # `result` is still that of the job which this one replaced.
    error: LabError | None = None
    news: tuple[float, str] = (0.0, "Working")
    cancelled: bool = False
    changed: threading.Event = field(default_factory=threading.Event)
    running: bool = True

    def start(self, work: Callable[[], Any]) -> "Job":
        threading.Thread(target=self._run, args=(work,), daemon=True).start()
        return self

    def publish(self, result: Any) -> None:
        self.result, self.is_old = result, False

    def cancel(self) -> None:
        self.cancelled = self.running

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with progress.listening(self._listen):
                _job.set(self)
                self.publish(work())
            self.cancelled = False
        except progress.Cancelled:
            pass
        except LabError as error:
            self.error = error
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            self.error = LabError(
                f"This failed unexpectedly ({first_line(error)}). The server's log has more."
            )
        finally:
            self.running = False
            self.changed.set()

    def _listen(self, news: tuple[float, str] | None) -> None:
        if self.cancelled:
            raise progress.Cancelled
        self.news = news or self.news


_job: ContextVar[Job] = ContextVar("job")


def latest(
    slot: str,
    key: object,
    work: Callable[[], T],
    *,
    keep_old: bool = True,
) -> T | None:
    """The result of `work` for `key`; until then, the slot's last result, marked as old."""
    job = _jobs().get(slot)
    if not job or job.key != key:
        old = job.result if job and keep_old else None
        job = _replace(slot, Job(key, True, old, is_old=old is not None).start(work))
        job.changed.wait(PATIENCE_SECONDS)
    status = st.container()
    if job.error:
        del _jobs()[slot]
        raise job.error
    result: T | None = job.result
    with status:
        if job.cancelled:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(
                    "Cancelled." + " Below is the previous result." * job.is_old, width="content"
                )
                st.button(
                    "Run again", key=f"{slot}_again", on_click=setattr, args=(job, "key", None)
                )
        elif job.running:
            _progress(slot, job, result)
    return result


def show_meanwhile(result: object) -> None:
    """From inside a job: a first result to show while it goes on."""
    _job.get().publish(result)
    _job.get().changed.set()


def start(slot: str, work: Callable[[], Any], key: object = None) -> None:
    """Work that the user asked for. It goes on when the controls move or the page changes."""
    _replace(slot, Job(key, False).start(work)).changed.wait(PATIENCE_SECONDS)


def finished(slot: str) -> Job | None:
    """Shows a started job's progress or error. Returns it once it has succeeded."""
    job = _jobs().get(slot)
    with st.container():
        if job and job.error:
            st.error(literal(job.error))
        elif job and job.running and not job.cancelled:
            _progress(slot, job, job.result)
        elif job and not job.cancelled:
            return job
    return None


def forget(slot: str) -> None:
    if job := _jobs().pop(slot, None):
        job.cancel()


def cancel_outdated() -> None:
    """When the controls move, whichever page started the work."""
    for job in _jobs().values():
        if job.follows_controls and job.running:
            job.cancel()
            job.key = None


def _jobs() -> dict[str, Job]:
    return st.session_state.setdefault("jobs", {})


def _replace(slot: str, job: Job) -> Job:
    forget(slot)
    _jobs()[slot] = job
    return job


@st.fragment(run_every=POLL_SECONDS)
def _progress(slot: str, job: Job, shown: object) -> None:
    if not job.running or job.cancelled or job.result is not shown:
        st.rerun()
    done, doing = job.news
    with st.container(horizontal=True, vertical_alignment="bottom"):
        old = " :orange-badge[Old result shown below]" * job.is_old
        st.progress(max(done, 0.0), f"{literal(doing)}…{old}")
        st.button("Cancel", key=f"{slot}_cancel", on_click=job.cancel)
