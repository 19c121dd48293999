"""Slow work on threads. A result stays with its inputs, and work that nobody waits for stops."""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.runtime import progress

Work = Callable[[], Any]


@dataclass(frozen=True)
class JobState:
    """A job's result and flags, replaced whole so that a reader never mixes two moments."""

    result: Any = None
    is_old: bool = False  # `result` is still that of the job which this one replaced.
    running: bool = True
    succeeded: bool = False
    error: LabError | None = None


class Job:
    def __init__(self, inputs: object, work: Work, old: Any = None) -> None:
        self.inputs = inputs
        self.state = JobState(old, is_old=old is not None)
        self.news = progress.News(0, "Working")
        self.cancelled = False
        self._changed = threading.Event()
        self._began = time.monotonic()
        self.thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self.thread.start()

    def wait(self, seconds: float) -> None:
        """Waits for its first result or its end, but only until the job is `seconds` old."""
        self._changed.wait(max(0, self._began + seconds - time.monotonic()))

    def cancel(self) -> None:
        self.cancelled = True

    def drop(self) -> None:
        """Cancels it so that asking for the same inputs starts again."""
        self.cancelled = True
        self.inputs = object()

    def _run(self, work: Work) -> None:
        _job.set(self)
        error = None
        try:
            with progress.listening(self._listen):
                self.state = JobState(work(), running=False, succeeded=True)
        except progress.Cancelled:
            pass
        except LabError as problem:
            error = problem
        except BaseException as problem:  # A panic in Rust is no `Exception`.
            logging.getLogger(__name__).exception("A job failed")
            cause = first_line(problem)
            error = LabError(f"This failed unexpectedly ({cause}). The server's log has more.")
        self.state = replace(self.state, running=False, error=error)
        self._changed.set()

    def _listen(self, news: progress.News | None) -> None:
        if self.cancelled:
            raise progress.Cancelled
        self.news = news or self.news


_job: ContextVar[Job] = ContextVar("job")


def show_meanwhile(result: object) -> None:
    """Gives the calling job a first result to show while it goes on."""
    _job.get().state = JobState(result)
    _job.get()._changed.set()


class TabJobs:
    """One browser tab's jobs, by slot.

    A page is drawn anew for each change, and an older drawing may still be under way. Only the
    newest can fill a slot.
    """

    def __init__(self) -> None:
        self.started: dict[str, Job] = {}  # By a button. These go on when the page changes.
        self._reported: set[Job] = set()  # Jobs whose outcome is shown until the user goes on.
        self._shown: dict[str, Job] = {}  # For what the page shows.
        self.text = ""  # Identifies the corpora. An old result on other corpora is not shown.
        self._text_of: dict[str, str] = {}
        self._wanted: set[str] = set()
        self._drawing = 0
        self._inputs = object()
        self._page = ""
        self._lock = threading.Lock()

    def begin_drawing(self) -> int:
        with self._lock:
            self._drawing = self._drawing + 1
            self._wanted = set()
            return self._drawing

    def want(
        self, drawing: int | None, slot: str, inputs: object, work: Work, keep_old: bool
    ) -> Job | None:
        """The slot's job for these inputs. None for a drawing that is out of date.

        A part of the page that is redrawn alone passes None, which stands for the newest drawing.
        """
        with self._lock:
            if drawing not in (None, self._drawing):
                return None
            self._wanted.add(slot)
            last = self._shown.get(slot)
            if not last or last.inputs != inputs:
                if last:
                    last.cancel()
                keep_old = keep_old and self._text_of.get(slot) == self.text
                old = last.state.result if last and keep_old else None
                self._shown[slot] = Job(inputs, work, old)
                self._text_of[slot] = self.text
            return self._shown[slot]

    def end_drawing(self, drawing: int) -> None:
        with self._lock:
            for slot, job in self._shown.items():
                if drawing == self._drawing and slot not in self._wanted and job.state.running:
                    job.drop()

    def start(self, slot: str, work: Work, *, tied: bool) -> Job:
        """Starts a job in the slot. One that is `tied` is forgotten when the inputs change."""
        self.forget(slot)
        job = self.started[slot] = Job(self._inputs if tied else None, work)
        return job

    def set_inputs(self, inputs: object, page: str) -> None:
        """Forgets jobs tied to other inputs, and reported ones if the inputs or page changed."""
        has_gone_on = (inputs, page) != (self._inputs, self._page)
        self._inputs = inputs
        self._page = page
        for slot, job in list(self.started.items()):
            if job.inputs not in (None, inputs) or (has_gone_on and job in self._reported):
                self.forget(slot)

    def mark_shown(self, slot: str) -> None:
        self._reported.add(self.started[slot])

    def forget(self, slot: str) -> None:
        if job := self.started.pop(slot, None):
            job.cancel()
            self._reported.discard(job)

    def close(self) -> None:
        """Stops the work for the page. An untied job, such as adding files, runs to its end."""
        self.end_drawing(self.begin_drawing())
        self.set_inputs(object(), "")


class SharedJob:
    """One job for all tabs. It outlives a reload, and stops a while after the last tab closes."""

    def __init__(self, grace_seconds: float) -> None:
        self.job: Job | None = None
        self._grace_seconds = grace_seconds
        self._tabs = set[object]()
        self.countdown: threading.Timer | None = None

    @property
    def is_running(self) -> bool:
        return bool(self.job and self.job.state.running and not self.job.cancelled)

    def start(self, work: Work) -> Job:
        if not (self.job and self.is_running):
            self.job = Job(None, work)
        return self.job

    def join(self, tab: object) -> None:
        self._tabs.add(tab)

    def leave(self, tab: object) -> None:
        self._tabs.discard(tab)
        if self.countdown:
            self.countdown.cancel()
        self.countdown = threading.Timer(self._grace_seconds, self._stop_if_alone)
        self.countdown.daemon = True
        self.countdown.start()

    def _stop_if_alone(self) -> None:
        if self.job and not self._tabs:
            self.job.cancel()
