"""Corpora that are ready to use, and corpora named by their paths."""

import platform
import sysconfig
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenizer_lab.corpus import files
from tokenizer_lab.corpus.model import NAME_CHARACTERS, Corpus, Kind, Notes
from tokenizer_lab.corpus.shards import languages_in
from tokenizer_lab.errors import LabError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the dashboard inside the package; a checkout holds it beside.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
SAMPLE_CREDIT = "Model-written sample text."
STANDARD_LIBRARY_CREDIT = (
    f"The standard library of Python {platform.python_version()}, by the Python Software "
    "Foundation and contributors. Licence: PSF-2.0."
)


def samples() -> list[Corpus]:
    folder = DASHBOARD / "sample_corpora"
    corpora = [
        *(replace(corpus, parallel="Samples") for corpus in parallel_set(folder / "parallel")),
        Corpus("Code", folder / "Code", kind="code"),
        Corpus("Medical", folder / "Medical.txt", kind="domain"),
        Corpus("Legal", folder / "Legal.txt", kind="domain"),
    ]
    return [replace(corpus, encoding="utf-8", credit=SAMPLE_CREDIT) for corpus in corpora]


def standard_library_files() -> list[Path]:
    """This Python's top-level modules: about 4 MB of real code, without its tests."""
    found = sorted(Path(sysconfig.get_path("stdlib")).glob("[!_]*.py"))
    if not found:
        raise LabError("This Python has no source for its standard library. Add a repository.")
    return found


def parallel_set(folder: Path) -> list[Corpus]:
    if not folder.is_dir():
        raise LabError(f"There is no folder at {folder}. A parallel set is a folder of .txt files.")
    found = [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".txt"]
    found = [path for path in found if path.is_file() and not path.name.startswith(".")]
    if not found:
        raise LabError(f"{folder} holds no .txt files. A parallel set has one for each language.")
    return [Corpus(default_name(p.name), p, parallel=folder.resolve().name or "set") for p in found]


def with_parallel_folder(corpora: Sequence[Corpus], folder: Path) -> list[Corpus]:
    """The folder's files join as corpora, or as held-out text if any is named like a corpus."""
    sides = {side.name.casefold(): side for side in parallel_set(folder)}
    if not any(corpus.name.casefold() in sides for corpus in corpora):
        return [*corpora, *sides.values()]
    matched = [
        replace(corpus, held_out=side.path, parallel=side.parallel)
        if (side := sides.pop(corpus.name.casefold(), None))
        else corpus
        for corpus in corpora
    ]
    return matched + [only_scored(side) for side in sides.values()]


def only_scored(corpus: Corpus) -> Corpus:
    """The corpus with all of its text, or its held-out file, scored and none trained on."""
    if corpus.held_out:
        return corpus if not corpus.path else replace(corpus, path=None, **_NO_READING_OPTIONS)
    return replace(corpus, path=None, held_out=corpus.path)


def by_language(corpus: Corpus, column: str) -> list[Corpus]:
    """One corpus for each value of a table's language column."""
    assert corpus.path
    split = replace(corpus, language_column=column, language="")
    values = languages_in(corpus.path, split)
    if not values:
        raise LabError(f"{corpus.path.name} holds no text. Choose a file with text.")
    return [replace(split, name=_tidy(value), language=value) for value in values]


def default_name(file_name: str) -> str:
    return _tidy(files.stem(files.shown(file_name)))


def guess_kind(path: Path) -> Kind:
    names = [file.name for file in files.walk(path, Notes())]
    is_code = files.FolderProfile.of(names).repository or "code" in path.name.lower().split(".")
    return "code" if is_code else "language"


def _tidy(name: str) -> str:
    printable = "".join(character if character >= " " else " " for character in name)
    return printable.strip()[:NAME_CHARACTERS].strip() or "Corpus"


_NO_READING_OPTIONS: dict[str, Any] = dict.fromkeys(
    ("encoding", "text_column", "language_column", "language")
)
