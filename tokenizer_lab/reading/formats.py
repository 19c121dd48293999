"""The formats that the lab reads. A new one is a reader, and a row in `FORMATS`."""

import re
from collections.abc import Callable, Iterator
from enum import Flag, auto
from functools import partial
from typing import NamedTuple

from tokenizer_lab.reading import columnar, documents, json_records, markup, tables
from tokenizer_lab.reading.records import Record, Source


class Trait(Flag):
    """What a format is, as far as that decides how a file in it is read."""

    PROSE = 0  # Each record has just a "text".
    COLUMNS = auto()
    BINARY = auto()  # It has no encoding to detect.
    NEVER_CODE = auto()  # Without this trait, a repository's file can count as plain source.


class Format(NamedTuple):
    name: str
    endings: str
    read: Callable[[Source], Iterator[Record]]
    traits: Trait
    start: bytes = b"(?!)"  # A pattern for its first bytes, for a file with another extension.


_DATA = Trait.COLUMNS | Trait.NEVER_CODE
_PACKED = _DATA | Trait.BINARY
JSON_LINES = Format("JSON Lines", ".jsonl .ndjson", json_records.read_json_lines, _DATA)
JSON = Format("JSON", ".json", json_records.read_json, Trait.COLUMNS, rb'\[\s*\{\s*"')
CSV = Format("CSV", ".csv", tables.read_table, Trait.COLUMNS)
TSV = Format("TSV", ".tsv", partial(tables.read_table, separators="\t,;|"), Trait.COLUMNS)
FORMATS = (
    *(JSON, JSON_LINES, CSV, TSV),
    Format(
        "Excel", ".xlsx .xlsm .xlsb .xls .ods", tables.read_workbook, Trait.COLUMNS | Trait.BINARY
    ),
    Format("Parquet", ".parquet", columnar.read_parquet, _PACKED, rb"PAR1\x15"),
    Format("Arrow", ".arrow .feather", columnar.read_arrow, _PACKED, rb"ARROW1\xff|\xff{4}"),
    Format(
        "WET", ".wet .warc", markup.read_crawl, Trait.COLUMNS | Trait.BINARY, rb"WARC/1\.\d\r?\n"
    ),
    Format("<doc> tags", "", markup.read_tagged_documents, Trait.PROSE, rb"<doc id=.*>[\r\n]"),
    Format("Jupyter", ".ipynb", markup.read_notebook, Trait.NEVER_CODE),
    Format("SRT", ".srt", markup.read_subtitles, Trait.PROSE, rb"\d+\s+[\d:,]+ --> "),
    Format("VTT", ".vtt", markup.read_subtitles, Trait.PROSE, rb"WEBVTT\s"),
    Format("CoNLL-U", ".conllu", markup.read_treebank, Trait.PROSE),
    Format("TMX", ".tmx", markup.read_translation_memory, Trait.COLUMNS),
    Format("gettext", ".po .pot", markup.read_translations, Trait.PROSE),
    Format(
        "document", ".docx .pdf .rtf .epub .odt", documents.read, Trait.BINARY, rb"%PDF-|\{\\rtf"
    ),
    Format(
        "HTML", ".html .htm .xhtml", documents.read_page, Trait.PROSE, rb"(?i:<!doctype html|<html)"
    ),
)
BY_ENDING = {ending: format for format in FORMATS for ending in format.endings.split()}
_STARTS = re.compile(b"|".join(b"(%s)" % format.start for format in FORMATS))
_BEFORE_THE_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*")


def first_characters(head: bytes) -> bytes:
    """The first characters of a file, if they are ASCII, in any usual encoding."""
    return _BEFORE_THE_START.sub(b"", head[:2000].replace(b"\0", b""), count=1)


def by_start(opening: bytes) -> Format | None:
    match = _STARTS.match(opening)
    return FORMATS[match.lastindex - 1] if match and match.lastindex else None
