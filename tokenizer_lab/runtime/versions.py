"""This package's version, and those of the libraries that a result can depend on."""

import sys
from importlib import metadata

__version__ = "3.0.0"
LIBRARIES = ("tokenizers", "sentencepiece", "regex", "numpy", "chardet", "pygments")
# These read corpora and models' folders. An export does not name them, but the cache needs them.
READERS = ["transformers", "protobuf", "jinja2", "safetensors", "huggingface-hub", "langcodes"]
READERS += ["pyarrow", "python-calamine", "nbformat", "warcio", "pandas", "numba", "pydantic"]
READERS += ["kreuzberg", "polib", "chardet", "llvmlite"]


def versions() -> dict[str, str]:
    return {"tokenizer-lab": __version__} | {name: metadata.version(name) for name in LIBRARIES}


def all_versions() -> dict[str, str]:
    """Also Python's own, which holds the Unicode tables and most of the readers."""
    return versions() | {name: metadata.version(name) for name in READERS} | {"python": sys.version}
