"""One open file -> passages. Uploads, paths and downloads all come this way."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain
from typing import TextIO

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import columns, files, formats, json_records, passages
from tokenizer_lab.reading.corpus_model import NO_LANGUAGE, Corpus, Notes, Passage, Skip
from tokenizer_lab.reading.decoding import HEAD_BYTES, NotText, encoding_of, opened_as_text
from tokenizer_lab.reading.files import FolderProfile, Member
from tokenizer_lab.reading.formats import BY_ENDING, CSV, JSON, JSON_LINES, TSV, Format, Is
from tokenizer_lab.reading.records import Record, Source

TEXT = "plain text"
_NAMED_AS_TEXT = {".txt", ".log", ".md", *files.SOURCE_SUFFIXES}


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
    places: int = 1  # Of a Parquet file, from which to take rows in turns.
    settled: str | None = None  # The format of a part of a file, whose start has set all of these.
    is_encoding_guessed: bool = False  # From that start.

    @classmethod
    def of(cls, corpus: Corpus, purpose: Purpose = Purpose.TEXT) -> "Reading":
        options = corpus.encoding, corpus.encoding_errors, corpus.text_columns
        return cls(*options, corpus.language_column, purpose)

    def for_parts(self, found: Notes) -> "Reading | None":
        """How to read any run of a file's lines, given the notes on its start. None if none can."""
        format, encoding = (next(iter(each), "") for each in (found.formats, found.encodings))
        if format not in (TEXT, JSON_LINES.name) or encoding.startswith(("utf-16", "utf-32")):
            return None
        text = tuple(found.text_columns)
        by = next(iter(found.language_columns), None)
        return Reading(
            encoding,
            self.encoding_errors,
            text,
            by,
            self.purpose,
            settled=format,
            is_encoding_guessed=not self.encoding,
        )

    def passages(self, member: Member, notes: Notes) -> Iterator[Passage]:
        if member.folder.is_about_data(member.name, by_column=bool(self._named)):
            notes.skipped[member.name] = "about the dataset"
            return
        try:
            with files.explaining_damage(member.name):
                for passage in self._passages(member, notes):
                    if self.encoding_errors:
                        notes.replaced_characters += passage.text.count("\ufffd".encode())
                    yield passage
        except RecursionError:
            raise LabError(
                f"{member.name} is nested deeper than the limit of {limits.NESTING} levels. "
                "Export just the text."
            ) from None
        except NotText as error:
            if member.folder.files == 1:
                raise
            notes.skipped[member.name] = error.reason

    def of_small_file(
        self, name: str, data: bytes, folder: FolderProfile, notes: Notes
    ) -> Iterable[Passage]:
        """The passages of a small UTF-8 file among many. Plain text is read without a stream."""
        start = formats.opening(data)
        is_usual = self.purpose is Purpose.TEXT and not (folder.is_saved_dataset or self._named)
        has_format = files.suffix(name) in BY_ENDING or formats.by_start(start)
        if not is_usual or has_format or start.startswith((b"{", files.POINTER)):
            member = Member(name, files.in_memory(data), folder)
            return replace(self, encoding="utf-8").passages(member, notes)
        notes.count(notes.formats, TEXT)
        notes.count(notes.encodings, "utf-8")
        text = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return [Passage.of(text)] if text.strip() else []

    @property
    def _named(self) -> list[str]:
        """The columns that the user named."""
        return [*self.text_columns, *filter(None, [self.language_column])]

    def _passages(self, member: Member, notes: Notes) -> Iterator[Passage]:
        head = member.stream.peek()
        name = member.name
        ending = member.ending
        is_asset = ending not in ("", *BY_ENDING, *_NAMED_AS_TEXT)
        if member.folder.repository and is_asset and head.startswith(files.POINTER):
            raise NotText(name, "a Git LFS pointer")  # A picture, say, which is of no use anyway.
        files.refuse_pointer(head, name)
        format = BY_ENDING.get(ending) or formats.by_start(formats.opening(head))
        encoding = "utf-8"
        if format and (self.settled or self._is_code(format, member, head)):
            format = None
        if not (format and Is.BINARY in format.traits):
            encoding = encoding_of(head, name, self.encoding)
            notes.count(notes.encodings, encoding)
        if self.settled:
            format = None if self.settled == TEXT else JSON_LINES
        elif ending not in BY_ENDING and not member.folder.repository:
            format = self._by_content(format, head.decode(encoding, "replace"), ending)
        notes.count(notes.formats, format.name if format else TEXT)
        newline = "\n" if self.purpose is Purpose.LINES and not format and b"\n" in head else None
        is_guess = self.is_encoding_guessed or not self.encoding
        with opened_as_text(
            member.stream, name, encoding, self.encoding_errors, newline, is_guess=is_guess
        ) as text:
            if format:
                header = columns.GLOSSARY_HEADER if self.purpose is Purpose.TERMS else ()
                source = Source(name, member.stream, text, header, self.places)
                yield from self._from_source(format, source, notes)
            else:
                yield from _from_text(text, member, is_by_line=bool(newline))

    def _is_code(self, format: Format, member: Member, head: bytes) -> bool:
        """Whether a file in a format is a part of a repository's source, as its settings are."""
        if not member.folder.repository or Is.NEVER_CODE in format.traits:
            return False
        spelled = (column.rpartition(".")[2].lower().encode() for column in self._named)
        cells = (rb'(?im)(^|[,;\t"])%s([,;\t"\r]|$)' % re.escape(each) for each in spelled)
        return not any(member.folder.is_tables or re.search(cell, head) for cell in cells)

    def _by_content(self, format: Format | None, head: str, ending: str) -> Format | None:
        """Under a name that says text, JSON can be the text itself, as in a log."""
        head = head.removeprefix("\ufeff").replace("\r", "\n")
        if self.purpose is Purpose.TERMS and not format and "\t" in head.partition("\n")[0].strip():
            return TSV  # As spreadsheets save "text".
        record = json_records.first_record(head)
        if ending in _NAMED_AS_TEXT:
            has_text = any(map(columns.is_named_like_text, record or ()))
            return JSON_LINES if has_text else None if format is JSON else format
        is_one_long_line = len(head) > HEAD_BYTES // 4 and "\n" not in head and head[:2] == '{"'
        return JSON_LINES if record is not None or is_one_long_line else format

    def _from_source(self, format: Format, source: Source, notes: Notes) -> Iterator[Passage]:
        source.wanted = self._named if self.text_columns else ()
        rows = format.read(source)
        text = self.text_columns
        by = self.language_column
        if Is.COLUMNS not in format.traits:
            text = ("text",)
            by = None
        elif not self.settled:
            taken, sample = columns.looked_at(rows, text, self.look_ahead)
            if not taken:
                return
            text, by = self._choose(sample, source, notes)
            rows = chain(taken, rows)
            source.wanted = [*text, *filter(None, [by])]
        for row in rows:
            parts = [part for column in text if (part := row.get(column, "")).strip()]
            joined = "\n".join(parts).replace("\r\n", "\n").replace("\r", "\n")
            try:
                # A record ends its line, so text counts the same in records as in a text file.
                data = (joined if joined.endswith("\n") else joined + "\n").encode()
            except UnicodeEncodeError:
                notes.count(notes.skipped_records, Skip.HALF_A_CHARACTER)
                continue
            if len(data) > limits.LINE_BYTES + 1:
                raise passages.too_long(source.name)
            if not parts:
                notes.count(notes.skipped_records, Skip.NO_TEXT)
                continue
            if language := by and (row.get(by, "").strip() or NO_LANGUAGE):
                notes.count(notes.languages, files.shown(language))
                notes.count(notes.language_bytes, files.shown(language), len(data))
            yield from passages.from_document(data, source.name, language)

    def _choose(
        self, sample: list[Record], source: Source, notes: Notes
    ) -> tuple[tuple[str, ...], str | None]:
        """The columns of the text, and that of the language."""
        name = source.name
        declared = source.declared
        known = dict.fromkeys(chain(*sample, declared))
        by = self.language_column and columns.find_column(self.language_column, known, name)
        others = [{key: text for key, text in row.items() if key != by} for row in sample]
        if self.text_columns:
            text = tuple(columns.find_column(each, known, name) for each in self.text_columns)
        elif self.purpose is Purpose.TERMS:
            text = (columns.term_column(others, name),)
        elif "text" in declared and not any(map(columns.is_named_like_text, chain(*sample))):
            text = ("text",)  # It is empty for longer than was looked.
        else:
            text = (columns.evident_text_column(others, name),)
        lettered = [column for column, _ in columns.with_letters(others).most_common()]
        left_out = [c for c in dict.fromkeys([*lettered, *declared]) if c not in (*text, by)]
        tallies = (notes.columns, known), (notes.text_columns, text), (notes.left_out, left_out)
        for tally, found in tallies:
            for column in found:
                notes.count(tally, files.shown(column))
        notes.language_columns |= {by: 1} if by else {}
        return text, by


def read_table(content: bytes, name: str, header: Sequence[str]) -> list[Record]:
    """The rows of a workbook or a CSV file, under a header that has some of these names."""
    stream = files.in_memory(content)
    format = BY_ENDING.get(files.suffix(name), CSV)
    encoding = "utf-8" if Is.BINARY in format.traits else encoding_of(stream.peek(), name)
    with opened_as_text(stream, name, encoding) as text:
        return list(format.read(Source(name, stream, text, header)))


def _from_text(text: TextIO, member: Member, *, is_by_line: bool) -> Iterator[Passage]:
    def chunk() -> bytes:
        found = text.read(limits.MB)
        if is_by_line:
            found = re.sub(r"\r+\n", "\n", found + (text.read(1) if found.endswith("\r") else ""))
        return found.encode()

    first = chunk()
    many = member.folder.files >= files.MANY_FILES
    if many and len(first) <= passages.WHOLE_DOCUMENT_BYTES:
        yield from [Passage.of(first)] if first.strip() else []
    elif first.strip() or len(first) >= limits.MB:
        yield from passages.from_stream(chain([first], iter(chunk, b"")), member.name)
