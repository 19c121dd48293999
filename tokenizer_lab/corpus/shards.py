"""A corpus as shards: pieces that are read, cached and sent to workers one by one."""

import mmap
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from tokenizer_lab import lazy, limits
from tokenizer_lab.corpus import files, passages, records
from tokenizer_lab.corpus.decoding import Binary, encoding_of, opened_as_text
from tokenizer_lab.corpus.files import FolderProfile, Member
from tokenizer_lab.corpus.model import Corpus, Notes, Passage
from tokenizer_lab.errors import LabError, folded

SHARD_BYTES = 16 * limits.MB
SHARD_FILES = 2000
_NOT_BY_RANGE = {".json", ".csv", ".tsv", ".parquet", ".zip", ".tar", ".tgz", *files.COMPRESSED}
_SETTINGS_FORMATS = (".json", ".csv", ".tsv")  # In a repository these are source files too.


class Readable(Protocol):
    def read(self, notes: Notes) -> Iterator[Passage]: ...


@dataclass(frozen=True)
class Shard:
    """Whole files, or a byte range of one. It changes when any of its files does."""

    root: Path
    stamps: tuple[tuple[str, int, int], ...]  # Relative path, size and time of change.
    folder: FolderProfile
    encoding: str | None = None
    text_column: str | None = None
    language_column: str | None = None
    byte_range: tuple[int, int] | None = None

    def read(self, notes: Notes) -> Generator[Passage, None, None]:
        for relative, size, changed in self.stamps:
            path = self.root / relative
            name = files.shown(relative or path.name)
            with files.explaining_damage(name), path.open("rb") as stream:
                if self.byte_range:
                    yield from self._read_range(path, name, *self.byte_range, notes)
                else:
                    for member in files.members(stream, name, self.folder, notes):
                        yield from self.read_member(member, notes)
                if (path.stat().st_size, path.stat().st_mtime_ns) != (size, changed):
                    raise LabError(f"{name} changed while it was being read. Try again.")

    def read_member(self, member: Member, notes: Notes) -> Iterator[Passage]:
        try:
            with files.explaining_damage(member.name):
                yield from self._passages(member, notes)
        except Binary:
            if member.folder.files == 1:
                raise
            notes.skipped[member.name] = "binary"

    def _passages(self, member: Member, notes: Notes) -> Iterator[Passage]:
        if member.format == ".parquet":
            yield from self._from_records(records.read_parquet(member), member.name, notes)
            return
        encoding = encoding_of(member, self.encoding)
        notes.update(Notes(encodings={encoding: 1}))
        reader = records.TEXT_READERS.get(member.format)
        with opened_as_text(member, encoding) as text:
            if reader and not (member.folder.repository and member.format in _SETTINGS_FORMATS):
                yield from self._from_records(reader(text, member.name), member.name, notes)
                return
            chunks = iter(lambda: text.read(limits.MB).encode(), b"")
            first = next(chunks, b"")
            many = member.folder.files >= files.MANY_FILES
            if many and len(first) <= passages.WHOLE_DOCUMENT_BYTES:
                yield from [Passage.of(first)] if first.strip() else []
            elif first.strip() or len(first) >= limits.MB:
                yield from passages.from_stream(chain([first], chunks), member.name)

    def _from_records(
        self, rows: Iterator[records.Record], name: str, notes: Notes
    ) -> Iterator[Passage]:
        sample = list(islice(rows, records.SAMPLE_RECORDS))
        if not sample:
            return
        columns = dict.fromkeys(chain.from_iterable(sample), 1)
        by = self.language_column and records.find_column(self.language_column, columns, name)
        if self.text_column:
            column = records.find_column(self.text_column, columns, name)
        else:
            others = [{key: text for key, text in row.items() if key != by} for row in sample]
            column = records.evident_text_column(others, name)
        notes.update(Notes(text_columns={column: 1}, columns=columns))
        for row in chain(sample, rows):
            text = row.get(column, "").replace("\r\n", "\n").replace("\r", "\n")
            if text.strip():
                # A record ends its line, so text counts the same in records as in a text file.
                data = (text if text.endswith("\n") else text + "\n").encode("utf-8", "replace")
                language = (row.get(by, "").strip() or "(none)") if by else None
                yield from passages.from_document(data, name, language)

    def _read_range(
        self, path: Path, name: str, start: int, end: int, notes: Notes
    ) -> Iterator[Passage]:
        whole, found = replace(self, byte_range=None), Notes()
        with closing(whole.read(found)) as head:
            next(head, None)  # The start of the file decides how every range is read.
        encoding = next(iter(found.encodings), None)
        if not encoding or encoding.startswith(("utf-16", "utf-32")):  # Lines can't be found.
            yield from whole.read(notes) if start == 0 else ()
            return
        settled = replace(
            whole, encoding=encoding, text_column=next(iter(found.text_columns), None)
        )
        start, end = _line_start(path, start), _line_start(path, end)
        with lazy.pyarrow.OSFile(str(path)) as file:
            label = name if start == 0 else f"{name} (counting from byte {start:,})"
            stream = files.buffered(file.get_stream(start, end - start))
            member = Member(label, stream, FolderProfile(), files.suffix(name))
            yield from settled.read_member(member, notes if start == 0 else Notes())


def plan(path: Path, corpus: Corpus, notes: Notes) -> list[Shard]:
    """The shards of the file or folder at `path`, found without opening any file."""
    found = files.walk(path, notes)
    folder = FolderProfile.of([file.name for file in found])
    empty = Shard(
        path.absolute(), (), folder, corpus.encoding, corpus.text_column, corpus.language_column
    )
    shards: list[Shard] = []
    group: list[tuple[str, int, int]] = []
    group_bytes = 0
    for file in found:
        status = file.stat()
        size = status.st_size
        stamp = (
            "" if file == path else file.relative_to(path).as_posix(),
            size,
            status.st_mtime_ns,
        )
        if size > 2 * SHARD_BYTES and files.suffix(file.name) not in _NOT_BY_RANGE:
            ranges = [(start, start + SHARD_BYTES) for start in range(0, size, SHARD_BYTES)]
            shards += [replace(empty, stamps=(stamp,), byte_range=span) for span in ranges]
            continue
        group.append(stamp)
        group_bytes += size
        if group_bytes >= SHARD_BYTES or len(group) == SHARD_FILES:
            shards.append(replace(empty, stamps=tuple(group)))
            group, group_bytes = [], 0
    return shards + ([replace(empty, stamps=tuple(group))] if group else [])


def language_key(language: str | None) -> str | None:
    """In a language column, "en" and "EN" are one language."""
    return language and folded(language)


def read_whole(shards: Sequence[Readable], language: str | None, notes: Notes) -> list[Passage]:
    """Every passage at once, for text that is scored in full or aligned line by line."""
    kept, size = [], 0
    for passage in chain.from_iterable(shard.read(notes) for shard in shards):
        if language_key(passage.language) == language_key(language):
            kept.append(passage)
            size += len(passage.text)
        if size > limits.IN_MEMORY_BYTES:
            raise LabError(
                "The text is over the limit of "
                f"{limits.readable_size(limits.IN_MEMORY_BYTES)} for text that is scored in "
                "full or is parallel. Use a part of it: a few megabytes give tight intervals."
            )
    return kept


def languages_in(path: Path, corpus: Corpus) -> list[str]:
    """The values of the corpus's language column, each as it is first spelled."""
    found: dict[str | None, str] = {}
    for shard in plan(path, corpus, Notes()):
        for passage in shard.read(Notes()):
            if passage.language is None:
                raise LabError(f"{path.name} is not all tables or records, so it has no columns.")
            found.setdefault(language_key(passage.language), passage.language)
            if len(found) > limits.CORPORA:
                raise LabError(
                    f'The column "{corpus.language_column}" has more values than the limit of '
                    f"{limits.CORPORA} corpora. Choose the column that names each row's language."
                )
    return sorted(found.values())


def _line_start(path: Path, position: int) -> int:
    """The first start of a line from `position` on: an unindented one, if one is near."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not position or position >= len(data):
            return min(position, len(data))
        match = re.search(rb"[^\s]\r?\n(?=\S)", data[position : position + limits.MB])
        return position + match.end() if match else data.find(b"\n", position) + 1 or len(data)
