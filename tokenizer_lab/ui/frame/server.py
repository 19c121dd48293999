"""Starts the server, bounds its memory and compiles the kernels."""

import ctypes
import os
import platform
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics.warming import warm_up
from tokenizer_lab.reading.ready_corpora import DASHBOARD
from tokenizer_lab.runtime.background import Job
from tokenizer_lab.training.trainer import WORDS_IN_TRAINING
from tokenizer_lab.ui.frame.access import Access

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_has_access = threading.Event()  # Whether `Access` stands in front of the pages.


def serve(
    host: str, port: int, hosts: Sequence[str], base_path: str, token: str | None, link: str
) -> None:
    """Serves the dashboard under the names in `hosts`, and opens `link` in a browser if it can."""

    @asynccontextmanager
    async def opening(_: object) -> AsyncIterator[None]:
        if not st.get_option("server.headless"):
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        yield

    names = [name.lower() for name in hosts if "*" not in name]
    script = DASHBOARD / "app.py"
    sys.argv = [str(script)]  # Streamlit reads the config beside this script.
    _has_access.set()
    config = {"address": host, "port": port, "allowedHosts": list(hosts), "baseUrlPath": base_path}
    config["corsAllowedOrigins"] = [f"{s}://{name}" for name in names for s in ("http", "https")]
    guard = Middleware(Access, token=token, hosts=names, base_path=base_path)
    app = st.App(script, middleware=[guard], lifespan=opening)
    app.run(config={f"server.{name}": value for name, value in config.items()})


def check_access() -> None:
    """Refuses to show anything if a plain `streamlit run`, with no token, is on the network."""
    if not _has_access.is_set() and st.get_option("server.address") not in (None, *LOCAL_HOSTS):
        raise LabError("To serve the lab on a network, start it with the tokenizer-lab command.")


@st.cache_resource(show_spinner=False)
def start_up() -> Job:
    """Bounds the server's memory, and returns the job that loads or compiles the kernels."""
    bound_memory()
    return Job(None, warm_up)


def bound_memory() -> None:
    WORDS_IN_TRAINING.most = limits.TRAINING_TABLE_BYTES + 8 * limits.MB
    # `tokenizers` keeps a cache for each tokenizer in each thread, and its own threads never end.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    if platform.libc_ver()[0] == "glibc":
        # By default glibc keeps what each job's thread has freed, which doubles the memory.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, limits.MB)
