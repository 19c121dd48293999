"""Text inside markup -> records: crawls, dumps, notebooks, subtitles, treebanks, TMX and .po."""

import html
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any
from xml.etree import ElementTree

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.decoding import NotText
from tokenizer_lab.reading.passages import too_long
from tokenizer_lab.reading.records import Record, Source
from tokenizer_lab.runtime import lazy

_DOCUMENT_TAG = re.compile(r"\s*(<doc(\s.*)?>|</doc>)\s*$")
_ESCAPE = re.compile(r"&(amp|lt|gt);")
_PASTED_IMAGE = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")
_TIMES = re.compile(r"\s*(?P<start>[\d:,.]+)\s*-->\s*(?P<end>[\d:,.]*)")
_ENTITY = re.compile(r"&#?\w{1,32};")
RUBY_READING = re.compile(r"(?i)<r[tp]\b[^<>]*>[^<]*(</r[tp]>)?")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\s")
_STYLING = re.compile(r"(?i)</?([biucv]|font|lang|ruby|rb)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_FORMATTING_CODES = {"bpt", "ept", "it", "ph", "ut"}


def read_crawl(source: Source) -> Iterator[Record]:
    """The pages of a WET file, each with the first language that the crawler found in it."""
    pages = lazy.archiveiterator.WARCIterator(source.stream)
    try:
        for page in pages:
            if page.rec_type == "response":
                raise LabError(
                    f"{source.name} holds the raw HTML of web pages. Use the crawl's .wet file."
                )
            if (page.length or 0) > limits.LINE_BYTES:
                raise too_long(source.name)
            data = page.raw_stream.read(limits.LINE_BYTES)
            pages.read_to_end()
            if pages.err_count or len(data) != page.length:
                raise source.damaged("a whole WET file", "a page's length differs from its header")
            if page.rec_type == "conversion":
                languages = page.rec_headers.get("WARC-Identified-Content-Language", "")
                text = data.decode("utf-8", "surrogateescape")  # Such a record is skipped.
                yield {"text": text, "lang": languages.partition(",")[0]}
    except lazy.archiveiterator.ArchiveLoadFailed:
        raise source.damaged("a whole WET file", "a page's header is damaged") from None


def read_tagged_documents(source: Source) -> Iterator[Record]:
    for lines in _blocks(source, _DOCUMENT_TAG.match):
        if text := "".join(lines).strip("\n"):
            yield {"text": _ESCAPE.sub(lambda match: html.unescape(match[0]), text)}


def read_notebook(source: Source) -> Iterator[Record]:
    """The source of each cell, without outputs or the images that were pasted into it."""
    text = source.whole_text()
    try:
        cells = lazy.nbformat.convert(lazy.nbformat.reader.reads(text), 4).cells
        sources = [_PASTED_IMAGE.sub("", cell.source) for cell in cells]
    except Exception as error:  # The library has no error of its own for a wrong shape.
        raise NotText(str(source.damaged("a notebook", error)), "a damaged notebook") from None
    return ({"text": each} for each in sources if each.strip())


def read_subtitles(source: Source) -> Iterator[Record]:
    """What is said in each cue of an SRT or WebVTT file.

    Rolling captions begin each cue with the last line of the cue before. That line is kept once.
    """
    is_webvtt = False
    last_line = ""
    last_end = ""
    may_roll = False
    for lines in _blocks(source, str.isspace):
        is_webvtt = is_webvtt or lines[0].startswith("WEBVTT")
        if is_webvtt and _NOT_A_CUE.match(lines[0]) and not any(map(_TIMES.match, lines)):
            continue
        spoken_lines = []
        for index, (line, following) in enumerate(zip_longest(lines, lines[1:], fillvalue="")):
            if times := _TIMES.match(line):
                may_roll = times["start"] == last_end
                last_end = times["end"]
            elif not (_TIMES.match(following) and (index == 0 or line.strip().isdigit())):
                plain = _STYLING.sub("", RUBY_READING.sub("", line))
                if not (may_roll and plain.strip() == last_line):
                    spoken_lines.append(plain)
                last_line = plain.strip()
                may_roll = False
        if (text := "".join(spoken_lines)).strip():
            if is_webvtt:
                text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
            yield {"text": text}


def read_treebank(source: Source) -> Iterator[Record]:
    """Each sentence of a CoNLL-U file: as its comment gives it, or else as its words spell it."""
    for lines in _blocks(source, str.isspace):
        matches = (re.match(r"#\s*text\s*=(.*)", line) for line in lines)
        comment = next((match[1] for match in matches if match), None)
        text = comment or _sentence_from_words(lines, source)
        if text.strip():
            yield {"text": text.strip()}


def read_translation_memory(source: Source) -> Iterator[Record]:
    """Each segment of a TMX file, with its language."""
    parser: Any = ElementTree.XMLPullParser()
    previous_tail = ""
    unit_characters = 0
    try:
        while chunk := source.text.read(limits.MB):
            if "<!ENTITY" in previous_tail + chunk:  # A few of them can stand for gigabytes.
                raise LabError(f"{source.name} defines XML entities. Export it without them.")
            if (unit_characters := unit_characters + len(chunk)) > limits.LINE_BYTES + limits.MB:
                raise too_long(source.name)
            parser.feed(chunk)
            previous_tail = chunk[-8:]
            for _, element in parser.read_events():
                if (tag := _local_name(element.tag)) in _FORMATTING_CODES:
                    element.text = None
                    element[:] = []
                elif tag == "tuv":
                    attributes = {_local_name(name): value for name, value in element.items()}
                    parts = (part for seg in element.findall("{*}seg") for part in seg.itertext())
                    yield {"text": "".join(parts), "lang": attributes.get("lang", "")}
                elif tag == "tu":
                    element.clear()
                    unit_characters = 0
        parser.close()
    except ElementTree.ParseError as error:
        raise source.damaged("a whole TMX file", error) from None


def read_translations(source: Source) -> Iterator[Record]:
    """Each translation in a gettext file, without the original."""
    try:
        entries = lazy.polib.pofile(f"\n{source.whole_text()}")  # One line could pass for a path.
    except (OSError, ValueError, IndexError) as error:
        raise source.damaged("a whole gettext file", error) from None
    for entry in entries:
        if not entry.obsolete:
            forms = [entry.msgstr, *entry.msgstr_plural.values()]
            yield {"text": "\n".join(dict.fromkeys(filter(None, forms)))}


def _local_name(name: str) -> str:
    """An XML name without its namespace."""
    return name.rpartition("}")[2]


def _sentence_from_words(lines: list[str], source: Source) -> str:
    words = []
    covered = 0
    for cells in (line.split("\t") for line in lines if not line.startswith("#")):
        if len(cells) < 2 or not re.fullmatch(r"[0-9]{1,9}([.-][0-9]{1,9})?", cells[0]):
            raise source.damaged(
                "CoNLL-U",
                f"the line {cells[0].strip()[:30]!r} does not start with a word number and a tab",
            )
        # "1-2" is a contraction of the two words that follow, and "1.1" is not written at all.
        if "." not in cells[0] and (last := int(cells[0].rpartition("-")[2])) > covered:
            space = "" if "SpaceAfter=No" in cells[-1] else " "
            words.append(cells[1].strip() + space)
            covered = last
    return "".join(words)


def _blocks(source: Source, is_break: Callable[[str], object]) -> Iterator[list[str]]:
    """The runs of lines between breaks."""
    block: list[str] = []
    size = 0
    for line in source.lines():
        if not is_break(line):
            block.append(line)
            if (size := size + len(line)) > limits.LINE_BYTES:
                raise too_long(source.name)
        elif block:
            yield block
            block = []
            size = 0
    if block:
        yield block
