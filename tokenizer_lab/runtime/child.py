"""Runs a library in a process of its own, which can be stopped and gives its memory back."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

POLL_SECONDS = 0.1
_BOUND_MEMORY = """
import contextlib
with contextlib.suppress(ImportError, ValueError):  # Windows and macOS have no such bound.
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (%d, resource.getrlimit(resource.RLIMIT_AS)[1]))
"""


class Ending(NamedTuple):
    output: bytes | None  # None if it failed.
    log: str

    @property
    def reason(self) -> str:
        """The last line of the log, or "it was stopped", since a killed process logs nothing."""
        return ["it was stopped", *self.log.splitlines()][-1]


def run(
    script: str, request: bytes, watch: Callable[[str], None], memory_bytes: int | None = None
) -> Ending:
    """Runs `script` with `request` as its stdin. `watch` gets its stderr so far, and can raise."""
    if memory_bytes:
        script = _BOUND_MEMORY % memory_bytes + script
    with tempfile.TemporaryDirectory() as folder:
        source, output, log = (Path(folder, name) for name in ("source", "output", "log"))
        source.write_bytes(request)
        with (
            source.open("rb") as stdin,
            output.open("wb") as stdout,
            log.open("wb") as stderr,
            subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-c", script],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            ) as process,
        ):
            try:
                while process.returncode is None:
                    watch(log.read_text("utf-8", "replace"))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(POLL_SECONDS)
            finally:
                process.kill()
        result = None if process.returncode else output.read_bytes()
        return Ending(result, log.read_text("utf-8", "replace"))
