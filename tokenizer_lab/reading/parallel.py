"""Parallel sets: every language is cut into the same documents, and holds out the same ones."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tokenizer_lab.errors import LabError
from tokenizer_lab.reading import passages
from tokenizer_lab.reading.corpus_model import Corpus, Notes, Passage
from tokenizer_lab.reading.extracting import Purpose
from tokenizer_lab.reading.shards import Shard, plan, read_whole

DOCUMENT_IDS = "DOCUMENT_IDS.tsv"
ENGLISH = ("english", "eng", "en")


@dataclass(frozen=True)
class Side:
    """One language's text in a parallel set."""

    label: str
    shards: tuple[Shard, ...]
    language: str | None

    @classmethod
    def of(cls, corpus: Corpus) -> "Side":
        path = parallel_path(corpus)
        corpus = corpus.beside(path)
        label = f"{corpus.language} in {path.name}" if corpus.language else path.name
        return cls(label, tuple(plan(path, corpus, Notes(), Purpose.LINES)), corpus.language)

    def lines(self, notes: Notes) -> list[bytes]:
        side_passages = read_whole(self.shards, self.language, notes)
        return io.BytesIO(b"".join(passage.text for passage in side_passages)).readlines()


@dataclass(frozen=True)
class ParallelShard:
    """A side that is cut into the same documents as the `guide` side, with the same ranks."""

    side: Side
    guide: Side
    document_ids: Shard | None

    @classmethod
    def of(cls, corpus: Corpus, members: list[Corpus]) -> "ParallelShard":
        guide = {member.name: member for member in members}[pivot(members)]
        ids_path = parallel_path(guide).parent / DOCUMENT_IDS
        ids = plan(ids_path, Corpus("ids", ids_path), Notes())[0] if ids_path.is_file() else None
        return cls(Side.of(corpus), Side.of(guide), ids)

    def read(self, notes: Notes) -> Iterator[Passage]:
        lines = self.side.lines(notes)
        guide_lines = self.guide.lines(Notes())
        count = _line_count(lines)
        guide_count = _line_count(guide_lines)
        if count != guide_count and len(lines) != len(guide_lines):
            raise _unequal_lines(self.side.label, count, self.guide.label, guide_count)
        for start, end in pairwise([0, *self._document_starts(guide_lines[:guide_count]), None]):
            original = Passage.of(b"".join(guide_lines[start:end]))
            if text := b"".join(lines[start:end]):
                yield Passage(text, original.rank, original.size, start != 0, self.side.language)

    def _document_starts(self, lines: list[bytes]) -> list[int]:
        if self.document_ids:
            ids = self.document_ids.root.read_bytes().rstrip().splitlines()
            if len(ids) != len(lines):
                ids = list(filter(bytes.strip, ids))
            if len(ids) != len(lines):
                raise _unequal_lines(DOCUMENT_IDS, len(ids), self.guide.label, len(lines))
            return [i for i in range(1, len(ids)) if ids[i].strip() != ids[i - 1].strip()]
        starts = [i for i in range(1, len(lines)) if lines[i].strip() and not lines[i - 1].strip()]
        if len(starts) >= 4:  # Fewer are stray empty lines, not a file of documents.
            return starts
        target = passages.target_bytes(sum(map(len, lines)))
        starts = []
        size = 0
        for index, line in enumerate(lines):
            if size >= target:
                starts.append(index)
                size = 0
            size += len(line)
        return starts


def pivot(members: list[Corpus]) -> str:
    """The language that the others are held against: English, else the first by id."""

    def order(corpus: Corpus) -> tuple[bool, bool, str]:
        is_regional = is_english(corpus) and "-" in (corpus.language_tag or "")
        return not is_english(corpus), is_regional, corpus.id

    return min(members, key=order).name


def surviving_pivot(members: list[Corpus]) -> str | None:
    """The set's `pivot`. If that was removed, only a member in its language can succeed it."""
    if not (removed := {_language(each.pivot) for each in members if each.pivot}):
        return pivot(members)
    heirs = [c for c in members if removed & {_language(c.id), _language(c.language_tag or c.name)}]
    return pivot(heirs) if heirs else None


def is_english(corpus: Corpus) -> bool:
    """Judged by its tag, or else by how its id begins.

    This chooses a set's pivot, on which stored recipes depend.
    """
    return _language(corpus.language_tag or corpus.id) == "en"


def _language(name: str) -> str:
    word = re.split("[-_ ]", name.lower())[0]
    return "en" if word in ENGLISH else word


def parallel_path(corpus: Corpus) -> Path:
    path = corpus.held_out or corpus.path
    assert path
    return path


def _line_count(lines: list[bytes]) -> int:
    """The number of lines, less empty ones at the end."""
    count = len(lines)
    while count and not lines[count - 1].strip():
        count -= 1
    return count


def _unequal_lines(name: str, lines: int, other: str, other_lines: int) -> LabError:
    return LabError(
        f"{name} has {lines:,} lines but {other} has {other_lines:,}. The files of a parallel "
        "set must match line by line: align them, or add them as separate corpora."
    )
