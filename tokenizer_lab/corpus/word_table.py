"""Distinct pre-tokens with their counts: all that training needs of a corpus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tokenizer_lab import kernels


@dataclass(frozen=True)
class WordTable:
    """Words end to end in `data`. Words of equal count stand together, the most frequent first.

    Counts below `exact_from` were thinned out (see `thinned_below`).
    """

    data: np.ndarray
    ends: np.ndarray
    counts: np.ndarray
    exact_from: int = 1

    @classmethod
    def counted(
        cls,
        data: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "WordTable":
        firsts, numbers = kernels.distinct.distinct(data, starts, ends)
        counts = np.bincount(numbers, weights, len(firsts)).astype(np.int64)
        order = np.argsort(-counts, kind="stable")
        return cls.of_slices(data, starts[firsts[order]], ends[firsts[order]], counts[order])

    @classmethod
    def of_slices(
        cls,
        data: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
        counts: np.ndarray,
        exact_from: int = 1,
    ) -> "WordTable":
        new_ends = np.cumsum(ends - starts, dtype=np.int64)
        return cls(kernels.distinct.gathered(data, starts, ends), new_ends, counts, exact_from)

    @classmethod
    def joined(cls, tables: Sequence["WordTable"]) -> "WordTable":
        """The tables end to end. A word may then stand more than once."""
        offsets = np.cumsum([0] + [len(table.data) for table in tables])
        return cls(
            np.concatenate([table.data for table in tables]),
            np.concatenate([table.ends + offsets[i] for i, table in enumerate(tables)]),
            np.concatenate([table.counts for table in tables]),
            max(table.exact_from for table in tables),
        )

    @classmethod
    def merged(cls, tables: Sequence["WordTable"]) -> "WordTable":
        if len(tables) == 1:
            return tables[0]
        both = cls.joined(tables)
        table = cls.counted(both.data, both.starts, both.ends, both.counts)
        return cls(table.data, table.ends, table.counts, both.exact_from)

    @property
    def starts(self) -> np.ndarray:
        return starts_of(self.ends)

    def words(self) -> list[str]:
        data = self.data.tobytes()
        return [data[start:end].decode() for start, end in pairwise([0, *self.ends.tolist()])]

    def thinned(self, most_bytes: int) -> "WordTable":
        """About `most_bytes` of words: the frequent ones, and a seeded sample of the rarest."""
        if len(self.data) <= most_bytes:
            return self
        bytes_by_count = np.bincount(np.minimum(self.counts, 2**16), self.ends - self.starts)
        counts = np.arange(len(bytes_by_count))
        floor = self.exact_from
        while floor < 2**16 and bytes_by_count @ np.minimum(counts / floor, 1) > most_bytes:
            floor += 1 + floor // 8
        return self.thinned_below(floor)

    def thinned_below(self, floor: float) -> "WordTable":
        """The table in which a word seen under `floor` times is kept with chance count / floor.

        It then counts `floor`, so each pair keeps its expected count. Just dropping such words
        would starve scripts without spaces, where most of the text is in words seen once. The
        random numbers are the table's own, so a near floor keeps nearly the same words.
        """
        chances = np.random.default_rng(len(self.data)).random(len(self.counts))
        kept = chances * floor < self.counts
        kept[:1] = True
        counts = np.maximum(self.counts[kept], floor)
        return self.of_slices(
            self.data, self.starts[kept], self.ends[kept], counts, math.ceil(floor)
        )

    def bytes_by_count(self) -> np.ndarray:
        """Two rows: each count that occurs, and the bytes of the words that have it."""
        counts, places = np.unique(self.counts, return_inverse=True)
        return np.stack([counts, np.bincount(places, self.ends - self.starts, len(counts))])


def starts_of(ends: np.ndarray) -> np.ndarray:
    """[2, 5, 6] -> [0, 2, 5]."""
    return np.concatenate([np.zeros(1, ends.dtype), ends])[:-1]
