"""Scores any tokenizer by really encoding the text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics.scoring_text import ScoringText
from tokenizer_lab.metrics.tally import Scores, Tally
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import Fidelity, Tokenizer

# The libraries take about a hundred times a string's size to encode it.
WINDOW_BYTES = 64 * 1024
BATCH_BYTES = 256 * 1024
CONTEXT_BYTES = 1024
TERMS_AT_ONCE = 5000
MOST_ENCODING_AT_ONCE = 4


class Window(NamedTuple):
    """A stretch of a run. It is encoded with the text around it, so the cut changes no token."""

    start: int
    end: int
    text: str
    text_start: int


@dataclass(frozen=True)
class Encoded:
    ids: np.ndarray
    starts: np.ndarray  # In bytes of the whole text.
    ends: np.ndarray
    fidelity: Fidelity  # The worst so far.

    @classmethod
    def of(cls, text: Text, tokenizer: Tokenizer) -> "Encoded":
        parts = list(cls.in_batches(text, len(text.data), tokenizer))
        columns = zip(*((p.ids, p.starts, p.ends) for p in parts), strict=True)
        ids, starts, ends = map(np.concatenate, columns) if parts else np.zeros((3, 0), int)
        return cls(ids, starts, ends, parts[-1].fidelity if parts else Fidelity.EXACT)

    @classmethod
    def in_batches(cls, text: Text, size: int, tokenizer: Tokenizer) -> Iterator["Encoded"]:
        """The tokens of the runs in the text's first `size` bytes, a few at a time."""
        fidelity = Fidelity.EXACT
        # The first window is a batch of its own. It usually shows whether the tokenizer is lossy,
        # and then the others need no decoding.
        for _, batch in groupby(_windows(text, size), lambda each: -each.start // BATCH_BYTES):
            progress.stop_if_cancelled()
            windows = list(batch)
            texts = [window.text for window in windows]
            encodings = tokenizer.encodings(texts, is_lossy=fidelity is Fidelity.CHANGED)
            fidelity = min(fidelity, *(each.fidelity for each in encodings))
            parts = []
            for window, each in zip(windows, encodings, strict=True):
                # A token of no width at a run's start is counted with that run's first byte.
                ends = np.maximum(each.ends, 1) + window.text_start
                own = slice(*ends.searchsorted((window.start, window.end), "right"))
                parts.append((each.ids[own], each.starts[own] + window.text_start, ends[own]))
            ids, starts, ends = map(np.concatenate, zip(*parts, strict=True))
            yield cls(ids, starts, ends, fidelity)

    def cuts_within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The token boundaries strictly inside each span."""
        return self.ends.searchsorted(ends) - self.ends.searchsorted(starts, "right")


def scores_by_encoding(texts: Mapping[str, ScoringText], tokenizer: Tokenizer) -> Scores:
    tallies = {}
    uses = np.zeros(tokenizer.vocab_size, np.int64)
    pool = Pool(most_threads=MOST_ENCODING_AT_ONCE)
    items = list(texts.values())
    results = pool.map(_encoded, items, "Encoding held-out text", tokenizer)
    for name, (tally, own_uses) in zip(texts, results, strict=True):
        tallies[name] = tally
        uses += own_uses
    return Scores(tokenizer.vocab_size, tallies, uses)


def _encoded(tokenizer: Tokenizer, text: ScoringText) -> tuple[Tally, np.ndarray]:
    size = text.held_out_bytes
    unknown = 0
    token_ends = np.zeros(size, np.uint8)
    uses = np.zeros(tokenizer.vocab_size, np.int64)
    for batch in Encoded.in_batches(text.text, size, tokenizer):
        np.add.at(token_ends, batch.ends - 1, np.uint8(1))
        uses += np.bincount(batch.ids, minlength=len(uses))
        lost = tokenizer.are_lost(text.text.data, batch.ids, batch.starts, batch.ends)
        unknown += text.characters_in(batch.starts[lost], batch.ends[lost])
    term_batches = text.terms_in_batches(TERMS_AT_ONCE)
    by_term = np.array(
        [n for terms in term_batches for n in tokenizer.token_counts(terms)], np.int32
    )
    seen = sum(tokenizer.token_counts(text.seen))
    return Tally.of(text, token_ends, by_term, seen, unknown, batch.fidelity), uses


def _windows(text: Text, size: int) -> Iterator[Window]:
    """The runs, of which the long ones are cut where a passage ends."""
    data = text.data
    passage_ends = text.passage_ends
    for first, last in pairwise([0, *text.run_ends[text.run_ends <= size].tolist()]):
        start = first
        while start < last:
            end = last
            if last - start > 2 * WINDOW_BYTES:
                end = min(int(passage_ends[passage_ends.searchsorted(start + WINDOW_BYTES)]), last)
            before = data[max(start - CONTEXT_BYTES, first) : start].decode("utf-8", "ignore")
            after = data[end : min(end + CONTEXT_BYTES, last)].decode("utf-8", "ignore")
            # Whitespace at an edge that the run lacks could be taken for lost.
            before = before.lstrip()
            after = after.rstrip()
            around = before + data[start:end].decode() + after
            yield Window(start, end, around, start - len(before.encode()))
            start = end
