"""Scores any tokenizer by really encoding the text."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics.scoring_text import ScoringText
from tokenizer_lab.metrics.tally import Scores, Tally, from_token_ends
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import Fidelity, Tokenizer

BATCH_CHARACTERS = 1_000_000
MOST_ENCODING_AT_ONCE = 4  # The libraries take hundreds of bytes for each token.


@dataclass(frozen=True)
class Encoded:
    ids: np.ndarray
    starts: np.ndarray  # In bytes of the whole text.
    ends: np.ndarray
    fidelities: np.ndarray  # For each run.
    text_bytes: int

    @classmethod
    def of(cls, text: Text, tokenizer: Tokenizer) -> "Encoded":
        runs, found = text.runs(), []
        first = size = 0
        for index, run in enumerate(runs, 1):
            size += len(run)
            if size >= BATCH_CHARACTERS or index == len(runs):
                progress.stop_if_cancelled()
                found += tokenizer.encodings(runs[first:index])
                first, size = index, 0
        offsets = np.repeat(np.append(0, text.run_ends)[:-1], [len(each.ids) for each in found])

        def joined(field: str) -> np.ndarray:
            return np.concatenate([offsets[:0], *(getattr(each, field) for each in found)])

        # A token of no width at a run's start is counted with that run's first byte.
        ends = np.maximum(joined("ends"), 1) + offsets
        fidelities = np.array([each.fidelity for each in found], int)
        return cls(joined("ids"), joined("starts") + offsets, ends, fidelities, len(text.data))

    @cached_property
    def token_ends(self) -> np.ndarray:
        """How many tokens end at each byte."""
        return np.bincount(self.ends - 1, minlength=self.text_bytes).astype(np.uint16)

    def cuts_within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The token boundaries strictly inside each span."""
        so_far = np.append(0, np.cumsum(self.token_ends, dtype=np.int64))
        return so_far[ends - 1] - so_far[starts]


def scores_by_encoding(texts: Mapping[str, ScoringText], tokenizer: Tokenizer) -> Scores:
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
    unknown = held_out & tokenizer.are_lost(text.text.data, found.ids, found.starts, found.ends)
    depth = np.bincount(found.starts[unknown], minlength=size + 1)
    depth -= np.bincount(found.ends[unknown], minlength=size + 1)
    lost = text.text.array[:size][np.cumsum(depth[:-1]) > 0]
    tally = from_token_ends(
        text,
        found.token_ends,
        unknown_characters=int(np.count_nonzero(lost & 0xC0 != 0x80)),
        fidelity=Fidelity(found.fidelities[text.text.run_ends <= size].min()),
    )
    return tally, np.bincount(found.ids[held_out], minlength=tokenizer.vocab_size)
