"""Bytes -> text with plain line ends."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokenizer_lab import lazy, limits
from tokenizer_lab.corpus.files import FolderProfile, Member, buffered
from tokenizer_lab.errors import LabError

# Left free to choose among all that it knows, chardet misreads short Windows-1252 files.
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1256", "cp874"]
ENCODINGS += ["cp932", "gb18030", "cp949"]


class Binary(LabError):
    """Not text: an error on its own, and skipped among other files."""


def encoding_of(member: Member, chosen: str | None) -> str:
    if chosen:
        try:
            b"\0\0\0\0".decode(chosen, "ignore")
        except (LookupError, ValueError):
            raise LabError(f'"{chosen}" is not an encoding. Try utf-8, utf-16 or cp1252.') from None
    else:
        candidates = ["ascii", "utf-8-sig", *ENCODINGS]
        head = member.stream.peek()
        found = lazy.chardet.detect(head, include_encodings=candidates, no_match_encoding="utf-8")
        chosen = found["encoding"]
    if not chosen:
        raise Binary(
            f"{member.name} is a binary file. Use text, JSON, CSV or Parquet; "
            "if it is text, set its encoding."
        )
    name = codecs.lookup(chosen).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


@contextmanager
def opened_as_text(member: Member, encoding: str) -> Iterator[io.TextIOWrapper]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    try:
        yield io.TextIOWrapper(member.stream, codec, newline=None)
    except UnicodeError as error:
        raise LabError(
            f"{member.name} is not {encoding} all the way through. Set its encoding "
            "(cp1252 for most Windows files), or save it as UTF-8."
        ) from error


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        member = Member(path.name, buffered(file), FolderProfile(), "")
        with opened_as_text(member, encoding_of(member, None)) as text:
            return text.read(limits.LINE_BYTES)
