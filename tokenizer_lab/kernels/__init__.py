"""The compiled loops over arrays, imported on first use, as in `kernels.merging.learn`.

Numba takes about 400 ms to load, and a command whose results are cached needs none of it.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizer_lab.kernels import distinct, matching, merging, scanner

__all__ = ["distinct", "matching", "merging", "scanner"]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(name)
    return importlib.import_module(f"{__name__}.{name}")
