"""Held-out lines that the training text holds too. They would flatter every tokenizer."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from tokenizer_lab.corpus.passes import in_parts
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.reading.corpus_model import Passage

LONG_LINE_BYTES = 40  # Shorter lines are shared by unrelated texts too.
Place = tuple[int, int]  # A passage, and a line in it. It is the same in every translation.


@dataclass(frozen=True)
class FindLines:
    """A pass that finds which long lines of `held_out` stand in the passages above a rank."""

    key: str  # Stands for `held_out` in cache keys.
    held_out: Text = field(repr=False, compare=False)
    above_rank: int

    @cached_property
    def _lines(self) -> dict[Place, bytes]:
        return long_lines(self.held_out)

    def summarise(self, batch: list[Passage]) -> tuple[Place, ...]:
        wanted = set(self._lines.values())
        shared = set[bytes]()
        for part in in_parts(passage for passage in batch if passage.rank > self.above_rank):
            lines = b"\n".join(passage.text for passage in part).split(b"\n")
            shared |= wanted.intersection(map(bytes.strip, lines))
        return tuple(place for place, line in self._lines.items() if line in shared)

    def merge(self, parts: Sequence[tuple[Place, ...]]) -> tuple[Place, ...]:
        return tuple(sorted(set().union(*parts)))


def long_lines(text: Text) -> dict[Place, bytes]:
    return {
        (passage, number): bare
        for passage, lines in enumerate(_lines(text))
        for number, line in enumerate(lines)
        if len(bare := line.strip()) >= LONG_LINE_BYTES
    }


def without(text: Text, places: Iterable[Place]) -> tuple[Text, list[int]]:
    """The text without these lines, and which of its passages have anything left."""
    gone = set(places)
    left = [
        b"".join(line for number, line in enumerate(lines) if (passage, number) not in gone)
        for passage, lines in enumerate(_lines(text))
    ]
    left = [part if part.strip() else b"" for part in left]
    ends = np.cumsum(list(map(len, left)), dtype=np.int64)
    run_ends = ends[text.passage_ends.searchsorted(text.run_ends)]
    rest = Text(b"".join(left), np.setdiff1d(ends, 0), np.setdiff1d(run_ends, 0))
    return rest, [index for index, part in enumerate(left) if part]


def _lines(text: Text) -> Iterable[list[bytes]]:
    spans = pairwise([0, *text.passage_ends.tolist()])
    return (io.BytesIO(text.data[start:end]).readlines() for start, end in spans)
