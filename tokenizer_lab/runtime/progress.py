"""Progress and cancelling for long work, without passing a callback through every function."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class News(NamedTuple):
    done: float  # From 0 to 1.
    doing: str
    routine: bool = False  # Left out of a log, so that bad input gives a single line there.


Listener = Callable[[News | None], None]  # Gets None when it is only asked whether to stop.
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda _: None)


class Cancelled(Exception):
    """Raised by a listener to stop the work that reports to it."""


def report(done: float, doing: str) -> None:
    reporter()(done, doing)


def reporter() -> Callable[[float, str], None]:
    """A `report` bound to the current listener, for threads whose own reports are muted."""
    listener = _listener.get()
    return lambda done, doing: listener(News(min(done, 1.0), doing))


def stop_if_cancelled() -> None:
    _listener.get()(None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def muted() -> AbstractContextManager[None]:
    """Hides the progress of one step of a larger job. The step can still be cancelled."""
    outer = _listener.get()
    return listening(lambda _: outer(None))


def as_routine() -> AbstractContextManager[None]:
    outer = _listener.get()
    return listening(lambda news: outer(news and news._replace(routine=True)))


def step(index: int, count: int, name: str) -> AbstractContextManager[None]:
    """Shows what is reported inside as one of `count` equal steps of a larger job."""
    outer = _listener.get()
    outer(News(index / count, name))
    return listening(
        lambda n: outer(n and News((index + n.done) / count, f"{name}: {n.doing}", n.routine))
    )


def shielded_from_cancel(is_needed: Callable[[], bool]) -> AbstractContextManager[None]:
    """Keeps what runs inside from being cancelled while `is_needed()` is true."""
    outer = _listener.get()

    def listener(news: News | None) -> None:
        try:
            outer(news)
        except Cancelled:
            if not is_needed():
                raise

    return listening(listener)
