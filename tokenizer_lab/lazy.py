"""Modules that are imported on first use, as in `lazy.pandas.DataFrame`.

Each takes 25 ms or more to load, or brings a library that does (Numba and pandas take about 400),
and a command whose results are cached needs none of them.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import chardet, filelock, huggingface_hub, jinja2, pandas, pooch, pyarrow, pydantic, regex
    import requests, sentencepiece, tokenizers, tomlkit
    from pyarrow import parquet
    from pygments import lexers

    from tokenizer_lab.analysis import adaptation, comparison
    from tokenizer_lab.corpus import distinct, scanner
    from tokenizer_lab.training import kernel
    from tokenizer_lab.views import report

_PACKAGES = {"parquet": "pyarrow.", "lexers": "pygments.", "report": "tokenizer_lab.views."}
_PACKAGES |= dict.fromkeys(("adaptation", "comparison"), "tokenizer_lab.analysis.")
_PACKAGES |= dict.fromkeys(("distinct", "scanner"), "tokenizer_lab.corpus.")
_PACKAGES |= {"kernel": "tokenizer_lab.training."}


def __getattr__(name: str) -> ModuleType:
    if name.startswith("_"):
        raise AttributeError(name)
    return importlib.import_module(_PACKAGES.get(name, "") + name)
