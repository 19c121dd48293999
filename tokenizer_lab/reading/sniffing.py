"""Reads the start of an upload that is not stored yet, to show how it will be read."""

from dataclasses import dataclass, field

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import files
from tokenizer_lab.reading.columns import AmbiguousColumn
from tokenizer_lab.reading.corpus_model import Kind, Notes
from tokenizer_lab.reading.extracting import Reading

PASSAGES = 500
OPENING_BYTES = 4000  # Enough to tell its script.
PASSAGES_FOR_LANGUAGES = 100_000  # A table is often sorted by language.


@dataclass(frozen=True)
class Sniffed:
    kind: Kind = "language"
    notes: Notes = field(default_factory=Notes)
    opening: str = ""
    is_whole: bool = False  # Whether the notes are of the whole file.
    problem: str = ""


def sniff(content: bytes, name: str, reading: Reading) -> Sniffed:
    notes = Notes()
    lone_file = files.FolderProfile.of([name])
    most_passages = PASSAGES_FOR_LANGUAGES if reading.language_column else PASSAGES
    try:
        if files.is_archive(name) and files.unpacks_past(content, name, 20 * len(content)):
            return Sniffed()
        for member in files.members(files.in_memory(content), name, lone_file, notes):
            kind: Kind = "code" if member.folder.repository else "language"
            opening = b""
            size = 0
            is_whole = member.folder.files == 1
            for count, passage in enumerate(reading.passages(member, notes), 1):
                opening += passage.text[: OPENING_BYTES - len(opening)]
                size += passage.size
                if count == most_passages or size > 4 * limits.LINE_BYTES:
                    is_whole = False
                    break
            if opening:
                return Sniffed(kind, notes, opening.decode("utf-8", "ignore"), is_whole)
    except LabError as error:
        if isinstance(error, AmbiguousColumn):
            notes.columns = dict.fromkeys(map(files.printable_name, error.columns), 1)
        return Sniffed(notes=notes, problem=str(error))
    return Sniffed()
