"""Libraries that are imported on first use, as in `lazy.pandas.DataFrame`.

Each takes 25 ms or more to load (pandas about 400), and a command whose results are cached needs
none of them.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import chardet, filelock, huggingface_hub, jinja2, pandas, pooch, pyarrow, pydantic, regex
    import langcodes, nbformat, polib, requests, sentencepiece, tokenizers, tomlkit, transformers
    from pyarrow import parquet
    from pygments import lexers
    from sentencepiece import sentencepiece_model_pb2
    from warcio import archiveiterator

_PACKAGES = {
    "archiveiterator": "warcio.",
    "parquet": "pyarrow.",
    "lexers": "pygments.",
    "sentencepiece_model_pb2": "sentencepiece.",
}


def __getattr__(name: str) -> ModuleType:
    if name.startswith("_"):
        raise AttributeError(name)
    return importlib.import_module(_PACKAGES.get(name, "") + name)
