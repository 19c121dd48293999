"""How kernels are compiled."""

from typing import Any

from numba import njit
from numba.core import entrypoints

# Loads other packages' Numba extensions now. If that is left to a kernel's first call, it breaks
# any other thread that is compiling.
entrypoints.init_all()


def kernel(function: Any) -> Any:
    """Compiles a function to run without the GIL, and caches it if a folder can be written."""
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # Neither the installation nor the home folder can be written.
        return njit(nogil=True)(function)
