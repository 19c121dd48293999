"""Cuts running text into passages, at places that depend on the content alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from zlib import crc32

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.corpus_model import Passage

WHOLE_DOCUMENT_BYTES = 64 * 1024
LONGEST_TARGET = 4096

# Best first: between documents, before an unindented line, before any line, before a word.
_CUTS = [re.compile(rule) for rule in (rb"\n\n(?=\S)", rb"\n(?=\S)", rb"\n(?=[ \t]+\S)")]
_ANY_CUT = re.compile(rb"[ \n](?:(?<=\S )(?=\S)|(?<=\n)(?=[ \t]*\S))")


def target_bytes(text_bytes: int) -> int:
    """A passage's size: long, but short enough that a small file has some to hold out."""
    return min(max(text_bytes // 64, 256), LONGEST_TARGET)


def from_document(text: bytes, name: str, language: str | None = None) -> Iterator[Passage]:
    """The passages of a record: just one, unless it is very long."""
    if len(text) <= WHOLE_DOCUMENT_BYTES:
        yield Passage.of(text, False, language)
    else:
        yield from (passage._replace(language=language) for passage in from_stream([text], name))


def from_stream(chunks: Iterable[bytes], name: str) -> Iterator[Passage]:
    """Cuts chunks into passages. The first chunk sets their size, so make it 256 KB or more."""
    pending = b""
    target = 0
    continues = False
    searched = 0
    for chunk in chain(chunks, [b""]):
        pending += chunk
        target = target or target_bytes(len(pending))
        if chunk and len(pending) <= min(2 * searched, limits.LINE_BYTES):
            continue  # A long stretch without a cut is searched again only when it has doubled.
        start = 0
        while len(pending) - start > (8 if chunk else 2) * target:
            end = _next_cut(pending, start, target)
            if end is None:
                break
            yield Passage.of(pending[start:end], continues)
            start = end
            continues = True
        pending = pending[start:]
        searched = len(pending)
        if len(pending) > limits.LINE_BYTES:
            raise too_long(name)
    if pending:
        yield Passage.of(pending, continues)


def too_long(name: str) -> LabError:
    return LabError(
        f"{name} has a line or record over the limit of "
        f"{limits.readable_size(limits.LINE_BYTES)}. Break it into shorter ones."
    )


def _next_cut(data: bytes, start: int, target: int) -> int | None:
    """Where the passage ends: of the best kind of cut within reach, the one with the lowest hash.

    Repeated text is then cut alike wherever it stands, and its copies are held out together.
    """
    for rule, reach in zip(_CUTS, (4, 2, 2), strict=True):
        matches = rule.finditer(data, start + target // 2, start + reach * target)
        if places := [match.end() for match in matches]:
            near = [place for place in places if place <= start + 2 * target] or places[:1]
            return min(near, key=lambda place: crc32(data[place - 32 : place + 32]))
    if match := _CUTS[1].search(data, start + target, start + 7 * target):
        return match.end()
    match = _ANY_CUT.search(data, start + target + data.startswith(b" ", start + target))
    return match and (match.start() if match[0] == b" " else match.end())
