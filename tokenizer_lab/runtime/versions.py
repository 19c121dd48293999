"""This package's version, and those of the libraries that a result can depend on."""

from importlib import metadata

__version__ = "3.0.0"
LIBRARIES = ("tokenizers", "sentencepiece", "regex", "numpy", "chardet", "pygments")


def versions() -> dict[str, str]:
    return {"tokenizer-lab": __version__} | {name: metadata.version(name) for name in LIBRARIES}
