"""Bytes -> text with plain line ends."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.files import FolderProfile, Member, buffered
from tokenizer_lab.runtime import lazy

# Left free to choose among all that it knows, chardet misreads short Windows-1252 files.
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1256", "cp874"]
ENCODINGS += ["cp932", "gb18030", "cp949", "cp1250", "cp1254", "cp1255", "koi8-r", "euc-jp"]
DETECTED_BYTES = 200_000
WEAK_GUESS = 0.03  # Damaged UTF-8 in other scripts than Latin stays below. Legacy text is above.
FEW_BYTES = 12  # With no more than this beyond ASCII, a right guess is as weak.
CHUNK_BYTES = 64 * 1024
_ASCII = bytes(range(128))


class Binary(LabError):
    """A file is not text. That is an error if it is alone; among other files it is skipped."""


def is_utf8(data: bytes) -> bool:
    encoding, confidence = _detected(data)
    return encoding == "utf-8" and confidence > 0.5


def encoding_of(member: Member, chosen: str | None) -> str:
    if chosen:
        try:
            b"\0\0\0\0".decode(chosen, "ignore")
        except (LookupError, ValueError):
            raise LabError(f'"{chosen}" is not an encoding. Try utf-8, utf-16 or cp1252.') from None
        return _name(chosen)
    head = member.stream.peek()[:DETECTED_BYTES]
    found, confidence = _detected(head)
    if not found:
        raise Binary(
            f"{member.name} is a binary file. Use text, JSON, CSV, Parquet or Arrow. "
            "If it is text, set --encoding."
        )
    # A weak guess is no guess. Reading as UTF-8 then stops at the line that is in doubt.
    is_weak = confidence < WEAK_GUESS and len(head.translate(None, _ASCII)) > FEW_BYTES
    return "utf-8" if is_weak else found


@contextmanager
def opened_as_text(
    member: Member, encoding: str, errors: str | None = None, newline: str | None = None
) -> Iterator[io.TextIOWrapper]:
    codec, stream = "utf-8-sig" if encoding == "utf-8" else encoding, _LineCounter(member.stream)
    try:
        yield io.TextIOWrapper(stream, codec, errors, newline)
    except UnicodeError as error:
        ahead = error.object[error.start :] if isinstance(error, UnicodeDecodeError) else b""
        line = 1 + stream.lines - ahead.count(b"\n")
        raise LabError(
            f"{member.name} is not {encoding} all the way through: see line {line:,}. If it is "
            "damaged there, go on with --encoding-errors replace. If it has another encoding, "
            "set --encoding (cp1252 for most Windows files)."
        ) from error


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        member = Member(path.name, buffered(file), FolderProfile(), "")
        with opened_as_text(member, encoding_of(member, None)) as text:
            return text.read(limits.LINE_BYTES)


def _detected(data: bytes) -> tuple[str | None, float]:
    found = lazy.chardet.detect(
        data.replace(b"\x1b[", b""),  # A terminal's colours would pass for binary.
        max_bytes=max(len(data), 1),
        include_encodings=["ascii", "utf-8-sig", *ENCODINGS],
        no_match_encoding="utf-8",
    )
    return found["encoding"] and _name(found["encoding"]), found["confidence"]


def _name(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


class _LineCounter(io.BufferedIOBase):
    """Counts the lines that have gone to the decoder, whose errors don't say where they are."""

    name = ""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream, self.lines = stream, 0

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1, /) -> bytes:
        chunk = self._stream.read1(CHUNK_BYTES)
        self.lines += chunk.count(b"\n")
        return chunk
