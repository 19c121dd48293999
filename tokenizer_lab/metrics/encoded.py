"""A whole text under a tokenizer, by real encoding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokenizer_lab import progress
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.tokenizer.base import Tokenizer

BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Encoded:
    ids: np.ndarray
    starts: np.ndarray  # In bytes of the whole text.
    ends: np.ndarray
    lossless: np.ndarray  # For each run.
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
        lossless = np.array([each.lossless for each in found], bool)
        return cls(joined("ids"), joined("starts") + offsets, ends, lossless, len(text.data))

    @cached_property
    def token_ends(self) -> np.ndarray:
        """How many tokens end at each byte."""
        return np.bincount(self.ends - 1, minlength=self.text_bytes).astype(np.uint16)

    def cuts_within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The token boundaries strictly inside each span."""
        so_far = np.append(0, np.cumsum(self.token_ends, dtype=np.int64))
        return so_far[ends - 1] - so_far[starts]
