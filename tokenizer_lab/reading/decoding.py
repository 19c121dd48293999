"""Bytes -> text with plain line ends."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import lazy

HEAD_BYTES = 256 * 1024
# chardet's confidence. On tiny tables, a fifth of its guesses below 0.05 were wrong, and few above.
WEAK_GUESS = 0.04
# In every code page that was tried, more than this share of the non-ASCII bytes was invalid UTF-8.
STRAY_SHARE = 0.4


class NotText(LabError):
    """A file has no text to read. A lone file is refused, and one among several is skipped."""

    def __init__(self, message: str, reason: str = "binary") -> None:
        super().__init__(message)
        self.reason = reason


def encoding_of(head: bytes, name: str, chosen: str | None = None) -> str:
    """The encoding that was chosen, or else the one that the file's head is found to have."""
    if chosen:
        try:
            b"\0\0\0\0".decode(chosen, "ignore")
        except (LookupError, ValueError):
            raise LabError(f'"{chosen}" is not an encoding. Try utf-8, utf-16 or cp1252.') from None
        return _canonical_name(chosen)
    if _is_utf8(head):
        return "utf-8"
    plain = head.replace(b"\x1b[", b"")  # A terminal's colours would pass for binary.
    guess = lazy.chardet.detect(plain, max_bytes=len(head) + 1, prefer_superset=True)
    if not guess["encoding"]:
        raise NotText(
            f"{name} is a binary file. Use text, a document, JSON, CSV, Excel, Parquet or Arrow. "
            "If it is text, set --encoding."
        )
    encoding = _canonical_name(guess["encoding"])
    # A doubtful guess is never used. Read as UTF-8, the file fails with the line that is in doubt.
    is_doubtful = guess["confidence"] < WEAK_GUESS or _is_damaged_utf8(head, encoding)
    return "utf-8" if is_doubtful else encoding


def _is_utf8(head: bytes) -> bool:
    """UTF-16, ISO 2022 and binary files can be valid UTF-8 too, but have NULs or escapes."""
    try:
        codecs.utf_8_decode(head, "strict", len(head) < HEAD_BYTES)
    except UnicodeDecodeError:
        return False
    return b"\0" not in head and b"\x1b$" not in head


def _is_damaged_utf8(data: bytes, encoding: str) -> bool:
    """Whether the encoding is a code page but the bytes are mostly UTF-8."""
    beyond_ascii = len(data) - len(data.decode("ascii", "ignore"))
    stray = len(data) - len(data.decode("utf-8", "ignore").encode())
    return not encoding.startswith("utf") and stray < STRAY_SHARE * beyond_ascii


@contextmanager
def opened_as_text(
    stream: io.BufferedReader,
    name: str,
    encoding: str,
    errors: str | None = None,
    newline: str | None = None,
    *,
    is_guess: bool = True,
) -> Iterator[io.TextIOWrapper]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    # ISO 8859 decodes any byte, so a wrong guess of it shows only as control codes.
    counter = _LineCounter(
        stream, refuses_controls=is_guess and not errors and encoding.startswith("iso8859")
    )
    try:
        yield io.TextIOWrapper(counter, codec, errors, newline)
    except UnicodeError as error:
        ahead = error.object[error.start :] if isinstance(error, UnicodeDecodeError) else b""
        line = 1 + counter.lines - ahead.count(b"\n")
        raise LabError(
            f"{name} is not {encoding} all the way through: see line {line:,}. If the file has "
            "another encoding, save it as UTF-8. For a corpus, you can instead set --encoding "
            "(cp1252 for most Windows files). If that line is damaged, go on with "
            "--encoding-errors replace."
        ) from error


def read_text(path: Path) -> str:
    file: io.BufferedReader = io.BufferedReader(io.FileIO(path), HEAD_BYTES)
    with file, opened_as_text(file, path.name, encoding_of(file.peek(), path.name)) as text:
        return text.read(limits.LINE_BYTES)


def _canonical_name(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


class _LineCounter(io.BufferedIOBase):
    """Counts the lines that have gone to the decoder, whose errors don't say where they are."""

    name = ""

    def __init__(self, stream: io.BufferedReader, *, refuses_controls: bool) -> None:
        self._stream = stream
        self._refuses_controls = refuses_controls
        self.lines = 0

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1, /) -> bytes:
        chunk = self._stream.read1(HEAD_BYTES // 4)
        self.lines += chunk.count(b"\n")
        if self._refuses_controls and (control := re.search(rb"[\x80-\x9f]", chunk)):
            raise UnicodeDecodeError("iso8859", chunk, *control.span(), "a control code")
        return chunk
