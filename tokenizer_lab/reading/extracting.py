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
from tokenizer_lab.reading.formats import BY_ENDING, CSV, JSON, JSON_LINES, TSV, Format, Trait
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
    places: int = 1  # From how many places in a Parquet file to take rows in turns.
    # For reading a part of a file: its format. The file's start has then set all of these options.
    settled: str | None = None
    is_encoding_guessed: bool = False  # Whether `encoding` was guessed from the file's start.

    @classmethod
    def of(cls, corpus: Corpus, purpose: Purpose = Purpose.TEXT) -> "Reading":
        options = corpus.encoding, corpus.encoding_errors, corpus.text_columns
        return cls(*options, corpus.language_column, purpose)

    def for_parts(self, notes_on_start: Notes) -> "Reading | None":
        """How to read any run of a file's lines. None if the file must be read from its start."""
        format = next(iter(notes_on_start.formats), "")
        encoding = next(iter(notes_on_start.encodings), "")
        if format not in (TEXT, JSON_LINES.name) or encoding.startswith(("utf-16", "utf-32")):
            return None
        return Reading(
            encoding=encoding,
            encoding_errors=self.encoding_errors,
            text_columns=tuple(notes_on_start.text_columns),
            language_column=next(iter(notes_on_start.language_columns), None),
            purpose=self.purpose,
            settled=format,
            is_encoding_guessed=not self.encoding,
        )

    def passages(self, member: Member, notes: Notes) -> Iterator[Passage]:
        if member.folder.is_about_data(member.name, by_column=bool(self._named_columns)):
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
        start = formats.first_characters(data)
        expects_records = folder.is_saved_dataset or bool(self._named_columns)
        is_usual = self.purpose is Purpose.TEXT and not expects_records
        has_format = files.suffix(name) in BY_ENDING or formats.by_start(start)
        if not is_usual or has_format or start.startswith((b"{", files.POINTER)):
            member = Member(name, files.in_memory(data), folder)
            return replace(self, encoding="utf-8").passages(member, notes)
        notes.count(notes.formats, TEXT)
        notes.count(notes.encodings, "utf-8")
        text = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return [Passage.of(text)] if text.strip() else []

    @property
    def _named_columns(self) -> list[str]:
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
        format = BY_ENDING.get(ending) or formats.by_start(formats.first_characters(head))
        encoding = "utf-8"
        if format and (self.settled or self._is_code(format, member, head)):
            format = None
        if not (format and Trait.BINARY in format.traits):
            encoding = encoding_of(head, name, self.encoding)
            notes.count(notes.encodings, encoding)
        if self.settled:
            format = None if self.settled == TEXT else JSON_LINES
        elif ending not in BY_ENDING and not member.folder.repository:
            format = self._format_by_content(format, head.decode(encoding, "replace"), ending)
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
        """Whether to read the file as a repository's source code, like its package.json."""
        if not member.folder.repository or Trait.NEVER_CODE in format.traits:
            return False
        headings = (column.rpartition(".")[2].lower().encode() for column in self._named_columns)
        cell_patterns = (rb'(?im)(^|[,;\t"])%s([,;\t"\r]|$)' % re.escape(each) for each in headings)
        return not any(member.folder.is_tables or re.search(cell, head) for cell in cell_patterns)

    def _format_by_content(self, format: Format | None, head: str, ending: str) -> Format | None:
        """The format that the file's head suggests, or None for plain text.

        In a file that is named as text, JSON can be the text itself, as it is in a log.
        """
        head = head.removeprefix("\ufeff").replace("\r", "\n")
        if self.purpose is Purpose.TERMS and not format and "\t" in head.partition("\n")[0].strip():
            return TSV  # As spreadsheets save "text".
        record = json_records.first_record(head)
        if ending in _NAMED_AS_TEXT:
            if any(map(columns.is_named_like_text, record or ())):
                return JSON_LINES
            return None if format is JSON else format
        is_one_long_line = len(head) > HEAD_BYTES // 4 and "\n" not in head and head[:2] == '{"'
        return JSON_LINES if record is not None or is_one_long_line else format

    def _from_source(self, format: Format, source: Source, notes: Notes) -> Iterator[Passage]:
        source.wanted = self._named_columns if self.text_columns else ()
        rows = format.read(source)
        text_columns = self.text_columns
        language_column = self.language_column
        if Trait.COLUMNS not in format.traits:
            text_columns = ("text",)
            language_column = None
        elif not self.settled:
            taken, sample = columns.sample_records(rows, text_columns, self.look_ahead)
            if not taken:
                return
            text_columns, language_column = self._choose_columns(sample, source, notes)
            rows = chain(taken, rows)
            source.wanted = [*text_columns, *filter(None, [language_column])]
        for row in rows:
            parts = [part for column in text_columns if (part := row.get(column, "")).strip()]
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
            language = language_column and (row.get(language_column, "").strip() or NO_LANGUAGE)
            if language:
                notes.count(notes.languages, files.printable_name(language))
                notes.count(notes.language_bytes, files.printable_name(language), len(data))
            yield from passages.from_document(data, source.name, language)

    def _choose_columns(
        self, sample: list[Record], source: Source, notes: Notes
    ) -> tuple[tuple[str, ...], str | None]:
        """The text columns and the language column. The choice is recorded in `notes`."""
        name = source.name
        declared = source.declared
        known = dict.fromkeys(chain(*sample, declared))
        language_column = self.language_column
        if language_column:
            language_column = columns.find_column(language_column, known, name)
        without_language = [
            {key: cell for key, cell in row.items() if key != language_column} for row in sample
        ]
        if self.text_columns:
            text_columns = tuple(
                columns.find_column(each, known, name) for each in self.text_columns
            )
        elif self.purpose is Purpose.TERMS:
            text_columns = (columns.term_column(without_language, name),)
        elif "text" in declared and not any(map(columns.is_named_like_text, chain(*sample))):
            text_columns = ("text",)  # The schema has it, though it is empty in the sample.
        else:
            text_columns = (columns.evident_text_column(without_language, name),)
        lettered = [
            column for column, _ in columns.characters_by_column(without_language).most_common()
        ]
        used = (*text_columns, language_column)
        left_out = [c for c in dict.fromkeys([*lettered, *declared]) if c not in used]
        for column in known:
            notes.count(notes.columns, files.printable_name(column))
        for column in text_columns:
            notes.count(notes.text_columns, files.printable_name(column))
        for column in left_out:
            notes.count(notes.left_out, files.printable_name(column))
        if language_column:
            notes.language_columns[language_column] = 1
        return text_columns, language_column


def read_table(content: bytes, name: str, header: Sequence[str]) -> list[Record]:
    """The rows of a workbook or a CSV file, under a header that has some of these names."""
    stream = files.in_memory(content)
    format = BY_ENDING.get(files.suffix(name), CSV)
    encoding = "utf-8" if Trait.BINARY in format.traits else encoding_of(stream.peek(), name)
    with opened_as_text(stream, name, encoding) as text:
        return list(format.read(Source(name, stream, text, header)))


def _from_text(text: TextIO, member: Member, *, is_by_line: bool) -> Iterator[Passage]:
    def chunk() -> bytes:
        piece = text.read(limits.MB)
        if is_by_line:
            if piece.endswith("\r"):  # Its line feed may come next.
                piece += text.read(1)
            piece = re.sub(r"\r+\n", "\n", piece)
        return piece.encode()

    first = chunk()
    is_among_many = member.folder.files >= files.MANY_FILES
    if is_among_many and len(first) <= passages.WHOLE_DOCUMENT_BYTES:
        if first.strip():
            yield Passage.of(first)
    elif first.strip() or len(first) >= limits.MB:
        yield from passages.from_stream(chain([first], iter(chunk, b"")), member.name)
