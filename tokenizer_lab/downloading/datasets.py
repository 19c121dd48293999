"""Training text from datasets on the Hugging Face Hub: which files, and a sample of each."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO

from tokenizer_lab import limits
from tokenizer_lab.downloading import ntrex
from tokenizer_lab.downloading.dataset_file import DatasetFile, HubFile
from tokenizer_lab.errors import LabError, listing, unknown_name
from tokenizer_lab.reading import files
from tokenizer_lab.reading.corpus_model import Kind, Notes, Passage
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.ready_corpora import tidy_name
from tokenizer_lab.reading.records import even_ranges, interleaved
from tokenizer_lab.runtime import lazy, progress

MEGABYTES = 20
# The subsets that FineWeb 2's makers list as mostly Bible text, and the percentage of that.
BIBLE = {"ewe": 89, "bem": 84, "nso": 67, "tah": 60, "tsn": 58, "ven": 52}


@dataclass(frozen=True)
class Dataset:
    name: str
    file: DatasetFile
    about: str
    text_columns: tuple[str, ...] = ()
    kind: Kind = "language"
    in_ntrex: bool = False  # Whether NTREX has a language of the same name.
    asks_for_columns: bool = False  # The user chose the columns, and may fetch others later.
    bible_percent: int = 0  # Set only where most of the text is from the Bible.
    is_fineweb: bool = False
    full_size: str | None = None  # Of the text in all of the dataset's files, where that is known.

    @property
    def origin(self) -> str:
        """Where its text is from, which also tells whether two fetches are of the same."""
        columns = f", from {listing(self.text_columns)}" if self.asks_for_columns else ""
        return f"{self.file}{columns}. {self.about}"


CODE = Dataset(
    "Code",
    DatasetFile("codeparrot/github-code-clean", "data/train-00000-of-00880.parquet"),
    "GitHub Code, cleaned by CodeParrot. Each file is under its own licence.",
    ("code",),
    "code",
)


def fineweb_languages() -> list[str]:
    return [name for name, language in ntrex.languages().items() if language.subset]


def fineweb(language: str) -> Dataset:
    """A language's dataset, by English name, by code, or by a subset's name like "hat_Latn"."""
    wanted = language.strip().lower()
    languages = fineweb_languages()
    for known in map(ntrex.languages().__getitem__, languages):
        if known.is_called(wanted):
            dataset = _fineweb(known.name, known.subset)
            return replace(dataset, in_ntrex=True, full_size=known.fineweb_size or None)
    if not (match := re.fullmatch(r"([a-z]{3})[_-]([a-z]{4})", wanted)):
        unknown = unknown_name("FineWeb language", language, languages)
        raise LabError(f"{unknown} For any other language, give its subset's name, like hat_Latn.")
    subset = f"{match[1]}_{match[2].title()}"
    return _fineweb(subset, subset)


def at(address: str, text_columns: tuple[str, ...] = ()) -> Dataset:
    file = DatasetFile.at(address)
    if files.is_archive(file.path):
        raise LabError(
            f"{file} is an archive, which can't be read in part. Download it, and add it."
        )
    name = tidy_name(file.dataset.partition("/")[2])
    about = "Its licence is on the dataset's page."
    return Dataset(name, file, about, text_columns, asks_for_columns=bool(text_columns))


def download(source: Dataset, text_bytes: int, into: IO[bytes], notes: Notes) -> int:
    """Writes a sample of the file's documents as JSON Lines, and returns the bytes of its text."""
    size = 0
    passages = _sample(source, text_bytes, notes)
    progress.report(0, f"Downloading {source.name}")
    for text in _documents(passages, min(text_bytes // 16, limits.MB)):
        into.write(json.dumps({"text": text.decode()}, ensure_ascii=False).encode() + b"\n")
        size += len(text)
        progress.report(size / text_bytes, f"Downloading {source.name}")
        if size >= text_bytes:
            break
    if not size:
        raise LabError(f"{source.file} holds no text. Choose another file.")
    return size


def full_size(source: Dataset) -> str | None:
    """A FineWeb language's published size, or else the size of its file's text, from the index.

    The languages that NTREX lacks are small, and nearly all have just that one file.
    """
    if source.full_size or not source.is_fineweb:
        return source.full_size
    index = lazy.parquet.read_metadata(HubFile(source.file))
    groups = map(index.row_group, range(index.num_row_groups))
    columns = (group.column(n) for group in groups for n in range(group.num_columns))
    text = [each.total_uncompressed_size for each in columns if each.path_in_schema == "text"]
    return limits.readable_size(sum(text))


def _sample(source: Dataset, text_bytes: int, notes: Notes) -> Iterator[Passage]:
    """All of a file's passages: from several places in turns, where its format allows that."""
    # The places are few, because each downloads a Parquet page that is only half used.
    places = min(max(text_bytes // (2 * limits.MB), 4), 32)
    look_ahead = min(text_bytes // 2, limits.MB)
    reading = Reading(text_columns=source.text_columns, look_ahead=look_ahead, places=places)
    remote = HubFile(source.file)
    name = source.file.path
    lone_file = files.FolderProfile()
    members = files.members(files.buffered(remote), name, lone_file, notes)
    whole = chain.from_iterable(reading.passages(member, notes) for member in members)
    first = list(islice(whole, 1))
    if files.is_packed(name) or not (settled := reading.for_parts(notes)):
        yield from chain(first, whole)
        return
    step = min(text_bytes // places + 1, limits.MB)
    stream = io.BufferedReader(remote, 64 * 1024)
    notes.skipped_records.clear()
    for block in interleaved(even_ranges(remote.size // step + 1, places)):
        stream.seek(block * step)
        bytes_left = step - len(stream.readline(limits.LINE_BYTES) if block else b"")
        lines = b""
        if bytes_left >= 0:  # The lines that start in this block, the last one to its end.
            lines = stream.read(bytes_left) + stream.readline(limits.LINE_BYTES)
        label = f"{name} (from byte {block * step:,})"
        part = files.Member(label, files.in_memory(lines), lone_file)
        yield from settled.passages(part, notes)


def _fineweb(name: str, subset: str) -> Dataset:
    file = DatasetFile("HuggingFaceFW/fineweb-2", f"data/{subset}/train/000_00000.parquet")
    title = "FineWeb 2"
    if subset == "eng_Latn":
        file = DatasetFile("HuggingFaceFW/fineweb", "sample/10BT/000_00000.parquet")
        title = "FineWeb"
    about = f"{title}, by Hugging Face, from Common Crawl. Licence: ODC-By 1.0."
    bible = BIBLE.get(subset[:3], 0)
    return Dataset(name, file, about, ("text",), bible_percent=bible, is_fineweb=True)


def _documents(passages: Iterator[Passage], most_bytes: int) -> Iterator[bytes]:
    """Passages that follow each other, put together again up to about `most_bytes`."""
    document = b""
    for passage in passages:
        if document and (not passage.continues or len(document) >= most_bytes):
            yield document
            document = b""
        document += passage.text
    if document:
        yield document
