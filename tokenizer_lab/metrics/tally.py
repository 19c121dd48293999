"""The counts behind every per-corpus metric. Ratios are derived from them late."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tokenizer_lab import progress
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics.scoring_text import ScoringText, as_bits
from tokenizer_lab.tokenizer.base import Encoding, Tokenizer

BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Tally:
    bytes: int
    characters: int
    words: int
    block_tokens: np.ndarray
    split_words: int
    broken_characters: int
    term_tokens: np.ndarray
    seen_bytes: int
    seen_tokens: int
    unknown_characters: int = 0
    lossless: bool = True

    @property
    def tokens(self) -> int:
        return int(self.block_tokens.sum())


@dataclass(frozen=True)
class Scores:
    """One tokenizer on every corpus."""

    vocab_size: int  # As reached, which can be less than asked for.
    tallies: dict[str, Tally]


def from_token_ends(
    text: ScoringText, ends: np.ndarray, unknown_characters: int = 0, lossless: bool = True
) -> Tally:
    """`ends[i]` is the number of tokens whose last byte is byte i of `text.text`."""
    size, seen_start = text.held_out_bytes, text.seen_start
    cuts = as_bits(ends[:size])
    return Tally(
        size,
        text.characters,
        text.words,
        block_tokens=_sums(ends[:size], text.block_ends),
        split_words=_runs_cut(text.word_bits, cuts),
        broken_characters=_runs_cut(text.character_bits, cuts),
        term_tokens=_sums(ends[size:seen_start], text.term_ends - size),
        seen_bytes=len(ends) - seen_start,
        seen_tokens=int(ends[seen_start:].sum()),
        unknown_characters=unknown_characters,
        lossless=lossless,
    )


def by_encoding(text: ScoringText, tokenizer: Tokenizer) -> Tally:
    ends = np.zeros(len(text.text.data), np.uint16)
    unknown = np.zeros(text.held_out_bytes + 1, np.int8)
    unknown_id, lossless = tokenizer.unknown_id, True
    for start, found in encoded_runs(text.text, tokenizer):
        np.add.at(ends, start + np.maximum(found.ends - 1, 0), np.uint16(1))
        if start < text.held_out_bytes:
            lossless &= found.lossless
            is_unknown = found.ids == unknown_id
            np.add.at(unknown, start + found.starts[is_unknown], 1)
            np.add.at(unknown, start + found.ends[is_unknown], -1)
    lost = text.text.array[: text.held_out_bytes][np.cumsum(unknown[:-1], dtype=np.int8) > 0]
    return from_token_ends(text, ends, int(np.count_nonzero(lost & 0xC0 != 0x80)), lossless)


def encoded_runs(text: Text, tokenizer: Tokenizer) -> Iterator[tuple[int, Encoding]]:
    """Each run's start and its encoding, a batch at a time."""
    runs, starts = text.runs(), [0, *text.run_ends.tolist()]
    first = size = 0
    for index, run in enumerate(runs, 1):
        size += len(run)
        if size >= BATCH_CHARACTERS or index == len(runs):
            progress.stop_if_cancelled()
            yield from zip(starts[first:index], tokenizer.encodings(runs[first:index]), strict=True)
            first, size = index, 0


def _sums(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    if not len(ends):
        return np.zeros(0, np.int32)
    return np.add.reduceat(values, np.append(0, ends[:-1]), dtype=np.int32)


def _runs_cut(runs: int, cuts: int) -> int:
    """How many runs of ones in `runs` hold a one of `cuts`: (0b0110_0111, 0b0000_0101) -> 1.

    Adding any of a run's own bits to it carries exactly one bit out of the run.
    """
    return ((runs + (cuts & runs)) & ~runs).bit_count()
