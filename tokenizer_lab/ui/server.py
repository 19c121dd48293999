"""What is done once for the server: its bounds on memory, and compiling the kernels."""

import ctypes
import platform

import streamlit as st

from tokenizer_lab import limits
from tokenizer_lab.metrics.warming import warm_up
from tokenizer_lab.runtime.jobs import Job
from tokenizer_lab.training import bpe

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


@st.cache_resource(show_spinner=False)
def start_up() -> Job:
    """Bounds the server's memory, and returns the job that loads or compiles the kernels."""
    bpe.WORDS_IN_TRAINING.most = limits.TRAINING_TABLE_BYTES + 8 * limits.MB
    if platform.libc_ver()[0] == "glibc":
        # Left to itself, it keeps what each job's thread has freed, which doubles the memory.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, limits.MB)
    return Job(None, warm_up)
