"""The passes over a corpus. Each sums up a batch of passages, and merges two summaries."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.corpus.folds import bytes_by_fold
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.text import RUN_BYTES, Text
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.reading.corpus_model import Passage
from tokenizer_lab.runtime.cache import fingerprint

RANKS_KEPT = 1_000_000  # The lowest hashes are a fair sample in which to look for duplicates.


class Pass(Protocol):
    def summarise(self, batch: list[Passage]) -> Any: ...
    def merge(self, parts: Sequence[Any]) -> Any: ...


@dataclass(frozen=True)
class RankedSample:
    """Distinct passages in order of rank: a seeded sample, of which any prefix is one too."""

    texts: Text
    ranks: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, passages: Iterable[Passage], most_bytes: int) -> "RankedSample":
        kept: list[Passage] = []
        size = 0
        for passage in sorted(passages, key=lambda passage: passage.rank):
            if size >= most_bytes:
                break
            if not kept or passage.rank != kept[-1].rank:
                kept.append(passage)
                size += passage.size
        ranks = np.array([passage.rank for passage in kept], np.int64)
        sizes = np.array([passage.size for passage in kept], np.int64)
        return cls(Text.apart(passage.text for passage in kept), ranks, sizes)

    def passages(self) -> list[Passage]:
        spans = pairwise([0, *self.texts.passage_ends.tolist()])
        texts = (self.texts.data[start:end] for start, end in spans)
        return list(map(Passage, texts, self.ranks.tolist(), self.sizes.tolist()))


@dataclass(frozen=True)
class Sample:
    """A pass that keeps the lowest-ranked `most_bytes` of the passages above a rank."""

    most_bytes: int
    above_rank: int = -1

    def summarise(self, batch: list[Passage]) -> RankedSample:
        passages = (each for each in batch if each.rank > self.above_rank)
        return RankedSample.of(passages, self.most_bytes)

    def merge(self, parts: Sequence[RankedSample]) -> RankedSample:
        return self.summarise([passage for part in parts for passage in part.passages()])


@dataclass(frozen=True)
class Census:
    """What the first pass finds in a corpus. The `Survey` is worked out from it."""

    digest: str
    cuts_digest: str  # Of where passages end and how they rank, which a parallel guide decides.
    fold_bytes: np.ndarray  # Of each of the finest folds.
    passages: int
    lowest_ranks: np.ndarray  # With repeats.
    rank_bytes: np.ndarray  # The size of the passage at each of the `lowest_ranks`.
    lowest: RankedSample
    opening: str

    @property
    def text_bytes(self) -> int:
        return int(self.fold_bytes.sum())


@dataclass(frozen=True)
class TakeCensus:
    sample: Sample

    def summarise(self, batch: list[Passage]) -> Census:
        digest = hashlib.sha256()
        for passage in batch:
            digest.update(passage.text if passage.continues else b"\xff" + passage.text)
        ranks = np.array([passage.rank for passage in batch], np.int64)
        sizes = np.array([len(passage.text) for passage in batch], np.int64)
        cuts = ranks.tobytes() + sizes.tobytes() + np.array([p.size for p in batch]).tobytes()
        opening = b"".join(passage.text[:2000] for passage in batch[:20])[:2000]
        return Census(
            digest.hexdigest(),
            hashlib.sha256(cuts).hexdigest(),
            bytes_by_fold(ranks, sizes),
            len(batch),
            *self._lowest_ranks(ranks, sizes),
            self.sample.summarise(batch),
            opening.decode("utf-8", "ignore"),
        )

    def merge(self, parts: Sequence[Census]) -> Census:
        return Census(
            hashlib.sha256("".join(part.digest for part in parts).encode()).hexdigest(),
            fingerprint([part.cuts_digest for part in parts]),
            np.sum([part.fold_bytes for part in parts], axis=0),
            sum(part.passages for part in parts),
            *self._lowest_ranks(
                np.concatenate([part.lowest_ranks for part in parts]),
                np.concatenate([part.rank_bytes for part in parts]),
            ),
            self.sample.merge([part.lowest for part in parts]),
            parts[0].opening,
        )

    @staticmethod
    def _lowest_ranks(ranks: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(ranks, kind="stable")[:RANKS_KEPT]
        return ranks[order], sizes[order]


@dataclass(frozen=True)
class Count:
    """A pass that counts the pre-tokens of the passages above a rank."""

    splitter: Splitter
    above_rank: int
    most_bytes: int = limits.CORPUS_TABLE_BYTES

    def summarise(self, batch: list[Passage]) -> WordTable:
        run_bytes = RUN_BYTES if self.splitter.patterns else limits.GB
        runs = self.splitter.for_training(
            Text.of(passages_above(batch, self.above_rank), run_bytes)
        )
        return WordTable.counted(runs.normal.array, *self.splitter.spans(runs))

    def merge(self, parts: Sequence[WordTable]) -> WordTable:
        return parts[0].merged(parts).thinned(self.most_bytes)


@dataclass(frozen=True)
class InFolds:
    """A pass that runs another on each of several folds, in one reading."""

    work: Pass
    folds: int

    def summarise(self, batch: list[Passage]) -> tuple[Any, ...]:
        folds: list[list[Passage]] = [[] for _ in range(self.folds)]
        for passage in batch:
            folds[passage.rank % self.folds].append(passage._replace(continues=False))
        return tuple(map(self.work.summarise, folds))

    def merge(self, parts: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
        return tuple(map(self.work.merge, zip(*parts, strict=True)))


def in_parts(batch: Iterable[Passage]) -> Iterator[list[Passage]]:
    """A batch in parts of about a megabyte, for work that takes many times its text's size."""
    part = []
    size = 0
    for passage in batch:
        part.append(passage)
        if (size := size + len(passage.text)) >= limits.MB:
            yield part
            part = []
            size = 0
    yield part


def passages_above(batch: list[Passage], rank: int) -> Iterator[Passage]:
    """The passages above a rank. One that follows a dropped passage starts a new run."""
    after_gap = False
    for passage in batch:
        if passage.rank > rank:
            yield passage._replace(continues=False) if after_gap else passage
        after_gap = passage.rank <= rank
