"""Reads the start of an upload that is not stored yet, to show how it will be read."""

import io
from dataclasses import dataclass, field
from itertools import islice

from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import files
from tokenizer_lab.reading.columns import AmbiguousColumn
from tokenizer_lab.reading.formats import TEXT, Reading
from tokenizer_lab.reading.model import Kind, Notes

PASSAGES = 500


@dataclass(frozen=True)
class Sniffed:
    kind: Kind = "language"
    notes: Notes = field(default_factory=Notes)
    opening: str = ""
    is_whole: bool = False  # Whether the notes are of the whole file.
    problem: str = ""


def sniff(content: bytes, name: str, reading: Reading) -> Sniffed:
    notes, alone = Notes(), files.FolderProfile.of([name])
    try:
        most_bytes = 20 * len(content)
        if files.is_archive(name) and files.unpacks_past(io.BytesIO(content), name, most_bytes):
            return Sniffed()
        for member in files.members(io.BytesIO(content), name, alone, notes):
            if member.folder.repository:
                return Sniffed("code", Notes(formats={TEXT: 1}))
            if first := list(islice(reading.passages(member, notes), PASSAGES)):
                opening = b"".join(p.text[:300] for p in first[:5])[:300].decode("utf-8", "ignore")
                is_whole = len(first) < PASSAGES and member.folder.files == 1
                return Sniffed("language", notes, opening, is_whole)
    except LabError as error:
        if isinstance(error, AmbiguousColumn):
            notes.columns = dict.fromkeys(map(files.shown, error.columns), 1)
        return Sniffed(notes=notes, problem=str(error))
    return Sniffed()
