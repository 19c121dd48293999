"""Corpora that are ready to use, and corpora named by their paths."""

import platform
import re
import sysconfig
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from tokenizer_lab.errors import LabError, numbered
from tokenizer_lab.reading import files
from tokenizer_lab.reading.corpus_model import NAME_CHARACTERS, NOT_LANGUAGES, Corpus, Kind, Notes
from tokenizer_lab.reading.formats import BY_ENDING
from tokenizer_lab.reading.parallel import is_english, parallel_path
from tokenizer_lab.reading.shards import languages_in
from tokenizer_lab.runtime.atomic import real_path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the dashboard inside the package; a checkout holds it beside.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
_BESIDE_A_SET = re.compile(r"(?i)\.|(readme|licen[cs]e|document_ids|metadata)([._-]|$)")
_ALIGNMENTS = (".ids", ".xml", ".scores")  # OPUS puts these beside its two languages.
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
    return [replace(c, id=c.name, encoding="utf-8", credit=SAMPLE_CREDIT) for c in corpora]


def lacking_pivots(corpora: Sequence[Corpus]) -> list[Corpus]:
    """The English sample, if it was replaced or removed. The other samples' premiums need it."""
    parallel_samples = [each for each in corpora if each.parallel and each.credit == SAMPLE_CREDIT]
    if not parallel_samples or any(map(is_english, parallel_samples)):
        return []
    english = next(filter(is_english, samples()))
    name = "English (sample)"
    return [replace(english, name=name, id=f"English #{name}", enabled=False)]


def standard_library_files() -> list[Path]:
    """This Python's top-level modules: about 4 MB of real code, without its tests."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("[!_]*.py"))
    if not modules:
        raise LabError(
            "This Python has no source for its standard library. Add a code repository instead."
        )
    return modules


def parallel_set(folder: Path) -> list[Corpus]:
    """A corpus for each of the folder's .txt files, or where it has none, its other files."""
    if not folder.is_dir():
        raise LabError(
            f"There is no folder at {folder}. A parallel set is a folder with one file for each "
            "language."
        )
    paths = [p for p in sorted(folder.iterdir()) if not is_set_metadata(p.name) and p.is_file()]
    paths = [path for path in paths if path.suffix.lower() == ".txt"] or paths
    if not paths:
        raise LabError(
            f"{folder} holds no .txt files or other text. A parallel set has one file for each "
            "language."
        )
    names = default_names([path.name for path in paths])
    label = real_path(folder).name or "set"
    return [Corpus(name, path, parallel=label) for name, path in zip(names, paths, strict=True)]


def is_set_metadata(file_name: str) -> bool:
    """Whether a file only describes a parallel set, and is none of its languages."""
    ending = files.suffix(files.unpacked_name(file_name))
    return bool(_BESIDE_A_SET.match(file_name)) or ending in _ALIGNMENTS


def only_scored(corpus: Corpus) -> Corpus:
    """The corpus with all of its text, or its held-out file, scored and none trained on."""
    if corpus.held_out and corpus.path:  # The reading options go with the text that they were for.
        corpus = replace(
            corpus, encoding=None, text_column=None, language_column=None, language=None
        )
    return replace(corpus, path=None, held_out=corpus.held_out or corpus.path, added=())


def by_language(corpus: Corpus, column: str, taken: Iterable[str] = ()) -> list[Corpus]:
    """One corpus for each value of a language column. For values like "unknown" it is off."""
    assert corpus.path
    split = replace(corpus, language_column=column, language="")
    values = languages_in(corpus.path, split)
    if NOT_LANGUAGES.issuperset(values):
        raise LabError(
            f'{corpus.path.name} has no text with a language in the column "{column}".'
            " Choose another column."
        )
    named = [
        replace(split, name=tidy_name(value), language=value, enabled=value not in NOT_LANGUAGES)
        for value in values
    ]
    return with_unique_names(sorted(named, key=lambda each: not each.enabled), taken, corpus.name)


def default_name(file_name: str) -> str:
    return tidy_name(files.stem(files.printable_name(file_name)))


def default_names(file_names: Sequence[str]) -> list[str]:
    """["news.en", "news.hi"] -> ["en", "hi"]: where stems are equal, the ending is the language."""
    stems = list(map(default_name, file_names))
    full_names = list(map(files.unpacked_name, file_names))
    uses = Counter(map(str.casefold, stems))
    names = [
        tidy_name(name.rpartition(".")[2])
        if uses[stem.casefold()] > 1 and files.suffix(name) not in ("", ".txt", *BY_ENDING)
        else stem
        for stem, name in zip(stems, full_names, strict=True)
    ]
    uses = Counter(map(str.casefold, names))
    return [
        tidy_name(files.printable_name(full))
        if name != stem and uses[name.casefold()] > 1
        else name
        for name, stem, full in zip(names, stems, full_names, strict=True)
    ]


def with_unique_names(corpora: Sequence[Corpus], taken: Iterable[str], source: str) -> list[Corpus]:
    """The corpora under names that are free: "en" becomes "en (source)" where it is taken."""
    used = {name.casefold() for name in taken}
    named = []
    for corpus in corpora:
        sources = chain([source[:22]], (f"{source[:22]} {number}" for number in count(2)))
        longer_names = (f"{corpus.name[:30]} ({each})" for each in sources)
        choices = chain([corpus.name], longer_names)
        name = next(each for each in choices if each.casefold() not in used)
        used.add(name.casefold())
        named.append(replace(corpus, name=name))
    return named


def unused_label(label: str, corpora: Iterable[Corpus]) -> str:
    """A label that no parallel set has yet, so that a new set joins none that is there."""
    return numbered(label, (corpus.parallel for corpus in corpora if corpus.parallel))


def in_their_own_set(corpora: Sequence[Corpus], known: Collection[Corpus]) -> list[Corpus]:
    """The corpora, labelled as the known parallel set in their folder, or else as a new set."""

    def label(corpus: Corpus) -> str | None:
        if not corpus.parallel:
            return None
        folder = parallel_path(corpus).parent
        same = (c.parallel for c in known if c.parallel and parallel_path(c).parent == folder)
        return next(same, None) or unused_label(corpus.parallel, known)

    return [replace(corpus, parallel=label(corpus)) for corpus in corpora]


def guess_kind(path: Path, *, by_column: bool = False) -> Kind:
    folder = files.FolderProfile.of([each or path.name for each in files.walk(path, Notes())])
    is_code = folder.repository and not (by_column and folder.is_tables)
    is_code = is_code or "code" in path.name.lower().split(".")
    return "code" if is_code else "language"


def tidy_name(name: str) -> str:
    printable = "".join(character if character >= " " else " " for character in name)
    return printable.strip()[:NAME_CHARACTERS].strip() or "Corpus"
