"""One open file -> passages. Uploads, paths and downloads all come this way."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain
from typing import TextIO

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import columnar, columns, files, json_records, passages, tables
from tokenizer_lab.reading.columnar import ARROW, PARQUET
from tokenizer_lab.reading.decoding import Binary, encoding_of, opened_as_text
from tokenizer_lab.reading.files import Member
from tokenizer_lab.reading.model import Corpus, Notes, Passage, Skip
from tokenizer_lab.reading.records import Record, TooDeep, lines_of

TEXT, JSON_LINES, JSON, CSV, TSV = "plain text", "JSON Lines", "JSON", "CSV", "TSV"
FORMATS = {".jsonl": JSON_LINES, ".ndjson": JSON_LINES, ".json": JSON, ".csv": CSV, ".tsv": TSV}
FORMATS |= {".parquet": PARQUET, ".arrow": ARROW, ".feather": ARROW}
_MAGIC = {b"PAR1\x15": PARQUET, b"ARROW1\0\0": ARROW, b"\xff\xff\xff\xff": ARROW}
_NAMED_AS_TEXT = {".txt", ".log", ".md", *files.SOURCE_SUFFIXES}
_LIST_OF_RECORDS = re.compile(r'\s*\[\s*\{\s*"')
_OPENS_AS_JSON = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*[\[{]")


class Purpose(Enum):
    TEXT = auto()
    LINES = auto()  # Aligned with other files, so a carriage return inside a line does not end it.
    TERMS = auto()


@dataclass(frozen=True)
class Reading:
    """The options for reading a file. What is not set is found out from each file."""

    encoding: str | None = None
    encoding_errors: str | None = None
    text_columns: tuple[str, ...] = ()
    language_column: str | None = None
    purpose: Purpose = Purpose.TEXT
    look_ahead: int = limits.LINE_BYTES  # Characters of records in which to seek a text column.
    format: str | None = None  # Set for a part of a file, whose start has settled all of these.

    @classmethod
    def of(cls, corpus: Corpus, purpose: Purpose = Purpose.TEXT) -> "Reading":
        options = corpus.encoding, corpus.encoding_errors, corpus.text_columns
        return cls(*options, corpus.language_column, purpose)

    def passages(self, member: Member, notes: Notes) -> Iterator[Passage]:
        if member.folder.is_saved_dataset and not files.is_dataset_part(member.name):
            notes.skipped[member.name] = "about the dataset"
            return
        try:
            with files.explaining_damage(member.name):
                for passage in self._passages(member, notes):
                    if self.encoding_errors:
                        notes.replaced_characters += passage.text.count("\ufffd".encode())
                    yield passage
        except TooDeep:
            raise LabError(
                f"{member.name} is nested deeper than the limit of {limits.NESTING} levels. "
                "Export just the text."
            ) from None
        except Binary:
            if member.folder.files == 1:
                raise
            notes.skipped[member.name] = "binary"

    def of_small_file(
        self, name: str, data: bytes, folder: files.FolderProfile, notes: Notes
    ) -> Iterable[Passage]:
        """The passages of a small UTF-8 file among many. Plain text is read without a stream."""
        suffix = files.suffix(name)
        is_usual = self.purpose is Purpose.TEXT and not folder.is_saved_dataset
        if not is_usual or suffix in FORMATS or _OPENS_AS_JSON.match(data):
            member = Member(name, files.buffered(io.BytesIO(data), len(data) + 1), folder, suffix)
            return replace(self, encoding="utf-8").passages(member, notes)
        notes.count(notes.formats, TEXT)
        notes.count(notes.encodings, "utf-8")
        text = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return [Passage.of(text)] if text.strip() else []

    def _passages(self, member: Member, notes: Notes) -> Iterator[Passage]:
        head = member.stream.peek()
        magic = (format for start, format in _MAGIC.items() if head.startswith(start))
        format = self.format or FORMATS.get(member.format) or next(magic, None)
        if format in (PARQUET, ARROW):
            notes.count(notes.formats, format)
            with columnar.opened(member, format) as table:
                yield from self._from_columnar(table, member.name, notes)
            return
        encoding = encoding_of(member, self.encoding)
        if member.folder.repository and format != JSON_LINES:  # Its settings are source too.
            format = TEXT
        format = format or _format_by_content(head, encoding, member.format)
        notes.count(notes.formats, format)
        notes.count(notes.encodings, encoding)
        is_by_line = self.purpose is Purpose.LINES and format == TEXT and b"\n" in head
        newline = "\n" if is_by_line else None
        with opened_as_text(member, encoding, self.encoding_errors, newline) as text:
            if format == TEXT:
                yield from _from_text(text, member, is_by_line)
            else:
                rows = self._records(format, text, member.name)
                taken, chosen = self._choose(rows, member.name, notes)
                yield from _from_records(chain(taken, rows), chosen, member.name, notes)

    def _records(self, format: str, text: TextIO, name: str) -> Iterator[Record]:
        if format == JSON_LINES:
            return json_records.read_json_lines(lines_of(text, name), name)
        if format == JSON:
            return json_records.read_json(text, name)
        if self.purpose is Purpose.TERMS:
            return tables.read_table(text, name, tables.GLOSSARY_HEADER, guess_header=False)
        return tables.read_table(text, name)

    def _from_columnar(
        self, table: columnar.Columnar, name: str, notes: Notes
    ) -> Iterator[Passage]:
        wanted = [*self.text_columns, *filter(None, [self.language_column])]
        fields = table.fields(wanted) if self.text_columns else []
        rows = table.records(fields)
        taken, chosen = self._choose(rows, name, notes, table.text_columns)
        if chosen.text and not fields:
            taken, rows = [], table.records(table.fields([*chosen.text, *chosen.language]))
        return _from_records(chain(taken, rows), chosen, name, notes)

    def _choose(
        self, rows: Iterator[Record], name: str, notes: Notes, declared: Iterable[str] = ()
    ) -> tuple[list[Record], "Chosen"]:
        """The records that were taken from `rows` to choose, and the columns."""
        by = tuple(filter(None, [self.language_column]))
        if self.format:
            return [], Chosen(self.text_columns, by)
        taken, sample = columns.looked_at(rows, self.text_columns, self.look_ahead)
        if not taken:
            return [], Chosen((), ())
        known = dict.fromkeys(chain(*sample, declared))
        by = tuple(columns.find_column(column, known, name) for column in by)
        others = [{key: text for key, text in row.items() if key not in by} for row in sample]
        if self.text_columns:
            text = tuple(columns.find_column(each, known, name) for each in self.text_columns)
        elif self.purpose is Purpose.TERMS:
            text = (columns.term_column(others, name),)
        elif "text" in declared and not any(map(columns.is_named_like_text, chain(*sample))):
            text = ("text",)  # It is empty for longer than was looked.
        else:
            text = (columns.evident_text_column(others, name),)
        lettered = [column for column, _ in columns.with_letters(others).most_common()]
        left_out = [c for c in dict.fromkeys([*lettered, *declared]) if c not in (*text, *by)]
        tallies = (notes.columns, known), (notes.text_columns, text), (notes.left_out, left_out)
        for tally, found in tallies:
            for column in found:
                notes.count(tally, files.shown(column))
        notes.language_columns |= dict.fromkeys(by, 1)
        return taken, Chosen(text, by)


@dataclass(frozen=True)
class Chosen:
    text: tuple[str, ...]
    language: tuple[str, ...]  # One column, or none.


def _format_by_content(head: bytes, encoding: str, suffix: str) -> str:
    """Under a name that says text, JSON Lines can be the text itself, as in a log."""
    if not _OPENS_AS_JSON.match(head):
        return TEXT
    start = head.decode(encoding, "replace").removeprefix("\ufeff").replace("\r", "\n")
    record = json_records.first_record(start)
    if suffix in _NAMED_AS_TEXT:
        return JSON_LINES if any(map(columns.is_named_like_text, record or ())) else TEXT
    is_one_long_line = len(head) >= files.HEAD_BYTES and "\n" not in start
    if record is not None or (is_one_long_line and start.startswith('{"')):
        return JSON_LINES
    return JSON if _LIST_OF_RECORDS.match(start) else TEXT


def _from_text(text: TextIO, member: Member, is_by_line: bool) -> Iterator[Passage]:
    def chunk() -> bytes:
        found = text.read(limits.MB)
        if is_by_line:
            found = re.sub(r"\r+\n", "\n", found + (text.read(1) if found.endswith("\r") else ""))
        return found.encode()

    first, many = chunk(), member.folder.files >= files.MANY_FILES
    if many and len(first) <= passages.WHOLE_DOCUMENT_BYTES:
        yield from [Passage.of(first)] if first.strip() else []
    elif first.strip() or len(first) >= limits.MB:
        yield from passages.from_stream(chain([first], iter(chunk, b"")), member.name)


def _from_records(
    rows: Iterable[Record], chosen: Chosen, name: str, notes: Notes
) -> Iterator[Passage]:
    for row in rows:
        parts = [part for column in chosen.text if (part := row.get(column, "")).strip()]
        text = "\n".join(parts).replace("\r\n", "\n").replace("\r", "\n")
        try:
            # A record ends its line, so text counts the same in records as in a text file.
            data = (text if text.endswith("\n") else text + "\n").encode()
        except UnicodeEncodeError:
            notes.count(notes.skipped_records, Skip.HALF_A_CHARACTER)
            continue
        if parts:
            languages = (row.get(column, "").strip() or "(none)" for column in chosen.language)
            yield from passages.from_document(data, name, next(languages, None))
        else:
            notes.count(notes.skipped_records, Skip.NO_TEXT)
