"""Progress and cancelling for long work, without passing a callback through every function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Hears the share done and what is being done, or None when only asked whether to stop.
Listener = Callable[[tuple[float, str] | None], None]

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda _: None)


class Cancelled(Exception):
    """Raised by a listener to stop the work that reports to it."""


def report(done: float, doing: str) -> None:
    _listener.get()((min(done, 1.0), doing))


def stop_if_cancelled() -> None:
    _listener.get()(None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def muted() -> Iterator[None]:
    """Hide the progress of one step of a larger job. The step can still be cancelled."""
    outer = _listener.get()
    with listening(lambda _: outer(None)):
        yield


@contextmanager
def step(index: int, count: int, name: str) -> Iterator[None]:
    """Show what is reported inside as one of `count` equal steps of a larger job."""
    outer = _listener.get()
    outer((index / count, name))
    with listening(lambda news: outer(news and ((index + news[0]) / count, f"{name}: {news[1]}"))):
        yield


def reporter() -> Callable[[float, str], None]:
    """`report` as it works here, for threads whose own reports are muted."""
    listener = _listener.get()
    return lambda done, doing: listener((min(done, 1.0), doing))
