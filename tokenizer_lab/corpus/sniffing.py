"""Reads the start of an upload that is not stored yet, to suggest its kind and text column."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tokenizer_lab.corpus import files
from tokenizer_lab.corpus.model import Kind, Notes
from tokenizer_lab.corpus.records import AmbiguousColumn
from tokenizer_lab.corpus.shards import Shard
from tokenizer_lab.errors import LabError


@dataclass(frozen=True)
class Sniffed:
    kind: Kind = "language"
    columns: tuple[str, ...] = ()
    text_column: str | None = None  # None with columns: the user has to choose.


def sniff(content: bytes, name: str) -> Sniffed:
    """A file that can't be read gives the defaults: adding it explains what is wrong."""
    notes, alone = Notes(), files.FolderProfile.of([name])
    with suppress(LabError):
        if files.is_archive(name) and files.unpacks_past(
            io.BytesIO(content), name, 20 * len(content)
        ):
            return Sniffed()
        for member in files.members(io.BytesIO(content), name, alone, notes):
            if member.folder.repository:
                return Sniffed("code")
            try:
                if next(Shard(Path(), (), alone).read_member(member, notes), None):
                    return Sniffed(
                        "language", tuple(notes.columns), next(iter(notes.text_columns), None)
                    )
            except AmbiguousColumn as error:
                return Sniffed("language", error.columns)
    return Sniffed()
