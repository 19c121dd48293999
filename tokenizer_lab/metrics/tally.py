"""The counts behind every per-corpus metric. Ratios are derived from them late."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tokenizer_lab.metrics.encoded import Encoded
from tokenizer_lab.metrics.scoring_text import ScoringText, as_bits
from tokenizer_lab.pool import Pool
from tokenizer_lab.tokenizer.base import Tokenizer

MOST_ENCODING_AT_ONCE = 4  # The libraries take hundreds of bytes for each token.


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
    token_uses: np.ndarray | None = None  # On held-out text, by id; only from real encoding.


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


def by_encoding(texts: Mapping[str, ScoringText], tokenizer: Tokenizer) -> Scores:
    tallies, uses = {}, np.zeros(tokenizer.vocab_size, np.int64)
    pool, items = Pool(most_threads=MOST_ENCODING_AT_ONCE), list(texts.values())
    results = pool.map(_encoded, items, "Encoding held-out text", tokenizer)
    for name, (tally, own_uses) in zip(texts, results, strict=True):
        tallies[name] = tally
        uses += own_uses
    return Scores(tokenizer.vocab_size, tallies, uses)


def _encoded(tokenizer: Tokenizer, text: ScoringText) -> tuple[Tally, np.ndarray]:
    size, found = text.held_out_bytes, Encoded.of(text.text, tokenizer)
    held_out = found.ends <= size
    unknown = held_out & (found.ids == tokenizer.unknown_id)
    depth = np.bincount(found.starts[unknown], minlength=size + 1)
    depth -= np.bincount(found.ends[unknown], minlength=size + 1)
    lost = text.text.array[:size][np.cumsum(depth[:-1]) > 0]
    tally = from_token_ends(
        text,
        found.token_ends,
        unknown_characters=int(np.count_nonzero(lost & 0xC0 != 0x80)),
        lossless=bool(found.lossless[text.text.run_ends <= size].all()),
    )
    return tally, np.bincount(found.ids[held_out], minlength=tokenizer.vocab_size)


def _sums(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    if not len(ends):
        return np.zeros(0, np.int32)
    return np.add.reduceat(values, np.append(0, ends[:-1]), dtype=np.int32)


def _runs_cut(runs: int, cuts: int) -> int:
    """How many runs of ones in `runs` hold a one of `cuts`: (0b0110_0111, 0b0000_0101) -> 1.

    Adding any of a run's own bits to it carries exactly one bit out of the run.
    """
    return ((runs + (cuts & runs)) & ~runs).bit_count()
