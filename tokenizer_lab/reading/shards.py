"""A corpus as shards: pieces that are read, cached and sent to workers one by one."""

import io
import mmap
import os
import re
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, name_key
from tokenizer_lab.reading import files
from tokenizer_lab.reading.corpus_model import Corpus, Notes, Passage
from tokenizer_lab.reading.extracting import Purpose, Reading
from tokenizer_lab.reading.files import FolderProfile, Member
from tokenizer_lab.reading.formats import BY_ENDING, JSON_LINES
from tokenizer_lab.runtime import lazy

SHARD_BYTES = 16 * limits.MB
SHARD_FILES = 2000
SMALL_FILE_BYTES = 8 * 1024  # Below this, opening a stream takes longer than counting the text.
_ONE_AT_A_TIME = threading.Lock()  # Threads that open small files mostly pass the GIL around.
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")


class Readable(Protocol):
    def read(self, notes: Notes) -> Iterator[Passage]: ...


class Stamp(NamedTuple):
    relative: str  # Empty for a corpus that is one file.
    size: int
    changed: int


@dataclass(frozen=True)
class Shard:
    """Whole files, or a byte range of one. It changes when any of its files does."""

    root: Path
    stamps: tuple[Stamp, ...]
    folder: FolderProfile
    reading: Reading
    byte_range: tuple[int, int] | None = None

    def read(self, notes: Notes) -> Generator[Passage, None, None]:
        with _ONE_AT_A_TIME:
            small = self._small_files()
        for stamp in self.stamps:
            name = files.printable_name(stamp.relative or self.root.name)
            if (data := small.get(stamp)) is not None:
                yield from self.reading.of_small_file(name, data, self.folder, notes)
                continue
            path = self.root / stamp.relative
            with files.explaining_damage(name), path.open("rb") as file:
                if self.byte_range:
                    yield from self._read_range(path, name, *self.byte_range, notes)
                else:
                    for member in files.members(file, name, self.folder, notes):
                        yield from self.reading.passages(member, notes)
                if (path.stat().st_size, path.stat().st_mtime_ns) != (stamp.size, stamp.changed):
                    raise LabError(f"{name} changed while it was being read. Try again.")

    def _small_files(self) -> dict[Stamp, bytes]:
        """The bytes of the shard's small files if all are UTF-8, as they nearly always are."""
        contents = {}
        root = str(self.root)
        if self.folder.files < files.MANY_FILES or self.reading.encoding not in (None, "utf-8"):
            return {}
        with files.explaining_damage(self.root.name):
            for stamp in self.stamps:
                if stamp.size < SMALL_FILE_BYTES and not files.is_packed(stamp.relative):
                    with io.FileIO(f"{root}/{stamp.relative}") as file:
                        data = file.read(SMALL_FILE_BYTES)
                    # A file that has changed is left to `read`, which reports the change.
                    if len(data) == stamp.size and not _CONTROL_BYTE.search(data):
                        contents[stamp] = data
        with suppress(UnicodeDecodeError):
            b"\n".join(contents.values()).decode()
            return contents
        return {}

    def _read_range(
        self, path: Path, name: str, start: int, end: int, notes: Notes
    ) -> Iterator[Passage]:
        whole = replace(self, byte_range=None)
        notes_on_start = Notes()
        with closing(whole.read(notes_on_start)) as head:
            next(head, None)  # The start of the file decides how every range is read.
        if not (settled := self.reading.for_parts(notes_on_start)):
            if start == 0:  # The first range reads the whole file, and the others nothing.
                yield from whole.read(notes)
            return
        start = _line_start(path, start)
        end = _line_start(path, end)
        range_notes = Notes()
        with lazy.pyarrow.OSFile(str(path)) as file:
            label = name if start == 0 else f"{name} (counting from byte {start:,})"
            stream = files.buffered(file.get_stream(start, end - start))
            yield from settled.passages(Member(label, stream, FolderProfile()), range_notes)
        counted = ("skipped_records", "replaced_characters", "languages", "language_bytes")
        # Only the first range reports the file's format and columns, so that they count once.
        file_notes = notes_on_start if start == 0 else Notes()
        notes.update(replace(file_notes, **{name: getattr(range_notes, name) for name in counted}))


@dataclass(frozen=True)
class AddedShard:
    """A shard of added text, whose own language column picks its records."""

    shard: Shard
    picked: str | None
    corpus_language: str | None

    def read(self, notes: Notes) -> Iterator[Passage]:
        for passage in self.shard.read(notes):
            if language_key(passage.language) == language_key(self.picked):
                yield passage._replace(language=self.corpus_language)


def plan_added(corpus: Corpus, notes: Notes) -> list[AddedShard]:
    return [
        AddedShard(shard, text.language, corpus.language)
        for text in corpus.added
        for shard in plan(Path(text.path), corpus.with_text(text), notes)
    ]


def plan(path: Path, corpus: Corpus, notes: Notes, purpose: Purpose = Purpose.TEXT) -> list[Shard]:
    """The shards of the file or folder at `path`, found without opening any file."""
    relative_paths = files.walk(path, notes)
    root = path.absolute()
    folder = FolderProfile.of([relative or path.name for relative in relative_paths])
    empty = Shard(root, (), folder, Reading.of(corpus, purpose))
    shards: list[Shard] = []
    group: list[Stamp] = []
    group_bytes = 0
    for relative in relative_paths:
        status = os.stat(f"{root}/{relative}".removesuffix("/"))  # noqa: PTH116
        name = relative or path.name
        stamp = Stamp(relative, status.st_size, status.st_mtime_ns)
        if stamp.size > 2 * SHARD_BYTES and _is_read_by_range(name):
            ranges = [(start, start + SHARD_BYTES) for start in range(0, stamp.size, SHARD_BYTES)]
            shards += [replace(empty, stamps=(stamp,), byte_range=span) for span in ranges]
            continue
        group.append(stamp)
        group_bytes += stamp.size
        if group_bytes >= SHARD_BYTES or len(group) == SHARD_FILES:
            shards.append(replace(empty, stamps=tuple(group)))
            group = []
            group_bytes = 0
    if group:
        shards.append(replace(empty, stamps=tuple(group)))
    return shards


def _is_read_by_range(name: str) -> bool:
    return not files.is_packed(name) and BY_ENDING.get(files.suffix(name)) in (None, JSON_LINES)


def language_key(language: str | None) -> str | None:
    """In a language column, "en" and "EN" are one language."""
    return language and name_key(language)


def read_whole(shards: Sequence[Readable], language: str | None, notes: Notes) -> list[Passage]:
    """Every passage at once, for text that is scored in full or aligned line by line."""
    kept = []
    size = 0
    for passage in chain.from_iterable(shard.read(notes) for shard in shards):
        if language_key(passage.language) == language_key(language):
            kept.append(passage)
            size += len(passage.text)
        if size > limits.IN_MEMORY_BYTES:
            raise LabError(
                "The text is over the limit of "
                f"{limits.readable_size(limits.IN_MEMORY_BYTES)}. That limit applies to held-out "
                "files, parallel sets and other text that is scored in full. Use a part of the "
                "text: a few megabytes are enough for precise scores."
            )
    return kept


def languages_in(path: Path, corpus: Corpus) -> list[str]:
    """The values of the corpus's language column, each as it is first spelled."""
    spellings: dict[str | None, str] = {}
    for shard in plan(path, corpus, Notes()):
        for passage in shard.read(Notes()):
            if passage.language is None:
                raise LabError(
                    f"{path.name} holds text that is not in a table or in records, so no column "
                    "gives its language. Add that text without a language column."
                )
            spellings.setdefault(language_key(passage.language), passage.language)
            if len(spellings) > limits.CORPORA:
                raise LabError(
                    f'The column "{corpus.language_column}" has more values than the limit of '
                    f"{limits.CORPORA} corpora. Choose the column that names each row's language."
                )
    return sorted(spellings.values())


def _line_start(path: Path, position: int) -> int:
    """The first start of a line from `position` on: an unindented one, if one is near."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not position or position >= len(data):
            return min(position, len(data))
        match = re.search(rb"[^\s]\r?\n(?=\S)", data[position : position + limits.MB])
        return position + match.end() if match else data.find(b"\n", position) + 1 or len(data)
