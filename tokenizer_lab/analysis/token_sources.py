"""A pass over a corpus that finds how often each token is used, and where most."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from zlib import crc32

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.passes import in_parts, passages_above
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.metrics.held_out_words import HeldOutWords
from tokenizer_lab.reading.corpus_model import Passage
from tokenizer_lab.tokenizer import Tokenizer
from tokenizer_lab.training.bpe import symbols_of

_LOW_BITS = 2**32 - 1


@dataclass(frozen=True)
class MainSources:
    """For each token that is used, the source that has it most often."""

    ids: np.ndarray
    sources: np.ndarray  # Hashes of their text, so that the copies of one count together.
    counts: np.ndarray

    @classmethod
    def of(
        cls, ids: np.ndarray, sources: np.ndarray, counts: np.ndarray | None = None
    ) -> "MainSources":
        packed = ids.astype(np.int64) << 32 | sources
        if counts is None:
            pairs, counts = np.unique(packed, return_counts=True)
        else:
            pairs, numbers = np.unique(packed, return_inverse=True)
            counts = np.bincount(numbers, counts).astype(np.int64)
        firsts = np.flatnonzero(np.diff(pairs >> 32, prepend=-1))
        most = np.maximum.reduceat(counts << 32 | pairs & _LOW_BITS, firsts)
        columns = pairs[firsts] >> 32, most & _LOW_BITS, most >> 32
        return cls(*(each.astype(np.uint32) for each in columns))

    @classmethod
    def merged(cls, parts: Sequence["MainSources"]) -> "MainSources":
        columns = zip(*((part.ids, part.sources, part.counts) for part in parts), strict=True)
        return cls.of(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Usage:
    uses: np.ndarray  # By id.
    passages: MainSources
    lines: MainSources


@dataclass(frozen=True)
class ByEncoding:
    tokenizer: Tokenizer

    def tokens(self, text: Text) -> tuple[np.ndarray, np.ndarray]:
        """The id of each token of the text, and the place of its last byte."""
        encoded = Encoded.of(text, self.tokenizer)
        return encoded.ids, encoded.ends - 1


@dataclass(frozen=True)
class ByReplay:
    """Finds the same tokens as `ByEncoding` for our own BPE, several times faster."""

    splitter: Splitter
    merges: np.ndarray
    first_byte_id: int

    def tokens(self, text: Text) -> tuple[np.ndarray, np.ndarray]:
        split_text = HeldOutWords.of(text, self.splitter)
        count = len(self.merges)
        symbols = symbols_of(split_text.words)
        replayer = kernels.merging.MergeReplayer(symbols, split_text.words.ends, count)
        merged = replayer.replay(self.merges)
        ids, lasts = split_text.tokens(merged.closes(0, len(symbols)), count)
        return ids + self.first_byte_id, lasts


@dataclass(frozen=True)
class FindUsage:
    """A pass that finds each token's `Usage` in the passages whose rank is over `above_rank`."""

    tokenizer_key: str
    vocab_size: int
    encoder: ByEncoding | ByReplay = field(repr=False, compare=False)
    above_rank: int

    def summarise(self, batch: list[Passage]) -> Usage:
        usages = map(self._usage, in_parts(passages_above(batch, self.above_rank)))
        return reduce(lambda so_far, more: self.merge([so_far, more]), usages)

    def _usage(self, passages: list[Passage]) -> Usage:
        text = Text.of(passages)
        nothing = np.zeros(0, np.int64)
        ids, lasts = self.encoder.tokens(text) if text.data else (nothing, nothing)

        def main_sources(texts: list[bytes]) -> MainSources:
            hashes = np.array([crc32(each) for each in texts], np.int64)
            firsts = lasts.searchsorted([0, *accumulate(map(len, texts))])
            return MainSources.of(ids, np.repeat(hashes, np.diff(firsts)))

        return Usage(
            np.bincount(ids, minlength=self.vocab_size),
            main_sources([passage.text for passage in passages]),
            main_sources(text.data.splitlines(keepends=True)),
        )

    def merge(self, parts: Sequence[Usage]) -> Usage:
        return Usage(
            np.sum([part.uses for part in parts], axis=0),
            MainSources.merged([part.passages for part in parts]),
            MainSources.merged([part.lines for part in parts]),
        )
