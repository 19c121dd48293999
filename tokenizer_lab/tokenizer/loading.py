"""Other people's tokenizers, from a file, a folder or the Hugging Face Hub. No code is run."""

import functools
import json
import re
from pathlib import Path
from typing import NamedTuple

from tokenizer_lab.errors import LabError, first_line, listing
from tokenizer_lab.tokenizer import bpe_formats
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.bpe_formats import Beside
from tokenizer_lab.tokenizer.export_folder import own_files
from tokenizer_lab.tokenizer.hub import Place, check_size
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer
from tokenizer_lab.tokenizer.sentence_piece import SentencePieceTokenizer

WELL_KNOWN = {
    "GPT-2": "openai-community/gpt2",
    "XLM-R": "FacebookAI/xlm-roberta-base",
    "Multilingual BERT": "google-bert/bert-base-multilingual-cased",
}
# In the order in which they are looked for.
FILE_NAMES = ["tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"]
FILE_NAMES += ["tekken.json", "vocab.json", "tokenizer.tiktoken"]
SUFFIXES = (".json", ".model", ".spm", ".tiktoken", ".txt")


class Found(NamedTuple):
    """A tokenizer's main file by name, and the way to it and to the files beside it."""

    name: str
    beside: Beside
    folder: Path | None = None  # Unless it is on the Hub.

    def load(self) -> Tokenizer:
        name = "vocab.json" if self.name == "merges.txt" else self.name
        if (file := self.beside(name)) is None:
            raise LabError(f"{name} is missing. Give it together with its merges.txt.")
        return from_bytes(file, name, self.beside)


def load_tokenizer(source: str | Path, *, download: bool = True) -> Tokenizer:
    return find(source, download=download).load()


def find(source: str | Path, *, download: bool = True) -> Found:
    """In a file, a folder with one, or a place on the Hub."""
    path = Path(source)
    if path.is_dir():
        return _on_disk(path / _main_file(path))
    if path.is_file():
        return _on_disk(path)
    if is_path(source):
        raise LabError(f"There is no tokenizer at {source}. Check the path.")
    return on_hub(str(source), download=download)


def is_path(source: str | Path) -> bool:
    """Whether it names a file or folder, be that there or not, rather than a place on the Hub."""
    if isinstance(source, Path) or Path(source).exists() or not Place.of(source):
        return True
    return Path(source).suffix.lower() in SUFFIXES and "://" not in source and "@" not in source


def _on_disk(path: Path) -> Found:
    def beside(name: str) -> bytes | None:
        if not (other := path.with_name(name)).is_file():
            return None
        check_size(other.stat().st_size, name)
        return other.read_bytes()

    return Found(path.name, beside, path.parent)


def from_hub(source: str, *, download: bool = True) -> Tokenizer:
    return on_hub(source, download=download).load()


def on_hub(source: str, *, download: bool = True) -> Found:
    """Files already on this machine are used as they are, so nothing is asked of the Hub twice."""
    if not (place := Place.of(source)):
        raise LabError(f'"{source}" is not a model id. One looks like openai-community/gpt2.')
    is_file = place.path.suffix.lower() in SUFFIXES
    folder = place.path.parent if is_file else place.path
    beside = functools.cache(lambda name: place.read(folder / name, download=download))
    for name in [place.path.name] if is_file else FILE_NAMES:
        if beside(name) is not None:
            return Found(name, beside)
    raise LabError(
        f'"{source}" has no tokenizer.json or other tokenizer file on the Hugging Face Hub. '
        "Check the spelling, or give the address of its folder or file."
    )


def from_bytes(file: bytes, name: str, beside: Beside = lambda _: None) -> Tokenizer:
    """The content tells the format: Llama 3's `tokenizer.model` is a tiktoken file."""
    check_size(len(file), name)
    try:
        if bpe_formats.RANKS.match(file):
            tokenizer: Tokenizer = bpe_formats.from_tiktoken(file, name, beside)
        elif re.search(r"\.(model|spm)(\.\w+)?$", name.lower()) and not name.endswith(".json"):
            tokenizer = SentencePieceTokenizer(file)
        else:
            tokenizer = _from_json(file.decode(json.detect_encoding(file)), name, beside)
        tokenizer.encodings(["A first try: ሰላም 🙂"])
    except LabError:
        raise
    except Exception as error:  # `tokenizers` raises bare exceptions.
        raise LabError(
            f"{name} is damaged or is not a tokenizer ({first_line(error)}). Give a whole "
            "tokenizer.json, SentencePiece model, tiktoken file, tekken.json or vocab.json."
        ) from None
    return tokenizer


def _from_json(text: str, name: str, beside: Beside) -> Tokenizer:
    spec = json.loads(text)
    if spec and all(isinstance(value, int) for value in spec.values()):
        return bpe_formats.from_vocab_and_merges(spec, name, beside)
    return bpe_formats.from_tekken(spec) if "config" in spec else JsonTokenizer(text.encode())


def _main_file(folder: Path) -> str:
    # Our own exports hold both files for SentencePiece, and the `.model` is the original.
    original = [name for name in own_files(folder) if name == "tokenizer.model"]
    if usual := [name for name in (*original, *FILE_NAMES) if (folder / name).is_file()]:
        return usual[0]
    others = sorted(p.name for p in folder.iterdir() if p.suffix in (".model", ".spm", ".tiktoken"))
    if len(others) > 1:
        raise LabError(f"{folder} holds several tokenizers: {listing(others)}. Name one file.")
    if not others:
        raise LabError(f"{folder} holds no tokenizer.json or tokenizer.model. Check the folder.")
    return others[0]
