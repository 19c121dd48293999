"""This package's version, and those of the libraries that decide what a tokenizer does."""

__version__ = "1.0.0"


def versions() -> dict[str, str]:
    from importlib.metadata import version

    return {"tokenizer-lab": __version__} | {n: version(n) for n in ("tokenizers", "sentencepiece")}
