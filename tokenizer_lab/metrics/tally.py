"""The counts behind every per-corpus metric. Ratios are derived from them late."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tokenizer_lab.metrics.scoring_text import ScoringText, as_bits
from tokenizer_lab.tokenizer import Fidelity


@dataclass(frozen=True)
class Tally:
    bytes: int
    characters: int
    words: int
    block_tokens: np.ndarray
    block_bytes: np.ndarray
    split_words: int
    broken_characters: int
    term_tokens: np.ndarray
    seen_bytes: int
    seen_tokens: int
    unknown_characters: int = 0
    fidelity: int = Fidelity.EXACT

    @classmethod
    def of(
        cls,
        text: ScoringText,
        ends: np.ndarray,
        term_tokens: np.ndarray,
        seen_tokens: int,
        unknown_characters: int,
        fidelity: int,
    ) -> "Tally":
        """The tally of a text, where `ends[i]` tokens end at its held-out byte i."""
        cuts = as_bits(ends)
        blocks = pairwise([0, *text.block_ends.tolist()])
        return cls(
            text.held_out_bytes,
            text.characters,
            text.words,
            block_tokens=np.array([ends[a:b].sum(dtype=np.int32) for a, b in blocks]),
            block_bytes=np.diff(text.block_ends, prepend=0),
            split_words=_runs_cut(text.word_bits, cuts),
            broken_characters=_runs_cut(text.character_bits, cuts),
            term_tokens=term_tokens,
            seen_bytes=len(text.text.data) - text.seen_start,
            seen_tokens=seen_tokens,
            unknown_characters=unknown_characters,
            fidelity=fidelity,
        )

    @property
    def lossless(self) -> bool:
        return self.fidelity == Fidelity.EXACT

    @property
    def loses_text(self) -> bool:
        return self.unknown_characters > 0 or self.fidelity == Fidelity.CHANGED

    @property
    def tokens(self) -> int:
        return int(self.block_tokens.sum())


@dataclass(frozen=True)
class Scores:
    """One tokenizer's tallies on every corpus."""

    vocab_size: int  # As reached, which can be less than asked for.
    tallies: dict[str, Tally]
    token_uses: np.ndarray | None = None  # On held-out text, by id; only from real encoding.


def from_token_ends(
    text: ScoringText, ends: np.ndarray, unknown_characters: int = 0, fidelity: int = Fidelity.EXACT
) -> Tally:
    """The tally of a text, where `ends[i]` tokens end at byte i of `text.text`."""
    size = text.held_out_bytes
    seen_start = text.seen_start
    by_term = _sums(ends[size:seen_start], text.term_ends - size)
    seen = ends[seen_start:].sum()
    return Tally.of(text, ends[:size], by_term, int(seen), unknown_characters, fidelity)


def _sums(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    if not len(ends):
        return np.zeros(0, np.int32)
    return np.add.reduceat(values, np.append(0, ends[:-1]), dtype=np.int32)


def _runs_cut(runs: int, cuts: int) -> int:
    """How many runs of ones in `runs` hold a one of `cuts`: (0b0110_0111, 0b0000_0101) -> 1.

    Adding any of a run's own bits to it carries exactly one bit out of the run.
    """
    return ((runs + (cuts & runs)) & ~runs).bit_count()
