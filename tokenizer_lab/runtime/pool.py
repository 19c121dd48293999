"""Runs independent tasks side by side: on this machine's threads, or on a Dask cluster."""

import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.runtime import progress

T = TypeVar("T")
CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Pool:
    """Where tasks run. Threads suffice locally: kernels and tokenizer libraries release the GIL."""

    scheduler: str | None = None
    most_threads: int = 16

    def map(
        self, task: Callable[..., T], items: Sequence[Any], doing: str, *shared: Any
    ) -> Iterator[T]:
        """`task(*shared, item)` for each item, in order. Few results wait in memory at once."""
        if not items:
            return
        with self._executor(shared) as (executor, threads, handles):
            running: deque[Future[T]] = deque()
            try:
                for done in range(len(items)):
                    for item in items[done + len(running) : done + 2 * threads]:
                        running.append(executor.submit(task, *handles, item))
                    progress.report(done / len(items), doing)
                    while not wait([running[0]], timeout=0.05).done:
                        progress.stop_if_cancelled()
                    yield self._result(running.popleft())
            finally:
                for future in running:
                    future.cancel()

    def _result(self, future: "Future[T]") -> T:
        try:
            return future.result()
        except (LabError, progress.Cancelled):
            raise
        except Exception as error:
            if not self.scheduler:
                raise
            raise LabError(
                f"A task failed on the cluster ({first_line(error)}). Check that every worker "
                "has this version of Tokenizer Lab and sees the corpora at the same paths."
            ) from error

    @contextmanager
    def _executor(self, shared: Sequence[Any]) -> Iterator[tuple[Executor, int, Sequence[Any]]]:
        with ExitStack() as stack:
            if self.scheduler:
                client = stack.enter_context(_connect(self.scheduler))
                threads = sum(client.nthreads().values())
                handles = [client.scatter([value], broadcast=True)[0] for value in shared]
                yield client.get_executor(pure=False), threads, handles
            else:
                threads = min(os.cpu_count() or 1, self.most_threads)
                yield stack.enter_context(Threads(threads)), threads, shared


class Threads(ThreadPoolExecutor):
    """Threads whose tasks are cancelled along with the job that submitted them."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> "Future[T]":
        with progress.muted():
            return super().submit(contextvars.copy_context().run, partial(fn, *args, **kwargs))


class Allowance:
    """Bounds how much of something all threads use at once. A lone thread may exceed the bound."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._used = 0
        self._changed = threading.Condition()

    @contextmanager
    def taking(self, amount: int) -> Iterator[None]:
        with self._changed:
            while self._used and self._used + amount > self.most:
                self._changed.wait(0.05)
                progress.stop_if_cancelled()
            self._used += amount
        try:
            yield
        finally:
            with self._changed:
                self._used -= amount
                self._changed.notify_all()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise LabError(
            '--scheduler needs the cluster extra: run pip install ".[cluster]" in a clone.'
        ) from None
    client = None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except (OSError, ValueError):
        if client:
            client.close()
            raise LabError(
                f'No worker has joined {address}. Run "dask worker {address}".'
            ) from None
        raise LabError(
            f'No Dask scheduler answers at {address}. Check the address that "dask scheduler" '
            "prints, or leave out --scheduler to work on this machine."
        ) from None
    return client
