"""What the reader of a format is given, and the records of strings that it gives back."""

import io
import math
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from typing import Any, TextIO, TypeVar

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.reading.passages import too_long

T = TypeVar("T")
Record = dict[str, str]

NAME_CHARACTERS = 500  # Each nested field repeats its parent's name.
_MEDIA = ("image", "audio", "video", "file", "input_")


@dataclass
class Source:
    """One open file. A reader takes either its `stream` or its `text`."""

    name: str
    stream: io.BufferedReader
    text: TextIO
    header: Sequence[str] = ()  # The headings to look for, in a table that is not a corpus.
    places: int = 1  # From how many places to take records in turns, where the format allows it.
    wanted: Sequence[str] = ()  # The only columns that are needed, as soon as that is known.
    declared: Sequence[str] = ()  # The columns of text, set by a reader that has a schema.

    def lines(self) -> Iterator[str]:
        while line := self.text.readline(limits.LINE_BYTES + 1):
            if len(line) > limits.LINE_BYTES:
                raise too_long(self.name)
            yield line

    def whole(self) -> bytes:
        """All of its bytes. For zipped workbooks and documents, the limit is on unpacked size."""
        data = self.stream.read(limits.IN_MEMORY_BYTES + 1)
        size = len(data)
        with suppress(zipfile.BadZipFile, ValueError, RuntimeError):  # An .xls or a PDF is no zip.
            size = max(size, sum(e.file_size for e in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        if size > limits.IN_MEMORY_BYTES:
            raise self.too_large()
        return data

    def whole_text(self) -> str:
        if len(text := self.text.read(limits.IN_MEMORY_BYTES + 1)) > limits.IN_MEMORY_BYTES:
            raise self.too_large()
        return text

    def damaged(self, what: str, why: object) -> LabError:
        cause = first_line(why) if isinstance(why, Exception) else why
        return LabError(f"{self.name} is not {what} ({cause}). Export it again.")

    def too_large(self) -> LabError:
        limit = limits.readable_size(limits.IN_MEMORY_BYTES)
        return LabError(
            f"{self.name} has to be read whole, and is over the limit of {limit} for such a "
            "file. Save it as JSON Lines or CSV."
        )


def flattened(value: Any, key: str = "", depth: int = 0) -> Record:
    """{"a": {"b": "x"}, "c": [{"d": "y"}, {"d": "z"}]} -> {"a.b": "x", "c.d": "y\\nz"}."""
    if depth > limits.NESTING:
        raise RecursionError
    if isinstance(value, dict):
        record: Record = {}
        for inner, item in value.items():
            path = f"{key[:NAME_CHARACTERS]}.{inner}" if key else inner
            record |= {path: item} if isinstance(item, str) else flattened(item, path, depth + 1)
        return record
    if isinstance(value, list):
        parts: dict[str, list[str]] = {}
        items = map(_text_of_part, value) if key.endswith("content") else value
        for item in items:
            for path, text in flattened(item, key, depth + 1).items():
                parts.setdefault(path, []).append(text)
        return {path: "\n".join(texts) for path, texts in parts.items()}
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    is_text = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return {key or "text": str(value)} if is_text else {}


def even_ranges(count: int, places: int) -> list[range]:
    """(5, 2) -> [range(0, 2), range(2, 5)]."""
    ends = sorted({count * place // places for place in range(places + 1)})
    return [range(start, end) for start, end in pairwise(ends)]


def interleaved(parts: Iterable[Iterable[T]]) -> Iterator[T]:
    """["ab", "cde"] -> a, c, b, d, e."""
    return (item for item in chain.from_iterable(zip_longest(*parts)) if item is not None)


def _text_of_part(part: Any) -> Any:
    """One typed part of a chat message's content: its text, None for media, or else the part."""
    if isinstance(part, dict) and "type" in part:
        return part.get("text", None if str(part["type"]).startswith(_MEDIA) else part)
    return part
